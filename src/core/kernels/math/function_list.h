// The X-macro list of functions. It generates the library's tables, which JavaScript, the CLI, the
// tests and the sweep query at run time.
//
// To add a function: append its enumerator to isobit/functions.h and its row here, and write its
// kernel. A function with modes also needs a reference in tools/sweep.
#ifndef ISB_CORE_KERNELS_MATH_FUNCTION_LIST_H_
#define ISB_CORE_KERNELS_MATH_FUNCTION_LIST_H_

// PLAIN(name, NAME) for a function whose result is the same in every mode, else MODAL(name, NAME).
// clang-format off
#define ISB_EACH_FUNCTION(PLAIN, MODAL) \
  PLAIN(abs, ABS) \
  PLAIN(neg, NEG) \
  PLAIN(square, SQUARE) \
  PLAIN(sqrt, SQRT) \
  PLAIN(reciprocal, RECIPROCAL) \
  PLAIN(floor, FLOOR) \
  PLAIN(ceil, CEIL) \
  PLAIN(trunc, TRUNC) \
  PLAIN(round, ROUND) \
  PLAIN(round_even, ROUND_EVEN) \
  PLAIN(sign, SIGN) \
  PLAIN(logical_not, LOGICAL_NOT) \
  MODAL(exp, EXP) \
  MODAL(expm1, EXPM1) \
  MODAL(log, LOG) \
  MODAL(log1p, LOG1P) \
  MODAL(rsqrt, RSQRT) \
  MODAL(sin, SIN) \
  MODAL(cos, COS) \
  MODAL(tan, TAN) \
  MODAL(asin, ASIN) \
  MODAL(acos, ACOS) \
  MODAL(atan, ATAN) \
  MODAL(sinh, SINH) \
  MODAL(cosh, COSH) \
  MODAL(tanh, TANH) \
  MODAL(asinh, ASINH) \
  MODAL(acosh, ACOSH) \
  MODAL(atanh, ATANH) \
  MODAL(erf, ERF) \
  MODAL(erfc, ERFC) \
  MODAL(erfinv, ERFINV) \
  MODAL(sigmoid, SIGMOID) \
  MODAL(silu, SILU) \
  MODAL(softplus, SOFTPLUS) \
  MODAL(mish, MISH) \
  MODAL(gelu, GELU) \
  MODAL(gelu_tanh, GELU_TANH) \
  MODAL(hardswish, HARDSWISH)
// clang-format on

#endif  // ISB_CORE_KERNELS_MATH_FUNCTION_LIST_H_
