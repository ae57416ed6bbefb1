// GEMM on relaxed SIMD's int8 dot product, which is SDOT on ARM and VPDPBUSD on x86 with AVX-VNNI.
//
// An engine without relaxed SIMD rejects a whole module for one such instruction. So only the
// JavaScript package compiles this file with them, and it removes them for those engines.
#include "core/kernels/fixed/channels.h"
#include "core/kernels/matmul/loops.h"

#ifdef __wasm_relaxed_simd__

typedef int8_t lhs_value;
typedef v128_t vdot;
enum { LHS_CHUNK = 16, PACKS_LHS_AS_UINT8 = false, OVERFLOWS_ON_MIN_PAIR = true };

ISB_INLINE void pack_lhs_chunk(lhs_value *to, const uint8_t *from, bool is_unsigned) {
  wasm_v128_store(to,
                  wasm_v128_xor(wasm_v128_load(from), wasm_u8x16_splat(is_unsigned ? 0x80 : 0)));
}
ISB_INLINE vdot vdot_splat(const void *from) { return wasm_v128_load32_splat(from); }
ISB_INLINE vdot vdot_load(const void *from) { return wasm_v128_load(from); }
// x86 treats the second operand as unsigned.
ISB_INLINE vi32 vdot_accumulate(vi32 sum, vdot inputs, vdot weights) {
  return wasm_i32x4_relaxed_dot_i8x16_i7x16_add(weights, inputs, sum);
}

#include "core/kernels/matmul/gemm_i8dot.h"

const isb_weight_format *isb_relaxed_format;

// pack_im2col converts to int8. With the signedness of its input inverted, it converts to uint8.
static void pack_im2col_as_uint8(const isb_weight_format *format, const isb_images *images,
                                 size_t first_pixel, size_t count, void *lhs) {
  isb_images flipped = *images;
  flipped.is_unsigned = !flipped.is_unsigned;
  pack_im2col(format, &flipped, first_pixel, count, lhs);
}

// The probe runs only in the engine's first tier. On x86 an interpreter may multiply signed bytes
// where the compiling tiers do not, so there only a uint8 LHS is accepted. Without VNNI those
// products saturate, which the probe detects. Both variants use the same packed weights.
bool isb_start_relaxed_dot(bool allows_unsigned) {
  static volatile float zero;
  static volatile int32_t input = (int32_t)0x81818181, weights = (int32_t)0x80808080;
  const bool is_x86 = __builtin_signbit(zero / zero);  // Only its NaNs are negative.
  const vi32 sum = vdot_accumulate(vi32_splat(1), vi32_splat(input), vi32_splat(weights));
  const int32_t exact = 1 + 4 * (is_x86 ? 129 : -127) * -128;
  if ((is_x86 && !allows_unsigned) || !wasm_i32x4_all_true(wasm_i32x4_eq(sum, vi32_splat(exact))))
    return false;
  static isb_weight_format format;
  format = MATMUL(format_i8dot);
  if (is_x86) {
    format.packed_lhs_dtype = ISOBIT_UINT8;
    format.pack_lhs = pack_im2col_as_uint8;
  }
  isb_relaxed_format = &format;
  return true;
}

#endif
