// The weight formats of a backend, and the Winograd and Strassen kernels.
#ifndef ISB_CORE_KERNELS_MATMUL_KERNELS_H_
#define ISB_CORE_KERNELS_MATMUL_KERNELS_H_

#include "core/kernels/matmul/format.h"

enum {
  WINOGRAD_POINTS = 16,
  STRASSEN_PRODUCTS = 7,
  STRASSEN_MAX_MC = 128,
  // The LHS factors are packed in GEMM_MR long rows, tile after tile. Together they hold seven
  // quadrants of STRASSEN_MAX_MC x 1536 values, as int16.
  STRASSEN_LHS_ROW_BYTES = STRASSEN_PRODUCTS * (STRASSEN_MAX_MC * 1536 / 4) * 2 / GEMM_MR,
  // An odd number of cache lines, and about a quarter of a page more than a whole number of pages.
  STRASSEN_LHS_STRIDE = STRASSEN_LHS_ROW_BYTES + 17 * ISB_CACHE_LINE
};

// Strassen's method splits M into two halves of whole tiles. Returns the rows of each.
static inline size_t get_strassen_half_m(size_t m) {
  return size_round_up(m, (size_t)2 * GEMM_MR) / 2;
}

// The bytes between the points of a transformed panel. The extra cache line keeps the points from
// all mapping to one cache set.
static inline size_t get_winograd_point_stride(size_t channels, size_t nr) {
  return channels * nr * sizeof(int16_t) + ISB_CACHE_LINE;
}

typedef struct isb_matmul_kernels {
  // A float32 input times weights of these types.
  const isb_weight_format *float32, *float16;
  // A float32 input times 8-bit weights, which are dequantized with weights->quantization.
  const isb_weight_format *weight_only_8bit;
  // An 8-bit input times 8-bit weights, on the int16 dot product. The first requires symmetric
  // weights: a zero point of 0 for int8, or 128 for uint8.
  const isb_weight_format *i16dot, *i16dot_asymmetric;
  // Returns this CPU's int8 dot product format for symmetric weights, or else `i16dot`.
  const isb_weight_format *(*get_fastest_symmetric)(void);

  // The rest requires one of the two i16dot formats.

  // Transforms a panel of 3x3 taps, with an even channel count, into 16 points of int16.
  void (*winograd_pack_rhs)(const isb_panel *panel, void *rhs);
  // Transforms the 4x4 input pixels of a tile into an LHS row. Each point's channels are padded to
  // a multiple of nr.
  void (*winograd_pack_lhs)(const isb_images *images, const uint8_t *const *pixels, void *lhs);
  // Computes output->count tiles, and reads LHS rows in multiples of GEMM_MR. Tile i starts
  // tile_offsets[i] bytes after output->data. Requires n >= nr.
  void (*winograd)(const isb_images *images, const void *lhs, size_t stride,
                   const size_t *tile_offsets, const int32_t *rhs, const int32_t *params,
                   const isb_block_output *output);

  // These compute the seven LHS factors of pointwise pixels, and the seven RHS factors of two
  // panels. They require k / 2 to be a multiple of nr.
  void (*strassen_pack_lhs)(const isb_images *images, size_t first_row, size_t row_count,
                            void *lhs);
  void (*strassen_pack_rhs)(const isb_panel panels[2], void *rhs);
  // Multiplies factors of `k_blocks` each. `acc` holds 7 * half_m rows. On return it starts with
  // 2 * half_m rows for the panel of `params`, followed by as many for the next panel.
  void (*strassen)(const void *lhs, size_t half_m, size_t k_blocks, const int32_t *rhs,
                   const int32_t *params, int32_t *acc);
} isb_matmul_kernels;

ISB_KERNEL_FAMILY(matmul)

#endif  // ISB_CORE_KERNELS_MATMUL_KERNELS_H_
