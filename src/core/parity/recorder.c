// Runs a model step by step and collects its record.
#include "core/parity/recorder.h"

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/size.h"

enum { MIN_BUDGET = 1 << 30, CHUNK_SIZE = 1 << 14 };

static isobit_status forward_error(const isobit_recorder *recorder, isobit_status status,
                                   isobit_error *error) {
  if (status != ISOBIT_OK && error) *error = recorder->error;
  return status;
}

// ---- Loading ------------------------------------------------------------------------------------

static uint32_t digest_file(isobit_recorder *recorder, const isobit_source *source) {
  uint8_t chunk[CHUNK_SIZE];
  uint32_t digest = 0;
  for (size_t offset = 0, size; offset < source->file_size; offset += size) {
    size = size_min(sizeof chunk, source->file_size - offset);
    if (!source->read || !source->read(source->user, offset, chunk, size)) {
      isb_fail(&recorder->error, ISOBIT_ERROR_FORMAT,
               "%zu bytes at offset %zu of a model file could not be read", size, offset);
      break;
    }
    digest = isobit_digest(digest, chunk, size);
  }
  return digest;
}

static bool open_and_record(void *user, const char *name, isobit_source *source) {
  isobit_recorder *recorder = user;
  const isobit_model_options *options = &recorder->model_options;
  if (!options->open_external(options->user, name, source)) return false;
  isb_write_external(recorder, name, source->file_size, digest_file(recorder, source));
  return true;
}

static void use_recorded_options(isobit_recorder *recorder, const isobit_record *recorded) {
  isobit_model_options model_options = recorded->model_options;
  model_options.memory_limit = recorder->model_options.memory_limit;
  model_options.open_external = recorder->model_options.open_external;
  model_options.user = recorder->model_options.user;
  recorder->model_options = model_options;
  recorder->options.seed = recorded->info.seed;
  recorder->options.cases = recorded->info.cases;
  recorder->options.steps = recorded->info.steps;
  recorder->options.tie_count = 0;
}

static isobit_status read_options(isobit_recorder *recorder, const isobit_record_options *source) {
  isobit_record_options *options = &recorder->options;
  isobit_model_options *model = &recorder->model_options;
  isobit_error *error = &recorder->error;
  ISB_TRY(isb_read_options(source, options, sizeof *options, "isobit_record_options", error));
  ISB_TRY(isb_read_options(options->model, model, sizeof *model, "isobit_model_options", error));
  if (options->replay) use_recorded_options(recorder, options->replay);
  options->cases = size_max(options->cases, 1);
  options->steps = size_max(options->steps, 1);
  recorder->seed_state = options->seed;
  recorder->budget.limit = recorder->budget.ceiling = size_max(model->memory_limit, MIN_BUDGET);
  if (options->tie_count > 0 && !options->ties)
    return isb_fail(error, ISOBIT_ERROR_NULL, "`%s` is NULL", "ties");
  if (size_mul(options->cases, options->steps) <= RECORD_MAX_STEPS) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_LIMIT, "a record has at most %d steps, not %zu cases of %zu",
                  RECORD_MAX_STEPS, options->cases, options->steps);
}

static isobit_status load_model(isobit_recorder *recorder, const isobit_source *source) {
  isobit_model_options options = recorder->model_options;
  options.size = sizeof options;
  options.allow_unsupported = false;
  if (options.open_external) options.open_external = open_and_record;
  options.user = recorder;
  isobit_error error;
  if (isobit_model_read(&recorder->context, source, &options, &recorder->model, &error) !=
      ISOBIT_OK)
    recorder->error = error;
  ISB_TRY(recorder->error.status);
  recorder->model_size = source->file_size;
  recorder->model_digest = digest_file(recorder, source);
  recorder->run_session = recorder->trace_session = isobit_model_session(recorder->model);
  if (recorder->options.steps > 1)
    ISB_TRY(isobit_session_create(recorder->model, &recorder->trace_session, &recorder->error));
  return recorder->error.status;
}

isobit_status isobit_recorder_create(const isobit_context *context, const isobit_source *model,
                                     const isobit_record_options *options,
                                     isobit_recorder **recorder, isobit_error *error) {
  isobit_context resolved;
  ISB_TRY(isb_context_resolve(context, &resolved, error));
  if (!recorder) return isb_fail(error, ISOBIT_ERROR_NULL, "`%s` is NULL", "recorder");
  isobit_recorder *created = isb_allocate(&resolved, sizeof *created, error);
  if (!created) return ISOBIT_ERROR_MEMORY;
  created->context = resolved;
  created->budget.context = &created->context;
  created->budget.error = &created->error;
  created->step_heap.budget = &created->budget;
  isobit_status status = read_options(created, options);
  if (status == ISOBIT_OK) status = load_model(created, model);
  if (forward_error(created, status, error) == ISOBIT_OK) {
    *recorder = created;
  } else {
    isobit_recorder_destroy(created);
  }
  return status;
}

void isobit_recorder_destroy(isobit_recorder *recorder) {
  if (!recorder) return;
  isb_heap_clear(&recorder->step_heap);
  isb_buffer_release(&recorder->budget, &recorder->text);
  isobit_session_destroy(recorder->trace_session);
  isobit_model_destroy(recorder->model);
  const isobit_context context = recorder->context;
  isb_release(&context, recorder);
}

