// The definitions that gemm_loops.h needs for the int16 dot product.
#ifndef ISB_CORE_KERNELS_MATMUL_GEMM_I16DOT_H_
#define ISB_CORE_KERNELS_MATMUL_GEMM_I16DOT_H_

#include "core/kernels/fixed/channels.h"
#include "core/kernels/matmul/loops.h"

typedef int16_t lhs_value;
typedef vpair vdot;
enum { LHS_CHUNK = BLOCK };

ISB_INLINE void pack_lhs_chunk(lhs_value *to, const uint8_t *from, bool is_unsigned) {
  vi16_store(to, load_quantized(from, is_unsigned));
}
ISB_INLINE vdot vdot_splat(const void *from) { return vpair_splat(from); }
ISB_INLINE vdot vdot_load(const void *from) { return vpair_load(from); }
ISB_INLINE vi32 vdot_accumulate(vi32 sum, vdot a, vdot b) { return vi32_dot(sum, a, b); }

// Loads the zero points for vector `half` (0 or 1) of a K block.
ISB_INLINE vi16 load_zero_points(const isb_panel *panel, size_t half) {
  return panel->header ? vi16_load_i8(panel->header + half * BLOCK) : vi16_splat(0);
}

#endif  // ISB_CORE_KERNELS_MATMUL_GEMM_I16DOT_H_
