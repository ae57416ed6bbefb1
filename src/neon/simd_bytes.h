// Byte vectors in AArch64 NEON.
#ifndef ISB_NEON_SIMD_BYTES_H_
#define ISB_NEON_SIMD_BYTES_H_

#include "neon/simd.h"

enum { VU8_LOOKUPS = 2 };
typedef uint8x16_t vu8;
typedef struct vu8_table {
  uint8x16x4_t quarters[4];
} vu8_table;

#include "core/kernels/simd_bytes_contract.h"

ISB_INLINE vu8 vu8_load(const uint8_t *from) { return vld1q_u8(from); }
ISB_INLINE void vu8_store(uint8_t *to, vu8 a) { vst1q_u8(to, a); }
ISB_INLINE vu8 vu8_splat(uint8_t value) { return vdupq_n_u8(value); }

ISB_INLINE vu8 vu8_xor(vu8 a, vu8 b) { return veorq_u8(a, b); }
ISB_INLINE vu8 vu8_min(vu8 a, vu8 b) { return vminq_u8(a, b); }
ISB_INLINE vu8 vu8_max(vu8 a, vu8 b) { return vmaxq_u8(a, b); }

ISB_INLINE void vu8_widen(vu8 a, vi32 quarters[4]) {
  const uint16x8_t low = vmovl_u8(vget_low_u8(a)), high = vmovl_high_u8(a);
  quarters[0] = vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(low)));
  quarters[1] = vreinterpretq_s32_u32(vmovl_high_u16(low));
  quarters[2] = vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(high)));
  quarters[3] = vreinterpretq_s32_u32(vmovl_high_u16(high));
}
ISB_INLINE vu8 vu8_narrow(const vi32 quarters[4]) {
  const int16x8_t low = vqmovn_high_s32(vqmovn_s32(quarters[0]), quarters[1]);
  const int16x8_t high = vqmovn_high_s32(vqmovn_s32(quarters[2]), quarters[3]);
  return vqmovun_high_s16(vqmovun_s16(low), high);
}

ISB_INLINE void vu8_table_load(vu8_table *table, const uint8_t entries[256]) {
  ISB_UNROLL for (size_t k = 0; k < 4; k++) table->quarters[k] = vld1q_u8_x4(entries + 64 * k);
}
// tbx leaves a lane unchanged if its index is outside the 64 entries.
ISB_INLINE void vu8_lookup(const vu8_table *table, vu8 vectors[VU8_LOOKUPS]) {
  ISB_UNROLL for (int i = 0; i < VU8_LOOKUPS; i++) {
    vu8 index = vectors[i];
    vectors[i] = vqtbl4q_u8(table->quarters[0], index);
    ISB_UNROLL for (int k = 1; k < 4; k++) {
      index = vsubq_u8(index, vu8_splat(64));
      vectors[i] = vqtbx4q_u8(vectors[i], table->quarters[k], index);
    }
  }
}

#endif  // ISB_NEON_SIMD_BYTES_H_
