// float16 conversions in AVX-512.
#ifndef ISB_AVX512_SIMD_F16_H_
#define ISB_AVX512_SIMD_F16_H_

#include "simd.h"

// The contract needs the types of simd.h.
#include "core/kernels/simd_f16_contract.h"

ISB_INLINE vf32 vf32_load_f16(const uint16_t *from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)from));
}
ISB_INLINE void vf32_store_f16(uint16_t *to, vf32 a) {
  _mm256_storeu_si256((__m256i *)to, _mm512_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}

#endif  // ISB_AVX512_SIMD_F16_H_
