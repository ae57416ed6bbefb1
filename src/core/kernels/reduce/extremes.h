// The minimum or maximum of float32 values, and its index.
#ifndef ISB_CORE_KERNELS_REDUCE_EXTREMES_H_
#define ISB_CORE_KERNELS_REDUCE_EXTREMES_H_

#include "core/kernels/reduce/sums.h"

// max(x) is computed as -min(-x).
ISB_INLINE vf32 get_sign_mask(isb_reduction reduction) {
  return vf32_splat(reduction == ISB_REDUCE_MAX ? -0.0F : 0.0F);
}

// count >= 1. Reading an element twice is harmless, so the last block overlaps the previous one.
static float extreme(isb_reduction reduction, const float *x, size_t count) {
  enum { ACCUMULATORS = 4, WIDTH = ACCUMULATORS * VLANES };
  const vf32 flip = get_sign_mask(reduction);
  vf32 minimum = vf32_splat(__builtin_inff());
  float lanes[VLANES];
  if (count >= WIDTH) {
    vf32 partials[ACCUMULATORS] = {minimum, minimum, minimum, minimum};
    ISB_NO_UNROLL for (size_t i = 0; i < count; i += WIDTH) {
      const float *block = x + size_min(i, count - WIDTH);
      ISB_UNROLL for (size_t k = 0; k < ACCUMULATORS; k++) {
        partials[k] = vf32_ieee_min(partials[k], vf32_xor(vf32_load(block + k * VLANES), flip));
      }
    }
    ISB_UNROLL for (size_t k = 0; k < ACCUMULATORS; k++) minimum =
        vf32_ieee_min(minimum, partials[k]);
    vf32_store(lanes, vf32_xor(minimum, flip));
    x = lanes;
    count = VLANES;
  }
  ISB_NO_UNROLL
  for (size_t i = 0; i < count; i++)
    minimum = vf32_ieee_min(minimum, vf32_xor(vf32_splat(x[i]), flip));
  vf32_store(lanes, vf32_xor(minimum, flip));
  return canonical(lanes[0]);
}

ISB_INLINE vmask matches(vf32 x, vf32 target) {
  return vmask_or(vf32_eq(x, target), vf32_is_nan(x));
}
ISB_INLINE bool is_match(float x, float target) { return x == target || x != x; }

static size_t find(const float *x, size_t count, float target) {
  size_t i = 0;
  while (count - i > VLANES && !vmask_any(matches(vf32_load(x + i), vf32_splat(target))))
    i += VLANES;
  while (!is_match(x[i], target)) i++;
  return i;
}

// Iterates from the last row to the first, so that the first match wins.
static void find_in_columns(const float *x, size_t rows, size_t stride, const float *target,
                            int32_t *indices, size_t columns) {
  const size_t aligned_count = columns - columns % VLANES;
  for (size_t row = rows; row-- > 0;) {
    const float *values = x + row * stride;
    ISB_NO_UNROLL for (size_t i = 0; i < aligned_count; i += VLANES) {
      vi32_store(indices + i, vi32_select(matches(vf32_load(values + i), vf32_load(target + i)),
                                          vi32_splat((int32_t)row), vi32_load(indices + i)));
    }
    ISB_NO_UNROLL for (size_t i = aligned_count; i < columns; i++) {
      if (is_match(values[i], target[i])) indices[i] = (int32_t)row;
    }
  }
}

#endif  // ISB_CORE_KERNELS_REDUCE_EXTREMES_H_
