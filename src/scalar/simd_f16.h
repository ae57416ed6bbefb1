// float16 conversions in plain C.
#ifndef ISB_SCALAR_SIMD_F16_H_
#define ISB_SCALAR_SIMD_F16_H_

#include "simd.h"

// The contract needs the types of simd.h.
#include "core/kernels/simd_f16_contract.h"
#include "core/kernels/simd_f16_emulation.h"

ISB_INLINE vf32 vf32_load_f16(const uint16_t *from) { return vf32_from_f16_bits((int16_t)*from); }
ISB_INLINE void vf32_store_f16(uint16_t *to, vf32 a) { *to = (uint16_t)vf32_to_f16_bits(a); }

#endif  // ISB_SCALAR_SIMD_F16_H_
