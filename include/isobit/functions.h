// Element-wise functions of float32 arrays, in one call. docs/numerics.md defines each of them.
//
// Every call here allocates nothing and may run on any number of threads at once. The caller's
// rounding mode and flush-to-zero setting change no result, and are the same afterwards.
#ifndef ISOBIT_FUNCTIONS_H_
#define ISOBIT_FUNCTIONS_H_

#include "isobit/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// The functions of one argument. Values run from 1 without gaps.
typedef enum isobit_function {
  ISOBIT_FUNCTION_NONE = 0,
  // These give the same result in every mode.
  ISOBIT_FUNCTION_ABS = 1,
  ISOBIT_FUNCTION_NEG = 2,
  ISOBIT_FUNCTION_SQUARE = 3,
  ISOBIT_FUNCTION_SQRT = 4,
  ISOBIT_FUNCTION_RECIPROCAL = 5,
  ISOBIT_FUNCTION_FLOOR = 6,
  ISOBIT_FUNCTION_CEIL = 7,
  ISOBIT_FUNCTION_TRUNC = 8,
  ISOBIT_FUNCTION_ROUND = 9,  // Ties away from zero.
  ISOBIT_FUNCTION_ROUND_EVEN = 10,
  ISOBIT_FUNCTION_SIGN = 11,         // Keeps a zero's sign.
  ISOBIT_FUNCTION_LOGICAL_NOT = 12,  // 1 for either zero, otherwise 0.
  // Elementary functions.
  ISOBIT_FUNCTION_EXP = 13,
  ISOBIT_FUNCTION_EXPM1 = 14,
  ISOBIT_FUNCTION_LOG = 15,
  ISOBIT_FUNCTION_LOG1P = 16,
  ISOBIT_FUNCTION_RSQRT = 17,
  ISOBIT_FUNCTION_SIN = 18,
  ISOBIT_FUNCTION_COS = 19,
  ISOBIT_FUNCTION_TAN = 20,
  ISOBIT_FUNCTION_ASIN = 21,
  ISOBIT_FUNCTION_ACOS = 22,
  ISOBIT_FUNCTION_ATAN = 23,
  ISOBIT_FUNCTION_SINH = 24,
  ISOBIT_FUNCTION_COSH = 25,
  ISOBIT_FUNCTION_TANH = 26,
  ISOBIT_FUNCTION_ASINH = 27,
  ISOBIT_FUNCTION_ACOSH = 28,
  ISOBIT_FUNCTION_ATANH = 29,
  ISOBIT_FUNCTION_ERF = 30,
  ISOBIT_FUNCTION_ERFC = 31,
  ISOBIT_FUNCTION_ERFINV = 32,
  // Activations.
  ISOBIT_FUNCTION_SIGMOID = 33,
  ISOBIT_FUNCTION_SILU = 34,
  ISOBIT_FUNCTION_SOFTPLUS = 35,
  ISOBIT_FUNCTION_MISH = 36,
  ISOBIT_FUNCTION_GELU = 37,
  ISOBIT_FUNCTION_GELU_TANH = 38,
  ISOBIT_FUNCTION_HARDSWISH = 39
} isobit_function;

// The name in lower case, such as "gelu_tanh". NULL for ISOBIT_FUNCTION_NONE and past the last
// function, which ends a loop over them:
//
//   for (int f = 1; isobit_function_name((isobit_function)f); f++) ...
ISOBIT_API const char *isobit_function_name(isobit_function function);
// The function of that name, or ISOBIT_FUNCTION_NONE.
ISOBIT_API isobit_function isobit_function_named(const char *name);
// Whether ISOBIT_MODE_FAST differs from ISOBIT_MODE_EXACT for this function.
ISOBIT_API bool isobit_function_has_modes(isobit_function function);

// Each mode gives the same bits on every target and in every release.
typedef enum isobit_mode {
  ISOBIT_MODE_EXACT = 0,  // The real-number result, rounded once to nearest, ties to even.
  ISOBIT_MODE_FAST = 1    // Within 4 ULP of that. Below zero, either gelu may be within 2^-22.
} isobit_mode;

// Zeroed fields, like NULL options, mean the defaults.
typedef struct isobit_unary_options {
  size_t size;  // sizeof(isobit_unary_options)
  isobit_mode mode;
  // Reject a finite input that gives NaN or hits a pole, such as log(-1) or reciprocal(0), rather
  // than return IEEE's NaN or infinity. Overflow is never an error.
  bool strict;
} isobit_unary_options;

// The three calls below share these rules. `output` may be `input` itself. With a count of 0 either
// may be NULL. They fail with:
//   ISOBIT_ERROR_NULL      `input` or `output` is NULL
//   ISOBIT_ERROR_OVERLAP   the arrays overlap in any other way
//   ISOBIT_ERROR_OVERFLOW  `count` floats do not fit the address space
//   ISOBIT_ERROR_BACKEND, ISOBIT_ERROR_ARGUMENT  the context is not usable

// output[i] = function(input[i]). Any NaN result is 0x7FC00000, except that abs and neg change only
// the sign bit. Also fails with:
//   ISOBIT_ERROR_ARGUMENT  the function or the mode is unknown
//   ISOBIT_ERROR_DOMAIN    under `strict`; the message names the first bad index
ISOBIT_API isobit_status isobit_unary(const isobit_context *context, isobit_function function,
                                      const float *input, float *output, size_t count,
                                      const isobit_unary_options *options, isobit_error *error);

// output[i] = x < min ? min : x > max ? max : x, so a NaN keeps its bits and -0 survives a bound of
// 0. A bound may be infinite. Also fails with ISOBIT_ERROR_NAN_BOUND or ISOBIT_ERROR_BOUNDS.
ISOBIT_API isobit_status isobit_clamp(const isobit_context *context, const float *input,
                                      float *output, size_t count, float min, float max,
                                      isobit_error *error);

// output[i] is 0 for an infinity or a NaN, and otherwise 1. The arrays may not overlap at all.
ISOBIT_API isobit_status isobit_is_finite(const isobit_context *context, const float *input,
                                          uint8_t *output, size_t count, isobit_error *error);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_FUNCTIONS_H_
