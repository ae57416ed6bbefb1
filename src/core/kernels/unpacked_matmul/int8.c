#include "core/kernels/matmul/gemm_i16dot.h"

ISB_INLINE void store_tile(int32_t *to, size_t stride, const sums *tile, size_t height) {
  ISB_UNROLL for (size_t i = 0; i < height; i++) sums_store(to + i * stride, tile[i]);
}

#include "core/kernels/unpacked_matmul/tiles.h"

static void pack_lhs(const void *a, size_t stride, size_t count, size_t k, void *lhs) {
  const size_t whole = k - k % BLOCK;
  for (size_t row = 0; row < count; row++) {
    const int8_t *from = (const int8_t *)a + row * stride;
    int16_t *to = (int16_t *)lhs + row * (GEMM_LHS_STRIDE / sizeof *to);
    ISB_NO_UNROLL for (size_t i = 0; i < whole; i += BLOCK)
        vi16_store(to + i, vi16_load_i8(from + i));
    ISB_NO_UNROLL for (size_t i = whole; i < k; i++) to[i] = (int16_t)from[i];
  }
}

// A K block is two rows of `b`. Their bytes are interleaved, and then widened to int16.
static void pack_rhs(const void *b, size_t stride, size_t k, size_t n, void *panel) {
  int16_t *to = panel;
  ISB_NO_UNROLL for (size_t i = 0; i < k; i += 2, to += (size_t)2 * BLOCK) {
    const int8_t *first = (const int8_t *)b + i * stride;
    const bool has_second = i + 1 < k;
    int8_t padded[2][BLOCK] = {{0}}, interleaved[2 * BLOCK];
    if (n == BLOCK && has_second) {
      memcpy(padded[0], first, BLOCK);
      memcpy(padded[1], first + stride, BLOCK);
    } else {
      memcpy(padded[0], first, n);
      if (has_second) memcpy(padded[1], first + stride, n);
    }
    ISB_UNROLL for (size_t c = 0; c < BLOCK; c++) {
      const size_t index = PLANAR_PAIRS ? c / VLANES * VLANES + c : 2 * c;
      interleaved[index] = padded[0][c];
      interleaved[index + (PLANAR_PAIRS ? VLANES : 1)] = padded[1][c];
    }
    vi16_store(to, vi16_load_i8(interleaved));
    vi16_store(to + BLOCK, vi16_load_i8(interleaved + BLOCK));
  }
}

const isb_unpacked_format MATMUL(unpacked_int8) = {2, BLOCK, pack_lhs, pack_rhs, gemm, NULL};

const isb_unpacked_matmul_kernels ISB_KERNEL_TABLE(unpacked_matmul) = {&MATMUL(unpacked_float32),
                                                                       &MATMUL(unpacked_int8)};
