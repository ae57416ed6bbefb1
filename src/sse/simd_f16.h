// float16 conversions in SSE4.1.
#ifndef ISB_SSE_SIMD_F16_H_
#define ISB_SSE_SIMD_F16_H_

#include "simd.h"

// The contract needs the types of simd.h.
#include "core/kernels/simd_f16_contract.h"
#include "core/kernels/simd_f16_emulation.h"

ISB_INLINE vf32 vf32_load_f16(const uint16_t *from) {
  return vf32_from_f16_bits(_mm_cvtepi16_epi32(_mm_loadl_epi64((const __m128i *)from)));
}
ISB_INLINE void vf32_store_f16(uint16_t *to, vf32 a) {
  const vi32 bits = vf32_to_f16_bits(a);
  _mm_storel_epi64((__m128i *)to, _mm_packus_epi32(bits, bits));
}

#endif  // ISB_SSE_SIMD_F16_H_
