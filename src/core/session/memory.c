// A session's lifecycle, buffers and variables.
#include "core/session/memory.h"

#include <string.h>

#include "core/base/context.h"

enum { MAX_HEADROOM = 8 << 20, MIN_GROWTH_STREAK = 8 };

// A variable without an initial value is written before it is read, so it is not state.
static size_t get_variable_size(const isb_tensor *tensor) {
  return tensor->is_variable && tensor->constant
             ? size_round_up(tensor->constant->size + ISB_OVERREAD_BYTES, ISB_ALIGNMENT)
             : 0;
}

static size_t compute_state_size(const isb_graph *graph) {
  size_t size = 0;
  for (size_t i = 0; graph->variable_count && i < graph->tensor_count; i++)
    size = size_add(size, get_variable_size(graph->tensors[i]));
  return size_mul(size, 2);
}

void isb_session_open(isb_session *session, const isb_graph *graph, const isb_budget *budget) {
  *session = (isb_session){.graph = graph, .budget = *budget};
  session->budget.error = &session->error;
}

void isb_session_free_working_memory(isb_session *session, isb_variant kept_variant) {
  for (isb_variant variant = 0; variant < ISB_VARIANT_COUNT; variant++)
    (variant == kept_variant ? isb_plan_clear : isb_plan_close)(&session->plans[variant]);
  isb_buffer_release(&session->budget, &session->arena);
  isb_buffer_release(&session->budget, &session->scratch);
}

void isb_session_close(isb_session *session) {
  isb_session_free_working_memory(session, ISB_VARIANT_COUNT);
  isb_buffer_release(&session->budget, &session->state);
  isb_buffer_release(&session->budget, &session->staging);
}

isb_plan *isb_session_get_plan(isb_session *session, isb_variant variant) {
  isb_plan *plan = &session->plans[variant];
  if (plan->graph || isb_plan_open(plan, session->graph, variant, &session->budget) == ISOBIT_OK)
    return plan;
  isb_plan_close(plan);
  return NULL;
}

isobit_status isb_session_plan(isb_session *session, isb_variant variant,
                               const isb_shape *input_shapes) {
  isb_plan *plan = isb_session_get_plan(session, variant);
  REQUIRE_MEMORY(&session->error, plan);
  if (isb_plan_matches(plan, input_shapes)) return ISOBIT_OK;
  ISB_TRY(isb_plan_infer_shapes(plan, input_shapes));
  isb_plan_allocate(plan, session->arena.size);
  return ISOBIT_OK;
}

typedef struct required_sizes {
  size_t arena, scratch, outputs;
} required_sizes;

static void add_requirements(required_sizes *sizes, const isb_subplan *subplan) {
  const isb_plan *plan = subplan->plan;
  const isb_graph *graph = plan->graph;
  size_t output_size = 0;
  for (size_t i = 0; subplan == plan->main && subplan->is_complete && i < graph->output_count; i++)
    output_size = size_add(output_size, plan_value(plan, graph->outputs[i].tensor)->size);
  // No buffer is empty, so that every value and step has an address.
  sizes->arena = size_max(size_max(sizes->arena, subplan->frame->free_list.size), ISB_ALIGNMENT);
  sizes->scratch = size_max(size_max(sizes->scratch, plan->scratch_size), ISB_ALIGNMENT);
  sizes->outputs = size_max(sizes->outputs, output_size);
}

static required_sizes get_all_requirements(const isb_session *session) {
  required_sizes sizes = {0};
  for (size_t i = 0; i < ISB_VARIANT_COUNT; i++) {
    const isb_subplan *subplan = session->plans[i].main;
    if (subplan && subplan->is_valid) add_requirements(&sizes, subplan);
  }
  return sizes;
}

static size_t subtract_saturating(size_t a, size_t b) { return a > b ? a - b : 0; }

static size_t compute_growth(const isb_session *session, const required_sizes *sizes) {
  return size_add(subtract_saturating(sizes->arena, session->arena.size),
                  subtract_saturating(sizes->scratch, session->scratch.size));
}

static size_t compute_output_excess(const isb_session *session, const required_sizes *sizes) {
  return subtract_saturating(sizes->outputs, size_max(sizes->arena, session->arena.size));
}

size_t isb_session_get_missing_size(const isb_session *session) {
  const required_sizes sizes = get_all_requirements(session);
  return size_add(compute_growth(session, &sizes),
                  compute_state_size(session->graph) - session->state.size);
}

size_t isb_session_get_output_excess(const isb_session *session) {
  const required_sizes sizes = get_all_requirements(session);
  return compute_output_excess(session, &sizes);
}

// Headroom amortizes reallocation when a buffer keeps growing: with each segment of a run, or with
// each run of a decoder. There is none near the memory limit.
static size_t choose_capacity(const isb_session *session, const isb_buffer *buffer, size_t size,
                              bool is_running) {
  const bool wants_headroom =
      !session->is_retrying && (is_running || session->growth_streak >= MIN_GROWTH_STREAK);
  if (size <= buffer->size) return buffer->size;
  const size_t padded_size = buffer->size + size_min(buffer->size / 4, MAX_HEADROOM),
               available = subtract_saturating(session->budget.ceiling, session->budget.used);
  return wants_headroom && padded_size <= available / 4 ? size_max(size, padded_size) : size;
}

