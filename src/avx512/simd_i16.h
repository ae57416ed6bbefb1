// int16 vectors in AVX-512.
#ifndef ISB_AVX512_SIMD_I16_H_
#define ISB_AVX512_SIMD_I16_H_

#include "simd.h"

#ifdef ISOBIT_EMULATE_AVX512
#define CPU_HAS_I8DOT true
#else
#define CPU_HAS_I8DOT __builtin_cpu_supports("avx512vnni")
#endif

typedef __m512i vi16;
typedef __m512i vpair;
enum { PLANAR_PAIRS = false };

#include "core/kernels/simd_i16_contract.h"

ISB_INLINE vi16 vi16_load_i8(const void *from) {
  return _mm512_cvtepi8_epi16(_mm256_loadu_si256(from));
}
ISB_INLINE vi16 vi16_load_u8(const void *from) {
  return _mm512_cvtepu8_epi16(_mm256_loadu_si256(from));
}
ISB_INLINE void vi16_store(int16_t *to, vi16 a) { _mm512_storeu_si512((void *)to, a); }
ISB_INLINE void vi16_store_i8(int8_t *to, vi16 a) {
  _mm256_storeu_si256((void *)to, _mm512_cvtsepi16_epi8(a));
}
ISB_INLINE vi16 vi16_splat(int16_t value) { return _mm512_set1_epi16(value); }
ISB_INLINE vi16 vi16_narrow(vi32 low, vi32 high) { return _mm512_packs_epi32(low, high); }
ISB_INLINE vi16 vi16_add(vi16 a, vi16 b) { return _mm512_adds_epi16(a, b); }
ISB_INLINE vi16 vi16_sub(vi16 a, vi16 b) { return _mm512_subs_epi16(a, b); }
ISB_INLINE vi16 vi16_min(vi16 a, vi16 b) { return _mm512_min_epi16(a, b); }
ISB_INLINE vi16 vi16_max(vi16 a, vi16 b) { return _mm512_max_epi16(a, b); }
ISB_INLINE vi16 vi16_xor(vi16 a, vi16 b) { return _mm512_xor_si512(a, b); }

ISB_INLINE vpair vpair_low(vi16 first, vi16 second) { return _mm512_unpacklo_epi16(first, second); }
ISB_INLINE vpair vpair_high(vi16 first, vi16 second) {
  return _mm512_unpackhi_epi16(first, second);
}
ISB_INLINE vpair vpair_load(const void *from) { return _mm512_loadu_si512(from); }
ISB_INLINE vpair vpair_as_stored(vi16 a) { return a; }
ISB_INLINE vpair vpair_from_halves(vi32 a) { return a; }
ISB_INLINE vi32 vi32_shift_halves_right(vi32 a, int count) {
  return _mm512_sra_epi16(a, _mm_cvtsi32_si128(count));
}
ISB_INLINE vpair vpair_splat(const void *from) {
  int32_t pair;
  __builtin_memcpy(&pair, from, sizeof pair);
  return vi32_splat(pair);
}

ISB_INLINE vi32 vi32_dot(vi32 sum, vpair a, vpair b) {
  return _mm512_add_epi32(sum, _mm512_madd_epi16(a, b));
}
ISB_INLINE vi32 vi32_high_product(vi32 a, vi32 b) {
  const vi32 half = _mm512_set1_epi64(1 << 30);
  const vi32 even = _mm512_add_epi64(_mm512_mul_epi32(a, b), half);
  const vi32 odd =
      _mm512_add_epi64(_mm512_mul_epi32(_mm512_srli_epi64(a, 32), _mm512_srli_epi64(b, 32)), half);
  return _mm512_mask_blend_epi32(0xAAAA, _mm512_srli_epi64(even, 31), _mm512_add_epi64(odd, odd));
}

#endif  // ISB_AVX512_SIMD_I16_H_
