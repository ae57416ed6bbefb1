#include "core/operators/math/broadcast.h"

#include "core/operators/checks.h"

void isb_run_broadcast(const isb_step *step, const void *parameters) {
  const void *operands[ISB_MAX_OPERANDS];
  for (size_t i = 0; i < step->node->input_count; i++) operands[i] = step->inputs[i]->data;
  isb_broadcast_run(step->context, step->state, parameters, operands, step->outputs[0]->data);
}

// `broadcast` must be first: isb_run_broadcast uses the state as an isb_broadcast.
typedef struct broadcast_state {
  isb_broadcast broadcast;
  const void *parameters;
} broadcast_state;

const void *isb_broadcast_parameters(const isb_step *step) {
  return ((const broadcast_state *)step->state)->parameters;
}

static isobit_status run(const isb_step *step) {
  isb_run_broadcast(step, isb_broadcast_parameters(step));
  return ISOBIT_OK;
}

isobit_status isb_step_broadcast(isb_step *step, isb_elementwise_loop *loop,
                                 const void *parameters) {
  broadcast_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  *state = (broadcast_state){{.operand_count = step->node->input_count,
                              .output_size = isobit_dtype_size(step->outputs[0]->dtype),
                              .grain = ISB_ELEMENT_GRAIN / 2,
                              .loop = loop},
                             parameters};
  const isb_shape *shapes[ISB_MAX_OPERANDS];
  isb_shape shape = {0};
  for (size_t i = 0; i < step->node->input_count; i++) {
    shapes[i] = &step->inputs[i]->shape;
    state->broadcast.sizes[i] = isobit_dtype_size(step->inputs[i]->dtype);
    ISB_TRY(isb_check_broadcast(&shape, shapes[i], step->error));
  }
  ISB_TRY(isb_step_set_shape(step, &shape));
  isb_broadcast_plan(&state->broadcast, shapes, &shape);
  step->run = run;
  step->in_place = true;
  return ISOBIT_OK;
}
