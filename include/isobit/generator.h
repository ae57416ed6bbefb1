// Text generation with a language model, which gives the same tokens on every target.
//
//   isobit_generator *generator;
//   isobit_generator_create(model, NULL, 0, &generator, &error);
//   isobit_generator_append(generator, prompt, prompt_count, &error);
//   for (int32_t token = -1; token != stop_token;)
//     if (isobit_generator_next(generator, NULL, &token, &error) != ISOBIT_OK) break;
//   isobit_generator_destroy(generator);
//
// A generator holds one sequence of tokens, its *context*, and the KV cache for it. Each token gets
// the logits that it gets when decoded alone, however the context was appended. After any error the
// context is unchanged. One thread at a time may use a generator. docs/language-models.md lists the
// inputs that it recognizes, and defines the sampler.
#ifndef ISOBIT_GENERATOR_H_
#define ISOBIT_GENERATOR_H_

#include "isobit/session.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isobit_generator isobit_generator;

// A model input that has the same value in every step, such as `encoder_hidden_states`.
typedef struct isobit_constant_input {
  size_t index;  // See isobit_model_find_input.
  isobit_value value;
} isobit_constant_input;

// Creates a generator with an empty context and a session of its own, and copies `inputs`. The KV
// cache counts toward the model's memory limit.
//
// Errors: UNSUPPORTED (no `input_ids`, `logits` or KV cache), ARGUMENT (an input is missing, or the
// generator sets it), TYPE, SHAPE, LIMIT, MEMORY, NULL.
ISOBIT_API isobit_status isobit_generator_create(const isobit_model *model,
                                                 const isobit_constant_input *inputs,
                                                 size_t input_count, isobit_generator **generator,
                                                 isobit_error *error);

// Call this before the model is destroyed. Accepts NULL.
ISOBIT_API void isobit_generator_destroy(isobit_generator *generator);

// The number of tokens in the context, and its limit: the length of the model's position table, or
// INT32_MAX if it has none. Both return 0 for NULL.
ISOBIT_API size_t isobit_generator_get_length(const isobit_generator *generator);
ISOBIT_API size_t isobit_generator_get_max_length(const isobit_generator *generator);

// Appends tokens to the context, and runs the model on them.
//
// Errors: DATA (a token id is out of range), LIMIT (the context or the memory), any error of
// isobit_session_run.
ISOBIT_API isobit_status isobit_generator_append(isobit_generator *generator, const int32_t *tokens,
                                                 size_t count, isobit_error *error);

// The logits of the context's last token, valid until the next call with this generator.
//
// Errors: ARGUMENT (the context is empty), any error of isobit_session_run.
ISOBIT_API isobit_status isobit_generator_get_logits(isobit_generator *generator,
                                                     const float **logits, size_t *count,
                                                     isobit_error *error);

// Zeroed fields, like NULL options, mean the defaults.
typedef struct isobit_sampling_options {
  size_t size;        // sizeof(isobit_sampling_options).
  float temperature;  // Finite and not negative. 0 selects the largest logit.
  size_t top_k;       // 0 keeps all tokens.
  float top_p;        // At most 1. Both 0 and 1 keep all tokens.
  uint32_t seed;
} isobit_sampling_options;

// Samples the next token, and appends it. The model runs on it when its logits are first needed.
//
// Errors: ARGUMENT (invalid options), LIMIT (the context is full), DATA (every logit is NaN or
// -infinity), any error of isobit_generator_get_logits.
ISOBIT_API isobit_status isobit_generator_next(isobit_generator *generator,
                                               const isobit_sampling_options *options,
                                               int32_t *token, isobit_error *error);

// Sets `*index` to that of the first token of `completion` which isobit_generator_next would not
// give after the context and `prompt`, or to `completion_count` if there is none. This takes one
// prefill pass, and leaves the context as it was.
//
// Errors: as isobit_generator_append and isobit_generator_next.
ISOBIT_API isobit_status isobit_generator_find_mismatch(isobit_generator *generator,
                                                        const int32_t *prompt, size_t prompt_count,
                                                        const int32_t *completion,
                                                        size_t completion_count,
                                                        const isobit_sampling_options *options,
                                                        size_t *index, isobit_error *error);

// Keeps the first `length` tokens of the context.
//
// Errors: ARGUMENT (the context is shorter), NULL.
ISOBIT_API isobit_status isobit_generator_truncate(isobit_generator *generator, size_t length,
                                                   isobit_error *error);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_GENERATOR_H_
