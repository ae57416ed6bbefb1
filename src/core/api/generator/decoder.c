// Builds the inputs of one step of a language model, and runs it.
#include "core/api/generator/decoder.h"

#include <string.h>

// Tokens in one run. Rows of logits are large, so a run that needs them all is shorter.
enum { CHUNK_SIZE = 128, ALL_ROWS_CHUNK_SIZE = 64 };

enum { FLOAT16_ONE = 0x3C00 };

static isobit_status copy_constant(isb_decoder *decoder, const isobit_constant_input *constant) {
  isobit_session *session = decoder->session;
  isobit_error *error = get_decoder_error(decoder);
  const size_t index = constant->index, input_count = session->model->info.input_count;
  if (index >= input_count || decoder->inputs[index].role == ISB_ROLE_CONSTANT) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "`inputs` has the index %zu, but each must be unique and below %zu", index,
                    input_count);
  }
  ISB_TRY(isb_set_input(session, index, &constant->value, error));
  isb_decoder_input *input = &decoder->inputs[index];
  const size_t size =
      isb_count_elements(&constant->value) * isobit_dtype_size(constant->value.dtype);
  ISB_TRY(isb_buffer_grow(&session->core.budget, &input->buffer, size, false));
  if (size > 0) memcpy(input->buffer.data, constant->value.data, size);
  session->inputs[index] = input->buffer.data;
  input->role = ISB_ROLE_CONSTANT;
  return ISOBIT_OK;
}

isobit_status isb_decoder_open(isb_decoder *decoder, const isobit_constant_input *constants,
                               size_t constant_count) {
  isobit_session *session = decoder->session;
  decoder->inputs =
      isb_heap_allocate(&session->heap, session->model->info.input_count, sizeof *decoder->inputs);
  REQUIRE_MEMORY(get_decoder_error(decoder), decoder->inputs);
  for (size_t i = 0; i < constant_count; i++) ISB_TRY(copy_constant(decoder, &constants[i]));
  ISB_TRY(isb_find_roles(decoder));
  return isb_analyze_decoder(decoder);
}

void isb_decoder_close(isb_decoder *decoder) {
  for (size_t i = 0; decoder->inputs && i < decoder->session->model->info.input_count; i++)
    isb_buffer_release(&decoder->session->core.budget, &decoder->inputs[i].buffer);
  isobit_session_destroy(decoder->session);
}

// Dynamic quantization would take one range for all tokens of a chunk. The cached branch of a
// merged decoder may lack a causal mask, as it is exported for one token.
size_t isb_decoder_get_chunk_size(const isb_decoder *decoder, bool needs_all_rows) {
  const isobit_tensor_info *tokens = &decoder->session->model->inputs[decoder->tokens_index];
  const bool has_sequence_axis = tokens->rank > 0 && tokens->open_names[tokens->rank - 1];
  if (!has_sequence_axis || decoder->has_dynamic_quantization ||
      (decoder->has_cache_branch && decoder->length > 0))
    return 1;
  return needs_all_rows ? ALL_ROWS_CHUNK_SIZE : CHUNK_SIZE;
}

// Only an input of zeros and ones may have a float type.
static void store_number(void *data, isobit_dtype dtype, size_t index, int64_t value) {
  if (dtype == ISOBIT_FLOAT32) {
    ((float *)data)[index] = (float)value;
  } else if (dtype == ISOBIT_FLOAT16) {
    ((uint16_t *)data)[index] = value ? FLOAT16_ONE : 0;
  } else {
    isb_store_integer(data, dtype, index, value);
  }
}

