// Float reductions that accumulate sequentially, as TensorFlow Lite's reference kernels do. Each
// lane therefore holds a different output.
#ifndef ISB_CORE_KERNELS_REDUCE_IN_ORDER_H_
#define ISB_CORE_KERNELS_REDUCE_IN_ORDER_H_

#include <float.h>

#include "core/kernels/reduce/kernels.h"
#include "simd.h"

// Each addition depends on the previous one, so use this many independent accumulators.
enum { ACCUMULATORS = 4 };

// min(x) is computed as -max(-x).
ISB_INLINE void fold_vectors(const isb_float_fold *fold, bool is_sum, size_t vectors,
                             const float *x, float *y, size_t count) {
  const vf32 flip = vf32_splat(fold->operation == ISB_FOLD_MIN ? -0.0F : 0.0F);
  vf32 results[ACCUMULATORS];
  const float lowest = fold->keeps_infinity ? -__builtin_inff() : -FLT_MAX;
  ISB_UNROLL for (size_t k = 0; k < vectors; k++) results[k] = vf32_splat(is_sum ? 0 : lowest);
  for (size_t row = 0; row < fold->rows; row++) {
    const float *pixel = x + row * fold->row_stride;
    for (size_t i = 0; i < fold->columns; i++, pixel += fold->column_stride) {
      ISB_UNROLL for (size_t k = 0; k < vectors; k++) {
        const vf32 value = vf32_load(pixel + k * VLANES);
        results[k] =
            is_sum ? vf32_add(results[k], value) : vf32_max(vf32_xor(value, flip), results[k]);
      }
    }
  }
  ISB_UNROLL for (size_t k = 0; k < vectors; k++) {
    vf32 result =
        is_sum ? vf32_div(results[k], vf32_splat(fold->divisor)) : vf32_xor(results[k], flip);
    result = vf32_canonical(vf32_clamp(result, vf32_splat(fold->min), vf32_splat(fold->max)));
    if (vectors == 1 && count < VLANES) {
      vf32_store_partial(y, result, count);
    } else {
      vf32_store(y + k * VLANES, result);
    }
  }
}

ISB_INLINE void fold_channels(const isb_float_fold *fold, bool is_sum, const float *x, float *y,
                              size_t count) {
  const size_t block = (size_t)ACCUMULATORS * VLANES;
  size_t i = 0;
  for (; i + block <= count; i += block)
    fold_vectors(fold, is_sum, ACCUMULATORS, x + i, y + i, block);
  for (; i < count; i += VLANES) fold_vectors(fold, is_sum, 1, x + i, y + i, count - i);
}

static void fold_floats(const isb_float_fold *fold, const float *x, float *y, size_t count) {
  if (fold->operation == ISB_FOLD_SUM) {
    fold_channels(fold, true, x, y, count);
  } else {
    fold_channels(fold, false, x, y, count);
  }
}

static void divide_floats(const float *x, float divisor, float *y, size_t count) {
  const size_t aligned_count = count - count % VLANES;
  for (size_t i = 0; i < aligned_count; i += VLANES)
    vf32_store(y + i, vf32_canonical(vf32_div(vf32_load(x + i), vf32_splat(divisor))));
  ISB_NO_UNROLL for (size_t i = aligned_count; i < count; i++) {
    const float quotient = x[i] / divisor;
    y[i] = quotient == quotient ? quotient : __builtin_nanf("");
  }
}

static void sum_rows(const float *x, size_t rows, size_t depth, float *sums) {
  for (size_t first = 0; first < rows; first += ACCUMULATORS) {
    // Accumulators past the end repeat the last row.
    size_t row_indices[ACCUMULATORS];
    float totals[ACCUMULATORS] = {0};
    ISB_UNROLL for (size_t k = 0; k < ACCUMULATORS; k++) row_indices[k] =
        size_min(first + k, rows - 1);
    ISB_NO_UNROLL for (size_t i = 0; i < depth; i++) {
      ISB_UNROLL for (size_t k = 0; k < ACCUMULATORS; k++) totals[k] +=
          x[row_indices[k] * depth + i];
    }
    ISB_UNROLL for (size_t k = 0; k < ACCUMULATORS; k++) sums[row_indices[k]] = totals[k];
  }
}

#endif  // ISB_CORE_KERNELS_REDUCE_IN_ORDER_H_
