// rsqrt, by a true square root and a true division: estimate instructions differ between CPUs.
#ifndef ISB_CORE_KERNELS_MATH_RSQRT_H_
#define ISB_CORE_KERNELS_MATH_RSQRT_H_

#include "core/kernels/math/kernel.h"

static const function_limits rsqrt_limits = {UNDEFINED, 0, INF, INF, 0};

// Both kernels resolve zeros themselves, so rsqrt(-0) is -infinity.
// fast: worst error 1 ULP, at 1.076e-42.
ISB_INLINE lane_result rsqrt_fast(vf32 x) {
  return resolve_unless_nan(vf32_div(f32(1), vf32_sqrt(x)));
}

// The sweep shows that no input is close enough to a tie for a double's error to matter.
ISB_INLINE lane_result rsqrt_exact(vf32 x) {
  return resolve_unless_nan(vf32_from_f64(vf64_div(f64(1), vf64_sqrt(vf64_from_f32(x)))));
}

// Only NaNs are ever left unresolved.
#define rsqrt_precise NULL

#endif  // ISB_CORE_KERNELS_MATH_RSQRT_H_
