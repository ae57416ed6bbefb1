// Shape inference, one segment at a time.
#include <string.h>

#include "core/base/float_env.h"
#include "core/session/plan.h"

enum {
  // Inference evaluates the steps with known inputs whose outputs are shape operands or have at
  // most
  // MAX_EVALUATED_COUNT elements. It does at most MAX_EVALUATED_WORK operations ahead of the run.
  MAX_EVALUATED_COUNT = 1024,
  MAX_EVALUATED_WORK = 1 << 27
};

// The frame's state before a segment was inferred, and the segment's cache key.
struct isb_segment {
  isb_heap heap;
  uint64_t work, evaluated_work;
  size_t segment_count;
  bool has_failed_operand;
  isb_shape *output_shapes;  // The dynamic outputs of the previous step.
  unsigned char operands[];  // The run-time shape operands of the first step, concatenated.
};

// Input `index` of a step if it is a shape operand that the run computes, or NULL.
static const isb_value *get_run_time_operand(const isb_step *step, size_t index) {
  const isb_value *input = step->inputs[index];
  return input && !input->is_known && isb_input_at(step->node, index)->role == ISB_SHAPE_OPERAND
             ? input
             : NULL;
}

// Only a dead step of a trace can lack input shapes.
static bool has_input_shapes(const isb_step *step) {
  for (size_t i = 0; i < step->node->input_count; i++) {
    if (step->inputs[i] && !step->inputs[i]->has_shape && !step->inputs[i]->tensor->is_variable)
      return false;
  }
  return true;
}

static bool has_failed_operand(const isb_step *step) {
  for (size_t i = 0; i < step->node->input_count; i++) {
    const isb_value *operand = get_run_time_operand(step, i);
    if (operand && operand->has_failed) return true;
  }
  return false;
}

static bool fits_evaluation_limit(const isb_frame *frame, uint64_t work) {
  return frame->evaluated_work <= MAX_EVALUATED_WORK &&
         work <= MAX_EVALUATED_WORK - frame->evaluated_work;
}

bool isb_can_infer_early(const isb_subplan *subplan, size_t index) {
  const isb_step *step = &subplan->steps[index];
  if (step->node->is_folded) return true;
  for (size_t i = 0; i < step->node->input_count; i++) {
    if (get_run_time_operand(step, i)) return false;
  }
  const uint64_t work = isb_estimate_inference_work(step);
  return work == 0 || fits_evaluation_limit(subplan->frame, work);
}

static bool should_evaluate(const isb_frame *frame, const isb_step *step) {
  const isb_node *node = step->node;
  if (node->consumed || step->control || step->reads_unpadded_shapes || node->output_count == 0 ||
      !fits_evaluation_limit(frame, step->work))
    return false;
  for (size_t i = 0; i < node->input_count; i++) {
    if (step->inputs[i] && !step->inputs[i]->is_known && isb_reads_input(node, i) &&
        (!step->is_alias || i == step->aliased))
      return false;
  }
  bool is_shape_operand = false, is_small = true;
  for (size_t i = 0; i < node->output_count; i++) {
    is_shape_operand |= node->outputs[i]->is_shape_operand;
    is_small &= step->outputs[i]->count <= MAX_EVALUATED_COUNT;
  }
  return is_shape_operand || is_small;
}

static isobit_status add_work(isb_frame *frame, uint64_t work, isobit_error *error) {
  if (work > ISB_MAX_WORK - frame->work) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT,
                    "its %llu operations take the run past the limit of 2^42 operations; use "
                    "smaller inputs",
                    (unsigned long long)work);
  }
  frame->work += work;
  return ISOBIT_OK;
}

static void reset_step(isb_subplan *subplan, size_t index) {
  const isb_step *step = &subplan->steps[index];
  const isb_node *node = step->node;
  subplan->records[index] = (isb_step_record){0};
  for (size_t i = 0; !node->is_folded && i < node->output_count; i++) {
    *step->outputs[i] = isb_make_value(node->outputs[i]);
    subplan->plan->allocations[node->outputs[i]->index].block = NULL;
  }
  for (size_t i = 0; i < node->subgraph_count; i++) get_subplan(step, i)->is_valid = false;
}

