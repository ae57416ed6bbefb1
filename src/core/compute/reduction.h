// Reductions along the middle axis of x[outer][length][inner], which give y[outer][inner]. None
// allocates, and `y` does not overlap `x` unless that is stated.
#ifndef ISB_CORE_COMPUTE_REDUCTION_H_
#define ISB_CORE_COMPUTE_REDUCTION_H_

#include "isobit/base.h"

typedef void isb_axis_reduction(const isobit_context *context, const float *x, size_t outer,
                                size_t length, size_t inner, float *y);

// Sums in the order of kernels/reduce/sums.h. An empty axis gives +0, and its mean NaN.
isb_axis_reduction isb_sum_axis, isb_mean_axis;
// IEEE 754's minimum and maximum: -0 is below +0, and any NaN gives NaN. The axis is not empty.
isb_axis_reduction isb_min_axis, isb_max_axis;
// The first NaN or else the first of the largest, where zeros are equal. The axis is not empty.
void isb_arg_max_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                      size_t inner, int32_t *y);
// Here `y` has the shape of `x`, and may be `x`: x / sqrt(dot(x, x)), or x if that dot is 0.
isb_axis_reduction isb_normalize_axis;

// The dot product of `vector` with each row of table[rows][length]. `y` is float for float32
// inputs, and int64 for int8 inputs.
void isb_dot_rows(const isobit_context *context, isobit_dtype dtype, const void *table, size_t rows,
                  size_t length, const void *vector, void *y);

#endif  // ISB_CORE_COMPUTE_REDUCTION_H_
