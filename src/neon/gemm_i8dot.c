// GEMM on Armv8.2's SDOT, which adds four int8 x int8 products per lane.
#include "core/kernels/fixed/channels.h"
#include "core/kernels/matmul/loops.h"

typedef int8_t lhs_value;
typedef int8x16_t vdot;
enum { LHS_CHUNK = 16, PACKS_LHS_AS_UINT8 = false, OVERFLOWS_ON_MIN_PAIR = false };

ISB_INLINE void pack_lhs_chunk(lhs_value *to, const uint8_t *from, bool is_unsigned) {
  vst1q_u8((uint8_t *)to, veorq_u8(vld1q_u8(from), vdupq_n_u8(is_unsigned ? 0x80 : 0)));
}
// SDOT broadcasts lane 0 itself, so a full load suffices. The other lanes hold the next K blocks of
// the row, or its padding.
ISB_INLINE vdot vdot_splat(const void *from) { return vld1q_s8(from); }
ISB_INLINE vdot vdot_load(const void *from) { return vld1q_s8(from); }
ISB_INLINE vi32 vdot_accumulate(vi32 sum, vdot a, vdot b) { return vdotq_laneq_s32(sum, b, a, 0); }

#include "core/kernels/matmul/gemm_i8dot.h"
