// Resolves the inputs of a recorder's step: passed by the caller, carried from an output, or
// generated.
#include "core/base/error.h"
#include "core/parity/recorder.h"

// Marks the tied inputs as carried.
static isobit_status apply_ties(isobit_recorder *recorder) {
  const isobit_model *model = recorder->model;
  isobit_error *error = &recorder->error;
  for (size_t i = 0; i < recorder->options.tie_count; i++) {
    const isobit_tie tie = recorder->options.ties[i];
    size_t output, input;
    ISB_TRY(isobit_model_find_output(model, tie.output, &output, error));
    ISB_TRY(isobit_model_find_input(model, tie.input, &input, error));
    if (recorder->sources[input].origin == ORIGIN_CARRIED) {
      return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                      "cannot tie %s to %s: that input is tied already", tie.output, tie.input);
    }
    if (model->inputs[input].dtype != model->outputs[output].dtype) {
      return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                      "cannot tie %s to %s: their types differ (%s and %s)", tie.output, tie.input,
                      model->outputs[output].type_name, model->inputs[input].type_name);
    }
    recorder->sources[input] =
        (isb_input_source){.origin = ORIGIN_CARRIED, .carried_output = output};
  }
  return ISOBIT_OK;
}

// Returns the replayed record's entry for an input of this step, or NULL.
static const isobit_record_entry *find_recorded_input(isobit_recorder *recorder, size_t index) {
  const isobit_record *recorded = recorder->options.replay;
  const isobit_record_entry *entry;
  for (; (entry = isobit_record_entry_at(recorded, recorder->next_entry)); recorder->next_entry++) {
    if (entry->kind != ISOBIT_ENTRY_INPUT) continue;
    const size_t step = entry->case_index * recorder->options.steps + entry->step;
    if (step == recorder->step_index && entry->index == index) return entry;
    if (step > recorder->step_index || (step == recorder->step_index && entry->index > index))
      break;
  }
  return NULL;
}

// In a replay, this also sets the shape and the range of a generated input.
static isobit_status choose_origin(isobit_recorder *recorder, size_t index) {
  const isobit_record *recorded = recorder->options.replay;
  const isobit_record_entry *entry = find_recorded_input(recorder, index);
  isobit_value *value = &recorder->inputs[index];
  isb_input_source *source = &recorder->sources[index];
  record_origin origin = recorded && !recorded->info.seeded ? ORIGIN_GIVEN : ORIGIN_SEEDED;
  if (entry) {
    origin = isb_find_origin(entry->origin);
    *source = (isb_input_source){origin, entry->tensor, entry->min_value, entry->max_value};
    if (!value->dtype) *value = (isobit_value){0, NULL, entry->rank, entry->shape};
  } else if (source->origin == ORIGIN_CARRIED) {
    origin = recorder->step_index % recorder->options.steps == 0 ? ORIGIN_ZEROS : ORIGIN_CARRIED;
  }
  source->origin = value->dtype && origin != ORIGIN_CARRIED ? ORIGIN_GIVEN : origin;
  if (value->dtype || origin != ORIGIN_GIVEN) return ISOBIT_OK;
  return isb_fail(&recorder->error, ISOBIT_ERROR_SHAPE,
                  "the record was made from given inputs, not seeded ones; pass input %zu again",
                  index);
}

static isobit_status check_value(const isobit_value *value, size_t index, bool needs_data,
                                 isobit_error *error) {
  if (!isobit_dtype_name(value->dtype)) {
    return isb_fail(error, ISOBIT_ERROR_TYPE, "input %zu has the unknown dtype %d", index,
                    (int)value->dtype);
  }
  if (value->rank > 0 && !value->shape)
    return isb_fail(error, ISOBIT_ERROR_NULL, "the shape of input %zu is NULL", index);
  ISB_TRY(isb_check_rank(value->rank, error));
  isb_shape shape = {0};
  for (size_t i = 0; i < value->rank; i++) isb_shape_append(&shape, value->shape[i]);
  ISB_TRY(isb_check_shape(&shape, isobit_dtype_size(value->dtype), error));
  if (!needs_data || value->data || isb_count_elements(value) == 0) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_NULL, "the data of input %zu is NULL", index);
}

// Checks an input, and completes all but the data of a generated one. A replay may have more inputs
// than the model.
static isobit_status resolve_input(isobit_recorder *recorder, size_t index) {
  const isobit_tensor_info *tensor = isobit_model_input(recorder->model, index);
  const isobit_record *recorded = recorder->options.replay;
  isobit_value *value = &recorder->inputs[index];
  isb_input_source *source = &recorder->sources[index];
  if (source->origin == ORIGIN_CARRIED) {
    const isobit_value *output =
        isobit_session_output(recorder->run_session, source->carried_output);
    if (output) {
      *value = *output;
      return ISOBIT_OK;
    }
    source->origin = ORIGIN_ZEROS;  // The model no longer has the recorded output.
  }
  const bool is_given = source->origin == ORIGIN_GIVEN;
  if (!is_given && tensor) value->dtype = tensor->dtype;
  ISB_TRY(check_value(value, index, is_given, &recorder->error));
  // Format 1 has no shapes, so any input with the default shape's element count has that shape.
  if (recorded && tensor &&
      (is_given ? recorded->info.format == 1 && isb_count_elements(value) == tensor->count
                : !value->shape)) {
    value->rank = tensor->rank;
    value->shape = tensor->shape;
  } else if (!is_given && value->shape) {
    // isobit_recorder_generated_input returns the shape after the caller's array is gone.
    size_t *shape = isb_heap_allocate(&recorder->step_heap, value->rank, sizeof *shape);
    REQUIRE_MEMORY(&recorder->error, shape);
    for (size_t axis = 0; axis < value->rank; axis++) shape[axis] = value->shape[axis];
    value->shape = shape;
  }
  return ISOBIT_OK;
}

isobit_status isb_prepare_inputs(isobit_recorder *recorder, const isobit_value *arguments,
                                 size_t argument_count) {
  isobit_error *error = &recorder->error;
  const size_t model_count = recorder->model->info.input_count;
  const size_t count = argument_count ? argument_count : model_count;
  if (argument_count > 0 && !arguments)
    return isb_fail(error, ISOBIT_ERROR_NULL, "`%s` is NULL", "inputs");
  if (argument_count > 0 && !recorder->options.replay)
    ISB_TRY(isb_check_list("input", arguments, argument_count, model_count, error));
  isb_heap_clear(&recorder->step_heap);
  recorder->inputs = isb_heap_allocate(&recorder->step_heap, count, sizeof *recorder->inputs);
  recorder->sources = isb_heap_allocate(&recorder->step_heap, count, sizeof *recorder->sources);
  REQUIRE_MEMORY(error, recorder->inputs && recorder->sources);
  recorder->input_count = count;
  ISB_TRY(apply_ties(recorder));
  for (size_t i = 0; i < count; i++) {
    if (argument_count > 0) recorder->inputs[i] = arguments[i];
    ISB_TRY(choose_origin(recorder, i));
    ISB_TRY(resolve_input(recorder, i));
  }
  if (!recorder->options.replay) ISB_TRY(isb_choose_seeding(recorder));
  return isb_generate_inputs(recorder, recorder->inputs, &recorder->seed_state);
}
