// Vectors of doubles in WebAssembly SIMD128.
#ifndef ISB_WASM_SIMD_SIMD_F64_H_
#define ISB_WASM_SIMD_SIMD_F64_H_

#include "simd.h"

typedef struct vf64 {
  v128_t low, high;
} vf64;

#include "core/kernels/simd_f64_contract.h"

ISB_INLINE vf64 vf64_splat(double value) {
  return (vf64){wasm_f64x2_splat(value), wasm_f64x2_splat(value)};
}
ISB_INLINE vf64 vf64_from_f32(vf32 a) {
  return (vf64){wasm_f64x2_promote_low_f32x4(a),
                wasm_f64x2_promote_low_f32x4(wasm_i64x2_shuffle(a, a, 1, 1))};
}
ISB_INLINE vf32 vf32_from_f64(vf64 a) {
  return wasm_i64x2_shuffle(wasm_f32x4_demote_f64x2_zero(a.low),
                            wasm_f32x4_demote_f64x2_zero(a.high), 0, 2);
}

ISB_INLINE vf64 vf64_add(vf64 a, vf64 b) {
  return (vf64){wasm_f64x2_add(a.low, b.low), wasm_f64x2_add(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sub(vf64 a, vf64 b) {
  return (vf64){wasm_f64x2_sub(a.low, b.low), wasm_f64x2_sub(a.high, b.high)};
}
ISB_INLINE vf64 vf64_mul(vf64 a, vf64 b) {
  return (vf64){wasm_f64x2_mul(a.low, b.low), wasm_f64x2_mul(a.high, b.high)};
}
ISB_INLINE vf64 vf64_div(vf64 a, vf64 b) {
  return (vf64){wasm_f64x2_div(a.low, b.low), wasm_f64x2_div(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sqrt(vf64 a) {
  return (vf64){wasm_f64x2_sqrt(a.low), wasm_f64x2_sqrt(a.high)};
}
ISB_INLINE vf64 vf64_round_even(vf64 a) {
  return (vf64){wasm_f64x2_nearest(a.low), wasm_f64x2_nearest(a.high)};
}
ISB_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) { return vf64_add(vf64_mul(a, b), c); }
ISB_INLINE vf64 vf64_select(vmask mask, vf64 a, vf64 b) {
  return (vf64){wasm_v128_bitselect(a.low, b.low, wasm_i32x4_shuffle(mask, mask, 0, 0, 1, 1)),
                wasm_v128_bitselect(a.high, b.high, wasm_i32x4_shuffle(mask, mask, 2, 2, 3, 3))};
}

ISB_INLINE vf64 vf64_and(vf64 a, vf64 b) {
  return (vf64){wasm_v128_and(a.low, b.low), wasm_v128_and(a.high, b.high)};
}
ISB_INLINE vf64 vf64_xor(vf64 a, vf64 b) {
  return (vf64){wasm_v128_xor(a.low, b.low), wasm_v128_xor(a.high, b.high)};
}
ISB_INLINE vf64 vf64_add_bits(vf64 a, vf64 b) {
  return (vf64){wasm_i64x2_add(a.low, b.low), wasm_i64x2_add(a.high, b.high)};
}
ISB_INLINE vf64 vf64_shift_left(vf64 a, int count) {
  return (vf64){wasm_i64x2_shl(a.low, (uint32_t)count), wasm_i64x2_shl(a.high, (uint32_t)count)};
}
ISB_INLINE vf64 vf64_shift_right(vf64 a, int count) {
  return (vf64){wasm_u64x2_shr(a.low, (uint32_t)count), wasm_u64x2_shr(a.high, (uint32_t)count)};
}

#endif  // ISB_WASM_SIMD_SIMD_F64_H_
