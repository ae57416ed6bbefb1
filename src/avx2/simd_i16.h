// int16 vectors in AVX2.
#ifndef ISB_AVX2_SIMD_I16_H_
#define ISB_AVX2_SIMD_I16_H_

#include "simd.h"

#define CPU_HAS_NIBBLE_DOT true

typedef __m256i vi16;
typedef __m256i vpair;
enum { PLANAR_PAIRS = false };

#include "core/kernels/simd_i16_contract.h"

ISB_INLINE vi16 vi16_load_i8(const void *from) {
  return _mm256_cvtepi8_epi16(_mm_loadu_si128(from));
}
ISB_INLINE vi16 vi16_load_u8(const void *from) {
  return _mm256_cvtepu8_epi16(_mm_loadu_si128(from));
}
ISB_INLINE void vi16_store(int16_t *to, vi16 a) { _mm256_storeu_si256((void *)to, a); }
ISB_INLINE void vi16_store_i8(int8_t *to, vi16 a) {
  _mm_storeu_si128((void *)to,
                   _mm_packs_epi16(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1)));
}
ISB_INLINE vi16 vi16_splat(int16_t value) { return _mm256_set1_epi16(value); }
ISB_INLINE vi16 vi16_narrow(vi32 low, vi32 high) { return _mm256_packs_epi32(low, high); }
ISB_INLINE vi16 vi16_add(vi16 a, vi16 b) { return _mm256_adds_epi16(a, b); }
ISB_INLINE vi16 vi16_sub(vi16 a, vi16 b) { return _mm256_subs_epi16(a, b); }
ISB_INLINE vi16 vi16_min(vi16 a, vi16 b) { return _mm256_min_epi16(a, b); }
ISB_INLINE vi16 vi16_max(vi16 a, vi16 b) { return _mm256_max_epi16(a, b); }
ISB_INLINE vi16 vi16_xor(vi16 a, vi16 b) { return _mm256_xor_si256(a, b); }

ISB_INLINE vpair vpair_low(vi16 first, vi16 second) { return _mm256_unpacklo_epi16(first, second); }
ISB_INLINE vpair vpair_high(vi16 first, vi16 second) {
  return _mm256_unpackhi_epi16(first, second);
}
ISB_INLINE vpair vpair_load(const void *from) { return _mm256_loadu_si256(from); }
ISB_INLINE vpair vpair_as_stored(vi16 a) { return a; }
ISB_INLINE vpair vpair_from_halves(vi32 a) { return a; }
ISB_INLINE vi32 vi32_shift_halves_right(vi32 a, int count) { return _mm256_srai_epi16(a, count); }
ISB_INLINE vpair vpair_splat(const void *from) {
  int32_t pair;
  __builtin_memcpy(&pair, from, sizeof pair);
  return vi32_splat(pair);
}

ISB_INLINE vi32 vi32_dot(vi32 sum, vpair a, vpair b) {
  return _mm256_add_epi32(sum, _mm256_madd_epi16(a, b));
}
ISB_INLINE vi32 vi32_high_product(vi32 a, vi32 b) {
  const vi32 half = _mm256_set1_epi64x(1 << 30);
  const vi32 even = _mm256_add_epi64(_mm256_mul_epi32(a, b), half);
  const vi32 odd =
      _mm256_add_epi64(_mm256_mul_epi32(_mm256_srli_epi64(a, 32), _mm256_srli_epi64(b, 32)), half);
  return _mm256_blend_epi32(_mm256_srli_epi64(even, 31), _mm256_add_epi64(odd, odd), 0xAA);
}

#endif  // ISB_AVX2_SIMD_I16_H_
