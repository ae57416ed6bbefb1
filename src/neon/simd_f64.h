// Vectors of doubles in AArch64 NEON.
#ifndef ISB_NEON_SIMD_F64_H_
#define ISB_NEON_SIMD_F64_H_

#include "simd.h"

typedef struct vf64 {
  float64x2_t low, high;
} vf64;

#include "core/kernels/simd_f64_contract.h"

ISB_INLINE vf64 vf64_splat(double value) { return (vf64){vdupq_n_f64(value), vdupq_n_f64(value)}; }
ISB_INLINE vf64 vf64_from_f32(vf32 a) {
  return (vf64){vcvt_f64_f32(vget_low_f32(a)), vcvt_high_f64_f32(a)};
}
ISB_INLINE vf32 vf32_from_f64(vf64 a) { return vcvt_high_f32_f64(vcvt_f32_f64(a.low), a.high); }

ISB_INLINE vf64 vf64_add(vf64 a, vf64 b) {
  return (vf64){vaddq_f64(a.low, b.low), vaddq_f64(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sub(vf64 a, vf64 b) {
  return (vf64){vsubq_f64(a.low, b.low), vsubq_f64(a.high, b.high)};
}
ISB_INLINE vf64 vf64_mul(vf64 a, vf64 b) {
  return (vf64){vmulq_f64(a.low, b.low), vmulq_f64(a.high, b.high)};
}
ISB_INLINE vf64 vf64_div(vf64 a, vf64 b) {
  return (vf64){vdivq_f64(a.low, b.low), vdivq_f64(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sqrt(vf64 a) { return (vf64){vsqrtq_f64(a.low), vsqrtq_f64(a.high)}; }
ISB_INLINE vf64 vf64_round_even(vf64 a) { return (vf64){vrndnq_f64(a.low), vrndnq_f64(a.high)}; }
ISB_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) { return vf64_add(vf64_mul(a, b), c); }
ISB_INLINE vf64 vf64_select(vmask mask, vf64 a, vf64 b) {
  return (vf64){vbslq_f64(vreinterpretq_u64_u32(vzip1q_u32(mask, mask)), a.low, b.low),
                vbslq_f64(vreinterpretq_u64_u32(vzip2q_u32(mask, mask)), a.high, b.high)};
}

ISB_INLINE vf64 vf64_and(vf64 a, vf64 b) {
  return (vf64){
      vreinterpretq_f64_u64(vandq_u64(vreinterpretq_u64_f64(a.low), vreinterpretq_u64_f64(b.low))),
      vreinterpretq_f64_u64(
          vandq_u64(vreinterpretq_u64_f64(a.high), vreinterpretq_u64_f64(b.high)))};
}
ISB_INLINE vf64 vf64_xor(vf64 a, vf64 b) {
  return (vf64){
      vreinterpretq_f64_u64(veorq_u64(vreinterpretq_u64_f64(a.low), vreinterpretq_u64_f64(b.low))),
      vreinterpretq_f64_u64(
          veorq_u64(vreinterpretq_u64_f64(a.high), vreinterpretq_u64_f64(b.high)))};
}
ISB_INLINE vf64 vf64_add_bits(vf64 a, vf64 b) {
  return (vf64){
      vreinterpretq_f64_u64(vaddq_u64(vreinterpretq_u64_f64(a.low), vreinterpretq_u64_f64(b.low))),
      vreinterpretq_f64_u64(
          vaddq_u64(vreinterpretq_u64_f64(a.high), vreinterpretq_u64_f64(b.high)))};
}
ISB_INLINE vf64 vf64_shift_left(vf64 a, int count) {
  return (vf64){
      vreinterpretq_f64_u64(vshlq_u64(vreinterpretq_u64_f64(a.low), vdupq_n_s64(count))),
      vreinterpretq_f64_u64(vshlq_u64(vreinterpretq_u64_f64(a.high), vdupq_n_s64(count)))};
}
ISB_INLINE vf64 vf64_shift_right(vf64 a, int count) {
  return (vf64){
      vreinterpretq_f64_u64(vshlq_u64(vreinterpretq_u64_f64(a.low), vdupq_n_s64(-count))),
      vreinterpretq_f64_u64(vshlq_u64(vreinterpretq_u64_f64(a.high), vdupq_n_s64(-count)))};
}

#endif  // ISB_NEON_SIMD_F64_H_
