// Double-double functions: range reduction followed by a Taylor series.
#include <stdbool.h>
#include <stddef.h>

#include "core/precise/coefficients.h"
#include "core/precise/precise.h"

static const dd LN2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static const dd TWO_PI = {0x1.921fb54442d18p2, 0x1.1a62633145c07p-52};
static const dd TWO_OVER_ROOT_PI = {0x1.20dd750429b6dp0, 0x1.1ae3a914fed80p-56};

static bool is_negligible(dd term, dd sum) {
  return !(__builtin_fabs(term.high) > __builtin_fabs(sum.high) * 0x1p-100);
}

static double nearest_integer(double a) {
  const double shift = __builtin_copysign(0x1p52, a);
  return __builtin_fabs(a) < 0x1p52 ? a + shift - shift : a;
}

static dd mul_double(dd a, double b) { return isb_dd_mul(a, dd_from_double(b)); }
static dd div_double(dd a, double b) { return isb_dd_div(a, dd_from_double(b)); }

// first (1 + ratio / d(1) + ratio^2 / (d(1) d(2)) + ...), where d(k) = (a k + b) k + c.
static dd sum_series(dd first, dd ratio, int a, int b, int c) {
  dd term = first, sum = first;
  for (int k = 1; !is_negligible(term, sum); k++) {
    term = isb_dd_mul(term, div_double(ratio, (a * k + b) * k + c));
    sum = isb_dd_add(sum, term);
  }
  return sum;
}

// t (1 + z/3 + z^2/5 + ...): atanh t for z = t^2, and atan t for z = -t^2.
static dd arc_series(dd t, dd z) {
  dd sum = t;
  for (int k = 3; !is_negligible(t, sum); k += 2) {
    t = isb_dd_mul(t, z);
    sum = isb_dd_add(sum, div_double(t, k));
  }
  return sum;
}

static dd small_expm1(dd r) { return sum_series(r, r, 0, 1, 1); }

dd isb_dd_exp(dd x) {
  const int n = (int)nearest_integer(x.high / LN2.high);
  double scale = 1;
  for (int i = 0; i < n; i++) scale *= 2;
  for (int i = 0; i > n; i--) scale /= 2;
  return mul_double(dd_one_plus(small_expm1(isb_dd_sub(x, mul_double(LN2, n)))), scale);
}

dd isb_dd_expm1(dd x) {
  return __builtin_fabs(x.high) < 0.5 ? small_expm1(x)
                                      : isb_dd_sub(isb_dd_exp(x), dd_from_double(1));
}

static dd small_log1p(dd f) {
  const dd s = isb_dd_div(f, isb_dd_add(f, dd_from_double(2)));
  return mul_double(arc_series(s, isb_dd_mul(s, s)), 2);
}

dd isb_dd_log(dd x) {
  int n = 0;
  for (; x.high > 1.4; n++) x = dd_half(x);
  for (; x.high < 0.7; n--) x = (dd){x.high * 2, x.low * 2};
  return isb_dd_add(mul_double(LN2, n), small_log1p(isb_dd_sub(x, dd_from_double(1))));
}

dd isb_dd_log1p(dd x) {
  return __builtin_fabs(x.high) < 0.25 ? small_log1p(x) : isb_dd_log(dd_one_plus(x));
}

dd isb_dd_sine(double x, double phase) {
  dd turns = dd_from_double(phase);
  for (size_t i = 0; i < ISB_COUNT_OF(TURN_PIECES); i++) {
    dd product = mul_double(dd_from_double(x), TURN_PIECES[i]);
    product.high -= nearest_integer(product.high);
    turns = isb_dd_add(turns, product);
  }
  const double halves = nearest_integer(2 * turns.high);
  const dd r = isb_dd_mul(isb_dd_sub(turns, dd_from_double(halves / 2)), TWO_PI);
  return sum_series((int)halves % 2 ? dd_neg(r) : r, dd_neg(isb_dd_mul(r, r)), 4, 2, 0);
}

dd isb_dd_atan(dd x) {
  double factor = 1;
  while (__builtin_fabs(x.high) > 0.125) {  // Halve the angle.
    x = isb_dd_div(x, dd_one_plus(isb_dd_sqrt(dd_one_plus(isb_dd_mul(x, x)))));
    factor *= 2;
  }
  return mul_double(arc_series(x, dd_neg(isb_dd_mul(x, x))), factor);
}

static dd erf_derivative(dd x) {
  return isb_dd_mul(TWO_OVER_ROOT_PI, isb_dd_exp(dd_neg(isb_dd_mul(x, x))));
}

dd isb_dd_erf(dd x) {
  return sum_series(isb_dd_mul(x, erf_derivative(x)), mul_double(isb_dd_mul(x, x), 2), 0, 2, 1);
}

dd isb_dd_erfc(dd x) {
  if (x.high < 3) return dd_one_plus(dd_neg(isb_dd_erf(x)));
  // Laplace's continued fraction, from deep enough for 2^-85.
  dd fraction = x;
  for (int k = 12 + (int)(700 / (x.high * x.high)); k > 0; k--) {
    fraction = isb_dd_add(x, isb_dd_div(dd_from_double(k / 2.0), fraction));
  }
  return isb_dd_div(dd_half(erf_derivative(x)), fraction);
}

static double horner(double x, const double *coefficients, size_t count) {
  double sum = 0;
  while (count--) sum = sum * x + coefficients[count];
  return sum;
}

// The vector kernel's estimate, good to 2^-43, and a step of Newton's method.
dd isb_dd_erfinv(dd x) {
  const double w = -isb_dd_log1p(dd_neg(isb_dd_mul(x, x))).high;
  const double square = horner(w, ERFINV64_P, ISB_COUNT_OF(ERFINV64_P)) /
                        horner(w, ERFINV64_Q, ISB_COUNT_OF(ERFINV64_Q));
  const dd y = dd_from_double(x.high * __builtin_sqrt(square));
  return isb_dd_sub(y, isb_dd_div(isb_dd_sub(isb_dd_erf(y), x), erf_derivative(y)));
}
