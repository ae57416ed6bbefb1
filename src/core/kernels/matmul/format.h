// A weight format: how the right-hand side (RHS) of a GEMM is packed, and the microkernels that
// multiply by it. The driver, compute/matmul/gemm.c, knows a format only through its descriptor.
//
// The weights are a matrix W[n][k], with one row for each output column. They are packed in panels
// of `nr` rows. If n is not a multiple of nr, the last panel overlaps the one before it, so only
// n < nr leaves unused lanes. Along K, a panel and a packed LHS row are both sequences of K blocks,
// of `block_size` values each:
//
//   panel:   [header: panel_header_bytes] [rhs_block_bytes] [rhs_block_bytes] ...
//   LHS row:                              [lhs_block_bytes] [lhs_block_bytes] ...
//
// The driver splits K only between blocks. So a format with per-block scales keeps them inside its
// blocks, on either side, and its microkernels apply them to the accumulators.
#ifndef ISB_CORE_KERNELS_MATMUL_FORMAT_H_
#define ISB_CORE_KERNELS_MATMUL_FORMAT_H_

#include "core/kernels/fixed/block.h"

enum {
  GEMM_MR = 4,  // LHS rows in a microkernel tile.
  // Bytes between packed LHS rows. A constant stride folds into the addressing, so a tile needs one
  // pointer. An odd number of cache lines spreads the rows over the cache sets.
  GEMM_LHS_STRIDE = 41 * ISB_CACHE_LINE,
  GEMM_LHS_PADDING = 64,  // Bytes after a packed LHS row that a kernel may write or read.
  GEMM_MAX_LHS_BYTES = GEMM_LHS_STRIDE - GEMM_LHS_PADDING
};

typedef struct isb_weight_format isb_weight_format;

// A packed matrix. It is independent of the LHS and the epilogue, so any number of nodes can share
// it. compute/matmul/weights.h creates it.
typedef struct isb_packed_weights {
  const isb_weight_format *format;
  size_t n, k;
  isobit_dtype dtype;                // Of the values that `dequantize_row` returns.
  isobit_quantization quantization;  // Per tensor. Only the weight-only 8-bit format reads it.
  size_t k_blocks, panel_count, panel_size;
  size_t expanded_offset;  // Of the cached results of `expand_rhs`, or 0 if they are not cached.
  size_t size;             // Of `memory`. Saturates at SIZE_MAX.
  uint8_t *memory;         // Starts with the panels. Aligned to ISB_ALIGNMENT.
} isb_packed_weights;

// One row of W as the model stores it. Each format defines which fields it reads.
typedef struct isb_weight_row {
  const void *values;
  int32_t zero_point;
  const void *block_scales, *block_zero_points;  // One for each K block.
} isb_weight_row;

// A range of K blocks of one panel.
typedef struct isb_panel {
  const int8_t *data;    // The first block of the range.
  const int8_t *header;  // NULL if the format has no panel header.
  size_t k_blocks;
  const isb_packed_weights *weights;
  size_t first_block;  // The index of the block at `data`.
} isb_panel;

// The gemm microkernel prefetches `next` and advances it by `step`, once per K block and tile.
typedef struct isb_prefetch {
  const int8_t *next;
  size_t step;
} isb_prefetch;

// In the microkernels, `params` are the packed epilogue parameters of the panel (see
// fixed/block.h), and `acc` are aligned rows of nr 32-bit accumulators. With `params` a kernel
// initializes them: int32 to the bias, float32 to +0. With NULL it adds to them. Float terms are
// added by ascending k. A descriptor may be the first field of a larger struct, which its kernels
// reach through `format` or `weights->format`.
struct isb_weight_format {
  size_t nr;          // Output columns in a panel: two vectors.
  size_t kr;          // Values of K that one lane multiplies and adds in one instruction.
  size_t block_size;  // Values of K in a block: kr, or the values that share a scale.
  size_t lhs_block_bytes, rhs_block_bytes;  // The first is at most GEMM_MAX_LHS_BYTES.
  size_t panel_header_bytes;
  // ISOBIT_FLOAT32 multiplies a float32 input. ISOBIT_INT32 multiplies an int8 or uint8 input.
  isobit_dtype accumulator_dtype;
  // If set, `pack_lhs` converts the 8-bit input to this type, which may shift it by 128.
  isobit_dtype packed_lhs_dtype;
  // If set, the microkernels overflow when a K block has two weights of -128 (as int8), and this
  // is the format for such weights.
  const isb_weight_format *overflow_fallback;

