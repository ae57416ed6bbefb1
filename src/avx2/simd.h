// The SIMD abstraction layer in AVX2.
#ifndef ISB_AVX2_SIMD_H_
#define ISB_AVX2_SIMD_H_

#include <immintrin.h>

enum { VLANES = 8 };
typedef __m256 vf32;
typedef __m256i vi32;
typedef __m256 vmask;

#include "core/kernels/simd_contract.h"

ISB_INLINE vf32 vf32_load(const float *from) { return _mm256_loadu_ps(from); }
ISB_INLINE vi32 vi32_load(const int32_t *from) { return _mm256_loadu_si256((const __m256i *)from); }
ISB_INLINE void vf32_store(float *to, vf32 a) { _mm256_storeu_ps(to, a); }
ISB_INLINE void vi32_store(int32_t *to, vi32 a) { _mm256_storeu_si256((__m256i *)to, a); }
ISB_INLINE void vi32_store_bytes(uint8_t *to, vi32 a) {
  const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
  _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(words, words));
}
ISB_INLINE vf32 vf32_splat(float value) { return _mm256_set1_ps(value); }
ISB_INLINE vi32 vi32_splat(int32_t value) { return _mm256_set1_epi32(value); }

ISB_INLINE vf32 vf32_load_halves(const float *low, const float *high) {
  return _mm256_insertf128_ps(_mm256_castps128_ps256(_mm_loadu_ps(low)), _mm_loadu_ps(high), 1);
}
ISB_INLINE void vf32_load_transposed(const float *from, size_t stride, vf32 columns[4]) {
  vf32 rows[4];
  ISB_UNROLL for (size_t i = 0; i < 4; i++) rows[i] =
      vf32_load_halves(from + i * stride, from + (i + 4) * stride);
  const vf32 low02 = _mm256_unpacklo_ps(rows[0], rows[2]),
             high02 = _mm256_unpackhi_ps(rows[0], rows[2]);
  const vf32 low13 = _mm256_unpacklo_ps(rows[1], rows[3]),
             high13 = _mm256_unpackhi_ps(rows[1], rows[3]);
  columns[0] = _mm256_unpacklo_ps(low02, low13);
  columns[1] = _mm256_unpackhi_ps(low02, low13);
  columns[2] = _mm256_unpacklo_ps(high02, high13);
  columns[3] = _mm256_unpackhi_ps(high02, high13);
}
ISB_INLINE void vf32_load_pairs(const float *from, vf32 pair[2]) {
  const vf32 a = vf32_load_halves(from, from + 8), b = vf32_load_halves(from + 4, from + 12);
  pair[0] = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(2, 0, 2, 0));
  pair[1] = _mm256_shuffle_ps(a, b, _MM_SHUFFLE(3, 1, 3, 1));
}
ISB_INLINE void vf32_store_pairs(float *to, const vf32 pair[2]) {
  const vf32 a = _mm256_unpacklo_ps(pair[0], pair[1]), b = _mm256_unpackhi_ps(pair[0], pair[1]);
  vf32_store(to, _mm256_permute2f128_ps(a, b, 0x20));
  vf32_store(to + VLANES, _mm256_permute2f128_ps(a, b, 0x31));
}

ISB_INLINE vi32 vf32_bits(vf32 a) { return _mm256_castps_si256(a); }
ISB_INLINE vf32 vf32_from_bits(vi32 a) { return _mm256_castsi256_ps(a); }
ISB_INLINE vf32 vf32_from_i32(vi32 a) { return _mm256_cvtepi32_ps(a); }
ISB_INLINE vi32 vi32_from_f32(vf32 a) { return _mm256_cvttps_epi32(a); }

