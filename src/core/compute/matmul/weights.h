// Creates and reads packed weights, through the descriptor of their format.
#ifndef ISB_CORE_COMPUTE_MATMUL_WEIGHTS_H_
#define ISB_CORE_COMPUTE_MATMUL_WEIGHTS_H_

#include "core/kernels/matmul/kernels.h"

typedef struct isb_weights_spec {
  const isb_weight_format *format;
  size_t n, k;
  isobit_dtype dtype;                // As in isb_packed_weights.
  isobit_quantization quantization;  // As in isb_packed_weights.
  // Caches the results of `expand_rhs` at any size, as the depthwise kernels require. Otherwise
  // only small weights are cached, and large ones are expanded as the GEMM uses them.
  bool always_expands;
} isb_weights_spec;

// Computes the layout, and allocates nothing. The caller sets `memory` before packing.
isb_packed_weights isb_plan_weights(const isb_weights_spec *spec);

// Packs row `index` of W[n][k], whose values are aligned. Call it for every row, in order.
void isb_pack_weight_row(const isb_packed_weights *weights, size_t index,
                         const isb_weight_row *row);
// Reads values [first, first + count) of row `index`, as weights->dtype.
void isb_read_weight_row(const isb_packed_weights *weights, size_t index, size_t first,
                         size_t count, void *values);

// K blocks [first, first + count) of a panel.
static inline isb_panel get_panel_range(const isb_packed_weights *weights, size_t panel,
                                        size_t first, size_t count) {
  const int8_t *start = (const int8_t *)weights->memory + panel * weights->panel_size;
  return (isb_panel){(const int8_t *)get_panel_block(weights, panel, first),
                     weights->format->panel_header_bytes ? start : NULL, count, weights, first};
}

static inline isb_panel get_panel(const isb_packed_weights *weights, size_t panel) {
  return get_panel_range(weights, panel, 0, weights->k_blocks);
}

// The cached expansion of a panel, from K block `first` on. Requires an `expanded_offset`.
static inline void *get_expanded_panel(const isb_packed_weights *weights, size_t panel,
                                       size_t first) {
  return weights->memory + weights->expanded_offset +
         (panel * weights->k_blocks + first) * weights->format->expanded_block_bytes;
}

static inline bool has_float_accumulators(const isb_packed_weights *weights) {
  return weights->format->accumulator_dtype == ISOBIT_FLOAT32;
}

static inline bool has_i16dot_format(const isb_packed_weights *weights) {
  return weights->format->accumulator_dtype == ISOBIT_INT32 && weights->format->kr == 2;
}

#endif  // ISB_CORE_COMPUTE_MATMUL_WEIGHTS_H_
