// A decoder runs a language model on chunks of tokens, and owns the KV cache between the runs.
#ifndef ISB_CORE_API_GENERATOR_DECODER_H_
#define ISB_CORE_API_GENERATOR_DECODER_H_

#include "core/api/model/model.h"
#include "isobit/generator.h"

typedef enum isb_input_role {
  ISB_ROLE_UNKNOWN,
  ISB_ROLE_CONSTANT,
  ISB_ROLE_TOKENS,
  ISB_ROLE_MASK,
  ISB_ROLE_POSITIONS,
  ISB_ROLE_USE_CACHE,
  ISB_ROLE_LOGIT_ROW_COUNT,
  ISB_ROLE_PAST,
  ISB_ROLE_ENCODER_PAST  // Its `present` of the first step serves all later steps.
} isb_input_role;

typedef struct isb_decoder_input {
  isb_input_role role;
  isb_buffer buffer;
  isb_shape shape;  // Of a constant; or of a past's `present` in the first step.

  // For a past. A KV cache is [outer axes][stride][row], and the first rows of each block are
  // valid.
  size_t present_index, sequence_axis, stride;
  bool is_in_place;  // APPEND_CACHE writes the new rows straight into `buffer`.
} isb_decoder_input;

typedef struct isb_decoder {
  isobit_session *session;
  isb_decoder_input *inputs;  // One for each of the model's.
  size_t tokens_index, logits_index;
  size_t vocabulary_size;   // 0 until the first run, unless the model declares it.
  size_t length, capacity;  // Of the KV cache, in tokens. Lower `length` to truncate it.
  bool has_cache_branch;

  // Set by isb_analyze_decoder.
  size_t max_length;
  bool has_dynamic_quantization;
  // The pasts and the mask may be padded to `capacity`, so that decoding steps share one plan.
  bool allows_padding;
  size_t head_index;  // The step of the fused program that projects to the logits, or SIZE_MAX.
  size_t head_input_index;  // Its input that has a row for each token.
} isb_decoder;

// Float32 or float16 rows of `vocabulary_size` logits, valid until the decoder's next run.
typedef struct isb_logit_rows {
  isobit_dtype dtype;
  const void *data;
  size_t row_count;
} isb_logit_rows;

// All failures are reported in this error.
static inline isobit_error *get_decoder_error(const isb_decoder *decoder) {
  return &decoder->session->core.error;
}

// decoder.c

// `decoder` must be zeroed but for its session, and must be closed even after a failure.
isobit_status isb_decoder_open(isb_decoder *decoder, const isobit_constant_input *constants,
                               size_t constant_count);
void isb_decoder_close(isb_decoder *decoder);
// The maximum `count` of the next run.
size_t isb_decoder_get_chunk_size(const isb_decoder *decoder, bool needs_all_rows);
// Appends tokens to the KV cache. `logits` ends with the last token's row, and has a row for each
// token if `needs_all_rows` is set. After a failure the cache is unchanged.
isobit_status isb_decoder_run(isb_decoder *decoder, const int32_t *tokens, size_t count,
                              bool needs_all_rows, isb_logit_rows *logits);

// roles.c

// Sets the role of each input that is not a constant from its name, and finds the logits.
isobit_status isb_find_roles(isb_decoder *decoder);

// analysis.c

// Inspects the graph, once the roles are known. Also sets each `is_in_place`.
isobit_status isb_analyze_decoder(isb_decoder *decoder);

// cache.c

// Makes the KV cache hold `length` tokens, and sets the session's pasts for a run up to there.
isobit_status isb_bind_pasts(isb_decoder *decoder, size_t length);
// After that run: validates the presents, and stores those that were not written in place.
isobit_status isb_store_presents(isb_decoder *decoder, const isb_plan *plan, size_t length);

#endif  // ISB_CORE_API_GENERATOR_DECODER_H_
