// Recognizes a language model's inputs and outputs by the names that exporters give them.
#include <string.h>

#include "core/api/generator/decoder.h"

static const struct {
  const char *name;
  isb_input_role role;
} named_roles[] = {{"input_ids", ISB_ROLE_TOKENS},
                   {"decoder_input_ids", ISB_ROLE_TOKENS},
                   {"attention_mask", ISB_ROLE_MASK},
                   {"decoder_attention_mask", ISB_ROLE_MASK},
                   {"position_ids", ISB_ROLE_POSITIONS},
                   {"cache_position", ISB_ROLE_POSITIONS},
                   {"use_cache_branch", ISB_ROLE_USE_CACHE},
                   {"num_logits_to_keep", ISB_ROLE_LOGIT_ROW_COUNT},
                   {"logits_to_keep", ISB_ROLE_LOGIT_ROW_COUNT}};

// Returns the rest of `name` after `prefix` and an optional "_key_values", or NULL.
static const char *strip_cache_prefix(const char *name, const char *prefix) {
  static const char infix[] = "_key_values";
  if (strncmp(name, prefix, strlen(prefix)) != 0) return NULL;
  name += strlen(prefix);
  return strncmp(name, infix, sizeof infix - 1) == 0 ? name + sizeof infix - 1 : name;
}

static size_t find_present(const isobit_model *model, const isobit_tensor_info *past) {
  const char *suffix = strip_cache_prefix(isb_get_io_name(past), "past");
  for (size_t i = 0; suffix && i < model->info.output_count; i++) {
    const char *candidate = strip_cache_prefix(isb_get_io_name(&model->outputs[i]), "present");
    if (candidate && strcmp(candidate, suffix) == 0 && model->outputs[i].dtype == past->dtype)
      return i;
  }
  return SIZE_MAX;
}

// Prefers a dynamic axis that is named as a sequence, then the usual one of [..., length, size].
static size_t find_sequence_axis(const isobit_tensor_info *past) {
  size_t found = SIZE_MAX;
  for (size_t axis = 0; axis < past->rank; axis++) {
    const char *name = past->open_names[axis];
    if (!name || strstr(name, "batch")) continue;
    if (strstr(name, "seq") || strstr(name, "past")) return axis;
    if (found == SIZE_MAX || axis + 1 < past->rank) found = axis;
  }
  return found;
}

static isb_input_role find_role(const isobit_model *model, const isobit_tensor_info *info,
                                isb_decoder_input *input) {
  const char *name = isb_get_io_name(info);
  for (size_t i = 0; i < ISB_COUNT_OF(named_roles); i++) {
    if (strcmp(name, named_roles[i].name) == 0) return named_roles[i].role;
  }
  input->present_index = find_present(model, info);
  input->sequence_axis = find_sequence_axis(info);
  if (input->present_index == SIZE_MAX) return ISB_ROLE_UNKNOWN;
  return strstr(name, "encoder") || strstr(name, "cross") ? ISB_ROLE_ENCODER_PAST : ISB_ROLE_PAST;
}

static isobit_status set_role(isb_decoder *decoder, size_t index) {
  const isobit_model *model = decoder->session->model;
  const isobit_tensor_info *info = &model->inputs[index];
  isb_decoder_input *input = &decoder->inputs[index];
  isobit_error *error = get_decoder_error(decoder);
  const isb_input_role role = find_role(model, info, input);
  if (input->role == ISB_ROLE_CONSTANT) {
    if (role == ISB_ROLE_UNKNOWN || role == ISB_ROLE_ENCODER_PAST) return ISOBIT_OK;
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "the generator sets input %zu (%s) in each step; omit it from `inputs`", index,
                    isb_get_io_name(info));
  }
  input->role = role;
  if (role == ISB_ROLE_TOKENS) decoder->tokens_index = index;
  decoder->has_cache_branch |= role == ISB_ROLE_USE_CACHE;
  if (role == ISB_ROLE_PAST && input->sequence_axis == SIZE_MAX)
    REFUSE(error, "input %zu (%s) must have a dynamic sequence axis", index, isb_get_io_name(info));
  if (role != ISB_ROLE_TOKENS && role != ISB_ROLE_POSITIONS && role != ISB_ROLE_LOGIT_ROW_COUNT)
    return ISOBIT_OK;
  if (isb_is_type(info->dtype, ISB_INDICES)) return ISOBIT_OK;
  REFUSE(error, "input %zu (%s) is %s, but a generator needs int32 or int64", index,
         isb_get_io_name(info), info->type_name);
}

static size_t find_input_with_role(const isb_decoder *decoder, isb_input_role role) {
  for (size_t i = 0; i < decoder->session->model->info.input_count; i++) {
    if (decoder->inputs[i].role == role) return i;
  }
  return SIZE_MAX;
}

isobit_status isb_find_roles(isb_decoder *decoder) {
  const isobit_model *model = decoder->session->model;
  isobit_error *error = get_decoder_error(decoder);
  decoder->tokens_index = SIZE_MAX;
  for (size_t i = 0; i < model->info.input_count; i++) ISB_TRY(set_role(decoder, i));
  if (decoder->tokens_index == SIZE_MAX)
    REFUSE(error, "a generator needs a model with an input named input_ids");
  if (isobit_model_find_output(model, "logits", &decoder->logits_index, NULL) != ISOBIT_OK ||
      !isb_is_float(model->outputs[decoder->logits_index].dtype))
    REFUSE(error, "a generator needs a model with a float output named logits");
  if (model->info.stateful || find_input_with_role(decoder, ISB_ROLE_PAST) == SIZE_MAX) {
    REFUSE(error,
           "a generator needs a model whose only state is a KV cache: inputs such as "
           "past_key_values.0.key, with outputs such as present.0.key");
  }
  const size_t missing = find_input_with_role(decoder, ISB_ROLE_UNKNOWN);
  if (missing != SIZE_MAX) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "input %zu (%s) is missing; pass it in `inputs`",
                    missing, isb_get_io_name(&model->inputs[missing]));
  }
  const isobit_tensor_info *logits = &model->outputs[decoder->logits_index];
  if (logits->rank > 0 && !logits->open_names[logits->rank - 1])
    decoder->vocabulary_size = logits->shape[logits->rank - 1];
  return ISOBIT_OK;
}
