// float16 conversions in F16C.
#ifndef ISB_AVX2_SIMD_F16_H_
#define ISB_AVX2_SIMD_F16_H_

#include "simd.h"

// The contract needs the types of simd.h.
#include "core/kernels/simd_f16_contract.h"

ISB_INLINE vf32 vf32_load_f16(const uint16_t *from) {
  return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)from));
}
ISB_INLINE void vf32_store_f16(uint16_t *to, vf32 a) {
  _mm_storeu_si128((__m128i *)to, _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

#endif  // ISB_AVX2_SIMD_F16_H_
