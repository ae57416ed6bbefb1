// The state that the recorder's files share.
#ifndef ISB_CORE_PARITY_RECORDER_H_
#define ISB_CORE_PARITY_RECORDER_H_

#include "core/api/model/model.h"
#include "core/base/text.h"
#include "core/parity/record.h"

// How one input of a step is produced.
typedef struct isb_input_source {
  record_origin origin;
  size_t carried_output;
  uint32_t min_value, max_value;  // As in isobit_record_entry.
} isb_input_source;

// How seeded inputs are generated. A `length` of 1 means the default shapes.
typedef struct isb_seeding {
  size_t length;       // The size of dynamic dimensions. 0 until it is chosen.
  size_t only_input;   // The one input that takes `length`, or SIZE_MAX for all.
  bool has_token_ids;  // Whether the indices into an embedding table span all its rows.
} isb_seeding;

struct isobit_recorder {
  isobit_context context;
  isobit_record_options options;
  isobit_model_options model_options;
  isobit_model *model;
  // A trace advances the state as a run does, so with several steps each has its own session.
  isobit_session *run_session, *trace_session;
  size_t model_size, external_count;
  uint32_t model_digest;

  size_t step_index;  // Counts through all cases.
  uint32_t seed_state;
  isb_seeding seeding;
  bool is_seeding_rejected;  // No candidate size passed its trial run.
  size_t next_entry;         // An index into the entries of `options.replay`.
  bool is_stopped;           // The model rejected the inputs of a replay.

  // The inputs of the current step, allocated in `step_heap`.
  isobit_value *inputs;
  isb_input_source *sources;
  size_t input_count;

  isb_buffer text;
  size_t text_length;

  isobit_error error;  // Sticky, so that writes need no checks.
  isb_budget budget;
  isb_heap step_heap;
};

// ---- record_write.c -----------------------------------------------------------------------------

void isb_write_text(isobit_recorder *recorder, const char *format, ...) ISB_PRINTF_LIKE(2);
void isb_write_external(isobit_recorder *recorder, const char *name, size_t size, uint32_t digest);
// Inserts the header before the lines of the external files, which are written during loading.
void isb_write_header(isobit_recorder *recorder);
// Starts a step. `paths` may be NULL.
void isb_write_inputs(isobit_recorder *recorder, const char *const *paths);
// An isobit_trace_callback. `user` is the recorder.
void isb_write_operator(void *user, const isobit_trace_entry *entry);
// If the operator lines from `offset` on are too long for a step, keeps only the first run of each
// main-graph node.
void isb_limit_operators(isobit_recorder *recorder, size_t offset);
void isb_write_outputs(isobit_recorder *recorder);

// ---- recorder_inputs.c --------------------------------------------------------------------------

// Sets `inputs`, `sources` and `input_count` from the arguments of isobit_recorder_step.
isobit_status isb_prepare_inputs(isobit_recorder *recorder, const isobit_value *arguments,
                                 size_t argument_count);

// ---- seeded_inputs.c ----------------------------------------------------------------------------

// Sets the shape of each generated input that has none, and the range of each seeded one. The first
// call that needs to runs the model, in a temporary session, to find a size that it accepts.
isobit_status isb_choose_seeding(isobit_recorder *recorder);
// Allocates and fills those of `inputs` whose origin is ORIGIN_SEEDED or ORIGIN_ZEROS.
isobit_status isb_generate_inputs(isobit_recorder *recorder, isobit_value *inputs,
                                  uint32_t *seed_state);

static inline bool isb_is_generated(const isb_input_source *source) {
  return source->origin == ORIGIN_SEEDED || source->origin == ORIGIN_ZEROS;
}

#endif  // ISB_CORE_PARITY_RECORDER_H_
