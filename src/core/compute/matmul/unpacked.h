// GEMM with an RHS that is used only once, and so is packed on demand, one panel at a time.
#ifndef ISB_CORE_COMPUTE_MATMUL_UNPACKED_H_
#define ISB_CORE_COMPUTE_MATMUL_UNPACKED_H_

#include "isobit/base.h"

// y[m][n] = a[m][k] b[k][n]. No size is 0, and nothing is read past the end of an array.
typedef struct isb_unpacked_gemm {
  isobit_dtype dtype;  // float32 gives float32, and int8 gives int32, which wraps around.
  size_t m, k, n;
  const void *a, *b;
  void *y;
  // In elements: between rows of `a`, rows of `b` and columns of `b`. The last must be 1 for int8.
  size_t a_stride, b_stride, b_column_stride;
} isb_unpacked_gemm;

// Returns the scratch bytes for all of the context's threads.
size_t isb_get_unpacked_gemm_scratch_size(const isobit_context *context,
                                          const isb_unpacked_gemm *gemm);
// The scratch space is aligned to ISB_ALIGNMENT.
void isb_run_unpacked_gemm(const isobit_context *context, const isb_unpacked_gemm *gemm,
                           void *scratch);

#endif  // ISB_CORE_COMPUTE_MATMUL_UNPACKED_H_
