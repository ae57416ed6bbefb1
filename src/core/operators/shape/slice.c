// SLICE, STRIDED_SLICE and SLICE_AXES.
#include "core/base/fixed_point.h"
#include "core/operators/checks.h"
#include "core/operators/shape/view.h"

enum { INPUT, STARTS, SIZES, ENDS = SIZES, STRIDES, AXES };

#define ZERO_STRIDE_MESSAGE "strides[%zu] is 0, but must be non-zero"

// `starts` may be computed at run time, so it is checked on every run.
static isobit_status compute_slice_offset(const isb_step *step, const void *starts,
                                          size_t *offset) {
  const isb_value *input = step->inputs[INPUT];
  size_t strides[ISB_MAX_RANK];
  isb_shape_strides(&input->shape, isobit_dtype_size(input->dtype), strides);
  *offset = 0;
  for (size_t axis = 0; axis < input->shape.rank; axis++) {
    const int64_t start = isb_load_integer(starts, step->inputs[STARTS]->dtype, axis);
    const size_t dim = input->shape.dims[axis], length = step->outputs[0]->shape.dims[axis];
    if (start < 0 || start > (int64_t)dim - (int64_t)length) {
      return isb_fail(step->error, ISOBIT_ERROR_DATA,
                      "%zu elements from index %lld do not fit axis %zu, of size %zu", length,
                      (long long)start, axis, dim);
    }
    *offset += (size_t)start * strides[axis];
  }
  return ISOBIT_OK;
}

static isobit_status run_dynamic_slice(const isb_step *step) {
  size_t offset;
  ISB_TRY(compute_slice_offset(step, step->inputs[STARTS]->data, &offset));
  isb_copy_run(step->context, step->state, (const char *)step->inputs[INPUT]->data + offset,
               step->outputs[0]->data);
  return ISOBIT_OK;
}

static isobit_status shape_slice(isb_step *step) {
  const isb_value *input = step->inputs[INPUT], *starts = step->inputs[STARTS],
                  *sizes = step->inputs[SIZES];
  isb_shape shape = input->shape;
  ISB_TRY(isb_check_element_count(step, STARTS, shape.rank));
  ISB_TRY(isb_check_element_count(step, SIZES, shape.rank));
  for (size_t axis = 0; axis < shape.rank; axis++) {
    int64_t size = isb_get_operand_int(sizes, axis);
    if (size == -1) {
      if (!starts->is_known)
        REFUSE(step->error, "sizes[%zu] is -1, which needs `starts` to be known before a run",
               axis);
      size = (int64_t)shape.dims[axis] - isb_get_operand_int(starts, axis);
    }
    REQUIRE(step->error, size >= 0 && size <= (int64_t)shape.dims[axis],
            "the slice has size %lld on axis %zu, but must have between 0 and %zu", (long long)size,
            axis, shape.dims[axis]);
    shape.dims[axis] = (size_t)size;
  }
  size_t strides[ISB_MAX_RANK];
  isb_shape_strides(&input->shape, isobit_dtype_size(input->dtype), strides);
  ISB_TRY(isb_step_view(step, &shape, strides, 0));
  if (starts->is_known &&
      compute_slice_offset(step, starts->data, &((isb_copy *)step->state)->from) == ISOBIT_OK)
    return ISOBIT_OK;
  step->run = run_dynamic_slice;
  step->is_alias = false;
  return ISOBIT_OK;
}

// Bit i of each mask applies to entry i of `starts`, `ends` and `strides`.
typedef struct strided_parameters {
  int32_t begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_mask;
  int32_t end_is_length;
} strided_parameters;

typedef struct strided_view {
  isb_shape shape;
  size_t strides[ISB_MAX_RANK];
  size_t from;
} strided_view;

static void add_axis(strided_view *view, size_t dim, size_t stride) {
  if (view->shape.rank < ISB_MAX_RANK) view->strides[view->shape.rank] = stride;
  isb_shape_append(&view->shape, dim);
}

// Counts a negative index from the end, and clamps it to [0, dim], or to [-1, dim - 1] for a
// negative stride.
static int64_t clamp_index(int64_t index, int64_t dim, bool backwards) {
  return clamp_integer(index < 0 ? index + dim : index, -backwards, dim - backwards);
}

static size_t compute_slice_length(int64_t start, int64_t stop, int64_t stride) {
  const int64_t count = (stop - start + stride + (stride < 0 ? 1 : -1)) / stride;
  return count > 0 ? (size_t)count : 0;
}

// Applies entry `entry` of the begin, end and stride lists to an axis.
static isobit_status slice_axis(const isb_step *step, size_t entry, int64_t dim, size_t axis_stride,
                                strided_view *view) {
  const strided_parameters *parameters = step->parameters;
  const int64_t stride = isb_get_operand_int(step->inputs[STRIDES], entry);
  REQUIRE(step->error, stride != 0, ZERO_STRIDE_MESSAGE, entry);
  const bool backwards = stride < 0;
  int64_t start = clamp_index(isb_get_operand_int(step->inputs[STARTS], entry), dim, backwards);
  if (parameters->begin_mask >> entry & 1) start = backwards ? dim - 1 : 0;
  view->from += (size_t)start * axis_stride;
  if (parameters->shrink_mask >> entry & 1) {
    REQUIRE(step->error, start >= 0 && start < dim,
            "starts[%zu] is %d, which is out of range for an axis of size %zu", entry,
            isb_get_operand_int(step->inputs[STARTS], entry), (size_t)dim);
    return ISOBIT_OK;
  }
  int64_t stop = isb_get_operand_int(step->inputs[ENDS], entry);
  stop = clamp_index(parameters->end_is_length ? start + stop : stop, dim, backwards);
  if (parameters->end_mask >> entry & 1) stop = backwards ? -1 : dim;
  add_axis(view, compute_slice_length(start, stop, stride), axis_stride * (size_t)stride);
  return ISOBIT_OK;
}

