// The mutable state of running a graph: plans, working memory and variables. A session never
// writes to its graph.
#ifndef ISB_CORE_SESSION_SESSION_H_
#define ISB_CORE_SESSION_SESSION_H_

#include "core/session/plan.h"

typedef struct isb_session {
  const isb_graph *graph;
  isobit_error error;  // Every failure is reported here.
  isb_budget budget;
  isb_plan plans[ISB_VARIANT_COUNT];  // Each is opened on first use.
  isb_buffer arena, scratch;          // Shared by the plans. They shrink only when memory runs out.
  isb_buffer state;                   // The variables, followed by a copy for rollback.
  // For the caller: inputs that alias outputs of the previous run are copied here. A run frees it
  // when memory runs out, unless one of its inputs is in it.
  isb_buffer staging;
  // The arena size that the latest plan required, and how many successive plans required more.
  size_t required_arena_size, growth_streak;
  bool is_retrying;       // The current run has run out of memory, so buffers get no headroom.
  size_t min_arena_size;  // Meanwhile: the size that the arena failed to grow to, or 0.
  const isb_shape *unpadded_shapes;  // For the next run: see isb_step.
} isb_session;

// The session must not move afterwards. Its budget starts as a copy of `budget`. Call
// isb_session_reserve before the first run.
void isb_session_open(isb_session *session, const isb_graph *graph, const isb_budget *budget);
void isb_session_close(isb_session *session);

// Infers shapes and arena offsets for these input shapes, unless the plan already has them.
isobit_status isb_session_plan(isb_session *session, isb_variant variant,
                               const isb_shape *input_shapes);
// The bytes that isb_session_reserve would allocate.
size_t isb_session_get_missing_size(const isb_session *session);
// The bytes by which the outputs exceed the arena. The caller must hold a copy of each output, and
// one tensor may be listed many times.
size_t isb_session_get_output_excess(const isb_session *session);
// Allocates the variables, and the working memory of the valid plans.
isobit_status isb_session_reserve(isb_session *session);

// A run's callbacks. Each is called in the caller's float environment, and may be NULL.
typedef struct isb_observer {
  // Before and after each step that computes something, except control-flow steps: their nested
  // steps are reported instead.
  void (*on_step)(void *user, const isb_node *node, bool finished);
  // For each traced output of each node. Setting this selects the unfused variant. `iteration` is
  // the number of earlier runs of the node's subgraph in this run.
  void (*on_value)(void *user, const isb_node *node, const isb_value *value, size_t iteration);
  void *user;
} isb_observer;

// Runs the graph on inputs that are outside the arena. The outputs are values of `*result`. After a
// failure the variables are unchanged. Whether memory suffices does not depend on earlier runs.
isobit_status isb_session_run(isb_session *session, const isb_shape *input_shapes,
                              const void *const *inputs, const isb_observer *observer,
                              const isb_plan **result);
// Rolls the variables back to before the latest run.
void isb_session_undo(isb_session *session);
void isb_session_reset(isb_session *session);

// Load-time shape inference on the unfused plan, for the model's descriptions. It marks the nodes
// that prove unsupported, and uses the file's declared shape where it cannot infer one. With
// `allow_shape_mismatch`, a node that rejects the input shapes only clears `*shapes_are_valid`.
isobit_status isb_session_infer_load_shapes(isb_session *session, isb_graph *graph,
                                            const isb_shape *input_shapes,
                                            bool allow_shape_mismatch, bool *shapes_are_valid);

#endif  // ISB_CORE_SESSION_SESSION_H_
