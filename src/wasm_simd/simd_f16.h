// float16 conversions in WebAssembly SIMD128.
#ifndef ISB_WASM_SIMD_SIMD_F16_H_
#define ISB_WASM_SIMD_SIMD_F16_H_

#include "simd.h"

// The contract needs the types of simd.h.
#include "core/kernels/simd_f16_contract.h"
#include "core/kernels/simd_f16_emulation.h"

ISB_INLINE vf32 vf32_load_f16(const uint16_t *from) {
  return vf32_from_f16_bits(wasm_i32x4_load16x4(from));
}
ISB_INLINE void vf32_store_f16(uint16_t *to, vf32 a) {
  const vi32 bits = vf32_to_f16_bits(a);
  wasm_v128_store64_lane(to, wasm_u16x8_narrow_i32x4(bits, bits), 0);
}

#endif  // ISB_WASM_SIMD_SIMD_F16_H_
