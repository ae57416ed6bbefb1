// Chooses shapes and value ranges for generated inputs, so that they exercise the model. A record
// states the outcome in its input lines, so these heuristics are not part of the format.
#include <string.h>

#include "core/base/error.h"
#include "core/base/size.h"
#include "core/parity/recorder.h"
#include "core/parity/seeded.h"

// In order of preference: a sentence or a small image, common image and audio frame sizes, and then
// sizes for models with few positions.
static const size_t candidate_lengths[] = {64, 256, 224, 512, 576, 1024, 4096, 16000, 32, 16, 8, 2};

enum { MAX_TRIAL_ELEMENTS = 1 << 22, MAX_TRIAL_INPUTS = 8 };
// Assumed if the embedding table is not in the main graph.
enum { MIN_VOCABULARY_SIZE = 100 };

// `word` is in lower case, and matches in any case.
static bool contains_word(const char *name, const char *word) {
  for (; *name; name++) {
    size_t length = 0;
    while (word[length] && name[length] && (name[length] | 0x20) == (word[length] | 0x20)) length++;
    if (!word[length]) return true;
  }
  return false;
}

// ---- Value ranges -------------------------------------------------------------------------------

static bool is_operator(const isobit_layer_info *layer, const char *onnx, const char *tflite) {
  return strcmp(layer->name, onnx) == 0 || strcmp(layer->name, tflite) == 0;
}

// Returns the row count of the smallest constant table that `input` indexes, directly or through
// casts and reshapes, or 0 if there is none.
static size_t count_embedding_rows(const isobit_model *model, const isobit_tensor_info *input) {
  enum { MAX_ALIASES = 16 };
  size_t aliases[MAX_ALIASES] = {input->index}, alias_count = 1, row_count = 0;
  for (size_t i = 0; i < model->info.layer_count; i++) {
    const isobit_layer_info *layer = isobit_model_layer(model, i);
    const bool is_gather =
        is_operator(layer, "Gather", "GATHER") || strcmp(layer->name, "GatherBlockQuantized") == 0;
    const size_t operand = is_gather;
    if (operand >= layer->input_count || layer->output_count == 0) continue;
    bool reads_input = false;
    for (size_t k = 0; k < alias_count; k++)
      reads_input |= aliases[k] == (size_t)layer->inputs[operand];
    if (!reads_input) continue;
    if (is_gather || (strcmp(layer->name, "EMBEDDING_LOOKUP") == 0 && layer->input_count > 1)) {
      const isobit_tensor_info *table = isobit_model_tensor(model, (size_t)layer->inputs[!operand]);
      if (table && table->constant && table->rank >= 2 &&
          (!row_count || table->shape[0] < row_count))
        row_count = table->shape[0];
    } else if (alias_count < MAX_ALIASES &&
               (is_operator(layer, "Cast", "CAST") || is_operator(layer, "Reshape", "RESHAPE") ||
                is_operator(layer, "Unsqueeze", "EXPAND_DIMS") ||
                is_operator(layer, "Squeeze", "SQUEEZE") || strcmp(layer->name, "Identity") == 0)) {
      aliases[alias_count++] = (size_t)layer->outputs[0];
    }
  }
  return row_count;
}

static void choose_range(const isobit_model *model, size_t index, bool has_token_ids,
                         isb_input_source *source) {
  const isobit_tensor_info *input = &model->inputs[index];
  const char *name = isb_get_io_name(input);
  source->min_value = source->max_value = 0;
  if (source->origin != ORIGIN_SEEDED || !isb_is_type(input->dtype, ISB_INDICES | ISB_BOOLS))
    return;
  if (contains_word(name, "attention_mask") || contains_word(name, "input_mask")) {
    source->min_value = source->max_value = 1;
  } else if (has_token_ids && input->dtype != ISOBIT_BOOL) {
    size_t row_count = count_embedding_rows(model, input);
    if (!row_count && contains_word(name, "input_ids")) row_count = MIN_VOCABULARY_SIZE;
    if (row_count > 2) source->max_value = (uint32_t)(row_count - 1);
  }
}

// ---- Shapes -------------------------------------------------------------------------------------

static bool needs_shape(const isobit_recorder *recorder, size_t index) {
  return isb_is_generated(&recorder->sources[index]) && !recorder->inputs[index].shape;
}

// Finds the size of the first dimension called `name` among the inputs that have a shape.
static bool find_named_size(const isobit_model *model, const isobit_value *inputs, const char *name,
                            size_t *size) {
  for (size_t i = 0; *name && i < model->info.input_count; i++) {
    const isobit_tensor_info *tensor = &model->inputs[i];
    for (size_t axis = 0; inputs[i].shape && axis < size_min(inputs[i].rank, tensor->rank);
         axis++) {
      if (!tensor->open_names[axis] || strcmp(tensor->open_names[axis], name) != 0) continue;
      *size = inputs[i].shape[axis];
      return true;
    }
  }
  return false;
}