ISB_INLINE vf32 vf32_add(vf32 a, vf32 b) { return _mm256_add_ps(a, b); }
ISB_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return _mm256_sub_ps(a, b); }
ISB_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return _mm256_mul_ps(a, b); }
ISB_INLINE vf32 vf32_div(vf32 a, vf32 b) { return _mm256_div_ps(a, b); }
ISB_INLINE vf32 vf32_sqrt(vf32 a) { return _mm256_sqrt_ps(a); }
ISB_INLINE vf32 vf32_floor(vf32 a) {
  return _mm256_round_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_ceil(vf32 a) {
  return _mm256_round_ps(a, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_trunc(vf32 a) {
  return _mm256_round_ps(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_round_even(vf32 a) {
  return _mm256_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_min(vf32 a, vf32 b) { return _mm256_min_ps(a, b); }
ISB_INLINE vf32 vf32_max(vf32 a, vf32 b) { return _mm256_max_ps(a, b); }
ISB_INLINE vf32 vf32_and(vf32 a, vf32 b) { return _mm256_and_ps(a, b); }
ISB_INLINE vf32 vf32_or(vf32 a, vf32 b) { return _mm256_or_ps(a, b); }
ISB_INLINE vf32 vf32_xor(vf32 a, vf32 b) { return _mm256_xor_ps(a, b); }

ISB_INLINE vmask vf32_eq(vf32 a, vf32 b) { return _mm256_cmp_ps(a, b, _CMP_EQ_OQ); }
ISB_INLINE vmask vf32_ne(vf32 a, vf32 b) { return _mm256_cmp_ps(a, b, _CMP_NEQ_UQ); }
ISB_INLINE vmask vf32_lt(vf32 a, vf32 b) { return _mm256_cmp_ps(a, b, _CMP_LT_OQ); }
ISB_INLINE vmask vf32_le(vf32 a, vf32 b) { return _mm256_cmp_ps(a, b, _CMP_LE_OQ); }

ISB_INLINE vi32 vi32_add(vi32 a, vi32 b) { return _mm256_add_epi32(a, b); }
ISB_INLINE vi32 vi32_sub(vi32 a, vi32 b) { return _mm256_sub_epi32(a, b); }
ISB_INLINE vi32 vi32_mul(vi32 a, vi32 b) { return _mm256_mullo_epi32(a, b); }
ISB_INLINE vi32 vi32_abs(vi32 a) { return _mm256_abs_epi32(a); }
ISB_INLINE vi32 vi32_min(vi32 a, vi32 b) { return _mm256_min_epi32(a, b); }
ISB_INLINE vi32 vi32_max(vi32 a, vi32 b) { return _mm256_max_epi32(a, b); }
ISB_INLINE vi32 vi32_and(vi32 a, vi32 b) { return _mm256_and_si256(a, b); }
ISB_INLINE vi32 vi32_or(vi32 a, vi32 b) { return _mm256_or_si256(a, b); }
ISB_INLINE vi32 vi32_xor(vi32 a, vi32 b) { return _mm256_xor_si256(a, b); }
ISB_INLINE vi32 vi32_shift_left(vi32 a, int count) { return _mm256_slli_epi32(a, count); }
ISB_INLINE vi32 vi32_shift_right(vi32 a, int count) { return _mm256_srai_epi32(a, count); }
ISB_INLINE vi32 vi32_shift_right_unsigned(vi32 a, int count) { return _mm256_srli_epi32(a, count); }
ISB_INLINE vmask vi32_eq(vi32 a, vi32 b) { return vf32_from_bits(_mm256_cmpeq_epi32(a, b)); }
ISB_INLINE vmask vi32_lt(vi32 a, vi32 b) { return vf32_from_bits(_mm256_cmpgt_epi32(b, a)); }

ISB_INLINE vmask vmask_and(vmask a, vmask b) { return _mm256_and_ps(a, b); }
ISB_INLINE vmask vmask_or(vmask a, vmask b) { return _mm256_or_ps(a, b); }
ISB_INLINE vmask vmask_not(vmask a) { return _mm256_xor_ps(a, vf32_splat_bits(UINT32_MAX)); }
ISB_INLINE bool vmask_any(vmask a) { return _mm256_movemask_ps(a) != 0; }
ISB_INLINE vi32 vi32_from_mask(vmask a) { return vf32_bits(a); }
ISB_INLINE vf32 vf32_select(vmask mask, vf32 a, vf32 b) { return _mm256_blendv_ps(b, a, mask); }
ISB_INLINE vf32 vf32_keep(vmask mask, vf32 a) { return _mm256_and_ps(mask, a); }

#endif  // ISB_AVX2_SIMD_H_
