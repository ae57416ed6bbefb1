// erf, erfc and erfinv.
#ifndef ISB_CORE_KERNELS_MATH_ERF_H_
#define ISB_CORE_KERNELS_MATH_ERF_H_

#include "core/kernels/math/exp_ratio.h"
#include "core/kernels/math/log.h"

static const function_limits erf_limits = {SATURATES, -4, -1, 4, 1};

// erf x = u / sqrt(1 + u^2) for an odd polynomial u. As erf saturates, rounding errors in u have
// less effect on the result, which cannot leave [-1, 1].
// fast: worst error 3 ULP, at 0.0007080138.
ISB_INLINE lane_result erf_fast(vf32 x) {
  const vf32 t = clamp_range(x, erf_limits.low, erf_limits.high);
  const vf32 u = vf32_mul_add(t, POLY32(vf32_mul(t, t), ERF32_P), t);
  return resolve_unless_nan(vf32_div(u, vf32_sqrt(vf32_mul_add(u, u, f32(1)))));
}

ISB_INLINE lane_result erf_exact(vf32 x) {
  const vf64 t = vf64_from_f32(clamp_range(x, erf_limits.low, erf_limits.high)), z = vf64_mul(t, t);
  return round_if_certain(vf64_div(vf64_mul(t, POLY64(z, ERF64_P)), POLY64(z, ERF64_Q)));
}

static dd erf_precise(dd x) { return isb_dd_erf(x); }

static const function_limits erfc_limits = {SATURATES, -4, 2, 10.1F, 0};

// y / 2^32, for y >= 0, without a multiplication, which is slow when it underflows. Adding 2^32 *
// FLT_MIN rounds away the bits that a subnormal result lacks.
ISB_INLINE vf32 scale_down_2p32(vf32 y) {
  const vf32 min_normal = f32(0x1p-94F);
  const vi32 subnormal =
      vi32_sub(vf32_bits(vf32_add(vf32_min(y, min_normal), min_normal)), vf32_bits(min_normal));
  return vf32_from_bits(vi32_max(vi32_sub(vf32_bits(y), vi32_splat(32 << 23)), subnormal));
}

// erfc a = exp(p - a^2) / (1 + 2a), where the rational function p stays below 0.26. An error in a^2
// would be magnified, so a is split into `head`, whose square is exact, and a remainder.
// fast: worst error 4 ULP, at 1.52309.
ISB_INLINE lane_result erfc_fast(vf32 x) {
  const vf32 a = clamp_max(vf32_abs(clamp_min(x, erfc_limits.low)), erfc_limits.high);
  const vf32 head = vf32_and(a, vf32_splat_bits(0xFFFFF000)), square = vf32_mul(head, head);
  const vf32 p = vf32_div(vf32_mul(a, POLY32(a, ERFC32_P)), POLY32(a, ERFC32_Q));
  const vf32 remainder = vf32_mul_add(vf32_sub(head, a), vf32_add(head, a), p);
  const binade b = nearest_binade(vf32_mul(vf32_sub(remainder, square), f32((float)LOG2_E)));
  const vf32 r = vf32_add(vf32_sub(vf32_mul(b.n, f32(-LN2_PIECES[0])), square),
                          vf32_mul_add(b.n, f32(-LN2_PIECES[1]), remainder));
  // One plus a small term has less rounding error than the ratio.
  const vf32 power = vf32_add(vf32_div(vf32_add(r, r), vf32_sub(even_part32(r), r)), f32(1));
  // 2^n itself may be below the normal floats, so the tail is 2^32 times too large until the end.
  const vf32 scale = vf32_from_bits(vi32_add(vf32_bits(b.scale), vi32_splat(32 << 23)));
  const vf32 scaled_tail = vf32_div(vf32_mul(power, scale), vf32_mul_add(a, f32(2), f32(1)));

  const vf32 y =
      vf32_abs(vf32_sub(vf32_keep(vf32_lt(x, f32(0)), f32(2)), scale_down_2p32(scaled_tail)));
  return (lane_result){y, vf32_eq(x, x)};
}

// erfc(factor * x), for |factor * x| up to 10.3. Below zero it is 2 - erfc |factor * x|.
ISB_INLINE vf64 erfc64(double factor, vf32 x) {
  const vf64 a = vf64_mul(vf64_from_f32(vf32_abs(x)), f64(__builtin_fabs(factor)));
  const ratio64 e = exp2_ratio64(vf64_mul(vf64_mul(a, a), f64(-LOG2_E)));
  const vf64 tail = vf64_div(vf64_mul(e.numerator, POLY64(a, ERFC64_P)),
                             vf64_mul(e.denominator, POLY64(a, ERFC64_Q)));
  const vmask negative = factor > 0 ? vf32_lt(x, f32(0)) : vf32_gt(x, f32(0));
  return vf64_abs(vf64_sub(vf64_from_f32(vf32_keep(negative, f32(2))), tail));
}

ISB_INLINE lane_result erfc_exact(vf32 x) {
  return round_if_certain(erfc64(1, clamp_range(x, erfc_limits.low, erfc_limits.high)));
}

static dd erfc_precise(dd x) { return isb_dd_erfc(x); }

static const function_limits erfinv_limits = {UNDEFINED, -1, -INF, 1, INF};

// (erfinv(x) / x)^2 is nearly linear in w = -log(1 - x^2), so one rational function covers it.
// fast: worst error 3 ULP, at 0.9923486.
ISB_INLINE lane_result erfinv_fast(vf32 x) {
  const vf32 gap = vf32_sub(f32(1), vf32_abs(x));
  const vf32 w = vf32_neg(log_fast(vf32_mul_add(gap, vf32_abs(x), gap)).value);
  const vf32 slope = vf32_div(POLY32(w, ERFINV32_P), POLY32(w, ERFINV32_Q));
  const vf32 y = vf32_mul(x, vf32_sqrt(vf32_mul_add(w, slope, f32((float)(PI / 4)))));
  return (lane_result){y, vf32_gt(gap, f32(0))};
}

ISB_INLINE lane_result erfinv_exact(vf32 x) {
  const vf64 wide = vf64_from_f32(x);
  const vf64 w = vf64_abs(log64(vf64_sub(f64(1), vf64_mul(wide, wide))));
  const vf64 y = vf64_mul(wide, vf64_sqrt(vf64_div(POLY64(w, ERFINV64_P), POLY64(w, ERFINV64_Q))));
  return resolve_only_where(vf32_lt(vf32_abs(x), f32(1)), round_if_certain(y));
}

static dd erfinv_precise(dd x) { return isb_dd_erfinv(x); }

#endif  // ISB_CORE_KERNELS_MATH_ERF_H_
