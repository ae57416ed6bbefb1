// Exact dot products of int8.
#ifndef ISB_CORE_KERNELS_REDUCE_DOT_QUANTIZED_H_
#define ISB_CORE_KERNELS_REDUCE_DOT_QUANTIZED_H_

#include "core/kernels/reduce/kernels.h"
#include "simd_i16.h"

ISB_INLINE vpair load_i8_pairs(const int8_t *from) { return vpair_as_stored(vi16_load_i8(from)); }

// `count` must be small enough for the sum to fit an int32.
static int32_t dot_i8_chunk(const int8_t *a, const int8_t *b, size_t count) {
  enum { ACCUMULATORS = 4, WIDTH = ACCUMULATORS * BLOCK };
  vi32 sums[ACCUMULATORS] = {vi32_zero(), vi32_zero(), vi32_zero(), vi32_zero()};
  ISB_NO_UNROLL for (; count >= WIDTH; count -= WIDTH) {
    ISB_UNROLL for (size_t k = 0; k < ACCUMULATORS; k++, a += BLOCK, b += BLOCK) {
      sums[k] = vi32_dot(sums[k], load_i8_pairs(a), load_i8_pairs(b));
    }
  }
  vi32 sum = vi32_add(vi32_add(sums[0], sums[1]), vi32_add(sums[2], sums[3]));
  ISB_NO_UNROLL for (; count >= BLOCK; count -= BLOCK, a += BLOCK, b += BLOCK) {
    sum = vi32_dot(sum, load_i8_pairs(a), load_i8_pairs(b));
  }
  int32_t lanes[VLANES], total = 0;
  vi32_store(lanes, sum);
  ISB_UNROLL for (size_t i = 0; i < VLANES; i++) total += lanes[i];
  ISB_NO_UNROLL for (size_t i = 0; i < count; i++) total += a[i] * b[i];
  return total;
}

static int64_t dot_i8(const int8_t *a, const int8_t *b, size_t count) {
  enum { CHUNK = 1 << 16 };
  int64_t total = 0;
  for (size_t i = 0; i < count; i += CHUNK)
    total += dot_i8_chunk(a + i, b + i, size_min(CHUNK, count - i));
  return total;
}

#endif  // ISB_CORE_KERNELS_REDUCE_DOT_QUANTIZED_H_
