// Building blocks for functions that have modes. For a function NAME, its file defines:
//
//   NAME_fast     the result in f32 lanes, for ordinary inputs
//   NAME_exact    the result in f64 lanes, accurate to 2^-39, passed through round_if_certain
//   NAME_precise  the result for one input in double-double arithmetic
//   NAME_limits   the values at and beyond the ends of the range that the kernels handle
//
// A kernel may leave lanes unresolved. Those beyond a limit get the limit's value. The others fall
// back from `fast` to `exact`, and from `exact` (about one input in 20,000) to `precise`. So
// kernels handle NaN only by leaving it unresolved. See evaluate.h.
#ifndef ISB_CORE_KERNELS_MATH_KERNEL_H_
#define ISB_CORE_KERNELS_MATH_KERNEL_H_

#include "core/precise/coefficients.h"
#include "core/precise/precise.h"
#include "simd_f64.h"

typedef struct lane_result {
  vf32 value;
  vmask resolved;
} lane_result;

#define INF __builtin_inff()
#define NOT_A_NUMBER __builtin_nanf("")  // 0x7FC00000

// f(low) is at_low and f(high) is at_high. Further out, the function either keeps those values or
// is not defined.
typedef struct function_limits {
  enum { SATURATES, UNDEFINED } beyond;
  float low, at_low, high, at_high;
} function_limits;

ISB_INLINE vf32 f32(float value) { return vf32_splat(value); }
ISB_INLINE vf64 f64(double value) { return vf64_splat(value); }

// Rounds `y`, whose relative error is below 2^-39. A lane is resolved if every number that close to
// it rounds to the same float, which must then be the correctly rounded result.
ISB_INLINE lane_result round_if_certain(vf64 y) {
  const vf32 inner = vf32_from_f64(vf64_mul(y, f64(1 - 0x1p-39)));
  const vf32 outer = vf32_from_f64(vf64_mul(y, f64(1 + 0x1p-39)));
  return (lane_result){inner, vf32_eq(inner, outer)};
}

ISB_INLINE lane_result resolve_unless_nan(vf32 y) { return (lane_result){y, vf32_eq(y, y)}; }

ISB_INLINE lane_result resolve_only_where(vmask valid, lane_result a) {
  return (lane_result){a.value, vmask_and(a.resolved, valid)};
}

// Extends a result for |x| to an odd function of x.
ISB_INLINE lane_result apply_sign(vf32 x, lane_result a) {
  return (lane_result){vf32_xor(a.value, vf32_sign_bit(x)), a.resolved};
}

// These propagate NaN, so that it reaches the result and leaves its lane unresolved.
ISB_INLINE vf32 clamp_max(vf32 x, float limit) { return vf32_min(f32(limit), x); }
ISB_INLINE vf32 clamp_min(vf32 x, float limit) { return vf32_max(f32(limit), x); }
ISB_INLINE vf32 clamp_range(vf32 x, float low, float high) {
  return clamp_max(clamp_min(x, low), high);
}

// a * b + c, with two roundings on every backend.
ISB_INLINE vf32 vf32_mul_add(vf32 a, vf32 b, vf32 c) { return vf32_add(vf32_mul(a, b), c); }

// Horner's rule in x^2 over pairs of terms. The pairs are independent, which halves the dependency
// chain; latency, not throughput, limits a long polynomial's speed.
ISB_INLINE vf32 polynomial32(vf32 x, const float *c, int count) {
  if (count == 3) return vf32_mul_add(vf32_mul_add(x, f32(c[2]), f32(c[1])), x, f32(c[0]));
  const vf32 square = vf32_mul(x, x);
  const int last = (count - 1) / 2 * 2;
  vf32 sum = count % 2 ? f32(c[last]) : vf32_mul_add(x, f32(c[last + 1]), f32(c[last]));
  ISB_UNROLL
  for (int i = last - 2; i >= 0; i -= 2) {
    sum = vf32_mul_add(sum, square, vf32_mul_add(x, f32(c[i + 1]), f32(c[i])));
  }
  return sum;
}

ISB_INLINE vf64 polynomial64(vf64 x, const double *c, int count) {
  const vf64 square = vf64_mul(x, x);
  const int last = (count - 1) / 2 * 2;
  vf64 sum = count % 2 ? f64(c[last]) : vf64_mul_add(x, f64(c[last + 1]), f64(c[last]));
  ISB_UNROLL
  for (int i = last - 2; i >= 0; i -= 2) {
    sum = vf64_mul_add(sum, square, vf64_mul_add(x, f64(c[i + 1]), f64(c[i])));
  }
  return sum;
}

#define POLY32(x, coefficients) polynomial32(x, coefficients, ISB_COUNT_OF(coefficients))
#define POLY64(x, coefficients) polynomial64(x, coefficients, ISB_COUNT_OF(coefficients))

// t + t^3 P(t^2), the shape of most odd functions near zero.
#define ODD_SERIES32(t, coefficients) odd_series32(t, coefficients, ISB_COUNT_OF(coefficients))
ISB_INLINE vf32 odd_series32(vf32 t, const float *coefficients, int count) {
  const vf32 z = vf32_mul(t, t);
  return vf32_mul_add(vf32_mul(t, z), polynomial32(z, coefficients, count), t);
}

static const double PI = 0x1.921fb54442d18p1;
static const double LN2 = 0x1.62e42fefa39efp-1;
static const double LOG2_E = 0x1.71547652b82fep0;

// 2^n, for a positive normal u = 2^n m with m in [sqrt(1/2), sqrt 2).
ISB_INLINE vf64 log_scale64(vf64 u) {
  const vf64 one_less_root_half = vf64_splat_bits(0x3FF0000000000000 - 0x3FE6A09E667F3BCD);
  return vf64_and(vf64_add_bits(u, one_less_root_half), vf64_splat_bits(0x7FF0000000000000));
}

// n, from 2^n. With the exponent of 2^52, one ULP is 1.
ISB_INLINE vf64 log2_of_scale64(vf64 scale) {
  return vf64_sub(vf64_xor(vf64_shift_right(scale, 52), f64(0x1p52)), f64(0x1p52 + 1023));
}

#endif  // ISB_CORE_KERNELS_MATH_KERNEL_H_
