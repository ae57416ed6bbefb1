// Vectors of doubles in plain C, one lane wide.
#ifndef ISB_SCALAR_SIMD_F64_H_
#define ISB_SCALAR_SIMD_F64_H_

#include "simd.h"

typedef double vf64;

#include "core/kernels/simd_f64_contract.h"

ISB_INLINE uint64_t get_double_bits(double a) {
  uint64_t bits;
  __builtin_memcpy(&bits, &a, sizeof bits);
  return bits;
}

ISB_INLINE vf64 vf64_splat(double value) { return value; }
ISB_INLINE vf64 vf64_from_f32(vf32 a) { return a; }
ISB_INLINE vf32 vf32_from_f64(vf64 a) { return (vf32)a; }

ISB_INLINE vf64 vf64_add(vf64 a, vf64 b) { return a + b; }
ISB_INLINE vf64 vf64_sub(vf64 a, vf64 b) { return a - b; }
ISB_INLINE vf64 vf64_mul(vf64 a, vf64 b) { return a * b; }
ISB_INLINE vf64 vf64_div(vf64 a, vf64 b) { return a / b; }
ISB_INLINE vf64 vf64_sqrt(vf64 a) { return __builtin_sqrt(a); }
ISB_INLINE vf64 vf64_round_even(vf64 a) {
  const vf64 magnitude = vf64_abs(a);
  return magnitude < 0x1p52 ? __builtin_copysign(magnitude + 0x1p52 - 0x1p52, a) : a;
}
ISB_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) { return a * b + c; }
ISB_INLINE vf64 vf64_select(vmask mask, vf64 a, vf64 b) { return mask ? a : b; }

ISB_INLINE vf64 vf64_and(vf64 a, vf64 b) {
  return vf64_splat_bits(get_double_bits(a) & get_double_bits(b));
}
ISB_INLINE vf64 vf64_xor(vf64 a, vf64 b) {
  return vf64_splat_bits(get_double_bits(a) ^ get_double_bits(b));
}
ISB_INLINE vf64 vf64_add_bits(vf64 a, vf64 b) {
  return vf64_splat_bits(get_double_bits(a) + get_double_bits(b));
}
ISB_INLINE vf64 vf64_shift_left(vf64 a, int count) {
  return vf64_splat_bits(get_double_bits(a) << count);
}
ISB_INLINE vf64 vf64_shift_right(vf64 a, int count) {
  return vf64_splat_bits(get_double_bits(a) >> count);
}

#endif  // ISB_SCALAR_SIMD_F64_H_
