// int16 vectors in WebAssembly SIMD128.
#ifndef ISB_WASM_SIMD_SIMD_I16_H_
#define ISB_WASM_SIMD_SIMD_I16_H_

#include "simd.h"

typedef v128_t vi16;
typedef v128_t vpair;
enum { PLANAR_PAIRS = false };

#ifdef __wasm_relaxed_simd__
extern const struct isb_weight_format *isb_relaxed_format;
#define CPU_HAS_I8DOT (isb_relaxed_format != NULL)
#define I8DOT_FORMAT isb_relaxed_format
#endif

#include "core/kernels/simd_i16_contract.h"

ISB_INLINE vi16 vi16_load_i8(const void *from) { return wasm_i16x8_load8x8(from); }
ISB_INLINE vi16 vi16_load_u8(const void *from) { return wasm_u16x8_load8x8(from); }
ISB_INLINE void vi16_store(int16_t *to, vi16 a) { wasm_v128_store(to, a); }
ISB_INLINE void vi16_store_i8(int8_t *to, vi16 a) {
  wasm_v128_store64_lane(to, wasm_i8x16_narrow_i16x8(a, a), 0);
}
ISB_INLINE vi16 vi16_splat(int16_t value) { return wasm_i16x8_splat(value); }
ISB_INLINE vi16 vi16_narrow(vi32 low, vi32 high) { return wasm_i16x8_narrow_i32x4(low, high); }
ISB_INLINE vi16 vi16_add(vi16 a, vi16 b) { return wasm_i16x8_add_sat(a, b); }
ISB_INLINE vi16 vi16_sub(vi16 a, vi16 b) { return wasm_i16x8_sub_sat(a, b); }
ISB_INLINE vi16 vi16_min(vi16 a, vi16 b) { return wasm_i16x8_min(a, b); }
ISB_INLINE vi16 vi16_max(vi16 a, vi16 b) { return wasm_i16x8_max(a, b); }
ISB_INLINE vi16 vi16_xor(vi16 a, vi16 b) { return wasm_v128_xor(a, b); }

ISB_INLINE vpair vpair_low(vi16 first, vi16 second) {
  return wasm_i16x8_shuffle(first, second, 0, 8, 1, 9, 2, 10, 3, 11);
}
ISB_INLINE vpair vpair_high(vi16 first, vi16 second) {
  return wasm_i16x8_shuffle(first, second, 4, 12, 5, 13, 6, 14, 7, 15);
}
ISB_INLINE vpair vpair_load(const void *from) { return wasm_v128_load(from); }
ISB_INLINE vpair vpair_as_stored(vi16 a) { return a; }
ISB_INLINE vpair vpair_from_halves(vi32 a) { return a; }
ISB_INLINE vi32 vi32_shift_halves_right(vi32 a, int count) { return wasm_i16x8_shr(a, count); }
ISB_INLINE vpair vpair_splat(const void *from) { return wasm_v128_load32_splat(from); }

ISB_INLINE vi32 vi32_dot(vi32 sum, vpair a, vpair b) {
  return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(a, b));
}
ISB_INLINE vi32 vi32_high_product(vi32 a, vi32 b) {
  const v128_t half = wasm_i64x2_splat(1 << 30);
  const v128_t low = wasm_i64x2_add(wasm_i64x2_extmul_low_i32x4(a, b), half);
  const v128_t high = wasm_i64x2_add(wasm_i64x2_extmul_high_i32x4(a, b), half);
  return wasm_i32x4_shuffle(wasm_i64x2_add(low, low), wasm_i64x2_add(high, high), 1, 3, 5, 7);
}

#endif  // ISB_WASM_SIMD_SIMD_I16_H_
