// A plan holds one variant of a graph for one set of input shapes: a value for each tensor, and a
// subplan for each subgraph with a step for each node.
//
// Shape inference stops at a step whose shape operands are computed by the run, and after a step
// whose output shapes are. The run infers the next *segment* of steps when it gets there, and
// reuses that segment for as long as those operands and shapes stay the same.
#ifndef ISB_CORE_SESSION_PLAN_H_
#define ISB_CORE_SESSION_PLAN_H_

#include "core/graph/control.h"
#include "core/graph/operator.h"

#define ISB_MAX_WORK (UINT64_C(1) << 42)  // Operations in one run.

enum { ISB_MAX_GAPS = 64 };

// The state of the arena allocator: the arena's size so far, and the free ranges below that.
typedef struct isb_free_list {
  struct {
    size_t begin, end;
  } gaps[ISB_MAX_GAPS];
  size_t gap_count, size;
} isb_free_list;

// What a subplan shares with the branches that are inlined into it. A branch is inlined if all its
// shapes are known before it runs. Any other subplan has its own frame, above its parent's values.
typedef struct isb_frame {
  isb_heap heap;                  // The steps' states, the known values and the segments.
  uint64_t work, evaluated_work;  // Operations in one run, and in shape inference.
  size_t base_offset;             // In the arena.
  isb_free_list free_list;
} isb_frame;

// A value's memory in the arena. See arena.c.
typedef struct isb_allocation {
  struct isb_allocation *block;  // The allocation that owns the memory, or NULL without any.
  const isb_frame *frame;        // The frame that allocated the block.
  size_t offset, size;
  size_t peak_size;  // `size` in the layout that the arena last grew for.
  uint32_t reference_count;
  bool is_live;
} isb_allocation;

typedef struct isb_step_record {
  struct isb_segment *segment;  // The segment that starts at this step, or NULL.
  bool runs;                    // False if the step is folded, dead, or evaluated by inference.
} isb_step_record;

typedef struct isb_subplan {
  isb_call call;  // First, so that an isb_call can be cast to its subplan.
  struct isb_plan *plan;
  const isb_subgraph *subgraph;
  const isb_program *program;
  isb_step *steps;
  isb_step_record *records;  // One more than steps: a final, empty segment may follow the last.
  isb_shape *input_shapes;   // Those that inference used.
  isb_frame own_frame, *frame;
  size_t inferred_count, allocated_count;  // Of leading steps.
  size_t segment_count;                    // Not counting the first.
  bool is_valid;
  bool is_complete;          // Every output has its shape.
  struct isb_subplan *next;  // In the plan's list of all.
} isb_subplan;

typedef struct isb_plan {
  const isb_graph *graph;  // NULL while the plan is closed.
  isb_variant variant;
  isb_heap heap;                // For all that does not depend on shapes.
  isb_value *values;            // By tensor index, for all subgraphs.
  isb_allocation *allocations;  // Likewise.
  isb_subplan *main, *subplans;
  size_t scratch_size;
  bool uses_peak_sizes, outgrew_arena;  // See isb_plan_allocate.
  bool is_bound;                        // The values point into the session's buffers.
  struct isb_run *run;                  // The current run.
  size_t iteration_count;               // Of all loops in the current run.
  bool error_has_context;               // The latest error already names a nested node.
  isb_step *last_row_step;              // See isb_plan_set_last_row_step. Or NULL.
  size_t last_row_input_index;
  isb_value last_row;  // What that step sees in place of its input.
} isb_plan;

// plan.c

// The plan must not move afterwards, and must be closed even after a failure.
isobit_status isb_plan_open(isb_plan *plan, const isb_graph *graph, isb_variant variant,
                            isb_budget *budget);
void isb_plan_close(isb_plan *plan);
// Invalidates the plan, and frees all its memory that depends on shapes.
void isb_plan_clear(isb_plan *plan);
// Makes a graph input a KV cache that stays in the caller's memory and is appended to in place, or
// with 0 an ordinary input again. Only APPEND_CACHE may read it, and only ATTENTION that output.
void isb_plan_set_capacity(isb_plan *plan, size_t input_index, size_t capacity);
// Makes one step of the main graph, or none for SIZE_MAX, see only the last row of an input.
void isb_plan_set_last_row_step(isb_plan *plan, size_t step_index, size_t input_index);
// Prefixes the error with `node`, unless a node nested in it is named already. Returns `status`.
isobit_status isb_plan_add_context(isb_plan *plan, const isb_node *node, isobit_status status);

static inline isb_value *plan_value(const isb_plan *plan, const isb_tensor *tensor) {
  return &plan->values[tensor->index];
}

static inline isb_subplan *get_subplan(const isb_step *step, size_t index) {
  return (isb_subplan *)step->control->calls[index];
}

// The branch that is inlined at `step`, or NULL.
static inline isb_subplan *get_inlined_subplan(const isb_step *step) {
  return step->has_dynamic_outputs ? NULL : (isb_subplan *)step->selected_call;
}

// Whether the input shapes alone determine all shapes.
static inline bool has_static_shapes(const isb_subplan *subplan) {
  return subplan->is_complete && subplan->segment_count == 0;
}

// inference.c. Only isb_plan_infer_shapes enters IEEE's default float environment itself.

// Whether the plan is valid for these input shapes.
bool isb_plan_matches(const isb_plan *plan, const isb_shape *input_shapes);
// Infers the first segment of the main graph. This needs no arena and runs nothing.
isobit_status isb_plan_infer_shapes(isb_plan *plan, const isb_shape *input_shapes);
// Discards all shapes, and sets those of the graph's inputs.
isobit_status isb_plan_restart(isb_plan *plan, const isb_shape *input_shapes);
// Whether a subplan is valid for the current shapes of its inputs.
bool isb_subplan_matches(const isb_subplan *subplan);
// Infers the first segment of a subplan in its own frame, for the current shapes of its inputs.
isobit_status isb_subplan_infer_shapes(isb_subplan *subplan);
// Whether a run that has reached step `index` must infer a segment first; and that inference.
bool isb_needs_segment(const isb_subplan *subplan, size_t index);
isobit_status isb_infer_segment(isb_subplan *subplan, size_t index);
// Whether a step's shapes can be inferred before the run reaches it.
bool isb_can_infer_early(const isb_subplan *subplan, size_t index);
// Infers one step but not its subgraphs, and evaluates it if that is possible and cheap. An error
// does not name the node.
isobit_status isb_infer_step(isb_subplan *subplan, size_t index);

// arena.c

// Allocates the values of the steps that were inferred since the last call. After inference has
// discarded steps, it starts again from the first. A step's offsets never depend on later steps.
// Returns the index of the first step that it allocated.
size_t isb_subplan_allocate(isb_subplan *subplan);
// The same for the first segment of the main graph, given the arena's current `capacity`.
void isb_plan_allocate(isb_plan *plan, size_t capacity);
// Call this once the arena has grown for that layout.
void isb_plan_save_peak_sizes(isb_plan *plan);

#endif  // ISB_CORE_SESSION_PLAN_H_
