// asin, acos and atan.
#ifndef ISB_CORE_KERNELS_MATH_INVERSE_TRIGONOMETRIC_H_
#define ISB_CORE_KERNELS_MATH_INVERSE_TRIGONOMETRIC_H_

#include "core/kernels/math/kernel.h"

static const float HALF_PI = 0x1.921fb6p0F;

// The angle quarters * pi/2 + factor * asin(t), with t in [0, 1/2].
typedef struct arc {
  vf32 quarters, factor;
} arc;

// Up to 1/2, t is |x|. Beyond, asin |x| = pi/2 - 2 asin t, with t = sqrt((1 - |x|) / 2).
ISB_INLINE vmask is_above_half(vf32 x) { return vf32_gt(vf32_abs(x), f32(0.5F)); }
ISB_INLINE vf32 half_complement(vf32 x) { return vf32_mul_add(vf32_abs(x), f32(-0.5F), f32(0.5F)); }

ISB_INLINE arc asin_arc(vf32 x) {
  const vf32 sign = vf32_sign_bit(x), above_half = vf32_keep(is_above_half(x), f32(1));
  return (arc){vf32_xor(above_half, sign),
               vf32_xor(vf32_mul_add(above_half, f32(-3), f32(1)), sign)};
}

ISB_INLINE arc acos_arc(vf32 x) {
  const arc sine = asin_arc(x);
  return (arc){vf32_sub(f32(1), sine.quarters), vf32_neg(sine.factor)};
}

// Outside [-1, 1] the square root is NaN.
ISB_INLINE lane_result arc32(vf32 x, arc a) {
  const vf32 t = vf32_min(vf32_abs(x), vf32_sqrt(half_complement(x)));
  const vf32 base = vf32_mul(a.quarters, f32(HALF_PI));
  return resolve_unless_nan(vf32_mul_add(a.factor, ODD_SERIES32(t, ASIN32_P), base));
}

ISB_INLINE lane_result arc64(vf32 x, arc a) {
  // z = t^2 exactly, as a product of two floats.
  const vmask above_half = is_above_half(x);
  const vf64 z = vf64_mul(vf64_from_f32(vf32_select(above_half, half_complement(x), x)),
                          vf64_from_f32(vf32_select(above_half, f32(1), x)));
  const vf64 angle = vf64_div(vf64_mul(vf64_sqrt(z), POLY64(z, ASIN64_P)), POLY64(z, ASIN64_Q));
  const vf64 base = vf64_mul(vf64_from_f32(a.quarters), f64(PI / 2));
  return round_if_certain(vf64_mul_add(vf64_from_f32(a.factor), angle, base));
}

static const function_limits asin_limits = {UNDEFINED, -1, -HALF_PI, 1, HALF_PI};

// fast: worst error 2 ULP, at 0.50006104.
ISB_INLINE lane_result asin_fast(vf32 x) { return arc32(x, asin_arc(x)); }
ISB_INLINE lane_result asin_exact(vf32 x) { return arc64(x, asin_arc(x)); }

static dd asin_precise(dd x) {
  const dd cosine = isb_dd_sqrt(dd_one_plus(dd_neg(isb_dd_mul(x, x))));
  return isb_dd_atan(isb_dd_div(x, cosine));
}

static const function_limits acos_limits = {UNDEFINED, -1, 2 * HALF_PI, 1, 0};

// fast: worst error 1 ULP, at 1.589342e-08.
ISB_INLINE lane_result acos_fast(vf32 x) { return arc32(x, acos_arc(x)); }
ISB_INLINE lane_result acos_exact(vf32 x) { return arc64(x, acos_arc(x)); }

static dd acos_precise(dd x) {
  const dd half = isb_dd_atan(isb_dd_sqrt(isb_dd_div(dd_one_plus(dd_neg(x)), dd_one_plus(x))));
  return isb_dd_add(half, half);
}

static const function_limits atan_limits = {SATURATES, -INF, -HALF_PI, INF, HALF_PI};

// Beyond 1, atan a = pi/2 - atan(1 / a).
// fast: worst error 2 ULP, at 1.0001831.
ISB_INLINE lane_result atan_fast(vf32 x) {
  const vf32 a = vf32_abs(x);
  const vf32 t = vf32_min(vf32_div(f32(1), a), a), z = vf32_mul(t, t);
  const vf32 tail = vf32_div(POLY32(z, ATAN32_P), POLY32(z, ATAN32_Q));
  const vf32 angle = vf32_mul_add(vf32_mul(t, z), tail, t);
  const vf32 base = vf32_keep(vf32_gt(a, f32(1)), f32(HALF_PI));
  return apply_sign(x, resolve_unless_nan(vf32_abs(vf32_sub(base, angle))));
}

ISB_INLINE lane_result atan_exact(vf32 x) {
  const vf32 a = vf32_abs(x);
  const vf64 t = vf64_div(vf64_from_f32(clamp_max(a, 1)), vf64_from_f32(clamp_min(a, 1)));
  const vf64 z = vf64_mul(t, t);
  const vf64 angle = vf64_div(vf64_mul(t, POLY64(z, ATAN64_P)), POLY64(z, ATAN64_Q));
  const vf64 quarters = vf64_from_f32(vf32_keep(vf32_gt(a, f32(1)), f32(1)));
  lane_result y = round_if_certain(vf64_mul_add(quarters, f64(-PI / 2), angle));
  y.value = vf32_abs(y.value);
  return apply_sign(x, y);
}

static dd atan_precise(dd x) { return isb_dd_atan(x); }

#endif  // ISB_CORE_KERNELS_MATH_INVERSE_TRIGONOMETRIC_H_
