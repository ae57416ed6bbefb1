// Executes a plan's steps.
#include <string.h>

#include "core/base/context.h"
#include "core/base/float_env.h"
#include "core/session/memory.h"

enum {
  // Inferring one step's shapes counts as this many operations, since a loop may repeat it.
  INFERENCE_WORK_PER_STEP = 1 << 12,
  MAX_RETRIES = 16
};

typedef struct isb_run {
  isb_session *session;
  const isb_observer *observer;
  uint64_t work;  // Of subplans that are not inlined, and of inference during the run.
  // Callbacks in this attempt, and in the attempt that got furthest. A retry repeats none.
  uint64_t event_count, reported_event_count;
} isb_run;

static bool count_new_event(isb_run *run) {
  if (++run->event_count <= run->reported_event_count) return false;
  run->reported_event_count = run->event_count;
  return true;
}

static void bind_inputs(const isb_plan *plan, const void *const *inputs) {
  for (size_t i = 0; i < plan->graph->input_count; i++) {
    isb_value *input = plan_value(plan, plan->graph->inputs[i].tensor);
    if (is_borrowed(plan->variant, input->tensor) || input->capacity > 0) {
      input->data = (void *)inputs[i];
      continue;
    }
    if (input->size > 0) memcpy(input->data, inputs[i], input->size);
    uint8_t *bytes = input->data;
    for (size_t k = 0; input->dtype == ISOBIT_BOOL && k < input->size; k++)
      bytes[k] = bytes[k] != 0;
  }
}

static isobit_status run_control_step(const isb_step *step) {
  ISB_TRY(step->run(step));
  for (size_t i = 0; i < step->node->output_count; i++) {
    isb_value *output = step->outputs[i];
    if (output->alias_of) output->data = output->alias_of->data;
    output->has_failed = output->alias_of ? output->alias_of->has_failed : !output->has_shape;
  }
  return ISOBIT_OK;
}

static void bind_last_row(const isb_plan *plan, isb_value *last_row) {
  const isb_value *whole = plan_value(plan, last_row->tensor);
  last_row->data = (char *)whole->data + (whole->size - last_row->size);
}

static isobit_status run_step(const isb_plan *plan, isb_step *step) {
  if (step == plan->last_row_step) bind_last_row(plan, step->inputs[plan->last_row_input_index]);
  if (step->control) return run_control_step(step);
  if (step->is_alias) {
    // A borrowed input has a new address in each run, and so has each reshape of it.
    void *source = step->inputs[step->aliased]->data;
    if (is_borrowed(plan->variant, step->node->outputs[0])) step->outputs[0]->data = source;
    if (step->outputs[0]->data == source) return ISOBIT_OK;
  }
  if (!step->run && !step->task) return ISOBIT_OK;
  const isb_observer *observer = plan->run->observer;
  const bool is_reported = observer->on_step && count_new_event(plan->run);
  step->scratch = plan->run->session->scratch.data;
  step->unpadded_shapes = plan->run->session->unpadded_shapes;
  if (is_reported) observer->on_step(observer->user, step->node, false);
  const isb_float_env caller_env = isb_float_env_enter();
  const isobit_status status = isb_step_run(step);
  isb_float_env_leave(caller_env);
  if (is_reported) observer->on_step(observer->user, step->node, true);
  return status;
}

// Weights that were folded and then packed are unpacked for the duration of the callback. That copy
// is outside the memory limit, which every such model would otherwise have to raise.
static isobit_status report_value(const isb_subplan *subplan, const isb_node *node,
                                  isb_value value) {
  isb_run *run = subplan->plan->run;
  isb_session *session = run->session;
  if (!count_new_event(run)) return ISOBIT_OK;
  const isb_constant *packed = value.data ? NULL : value.tensor->constant;
  if (packed) {
    value.data = isb_allocate(session->budget.context, value.size, &session->error);
    REQUIRE_MEMORY(&session->error, value.data);
    packed->restore(packed->restored_from, value.data);
  }
  run->observer->on_value(run->observer->user, node, &value, subplan->call.run_count);
  if (packed) isb_release(session->budget.context, value.data);
  return ISOBIT_OK;
}

static bool reads_failed_value(const isb_step *step) {
  for (size_t i = 0; i < step->node->input_count; i++) {
    if (isb_reads_input(step->node, i) && step->inputs[i]->has_failed) return true;
  }
  return false;
}

// A trace also runs the steps that a run skips. So that the two agree, such a step is only omitted
// if it fails, and so are its consumers.
static isobit_status trace_step(const isb_subplan *subplan, size_t index) {
  isb_step *step = &subplan->steps[index];
  const isb_node *node = step->node;
  if (subplan->records[index].runs) {
    const isobit_status status =
        reads_failed_value(step) ? ISOBIT_ERROR_DATA : run_step(subplan->plan, step);
    if (status != ISOBIT_OK && subplan->program->liveness[index] == ISB_LIVE) return status;
    for (size_t i = 0; !step->control && i < node->output_count; i++)
      step->outputs[i]->has_failed = status != ISOBIT_OK;
  }
  for (size_t i = 0; !node->is_untraced && i < node->output_count; i++) {
    if (node->outputs[i]->is_traced && !step->outputs[i]->has_failed)
      ISB_TRY(report_value(subplan, node, *step->outputs[i]));
  }
  return ISOBIT_OK;
}