// Sets an input that has `element_count` elements along its last axis.
static isobit_status bind_vector(isb_decoder *decoder, size_t index, size_t element_count) {
  const isobit_tensor_info *info = &decoder->session->model->inputs[index];
  isb_buffer *buffer = &decoder->inputs[index].buffer;
  const size_t size = size_mul(element_count, isobit_dtype_size(info->dtype));
  ISB_TRY(isb_buffer_grow(&decoder->session->core.budget, buffer, size, false));
  isb_shape shape = {0};
  for (size_t axis = 1; axis < info->rank; axis++) isb_shape_append(&shape, 1);
  if (info->rank > 0 || element_count > 1) isb_shape_append(&shape, element_count);
  const isobit_value value = {info->dtype, buffer->data, shape.rank, shape.dims};
  return isb_set_input(decoder->session, index, &value, get_decoder_error(decoder));
}

static isobit_status bind_step_input(isb_decoder *decoder, size_t index, const int32_t *tokens,
                                     size_t count, size_t row_count) {
  const isb_decoder_input *input = &decoder->inputs[index];
  const size_t past_length = decoder->length, length = past_length + count;
  size_t element_count =
      input->role == ISB_ROLE_TOKENS || input->role == ISB_ROLE_POSITIONS ? count : 1;
  if (input->role == ISB_ROLE_MASK)
    element_count = decoder->allows_padding && past_length > 0 ? decoder->capacity : length;
  ISB_TRY(bind_vector(decoder, index, element_count));
  for (size_t i = 0; i < element_count; i++) {
    const int64_t value = input->role == ISB_ROLE_TOKENS      ? tokens[i]
                          : input->role == ISB_ROLE_MASK      ? i < length
                          : input->role == ISB_ROLE_POSITIONS ? (int64_t)(past_length + i)
                          : input->role == ISB_ROLE_USE_CACHE ? past_length > 0
                                                              : (int64_t)row_count;
    store_number(input->buffer.data, decoder->session->model->inputs[index].dtype, i, value);
  }
  return ISOBIT_OK;
}

static isobit_status read_logits(isb_decoder *decoder, const isb_plan *plan, size_t count,
                                 size_t min_row_count, isb_logit_rows *logits) {
  const isb_value *value = plan_value(plan, plan->graph->outputs[decoder->logits_index].tensor);
  const size_t row_size = isb_dim_from_end(&value->shape, 1);
  const size_t row_count = row_size > 0 ? value->count / row_size : 0;
  if (decoder->length == 0) decoder->vocabulary_size = row_size;
  REQUIRE(get_decoder_error(decoder),
          row_size == decoder->vocabulary_size && row_count >= min_row_count && row_count <= count,
          "the logits of %zu tokens have shape %s, but must have a row of %zu for each token",
          count, isb_format_shape(&value->shape).text, decoder->vocabulary_size);
  *logits = (isb_logit_rows){value->dtype, value->data, row_count};
  return ISOBIT_OK;
}

isobit_status isb_decoder_run(isb_decoder *decoder, const int32_t *tokens, size_t count,
                              bool needs_all_rows, isb_logit_rows *logits) {
  isobit_session *session = decoder->session;
  const size_t length = decoder->length + count, row_count = needs_all_rows ? count : 1;
  ISB_TRY(isb_bind_pasts(decoder, length));
  for (size_t i = 0; i < session->model->info.input_count; i++) {
    const isb_input_role role = decoder->inputs[i].role;
    if (role != ISB_ROLE_CONSTANT && role < ISB_ROLE_PAST)
      ISB_TRY(bind_step_input(decoder, i, tokens, count, row_count));
  }
  isb_plan_set_last_row_step(&session->core.plans[ISB_FUSED],
                             row_count < count ? decoder->head_index : SIZE_MAX,
                             decoder->head_input_index);
  const isb_plan *plan;
  ISB_TRY(isb_session_run(&session->core, session->input_shapes, session->inputs,
                          &(isb_observer){0}, &plan));
  ISB_TRY(read_logits(decoder, plan, count, row_count, logits));
  ISB_TRY(isb_store_presents(decoder, plan, length));
  decoder->length = length;
  return ISOBIT_OK;
}