// WebAssembly's memory cannot shrink, so a freed arena is reused for a larger one only if nothing
// was allocated above it. A spacer leaves free memory below the arena for later, small allocations.
static isobit_status grow_arena(isb_session *session, size_t size, bool preserves_contents) {
  void *spacer = NULL;
#ifdef __wasm__
  if (size > session->arena.size && size > MAX_HEADROOM)
    spacer = isb_allocate(session->budget.context, size / 64, NULL);
#endif
  const isobit_status status =
      isb_buffer_grow(&session->budget, &session->arena, size, preserves_contents);
  isb_release(session->budget.context, spacer);
  return status;
}

static isobit_status grow_buffers(isb_session *session, const required_sizes *sizes,
                                  bool preserves_arena) {
  const size_t growth = compute_growth(session, sizes);
  ISB_TRY(
      isb_budget_check(&session->budget, size_add(growth, compute_output_excess(session, sizes))));
  if (growth == 0) return ISOBIT_OK;
  const size_t arena_size =
                   choose_capacity(session, &session->arena, sizes->arena, preserves_arena),
               scratch_size =
                   choose_capacity(session, &session->scratch, sizes->scratch, preserves_arena);
  if (!preserves_arena) {
    // Freeing both first lets the allocator merge their memory.
    isb_buffer_release(&session->budget, &session->arena);
    isb_buffer_release(&session->budget, &session->scratch);
  }
  ISB_TRY(isb_buffer_grow(&session->budget, &session->scratch, scratch_size, false));
  if (arena_size == session->arena.size) return ISOBIT_OK;
  for (size_t i = 0; i < ISB_VARIANT_COUNT; i++) session->plans[i].is_bound = false;
  const isobit_status status = grow_arena(session, arena_size, preserves_arena);
  // The old and the new arena did not fit together, but the new one may fit alone.
  if (status != ISOBIT_OK && preserves_arena && session->is_retrying)
    session->min_arena_size = arena_size;
  return status;
}

isobit_status isb_session_reserve(isb_session *session) {
  const required_sizes sizes = get_all_requirements(session);
  ISB_TRY(isb_buffer_grow(&session->budget, &session->state, compute_state_size(session->graph),
                          false));
  isb_session_reset(session);
  ISB_TRY(grow_buffers(session, &sizes, false));
  for (size_t i = 0; i < ISB_VARIANT_COUNT; i++) isb_plan_save_peak_sizes(&session->plans[i]);
  return ISOBIT_OK;
}

static void bind_arena_value(const isb_session *session, const isb_plan *plan, size_t index) {
  const isb_allocation *block = plan->allocations[index].block;
  // A branch that is not taken may have stale offsets from before the arena was freed.
  if (block && block->offset < session->arena.size)
    plan->values[index].data = session->arena.data + block->offset;
}

static void bind_all_values(const isb_session *session, isb_plan *plan) {
  for (size_t i = 0, state_offset = 0; i < plan->graph->tensor_count; i++) {
    isb_value *value = &plan->values[i];
    const isb_tensor *tensor = value->tensor;
    bind_arena_value(session, plan, i);
    if (is_constant(tensor)) value->data = tensor->constant->data;
    if (get_variable_size(tensor)) value->data = session->state.data + state_offset;
    state_offset += get_variable_size(tensor);
  }
  plan->is_bound = true;
}

static void bind_steps(const isb_session *session, const isb_subplan *subplan, size_t first_index) {
  for (size_t i = first_index; i < subplan->allocated_count; i++) {
    const isb_step *step = &subplan->steps[i];
    if (get_inlined_subplan(step)) bind_steps(session, get_inlined_subplan(step), 0);
    for (size_t k = 0; k < step->node->output_count; k++)
      bind_arena_value(session, subplan->plan, step->node->outputs[k]->index);
  }
}

isobit_status isb_session_bind_plan(isb_session *session, isb_plan *plan) {
  if (plan->is_bound) return ISOBIT_OK;
  required_sizes sizes = {.arena = session->min_arena_size};
  add_requirements(&sizes, plan->main);
  session->growth_streak =
      sizes.arena > session->required_arena_size ? session->growth_streak + 1 : 0;
  session->required_arena_size = sizes.arena;
  ISB_TRY(grow_buffers(session, &sizes, false));
  isb_plan_save_peak_sizes(plan);
  bind_all_values(session, plan);
  return ISOBIT_OK;
}

isobit_status isb_session_bind_new_steps(isb_session *session, isb_subplan *subplan) {
  const size_t first_index = isb_subplan_allocate(subplan);
  required_sizes sizes = {0};
  add_requirements(&sizes, subplan);
  ISB_TRY(grow_buffers(session, &sizes, true));
  if (subplan->plan->is_bound) {
    bind_steps(session, subplan, first_index);
  } else {
    bind_all_values(session, subplan->plan);
  }
  return ISOBIT_OK;
}

void isb_session_undo(isb_session *session) {
  const size_t size = session->state.size / 2;
  if (size > 0) memcpy(session->state.data, session->state.data + size, size);
}

void isb_session_reset(isb_session *session) {
  const isb_graph *graph = session->graph;
  for (size_t i = 0, offset = 0; session->state.size && i < graph->tensor_count; i++) {
    const isb_tensor *tensor = graph->tensors[i];
    if (!get_variable_size(tensor)) continue;
    memcpy(session->state.data + offset, tensor->constant->data, tensor->constant->size);
    offset += get_variable_size(tensor);
  }
}