static isobit_status shape_strided_slice(isb_step *step) {
  const isb_value *input = step->inputs[INPUT];
  const size_t entries = step->inputs[STARTS]->count, rank = input->shape.rank;
  REQUIRE(step->error, entries <= 2 * (size_t)ISB_MAX_RANK,
          "`starts` has %zu elements, and the limit is %d", entries, 2 * ISB_MAX_RANK);
  ISB_TRY(isb_check_element_count(step, ENDS, entries));
  ISB_TRY(isb_check_element_count(step, STRIDES, entries));
  const strided_parameters *parameters = step->parameters;
  const uint32_t entry_mask = (1U << entries) - 1;
  const uint32_t ellipses = (uint32_t)parameters->ellipsis_mask & entry_mask;
  const uint32_t new_axes = (uint32_t)parameters->new_axis_mask & entry_mask & ~ellipses;
  size_t sliced_count = 0;
  for (size_t entry = 0; entry < entries; entry++)
    sliced_count += !((ellipses | new_axes) >> entry & 1);
  ISB_TRY(isb_check_input_rank(step, INPUT, sliced_count, SIZE_MAX));
  REQUIRE(step->error, (ellipses & (ellipses - 1)) == 0,
          "ellipsis_mask is 0x%x, but at most one bit may be set", ellipses);

  size_t strides[ISB_MAX_RANK], axis = 0;
  isb_shape_strides(&input->shape, isobit_dtype_size(input->dtype), strides);
  strided_view view = {0};
  // Without an ellipsis, one is implied after the last entry.
  for (size_t entry = 0; entry < entries + !ellipses; entry++) {
    if (entry == entries || ellipses >> entry & 1) {
      for (size_t end = axis + rank - sliced_count; axis < end; axis++) {
        add_axis(&view, input->shape.dims[axis], strides[axis]);
      }
    } else if (new_axes >> entry & 1) {
      add_axis(&view, 1, 0);
    } else {
      ISB_TRY(slice_axis(step, entry, (int64_t)input->shape.dims[axis], strides[axis], &view));
      axis++;
    }
  }
  return isb_step_view(step, &view.shape, view.strides, view.from);
}

// ONNX Slice: slices `axes`, by default the leading ones, and leaves the others whole.
static isobit_status shape_slice_axes(isb_step *step) {
  isb_value *const *inputs = step->inputs;
  const size_t entries = inputs[STARTS]->count;
  for (size_t i = ENDS; i <= AXES; i++) ISB_TRY(isb_check_element_count(step, i, entries));
  strided_view view = {.shape = inputs[INPUT]->shape};
  isb_shape_strides(&view.shape, isobit_dtype_size(inputs[INPUT]->dtype), view.strides);
  unsigned seen = 0;
  for (size_t entry = 0, axis; entry < entries; entry++) {
    ISB_TRY(isb_step_axis(
        step, inputs[AXES] ? isb_get_operand_int(inputs[AXES], entry) : (int32_t)entry, &axis));
    const int64_t stride = inputs[STRIDES] ? isb_get_operand_int(inputs[STRIDES], entry) : 1,
                  dim = (int64_t)view.shape.dims[axis];
    REQUIRE(step->error, stride != 0, ZERO_STRIDE_MESSAGE, entry);
    ISB_TRY(isb_add_unique_axis(&seen, axis, step->error));
    int64_t start = clamp_index(isb_get_operand_int(inputs[STARTS], entry), dim, stride < 0);
    if (start < 0 && dim > 0) start = 0;
    view.shape.dims[axis] = compute_slice_length(
        start, clamp_index(isb_get_operand_int(inputs[ENDS], entry), dim, stride < 0), stride);
    view.from += (size_t)start * view.strides[axis];
    view.strides[axis] *= (size_t)stride;
  }
  return isb_step_view(step, &view.shape, view.strides, view.from);
}

const isb_operator isb_op_slice_axes = {
    .inputs = ISB_INPUTS(
        {"input", .types = ISB_ANY_TYPE},
        {"starts", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
        {"ends", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
        {"strides", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true},
        {"axes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .shape = shape_slice_axes,
};

const isb_operator isb_op_slice = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}, {"starts", .types = ISB_INDICES},
                         {"sizes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .shape = shape_slice,
};

const isb_operator isb_op_strided_slice = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"starts", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                         {"ends", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                         {"strides", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(strided_parameters, begin_mask, 0),
                                 ISB_PARAMETER(strided_parameters, end_mask, 0),
                                 ISB_PARAMETER(strided_parameters, ellipsis_mask, 0),
                                 ISB_PARAMETER(strided_parameters, new_axis_mask, 0),
                                 ISB_PARAMETER(strided_parameters, shrink_mask, 0),
                                 ISB_PARAMETER(strided_parameters, end_is_length, 0)),
    .shape = shape_strided_slice,
};
