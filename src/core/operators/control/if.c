// The condition is a shape operand, so shape inference and the arena cover only the taken branch.
#include "core/operators/control/control.h"

static isobit_status check_if(isb_node *node, isobit_error *error) {
  for (size_t i = 0; i < ISB_BRANCH_COUNT; i++) {
    const isb_subgraph *branch = node->subgraphs[i];
    for (size_t k = 0; k < node->output_count; k++) {
      if (branch->outputs[k])
        ISB_TRY(isb_check_subgraph_io(branch, "output", k, branch->outputs[k], node->outputs[k],
                                      error));
    }
  }
  return ISOBIT_OK;
}

static isobit_status select_branch(isb_step *step) {
  bool is_true;
  ISB_TRY(isb_read_condition(step->inputs[0], &is_true, step->error));
  step->selected_call = step->control->calls[is_true ? ISB_THEN : ISB_ELSE];
  return ISOBIT_OK;
}

// Unless the branch has data-dependent shapes, the outputs alias its outputs and nothing is copied.
static isobit_status run_if(const isb_step *step) {
  isb_call *branch = step->selected_call;
  ISB_TRY(branch->run(branch));
  for (size_t i = 0; step->has_dynamic_outputs && i < step->node->output_count; i++) {
    const isb_value *result = branch->outputs[i];
    step->outputs[i]->has_shape = result && !result->has_failed;
    step->outputs[i]->has_failed = !step->outputs[i]->has_shape;
    if (result && !result->has_failed) ISB_TRY(isb_step_store_output(step, i, result));
  }
  return ISOBIT_OK;
}

const isb_operator isb_op_if = {
    .inputs = ISB_INPUTS({"condition", .types = ISB_BOOLS, .role = ISB_SHAPE_OPERAND}),
    .outputs = ISB_ANY_OUTPUTS,
    .output_types = ISB_ANY_TYPE,
    .selects_subgraph = true,
    .check = check_if,
    .shape = select_branch,
    .run = run_if,
};
