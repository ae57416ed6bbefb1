// The interface between a control-flow operator and the session that runs its subgraphs.
#ifndef ISB_CORE_GRAPH_CONTROL_H_
#define ISB_CORE_GRAPH_CONTROL_H_

#include "core/graph/step.h"

// A step's handle to the plan of one subgraph.
typedef struct isb_call {
  // The values of the subgraph's `inputs` and `outputs`. An entry is NULL where that list has none,
  // and for an output that nothing consumes. The operator sets each input's shape and data.
  isb_value **inputs, **outputs;
  // Runs the subgraph, after repeating shape inference if an input's shape has changed. The arena
  // may move, so the caller must read `data` pointers again afterwards. The outputs are valid until
  // the step's next call.
  isobit_status (*run)(struct isb_call *call);
  size_t run_count;  // Completed runs of the subgraph in this run of the model.
} isb_call;

typedef struct isb_control {
  isb_call **calls;     // One for each of the node's subgraphs.
  isb_buffer *buffers;  // Two for each output: see isb_step_store_output.
  isb_budget *budget;
  size_t *iteration_count;  // Of all loops in this run of the model.
} isb_control;

// For a step with `has_dynamic_outputs`: copies the shape and data of `source` to output `index`.
// The output alternates between two buffers, so its previous data stays valid until the next store.
isobit_status isb_step_store_output(const isb_step *step, size_t index, const isb_value *source);

// Counts a loop iteration. Fails with ISOBIT_ERROR_LIMIT if the run has had too many.
isobit_status isb_step_count_iteration(const isb_step *step);

#endif  // ISB_CORE_GRAPH_CONTROL_H_
