// The SIMD abstraction layer in AArch64 NEON.
#ifndef ISB_NEON_SIMD_H_
#define ISB_NEON_SIMD_H_

#include <arm_neon.h>

enum { VLANES = 4 };
typedef float32x4_t vf32;
typedef int32x4_t vi32;
typedef uint32x4_t vmask;

#include "core/kernels/simd_contract.h"

ISB_INLINE vf32 vf32_load(const float *from) { return vld1q_f32(from); }
ISB_INLINE vi32 vi32_load(const int32_t *from) { return vld1q_s32(from); }
ISB_INLINE void vf32_store(float *to, vf32 a) { vst1q_f32(to, a); }
ISB_INLINE void vi32_store(int32_t *to, vi32 a) { vst1q_s32(to, a); }
ISB_INLINE void vi32_store_bytes(uint8_t *to, vi32 a) {
  const int16x4_t words = vmovn_s32(a);
  const int32_t bytes =
      vget_lane_s32(vreinterpret_s32_s8(vmovn_s16(vcombine_s16(words, words))), 0);
  __builtin_memcpy(to, &bytes, sizeof bytes);
}
ISB_INLINE vf32 vf32_splat(float value) { return vdupq_n_f32(value); }
ISB_INLINE vi32 vi32_splat(int32_t value) { return vdupq_n_s32(value); }

ISB_INLINE void vf32_load_transposed(const float *from, size_t stride, vf32 columns[4]) {
  vf32 rows[4];
  ISB_UNROLL for (size_t i = 0; i < 4; i++) rows[i] = vf32_load(from + i * stride);
  const vf32 low02 = vzip1q_f32(rows[0], rows[2]), high02 = vzip2q_f32(rows[0], rows[2]);
  const vf32 low13 = vzip1q_f32(rows[1], rows[3]), high13 = vzip2q_f32(rows[1], rows[3]);
  columns[0] = vzip1q_f32(low02, low13);
  columns[1] = vzip2q_f32(low02, low13);
  columns[2] = vzip1q_f32(high02, high13);
  columns[3] = vzip2q_f32(high02, high13);
}
ISB_INLINE void vf32_load_pairs(const float *from, vf32 pair[2]) {
  const float32x4x2_t loaded = vld2q_f32(from);
  pair[0] = loaded.val[0];
  pair[1] = loaded.val[1];
}
ISB_INLINE void vf32_store_pairs(float *to, const vf32 pair[2]) {
  const float32x4x2_t stored = {{pair[0], pair[1]}};
  vst2q_f32(to, stored);
}

ISB_INLINE vi32 vf32_bits(vf32 a) { return vreinterpretq_s32_f32(a); }
ISB_INLINE vf32 vf32_from_bits(vi32 a) { return vreinterpretq_f32_s32(a); }
ISB_INLINE vf32 vf32_from_i32(vi32 a) { return vcvtq_f32_s32(a); }
ISB_INLINE vi32 vi32_from_f32(vf32 a) { return vcvtq_s32_f32(a); }

ISB_INLINE vf32 vf32_add(vf32 a, vf32 b) { return vaddq_f32(a, b); }
ISB_INLINE vf32 vf32_sub(vf32 a, vf32 b) { return vsubq_f32(a, b); }
ISB_INLINE vf32 vf32_mul(vf32 a, vf32 b) { return vmulq_f32(a, b); }
ISB_INLINE vf32 vf32_div(vf32 a, vf32 b) { return vdivq_f32(a, b); }
ISB_INLINE vf32 vf32_sqrt(vf32 a) { return vsqrtq_f32(a); }
ISB_INLINE vf32 vf32_floor(vf32 a) { return vrndmq_f32(a); }
ISB_INLINE vf32 vf32_ceil(vf32 a) { return vrndpq_f32(a); }
ISB_INLINE vf32 vf32_trunc(vf32 a) { return vrndq_f32(a); }
ISB_INLINE vf32 vf32_round_even(vf32 a) { return vrndnq_f32(a); }
ISB_INLINE vf32 vf32_min(vf32 a, vf32 b) { return vbslq_f32(vcltq_f32(a, b), a, b); }
ISB_INLINE vf32 vf32_max(vf32 a, vf32 b) { return vbslq_f32(vcgtq_f32(a, b), a, b); }
ISB_INLINE vf32 vf32_and(vf32 a, vf32 b) {
  return vf32_from_bits(vi32_and(vf32_bits(a), vf32_bits(b)));
}
ISB_INLINE vf32 vf32_or(vf32 a, vf32 b) {
  return vf32_from_bits(vi32_or(vf32_bits(a), vf32_bits(b)));
}
ISB_INLINE vf32 vf32_xor(vf32 a, vf32 b) {
  return vf32_from_bits(vi32_xor(vf32_bits(a), vf32_bits(b)));
}

