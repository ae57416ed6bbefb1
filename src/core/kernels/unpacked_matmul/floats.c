#include "core/kernels/matmul/gemm_floats.h"

ISB_INLINE void store_tile(int32_t *to, size_t stride, const sums *tile, size_t height) {
  store_canonical_tile((int8_t *)to, stride * sizeof *to, tile, height);
}

#include "core/kernels/unpacked_matmul/tiles.h"

static void pack_rhs(const void *b, size_t stride, size_t k, size_t n, void *panel) {
  const char *from = b;
  float *to = panel;
  if (n < BLOCK) memset(to, 0, k * BLOCK * sizeof *to);
  ISB_NO_UNROLL for (size_t i = 0; i < k; i++, to += BLOCK, from += stride * sizeof *to) {
    if (n == BLOCK) {
      ISB_UNROLL for (size_t c = 0; c < BLOCK; c += VLANES)
          memcpy(to + c, from + c * sizeof *to, VLANES * sizeof *to);
    } else {
      copy_part_of_block((int8_t *)to, from, n, sizeof *to);
    }
  }
}

// Accumulates in `y`, so that `b` is read sequentially.
static void gemv(const void *a, const void *b, size_t stride, size_t k, size_t n, void *y) {
  int32_t *const first = memset(y, 0, n * sizeof *first), *const end = first + n;
  ISB_NO_UNROLL for (size_t i = 0; i < k; i++) {
    float value;
    memcpy(&value, (const char *)a + i * sizeof value, sizeof value);
    const vf32 factor = vf32_splat(value);
    const char *from = (const char *)b + i * stride * sizeof value;
    ISB_NO_UNROLL for (int32_t *to = first; to != end; to += BLOCK, from += 2 * sizeof factor) {
      vf32 low, high;
      memcpy(&low, from, sizeof low);
      memcpy(&high, from + sizeof low, sizeof high);
      const sums sum = sums_load(to);
      sums_store(to,
                 (sums){add_product(sum.low, factor, low), add_product(sum.high, factor, high)});
    }
  }
  ISB_NO_UNROLL for (int32_t *to = first; to != end; to += BLOCK)
      store_tile(to, 0, (const sums[]){sums_load(to)}, 1);
}

const isb_unpacked_format MATMUL(unpacked_float32) = {1, BLOCK, NULL, pack_rhs, gemm, gemv};
