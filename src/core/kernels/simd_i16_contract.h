// The int16 operations of the SIMD abstraction layer, which each backend's simd_i16.h provides.
//
// A backend defines these, includes this file, and then defines every function declared here:
//
//   vi16          2 * VLANES int16s, one for each channel of a block
//   vpair         VLANES pairs of int16s
//   PLANAR_PAIRS  whether a vpair in memory has all first values before all second ones
//   CPU_HAS_I8DOT a run-time test, only if the backend has a gemm_i8dot.c for some CPUs
//   I8DOT_FORMAT  its weight format, only if it is chosen at run time
//   CPU_HAS_NIBBLE_DOT  likewise a test, only if the backend has a block_i8dot.c
//
// A vi16's channels go to the lanes of two vectors, "low" and "high", as block_slot says.
#ifndef ISB_CORE_KERNELS_SIMD_I16_CONTRACT_H_
#define ISB_CORE_KERNELS_SIMD_I16_CONTRACT_H_

enum { BLOCK = 2 * VLANES };

// BLOCK bytes, as int8 or as uint8.
ISB_INLINE vi16 vi16_load_i8(const void *from);
ISB_INLINE vi16 vi16_load_u8(const void *from);
ISB_INLINE void vi16_store(int16_t *to, vi16 a);
// Writes BLOCK bytes, saturated.
ISB_INLINE void vi16_store_i8(int8_t *to, vi16 a);
ISB_INLINE vi16 vi16_splat(int16_t value);
// These three saturate.
ISB_INLINE vi16 vi16_narrow(vi32 low, vi32 high);
ISB_INLINE vi16 vi16_add(vi16 a, vi16 b);
ISB_INLINE vi16 vi16_sub(vi16 a, vi16 b);
ISB_INLINE vi16 vi16_min(vi16 a, vi16 b);
ISB_INLINE vi16 vi16_max(vi16 a, vi16 b);
ISB_INLINE vi16 vi16_xor(vi16 a, vi16 b);

// Pairs each channel of `first` with the same channel of `second`.
ISB_INLINE vpair vpair_low(vi16 first, vi16 second);
ISB_INLINE vpair vpair_high(vi16 first, vi16 second);
ISB_INLINE vpair vpair_load(const void *from);
// Equivalent to vi16_store followed by vpair_load.
ISB_INLINE vpair vpair_as_stored(vi16 a);
// The low and high int16 halves of each lane.
ISB_INLINE vpair vpair_from_halves(vi32 a);
// Shifts both halves right by `count` in [0, 15], copying their sign bits.
ISB_INLINE vi32 vi32_shift_halves_right(vi32 a, int count);
// The two int16s at `from`, in every lane.
ISB_INLINE vpair vpair_splat(const void *from);

// sum + a.first * b.first + a.second * b.second, wrapping around in 32 bits and nowhere saturating.
ISB_INLINE vi32 vi32_dot(vi32 sum, vpair a, vpair b);
// (a * b + 2^30) >> 31, from the 64-bit product. b is never INT32_MIN.
ISB_INLINE vi32 vi32_high_product(vi32 a, vi32 b);

#endif  // ISB_CORE_KERNELS_SIMD_I16_CONTRACT_H_
