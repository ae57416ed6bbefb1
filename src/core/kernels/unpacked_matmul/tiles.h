// The loop over tiles. The including file defines what gemm_tile.h needs, and `store_tile`, which
// writes `height` rows of accumulators.
#ifndef ISB_CORE_KERNELS_UNPACKED_MATMUL_TILES_H_
#define ISB_CORE_KERNELS_UNPACKED_MATMUL_TILES_H_

#include "core/kernels/matmul/gemm_tile.h"
#include "core/kernels/unpacked_matmul/kernels.h"

extern const isb_unpacked_format MATMUL(unpacked_float32), MATMUL(unpacked_int8);

ISB_INLINE void multiply_rows(size_t height, const uint8_t *lhs, size_t k_blocks, const void *panel,
                              bool accumulates, int32_t *acc, size_t stride) {
  sums tile[GEMM_MR];
  ISB_UNROLL for (size_t i = 0; i < height; i++) tile[i] = sums_splat(0);
  if (accumulates) {
    ISB_UNROLL for (size_t i = 0; i < height; i++) tile[i] = sums_load(acc + i * stride);
  }
  multiply_tile(tile, height, lhs, GEMM_LHS_STRIDE, k_blocks, panel);
  store_tile(acc, stride, tile, height);
}

static void gemm(const void *lhs, size_t count, size_t k_blocks, const void *panel,
                 bool accumulates, int32_t *acc, size_t stride) {
  const uint8_t *from = lhs;
  ISB_NO_UNROLL for (; count >= GEMM_MR; count -= GEMM_MR) {
    multiply_rows(GEMM_MR, from, k_blocks, panel, accumulates, acc, stride);
    from += (size_t)GEMM_MR * GEMM_LHS_STRIDE;
    acc += GEMM_MR * stride;
  }
  ISB_NO_UNROLL for (; count > 0; count--, from += GEMM_LHS_STRIDE, acc += stride)
      multiply_rows(1, from, k_blocks, panel, accumulates, acc, stride);
}

#endif  // ISB_CORE_KERNELS_UNPACKED_MATMUL_TILES_H_
