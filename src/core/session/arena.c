// Assigns arena offsets, so that values whose lifetimes do not overlap share memory.
//
// One pass in execution order takes the best-fitting gap. The free list is bounded, which keeps the
// pass linear.
#include "core/base/context.h"
#include "core/session/plan.h"

static size_t get_gap_size(const isb_free_list *list, size_t gap) {
  return list->gaps[gap].end - list->gaps[gap].begin;
}

static void remove_gap(isb_free_list *list, size_t gap) {
  list->gaps[gap] = list->gaps[--list->gap_count];
}

static size_t allocate_range(isb_free_list *list, size_t size) {
  size_t best = ISB_MAX_GAPS, trailing = ISB_MAX_GAPS;
  for (size_t i = 0; i < list->gap_count; i++) {
    if (list->gaps[i].end == list->size) trailing = i;
    if (get_gap_size(list, i) < size) continue;
    if (best == ISB_MAX_GAPS || get_gap_size(list, i) < get_gap_size(list, best)) best = i;
  }
  if (best == ISB_MAX_GAPS) best = trailing;
  const size_t offset = best == ISB_MAX_GAPS ? list->size : list->gaps[best].begin;
  const size_t end = size_add(offset, size);
  list->size = size_max(list->size, end);
  if (best == ISB_MAX_GAPS) return offset;
  list->gaps[best].begin = end;
  if (end >= list->gaps[best].end) remove_gap(list, best);
  return offset;
}

static void free_range(isb_free_list *list, size_t begin, size_t size) {
  size_t end = size_add(begin, size), smallest = 0;
  for (size_t i = list->gap_count; i-- > 0;) {
    if (list->gaps[i].end != begin && list->gaps[i].begin != end) continue;
    begin = size_min(begin, list->gaps[i].begin);
    end = size_max(end, list->gaps[i].end);
    remove_gap(list, i);
  }
  if (list->gap_count == ISB_MAX_GAPS) {
    for (size_t i = 0; i < ISB_MAX_GAPS; i++) {
      if (get_gap_size(list, i) < get_gap_size(list, smallest)) smallest = i;
    }
    remove_gap(list, smallest);
  }
  list->gaps[list->gap_count].begin = begin;
  list->gaps[list->gap_count++].end = end;
}

// The offset above all live values.
static size_t find_live_end(const isb_free_list *list) {
  for (size_t i = 0; i < list->gap_count; i++) {
    if (list->gaps[i].end == list->size) return list->gaps[i].begin;
  }
  return list->size;
}

static isb_allocation *get_allocation(const isb_subplan *subplan, const isb_tensor *tensor) {
  return &subplan->plan->allocations[tensor->index];
}

// A block of an outer frame outlives this frame, so references to it are not counted.
static void share_block(const isb_subplan *subplan, const isb_tensor *tensor,
                        isb_allocation *block) {
  isb_allocation *allocation = get_allocation(subplan, tensor);
  allocation->block = block;
  allocation->is_live = block && block->frame == subplan->frame;
  if (allocation->is_live) block->reference_count++;
}

static void allocate_block(const isb_subplan *subplan, const isb_tensor *tensor) {
  const isb_plan *plan = subplan->plan;
  isb_allocation *block = get_allocation(subplan, tensor);
  block->block = NULL;
  if (is_borrowed(plan->variant, tensor) || plan_value(plan, tensor)->capacity > 0) return;
  block->size = size_round_up(plan_value(plan, tensor)->size + ISB_OVERREAD_BYTES, ISB_ALIGNMENT);
  if (plan->uses_peak_sizes) block->size = size_max(block->size, block->peak_size);
  block->offset = allocate_range(&subplan->frame->free_list, block->size);
  block->frame = subplan->frame;
  block->reference_count = 0;
  share_block(subplan, tensor, block);
}

static void release_reference(const isb_subplan *subplan, const isb_tensor *tensor) {
  isb_allocation *allocation = get_allocation(subplan, tensor), *block = allocation->block;
  if (!block || !allocation->is_live) return;
  allocation->is_live = false;
  if (--block->reference_count == 0)
    free_range(&subplan->frame->free_list, block->offset, block->size);
}

static bool is_last_use(const isb_subplan *subplan, const isb_node *node,
                        const isb_tensor *tensor) {
  const isb_plan *plan = subplan->plan;
  return tensor && plan->graph->last_uses[plan->variant][tensor->index] == node;
}

static void release_last_uses(const isb_subplan *subplan, const isb_node *node,
                              isb_tensor *const *tensors, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (is_last_use(subplan, node, tensors[i])) release_reference(subplan, tensors[i]);
  }
}