static isobit_status infer_last_row(isb_plan *plan, const isb_step *step) {
  plan->last_row = *plan_value(plan, plan->last_row.tensor);
  plan->last_row.is_known = false;
  isb_shape shape = plan->last_row.shape;
  for (size_t axis = 0; axis + 1 < shape.rank; axis++) shape.dims[axis] = shape.dims[axis] > 0;
  return isb_value_set_shape(&plan->last_row, &shape, step->error);
}

isobit_status isb_infer_step(isb_subplan *subplan, size_t index) {
  isb_step *step = &subplan->steps[index];
  isb_frame *frame = subplan->frame;
  isb_plan *plan = subplan->plan;
  reset_step(subplan, index);
  if (step->node->is_folded) return ISOBIT_OK;
  if (step == plan->last_row_step) ISB_TRY(infer_last_row(plan, step));
  const uint64_t inference_work = isb_estimate_inference_work(step);
  ISB_TRY(add_work(frame, inference_work, step->error));
  if (fits_evaluation_limit(frame, inference_work)) frame->evaluated_work += inference_work;
  ISB_TRY(isb_step_shape(step, &frame->heap));
  if (should_evaluate(frame, step)) {
    frame->evaluated_work += step->work;
    const isobit_status status = isb_step_evaluate(step, &frame->heap);
    // An invalid value is an error only if the run needs this step.
    if (status != ISOBIT_ERROR_DATA) return status;
    for (size_t i = 0; i < step->node->output_count; i++) step->outputs[i]->is_known = false;
  }
  if (plan->variant == ISB_FUSED && subplan->program->liveness[index] != ISB_LIVE) return ISOBIT_OK;
  ISB_TRY(add_work(frame, step->work, step->error));
  subplan->records[index].runs = true;
  plan->scratch_size = size_max(plan->scratch_size, step->scratch_size);
  return ISOBIT_OK;
}

static isobit_status infer_steps(isb_subplan *subplan, bool is_reached);

static void restart_subplan(isb_subplan *subplan, isb_frame *frame) {
  isb_heap_clear(&subplan->own_frame.heap);
  subplan->own_frame.work = subplan->own_frame.evaluated_work = 0;
  subplan->frame = frame;
  subplan->is_valid = subplan->is_complete = false;
  subplan->inferred_count = subplan->allocated_count = subplan->segment_count = 0;
}

// Inlines the branch that a step has selected, or else leaves it to be inferred when it runs.
static isobit_status infer_selected_branch(isb_subplan *parent, isb_step *step) {
  isb_subplan *branch = (isb_subplan *)step->selected_call;
  restart_subplan(branch, parent->frame);
  ISB_TRY(infer_steps(branch, false));
  branch->is_valid = branch->is_complete;
  step->has_dynamic_outputs = !branch->is_complete;
  for (size_t i = 0; i < step->node->output_count; i++) {
    isb_value *output = step->outputs[i];
    const isb_value *result = branch->call.outputs[i];
    if (!branch->is_complete || !result || !result->has_shape) continue;
    output->alias_of = result;
    output->is_known = result->is_known;
    output->data = result->data;
    ISB_TRY(isb_value_set_shape(output, &result->shape, step->error));
  }
  return ISOBIT_OK;
}