static bool is_batch_axis(const isobit_tensor_info *tensor, size_t axis) {
  static const char *const length_words[] = {"seq", "len", "time", "frame", "token"};
  const char *name = tensor->open_names[axis];
  if (contains_word(name, "batch")) return true;
  for (size_t i = 0; i < ISB_COUNT_OF(length_words); i++) {
    if (contains_word(name, length_words[i])) return false;
  }
  return axis == 0 && tensor->rank > 1;
}

// The size of a dynamic dimension that no other input has bound.
static size_t choose_size(const isobit_tensor_info *tensor, size_t axis, size_t length) {
  const char *name = tensor->open_names[axis];
  if (length == 1 || tensor->shape[axis] != 1 || is_batch_axis(tensor, axis))
    return tensor->shape[axis];
  if (contains_word(name, "channel") && tensor->rank == 4) return 3;
  // With an empty KV cache, a mask over "past_sequence_length + 1" has the length of the tokens.
  return contains_word(name, "past") && !contains_word(name, "+") ? 0 : length;
}

static isobit_status choose_shape(isobit_recorder *recorder, isobit_value *inputs, size_t index,
                                  size_t length) {
  const isobit_tensor_info *tensor = &recorder->model->inputs[index];
  size_t *shape = isb_heap_allocate(&recorder->step_heap, tensor->rank, sizeof *shape);
  REQUIRE_MEMORY(&recorder->error, shape);
  inputs[index].shape = shape;
  // `rank` grows with `axis`, so that find_named_size sees this input's earlier dimensions.
  for (size_t axis = 0; (inputs[index].rank = axis) < tensor->rank; axis++) {
    const char *name = tensor->open_names[axis];
    if (!name) {
      shape[axis] = tensor->shape[axis];
    } else if (!find_named_size(recorder->model, inputs, name, &shape[axis])) {
      shape[axis] = choose_size(tensor, axis, length);
    }
  }
  return ISOBIT_OK;
}

// `inputs` is `recorder->inputs` or a copy of it.
static isobit_status apply_seeding(isobit_recorder *recorder, isb_seeding seeding,
                                   isobit_value *inputs) {
  const size_t only_input = seeding.only_input;
  if (only_input != SIZE_MAX && needs_shape(recorder, only_input))
    ISB_TRY(choose_shape(recorder, inputs, only_input, seeding.length));
  for (size_t i = 0; i < recorder->input_count; i++) {
    choose_range(recorder->model, i, seeding.has_token_ids, &recorder->sources[i]);
    if (needs_shape(recorder, i) && !inputs[i].shape)
      ISB_TRY(choose_shape(recorder, inputs, i, only_input == SIZE_MAX ? seeding.length : 1));
  }
  return ISOBIT_OK;
}

isobit_status isb_generate_inputs(isobit_recorder *recorder, isobit_value *inputs,
                                  uint32_t *seed_state) {
  for (size_t i = 0; i < recorder->input_count; i++) {
    const isb_input_source *source = &recorder->sources[i];
    if (!isb_is_generated(source)) continue;
    const isobit_dtype dtype = inputs[i].dtype;
    size_t count = 1;
    for (size_t axis = 0; axis < inputs[i].rank; axis++)
      count = size_mul(count, inputs[i].shape[axis]);
    void *data = isb_heap_allocate(&recorder->step_heap, count, isobit_dtype_size(dtype));
    REQUIRE_MEMORY(&recorder->error, data);
    inputs[i].data = data;
    if (source->origin == ORIGIN_ZEROS) continue;
    if (!source->max_value || !isb_is_type(dtype, ISB_INDICES | ISB_BOOLS)) {
      isb_seeded_fill(seed_state, dtype, data, count);
      continue;
    }
    const uint64_t range_size = (uint64_t)source->max_value - source->min_value + 1;
    for (size_t k = 0; k < count; k++)
      isb_store_integer(data, dtype, k,
                        (int64_t)(source->min_value + seeded_next(seed_state) % range_size));
  }
  return ISOBIT_OK;
}

// ---- Trial runs ---------------------------------------------------------------------------------

typedef enum trial_result { TRIAL_REJECTED, TRIAL_EMPTY_OUTPUTS, TRIAL_ACCEPTED } trial_result;

// A failed allocation is not a property of the seeding, so it goes to `recorder->error`.
static trial_result run_trial(isobit_recorder *recorder, const isobit_value *inputs) {
  isobit_session *session = NULL;
  isobit_error error;
  isobit_status status = isobit_session_create(recorder->model, &session, &error);
  if (status == ISOBIT_OK)
    status = isobit_session_run(session, inputs, recorder->input_count, &error);
  if (status == ISOBIT_ERROR_MEMORY) recorder->error = error;
  trial_result result = status == ISOBIT_OK ? TRIAL_EMPTY_OUTPUTS : TRIAL_REJECTED;
  const isobit_value *output;
  for (size_t i = 0; (output = isobit_session_output(session, i)); i++) {
    if (isb_count_elements(output) > 0) result = TRIAL_ACCEPTED;
  }
  isobit_session_destroy(session);
  return result;
}

