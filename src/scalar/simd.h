// The SIMD abstraction layer in plain C, one lane wide.
#ifndef ISB_SCALAR_SIMD_H_
#define ISB_SCALAR_SIMD_H_

#include <stdbool.h>
#include <stdint.h>

enum { VLANES = 1 };
typedef float vf32;
typedef int32_t vi32;
typedef bool vmask;

#include "core/kernels/simd_contract.h"

ISB_INLINE vf32 vf32_load(const float *from) { return *from; }
ISB_INLINE vi32 vi32_load(const int32_t *from) { return *from; }
ISB_INLINE void vf32_store(float *to, vf32 a) { *to = a; }
ISB_INLINE void vi32_store(int32_t *to, vi32 a) { *to = a; }
ISB_INLINE void vi32_store_bytes(uint8_t *to, vi32 a) { *to = (uint8_t)a; }
ISB_INLINE vf32 vf32_splat(float value) { return value; }
ISB_INLINE vi32 vi32_splat(int32_t value) { return value; }

ISB_INLINE void vf32_load_transposed(const float *from, size_t stride, vf32 columns[4]) {
  (void)stride;
  ISB_UNROLL for (size_t c = 0; c < 4; c++) columns[c] = from[c];
}
ISB_INLINE void vf32_load_pairs(const float *from, vf32 pair[2]) {
  pair[0] = from[0];
  pair[1] = from[1];
}
ISB_INLINE void vf32_store_pairs(float *to, const vf32 pair[2]) {
  to[0] = pair[0];
  to[1] = pair[1];
}

ISB_INLINE vi32 vf32_bits(vf32 a) {
  vi32 bits;
  __builtin_memcpy(&bits, &a, sizeof bits);
  return bits;
}
ISB_INLINE vf32 vf32_from_bits(vi32 a) {
  vf32 value;
  __builtin_memcpy(&value, &a, sizeof value);
  return value;
}
ISB_INLINE vf32 vf32_from_i32(vi32 a) { return (vf32)a; }
ISB_INLINE vi32 vi32_from_f32(vf32 a) { return (vi32)a; }

ISB_INLINE vf32 vf32_add(vf32 a, vf32 b) { return a + b; }
ISB_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return a - b; }
ISB_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return a * b; }
ISB_INLINE vf32 vf32_div(vf32 a, vf32 b) { return a / b; }
ISB_INLINE vf32 vf32_sqrt(vf32 a) { return __builtin_sqrtf(a); }
ISB_INLINE vf32 vf32_floor(vf32 a) {
  const vf32 nearest = vf32_round_even(a);
  return nearest > a ? nearest - 1 : nearest;
}
ISB_INLINE vf32 vf32_ceil(vf32 a) { return vf32_neg(vf32_floor(vf32_neg(a))); }
ISB_INLINE vf32 vf32_trunc(vf32 a) { return vf32_or(vf32_floor(vf32_abs(a)), vf32_sign_bit(a)); }
ISB_INLINE vf32 vf32_round_even(vf32 a) {
  // Without SSE4.1 the compiler's built-in would call libm. From 2^23 up, all floats are integers.
  const vf32 magnitude = vf32_abs(a);
  return magnitude < 0x1p23F ? vf32_or(magnitude + 0x1p23F - 0x1p23F, vf32_sign_bit(a)) : a;
}
ISB_INLINE vf32 vf32_min(vf32 a, vf32 b) { return a < b ? a : b; }
ISB_INLINE vf32 vf32_max(vf32 a, vf32 b) { return a > b ? a : b; }
ISB_INLINE vf32 vf32_and(vf32 a, vf32 b) { return vf32_from_bits(vf32_bits(a) & vf32_bits(b)); }
ISB_INLINE vf32 vf32_or(vf32 a, vf32 b) { return vf32_from_bits(vf32_bits(a) | vf32_bits(b)); }
ISB_INLINE vf32 vf32_xor(vf32 a, vf32 b) { return vf32_from_bits(vf32_bits(a) ^ vf32_bits(b)); }

ISB_INLINE vmask vf32_eq(vf32 a, vf32 b) { return a == b; }
ISB_INLINE vmask vf32_ne(vf32 a, vf32 b) { return a != b; }
ISB_INLINE vmask vf32_lt(vf32 a, vf32 b) { return a < b; }
ISB_INLINE vmask vf32_le(vf32 a, vf32 b) { return a <= b; }

ISB_INLINE vi32 vi32_add(vi32 a, vi32 b) { return (vi32)((uint32_t)a + (uint32_t)b); }
ISB_INLINE vi32 vi32_sub(vi32 a, vi32 b) { return (vi32)((uint32_t)a - (uint32_t)b); }
ISB_INLINE vi32 vi32_mul(vi32 a, vi32 b) { return (vi32)((uint32_t)a * (uint32_t)b); }
ISB_INLINE vi32 vi32_abs(vi32 a) { return a < 0 ? vi32_sub(0, a) : a; }
ISB_INLINE vi32 vi32_min(vi32 a, vi32 b) { return a < b ? a : b; }
ISB_INLINE vi32 vi32_max(vi32 a, vi32 b) { return a > b ? a : b; }
ISB_INLINE vi32 vi32_and(vi32 a, vi32 b) { return a & b; }
ISB_INLINE vi32 vi32_or(vi32 a, vi32 b) { return a | b; }
ISB_INLINE vi32 vi32_xor(vi32 a, vi32 b) { return a ^ b; }
ISB_INLINE vi32 vi32_shift_left(vi32 a, int count) { return (vi32)((uint32_t)a << count); }
ISB_INLINE vi32 vi32_shift_right(vi32 a, int count) { return a >> count; }
ISB_INLINE vi32 vi32_shift_right_unsigned(vi32 a, int count) {
  return (vi32)((uint32_t)a >> count);
}
ISB_INLINE vmask vi32_eq(vi32 a, vi32 b) { return a == b; }
ISB_INLINE vmask vi32_lt(vi32 a, vi32 b) { return a < b; }

ISB_INLINE vmask vmask_and(vmask a, vmask b) { return a & b; }
ISB_INLINE vmask vmask_or(vmask a, vmask b) { return a | b; }
ISB_INLINE vmask vmask_not(vmask a) { return !a; }
ISB_INLINE bool vmask_any(vmask a) { return a; }
ISB_INLINE vi32 vi32_from_mask(vmask a) { return -(vi32)a; }
ISB_INLINE vf32 vf32_select(vmask mask, vf32 a, vf32 b) { return mask ? a : b; }
ISB_INLINE vf32 vf32_keep(vmask mask, vf32 a) { return mask ? a : 0; }

#endif  // ISB_SCALAR_SIMD_H_
