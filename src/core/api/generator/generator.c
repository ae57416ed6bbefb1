// The public generator: a context of tokens, of which the decoder has cached a prefix.
#include <string.h>

#include "core/api/generator/decoder.h"
#include "core/api/generator/sampler.h"
#include "core/base/context.h"
#include "core/base/float_env.h"
#include "core/kernels/convert/kernels.h"

struct isobit_generator {
  isb_decoder decoder;
  isb_buffer tokens, logits, sampler_scratch;
  size_t length;    // Of the context.
  bool has_logits;  // Whether `logits` are those of the last token.
};

static isb_budget *get_budget(const isobit_generator *generator) {
  return &generator->decoder.session->core.budget;
}

static int32_t *get_tokens(const isobit_generator *generator) {
  return (void *)generator->tokens.data;
}

static isobit_status copy_error(const isobit_generator *generator, isobit_status status,
                                isobit_error *error) {
  if (status != ISOBIT_OK && error) *error = *get_decoder_error(&generator->decoder);
  return status;
}

static isobit_status check_pointer(const void *pointer, const char *name, isobit_error *error) {
  return pointer ? ISOBIT_OK : isb_fail(error, ISOBIT_ERROR_NULL, "`%s` is NULL", name);
}

isobit_status isobit_generator_create(const isobit_model *model,
                                      const isobit_constant_input *inputs, size_t input_count,
                                      isobit_generator **generator, isobit_error *error) {
  ISB_TRY(isb_check_runnable(model, error));
  ISB_TRY(check_pointer(generator, "generator", error));
  if (input_count > 0) ISB_TRY(check_pointer(inputs, "inputs", error));
  isobit_generator *created = isb_allocate(&model->graph.context, sizeof *created, error);
  if (!created) return ISOBIT_ERROR_MEMORY;
  isobit_status status = isobit_session_create(model, &created->decoder.session, error);
  if (status != ISOBIT_OK) {
    isb_release(&model->graph.context, created);
    return status;
  }
  status = copy_error(created, isb_decoder_open(&created->decoder, inputs, input_count), error);
  if (status == ISOBIT_OK) {
    *generator = created;
  } else {
    isobit_generator_destroy(created);
  }
  return status;
}

void isobit_generator_destroy(isobit_generator *generator) {
  if (!generator) return;
  const isobit_context *context = &generator->decoder.session->model->graph.context;
  isb_buffer_release(get_budget(generator), &generator->tokens);
  isb_buffer_release(get_budget(generator), &generator->logits);
  isb_buffer_release(get_budget(generator), &generator->sampler_scratch);
  isb_decoder_close(&generator->decoder);
  isb_release(context, generator);
}

size_t isobit_generator_get_length(const isobit_generator *generator) {
  return generator ? generator->length : 0;
}

size_t isobit_generator_get_max_length(const isobit_generator *generator) {
  return generator ? generator->decoder.max_length : 0;
}

static void truncate_context(isobit_generator *generator, size_t length) {
  generator->has_logits &= length == generator->length;
  generator->length = length;
  generator->decoder.length = size_min(generator->decoder.length, length);
}

static isobit_status check_length(const isobit_generator *generator, size_t count) {
  if (count <= generator->decoder.max_length - generator->length) return ISOBIT_OK;
  return isb_fail(get_budget(generator)->error, ISOBIT_ERROR_LIMIT,
                  "the context has %zu tokens, and %zu more would exceed the model's limit of %zu",
                  generator->length, count, generator->decoder.max_length);
}

// Extends the context without running the model. `name` is what messages call `tokens`.
static isobit_status push_tokens(isobit_generator *generator, const int32_t *tokens, size_t count,
                                 const char *name) {
  isb_budget *budget = get_budget(generator);
  if (count == 0) return ISOBIT_OK;
  ISB_TRY(check_pointer(tokens, name, budget->error));
  ISB_TRY(check_length(generator, count));
  const size_t vocabulary_size = generator->decoder.vocabulary_size;
  const int32_t max_token = vocabulary_size > 0 ? (int32_t)(vocabulary_size - 1) : INT32_MAX;
  for (size_t i = 0; i < count; i++) {
    if (tokens[i] >= 0 && tokens[i] <= max_token) continue;
    return isb_fail(budget->error, ISOBIT_ERROR_DATA,
                    "%s[%zu] is %d, but a token id must be from 0 to %d", name, i, (int)tokens[i],
                    (int)max_token);
  }
  const size_t size = size_mul(generator->length + count, sizeof *tokens);
  if (size > generator->tokens.size)
    ISB_TRY(isb_buffer_grow(budget, &generator->tokens, size_mul(size, 2), true));
  memcpy(get_tokens(generator) + generator->length, tokens, count * sizeof *tokens);
  generator->length += count;
  generator->has_logits = false;
  return ISOBIT_OK;
}

// Copies a row to `generator->logits`, as float32.
static isobit_status copy_logits(isobit_generator *generator, const isb_logit_rows *rows,
                                 size_t row) {
  const size_t count = generator->decoder.vocabulary_size;
  ISB_TRY(isb_buffer_grow(get_budget(generator), &generator->logits, size_mul(count, sizeof(float)),
                          false));
  float *logits = (void *)generator->logits.data;
  if (rows->dtype == ISOBIT_FLOAT16) {
    const isb_float_env caller_env = isb_float_env_enter();
    isb_convert_kernels_for(get_budget(generator)->context->backend)
        ->widen_float16((const uint16_t *)rows->data + row * count, logits, count);
    isb_float_env_leave(caller_env);
  } else {
    memcpy(logits, (const float *)rows->data + row * count, count * sizeof *logits);
  }
  return ISOBIT_OK;
}

