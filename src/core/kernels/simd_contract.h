// The SIMD abstraction layer: what each backend's simd.h provides, and exactly what it must
// compute.
//
// A backend defines these, includes this file, and then defines every function declared here:
//
//   VLANES  lanes in a vector: 1, 4, 8 or 16
//   vf32    VLANES floats, a plain typedef of the ISA's register type
//   vi32    VLANES int32s, likewise
//   vmask   VLANES truth values, in whatever form the ISA's comparisons give
//
// Every operation works lane by lane and gives the same bits on every backend, with one gap: when
// arithmetic returns a NaN, its sign and payload are the CPU's choice. Kernels pass such results
// through vf32_canonical. Loads, stores, bit operations, min, max and select keep a NaN's bits.
// Arithmetic assumes IEEE's default environment (core/base/float_env.h).
#ifndef ISB_CORE_KERNELS_SIMD_CONTRACT_H_
#define ISB_CORE_KERNELS_SIMD_CONTRACT_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Memory needs only the alignment of one element.
ISB_INLINE vf32 vf32_load(const float *from);
ISB_INLINE vi32 vi32_load(const int32_t *from);
ISB_INLINE void vf32_store(float *to, vf32 a);
ISB_INLINE void vi32_store(int32_t *to, vi32 a);
// Writes VLANES bytes. Each lane must be in [0, 255].
ISB_INLINE void vi32_store_bytes(uint8_t *to, vi32 a);
ISB_INLINE vf32 vf32_splat(float value);
ISB_INLINE vi32 vi32_splat(int32_t value);

// Loads VLANES rows of 4 floats, `stride` floats apart. Lane i of columns[c] is from[i * stride +
// c].
ISB_INLINE void vf32_load_transposed(const float *from, size_t stride, vf32 columns[4]);
// Access VLANES adjacent pairs. Lane i of pair[k] is element 2 * i + k of the array.
ISB_INLINE void vf32_load_pairs(const float *from, vf32 pair[2]);
ISB_INLINE void vf32_store_pairs(float *to, const vf32 pair[2]);

// The same bits as another type.
ISB_INLINE vi32 vf32_bits(vf32 a);
ISB_INLINE vf32 vf32_from_bits(vi32 a);
// Rounds to nearest, ties to even.
ISB_INLINE vf32 vf32_from_i32(vi32 a);
// Rounds toward zero. Each lane must be in [-2^31, 2^31): clamp first. Slow in wasm on x86, where
// vi32_from_small_f32 is two instructions.
ISB_INLINE vi32 vi32_from_f32(vf32 a);

