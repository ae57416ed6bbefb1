// EXACT_SOFTMAX is the library's softmax, over axes [first_axis, rank).
#include "core/compute/softmax.h"
#include "core/graph/operator.h"

typedef struct softmax_parameters {
  int32_t first_axis;
} softmax_parameters;

static void run_rows(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const size_t length = step->inputs[0]->count / step->items;
  isb_softmax_rows(step->context->backend, ISOBIT_MODE_EXACT,
                   (const float *)step->inputs[0]->data + begin * length,
                   (float *)step->outputs[0]->data + begin * length, (end - begin) * length,
                   length);
}

static isobit_status shape_softmax(isb_step *step) {
  const isb_shape *shape = &step->inputs[0]->shape;
  size_t axis;
  ISB_TRY(isb_step_axis(step, ((const softmax_parameters *)step->parameters)->first_axis, &axis));
  ISB_TRY(isb_step_map(step, run_rows));
  step->items = isb_shape_product(shape, 0, axis);
  step->grain = ISB_ELEMENT_GRAIN / 8 / size_max(isb_shape_product(shape, axis, shape->rank), 1);
  return ISOBIT_OK;
}

const isb_operator isb_op_exact_softmax = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(softmax_parameters, first_axis, -1)),
    .shape = shape_softmax,
};
