// The SIMD abstraction layer in WebAssembly SIMD128.
#ifndef ISB_WASM_SIMD_SIMD_H_
#define ISB_WASM_SIMD_SIMD_H_

#include <wasm_simd128.h>

enum { VLANES = 4 };
typedef v128_t vf32;
typedef v128_t vi32;
typedef v128_t vmask;

#include "core/kernels/simd_contract.h"

ISB_INLINE vf32 vf32_load(const float *from) { return wasm_v128_load(from); }
ISB_INLINE vi32 vi32_load(const int32_t *from) { return wasm_v128_load(from); }
ISB_INLINE void vf32_store(float *to, vf32 a) { wasm_v128_store(to, a); }
ISB_INLINE void vi32_store(int32_t *to, vi32 a) { wasm_v128_store(to, a); }
ISB_INLINE void vi32_store_bytes(uint8_t *to, vi32 a) {
  const v128_t words = wasm_i16x8_narrow_i32x4(a, a);
  wasm_v128_store32_lane(to, wasm_u8x16_narrow_i16x8(words, words), 0);
}
ISB_INLINE vf32 vf32_splat(float value) { return wasm_f32x4_splat(value); }
ISB_INLINE vi32 vi32_splat(int32_t value) { return wasm_i32x4_splat(value); }

ISB_INLINE vf32 vf32_zip_low(vf32 a, vf32 b) { return wasm_i32x4_shuffle(a, b, 0, 4, 1, 5); }
ISB_INLINE vf32 vf32_zip_high(vf32 a, vf32 b) { return wasm_i32x4_shuffle(a, b, 2, 6, 3, 7); }
ISB_INLINE void vf32_load_transposed(const float *from, size_t stride, vf32 columns[4]) {
  vf32 rows[4];
  ISB_UNROLL for (size_t i = 0; i < 4; i++) rows[i] = vf32_load(from + i * stride);
  const vf32 low02 = vf32_zip_low(rows[0], rows[2]), high02 = vf32_zip_high(rows[0], rows[2]);
  const vf32 low13 = vf32_zip_low(rows[1], rows[3]), high13 = vf32_zip_high(rows[1], rows[3]);
  columns[0] = vf32_zip_low(low02, low13);
  columns[1] = vf32_zip_high(low02, low13);
  columns[2] = vf32_zip_low(high02, high13);
  columns[3] = vf32_zip_high(high02, high13);
}
ISB_INLINE void vf32_load_pairs(const float *from, vf32 pair[2]) {
  const vf32 low = vf32_load(from), high = vf32_load(from + VLANES);
  pair[0] = wasm_i32x4_shuffle(low, high, 0, 2, 4, 6);
  pair[1] = wasm_i32x4_shuffle(low, high, 1, 3, 5, 7);
}
ISB_INLINE void vf32_store_pairs(float *to, const vf32 pair[2]) {
  vf32_store(to, vf32_zip_low(pair[0], pair[1]));
  vf32_store(to + VLANES, vf32_zip_high(pair[0], pair[1]));
}

ISB_INLINE vi32 vf32_bits(vf32 a) { return a; }
ISB_INLINE vf32 vf32_from_bits(vi32 a) { return a; }
ISB_INLINE vf32 vf32_from_i32(vi32 a) { return wasm_f32x4_convert_i32x4(a); }
ISB_INLINE vi32 vi32_from_f32(vf32 a) { return wasm_i32x4_trunc_sat_f32x4(a); }