// Runs the model on the next chunk of uncached tokens below index `end`.
static isobit_status run_chunk(isobit_generator *generator, size_t end, bool needs_all_rows,
                               isb_logit_rows *rows) {
  isb_decoder *decoder = &generator->decoder;
  const size_t count =
      size_min(end - decoder->length, isb_decoder_get_chunk_size(decoder, needs_all_rows));
  return isb_decoder_run(decoder, get_tokens(generator) + decoder->length, count, needs_all_rows,
                         rows);
}

// Sets `generator->logits` to those of token `end - 1`, which is run again if it was cached.
static isobit_status compute_logits(isobit_generator *generator, size_t end) {
  if (end == 0) {
    return isb_fail(get_budget(generator)->error, ISOBIT_ERROR_ARGUMENT,
                    "the context is empty; append at least one token, such as the start token");
  }
  generator->decoder.length = size_min(generator->decoder.length, end - 1);
  isb_logit_rows rows;
  do {
    ISB_TRY(run_chunk(generator, end, false, &rows));
  } while (generator->decoder.length < end);
  return copy_logits(generator, &rows, rows.row_count - 1);
}

static isobit_status update_logits(isobit_generator *generator) {
  if (!generator->has_logits) ISB_TRY(compute_logits(generator, generator->length));
  generator->has_logits = true;
  return ISOBIT_OK;
}

static isobit_status sample_token(isobit_generator *generator,
                                  const isobit_sampling_options *options, size_t index,
                                  int32_t *token) {
  return isb_sample_token(get_budget(generator), &generator->sampler_scratch,
                          (const void *)generator->logits.data, generator->decoder.vocabulary_size,
                          options, index, token);
}

isobit_status isobit_generator_append(isobit_generator *generator, const int32_t *tokens,
                                      size_t count, isobit_error *error) {
  ISB_TRY(check_pointer(generator, "generator", error));
  const size_t length = generator->length;
  isobit_status status = push_tokens(generator, tokens, count, "tokens");
  if (status == ISOBIT_OK && count > 0) status = update_logits(generator);
  if (status != ISOBIT_OK) truncate_context(generator, length);
  return copy_error(generator, status, error);
}

isobit_status isobit_generator_get_logits(isobit_generator *generator, const float **logits,
                                          size_t *count, isobit_error *error) {
  ISB_TRY(check_pointer(generator, "generator", error));
  ISB_TRY(check_pointer(logits, "logits", error));
  ISB_TRY(check_pointer(count, "count", error));
  ISB_TRY(copy_error(generator, update_logits(generator), error));
  *logits = (const void *)generator->logits.data;
  *count = generator->decoder.vocabulary_size;
  return ISOBIT_OK;
}

static isobit_status append_sample(isobit_generator *generator,
                                   const isobit_sampling_options *options, int32_t *token) {
  int32_t sample;
  ISB_TRY(check_length(generator, 1));
  ISB_TRY(update_logits(generator));
  ISB_TRY(sample_token(generator, options, generator->length, &sample));
  ISB_TRY(push_tokens(generator, &sample, 1, "token"));
  *token = sample;
  return ISOBIT_OK;
}

isobit_status isobit_generator_next(isobit_generator *generator,
                                    const isobit_sampling_options *options, int32_t *token,
                                    isobit_error *error) {
  isobit_sampling_options resolved;
  ISB_TRY(check_pointer(generator, "generator", error));
  ISB_TRY(check_pointer(token, "token", error));
  ISB_TRY(isb_read_sampling_options(options, &resolved, error));
  return copy_error(generator, append_sample(generator, &resolved, token), error);
}

// Advances `*index` to the first token of the context that is not the sample at its index.
static isobit_status skip_matching_tokens(isobit_generator *generator,
                                          const isobit_sampling_options *options, size_t *index) {
  isb_logit_rows rows = {0};
  ISB_TRY(compute_logits(generator, *index));
  for (size_t row = 0;; row++) {
    int32_t sample;
    ISB_TRY(sample_token(generator, options, *index, &sample));
    if (sample != get_tokens(generator)[*index] || ++*index == generator->length) return ISOBIT_OK;
    if (row == rows.row_count) {
      ISB_TRY(run_chunk(generator, generator->length - 1, true, &rows));
      row = 0;
    }
    ISB_TRY(copy_logits(generator, &rows, row));
  }
}

isobit_status isobit_generator_find_mismatch(isobit_generator *generator, const int32_t *prompt,
                                             size_t prompt_count, const int32_t *completion,
                                             size_t completion_count,
                                             const isobit_sampling_options *options, size_t *index,
                                             isobit_error *error) {
  isobit_sampling_options resolved;
  ISB_TRY(check_pointer(generator, "generator", error));
  ISB_TRY(check_pointer(index, "index", error));
  ISB_TRY(isb_read_sampling_options(options, &resolved, error));
  const size_t length = generator->length, start = length + prompt_count;
  size_t end = start;
  isobit_status status = push_tokens(generator, prompt, prompt_count, "prompt");
  if (status == ISOBIT_OK)
    status = push_tokens(generator, completion, completion_count, "completion");
  if (status == ISOBIT_OK && completion_count > 0)
    status = skip_matching_tokens(generator, &resolved, &end);
  truncate_context(generator, length);
  if (status == ISOBIT_OK) *index = end - start;
  return copy_error(generator, status, error);
}

isobit_status isobit_generator_truncate(isobit_generator *generator, size_t length,
                                        isobit_error *error) {
  ISB_TRY(check_pointer(generator, "generator", error));
  if (length > generator->length) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "length is %zu, but must be at most the context's %zu tokens", length,
                    generator->length);
  }
  truncate_context(generator, length);
  return ISOBIT_OK;
}
