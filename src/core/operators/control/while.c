// The step's outputs hold the loop-carried values between iterations.
#include "core/operators/control/control.h"

static isobit_status check_while(isb_node *node, isobit_error *error) {
  const isb_subgraph *condition = node->subgraphs[ISB_LOOP_CONDITION],
                     *body = node->subgraphs[ISB_LOOP_BODY];
  for (size_t i = 0; i < node->output_count; i++) {
    const isb_tensor *initial = node->inputs[i];
    REQUIRE(error, initial->dtype == node->outputs[i]->dtype,
            "output %zu is %s, but must have its input's type %s", i, node->outputs[i]->type_name,
            initial->type_name);
    if (!body->inputs[i]) continue;
    ISB_TRY(isb_check_subgraph_io(condition, "input", i, condition->inputs[i], initial, error));
    ISB_TRY(isb_check_subgraph_io(body, "input", i, body->inputs[i], initial, error));
    ISB_TRY(isb_check_subgraph_io(body, "output", i, body->outputs[i], initial, error));
  }
  return isb_check_subgraph_io(condition, "output", 0, condition->outputs[0],
                               &(isb_tensor){.dtype = ISOBIT_BOOL, .type_name = "bool"}, error);
}

static bool is_loop_carried(const isb_step *step, size_t index) {
  return step->control->calls[ISB_LOOP_BODY]->inputs[index] != NULL;
}

static isobit_status bind_subgraph_inputs(const isb_step *step) {
  for (size_t i = 0; i < step->node->output_count; i++) {
    for (size_t k = 0; is_loop_carried(step, i) && k < ISB_LOOP_SUBGRAPH_COUNT; k++) {
      isb_value *input = step->control->calls[k]->inputs[i];
      input->data = step->outputs[i]->data;
      ISB_TRY(isb_value_set_shape(input, &step->outputs[i]->shape, step->error));
    }
  }
  return ISOBIT_OK;
}

// The initial shapes are provisional for loop-carried values: only descriptions use them.
static isobit_status infer_while_shapes(isb_step *step) {
  step->has_dynamic_outputs = true;
  for (size_t i = 0; i < step->node->output_count; i++) {
    if (!is_loop_carried(step, i)) step->outputs[i]->alias_of = step->inputs[i];
    ISB_TRY(isb_value_set_shape(step->outputs[i], &step->inputs[i]->shape, step->error));
  }
  return bind_subgraph_inputs(step);
}

// One of `values` may be a subgraph input, so all are copied before any input is rebound.
static isobit_status carry_values(const isb_step *step, isb_value *const *values) {
  for (size_t i = 0; i < step->node->output_count; i++) {
    if (is_loop_carried(step, i)) ISB_TRY(isb_step_store_output(step, i, values[i]));
  }
  return bind_subgraph_inputs(step);
}

static isobit_status run_while(const isb_step *step) {
  isb_call *condition = step->control->calls[ISB_LOOP_CONDITION],
           *body = step->control->calls[ISB_LOOP_BODY];
  ISB_TRY(carry_values(step, step->inputs));
  while (true) {
    bool continues;
    ISB_TRY(condition->run(condition));
    ISB_TRY(isb_read_condition(condition->outputs[0], &continues, step->error));
    if (!continues) return ISOBIT_OK;
    ISB_TRY(isb_step_count_iteration(step));
    ISB_TRY(body->run(body));
    ISB_TRY(carry_values(step, body->outputs));
  }
}

const isb_operator isb_op_while = {
    .inputs = ISB_INPUTS({"initial_value", .types = ISB_ANY_TYPE, .is_optional = true}),
    .outputs = ISB_ANY_OUTPUTS,
    .output_types = ISB_ANY_TYPE,
    .repeats_last_input = true,
    .check = check_while,
    .shape = infer_while_shapes,
    .run = run_while,
};
