// Reductions down columns. The 16 partial results of sums.h are rows here.
#ifndef ISB_CORE_KERNELS_REDUCE_COLUMNS_H_
#define ISB_CORE_KERNELS_REDUCE_COLUMNS_H_

#include "core/kernels/reduce/extremes.h"

ISB_INLINE vf32 combine(isb_reduction reduction, vf32 partial, vf32 x) {
  if (reduction == ISB_SUM) return vf32_add(partial, x);
  if (reduction == ISB_SUM_OF_SQUARES) return vf32_add(partial, vf32_mul(x, x));
  const vf32 flip = get_sign_mask(reduction);
  return vf32_xor(vf32_ieee_min(vf32_xor(partial, flip), vf32_xor(x, flip)), flip);
}

// Tail elements are splatted and processed one at a time.
static ISB_NOINLINE void combine_into(isb_reduction reduction, float *partials, const float *x,
                                      size_t count) {
  const size_t aligned_count = count - count % VLANES;
  ISB_NO_UNROLL for (size_t i = 0; i < aligned_count; i += VLANES) {
    vf32_store(partials + i, combine(reduction, vf32_load(partials + i), vf32_load(x + i)));
  }
  ISB_NO_UNROLL for (size_t i = aligned_count; i < count; i++) {
    float lanes[VLANES];
    vf32_store(lanes, combine(reduction, vf32_splat(partials[i]), vf32_splat(x[i])));
    partials[i] = lanes[0];
  }
}

// Partial results without any term are skipped. A sum that starts at +0 is never -0, so adding +0
// to it would change nothing.
static void reduce_columns(isb_reduction reduction, const float *x, size_t rows, size_t stride,
                           float *y, size_t columns) {
  _Alignas(ISB_WIDEST_VECTOR) float partials[PARTIAL_SUMS * ISB_MAX_COLUMNS];
  size_t used = size_min(size_max(rows, 1), PARTIAL_SUMS);
  const vf32 start = reduction < ISB_REDUCE_MIN
                         ? vf32_zero()
                         : vf32_xor(vf32_splat(__builtin_inff()), get_sign_mask(reduction));
  ISB_NO_UNROLL for (size_t i = 0; i < used * columns; i += VLANES) vf32_store(partials + i, start);
  // Contiguous rows are processed 16 at a time, which fills the vectors however narrow a row is.
  const size_t step = stride == columns ? PARTIAL_SUMS : 1;
  for (size_t row = 0; row < rows; row += step) {
    combine_into(reduction, partials + row % PARTIAL_SUMS * columns, x + row * stride,
                 size_min(step, rows - row) * columns);
  }
  if (reduction == ISB_SUM_OF_SQUARES) reduction = ISB_SUM;
  ISB_NO_UNROLL for (size_t half = PARTIAL_SUMS / 2; half > 0; half /= 2) {
    if (used <= half) continue;
    combine_into(reduction, partials, partials + half * columns, (used - half) * columns);
    used = half;
  }
  ISB_NO_UNROLL for (size_t i = 0; i < columns; i += VLANES) {
    vf32_store(partials + i, vf32_canonical(vf32_load(partials + i)));
  }
  __builtin_memcpy(y, partials, columns * sizeof *y);
}

#endif  // ISB_CORE_KERNELS_REDUCE_COLUMNS_H_
