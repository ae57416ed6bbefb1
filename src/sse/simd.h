// The SIMD abstraction layer in SSE4.1.
#ifndef ISB_SSE_SIMD_H_
#define ISB_SSE_SIMD_H_

#include <smmintrin.h>

enum { VLANES = 4 };
typedef __m128 vf32;
typedef __m128i vi32;
typedef __m128 vmask;

#include "core/kernels/simd_contract.h"

ISB_INLINE vf32 vf32_load(const float *from) { return _mm_loadu_ps(from); }
ISB_INLINE vi32 vi32_load(const int32_t *from) { return _mm_loadu_si128((const __m128i *)from); }
ISB_INLINE void vf32_store(float *to, vf32 a) { _mm_storeu_ps(to, a); }
ISB_INLINE void vi32_store(int32_t *to, vi32 a) { _mm_storeu_si128((__m128i *)to, a); }
ISB_INLINE void vi32_store_bytes(uint8_t *to, vi32 a) {
  const __m128i words = _mm_packs_epi32(a, a);
  const int32_t bytes = _mm_cvtsi128_si32(_mm_packus_epi16(words, words));
  __builtin_memcpy(to, &bytes, sizeof bytes);
}
ISB_INLINE vf32 vf32_splat(float value) { return _mm_set1_ps(value); }
ISB_INLINE vi32 vi32_splat(int32_t value) { return _mm_set1_epi32(value); }

ISB_INLINE void vf32_load_transposed(const float *from, size_t stride, vf32 columns[4]) {
  vf32 rows[4];
  ISB_UNROLL for (size_t i = 0; i < 4; i++) rows[i] = vf32_load(from + i * stride);
  const vf32 low02 = _mm_unpacklo_ps(rows[0], rows[2]), high02 = _mm_unpackhi_ps(rows[0], rows[2]);
  const vf32 low13 = _mm_unpacklo_ps(rows[1], rows[3]), high13 = _mm_unpackhi_ps(rows[1], rows[3]);
  columns[0] = _mm_unpacklo_ps(low02, low13);
  columns[1] = _mm_unpackhi_ps(low02, low13);
  columns[2] = _mm_unpacklo_ps(high02, high13);
  columns[3] = _mm_unpackhi_ps(high02, high13);
}
ISB_INLINE void vf32_load_pairs(const float *from, vf32 pair[2]) {
  const vf32 low = vf32_load(from), high = vf32_load(from + VLANES);
  pair[0] = _mm_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0));
  pair[1] = _mm_shuffle_ps(low, high, _MM_SHUFFLE(3, 1, 3, 1));
}
ISB_INLINE void vf32_store_pairs(float *to, const vf32 pair[2]) {
  vf32_store(to, _mm_unpacklo_ps(pair[0], pair[1]));
  vf32_store(to + VLANES, _mm_unpackhi_ps(pair[0], pair[1]));
}

ISB_INLINE vi32 vf32_bits(vf32 a) { return _mm_castps_si128(a); }
ISB_INLINE vf32 vf32_from_bits(vi32 a) { return _mm_castsi128_ps(a); }
ISB_INLINE vf32 vf32_from_i32(vi32 a) { return _mm_cvtepi32_ps(a); }
ISB_INLINE vi32 vi32_from_f32(vf32 a) { return _mm_cvttps_epi32(a); }