// The block that a step's output can reuse: that of the input it aliases, or that of an input which
// dies at this step and can be overwritten element by element.
static isb_allocation *find_reusable_block(const isb_subplan *subplan, const isb_step *step) {
  const isb_node *node = step->node;
  if (step->is_alias) return get_allocation(subplan, node->inputs[step->aliased])->block;
  for (size_t i = 0; step->in_place && i < node->input_count; i++) {
    const isb_value *input = step->inputs[i], *output = step->outputs[0];
    if (!is_last_use(subplan, node, node->inputs[i]) || input->size != output->size ||
        input->count != output->count)
      continue;
    const isb_allocation *allocation = get_allocation(subplan, node->inputs[i]);
    if (allocation->block && allocation->is_live && allocation->block->reference_count == 1)
      return allocation->block;
  }
  return NULL;
}

static void allocate_steps(isb_subplan *subplan);

// An output that is not an alias lives in the step's own buffers, outside the arena.
static void allocate_control_step(const isb_subplan *subplan, const isb_step *step) {
  const isb_node *node = step->node;
  isb_subplan *inlined = get_inlined_subplan(step);
  if (inlined) {
    inlined->allocated_count = 0;
    allocate_steps(inlined);
  }
  for (size_t i = 0; i < node->output_count; i++) {
    const isb_value *source = step->outputs[i]->alias_of;
    if (source)
      share_block(subplan, node->outputs[i], get_allocation(subplan, source->tensor)->block);
  }
  for (size_t i = 0; inlined && i < node->output_count; i++) {
    const isb_tensor *result = inlined->program->outputs[i];
    if (result && result->subgraph == inlined->subgraph) release_reference(subplan, result);
  }
  const size_t base_offset = find_live_end(&subplan->frame->free_list);
  for (size_t i = 0; i < node->subgraph_count; i++) {
    isb_subplan *nested = get_subplan(step, i);
    nested->own_frame.base_offset = base_offset;
    release_last_uses(subplan, node, nested->program->captures, nested->program->capture_count);
  }
}

static void allocate_outputs(const isb_subplan *subplan, const isb_step *step) {
  isb_allocation *reused = find_reusable_block(subplan, step);
  for (size_t i = 0; i < step->node->output_count; i++) {
    if (reused) {
      share_block(subplan, step->node->outputs[i], reused);
    } else {
      allocate_block(subplan, step->node->outputs[i]);
    }
  }
}

static void allocate_steps(isb_subplan *subplan) {
  for (; subplan->allocated_count < subplan->inferred_count; subplan->allocated_count++) {
    const isb_step *step = &subplan->steps[subplan->allocated_count];
    const isb_node *node = step->node;
    if (step->control) {
      allocate_control_step(subplan, step);
    } else if (subplan->records[subplan->allocated_count].runs) {
      allocate_outputs(subplan, step);
    }
    release_last_uses(subplan, node, node->inputs, node->input_count);
    release_last_uses(subplan, node, node->outputs, node->output_count);
  }
}

size_t isb_subplan_allocate(isb_subplan *subplan) {
  const isb_graph *graph = subplan->plan->graph;
  const size_t first_index = subplan->allocated_count;
  if (first_index == 0) {
    subplan->frame->free_list.gap_count = 0;
    subplan->frame->free_list.size = subplan->frame->base_offset;
    for (size_t i = 0; subplan == subplan->plan->main && i < graph->input_count; i++)
      allocate_block(subplan, graph->inputs[i].tensor);
  }
  allocate_steps(subplan);
  return first_index;
}

static size_t allocate_main_graph(isb_plan *plan, bool uses_peak_sizes) {
  plan->uses_peak_sizes = uses_peak_sizes;
  plan->main->allocated_count = 0;
  isb_subplan_allocate(plan->main);
  return plan->main->frame->free_list.size;
}

// Smaller values can fragment the arena more than larger ones did. So before the arena grows, the
// layout is tried with each block as large as in the layout that it last grew for.
void isb_plan_allocate(isb_plan *plan, size_t capacity) {
  plan->is_bound = false;
  const size_t exact_size = allocate_main_graph(plan, false);
  plan->outgrew_arena = exact_size > capacity;
  if (!plan->outgrew_arena || !has_static_shapes(plan->main)) return;
  if (allocate_main_graph(plan, true) < exact_size) return;
  allocate_main_graph(plan, false);
}

void isb_plan_save_peak_sizes(isb_plan *plan) {
  for (size_t i = 0; plan->outgrew_arena && i < plan->graph->tensor_count; i++) {
    isb_allocation *allocation = &plan->allocations[i];
    allocation->peak_size = allocation->block == allocation ? allocation->size : 0;
  }
  plan->outgrew_arena = false;
}