// IEEE 754 operations, each rounded once and never fused.
ISB_INLINE vf32 vf32_add(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_sub(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_mul(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_div(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_sqrt(vf32 a);
// Round to an integer, keeping the sign of a zero result.
ISB_INLINE vf32 vf32_floor(vf32 a);
ISB_INLINE vf32 vf32_ceil(vf32 a);
ISB_INLINE vf32 vf32_trunc(vf32 a);
ISB_INLINE vf32 vf32_round_even(vf32 a);
// a < b ? a : b, and a > b ? a : b. So `b` is the result if either is NaN, or both are zeros.
ISB_INLINE vf32 vf32_min(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_max(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_and(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_or(vf32 a, vf32 b);
ISB_INLINE vf32 vf32_xor(vf32 a, vf32 b);

// As C's operators: with a NaN, only `ne` is true.
ISB_INLINE vmask vf32_eq(vf32 a, vf32 b);
ISB_INLINE vmask vf32_ne(vf32 a, vf32 b);
ISB_INLINE vmask vf32_lt(vf32 a, vf32 b);
ISB_INLINE vmask vf32_le(vf32 a, vf32 b);

// Two's complement, wrapping around: vi32_abs(INT32_MIN) is INT32_MIN.
ISB_INLINE vi32 vi32_add(vi32 a, vi32 b);
ISB_INLINE vi32 vi32_sub(vi32 a, vi32 b);
ISB_INLINE vi32 vi32_mul(vi32 a, vi32 b);
ISB_INLINE vi32 vi32_abs(vi32 a);
ISB_INLINE vi32 vi32_min(vi32 a, vi32 b);
ISB_INLINE vi32 vi32_max(vi32 a, vi32 b);
ISB_INLINE vi32 vi32_and(vi32 a, vi32 b);
ISB_INLINE vi32 vi32_or(vi32 a, vi32 b);
ISB_INLINE vi32 vi32_xor(vi32 a, vi32 b);
// `count` is in [0, 31], and need not be a constant. vi32_shift_right copies the sign bit.
ISB_INLINE vi32 vi32_shift_left(vi32 a, int count);
ISB_INLINE vi32 vi32_shift_right(vi32 a, int count);
ISB_INLINE vi32 vi32_shift_right_unsigned(vi32 a, int count);
ISB_INLINE vmask vi32_eq(vi32 a, vi32 b);
ISB_INLINE vmask vi32_lt(vi32 a, vi32 b);

ISB_INLINE vmask vmask_and(vmask a, vmask b);
ISB_INLINE vmask vmask_or(vmask a, vmask b);
ISB_INLINE vmask vmask_not(vmask a);
ISB_INLINE bool vmask_any(vmask a);
// -1 where true, 0 where false.
ISB_INLINE vi32 vi32_from_mask(vmask a);
// mask ? a : b.
ISB_INLINE vf32 vf32_select(vmask mask, vf32 a, vf32 b);
// mask ? a : +0, in one instruction where a select may take three.
ISB_INLINE vf32 vf32_keep(vmask mask, vf32 a);

// The rest follows from the above, and is the same for every backend.

ISB_INLINE vf32 vf32_zero(void) { return vf32_splat(0); }
ISB_INLINE vi32 vi32_zero(void) { return vi32_splat(0); }
ISB_INLINE vf32 vf32_splat_bits(uint32_t bits) { return vf32_from_bits(vi32_splat((int32_t)bits)); }
ISB_INLINE vmask vf32_gt(vf32 a, vf32 b) { return vf32_lt(b, a); }
ISB_INLINE vmask vf32_ge(vf32 a, vf32 b) { return vf32_le(b, a); }
ISB_INLINE vmask vi32_gt(vi32 a, vi32 b) { return vi32_lt(b, a); }
ISB_INLINE vmask vf32_is_nan(vf32 a) { return vf32_ne(a, a); }
ISB_INLINE vi32 vi32_select(vmask mask, vi32 a, vi32 b) {
  return vf32_bits(vf32_select(mask, vf32_from_bits(a), vf32_from_bits(b)));
}

// These touch only the sign bit. vf32_sign_bit gives a zero of a's sign.
ISB_INLINE vf32 vf32_abs(vf32 a) { return vf32_and(a, vf32_splat_bits(0x7FFFFFFF)); }
ISB_INLINE vf32 vf32_neg(vf32 a) { return vf32_xor(a, vf32_splat_bits(0x80000000)); }
ISB_INLINE vf32 vf32_sign_bit(vf32 a) { return vf32_and(a, vf32_splat_bits(0x80000000)); }

// Replaces any NaN with 0x7FC00000.
ISB_INLINE vf32 vf32_canonical(vf32 a) {
  return vf32_select(vf32_is_nan(a), vf32_splat_bits(0x7FC00000), a);
}

// a < min ? min : a > max ? max : a, for min <= max. A NaN passes through.
ISB_INLINE vf32 vf32_clamp(vf32 a, vf32 min, vf32 max) { return vf32_min(max, vf32_max(min, a)); }

// IEEE 754's minimum and maximum: -0 is below +0, and any NaN gives a NaN. The two orders of
// vf32_min differ only in those cases, where a bitwise OR keeps the sign or the NaN.
ISB_INLINE vf32 vf32_ieee_min(vf32 a, vf32 b) { return vf32_or(vf32_min(a, b), vf32_min(b, a)); }
ISB_INLINE vf32 vf32_ieee_max(vf32 a, vf32 b) {
  return vf32_neg(vf32_ieee_min(vf32_neg(a), vf32_neg(b)));
}

// Rounds to an integer, ties away from zero. Adding 0.5 itself would round 0.49999997 up to 1.
ISB_INLINE vf32 vf32_round_away(vf32 a) {
  return vf32_trunc(vf32_add(a, vf32_or(vf32_sign_bit(a), vf32_splat(0x1.fffffep-2F))));
}

// Rounds to nearest, ties to even, for |a| <= 2^22: the sum has no bits left for a fraction.
ISB_INLINE vi32 vi32_from_small_f32(vf32 a) {
  const vf32 shift = vf32_splat(0x1.8p23F);
  return vi32_sub(vf32_bits(vf32_add(a, shift)), vf32_bits(shift));
}

// The first `count` lanes, for count <= VLANES, touching no other byte. Other lanes load as 0.
// They copy through the stack, so use them only for an array's tail.
ISB_INLINE vf32 vf32_load_partial(const float *from, size_t count) {
  float lanes[VLANES] = {0};
  __builtin_memcpy(lanes, from, count * sizeof *from);
  return vf32_load(lanes);
}
ISB_INLINE vi32 vi32_load_partial(const int32_t *from, size_t count) {
  return vf32_bits(vf32_load_partial((const float *)(const void *)from, count));
}
ISB_INLINE void vf32_store_partial(float *to, vf32 a, size_t count) {
  float lanes[VLANES];
  vf32_store(lanes, a);
  __builtin_memcpy(to, lanes, count * sizeof *to);
}
ISB_INLINE void vi32_store_partial(int32_t *to, vi32 a, size_t count) {
  vf32_store_partial((float *)(void *)to, vf32_from_bits(a), count);
}

#endif  // ISB_CORE_KERNELS_SIMD_CONTRACT_H_
