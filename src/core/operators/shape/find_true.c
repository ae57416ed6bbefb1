// FIND_TRUE (ONNX NonZero): the coordinates of the true elements, as an int64 [rank][count] matrix.
#include "core/graph/operator.h"

static isobit_status run(const isb_step *step) {
  const isb_value *input = step->inputs[0], *output = step->outputs[0];
  const size_t count = output->shape.dims[1];
  int64_t *column = output->data;
  for (size_t i = 0; i < input->count; i++) {
    if (!((const uint8_t *)input->data)[i]) continue;
    for (size_t axis = input->shape.rank, rest = i; axis-- > 0; rest /= input->shape.dims[axis])
      column[axis * count] = (int64_t)(rest % input->shape.dims[axis]);
    column++;
  }
  return ISOBIT_OK;
}

static isobit_status shape_find_true(isb_step *step) {
  const isb_value *input = step->inputs[0];
  size_t count = 0;
  for (size_t i = 0; i < input->count; i++) count += ((const uint8_t *)input->data)[i];
  return isb_step_set_shape(step, &(isb_shape){2, {input->shape.rank, count}});
}

const isb_operator isb_op_find_true = {
    .inputs = ISB_INPUTS({"input", .types = ISB_BOOLS, .role = ISB_SHAPE_OPERAND}),
    .output_types = 1 << ISOBIT_INT64,
    .shape = shape_find_true,
    .run = run,
};
