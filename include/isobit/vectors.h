// Vector maths: broadcasting arithmetic, reductions, dot products, matmul and search.
// docs/vectors.md defines the two summation orders: reduction order and GEMM order.
//
// Throughout this file:
// - Arrays are dense, row-major and aligned for their elements. An empty one may be NULL.
// - Every NaN in a result is 0x7FC00000.
// - An output overlaps no input, unless that is stated.
// - Calls keep no state and may be made from any thread. Only `matmul` and `search` allocate.
// - Besides the errors listed, each call may give ARGUMENT, BACKEND, NULL, OVERFLOW or OVERLAP.
#ifndef ISOBIT_VECTORS_H_
#define ISOBIT_VECTORS_H_

#include "isobit/base.h"
#include "isobit/operators.h"
#include "isobit/session.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each is one operation of IEEE 754. MINIMUM and MAXIMUM put -0 below +0, and give NaN for any NaN.
typedef enum isobit_arithmetic {
  ISOBIT_ARITHMETIC_ADD = 1,
  ISOBIT_ARITHMETIC_SUB = 2,
  ISOBIT_ARITHMETIC_MUL = 3,
  ISOBIT_ARITHMETIC_DIV = 4,
  ISOBIT_ARITHMETIC_MINIMUM = 5,
  ISOBIT_ARITHMETIC_MAXIMUM = 6
} isobit_arithmetic;

// Combines two float32 arrays of up to 8 dimensions, broadcast as in NumPy. A number has rank 0.
// `count` is the output's length. The output may be an input of that length.
//
// Errors: TYPE, SHAPE, LIMIT.
ISOBIT_API isobit_status isobit_binary(const isobit_context *context, isobit_arithmetic operation,
                                       const isobit_value *a, const isobit_value *b, float *output,
                                       size_t count, isobit_error *error);

typedef enum isobit_reduction {
  ISOBIT_REDUCTION_SUM = 1,  // In the reduction order. It is never -0.
  ISOBIT_REDUCTION_MEAN =
      2,                     // That sum, divided by the count as a float. NaN if the axis is empty.
  ISOBIT_REDUCTION_MIN = 3,  // As ISOBIT_ARITHMETIC_MINIMUM. The axis must not be empty.
  ISOBIT_REDUCTION_MAX = 4   // Likewise.
} isobit_reduction;

// Reduces along an axis. The output has the input's shape without that axis. To reduce a whole
// array, give it one dimension.
//
// Errors: AXIS, SHAPE.
ISOBIT_API isobit_status isobit_reduce(const isobit_context *context, isobit_reduction reduction,
                                       const isobit_axis *axis, const float *input, float *output,
                                       isobit_error *error);

// As isobit_reduce, but gives the index of the first NaN, or else of the first largest value. The
// two zeros are equal.
//
// Errors: AXIS, SHAPE if the axis is empty, LIMIT if it is longer than INT32_MAX.
ISOBIT_API isobit_status isobit_arg_max(const isobit_context *context, const isobit_axis *axis,
                                        const float *input, int32_t *indices, isobit_error *error);

// x / sqrt(dot(x, x)) for each vector x along an axis, or x itself if that dot product is 0. The
// output may be the input.
//
// Errors: AXIS.
ISOBIT_API isobit_status isobit_normalize(const isobit_context *context, const isobit_axis *axis,
                                          const float *input, float *output, isobit_error *error);

// For a sum or a dot product whose terms arrive in pieces. Adds a's elements, or their products
// with b's unless that is NULL, to the 16 partial sums of the reduction order. Start with zeros,
// and give every piece but the last a multiple of 16 elements. ISOBIT_REDUCTION_SUM of the partial
// sums then has the bits of one call on the whole.
ISOBIT_API isobit_status isobit_accumulate(const isobit_context *context, const float *a,
                                           const float *b, size_t count, float partial_sums[16],
                                           isobit_error *error);

// The dot product of `vector` with each row of table[rows][length]. For float32 each result is a
// float: the reduction of the rounded products. For int8 it is an int64_t, and exact.
//
// Errors: TYPE.
ISOBIT_API isobit_status isobit_dot(const isobit_context *context, isobit_dtype dtype,
                                    const void *table, size_t rows, size_t length,
                                    const void *vector, void *results, isobit_error *error);

// output[rows][columns] = a[rows][depth] b[depth][columns]. float32 gives floats, summed in GEMM
// order. int8 gives exact int32_t sums, so `depth` is at most 131071.
//
// Errors: TYPE, LIMIT, MEMORY.
ISOBIT_API isobit_status isobit_matmul(const isobit_context *context, isobit_dtype dtype,
                                       const void *a, const void *b, void *output, size_t rows,
                                       size_t depth, size_t columns, isobit_error *error);

typedef struct isobit_match {
  size_t index;  // Of the row.
  double value;  // Its isobit_dot with the query, exactly.
} isobit_match;

// The `k` rows of table[rows][length] that have the largest isobit_dot with `query`, best first. Of
// equal rows the earlier comes first, and NaN comes last.
//
// Errors: TYPE, SHAPE if `k` is above `rows`, MEMORY.
ISOBIT_API isobit_status isobit_search(const isobit_context *context, isobit_dtype dtype,
                                       const void *table, size_t rows, size_t length,
                                       const void *query, isobit_match *matches, size_t k,
                                       isobit_error *error);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_VECTORS_H_
