// Scaled dot-product attention, with the arithmetic of docs/onnx.md.
#ifndef ISB_CORE_COMPUTE_ATTENTION_H_
#define ISB_CORE_COMPUTE_ATTENTION_H_

#include "core/base/context.h"

// A strided view of a [batch][head][length][size] array. Strides are in elements, and the last axis
// is contiguous.
typedef struct isb_heads {
  void *data;
  size_t batch_count, head_count, length, size;
  size_t batch_stride, head_stride, row_stride;
} isb_heads;

// The index of the first element of a row.
static inline size_t isb_get_row_offset(const isb_heads *heads, size_t batch, size_t head,
                                        size_t row) {
  return batch * heads->batch_stride + head * heads->head_stride + row * heads->row_stride;
}

static inline float *isb_get_float_row(const isb_heads *heads, size_t batch, size_t head,
                                       size_t row) {
  return (float *)heads->data + isb_get_row_offset(heads, batch, head, row);
}

// The keys of one batch entry. Those from index `length` on are masked. Query i is at position
// `query_offset` + i among the keys.
typedef struct isb_key_sequence {
  int64_t length, query_offset;
} isb_key_sequence;

// The values are those of ONNX's `qk_matmul_output_mode`.
typedef enum isb_score_stage {
  ISB_SCORES_SCALED,
  ISB_SCORES_CAPPED,
  ISB_SCORES_BIASED,
  ISB_SCORES_NORMALIZED
} isb_score_stage;

typedef struct isb_attention {
  // Each key and value head serves a group of consecutive query heads.
  isb_heads query, key, value, output;
  bool has_float16_keys, has_float16_values;  // All other arrays are float32.
  const isb_key_sequence *sequences;          // One for each batch entry.
  // A query at position p sees key j if p - window_size < j <= p + lookahead. A negative value
  // removes that bound.
  int32_t window_size, lookahead;
  float scale;
  float softcap;  // Applied if positive.
  // Added to the scores, unless its `data` is NULL. A broadcast axis has a stride of 0. A key is
  // masked if its bias is -infinity, or if its index is not below `bias.size`.
  isb_heads bias;
  // NULL, or for each query head a logit that adds only to the softmax's denominator.
  const float *sinks;
  // Receives the scores of all keys at `score_stage`, unless its `data` is NULL.
  isb_heads scores;
  isb_score_stage score_stage;
} isb_attention;

// The size is linear in `key.length`, and reads no data pointer.
size_t isb_get_attention_scratch_size(const isobit_context *context,
                                      const isb_attention *attention);
// `scratch` is aligned to ISB_ALIGNMENT.
void isb_run_attention(const isobit_context *context, const isb_attention *attention,
                       void *scratch);

#endif  // ISB_CORE_COMPUTE_ATTENTION_H_
