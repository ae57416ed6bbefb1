// The float16 operations of the SIMD abstraction layer, which each backend's simd_f16.h provides.
// float16 exists only in memory: registers hold float32.
#ifndef ISB_CORE_KERNELS_SIMD_F16_CONTRACT_H_
#define ISB_CORE_KERNELS_SIMD_F16_CONTRACT_H_

// Widens VLANES values exactly. A NaN gives a NaN whose payload is the CPU's choice.
ISB_INLINE vf32 vf32_load_f16(const uint16_t *from);
// Writes VLANES values, rounded to nearest with ties to even. Any NaN must be 0x7FC00000, and
// becomes 0x7E00.
ISB_INLINE void vf32_store_f16(uint16_t *to, vf32 a);

#endif  // ISB_CORE_KERNELS_SIMD_F16_CONTRACT_H_
