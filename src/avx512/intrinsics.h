// The AVX-512 intrinsics: the compiler's, or SIMDe's to test this backend's logic on other CPUs.
#ifndef ISB_AVX512_INTRINSICS_H_
#define ISB_AVX512_INTRINSICS_H_

#include <immintrin.h>

#ifdef ISOBIT_EMULATE_AVX512
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

// What SIMDe 0.7.4 lacks, in the compiler's generic vectors.
// NOLINTBEGIN(bugprone-reserved-identifier)
typedef int8_t emulated_i8x16 __attribute__((vector_size(16)));
typedef int32_t emulated_i32x16 __attribute__((vector_size(64)));
#undef _mm512_extractf32x8_ps
#define _mm512_extractf32x8_ps(a, half) _mm256_castpd_ps(_mm512_extractf64x4_pd((__m512d)(a), half))
#define _mm512_cvtepi32_epi8(a) \
  ((__m128i) __builtin_convertvector((emulated_i32x16)(a), emulated_i8x16))
#define _mm512_cvtepi32_ps(a) __builtin_convertvector((emulated_i32x16)(a), __m512)
#define _mm512_cvttps_epi32(a) ((__m512i) __builtin_convertvector(a, emulated_i32x16))
#define _mm512_cvtpd_ps(a) __builtin_convertvector(a, __m256)
#define _mm512_cvtps_pd(a) __builtin_convertvector(a, __m512d)
#define _mm512_srai_epi32(a, count) ((__m512i)((emulated_i32x16)(a) >> (count)))
typedef uint8_t emulated_u8x32 __attribute__((vector_size(32)));
typedef int16_t emulated_i16x32 __attribute__((vector_size(64)));
#define _mm512_cvtepu8_epi16(a) \
  ((__m512i) __builtin_convertvector((emulated_u8x32)(a), emulated_i16x32))
#undef _mm512_madd_epi16
#define _mm512_madd_epi16(a, b) simde_mm512_madd_epi16(a, b)
// SIMDe's own version rounds the wrong way when _MM_FROUND_NO_EXC is set.
#undef _mm512_roundscale_ps
#define _mm512_roundscale_ps(a, mode)                                                          \
  _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_round_ps(_mm512_castps512_ps256(a), mode)), \
                     _mm256_round_ps(_mm512_extractf32x8_ps(a, 1), mode), 1)
#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps(a)                                                               \
  _mm512_insertf32x8(_mm512_castps256_ps512(_mm256_cvtph_ps(_mm256_castsi256_si128(a))), \
                     _mm256_cvtph_ps(_mm256_extracti128_si256(a, 1)), 1)
#undef _mm512_cvtps_ph
#define _mm512_cvtps_ph(a, mode)                                        \
  _mm256_set_m128i(_mm256_cvtps_ph(_mm512_extractf32x8_ps(a, 1), mode), \
                   _mm256_cvtps_ph(_mm512_castps512_ps256(a), mode))
// NOLINTEND(bugprone-reserved-identifier)
#endif

#endif  // ISB_AVX512_INTRINSICS_H_