static trial_result try_seeding(isobit_recorder *recorder, isb_seeding seeding) {
  const isb_heap mark = recorder->step_heap;
  const size_t count = recorder->input_count;
  trial_result result = TRIAL_REJECTED;
  isobit_value *inputs = isb_heap_allocate(&recorder->step_heap, count, sizeof *inputs);
  if (!inputs) return result;
  memcpy(inputs, recorder->inputs, count * sizeof *inputs);
  if (apply_seeding(recorder, seeding, inputs) == ISOBIT_OK) {
    bool is_small = true;
    for (size_t i = 0; i < count; i++) {
      if (!needs_shape(recorder, i)) continue;
      isb_shape shape = {0};
      for (size_t axis = 0; axis < inputs[i].rank; axis++)
        isb_shape_append(&shape, inputs[i].shape[axis]);
      is_small &=
          isb_shape_count(&shape) <= size_max(MAX_TRIAL_ELEMENTS, recorder->model->inputs[i].count);
    }
    uint32_t seed_state = recorder->seed_state;
    if (is_small && isb_generate_inputs(recorder, inputs, &seed_state) == ISOBIT_OK)
      result = run_trial(recorder, inputs);
  }
  isb_heap_rewind(&recorder->step_heap, &mark);
  return result;
}

// Whether the shape of an input depends on `isb_seeding.length`.
static bool has_free_dimension(const isobit_recorder *recorder, size_t index) {
  const isobit_tensor_info *tensor = &recorder->model->inputs[index];
  for (size_t axis = 0, size; needs_shape(recorder, index) && axis < tensor->rank; axis++) {
    const char *name = tensor->open_names[axis];
    if (name && !find_named_size(recorder->model, recorder->inputs, name, &size) &&
        choose_size(tensor, axis, candidate_lengths[0]) != tensor->shape[axis])
      return true;
  }
  return false;
}

// Tries each length for all inputs together, then for each input alone, since an unnamed dimension
// may be a state's batch, and last the default shapes. A signal shorter than one frame gives empty
// outputs, so such a length is only a fallback. Returns a `length` of 0 if the model rejects all.
static isb_seeding search_seedings(isobit_recorder *recorder, bool has_token_ids) {
  size_t choices[1 + MAX_TRIAL_INPUTS] = {SIZE_MAX}, free_count = 0;
  for (size_t i = 0; i < recorder->input_count && free_count < MAX_TRIAL_INPUTS; i++) {
    if (has_free_dimension(recorder, i)) choices[++free_count] = i;
  }
  const size_t choice_count = free_count > 1 ? 1 + free_count : free_count;
  isb_seeding fallback = {0};
  for (size_t i = 0; i < choice_count && !fallback.length; i++) {
    for (size_t k = 0; k < ISB_COUNT_OF(candidate_lengths) && !recorder->error.status; k++) {
      const isb_seeding seeding = {candidate_lengths[k], choices[i], has_token_ids};
      const trial_result result = try_seeding(recorder, seeding);
      if (result == TRIAL_ACCEPTED) return seeding;
      if (result == TRIAL_EMPTY_OUTPUTS && !fallback.length) fallback = seeding;
    }
  }
  if (fallback.length) return fallback;
  const isb_seeding defaults = {1, SIZE_MAX, has_token_ids};
  if (has_token_ids) return try_seeding(recorder, defaults) == TRIAL_REJECTED ? fallback : defaults;
  // Nothing is left to try, so the step itself reports any error.
  recorder->is_seeding_rejected = free_count > 0;
  return defaults;
}

isobit_status isb_choose_seeding(isobit_recorder *recorder) {
  bool has_generated = false, has_token_ids = false;
  for (size_t i = 0; i < recorder->input_count; i++)
    has_generated |= isb_is_generated(&recorder->sources[i]);
  if (!has_generated) return ISOBIT_OK;
  if (!recorder->seeding.length) {
    for (size_t i = 0; i < recorder->input_count; i++) {
      choose_range(recorder->model, i, true, &recorder->sources[i]);
      has_token_ids |= recorder->sources[i].max_value > 1;
    }
    // The ids may index another axis of the table, or also feed a node that allows fewer values.
    if (has_token_ids) recorder->seeding = search_seedings(recorder, true);
    if (!recorder->seeding.length) recorder->seeding = search_seedings(recorder, false);
    ISB_TRY(recorder->error.status);
  }
  return apply_seeding(recorder, recorder->seeding, recorder->inputs);
}