ISB_INLINE vf32 vf32_add(vf32 a, vf32 b) { return _mm_add_ps(a, b); }
ISB_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return _mm_sub_ps(a, b); }
ISB_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return _mm_mul_ps(a, b); }
ISB_INLINE vf32 vf32_div(vf32 a, vf32 b) { return _mm_div_ps(a, b); }
ISB_INLINE vf32 vf32_sqrt(vf32 a) { return _mm_sqrt_ps(a); }
ISB_INLINE vf32 vf32_floor(vf32 a) {
  return _mm_round_ps(a, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_ceil(vf32 a) {
  return _mm_round_ps(a, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_trunc(vf32 a) {
  return _mm_round_ps(a, _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_round_even(vf32 a) {
  return _mm_round_ps(a, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
ISB_INLINE vf32 vf32_min(vf32 a, vf32 b) { return _mm_min_ps(a, b); }
ISB_INLINE vf32 vf32_max(vf32 a, vf32 b) { return _mm_max_ps(a, b); }
ISB_INLINE vf32 vf32_and(vf32 a, vf32 b) { return _mm_and_ps(a, b); }
ISB_INLINE vf32 vf32_or(vf32 a, vf32 b) { return _mm_or_ps(a, b); }
ISB_INLINE vf32 vf32_xor(vf32 a, vf32 b) { return _mm_xor_ps(a, b); }

ISB_INLINE vmask vf32_eq(vf32 a, vf32 b) { return _mm_cmpeq_ps(a, b); }
ISB_INLINE vmask vf32_ne(vf32 a, vf32 b) { return _mm_cmpneq_ps(a, b); }
ISB_INLINE vmask vf32_lt(vf32 a, vf32 b) { return _mm_cmplt_ps(a, b); }
ISB_INLINE vmask vf32_le(vf32 a, vf32 b) { return _mm_cmple_ps(a, b); }

ISB_INLINE vi32 vi32_add(vi32 a, vi32 b) { return _mm_add_epi32(a, b); }
ISB_INLINE vi32 vi32_sub(vi32 a, vi32 b) { return _mm_sub_epi32(a, b); }
ISB_INLINE vi32 vi32_mul(vi32 a, vi32 b) { return _mm_mullo_epi32(a, b); }
ISB_INLINE vi32 vi32_abs(vi32 a) { return _mm_abs_epi32(a); }
ISB_INLINE vi32 vi32_min(vi32 a, vi32 b) { return _mm_min_epi32(a, b); }
ISB_INLINE vi32 vi32_max(vi32 a, vi32 b) { return _mm_max_epi32(a, b); }
ISB_INLINE vi32 vi32_and(vi32 a, vi32 b) { return _mm_and_si128(a, b); }
ISB_INLINE vi32 vi32_or(vi32 a, vi32 b) { return _mm_or_si128(a, b); }
ISB_INLINE vi32 vi32_xor(vi32 a, vi32 b) { return _mm_xor_si128(a, b); }
ISB_INLINE vi32 vi32_shift_left(vi32 a, int count) { return _mm_slli_epi32(a, count); }
ISB_INLINE vi32 vi32_shift_right(vi32 a, int count) { return _mm_srai_epi32(a, count); }
ISB_INLINE vi32 vi32_shift_right_unsigned(vi32 a, int count) { return _mm_srli_epi32(a, count); }
ISB_INLINE vmask vi32_eq(vi32 a, vi32 b) { return vf32_from_bits(_mm_cmpeq_epi32(a, b)); }
ISB_INLINE vmask vi32_lt(vi32 a, vi32 b) { return vf32_from_bits(_mm_cmpgt_epi32(b, a)); }

ISB_INLINE vmask vmask_and(vmask a, vmask b) { return _mm_and_ps(a, b); }
ISB_INLINE vmask vmask_or(vmask a, vmask b) { return _mm_or_ps(a, b); }
ISB_INLINE vmask vmask_not(vmask a) { return _mm_xor_ps(a, vf32_splat_bits(UINT32_MAX)); }
ISB_INLINE bool vmask_any(vmask a) { return _mm_movemask_ps(a) != 0; }
ISB_INLINE vi32 vi32_from_mask(vmask a) { return vf32_bits(a); }
ISB_INLINE vf32 vf32_select(vmask mask, vf32 a, vf32 b) { return _mm_blendv_ps(b, a, mask); }
ISB_INLINE vf32 vf32_keep(vmask mask, vf32 a) { return _mm_and_ps(mask, a); }

#endif  // ISB_SSE_SIMD_H_
