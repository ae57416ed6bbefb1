// Load-time shape inference, which continues past the nodes whose shapes it cannot infer.
#include "core/session/memory.h"

typedef struct load_inference {
  isb_graph *graph;
  bool allow_shape_mismatch, shapes_are_valid;
} load_inference;

// What a step's shapes depend on. The fields are as in isb_value.
typedef struct shape_origin {
  bool uses_declared_shape, depends_on_dynamic_dim;
} shape_origin;

// A declared shape may be wrong, so a mismatch downstream of one is not an error.
static void use_declared_shape(isb_value *output) {
  if (isb_value_set_shape(output, &output->tensor->shape, NULL) != ISOBIT_OK)
    isb_value_set_shape(output, &(isb_shape){0}, NULL);
  output->is_known = false;
  output->uses_declared_shape = true;
}

static void use_declared_shapes(const isb_step *step) {
  for (size_t i = 0; i < step->node->output_count; i++) use_declared_shape(step->outputs[i]);
}

// A variable with a `writer` may take its shape from any input.
static void add_origin(shape_origin *origin, const isb_value *value) {
  if (!value) return;
  origin->uses_declared_shape |= value->uses_declared_shape;
  origin->depends_on_dynamic_dim |= value->depends_on_dynamic_dim || value->writer;
}

static void set_origin(isb_value *value, shape_origin origin) {
  value->uses_declared_shape = origin.uses_declared_shape;
  value->depends_on_dynamic_dim = origin.depends_on_dynamic_dim;
  value->is_known &= !origin.uses_declared_shape;
}

static bool contradicts_declared_rank(const isb_value *value) {
  const size_t declared_rank = value->tensor->shape.rank;
  return value->uses_declared_shape && declared_rank > 0 && declared_rank != value->shape.rank;
}

static isobit_status infer_subplan(load_inference *inference, isb_subplan *subplan,
                                   shape_origin origin);

// Infers the selected branch, or else every subgraph. The outputs of a branch that the run selects
// get the shapes of the first branch.
static isobit_status infer_subgraphs(load_inference *inference, const isb_subplan *parent,
                                     const isb_step *step, shape_origin origin) {
  const isb_node *node = step->node;
  origin.uses_declared_shape |= !step->selected_call;
  for (size_t i = 0; i < node->subgraph_count; i++) {
    isb_subplan *subplan = get_subplan(step, i);
    subplan->frame = parent->frame;
    if (!step->selected_call || step->selected_call == &subplan->call)
      ISB_TRY(infer_subplan(inference, subplan, origin));
  }
  const isb_call *branch = step->selected_call ? step->selected_call : step->control->calls[0];
  for (size_t i = 0; i < node->output_count; i++) {
    isb_value *output = step->outputs[i];
    const isb_value *result = node->op->selects_subgraph ? branch->outputs[i] : NULL;
    shape_origin output_origin = origin;
    add_origin(&output_origin, result);
    if (result) {
      output->data = result->data;
      output->is_known = result->is_known;
      ISB_TRY(isb_value_set_shape(output, &result->shape, step->error));
    }
    set_origin(output, output_origin);
    if (contradicts_declared_rank(output)) use_declared_shape(output);
  }
  return ISOBIT_OK;
}

static isobit_status handle_error(load_inference *inference, const isb_step *step,
                                  shape_origin origin, isobit_status status) {
  const bool is_shape_mismatch = status == ISOBIT_ERROR_SHAPE || status == ISOBIT_ERROR_DATA ||
                                 status == ISOBIT_ERROR_UNSUPPORTED;
  use_declared_shapes(step);
  if (origin.uses_declared_shape && status != ISOBIT_ERROR_MEMORY) return ISOBIT_OK;
  if (is_shape_mismatch && inference->allow_shape_mismatch && origin.depends_on_dynamic_dim) {
    inference->shapes_are_valid = false;
    return ISOBIT_OK;
  }
  if (status == ISOBIT_ERROR_UNSUPPORTED)
    return isb_graph_mark_unsupported(inference->graph, (isb_node *)step->node);
  if (is_shape_mismatch) isb_step_explain(step);
  return isb_add_node_context(step->node, is_shape_mismatch ? ISOBIT_ERROR_SHAPE : status,
                              step->error);
}

static isobit_status infer_step(load_inference *inference, isb_subplan *subplan, size_t index,
                                shape_origin origin) {
  const isb_step *step = &subplan->steps[index];
  const isb_node *node = step->node;
  if (node->is_folded) return ISOBIT_OK;
  for (size_t i = 0; i < node->input_count; i++) add_origin(&origin, step->inputs[i]);
  if (node->unsupported_reason) {
    use_declared_shapes(step);
    return ISOBIT_OK;
  }
  if (!isb_can_infer_early(subplan, index)) {
    const uint64_t work = subplan->frame->work + isb_estimate_inference_work(step);
    subplan->frame->work = work < ISB_MAX_WORK ? work : ISB_MAX_WORK;
    use_declared_shapes(step);
    return step->control ? infer_subgraphs(inference, subplan, step, origin) : ISOBIT_OK;
  }
  const isobit_status status = isb_infer_step(subplan, index);
  bool has_wrong_rank = false;
  for (size_t i = 0; i < node->output_count; i++) {
    set_origin(step->outputs[i], origin);
    has_wrong_rank |= contradicts_declared_rank(step->outputs[i]);
  }
  if (status != ISOBIT_OK) return handle_error(inference, step, origin, status);
  if (step->control) return infer_subgraphs(inference, subplan, step, origin);
  if (has_wrong_rank) use_declared_shapes(step);
  return ISOBIT_OK;
}

static isobit_status infer_subplan(load_inference *inference, isb_subplan *subplan,
                                   shape_origin origin) {
  for (size_t i = 0; i < subplan->program->node_count; i++)
    ISB_TRY(infer_step(inference, subplan, i, origin));
  return ISOBIT_OK;
}

isobit_status isb_session_infer_load_shapes(isb_session *session, isb_graph *graph,
                                            const isb_shape *input_shapes,
                                            bool allow_shape_mismatch, bool *shapes_are_valid) {
  isb_plan *plan = isb_session_get_plan(session, ISB_UNFUSED);
  REQUIRE_MEMORY(&session->error, plan);
  ISB_TRY(isb_plan_restart(plan, input_shapes));
  for (size_t i = 0; i < graph->input_count; i++) {
    const isb_tensor *input = graph->inputs[i].tensor;
    plan_value(plan, input)->depends_on_dynamic_dim = has_dynamic_shape(input);
  }
  load_inference inference = {graph, allow_shape_mismatch, true};
  const isobit_status status = infer_subplan(&inference, plan->main, (shape_origin){0});
  *shapes_are_valid = inference.shapes_are_valid;
  return status;
}
