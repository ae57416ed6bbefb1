// Reduction kernels.
#ifndef ISB_CORE_KERNELS_REDUCE_KERNELS_H_
#define ISB_CORE_KERNELS_REDUCE_KERNELS_H_

#include "core/kernels/kernels.h"

enum { ISB_KEY_INDEX_BITS = 23, ISB_MAX_COLUMNS = 128 };

// Sums use the order in sums.h. Minimum and maximum follow IEEE 754: -0 < +0, and NaN propagates.
typedef enum isb_reduction {
  ISB_SUM,
  ISB_SUM_OF_SQUARES,
  ISB_REDUCE_MIN,
  ISB_REDUCE_MAX
} isb_reduction;

// A sequential reduction over a window of pixels. A sum starts at 0, a maximum at -FLT_MAX and a
// minimum at FLT_MAX. Maximum and minimum ignore NaN.
typedef struct isb_float_fold {
  enum { ISB_FOLD_SUM, ISB_FOLD_MAX, ISB_FOLD_MIN } operation;
  size_t rows, columns;
  size_t row_stride, column_stride;  // In floats.
  float divisor;                     // Of a sum.
  float min, max;                    // The result is clamped to these.
  bool keeps_infinity;               // Start a maximum or minimum at infinity instead.
} isb_float_fold;

typedef struct isb_reduce_kernels {
  // Extends [range[0], range[1]], which must contain 0, to include every finite value.
  void (*widen_range)(const float *values, size_t count, float range[2]);
  // Reductions in the order of sums.h. That of `dot` is of the rounded products.
  float (*sum)(const float *x, size_t count);
  float (*dot)(const float *a, const float *b, size_t count);
  // Adds a's elements, or their products with b's unless that is NULL, to the 16 partial sums.
  void (*accumulate)(const float *a, const float *b, size_t count, float *sums);
  int64_t (*dot_i8)(const int8_t *a, const int8_t *b, size_t count);  // Exact.
  // ISB_REDUCE_MIN or ISB_REDUCE_MAX.
  float (*extreme)(isb_reduction reduction, const float *x, size_t count);
  // The index of the first element that equals `target` or is NaN. There must be one.
  size_t (*find)(const float *x, size_t count, float target);
  // The same, down each of up to ISB_MAX_COLUMNS columns. Rows are `stride` floats apart.
  void (*reduce_columns)(isb_reduction reduction, const float *x, size_t rows, size_t stride,
                         float *y, size_t columns);
  void (*find_in_columns)(const float *x, size_t rows, size_t stride, const float *target,
                          int32_t *indices, size_t columns);
  // One row of softmax, before and after the exponentials. If the row has a NaN the maximum may be
  // wrong, which is harmless because all its results are then NaN.
  void (*subtract_max)(const float *input, float *output, size_t count);
  void (*divide_by_sum)(float *values, size_t count);
  // Reduces each of `count` adjacent channels. May read ISB_OVERREAD_BYTES past the end of `x`.
  void (*fold_floats)(const isb_float_fold *fold, const float *x, float *y, size_t count);
  // Sums each row of x[rows][depth] in order, from 0. A NaN is not made canonical.
  void (*sum_rows)(const float *x, size_t rows, size_t depth, float *sums);
  void (*divide_floats)(const float *x, float divisor, float *y, size_t count);
  // For each column of x[rows][columns], the largest key (x ^ flip) << ISB_KEY_INDEX_BITS
  // | ~row, so that the first of equal rows wins. Rows must fit those bits.
  void (*find_max_keys)(const uint8_t *x, uint8_t flip, size_t rows, size_t columns, int32_t *keys);
} isb_reduce_kernels;

ISB_KERNEL_FAMILY(reduce)

#endif  // ISB_CORE_KERNELS_REDUCE_KERNELS_H_
