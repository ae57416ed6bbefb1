// float16 conversions in AArch64 NEON.
#ifndef ISB_NEON_SIMD_F16_H_
#define ISB_NEON_SIMD_F16_H_

#include "simd.h"

// The contract needs the types of simd.h.
#include "core/kernels/simd_f16_contract.h"

ISB_INLINE vf32 vf32_load_f16(const uint16_t *from) {
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)));
}
ISB_INLINE void vf32_store_f16(uint16_t *to, vf32 a) {
  vst1_u16(to, vreinterpret_u16_f16(vcvt_f16_f32(a)));
}

#endif  // ISB_NEON_SIMD_F16_H_
