// ONE_HOT. An out-of-range index produces only `off` values.
#include <string.h>

#include "core/operators/checks.h"

enum { ON, OFF, INDICES, DEPTH };

typedef struct one_hot_parameters {
  int32_t axis;
  int32_t counts_from_end;  // A negative index counts from the end.
} one_hot_parameters;

// `step->state` is the resolved index of the new axis.
static isobit_status run(const isb_step *step) {
  const isb_value *indices = step->inputs[INDICES], *output = step->outputs[0];
  const size_t axis = *(const size_t *)step->state, depth = output->shape.dims[axis];
  const size_t inner = isb_shape_product(&indices->shape, axis, indices->shape.rank),
               size = isobit_dtype_size(output->dtype);
  isb_fill(output->data, output->count, step->inputs[OFF]->data, size);
  for (size_t i = 0; i < indices->count; i++) {
    int64_t index = isb_load_integer(indices->data, indices->dtype, i);
    if (index < 0 && ((const one_hot_parameters *)step->parameters)->counts_from_end)
      index += (int64_t)depth;
    if (index < 0 || index >= (int64_t)depth) continue;
    const size_t offset = (i / inner * depth + (size_t)index) * inner + i % inner;
    memcpy((char *)output->data + offset * size, step->inputs[ON]->data, size);
  }
  return ISOBIT_OK;
}

static isobit_status shape_one_hot(isb_step *step) {
  const isb_shape *indices = &step->inputs[INDICES]->shape;
  isb_shape depth;
  ISB_TRY(isb_read_shape(step->inputs[DEPTH], &depth, step->error));
  ISB_TRY(isb_check_element_count(step, DEPTH, 1));
  ISB_TRY(isb_check_element_count(step, ON, 1));
  ISB_TRY(isb_check_element_count(step, OFF, 1));
  size_t *axis = isb_step_state(step, sizeof *axis);
  REQUIRE_MEMORY(step->error, axis);
  ISB_TRY(isb_resolve_axis(((const one_hot_parameters *)step->parameters)->axis, indices->rank + 1,
                           axis, step->error));
  const isb_shape shape = isb_shape_splice(indices, *axis, *axis, &depth);
  return isb_step_set_shape(step, &shape);
}

const isb_operator isb_op_one_hot = {
    .inputs = ISB_INPUTS({"on", .types = ISB_ANY_TYPE}, {.name = "off"},
                         {"indices", .types = ISB_INDICES},
                         {"depth", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(one_hot_parameters, axis, -1),
                                 ISB_PARAMETER(one_hot_parameters, counts_from_end, 0)),
    .shape = shape_one_hot,
    .run = run,
};