  // Returns the bytes of all panels, and of anything that the format keeps after them.
  size_t (*get_packed_size)(const isb_packed_weights *weights);
  // Packs a row of W into a lane of a panel. The panels start zeroed only if n < nr.
  void (*pack_rhs)(const isb_packed_weights *weights, size_t panel, size_t lane,
                   const isb_weight_row *row);
  // Inverts `pack_rhs` for values [first, first + count) of a row. A format with block scales
  // applies them. 8-bit weights, whose scales belong to the epilogue, are returned as stored.
  void (*dequantize_row)(const isb_packed_weights *weights, size_t panel, size_t lane, size_t first,
                         size_t count, void *values);
  // Packs LHS rows [first_row, first_row + row_count), GEMM_LHS_STRIDE bytes apart. A row is the
  // window of one output pixel (im2col); a matrix arrives as a 1x1 window. A format that quantizes
  // the LHS does so here.
  void (*pack_lhs)(const isb_weight_format *format, const isb_images *input, size_t first_row,
                   size_t row_count, void *lhs);

  // Optional. Converts a panel range to `expanded_block_bytes` per K block, such as int8 to int16
  // or 4-bit to float32. The three gemm microkernels then get that as `rhs`, and otherwise get
  // `panel->data`.
  void (*expand_rhs)(const isb_panel *panel, void *rhs);
  size_t expanded_block_bytes;

  // Multiplies `tile_count` tiles of GEMM_MR rows.
  void (*gemm)(const isb_weight_format *format, const void *lhs, size_t tile_count, size_t k_blocks,
               const void *rhs, const int32_t *params, int32_t *acc);
  // Multiplies one row. It uses each weight once, so it reads the panel without expanding it.
  void (*gemv)(const void *lhs, const isb_panel *panel, const int32_t *params, int32_t *acc);
  // Converts output->count rows of accumulators to the output type, and stores them.
  void (*epilogue)(const int32_t *acc, const int32_t *params, const isb_block_output *output);

  // Optional faster variants.

  // `gemm` and `epilogue` in registers, for the whole tiles of output->count rows. Requires all of
  // K, a full panel and, for int32 accumulators, RESCALE_POSITIVE or RESCALE_SIGNED.
  void (*gemm_fused)(const void *lhs, size_t k_blocks, const void *rhs, const int32_t *params,
                     const isb_block_output *output);
  void (*gemm_prefetch)(const void *lhs, size_t tile_count, size_t k_blocks, const void *rhs,
                        const int32_t *params, int32_t *acc, const isb_prefetch *prefetch);
  // `gemv` on all of two panels, into two rows of float32 accumulators that start at +0. Two
  // independent chains of additions hide their latency.
  void (*gemv_two_panels)(const void *lhs, const isb_panel panels[2], int32_t *acc);
};

// The output column of a panel's lane 0.
static inline size_t get_first_column(const isb_packed_weights *weights, size_t panel) {
  return block_first_channel(weights->format->nr, weights->n, panel);
}

// The address of a K block of a panel.
static inline uint8_t *get_panel_block(const isb_packed_weights *weights, size_t panel,
                                       size_t block) {
  return weights->memory + panel * weights->panel_size + weights->format->panel_header_bytes +
         block * weights->format->rhs_block_bytes;
}

// A `get_packed_size` for formats that keep nothing after their panels but over-read padding.
static inline size_t get_padded_panels_size(const isb_packed_weights *weights) {
  return size_add(size_mul(weights->panel_count, weights->panel_size), ISB_OVERREAD_BYTES);
}

// Sums of weight - zero_point over a row of W. Both wrap in 32 bits.
typedef struct isb_weight_sums {
  int32_t all, positive;
} isb_weight_sums;

// Formats with int32 accumulators keep these after their panels, indexed by output column.
static inline isb_weight_sums *get_weight_sums(const isb_packed_weights *weights) {
  return (void *)(weights->memory + weights->panel_count * weights->panel_size);
}

#endif  // ISB_CORE_KERNELS_MATMUL_FORMAT_H_