// A run omits dead nodes. So that a trace succeeds whenever a run does, it skips a dead node whose
// shapes are invalid, and the consumers of that node, which are dead too.
static isobit_status infer_or_skip_step(isb_subplan *subplan, size_t index) {
  isb_step *step = &subplan->steps[index];
  const bool is_dead = subplan->program->liveness[index] == ISB_DEAD;
  if (!is_dead || (has_input_shapes(step) && !has_failed_operand(step))) {
    isobit_status status = isb_infer_step(subplan, index);
    if (status == ISOBIT_ERROR_SHAPE) isb_step_explain(step);
    if (status == ISOBIT_OK && step->selected_call) status = infer_selected_branch(subplan, step);
    if (status == ISOBIT_OK) return status;
    if (!is_dead || subplan->frame->heap.budget->is_exhausted)
      return isb_plan_add_context(subplan->plan, step->node, status);
  }
  reset_step(subplan, index);
  for (size_t i = 0; !step->node->is_folded && i < step->node->output_count; i++)
    step->outputs[i]->has_failed = true;
  return ISOBIT_OK;
}

// Infers steps up to the end of a segment. `is_reached` says that the run has reached the first.
static isobit_status infer_steps(isb_subplan *subplan, bool is_reached) {
  for (; subplan->inferred_count < subplan->program->node_count; is_reached = false) {
    const size_t index = subplan->inferred_count;
    if (!is_reached && !isb_can_infer_early(subplan, index)) return ISOBIT_OK;
    ISB_TRY(infer_or_skip_step(subplan, index));
    subplan->inferred_count++;
    if (subplan->steps[index].has_dynamic_outputs) return ISOBIT_OK;
  }
  subplan->records[subplan->inferred_count].segment = NULL;
  subplan->is_complete = true;
  return ISOBIT_OK;
}

bool isb_subplan_matches(const isb_subplan *subplan) {
  for (size_t i = 0; subplan->is_valid && i < subplan->subgraph->input_count; i++) {
    const isb_value *input = subplan->call.inputs[i];
    if (input && !isb_shape_equal(&input->shape, &subplan->input_shapes[i])) return false;
  }
  return subplan->is_valid;
}

isobit_status isb_subplan_infer_shapes(isb_subplan *subplan) {
  restart_subplan(subplan, &subplan->own_frame);
  for (size_t i = 0; i < subplan->subgraph->input_count; i++) {
    if (subplan->call.inputs[i]) subplan->input_shapes[i] = subplan->call.inputs[i]->shape;
  }
  ISB_TRY(infer_steps(subplan, false));
  subplan->is_valid = true;
  return ISOBIT_OK;
}

bool isb_plan_matches(const isb_plan *plan, const isb_shape *input_shapes) {
  const isb_graph *graph = plan->graph;
  for (size_t i = 0; plan->main->is_valid && i < graph->input_count; i++) {
    if (!isb_shape_equal(&plan_value(plan, graph->inputs[i].tensor)->shape, &input_shapes[i]))
      return false;
  }
  return plan->main->is_valid;
}

// Constants keep their values, and inference resets each step's outputs as it reaches them.
isobit_status isb_plan_restart(isb_plan *plan, const isb_shape *input_shapes) {
  const isb_graph *graph = plan->graph;
  restart_subplan(plan->main, &plan->main->own_frame);
  plan->scratch_size = 0;
  plan->error_has_context = false;
  for (size_t i = 0; graph->variable_count > 0 && i < graph->tensor_count; i++) {
    if (graph->tensors[i]->is_variable) plan->values[i] = isb_make_value(graph->tensors[i]);
  }
  for (size_t i = 0; i < graph->input_count; i++) {
    ISB_TRY(isb_value_set_shape(plan_value(plan, graph->inputs[i].tensor), &input_shapes[i],
                                plan->heap.budget->error));
  }
  return ISOBIT_OK;
}

isobit_status isb_plan_infer_shapes(isb_plan *plan, const isb_shape *input_shapes) {
  ISB_TRY(isb_plan_restart(plan, input_shapes));
  const isb_float_env caller_env = isb_float_env_enter();
  const isobit_status status = isb_subplan_infer_shapes(plan->main);
  isb_float_env_leave(caller_env);
  return status;
}

