// GEMM kernels for an RHS that is packed on demand, on the inner loop of kernels/matmul. There is
// no im2col and no epilogue, so a program without models links little code.
#ifndef ISB_CORE_KERNELS_UNPACKED_MATMUL_KERNELS_H_
#define ISB_CORE_KERNELS_UNPACKED_MATMUL_KERNELS_H_

#include "core/kernels/matmul/kernels.h"

typedef struct isb_unpacked_format {
  size_t kr, nr;
  // Packs `count` rows of `k` values, `stride` values apart, as rows GEMM_LHS_STRIDE bytes apart.
  // NULL if that is a copy.
  void (*pack_lhs)(const void *a, size_t stride, size_t count, size_t k, void *lhs);
  // Packs b[k][n], for n <= nr, as a panel. Unused lanes are zero.
  void (*pack_rhs)(const void *b, size_t stride, size_t k, size_t n, void *panel);
  // Computes `count` rows of accumulators, `stride` elements apart, or adds to them.
  void (*gemm)(const void *lhs, size_t count, size_t k_blocks, const void *panel, bool accumulates,
               int32_t *acc, size_t stride);
  // Optional. Multiplies one row by `b` without packing it. `n` is a multiple of nr.
  void (*gemv)(const void *a, const void *b, size_t stride, size_t k, size_t n, void *y);
} isb_unpacked_format;

typedef struct isb_unpacked_matmul_kernels {
  const isb_unpacked_format *float32, *int8;
} isb_unpacked_matmul_kernels;

ISB_KERNEL_FAMILY(unpacked_matmul)

#endif  // ISB_CORE_KERNELS_UNPACKED_MATMUL_KERNELS_H_
