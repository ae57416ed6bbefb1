// int16 vectors in SSE4.1.
#ifndef ISB_SSE_SIMD_I16_H_
#define ISB_SSE_SIMD_I16_H_

#include "simd.h"

#define CPU_HAS_NIBBLE_DOT true

typedef __m128i vi16;
typedef __m128i vpair;
enum { PLANAR_PAIRS = false };

#include "core/kernels/simd_i16_contract.h"

ISB_INLINE vi16 vi16_load_i8(const void *from) { return _mm_cvtepi8_epi16(_mm_loadl_epi64(from)); }
ISB_INLINE vi16 vi16_load_u8(const void *from) { return _mm_cvtepu8_epi16(_mm_loadl_epi64(from)); }
ISB_INLINE void vi16_store(int16_t *to, vi16 a) { _mm_storeu_si128((void *)to, a); }
ISB_INLINE void vi16_store_i8(int8_t *to, vi16 a) {
  _mm_storel_epi64((void *)to, _mm_packs_epi16(a, a));
}
ISB_INLINE vi16 vi16_splat(int16_t value) { return _mm_set1_epi16(value); }
ISB_INLINE vi16 vi16_narrow(vi32 low, vi32 high) { return _mm_packs_epi32(low, high); }
ISB_INLINE vi16 vi16_add(vi16 a, vi16 b) { return _mm_adds_epi16(a, b); }
ISB_INLINE vi16 vi16_sub(vi16 a, vi16 b) { return _mm_subs_epi16(a, b); }
ISB_INLINE vi16 vi16_min(vi16 a, vi16 b) { return _mm_min_epi16(a, b); }
ISB_INLINE vi16 vi16_max(vi16 a, vi16 b) { return _mm_max_epi16(a, b); }
ISB_INLINE vi16 vi16_xor(vi16 a, vi16 b) { return _mm_xor_si128(a, b); }

ISB_INLINE vpair vpair_low(vi16 first, vi16 second) { return _mm_unpacklo_epi16(first, second); }
ISB_INLINE vpair vpair_high(vi16 first, vi16 second) { return _mm_unpackhi_epi16(first, second); }
ISB_INLINE vpair vpair_load(const void *from) { return _mm_loadu_si128(from); }
ISB_INLINE vpair vpair_as_stored(vi16 a) { return a; }
ISB_INLINE vpair vpair_from_halves(vi32 a) { return a; }
ISB_INLINE vi32 vi32_shift_halves_right(vi32 a, int count) { return _mm_srai_epi16(a, count); }
ISB_INLINE vpair vpair_splat(const void *from) {
  int32_t pair;
  __builtin_memcpy(&pair, from, sizeof pair);
  return vi32_splat(pair);
}

ISB_INLINE vi32 vi32_dot(vi32 sum, vpair a, vpair b) {
  return _mm_add_epi32(sum, _mm_madd_epi16(a, b));
}
ISB_INLINE vi32 vi32_high_product(vi32 a, vi32 b) {
  const vi32 half = _mm_set1_epi64x(1 << 30);
  const vi32 even = _mm_add_epi64(_mm_mul_epi32(a, b), half);
  const vi32 odd = _mm_add_epi64(_mm_mul_epi32(_mm_srli_epi64(a, 32), _mm_srli_epi64(b, 32)), half);
  return _mm_blend_epi16(_mm_srli_epi64(even, 31), _mm_add_epi64(odd, odd), 0xCC);
}

#endif  // ISB_SSE_SIMD_I16_H_
