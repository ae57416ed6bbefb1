// The inner loop of the GEMM microkernels. gemm_loops.h lists what must be defined first.
#ifndef ISB_CORE_KERNELS_MATMUL_GEMM_TILE_H_
#define ISB_CORE_KERNELS_MATMUL_GEMM_TILE_H_

#include "core/kernels/fixed/channels.h"
#include "core/kernels/matmul/kernels.h"

// Accumulates one K block into a tile of `height` rows by two vectors. A 4 x 2 tile is the most
// that V8 keeps in x86 registers beside the operands. V8 issues all loads of an iteration first, so
// unrolling makes it spill.
ISB_INLINE void multiply_k_block(sums *tile, size_t height, const uint8_t *lhs, size_t stride,
                                 const void *weights) {
  const vdot low = vdot_load(weights);
  const vdot high = vdot_load((const int32_t *)weights + VLANES);
  ISB_UNROLL for (size_t i = 0; i < height; i++) {
    const vdot input = vdot_splat(lhs + i * stride);
    tile[i] = (sums){vdot_accumulate(tile[i].low, input, low),
                     vdot_accumulate(tile[i].high, input, high)};
  }
}

// Accumulates `k_blocks` blocks. `prefetch` may be NULL.
ISB_INLINE void multiply_and_prefetch(sums *tile, size_t height, const uint8_t *lhs, size_t stride,
                                      size_t k_blocks, const void *packed, isb_prefetch *prefetch) {
  const int32_t *weights = packed;
  const uint8_t *const end = lhs + k_blocks * sizeof(int32_t);
  ISB_NO_UNROLL
  do {
    if (prefetch) {
      ISB_PREFETCH(prefetch->next);
      prefetch->next += prefetch->step;
    }
    multiply_k_block(tile, height, lhs, stride, weights);
    weights += BLOCK;
    lhs += sizeof(int32_t);
  } while (lhs != end);
}

ISB_INLINE void multiply_tile(sums *tile, size_t height, const uint8_t *lhs, size_t stride,
                              size_t k_blocks, const void *packed) {
  multiply_and_prefetch(tile, height, lhs, stride, k_blocks, packed, NULL);
}

#endif  // ISB_CORE_KERNELS_MATMUL_GEMM_TILE_H_