// Infers and binds the segment at step `index`, or the first segment of an invalid subplan.
static isobit_status plan_segment(isb_subplan *subplan, size_t index) {
  isb_run *run = subplan->plan->run;
  const isb_float_env caller_env = isb_float_env_enter();
  const isobit_status status =
      subplan->is_valid ? isb_infer_segment(subplan, index) : isb_subplan_infer_shapes(subplan);
  isb_float_env_leave(caller_env);
  ISB_TRY(status);
  run->work += (uint64_t)(subplan->inferred_count - index) * INFERENCE_WORK_PER_STEP;
  return isb_session_bind_new_steps(run->session, subplan);
}

static isobit_status run_steps(isb_subplan *subplan) {
  isb_plan *plan = subplan->plan;
  for (size_t i = 0;; i++) {
    if (isb_needs_segment(subplan, i)) ISB_TRY(plan_segment(subplan, i));
    if (i == subplan->program->node_count) return ISOBIT_OK;
    isobit_status status = ISOBIT_OK;
    if (plan->variant == ISB_UNFUSED) {
      status = trace_step(subplan, i);
    } else if (subplan->records[i].runs) {
      status = run_step(plan, &subplan->steps[i]);
    }
    if (status != ISOBIT_OK) return isb_plan_add_context(plan, subplan->steps[i].node, status);
  }
}

static isobit_status run_subgraph(isb_call *call) {
  isb_subplan *subplan = (isb_subplan *)call;
  isb_run *run = subplan->plan->run;
  subplan->is_valid = isb_subplan_matches(subplan);
  if (!subplan->is_valid) ISB_TRY(plan_segment(subplan, 0));
  ISB_TRY(run_steps(subplan));
  call->run_count++;
  run->work += subplan->own_frame.work;
  if (run->work <= ISB_MAX_WORK) return ISOBIT_OK;
  return isb_fail(&run->session->error, ISOBIT_ERROR_LIMIT,
                  "its subgraphs have done %llu operations, and the limit for one run is 2^42",
                  (unsigned long long)run->work);
}

// A fused node has other inputs than the file's nodes, so report the unfused plan's error instead.
static isobit_status explain_inference_error(isb_session *session, const isb_shape *input_shapes) {
  const isobit_error fused_error = session->error;
  if (isb_session_plan(session, ISB_UNFUSED, input_shapes) != fused_error.status)
    session->error = fused_error;
  session->budget.is_exhausted = false;
  return fused_error.status;
}

static isobit_status attempt_run(isb_run *run, isb_variant variant, const isb_shape *input_shapes,
                                 const void *const *inputs) {
  isb_session *session = run->session;
  isb_plan *plan = &session->plans[variant];
  session->budget.is_exhausted = false;
  run->work = run->event_count = 0;
  isobit_status status = isb_session_plan(session, variant, input_shapes);
  if (status != ISOBIT_OK && variant == ISB_FUSED && !session->budget.is_exhausted)
    return explain_inference_error(session, input_shapes);
  ISB_TRY(status);
  ISB_TRY(isb_session_bind_plan(session, plan));
  plan->run = run;
  plan->iteration_count = 0;
  plan->error_has_context = false;
  for (isb_subplan *subplan = plan->subplans; subplan; subplan = subplan->next) {
    subplan->call.run = run_subgraph;
    subplan->call.run_count = 0;
  }
  bind_inputs(plan, inputs);
  const size_t state_size = session->state.size / 2;
  if (state_size > 0) memcpy(session->state.data + state_size, session->state.data, state_size);
  status = run_steps(plan->main);
  if (status != ISOBIT_OK) isb_session_undo(session);
  return status;
}

static void free_unused_staging(isb_session *session, const void *const *inputs) {
  for (size_t i = 0; i < session->graph->input_count; i++) {
    if ((uintptr_t)inputs[i] - (uintptr_t)session->staging.data < session->staging.size) return;
  }
  isb_buffer_release(&session->budget, &session->staging);
}

// A run that exhausts memory is repeated without what earlier runs have left behind. It is repeated
// again whenever it fails only because the arena had to be copied to grow.
isobit_status isb_session_run(isb_session *session, const isb_shape *input_shapes,
                              const void *const *inputs, const isb_observer *observer,
                              const isb_plan **result) {
  const isb_variant variant = observer->on_value ? ISB_UNFUSED : ISB_FUSED;
  isb_run run = {.session = session, .observer = observer};
  isobit_status status;
  for (size_t retry_count = 0;; retry_count++) {
    const size_t min_arena_size = session->min_arena_size;
    status = attempt_run(&run, variant, input_shapes, inputs);
    if (status == ISOBIT_OK || !session->budget.is_exhausted) break;
    isb_session_free_working_memory(session, variant);
    free_unused_staging(session, inputs);
    if (retry_count == MAX_RETRIES ||
        (retry_count > 0 && session->min_arena_size == min_arena_size))
      break;
    session->is_retrying = true;
  }
  session->is_retrying = false;
  session->min_arena_size = 0;
  *result = &session->plans[variant];
  return status;
}
