// FUNCTION applies an isobit_function element-wise, in ISOBIT_MODE_EXACT.
#include "core/graph/operator.h"
#include "core/kernels/math/kernels.h"

typedef struct function_parameters {
  int32_t function;  // An isobit_function.
} function_parameters;

static void apply(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  isb_math_kernels_for(step->context->backend)
      ->unary(((const function_parameters *)step->parameters)->function, ISOBIT_MODE_EXACT,
              (const float *)step->inputs[0]->data + begin, (float *)step->outputs[0]->data + begin,
              end - begin);
}

static isobit_status shape_function(isb_step *step) {
  ISB_TRY(isb_step_map(step, apply));
  step->grain = ISB_ELEMENT_GRAIN / 8;
  return ISOBIT_OK;
}

const isb_operator isb_op_function = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(function_parameters, function, 0)),
    .is_elementwise = true,
    .shape = shape_function,
};