static size_t count_dynamic_outputs(const isb_subplan *subplan, size_t segment_start) {
  const isb_step *previous = segment_start > 0 ? &subplan->steps[segment_start - 1] : NULL;
  return previous && previous->has_dynamic_outputs ? previous->node->output_count : 0;
}

static size_t count_first_inputs(const isb_subplan *subplan, size_t segment_start) {
  return segment_start < subplan->program->node_count
             ? subplan->steps[segment_start].node->input_count
             : 0;
}

// No valid shape has a dimension of SIZE_MAX.
static const isb_shape *get_key_shape(const isb_value *value) {
  static const isb_shape no_shape = {1, {SIZE_MAX}};
  return value->has_shape ? &value->shape : &no_shape;
}

bool isb_needs_segment(const isb_subplan *subplan, size_t index) {
  if (index == subplan->inferred_count && !subplan->is_complete) return true;
  const struct isb_segment *segment = subplan->records[index].segment;
  if (!segment) return false;
  for (size_t i = 0; i < count_dynamic_outputs(subplan, index); i++) {
    if (!isb_shape_equal(get_key_shape(subplan->steps[index - 1].outputs[i]),
                         &segment->output_shapes[i]))
      return true;
  }
  for (size_t i = 0, offset = 0; i < count_first_inputs(subplan, index); i++) {
    const isb_value *operand = get_run_time_operand(&subplan->steps[index], i);
    if (!operand) continue;
    if (segment->has_failed_operand || operand->has_failed ||
        (operand->size > 0 &&
         memcmp(segment->operands + offset, operand->data, operand->size) != 0))
      return true;
    offset += operand->size;
  }
  return false;
}

static struct isb_segment *start_segment(isb_subplan *subplan, size_t index) {
  isb_frame *frame = subplan->frame;
  const size_t input_count = count_first_inputs(subplan, index),
               output_count = count_dynamic_outputs(subplan, index);
  size_t size = sizeof(struct isb_segment);
  for (size_t i = 0; i < input_count; i++) {
    const isb_value *operand = get_run_time_operand(&subplan->steps[index], i);
    if (operand) size = size_add(size, operand->size);
  }
  const isb_heap mark = frame->heap;
  struct isb_segment *segment = isb_heap_allocate(&frame->heap, 1, size);
  isb_shape *shapes = isb_heap_allocate(&frame->heap, output_count, sizeof *shapes);
  if (!segment || !shapes) return NULL;
  *segment = (struct isb_segment){mark, frame->work, frame->evaluated_work,
                                  subplan->segment_count++, .output_shapes = shapes};
  for (size_t i = 0; i < output_count; i++)
    shapes[i] = *get_key_shape(subplan->steps[index - 1].outputs[i]);
  for (size_t i = 0, offset = 0; i < input_count; i++) {
    const isb_value *operand = get_run_time_operand(&subplan->steps[index], i);
    if (!operand) continue;
    segment->has_failed_operand |= operand->has_failed;
    if (!operand->has_failed && operand->size > 0)
      memcpy(segment->operands + offset, operand->data, operand->size);
    offset += operand->size;
  }
  return segment;
}

isobit_status isb_infer_segment(isb_subplan *subplan, size_t index) {
  isb_frame *frame = subplan->frame;
  if (index < subplan->inferred_count || subplan->is_complete) {
    const struct isb_segment stale = *subplan->records[index].segment;
    isb_heap_rewind(&frame->heap, &stale.heap);
    frame->work = stale.work;
    frame->evaluated_work = stale.evaluated_work;
    subplan->segment_count = stale.segment_count;
    subplan->inferred_count = index;
    subplan->allocated_count = 0;
  }
  subplan->is_valid = subplan->is_complete = false;
  struct isb_segment *segment = start_segment(subplan, index);
  REQUIRE_MEMORY(frame->heap.budget->error, segment);
  ISB_TRY(infer_steps(subplan, true));
  subplan->records[index].segment = segment;
  subplan->is_valid = true;
  return ISOBIT_OK;
}
