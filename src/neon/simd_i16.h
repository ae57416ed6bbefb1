// int16 vectors in AArch64 NEON.
#ifndef ISB_NEON_SIMD_I16_H_
#define ISB_NEON_SIMD_I16_H_

#ifdef __linux__
#include <sys/auxv.h>
#endif

#include "simd.h"

#if defined(__ARM_FEATURE_DOTPROD)
#define CPU_HAS_I8DOT true
#elif defined(__linux__)
#define CPU_HAS_I8DOT (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#endif

#ifdef CPU_HAS_I8DOT
#define CPU_HAS_NIBBLE_DOT CPU_HAS_I8DOT
#endif

typedef int16x8_t vi16;
// NEON's widening multiply-accumulate takes half a register, so pairs are never interleaved. With
// the halves as separate fields, the compiler forms pairs without any instruction.
typedef struct vpair {
  int16x4_t first, second;
} vpair;
enum { PLANAR_PAIRS = true };

#include "core/kernels/simd_i16_contract.h"

ISB_INLINE vpair split_halves(vi16 a) { return (vpair){vget_low_s16(a), vget_high_s16(a)}; }

ISB_INLINE vi16 vi16_load_i8(const void *from) { return vmovl_s8(vld1_s8(from)); }
ISB_INLINE vi16 vi16_load_u8(const void *from) {
  return vreinterpretq_s16_u16(vmovl_u8(vld1_u8(from)));
}
ISB_INLINE void vi16_store(int16_t *to, vi16 a) { vst1q_s16(to, a); }
ISB_INLINE void vi16_store_i8(int8_t *to, vi16 a) { vst1_s8(to, vqmovn_s16(a)); }
ISB_INLINE vi16 vi16_splat(int16_t value) { return vdupq_n_s16(value); }
ISB_INLINE vi16 vi16_narrow(vi32 low, vi32 high) { return vqmovn_high_s32(vqmovn_s32(low), high); }
ISB_INLINE vi16 vi16_add(vi16 a, vi16 b) { return vqaddq_s16(a, b); }
ISB_INLINE vi16 vi16_sub(vi16 a, vi16 b) { return vqsubq_s16(a, b); }
ISB_INLINE vi16 vi16_min(vi16 a, vi16 b) { return vminq_s16(a, b); }
ISB_INLINE vi16 vi16_max(vi16 a, vi16 b) { return vmaxq_s16(a, b); }
ISB_INLINE vi16 vi16_xor(vi16 a, vi16 b) { return veorq_s16(a, b); }

ISB_INLINE vpair vpair_low(vi16 first, vi16 second) {
  return (vpair){vget_low_s16(first), vget_low_s16(second)};
}
ISB_INLINE vpair vpair_high(vi16 first, vi16 second) {
  return (vpair){vget_high_s16(first), vget_high_s16(second)};
}
ISB_INLINE vpair vpair_load(const void *from) { return split_halves(vld1q_s16(from)); }
ISB_INLINE vpair vpair_as_stored(vi16 a) { return split_halves(a); }
ISB_INLINE vpair vpair_from_halves(vi32 a) { return (vpair){vmovn_s32(a), vshrn_n_s32(a, 16)}; }
ISB_INLINE vi32 vi32_shift_halves_right(vi32 a, int count) {
  return vreinterpretq_s32_s16(vshlq_s16(vreinterpretq_s16_s32(a), vdupq_n_s16((int16_t)-count)));
}
ISB_INLINE vpair vpair_splat(const void *from) {
  const int16x4x2_t pair = vld2_dup_s16(from);
  return (vpair){pair.val[0], pair.val[1]};
}

ISB_INLINE vi32 vi32_dot(vi32 sum, vpair a, vpair b) {
  return vmlal_s16(vmlal_s16(sum, a.first, b.first), a.second, b.second);
}
ISB_INLINE vi32 vi32_high_product(vi32 a, vi32 b) { return vqrdmulhq_s32(a, b); }

#endif  // ISB_NEON_SIMD_I16_H_