ISB_INLINE vf32 vf32_add(vf32 a, vf32 b) { return wasm_f32x4_add(a, b); }
ISB_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return wasm_f32x4_sub(a, b); }
ISB_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return wasm_f32x4_mul(a, b); }
ISB_INLINE vf32 vf32_div(vf32 a, vf32 b) { return wasm_f32x4_div(a, b); }
ISB_INLINE vf32 vf32_sqrt(vf32 a) { return wasm_f32x4_sqrt(a); }
ISB_INLINE vf32 vf32_floor(vf32 a) { return wasm_f32x4_floor(a); }
ISB_INLINE vf32 vf32_ceil(vf32 a) { return wasm_f32x4_ceil(a); }
ISB_INLINE vf32 vf32_trunc(vf32 a) { return wasm_f32x4_trunc(a); }
ISB_INLINE vf32 vf32_round_even(vf32 a) { return wasm_f32x4_nearest(a); }
ISB_INLINE vf32 vf32_min(vf32 a, vf32 b) { return wasm_f32x4_pmin(b, a); }
ISB_INLINE vf32 vf32_max(vf32 a, vf32 b) { return wasm_f32x4_pmax(b, a); }
ISB_INLINE vf32 vf32_and(vf32 a, vf32 b) { return wasm_v128_and(a, b); }
ISB_INLINE vf32 vf32_or(vf32 a, vf32 b) { return wasm_v128_or(a, b); }
ISB_INLINE vf32 vf32_xor(vf32 a, vf32 b) { return wasm_v128_xor(a, b); }

ISB_INLINE vmask vf32_eq(vf32 a, vf32 b) { return wasm_f32x4_eq(a, b); }
ISB_INLINE vmask vf32_ne(vf32 a, vf32 b) { return wasm_f32x4_ne(a, b); }
ISB_INLINE vmask vf32_lt(vf32 a, vf32 b) { return wasm_f32x4_lt(a, b); }
ISB_INLINE vmask vf32_le(vf32 a, vf32 b) { return wasm_f32x4_le(a, b); }

ISB_INLINE vi32 vi32_add(vi32 a, vi32 b) { return wasm_i32x4_add(a, b); }
ISB_INLINE vi32 vi32_sub(vi32 a, vi32 b) { return wasm_i32x4_sub(a, b); }
ISB_INLINE vi32 vi32_mul(vi32 a, vi32 b) { return wasm_i32x4_mul(a, b); }
ISB_INLINE vi32 vi32_abs(vi32 a) { return wasm_i32x4_abs(a); }
ISB_INLINE vi32 vi32_min(vi32 a, vi32 b) { return wasm_i32x4_min(a, b); }
ISB_INLINE vi32 vi32_max(vi32 a, vi32 b) { return wasm_i32x4_max(a, b); }
ISB_INLINE vi32 vi32_and(vi32 a, vi32 b) { return wasm_v128_and(a, b); }
ISB_INLINE vi32 vi32_or(vi32 a, vi32 b) { return wasm_v128_or(a, b); }
ISB_INLINE vi32 vi32_xor(vi32 a, vi32 b) { return wasm_v128_xor(a, b); }
ISB_INLINE vi32 vi32_shift_left(vi32 a, int count) { return wasm_i32x4_shl(a, (uint32_t)count); }
ISB_INLINE vi32 vi32_shift_right(vi32 a, int count) { return wasm_i32x4_shr(a, (uint32_t)count); }
ISB_INLINE vi32 vi32_shift_right_unsigned(vi32 a, int count) {
  return wasm_u32x4_shr(a, (uint32_t)count);
}
ISB_INLINE vmask vi32_eq(vi32 a, vi32 b) { return wasm_i32x4_eq(a, b); }
ISB_INLINE vmask vi32_lt(vi32 a, vi32 b) { return wasm_i32x4_lt(a, b); }

ISB_INLINE vmask vmask_and(vmask a, vmask b) { return wasm_v128_and(a, b); }
ISB_INLINE vmask vmask_or(vmask a, vmask b) { return wasm_v128_or(a, b); }
ISB_INLINE vmask vmask_not(vmask a) { return wasm_v128_not(a); }
ISB_INLINE bool vmask_any(vmask a) { return wasm_v128_any_true(a); }
ISB_INLINE vi32 vi32_from_mask(vmask a) { return a; }
ISB_INLINE vf32 vf32_select(vmask mask, vf32 a, vf32 b) { return wasm_v128_bitselect(a, b, mask); }
// This is an AND, in a form that Clang does not turn back into a select.
ISB_INLINE vf32 vf32_keep(vmask mask, vf32 a) { return wasm_u8x16_min(mask, a); }

#endif  // ISB_WASM_SIMD_SIMD_H_
