// The parts of a plan that do not depend on shapes.
#include "core/session/plan.h"

static isobit_status link_values(isb_plan *plan, isb_tensor *const *tensors, size_t count,
                                 isb_value ***values) {
  *values = isb_heap_allocate(&plan->heap, count, sizeof(isb_value *));
  REQUIRE_MEMORY(plan->heap.budget->error, *values);
  for (size_t i = 0; i < count; i++) {
    if (tensors[i]) (*values)[i] = plan_value(plan, tensors[i]);
  }
  return ISOBIT_OK;
}

static isobit_status open_subplan(isb_plan *plan, const isb_subgraph *subgraph,
                                  isb_subplan **result);

static isobit_status open_control(isb_plan *plan, isb_step *step) {
  const isb_node *node = step->node;
  isb_control *control = isb_heap_allocate(&plan->heap, 1, sizeof *control);
  isb_call **calls = isb_heap_allocate(&plan->heap, node->subgraph_count, sizeof(isb_call *));
  isb_buffer *buffers = isb_heap_allocate(&plan->heap, 2 * node->output_count, sizeof *buffers);
  REQUIRE_MEMORY(step->error, control && calls && buffers);
  *control = (isb_control){calls, buffers, plan->heap.budget, &plan->iteration_count};
  step->control = control;
  for (size_t i = 0; i < node->subgraph_count; i++) {
    isb_subplan *subplan;
    ISB_TRY(open_subplan(plan, node->subgraphs[i], &subplan));
    calls[i] = &subplan->call;
  }
  return ISOBIT_OK;
}

static isobit_status open_step(isb_plan *plan, const isb_node *node, isb_step *step) {
  const isb_budget *budget = plan->heap.budget;
  *step = (isb_step){.node = node, .context = budget->context, .error = budget->error};
  ISB_TRY(link_values(plan, node->inputs, node->input_count, &step->inputs));
  ISB_TRY(link_values(plan, node->outputs, node->output_count, &step->outputs));
  return node->subgraph_count > 0 ? open_control(plan, step) : ISOBIT_OK;
}

static isobit_status open_subplan(isb_plan *plan, const isb_subgraph *subgraph,
                                  isb_subplan **result) {
  const isb_program *program = &subgraph->programs[plan->variant];
  isb_heap *heap = &plan->heap;
  isb_subplan *subplan = *result = isb_heap_allocate(heap, 1, sizeof *subplan);
  isb_step *steps = isb_heap_allocate(heap, program->node_count, sizeof *steps);
  isb_step_record *records = isb_heap_allocate(heap, program->node_count + 1, sizeof *records);
  isb_shape *input_shapes = isb_heap_allocate(heap, subgraph->input_count, sizeof *input_shapes);
  REQUIRE_MEMORY(heap->budget->error, subplan && steps && records && input_shapes);
  *subplan = (isb_subplan){.plan = plan,
                           .subgraph = subgraph,
                           .program = program,
                           .steps = steps,
                           .records = records,
                           .input_shapes = input_shapes,
                           .own_frame.heap.budget = heap->budget,
                           .frame = &subplan->own_frame,
                           .next = plan->subplans};
  plan->subplans = subplan;
  ISB_TRY(link_values(plan, subgraph->inputs, subgraph->input_count, &subplan->call.inputs));
  ISB_TRY(link_values(plan, program->outputs, subgraph->output_count, &subplan->call.outputs));
  for (size_t i = 0; i < program->node_count; i++)
    ISB_TRY(open_step(plan, program->nodes[i], &steps[i]));
  return ISOBIT_OK;
}

isobit_status isb_plan_open(isb_plan *plan, const isb_graph *graph, isb_variant variant,
                            isb_budget *budget) {
  *plan = (isb_plan){.graph = graph, .variant = variant, .heap.budget = budget};
  plan->values = isb_heap_allocate(&plan->heap, graph->tensor_count, sizeof *plan->values);
  plan->allocations =
      isb_heap_allocate(&plan->heap, graph->tensor_count, sizeof *plan->allocations);
  REQUIRE_MEMORY(budget->error, plan->values && plan->allocations);
  for (size_t i = 0; i < graph->tensor_count; i++)
    plan->values[i] = isb_make_value(graph->tensors[i]);
  return open_subplan(plan, &graph->main, &plan->main);
}

void isb_plan_clear(isb_plan *plan) {
  for (isb_subplan *subplan = plan->subplans; subplan; subplan = subplan->next) {
    subplan->is_valid = false;
    isb_heap_clear(&subplan->own_frame.heap);
    for (size_t i = 0; i < subplan->program->node_count; i++) {
      const isb_step *step = &subplan->steps[i];
      for (size_t k = 0; step->control && k < 2 * step->node->output_count; k++)
        isb_buffer_release(plan->heap.budget, &step->control->buffers[k]);
    }
  }
}

void isb_plan_close(isb_plan *plan) {
  isb_plan_clear(plan);
  isb_heap_clear(&plan->heap);
  *plan = (isb_plan){0};
}

void isb_plan_set_capacity(isb_plan *plan, size_t input_index, size_t capacity) {
  isb_value *input = plan_value(plan, plan->graph->inputs[input_index].tensor);
  plan->main->is_valid &= input->capacity == capacity;
  input->capacity = capacity;
}

void isb_plan_set_last_row_step(isb_plan *plan, size_t step_index, size_t input_index) {
  isb_step *previous = plan->last_row_step;
  isb_step *step = step_index == SIZE_MAX ? NULL : &plan->main->steps[step_index];
  if (step == previous && input_index == plan->last_row_input_index) return;
  if (previous)
    previous->inputs[plan->last_row_input_index] = plan_value(plan, plan->last_row.tensor);
  if (step) {
    plan->last_row = *step->inputs[input_index];
    step->inputs[input_index] = &plan->last_row;
  }
  plan->main->is_valid = false;
  plan->last_row_input_index = input_index;
  plan->last_row_step = step;
}

isobit_status isb_plan_add_context(isb_plan *plan, const isb_node *node, isobit_status status) {
  const bool has_context = node->subgraph_count > 0 && plan->error_has_context;
  plan->error_has_context = node->subgraph->parent != NULL;
  return has_context ? status : isb_add_node_context(node, status, plan->heap.budget->error);
}
