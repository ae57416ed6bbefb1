// The reduction order, as docs/numerics.md states it.
#ifndef ISOBIT_TESTS_SUPPORT_REDUCTION_REFERENCE_H_
#define ISOBIT_TESTS_SUPPORT_REDUCTION_REFERENCE_H_

#include "support/float_bits.h"

static inline float with_canonical_nan(float x) { return x == x ? x : float_from_bits(0x7FC00000); }

// Sums a[i * stride] for i below `count`, or a[i * stride] * b[i * stride] if `b` is not NULL.
static inline float reference_reduction(const float *a, const float *b, size_t count,
                                        size_t stride) {
  float sums[16] = {0};
  for (size_t i = 0; i < count; i++)
    sums[i % 16] += b ? a[i * stride] * b[i * stride] : a[i * stride];
  for (int half = 8; half > 0; half /= 2) {
    for (int i = 0; i < half; i++) sums[i] += sums[i + half];
  }
  return with_canonical_nan(sums[0]);
}

#endif  // ISOBIT_TESTS_SUPPORT_REDUCTION_REFERENCE_H_
