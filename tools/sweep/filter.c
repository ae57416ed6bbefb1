// Quick references: SLEEF's double-precision functions, and the C library's exact float ones.
#include <math.h>
#include <sleef.h>
#include <stdlib.h>

#include "reference.h"

#ifdef __AVX__
enum { WIDTH = 4 };
#define SLEEF(name, ulps) (doubles) Sleef_##name##d4_u##ulps
#else
enum { WIDTH = 2 };
#define SLEEF(name, ulps) (doubles) Sleef_##name##d2_u##ulps
#endif

typedef double doubles __attribute__((vector_size(8 * WIDTH)));
typedef int64_t mask_vector __attribute__((vector_size(8 * WIDTH)));

static doubles all(double value) { return value - (doubles){0}; }
static doubles choose(mask_vector test, doubles a, doubles b) {
  return (doubles)((test & (mask_vector)a) | (~test & (mask_vector)b));
}
static doubles abs_vector(doubles x) { return choose(x < 0, -x, x); }
static doubles root(doubles x) {
  for (int i = 0; i < WIDTH; i++) x[i] = sqrt(x[i]);
  return x;
}

static doubles exponential(doubles x) { return SLEEF(exp, 10)(x); }
static doubles sigmoid(doubles x) { return 1 / (1 + exponential(-x)); }
static doubles softplus(doubles x) {
  return choose(x > 0, x, all(0)) + SLEEF(log1p, 10)(exponential(-abs_vector(x)));
}

// Winitzki's estimate, then two steps of Halley's method. Near 1, erfc keeps the residual accurate.
static doubles erfinv(doubles x, bool near_one) {
  const doubles a = abs_vector(x), w = -SLEEF(log1p, 10)(-a * a), t = 4.3308 - w / 2;
  doubles y = root(w / 0.147 / (root(t * t + w / 0.147) + t));
  for (int i = 0; i < 2; i++) {
    const doubles residual = near_one ? (1 - a) - SLEEF(erfc, 15)(y) : SLEEF(erf, 10)(y) - a;
    const doubles step = residual * exponential(y * y) * 0.88622692545275801365;
    y -= step / (1 + y * step);
  }
  return choose(x < 0, -y, y);
}

static doubles evaluate_sleef(isobit_function function, doubles x) {
  switch (function) {
    // clang-format off
    case ISOBIT_FUNCTION_EXP: return exponential(x);
    case ISOBIT_FUNCTION_EXPM1: return SLEEF(expm1, 10)(x);
    case ISOBIT_FUNCTION_LOG: return SLEEF(log, 35)(x);
    case ISOBIT_FUNCTION_LOG1P: return SLEEF(log1p, 10)(x);
    case ISOBIT_FUNCTION_RSQRT: return 1 / root(x);
    case ISOBIT_FUNCTION_SIN: return SLEEF(sin, 35)(x);
    case ISOBIT_FUNCTION_COS: return SLEEF(cos, 35)(x);
    case ISOBIT_FUNCTION_TAN: return SLEEF(tan, 35)(x);
    case ISOBIT_FUNCTION_ASIN: return SLEEF(asin, 35)(x);
    case ISOBIT_FUNCTION_ACOS: return SLEEF(acos, 35)(x);
    case ISOBIT_FUNCTION_ATAN: return SLEEF(atan, 35)(x);
    case ISOBIT_FUNCTION_SINH: return SLEEF(sinh, 35)(x);
    case ISOBIT_FUNCTION_COSH: return SLEEF(cosh, 35)(x);
    case ISOBIT_FUNCTION_TANH: return SLEEF(tanh, 35)(x);
    case ISOBIT_FUNCTION_ASINH: return SLEEF(asinh, 10)(x);
    case ISOBIT_FUNCTION_ACOSH: return SLEEF(acosh, 10)(x);
    case ISOBIT_FUNCTION_ATANH: return SLEEF(atanh, 10)(x);
    case ISOBIT_FUNCTION_ERF: return SLEEF(erf, 10)(x);
    case ISOBIT_FUNCTION_ERFC: return SLEEF(erfc, 15)(x);
    case ISOBIT_FUNCTION_ERFINV: return erfinv(x, fabs(x[0]) > 0.5);
    case ISOBIT_FUNCTION_SIGMOID: return sigmoid(x);
    case ISOBIT_FUNCTION_SILU: return x * sigmoid(x);
    case ISOBIT_FUNCTION_SOFTPLUS: return softplus(x);
    case ISOBIT_FUNCTION_MISH: return x * SLEEF(tanh, 35)(softplus(x));
    case ISOBIT_FUNCTION_GELU: return x / 2 * SLEEF(erfc, 15)(-x * sqrt(0.5));
    case ISOBIT_FUNCTION_GELU_TANH: return x * sigmoid(1.5957691216057307118 * (x + 0.044715 * x * x * x));
    case ISOBIT_FUNCTION_HARDSWISH: return x * choose(x < -3, all(0), choose(x > 3, all(6), x + 3)) / 6;
    default: abort();
      // clang-format on
  }
}

void filter(isobit_function function, const batch *x, double *y) {
  for (size_t i = 0; i < BATCH; i++) y[i] = x->values[i];
  for (size_t i = 0; i < BATCH; i += WIDTH) {
    doubles v;
    memcpy(&v, y + i, sizeof v);
    v = evaluate_sleef(function, v);
    memcpy(y + i, &v, sizeof v);
  }
}
