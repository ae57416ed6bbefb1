// SPACE_TO_BATCH and BATCH_TO_SPACE, which converters put around some dilated convolutions.
//
// Each offset within a block (a phase) has its own images in the batched tensor. Along an axis,
// pixel i of phase p is pixel i * block + p of the padded spatial tensor. For BATCH_TO_SPACE the
// paddings are crops.
//
// Each place in a block, its phase, has images of its own in the batched form. Along an axis, pixel
// i of phase p is pixel i * block + p of the spatial form with its margins.
#include <string.h>

#include "core/compute/copy.h"
#include "core/operators/checks.h"

enum { INPUT, BLOCKS, PADDINGS };
enum { TO_SPACE, TO_BATCH };

typedef struct block_axis {
  size_t block, padding, spatial, batched;
} block_axis;

// A rank-3 input is treated as an image of width 1.
typedef struct block_plan {
  block_axis y, x;
  size_t image_count, pixel_size;
} block_plan;

// Adds the loop over one phase of `axis` to `copy`. In `strides` and `starts`, index 0 is the
// spatial tensor and index 1 the batched one.
static void add_phase(isb_copy *copy, const block_axis *axis, size_t phase, bool to_batch,
                      size_t strides[2], size_t starts[2]) {
  const size_t first = size_div_up(size_max(axis->padding, phase) - phase, axis->block);
  const size_t end =
      size_div_up(size_max(axis->padding + axis->spatial, phase) - phase, axis->block);
  starts[0] += (first * axis->block + phase - axis->padding) * strides[0];
  starts[1] += first * strides[1];
  const size_t copy_strides[2] = {axis->block * strides[0], strides[1]};
  isb_copy_add(copy, end - first, copy_strides[!to_batch], copy_strides[to_batch]);
  strides[0] *= axis->spatial;
  strides[1] *= axis->batched;
}

static isobit_status run(const isb_step *step) {
  const block_plan *plan = step->state;
  const isb_value *output = step->outputs[0];
  const bool to_batch = step->node->op->variant == TO_BATCH;
  if (to_batch) {
    memset(output->data, isb_is_type(output->dtype, ISB_8BIT) ? output->quantization.zero_point : 0,
           output->size);
  }
  for (size_t phase = 0; phase < plan->y.block * plan->x.block; phase++) {
    size_t strides[2] = {plan->pixel_size, plan->pixel_size}, starts[2] = {0, 0};
    isb_copy copy;
    isb_copy_start(&copy, plan->pixel_size);
    add_phase(&copy, &plan->x, phase % plan->x.block, to_batch, strides, starts);
    add_phase(&copy, &plan->y, phase / plan->x.block, to_batch, strides, starts);
    isb_copy_add(&copy, plan->image_count, strides[!to_batch], strides[to_batch]);
    isb_copy_finish(&copy);
    starts[1] += phase * plan->image_count * strides[1];
    copy.from = starts[!to_batch];
    copy.to = starts[to_batch];
    isb_copy_run(step->context, &copy, step->inputs[INPUT]->data, output->data);
  }
  return ISOBIT_OK;
}

// Reads spatial axis `index`, and changes `*dim` from the input's size to the output's.
static isobit_status plan_axis(const isb_step *step, size_t index, size_t *dim, block_axis *axis) {
  const int64_t block = isb_get_operand_int(step->inputs[BLOCKS], index);
  const int64_t before = isb_get_operand_int(step->inputs[PADDINGS], 2 * index);
  const int64_t after = isb_get_operand_int(step->inputs[PADDINGS], 2 * index + 1);
  REQUIRE(step->error, block > 0 && before >= 0 && after >= 0,
          "spatial axis %zu has block size %d and paddings [%d,%d]; they must be >= 1 and >= 0",
          index, (int)block, (int)before, (int)after);
  const bool to_batch = step->node->op->variant == TO_BATCH;
  const int64_t padded = to_batch ? (int64_t)*dim + before + after : (int64_t)*dim * block;
  REQUIRE(step->error, padded % block == 0 && padded >= before + after && padded <= INT32_MAX,
          "spatial axis %zu has padded size %lld, which must be a multiple of the block size %d, "
          "at least the paddings %d + %d, and below 2^31",
          index, (long long)padded, (int)block, (int)before, (int)after);
  *axis = (block_axis){(size_t)block, (size_t)before, (size_t)(padded - before - after),
                       (size_t)(padded / block)};
  *dim = to_batch ? axis->batched : axis->spatial;
  return ISOBIT_OK;
}

static isobit_status shape_batch_blocks(isb_step *step) {
  isb_shape shape = step->inputs[INPUT]->shape;
  const size_t axes = shape.rank - 2;
  ISB_TRY(isb_check_input_rank(step, INPUT, 3, 4));
  ISB_TRY(isb_check_element_count(step, BLOCKS, axes));
  ISB_TRY(isb_check_element_count(step, PADDINGS, 2 * axes));
  block_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  plan->x = (block_axis){1, 0, 1, 1};
  for (size_t i = 0; i < axes; i++) {
    ISB_TRY(plan_axis(step, i, &shape.dims[1 + i], i ? &plan->x : &plan->y));
  }
  const size_t phase_count = size_mul(plan->y.block, plan->x.block);
  const bool to_batch = step->node->op->variant == TO_BATCH;
  REQUIRE(step->error, to_batch || shape.dims[0] % phase_count == 0,
          "the batch size %zu must be a multiple of the product of the block sizes, %zu",
          shape.dims[0], phase_count);
  plan->image_count = to_batch ? shape.dims[0] : shape.dims[0] / phase_count;
  plan->pixel_size = shape.dims[shape.rank - 1] * isobit_dtype_size(step->inputs[INPUT]->dtype);
  shape.dims[0] = to_batch ? size_mul(plan->image_count, phase_count) : plan->image_count;

  return isb_step_set_shape(step, &shape);
}

static const isb_input inputs[] = {{"input", .types = ISB_ANY_TYPE},
                                   {"blocks", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                                   {"paddings", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                                   {0}};

const isb_operator isb_op_space_to_batch = {
    .inputs = inputs,
    .variant = TO_BATCH,
    .shape = shape_batch_blocks,
    .run = run,
};

const isb_operator isb_op_batch_to_space = {
    .inputs = inputs,
    .variant = TO_SPACE,
    .shape = shape_batch_blocks,
    .run = run,
};
