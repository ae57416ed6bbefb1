// Each function's definition, in MPFR.
#include <math.h>
#include <mpfr.h>
#include <stdlib.h>

#include "reference.h"

// The hardest case is silu of a subnormal, which misses a tie by one part in 2^150.
enum { PRECISION = 320 };
#define N MPFR_RNDN

typedef int definition(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding);

static int reference_rsqrt(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_sqrt(y, x, N);
  return mpfr_ui_div(y, 1, y, rounding);
}

// Newton's method. From zero it climbs to the root without overshooting, as erf bends away.
static int reference_erfinv(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_nan_p(x) || mpfr_cmpabs_ui(x, 1) >= 0) return mpfr_atanh(y, x, rounding);  // Same poles.
  MPFR_DECL_INIT(step, PRECISION);
  MPFR_DECL_INIT(t, PRECISION);
  MPFR_DECL_INIT(half_root_pi, PRECISION);
  mpfr_const_pi(t, N);
  mpfr_sqrt(t, t, N);
  mpfr_div_ui(half_root_pi, t, 2, N);
  mpfr_mul(y, x, half_root_pi, N);
  while (!mpfr_zero_p(y)) {
    mpfr_erf(step, y, N);
    mpfr_sub(step, step, x, N);
    mpfr_sqr(t, y, N);
    mpfr_exp(t, t, N);
    mpfr_mul(step, step, t, N);
    mpfr_mul(step, step, half_root_pi, N);
    mpfr_sub(y, y, step, N);
    if (mpfr_zero_p(step) || mpfr_get_exp(step) < mpfr_get_exp(y) - PRECISION / 2) break;
  }
  return 0;
}

static int reference_sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_neg(y, x, N);
  mpfr_exp(y, y, N);
  mpfr_add_ui(y, y, 1, N);
  return mpfr_ui_div(y, 1, y, rounding);
}

// e^x can overflow even in MPFR, but by then log(1 + e^x) is x to any precision.
static int reference_softplus(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_exp(y, x, N);
  return mpfr_inf_p(y) ? mpfr_set(y, x, rounding) : mpfr_log1p(y, y, rounding);
}

// x times the gate in `y`. Every gate decays faster than x grows, so -infinity gives -0.
static int gated(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  if (mpfr_inf_p(x) && mpfr_signbit(x)) return mpfr_set_d(y, -0.0, rounding);
  return mpfr_mul(y, y, x, rounding);
}

static int reference_silu(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  reference_sigmoid(y, x, N);
  return gated(y, x, rounding);
}

static int reference_mish(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  reference_softplus(y, x, N);
  mpfr_tanh(y, y, N);
  return gated(y, x, rounding);
}

static int reference_gelu(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_sqrt_ui(y, 2, N);
  mpfr_div(y, x, y, N);
  mpfr_neg(y, y, N);
  mpfr_erfc(y, y, N);
  mpfr_div_ui(y, y, 2, N);
  return gated(y, x, rounding);
}

// (1 + tanh u) / 2 is sigmoid 2u, which does not cancel.
static int reference_gelu_tanh(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  MPFR_DECL_INIT(u, PRECISION);
  mpfr_pow_ui(u, x, 3, N);
  mpfr_mul_ui(u, u, 44715, N);
  mpfr_div_ui(u, u, 1000000, N);
  mpfr_add(u, u, x, N);
  mpfr_const_pi(y, N);
  mpfr_ui_div(y, 8, y, N);
  mpfr_sqrt(y, y, N);
  mpfr_mul(u, u, y, N);
  reference_sigmoid(y, u, N);
  return gated(y, x, rounding);
}

// The division comes last, so that true ties stay ties.
static int reference_hardswish(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t rounding) {
  mpfr_add_ui(y, x, 3, N);
  if (mpfr_sgn(y) < 0) mpfr_set_ui(y, 0, N);
  if (mpfr_cmp_ui(y, 6) > 0) mpfr_set_ui(y, 6, N);
  gated(y, x, N);
  return mpfr_div_ui(y, y, 6, rounding);
}

static void evaluate(isobit_function function, mpfr_ptr y, double x) {
  static definition *const definitions[] = {[ISOBIT_FUNCTION_EXP] = mpfr_exp,
                                            [ISOBIT_FUNCTION_EXPM1] = mpfr_expm1,
                                            [ISOBIT_FUNCTION_LOG] = mpfr_log,
                                            [ISOBIT_FUNCTION_LOG1P] = mpfr_log1p,
                                            [ISOBIT_FUNCTION_RSQRT] = reference_rsqrt,
                                            [ISOBIT_FUNCTION_SIN] = mpfr_sin,
                                            [ISOBIT_FUNCTION_COS] = mpfr_cos,
                                            [ISOBIT_FUNCTION_TAN] = mpfr_tan,
                                            [ISOBIT_FUNCTION_ASIN] = mpfr_asin,
                                            [ISOBIT_FUNCTION_ACOS] = mpfr_acos,
                                            [ISOBIT_FUNCTION_ATAN] = mpfr_atan,
                                            [ISOBIT_FUNCTION_SINH] = mpfr_sinh,
                                            [ISOBIT_FUNCTION_COSH] = mpfr_cosh,
                                            [ISOBIT_FUNCTION_TANH] = mpfr_tanh,
                                            [ISOBIT_FUNCTION_ASINH] = mpfr_asinh,
                                            [ISOBIT_FUNCTION_ACOSH] = mpfr_acosh,
                                            [ISOBIT_FUNCTION_ATANH] = mpfr_atanh,
                                            [ISOBIT_FUNCTION_ERF] = mpfr_erf,
                                            [ISOBIT_FUNCTION_ERFC] = mpfr_erfc,
                                            [ISOBIT_FUNCTION_ERFINV] = reference_erfinv,
                                            [ISOBIT_FUNCTION_SIGMOID] = reference_sigmoid,
                                            [ISOBIT_FUNCTION_SILU] = reference_silu,
                                            [ISOBIT_FUNCTION_SOFTPLUS] = reference_softplus,
                                            [ISOBIT_FUNCTION_MISH] = reference_mish,
                                            [ISOBIT_FUNCTION_GELU] = reference_gelu,
                                            [ISOBIT_FUNCTION_GELU_TANH] = reference_gelu_tanh,
                                            [ISOBIT_FUNCTION_HARDSWISH] = reference_hardswish};
  if ((size_t)function >= ISB_COUNT_OF(definitions) || !definitions[function]) abort();
  MPFR_DECL_INIT(argument, 53);
  mpfr_set_d(argument, x, N);
  definitions[function](y, argument, N);
}

float oracle(isobit_function function, float x) {
  MPFR_DECL_INIT(y, PRECISION);
  evaluate(function, y, x);
  return mpfr_nan_p(y) ? NAN : mpfr_get_flt(y, N);
}

bool oracle_tangent(isobit_function function, double *value, double *slope) {
  MPFR_DECL_INIT(at_zero, PRECISION);
  MPFR_DECL_INIT(rise, PRECISION);
  evaluate(function, at_zero, 0);
  evaluate(function, rise, 0x1p-120);
  mpfr_sub(rise, rise, at_zero, N);
  *value = mpfr_get_d(at_zero, N);
  *slope = mpfr_get_d(rise, N) * 0x1p120;
  return isfinite(*value) && isfinite(*slope);
}
