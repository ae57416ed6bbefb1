// REVERSE, along any set of axes.
#include "core/operators/checks.h"
#include "core/operators/shape/view.h"

static isobit_status shape_reverse(isb_step *step) {
  const isb_value *input = step->inputs[0], *axes = step->inputs[1];
  size_t strides[ISB_MAX_RANK], offset = 0;
  isb_shape_strides(&input->shape, isobit_dtype_size(input->dtype), strides);
  unsigned seen = 0;
  for (size_t i = 0; i < axes->count; i++) {
    size_t axis;
    ISB_TRY(isb_resolve_axis(isb_get_operand_int(axes, i), input->shape.rank, &axis, step->error));
    ISB_TRY(isb_add_unique_axis(&seen, axis, step->error));
    offset += (input->shape.dims[axis] - 1) * strides[axis];
    strides[axis] = 0 - strides[axis];
  }
  return isb_step_view(step, &input->shape, strides, offset);
}

const isb_operator isb_op_reverse = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"axes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .shape = shape_reverse,
};
