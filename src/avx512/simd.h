// The SIMD abstraction layer in AVX-512 (F, BW, DQ and VL).
#ifndef ISB_AVX512_SIMD_H_
#define ISB_AVX512_SIMD_H_

#include "avx512/intrinsics.h"

enum { VLANES = 16 };
typedef __m512 vf32;
typedef __m512i vi32;
typedef __mmask16 vmask;

#include "core/kernels/simd_contract.h"

ISB_INLINE vf32 vf32_load(const float *from) { return _mm512_loadu_ps(from); }
ISB_INLINE vi32 vi32_load(const int32_t *from) { return _mm512_loadu_si512(from); }
ISB_INLINE void vf32_store(float *to, vf32 a) { _mm512_storeu_ps(to, a); }
ISB_INLINE void vi32_store(int32_t *to, vi32 a) { _mm512_storeu_si512(to, a); }
ISB_INLINE void vi32_store_bytes(uint8_t *to, vi32 a) {
  _mm_storeu_si128((__m128i *)to, _mm512_cvtepi32_epi8(a));
}
ISB_INLINE vf32 vf32_splat(float value) { return _mm512_set1_ps(value); }
ISB_INLINE vi32 vi32_splat(int32_t value) { return _mm512_set1_epi32(value); }

ISB_INLINE vf32 vf32_load_quarters(const float *from, size_t stride) {
  vf32 a = _mm512_castps128_ps512(_mm_loadu_ps(from));
  a = _mm512_insertf32x4(a, _mm_loadu_ps(from + stride), 1);
  a = _mm512_insertf32x4(a, _mm_loadu_ps(from + 2 * stride), 2);
  return _mm512_insertf32x4(a, _mm_loadu_ps(from + 3 * stride), 3);
}
ISB_INLINE void vf32_load_transposed(const float *from, size_t stride, vf32 columns[4]) {
  vf32 rows[4];
  ISB_UNROLL for (size_t i = 0; i < 4; i++) rows[i] =
      vf32_load_quarters(from + i * stride, 4 * stride);
  const vf32 low02 = _mm512_unpacklo_ps(rows[0], rows[2]),
             high02 = _mm512_unpackhi_ps(rows[0], rows[2]);
  const vf32 low13 = _mm512_unpacklo_ps(rows[1], rows[3]),
             high13 = _mm512_unpackhi_ps(rows[1], rows[3]);
  columns[0] = _mm512_unpacklo_ps(low02, low13);
  columns[1] = _mm512_unpackhi_ps(low02, low13);
  columns[2] = _mm512_unpacklo_ps(high02, high13);
  columns[3] = _mm512_unpackhi_ps(high02, high13);
}
ISB_INLINE void vf32_load_pairs(const float *from, vf32 pair[2]) {
  const vi32 even = _mm512_set_epi32(30, 28, 26, 24, 22, 20, 18, 16, 14, 12, 10, 8, 6, 4, 2, 0);
  const vf32 low = vf32_load(from), high = vf32_load(from + VLANES);
  pair[0] = _mm512_permutex2var_ps(low, even, high);
  pair[1] = _mm512_permutex2var_ps(low, vi32_add(even, vi32_splat(1)), high);
}
ISB_INLINE void vf32_store_pairs(float *to, const vf32 pair[2]) {
  const vi32 low = _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  vf32_store(to, _mm512_permutex2var_ps(pair[0], low, pair[1]));
  vf32_store(to + VLANES, _mm512_permutex2var_ps(pair[0], vi32_add(low, vi32_splat(8)), pair[1]));
}

ISB_INLINE vi32 vf32_bits(vf32 a) { return _mm512_castps_si512(a); }
ISB_INLINE vf32 vf32_from_bits(vi32 a) { return _mm512_castsi512_ps(a); }
ISB_INLINE vf32 vf32_from_i32(vi32 a) { return _mm512_cvtepi32_ps(a); }
ISB_INLINE vi32 vi32_from_f32(vf32 a) { return _mm512_cvttps_epi32(a); }