ISB_INLINE vmask vf32_eq(vf32 a, vf32 b) { return vceqq_f32(a, b); }
ISB_INLINE vmask vf32_ne(vf32 a, vf32 b) { return vmvnq_u32(vceqq_f32(a, b)); }
ISB_INLINE vmask vf32_lt(vf32 a, vf32 b) { return vcltq_f32(a, b); }
ISB_INLINE vmask vf32_le(vf32 a, vf32 b) { return vcleq_f32(a, b); }

ISB_INLINE vi32 vi32_add(vi32 a, vi32 b) {
  return vreinterpretq_s32_u32(vaddq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}
ISB_INLINE vi32 vi32_sub(vi32 a, vi32 b) {
  return vreinterpretq_s32_u32(vsubq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}
ISB_INLINE vi32 vi32_mul(vi32 a, vi32 b) {
  return vreinterpretq_s32_u32(vmulq_u32(vreinterpretq_u32_s32(a), vreinterpretq_u32_s32(b)));
}
ISB_INLINE vi32 vi32_abs(vi32 a) { return vabsq_s32(a); }
ISB_INLINE vi32 vi32_min(vi32 a, vi32 b) { return vminq_s32(a, b); }
ISB_INLINE vi32 vi32_max(vi32 a, vi32 b) { return vmaxq_s32(a, b); }
ISB_INLINE vi32 vi32_and(vi32 a, vi32 b) { return vandq_s32(a, b); }
ISB_INLINE vi32 vi32_or(vi32 a, vi32 b) { return vorrq_s32(a, b); }
ISB_INLINE vi32 vi32_xor(vi32 a, vi32 b) { return veorq_s32(a, b); }
ISB_INLINE vi32 vi32_shift_left(vi32 a, int count) { return vshlq_s32(a, vdupq_n_s32(count)); }
ISB_INLINE vi32 vi32_shift_right(vi32 a, int count) { return vshlq_s32(a, vdupq_n_s32(-count)); }
ISB_INLINE vi32 vi32_shift_right_unsigned(vi32 a, int count) {
  return vreinterpretq_s32_u32(vshlq_u32(vreinterpretq_u32_s32(a), vdupq_n_s32(-count)));
}
ISB_INLINE vmask vi32_eq(vi32 a, vi32 b) { return vceqq_s32(a, b); }
ISB_INLINE vmask vi32_lt(vi32 a, vi32 b) { return vcltq_s32(a, b); }

ISB_INLINE vmask vmask_and(vmask a, vmask b) { return vandq_u32(a, b); }
ISB_INLINE vmask vmask_or(vmask a, vmask b) { return vorrq_u32(a, b); }
ISB_INLINE vmask vmask_not(vmask a) { return vmvnq_u32(a); }
ISB_INLINE bool vmask_any(vmask a) { return vmaxvq_u32(a) != 0; }
ISB_INLINE vi32 vi32_from_mask(vmask a) { return vreinterpretq_s32_u32(a); }
ISB_INLINE vf32 vf32_select(vmask mask, vf32 a, vf32 b) { return vbslq_f32(mask, a, b); }
ISB_INLINE vf32 vf32_keep(vmask mask, vf32 a) { return vf32_and(vreinterpretq_f32_u32(mask), a); }

#endif  // ISB_NEON_SIMD_H_
