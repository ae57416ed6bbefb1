// The reduction order. Term i goes to partial sum i mod 16, and each of those starts at +0. Then
// the upper half of the sums is added to the lower half until one is left.
#ifndef ISB_CORE_KERNELS_REDUCE_SUMS_H_
#define ISB_CORE_KERNELS_REDUCE_SUMS_H_

#include "core/base/types.h"
#include "core/kernels/reduce/kernels.h"
#include "simd.h"

enum { PARTIAL_SUMS = 16, SUM_VECTORS = PARTIAL_SUMS / VLANES };

typedef struct partial_sums {
  vf32 vectors[SUM_VECTORS];
} partial_sums;

ISB_INLINE partial_sums zero_partial_sums(void) {
  partial_sums sums;
  ISB_UNROLL for (size_t k = 0; k < SUM_VECTORS; k++) sums.vectors[k] = vf32_zero();
  return sums;
}

// Adds 16 terms: a's elements, or their products with b's.
ISB_INLINE void add_terms(partial_sums *sums, const float *a, const float *b, bool is_dot) {
  ISB_UNROLL for (size_t k = 0; k < SUM_VECTORS; k++) {
    vf32 term = vf32_load(a + k * VLANES);
    if (is_dot) term = vf32_mul(term, vf32_load(b + k * VLANES));
    sums->vectors[k] = vf32_add(sums->vectors[k], term);
  }
}

// Adds `count` terms, and stores the partial sums.
ISB_INLINE void add_all(partial_sums sums, const float *a, const float *b, bool is_dot,
                        size_t count, float *to) {
  const size_t aligned_count = count - count % PARTIAL_SUMS;
  ISB_NO_UNROLL
  for (size_t i = 0; i < aligned_count; i += PARTIAL_SUMS) add_terms(&sums, a + i, b + i, is_dot);
  ISB_UNROLL for (size_t k = 0; k < SUM_VECTORS; k++) vf32_store(to + k * VLANES, sums.vectors[k]);
  ISB_NO_UNROLL
  for (size_t i = aligned_count; i < count; i++)
    to[i - aligned_count] += is_dot ? a[i] * b[i] : a[i];
}

ISB_INLINE float combine_partial_sums(const float sums[PARTIAL_SUMS]) {
  float eighths[8];
  ISB_UNROLL for (int j = 0; j < 8; j++) eighths[j] = sums[j] + sums[j + 8];
  return canonical(((eighths[0] + eighths[4]) + (eighths[2] + eighths[6])) +
                   ((eighths[1] + eighths[5]) + (eighths[3] + eighths[7])));
}

static float sum_floats(const float *x, size_t count) {
  float sums[PARTIAL_SUMS];
  add_all(zero_partial_sums(), x, x, false, count, sums);
  return combine_partial_sums(sums);
}

static float dot_floats(const float *a, const float *b, size_t count) {
  float sums[PARTIAL_SUMS];
  add_all(zero_partial_sums(), a, b, true, count, sums);
  return combine_partial_sums(sums);
}

static void accumulate(const float *a, const float *b, size_t count, float *sums) {
  partial_sums start;
  ISB_UNROLL for (size_t k = 0; k < SUM_VECTORS; k++) start.vectors[k] =
      vf32_load(sums + k * VLANES);
  if (b) {
    add_all(start, a, b, true, count, sums);
  } else {
    add_all(start, a, a, false, count, sums);
  }
  for (size_t i = 0; i < PARTIAL_SUMS; i += VLANES)
    vf32_store(sums + i, vf32_canonical(vf32_load(sums + i)));
}

#endif  // ISB_CORE_KERNELS_REDUCE_SUMS_H_
