// A model is a graph, its public descriptions and one session.
#ifndef ISB_CORE_API_MODEL_MODEL_H_
#define ISB_CORE_API_MODEL_MODEL_H_

#include "core/batch/batch.h"
#include "isobit/session.h"

struct isobit_session {
  isb_session core;
  const isobit_model *model;
  isb_heap heap;
  isb_heap batch_heap;  // See isb_run_batch.
  // The arguments and results of a run.
  isb_shape *input_shapes;
  const void **inputs;
  isobit_value *outputs;
  bool has_outputs;
  bool is_committed;  // Whether the latest run's change to the state is final.
};

struct isobit_model {
  isb_graph graph;
  isobit_model_info info;
  isobit_tensor_info *tensors, *inputs, *outputs;
  isobit_layer_info *layers;
  isb_shape *default_shapes;             // Of the inputs.
  bool has_default_outputs;              // Whether those alone decide the shapes of the outputs.
  const isb_batch_layout *batch_layout;  // NULL without batch invariance.
  isobit_session session;
};

// Fills in the descriptions, except the memory sizes, from the load-time shapes in `plan`.
isobit_status isb_describe(isobit_model *model, const isb_plan *plan, isobit_reference reference);

// Adds normalizations, labels and score types to descriptions that are otherwise complete.
isobit_status isb_describe_metadata(isobit_model *model);

// Sets `is_probability` and `class_count` in the descriptions of the outputs.
isobit_status isb_describe_scores(isobit_model *model);

// The name of an input or output in error messages.
static inline const char *isb_get_io_name(const isobit_tensor_info *info) {
  return *info->signature_name ? info->signature_name : info->name;
}

static inline size_t isb_count_elements(const isobit_value *value) {
  size_t count = 1;
  for (size_t i = 0; i < value->rank; i++) count *= value->shape[i];
  return count;
}

// Completes a session whose core is open. Failures are reported in the core's error.
isobit_status isb_start_session(isobit_session *session, const isobit_model *model);
void isb_end_session(isobit_session *session);

// A run's callbacks. At most one is set.
typedef struct isb_callbacks {
  isobit_trace_callback on_tensor;
  isobit_step_callback on_step;
  void *user;
} isb_callbacks;

// Checks that a model can run, and the length of a list of inputs or outputs.
isobit_status isb_check_runnable(const isobit_model *model, isobit_error *error);
isobit_status isb_check_list(const char *noun, const void *list, size_t count, size_t expected,
                             isobit_error *error);
// Checks the type and address of one of them.
isobit_status isb_check_buffer(const char *noun, size_t index, const isobit_tensor_info *info,
                               isobit_input buffer, isobit_error *error);
// Checks a value against the model's input `index`, and sets the session's input to it.
isobit_status isb_set_input(isobit_session *session, size_t index, const isobit_value *actual,
                            isobit_error *error);
// Runs a session whose `input_shapes` and `inputs` are set, and sets its outputs.
isobit_status isb_run_prepared_inputs(isobit_session *session, const isb_callbacks *callbacks,
                                      isobit_error *error);

#endif  // ISB_CORE_API_MODEL_MODEL_H_
