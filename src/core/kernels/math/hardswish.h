// hardswish, x clamp(x + 3, 0, 6) / 6.
#ifndef ISB_CORE_KERNELS_MATH_HARDSWISH_H_
#define ISB_CORE_KERNELS_MATH_HARDSWISH_H_

#include "core/kernels/math/kernel.h"

static const function_limits hardswish_limits = {SATURATES, -3, -0.0F, INF, INF};

// fast: worst error 2 ULP, at 4.172325e-07.
ISB_INLINE lane_result hardswish_fast(vf32 x) {
  const vf32 t = clamp_min(x, -3);
  const vf32 y = vf32_mul(t, clamp_max(vf32_mul(vf32_add(t, f32(3)), f32(1.0F / 6)), 1));
  return resolve_unless_nan(
      clamp_min(y, -0.375F));  // Rounding errors could undershoot the minimum.
}

// Exact ties are common for inputs with few significant bits, so round_if_certain is not used. f64
// represents those ties exactly, and the sweep shows that it rounds all other inputs correctly.
// 2^-170 replaces the x^2 / 6 term that f64 loses for tiny x, where it breaks ties upwards.
ISB_INLINE lane_result hardswish_exact(vf32 x) {
  const vf32 t = clamp_min(x, -3);
  const vf64 product = vf64_mul(vf64_from_f32(t), vf64_add(vf64_from_f32(clamp_max(t, 3)), f64(3)));
  const vf32 y = vf32_from_f64(vf64_add(vf64_mul(product, f64(1.0 / 6)), f64(0x1p-170)));
  return resolve_unless_nan(vf32_or(y, vf32_sign_bit(x)));
}

// Only NaNs are ever left unresolved.
#define hardswish_precise NULL

#endif  // ISB_CORE_KERNELS_MATH_HARDSWISH_H_
