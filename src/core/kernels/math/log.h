// log and log1p.
//
// With u = 2^n m and m in [sqrt(1/2), sqrt 2), log u = n ln 2 + 2 atanh s, s = (m - 1) / (m + 1).
#ifndef ISB_CORE_KERNELS_MATH_LOG_H_
#define ISB_CORE_KERNELS_MATH_LOG_H_

#include "core/kernels/math/kernel.h"

// n 2^23 for a positive normal u: subtracting it from the bits of u gives the bits of m.
ISB_INLINE vi32 log_exponent32(vf32 u) {
  const vi32 root_half = vi32_splat(0x3F3504F3);
  return vi32_and(vi32_sub(vf32_bits(u), root_half), vi32_splat(-0x800000));
}

ISB_INLINE vf32 remove_exponent32(vf32 u, vi32 exponent) {
  return vf32_from_bits(vi32_sub(vf32_bits(u), exponent));
}

// log(2^n (1 + f)). Since 2s = f - s f, the leading term is the exact f, and the rounded s affects
// only the correction.
ISB_INLINE vf32 log_reduced32(vi32 exponent, vf32 f) {
  const vf32 s = vf32_div(f, vf32_add(f, f32(2)));
  const vf32 z = vf32_mul(s, s);
  const vf32 log_m = vf32_sub(f, vf32_mul(s, vf32_sub(f, vf32_mul(z, POLY32(z, LOG32_P)))));
  return vf32_mul_add(vf32_from_i32(exponent), f32((float)(LN2 * 0x1p-23)), log_m);
}

// log(1 + x) for x in (-1, 2^126]. The rounded 1 + x only picks n; f comes from x itself.
ISB_INLINE vf32 log1p32(vf32 x) {
  const vi32 exponent = log_exponent32(vf32_add(x, f32(1)));
  const vf32 scale = remove_exponent32(f32(1), exponent);
  return log_reduced32(exponent, vf32_mul_add(x, scale, vf32_sub(scale, f32(1))));
}

ISB_INLINE vf64 log_reduced64(vf64 scale, vf64 s) {
  return vf64_mul_add(s, POLY64(vf64_mul(s, s), LOG64_P),
                      vf64_mul(log2_of_scale64(scale), f64(LN2)));
}

ISB_INLINE vf64 log64(vf64 u) {
  const vf64 scale = log_scale64(u);
  return log_reduced64(scale, vf64_div(vf64_sub(u, scale), vf64_add(u, scale)));
}

ISB_INLINE vf64 log1p64(vf64 x) {
  const vf64 scale = log_scale64(vf64_add(x, f64(1)));
  const vf64 difference = vf64_add(x, vf64_sub(f64(1), scale));
  return log_reduced64(scale, vf64_div(difference, vf64_add(x, vf64_add(f64(1), scale))));
}

static const function_limits log_limits = {UNDEFINED, 0, -INF, INF, INF};

// fast: worst error 1 ULP, at 1.1787588e-38.
ISB_INLINE lane_result log_fast(vf32 x) {
  const vi32 exponent = log_exponent32(x);
  const vf32 y = log_reduced32(exponent, vf32_sub(remove_exponent32(x, exponent), f32(1)));
  return (lane_result){y, vmask_and(vf32_ge(x, f32(0x1p-126F)), vf32_lt(x, f32(INF)))};
}

// An infinite x makes s NaN.
ISB_INLINE lane_result log_exact(vf32 x) {
  return resolve_only_where(vf32_gt(x, f32(0)), round_if_certain(log64(vf64_from_f32(x))));
}

static dd log_precise(dd x) { return isb_dd_log(x); }

static const function_limits log1p_limits = {UNDEFINED, -1, -INF, INF, INF};

// The result has the sign of x. Copying it makes log1p(-0) = -0.
ISB_INLINE lane_result finish_log1p(vf32 x, lane_result a) {
  a.value = vf32_or(a.value, vf32_sign_bit(x));
  return resolve_only_where(vf32_gt(x, f32(-1)), a);
}

// fast: worst error 2 ULP, at 0.417971.
ISB_INLINE lane_result log1p_fast(vf32 x) {
  return finish_log1p(x, (lane_result){log1p32(x), vf32_le(x, f32(0x1p126F))});
}

ISB_INLINE lane_result log1p_exact(vf32 x) {
  return finish_log1p(x, round_if_certain(log1p64(vf64_from_f32(x))));
}

static dd log1p_precise(dd x) { return isb_dd_log1p(x); }

#endif  // ISB_CORE_KERNELS_MATH_LOG_H_
