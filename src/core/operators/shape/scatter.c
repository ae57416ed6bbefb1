// SCATTER_ND, SCATTER_ELEMENTS and its inverse GATHER_ELEMENTS. A negative index counts from the
// end. Updates are applied in row-major order, so the last of those with one index wins.
#include "core/operators/shape/scatter.h"

#include <string.h>

#include "core/compute/fixed/scalar.h"
#include "core/operators/checks.h"
#include "core/operators/shape/gather.h"

enum { INPUT, INDICES, UPDATES };

typedef struct scatter_parameters {
  int32_t axis, scattering;
} scatter_parameters;

static float combine_floats(isb_scatter_reduction scattering, float a, float b) {
  if (scattering == ISB_SCATTER_ADD || a != a || b != b) return canonical(a + b);
  if (scattering == ISB_SCATTER_MULTIPLY) return canonical(a * b);
  return (scattering == ISB_SCATTER_MAXIMUM ? b > a : b < a) ? b : a;
}

static int64_t combine_integers(isb_scatter_reduction scattering, int64_t a, int64_t b) {
  if (scattering == ISB_SCATTER_ADD) return (int64_t)((uint64_t)a + (uint64_t)b);
  if (scattering == ISB_SCATTER_MULTIPLY) return (int64_t)((uint64_t)a * (uint64_t)b);
  return (scattering == ISB_SCATTER_MAXIMUM ? b > a : b < a) ? b : a;
}

// Applies updates [from, from + count) to output elements [to, to + count).
static void apply_updates(const isb_step *step, size_t from, size_t to, size_t count) {
  const isb_scatter_reduction scattering =
      ((const scatter_parameters *)step->parameters)->scattering;
  const isobit_dtype dtype = step->outputs[0]->dtype;
  const size_t size = isobit_dtype_size(dtype);
  const void *x = (const char *)step->inputs[UPDATES]->data + from * size;
  void *y = (char *)step->outputs[0]->data + to * size;
  if (scattering == ISB_SCATTER_REPLACE) memcpy(y, x, count * size);
  for (size_t i = 0; scattering != ISB_SCATTER_REPLACE && i < count; i++) {
    if (dtype == ISOBIT_FLOAT32) {
      ((float *)y)[i] = combine_floats(scattering, ((float *)y)[i], ((const float *)x)[i]);
    } else {
      isb_store_integer(y, dtype, i,
                        combine_integers(scattering, isb_load_integer(y, dtype, i),
                                         isb_load_integer(x, dtype, i)));
    }
  }
}

// Each element of `indices` addresses the input element with the same coordinates, except along the
// axis in `step->state`, where its value is the coordinate.
static isobit_status move_elements(const isb_step *step) {
  const isb_value *input = step->inputs[INPUT], *indices = step->inputs[INDICES];
  const size_t axis = *(const size_t *)step->state, size = isobit_dtype_size(input->dtype);
  const bool is_scatter = step->node->input_count > UPDATES;
  char *y = step->outputs[0]->data;
  if (is_scatter) memcpy(y, input->data, input->size);
  size_t strides[ISB_MAX_RANK], coordinates[ISB_MAX_RANK] = {0}, start = 0;
  isb_shape_strides(&input->shape, 1, strides);
  const size_t indexed_stride = strides[axis];
  strides[axis] = 0;
  for (size_t i = 0, index; i < indices->count; i++) {
    ISB_TRY(isb_read_index(step, i, axis, true, &index));
    const size_t offset = start + index * indexed_stride;
    if (is_scatter) {
      apply_updates(step, i, offset, 1);
    } else {
      memcpy(y + i * size, (const char *)input->data + offset * size, size);
    }
    for (size_t k = indices->shape.rank; k-- > 0; coordinates[k] = 0) {
      start += strides[k];
      if (++coordinates[k] < indices->shape.dims[k]) break;
      start -= coordinates[k] * strides[k];
    }
  }
  return ISOBIT_OK;
}

static isobit_status shape_elements(isb_step *step) {
  const isb_shape *input = &step->inputs[INPUT]->shape, *indices = &step->inputs[INDICES]->shape;
  size_t *axis = isb_step_state(step, sizeof *axis);
  REQUIRE_MEMORY(step->error, axis);
  ISB_TRY(isb_step_axis(step, ((const scatter_parameters *)step->parameters)->axis, axis));
  ISB_TRY(isb_check_input_rank(step, INDICES, input->rank, input->rank));
  for (size_t i = 0; i < input->rank; i++) {
    REQUIRE(step->error, i == *axis || indices->dims[i] <= input->dims[i],
            "`indices` has size %zu on axis %zu, which exceeds the input's %zu", indices->dims[i],
            i, input->dims[i]);
  }
  const bool is_scatter = step->node->input_count > UPDATES;
  if (is_scatter) ISB_TRY(isb_check_input_shape(step, UPDATES, indices));
  return isb_step_set_shape(step, is_scatter ? input : indices);
}

static isobit_status scatter_slices(const isb_step *step) {
  const isb_value *input = step->inputs[INPUT];
  const size_t depth = isb_dim_from_end(&step->inputs[INDICES]->shape, 1),
               slice = isb_shape_product(&input->shape, depth, input->shape.rank);
  memcpy(step->outputs[0]->data, input->data, input->size);
  for (size_t slice_index = 0; slice_index * slice < step->inputs[UPDATES]->count; slice_index++) {
    size_t offset = 0;
    for (size_t axis = 0, index; axis < depth; axis++) {
      ISB_TRY(isb_read_index(step, slice_index * depth + axis, axis, true, &index));
      offset = offset * input->shape.dims[axis] + index;
    }
    apply_updates(step, slice_index * slice, offset * slice, slice);
  }
  return ISOBIT_OK;
}

static isobit_status shape_slices(isb_step *step) {
  const isb_shape *input = &step->inputs[INPUT]->shape;
  isb_shape batch_shape = step->inputs[INDICES]->shape;
  const size_t depth = isb_dim_from_end(&batch_shape, 1);
  ISB_TRY(isb_check_input_rank(step, INDICES, 1, ISB_MAX_RANK));
  REQUIRE(step->error, depth <= input->rank,
          "the last dimension of `indices` is %zu, which exceeds the input's rank %zu", depth,
          input->rank);
  batch_shape.rank--;
  const isb_shape updates = isb_shape_splice(input, 0, depth, &batch_shape);
  ISB_TRY(isb_check_input_shape(step, UPDATES, &updates));
  return isb_step_set_shape(step, input);
}

static const isb_input inputs[] = {
    {"input", .types = ISB_ANY_TYPE}, {"indices", .types = ISB_INDICES}, {.name = "updates"}, {0}};
static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(scatter_parameters, axis, 0),
    ISB_PARAMETER(scatter_parameters, scattering, ISB_SCATTER_REPLACE),
    {0}};

const isb_operator isb_op_gather_elements = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}, {"indices", .types = ISB_INDICES}),
    .parameters = parameter_list,
    .shape = shape_elements,
    .run = move_elements,
};

const isb_operator isb_op_scatter_elements = {
    .inputs = inputs, .parameters = parameter_list, .shape = shape_elements, .run = move_elements};

const isb_operator isb_op_scatter_nd = {
    .inputs = inputs, .parameters = parameter_list, .shape = shape_slices, .run = scatter_slices};
