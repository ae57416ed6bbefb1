// Functions whose result is the same in every mode.
#ifndef ISB_CORE_KERNELS_MATH_PLAIN_H_
#define ISB_CORE_KERNELS_MATH_PLAIN_H_

#include "simd.h"

ISB_INLINE vf32 abs_plain(vf32 x) { return vf32_abs(x); }
ISB_INLINE vf32 neg_plain(vf32 x) { return vf32_neg(x); }
ISB_INLINE vf32 square_plain(vf32 x) { return vf32_canonical(vf32_mul(x, x)); }
// ORing in the sign of x changes no root. Without it, clang 21 treats the canonicalization as a
// no-op and keeps the CPU's own NaN.
ISB_INLINE vf32 sqrt_plain(vf32 x) {
  return vf32_canonical(vf32_or(vf32_sqrt(x), vf32_sign_bit(x)));
}
ISB_INLINE vf32 reciprocal_plain(vf32 x) { return vf32_canonical(vf32_div(vf32_splat(1), x)); }
ISB_INLINE vf32 floor_plain(vf32 x) { return vf32_canonical(vf32_floor(x)); }
ISB_INLINE vf32 ceil_plain(vf32 x) { return vf32_canonical(vf32_ceil(x)); }
ISB_INLINE vf32 trunc_plain(vf32 x) { return vf32_canonical(vf32_trunc(x)); }
ISB_INLINE vf32 round_plain(vf32 x) { return vf32_canonical(vf32_round_away(x)); }
ISB_INLINE vf32 round_even_plain(vf32 x) { return vf32_canonical(vf32_round_even(x)); }

ISB_INLINE vf32 sign_plain(vf32 x) {
  const vf32 magnitude = vf32_keep(vf32_ne(x, vf32_zero()), vf32_splat(1));
  return vf32_select(vf32_is_nan(x), vf32_splat_bits(0x7FC00000),
                     vf32_or(magnitude, vf32_sign_bit(x)));
}

ISB_INLINE vf32 logical_not_plain(vf32 x) {
  return vf32_keep(vf32_eq(x, vf32_zero()), vf32_splat(1));
}

#endif  // ISB_CORE_KERNELS_MATH_PLAIN_H_
