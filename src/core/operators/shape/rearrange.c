// Operators that reorder or repeat elements: DEPTH_TO_SPACE, SPACE_TO_DEPTH, TILE and BROADCAST.
#include "core/operators/checks.h"
#include "core/operators/shape/view.h"

enum { TO_DEPTH, TO_SPACE };

typedef struct block_parameters {
  int32_t block;
  int32_t channels_first;  // The depth axis is [channel][y][x] (CRD), not [y][x][channel] (DCR).
} block_parameters;

static const isb_parameter block_parameter_list[] = {
    ISB_PARAMETER(block_parameters, block, 0),
    ISB_PARAMETER(block_parameters, channels_first, 0),
    {0}};

static void add_loop(isb_copy *copy, bool to_space, size_t count, size_t deep_stride,
                     size_t spatial_stride) {
  isb_copy_add(copy, count, to_space ? deep_stride : spatial_stride,
               to_space ? spatial_stride : deep_stride);
}

// The spatial tensor is viewed as [row][y in block][column][x in block][channel].
static isobit_status shape_depth_space(isb_step *step) {
  const isb_value *input = step->inputs[0];
  const block_parameters *parameters = step->parameters;
  ISB_TRY(isb_check_input_rank(step, 0, 4, 4));
  REQUIRE(step->error, parameters->block > 0, "the block size is %d, but must be positive",
          parameters->block);
  const size_t block = (size_t)parameters->block, area = size_mul(block, block);
  const size_t *dims = input->shape.dims;
  const bool to_space = step->node->op->variant == TO_SPACE;
  REQUIRE(step->error, !to_space || dims[3] % area == 0,
          "the channel count %zu must be a multiple of the squared block size %zu", dims[3], area);
  REQUIRE(step->error, to_space || (dims[1] % block == 0 && dims[2] % block == 0),
          "height %zu and width %zu must be multiples of the block size %zu", dims[1], dims[2],
          block);
  const isb_shape spatial = {
      4, {dims[0], size_mul(dims[1], block), size_mul(dims[2], block), dims[3] / area}};
  const isb_shape deep = {4, {dims[0], dims[1] / block, dims[2] / block, size_mul(dims[3], area)}};
  const size_t size = isobit_dtype_size(input->dtype), columns = to_space ? dims[2] : deep.dims[2],
               channels = to_space ? spatial.dims[3] : dims[3];
  const size_t pixel = channels * size, block_stride = parameters->channels_first ? size : pixel,
               band_size = columns * area * pixel;

  isb_copy *copy = isb_step_copy(step);
  REQUIRE_MEMORY(step->error, copy);
  add_loop(copy, to_space, channels, parameters->channels_first ? area * size : size, size);
  add_loop(copy, to_space, block, block_stride, pixel);
  add_loop(copy, to_space, columns, area * pixel, block * pixel);
  add_loop(copy, to_space, block, block * block_stride, columns * block * pixel);
  add_loop(copy, to_space, band_size ? input->size / band_size : 0, band_size, band_size);
  isb_copy_finish(copy);
  return isb_step_set_shape(step, to_space ? &spatial : &deep);
}

// Repeats the input `repeats[i]` times along axis i. The input may have fewer axes.
static isobit_status plan_tiling(isb_step *step, const isb_shape *repeats) {
  const isb_shape *input = &step->inputs[0]->shape;
  isb_copy *copy = isb_step_copy(step);
  REQUIRE_MEMORY(step->error, copy);
  isb_shape shape = *repeats;
  size_t from_stride = isobit_dtype_size(step->inputs[0]->dtype), to_stride = from_stride;
  for (size_t offset = 1; offset <= shape.rank; offset++) {
    const size_t dim = isb_dim_from_end(input, offset);
    size_t *output_dim = &shape.dims[shape.rank - offset];
    isb_copy_add(copy, dim, from_stride, to_stride);
    isb_copy_add(copy, *output_dim, 0, to_stride * dim);
    *output_dim = size_mul(*output_dim, dim);
    from_stride *= dim;
    to_stride *= *output_dim;
  }
  isb_copy_finish(copy);
  return isb_step_set_shape(step, &shape);
}

static isobit_status shape_tile(isb_step *step) {
  isb_shape repeats;
  ISB_TRY(isb_read_shape(step->inputs[1], &repeats, step->error));
  ISB_TRY(isb_check_element_count(step, 1, step->inputs[0]->shape.rank));
  return plan_tiling(step, &repeats);
}

static isobit_status shape_broadcast(isb_step *step) {
  const isb_shape *input = &step->inputs[0]->shape;
  isb_shape repeats;
  ISB_TRY(isb_read_shape(step->inputs[1], &repeats, step->error));
  ISB_TRY(isb_check_input_rank(step, 0, 0, repeats.rank));
  for (size_t i = 0; i < input->rank; i++) {
    size_t *dim = &repeats.dims[repeats.rank - input->rank + i];
    REQUIRE(step->error, input->dims[i] == 1 || input->dims[i] == *dim,
            "the shapes do not broadcast: input dimension %zu must be 1 or the target's %zu",
            input->dims[i], *dim);
    if (input->dims[i] != 1) *dim = 1;
  }
  return plan_tiling(step, &repeats);
}

const isb_operator isb_op_depth_to_space = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = block_parameter_list,
    .variant = TO_SPACE,
    .shape = shape_depth_space,
};

const isb_operator isb_op_space_to_depth = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = block_parameter_list,
    .variant = TO_DEPTH,
    .shape = shape_depth_space,
};

const isb_operator isb_op_tile = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"repeats", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .shape = shape_tile,
};

const isb_operator isb_op_broadcast = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"shape", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .shape = shape_broadcast,
};