const isobit_model *isobit_recorder_model(const isobit_recorder *recorder) {
  return recorder ? recorder->model : NULL;
}

const isobit_value *isobit_recorder_generated_input(const isobit_recorder *recorder, size_t index) {
  const bool exists = recorder && !recorder->error.status && index < recorder->input_count;
  return exists && isb_is_generated(&recorder->sources[index]) ? &recorder->inputs[index] : NULL;
}

// ---- Steps --------------------------------------------------------------------------------------

// The trace comes first, since carried inputs point into the outputs of the previous run.
static isobit_status trace_and_run(isobit_recorder *recorder, isobit_error *error) {
  const bool starts_case = recorder->step_index % recorder->options.steps == 0;
  const size_t offset = recorder->text_length;
  if (starts_case) isobit_session_reset(recorder->trace_session);
  ISB_TRY(isobit_session_trace(recorder->trace_session, recorder->inputs, recorder->input_count,
                               isb_write_operator, recorder, error));
  isb_limit_operators(recorder, offset);
  if (starts_case) isobit_session_reset(recorder->run_session);
  ISB_TRY(
      isobit_session_run(recorder->run_session, recorder->inputs, recorder->input_count, error));
  isb_write_outputs(recorder);
  return ISOBIT_OK;
}

static isobit_status record_results(isobit_recorder *recorder) {
  const size_t offset = recorder->text_length, steps = recorder->options.steps;
  isobit_error error;
  const isobit_status status = trace_and_run(recorder, &error);
  if (status == ISOBIT_OK) return recorder->error.status;
  if (recorder->options.replay && (status == ISOBIT_ERROR_TYPE || status == ISOBIT_ERROR_SHAPE)) {
    recorder->text_length = offset;
    recorder->is_stopped = true;
    return recorder->error.status;
  }
  if (recorder->step_index > 0) {
    return isb_fail(&recorder->error, status, "case %zu, step %zu: %s",
                    recorder->step_index / steps, recorder->step_index % steps, error.message);
  }
  if (status == ISOBIT_ERROR_SHAPE && recorder->is_seeding_rejected) {
    return isb_fail(&recorder->error, status,
                    "%s; the model rejects each size tried for the dynamic dimensions, so give the "
                    "inputs or their shapes",
                    error.message);
  }
  return (recorder->error = error).status;
}

static isobit_status record_step(isobit_recorder *recorder, const isobit_value *inputs,
                                 size_t input_count, const char *const *paths) {
  ISB_TRY(isb_prepare_inputs(recorder, inputs, input_count));
  if (recorder->step_index == 0) isb_write_header(recorder);
  const size_t offset = recorder->text_length;
  isb_write_inputs(recorder, input_count ? paths : NULL);
  ISB_TRY(recorder->error.status);
  ISB_TRY(record_results(recorder));

  // Fail early if the remaining steps would not fit even at half the size of this one.
  const size_t step_size = recorder->text_length - offset;
  const size_t step_count = recorder->options.cases * recorder->options.steps;
  const size_t remaining_size = size_mul(step_count - recorder->step_index - 1, step_size / 2);
  if (size_add(recorder->text_length, remaining_size) <= RECORD_MAX_SIZE) return ISOBIT_OK;
  return isb_fail(&recorder->error, ISOBIT_ERROR_LIMIT,
                  "a record has at most 16 MiB, which holds about %zu steps of this model, not %zu",
                  RECORD_MAX_SIZE / step_size, step_count);
}

// Fails after an earlier error, and unless steps remain exactly when the caller `adds_step`.
static isobit_status check_progress(const isobit_recorder *recorder, bool adds_step,
                                    isobit_error *error) {
  if (!recorder) return isb_fail(error, ISOBIT_ERROR_NULL, "`%s` is NULL", "recorder");
  ISB_TRY(forward_error(recorder, recorder->error.status, error));
  const size_t step_count = recorder->options.cases * recorder->options.steps;
  if (adds_step == (recorder->step_index < step_count)) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "the record has %zu step(s), but got %zu",
                  step_count, recorder->step_index + adds_step);
}

isobit_status isobit_recorder_step(isobit_recorder *recorder, const isobit_value *inputs,
                                   size_t input_count, const char *const *paths,
                                   isobit_error *error) {
  ISB_TRY(check_progress(recorder, true, error));
  if (!recorder->is_stopped)
    ISB_TRY(forward_error(recorder, record_step(recorder, inputs, input_count, paths), error));
  recorder->step_index++;
  return ISOBIT_OK;
}

isobit_status isobit_recorder_finish(isobit_recorder *recorder, isobit_record **record,
                                     isobit_error *error) {
  ISB_TRY(check_progress(recorder, false, error));
  const size_t offset = recorder->text_length;
  isb_write_text(recorder, "end\n");
  const size_t size = recorder->text_length;
  recorder->text_length = offset;
  ISB_TRY(forward_error(recorder, recorder->error.status, error));
  return isobit_record_parse(&recorder->context, (char *)recorder->text.data, size, record, error);
}