ISB_INLINE vf32 vf32_add(vf32 a, vf32 b) { return _mm512_add_ps(a, b); }
ISB_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return _mm512_sub_ps(a, b); }
ISB_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return _mm512_mul_ps(a, b); }
ISB_INLINE vf32 vf32_div(vf32 a, vf32 b) { return _mm512_div_ps(a, b); }
ISB_INLINE vf32 vf32_sqrt(vf32 a) { return _mm512_sqrt_ps(a); }
ISB_INLINE vf32 vf32_floor(vf32 a) {
  return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_ceil(vf32 a) {
  return _mm512_roundscale_ps(a, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_trunc(vf32 a) {
  return _mm512_roundscale_ps(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_round_even(vf32 a) {
  return _mm512_roundscale_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_min(vf32 a, vf32 b) { return _mm512_min_ps(a, b); }
ISB_INLINE vf32 vf32_max(vf32 a, vf32 b) { return _mm512_max_ps(a, b); }
ISB_INLINE vf32 vf32_and(vf32 a, vf32 b) { return _mm512_and_ps(a, b); }
ISB_INLINE vf32 vf32_or(vf32 a, vf32 b) { return _mm512_or_ps(a, b); }
ISB_INLINE vf32 vf32_xor(vf32 a, vf32 b) { return _mm512_xor_ps(a, b); }

ISB_INLINE vmask vf32_eq(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
ISB_INLINE vmask vf32_ne(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_NEQ_UQ); }
ISB_INLINE vmask vf32_lt(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
ISB_INLINE vmask vf32_le(vf32 a, vf32 b) { return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ); }

ISB_INLINE vi32 vi32_add(vi32 a, vi32 b) { return _mm512_add_epi32(a, b); }
ISB_INLINE vi32 vi32_sub(vi32 a, vi32 b) { return _mm512_sub_epi32(a, b); }
ISB_INLINE vi32 vi32_mul(vi32 a, vi32 b) { return _mm512_mullo_epi32(a, b); }
ISB_INLINE vi32 vi32_abs(vi32 a) { return _mm512_abs_epi32(a); }
ISB_INLINE vi32 vi32_min(vi32 a, vi32 b) { return _mm512_min_epi32(a, b); }
ISB_INLINE vi32 vi32_max(vi32 a, vi32 b) { return _mm512_max_epi32(a, b); }
ISB_INLINE vi32 vi32_and(vi32 a, vi32 b) { return _mm512_and_si512(a, b); }
ISB_INLINE vi32 vi32_or(vi32 a, vi32 b) { return _mm512_or_si512(a, b); }
ISB_INLINE vi32 vi32_xor(vi32 a, vi32 b) { return _mm512_xor_si512(a, b); }
ISB_INLINE vi32 vi32_shift_left(vi32 a, int count) { return _mm512_slli_epi32(a, count); }
ISB_INLINE vi32 vi32_shift_right(vi32 a, int count) { return _mm512_srai_epi32(a, count); }
ISB_INLINE vi32 vi32_shift_right_unsigned(vi32 a, int count) { return _mm512_srli_epi32(a, count); }
ISB_INLINE vmask vi32_eq(vi32 a, vi32 b) { return _mm512_cmpeq_epi32_mask(a, b); }
ISB_INLINE vmask vi32_lt(vi32 a, vi32 b) { return _mm512_cmpgt_epi32_mask(b, a); }

ISB_INLINE vmask vmask_and(vmask a, vmask b) { return a & b; }
ISB_INLINE vmask vmask_or(vmask a, vmask b) { return a | b; }
ISB_INLINE vmask vmask_not(vmask a) { return (vmask)~a; }
ISB_INLINE bool vmask_any(vmask a) { return a != 0; }
ISB_INLINE vi32 vi32_from_mask(vmask a) { return _mm512_movm_epi32(a); }
ISB_INLINE vf32 vf32_select(vmask mask, vf32 a, vf32 b) { return _mm512_mask_blend_ps(mask, b, a); }
ISB_INLINE vf32 vf32_keep(vmask mask, vf32 a) { return _mm512_maskz_mov_ps(mask, a); }

#endif  // ISB_AVX512_SIMD_H_
