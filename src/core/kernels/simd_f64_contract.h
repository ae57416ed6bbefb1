// The f64 operations of the SIMD abstraction layer, which each backend's simd_f64.h provides.
//
// A vf64 has as many lanes as a vf32, so it takes two registers. The rules of simd_contract.h hold.
#ifndef ISB_CORE_KERNELS_SIMD_F64_CONTRACT_H_
#define ISB_CORE_KERNELS_SIMD_F64_CONTRACT_H_

ISB_INLINE vf64 vf64_splat(double value);
ISB_INLINE vf64 vf64_from_f32(vf32 a);
// Rounds to nearest, ties to even.
ISB_INLINE vf32 vf32_from_f64(vf64 a);

ISB_INLINE vf64 vf64_add(vf64 a, vf64 b);
ISB_INLINE vf64 vf64_sub(vf64 a, vf64 b);
ISB_INLINE vf64 vf64_mul(vf64 a, vf64 b);
ISB_INLINE vf64 vf64_div(vf64 a, vf64 b);
ISB_INLINE vf64 vf64_sqrt(vf64 a);
ISB_INLINE vf64 vf64_round_even(vf64 a);
// a * b + c. The only operation that differs between backends: avx2 fuses it. Only `exact` kernels
// may use it, since they round correctly and the sweep checks all their inputs both ways.
ISB_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c);
// mask ? a : b.
ISB_INLINE vf64 vf64_select(vmask mask, vf64 a, vf64 b);

// On each lane's 64 bits as an unsigned integer. `count` is in [0, 63].
ISB_INLINE vf64 vf64_and(vf64 a, vf64 b);
ISB_INLINE vf64 vf64_xor(vf64 a, vf64 b);
ISB_INLINE vf64 vf64_add_bits(vf64 a, vf64 b);
ISB_INLINE vf64 vf64_shift_left(vf64 a, int count);
ISB_INLINE vf64 vf64_shift_right(vf64 a, int count);

ISB_INLINE vf64 vf64_splat_bits(uint64_t bits) {
  double value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return vf64_splat(value);
}
ISB_INLINE vf64 vf64_abs(vf64 a) { return vf64_and(a, vf64_splat_bits(INT64_MAX)); }

#endif  // ISB_CORE_KERNELS_SIMD_F64_CONTRACT_H_
