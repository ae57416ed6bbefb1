// What the operator library's tests share: seeded inputs, naive references and comparisons.
#ifndef ISOBIT_TESTS_SUPPORT_OPERATOR_CHECKS_H_
#define ISOBIT_TESTS_SUPPORT_OPERATOR_CHECKS_H_

#include "check.h"
#include "isobit/operators.h"
#include "support/counted_heap.h"

// A failure shows the first element that differs.
#define CHECK_SAME(dtype, actual, expected, count) \
  check_same(__FILE__, __LINE__, dtype, actual, expected, count)
void check_same(const char *file, int line, isobit_dtype dtype, const void *actual,
                const void *expected, size_t count);

// Guarded buffers, placed at random next to the leading or the trailing guard page.
void *random_bytes(size_t size);
// Mostly within 8 of zero, with some halves, zeros, infinities, NaNs and subnormals.
float *random_floats(size_t count);
void *copy_of(const void *bytes, size_t size);

size_t random_size(size_t min, size_t max);
isobit_dtype random_8bit_dtype(void);
// One in four scales is a power of two, which makes ties, and some are extreme.
isobit_encoding random_encoding(isobit_dtype dtype);

// Naive implementations of the documented formulas, with libm. 8-bit values are passed as raw
// bytes.
uint8_t naive_quantize(float x, isobit_encoding to, isobit_rounding rounding);
float naive_dequantize(uint8_t byte, isobit_encoding from);
uint8_t naive_requantize(uint8_t byte, isobit_encoding from, isobit_encoding to);

#endif  // ISOBIT_TESTS_SUPPORT_OPERATOR_CHECKS_H_
