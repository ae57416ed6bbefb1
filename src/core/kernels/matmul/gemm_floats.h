// The definitions that gemm_loops.h needs for float32. Accumulators are passed as their bit
// patterns, and the input is packed as raw bytes.
#ifndef ISB_CORE_KERNELS_MATMUL_GEMM_FLOATS_H_
#define ISB_CORE_KERNELS_MATMUL_GEMM_FLOATS_H_

#include "core/kernels/fixed/float_block.h"
#include "core/kernels/matmul/loops.h"

typedef uint8_t lhs_value;
typedef vf32 vdot;
enum { LHS_CHUNK = GEMM_LHS_PADDING, STARTS_FROM_BIAS = false };

ISB_INLINE void pack_lhs_chunk(lhs_value *to, const uint8_t *from, bool is_unsigned) {
  (void)is_unsigned;
  ISB_UNROLL for (size_t i = 0; i < LHS_CHUNK; i += VLANES * sizeof(float))
      vi32_store((int32_t *)(void *)(to + i), vi32_load((const int32_t *)(const void *)(from + i)));
}
ISB_INLINE vdot vdot_splat(const void *from) { return vf32_splat(*(const float *)from); }
ISB_INLINE vdot vdot_load(const void *from) { return vf32_load(from); }
ISB_INLINE vi32 vdot_accumulate(vi32 sum, vdot a, vdot b) { return add_product(sum, a, b); }

#endif  // ISB_CORE_KERNELS_MATMUL_GEMM_FLOATS_H_
