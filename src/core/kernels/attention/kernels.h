// The inner loops of attention and of rotary embeddings.
#ifndef ISB_CORE_KERNELS_ATTENTION_KERNELS_H_
#define ISB_CORE_KERNELS_ATTENTION_KERNELS_H_

#include "core/kernels/kernels.h"

// The number of keys in a panel. It is a multiple of every backend's lane count.
enum { ISB_KEY_BLOCK = 32 };

// C[m][n] = A[m][k] · B[k][n] in GEMM order. Strides are in floats.
typedef struct isb_block_gemm {
  size_t m, n, k;  // `k` is positive. Rows of B and C are accessed up to a multiple of `lanes`.
  const float *a, *b;
  float *c;
  size_t a_stride, b_stride, c_stride;
  bool accumulates;  // The sums start at C instead of +0.
  // NULL, or k · n floats (with n rounded up as above) to prefetch sequentially in the meantime.
  const float *next_block;
} isb_block_gemm;

// The rotation of one token. Pair i is elements 2i and 2i + 1 if `is_interleaved`, and otherwise
// elements i and i + pair_count.
typedef struct isb_rotation {
  const float *cos, *sin;
  size_t pair_count;
  bool is_interleaved;
  bool rounds_to_float16;  // Each result is rounded to the nearest even float16.
} isb_rotation;

typedef struct isb_attention_kernels {
  size_t lanes;
  // Transposes up to ISB_KEY_BLOCK keys into panel[head_size][ISB_KEY_BLOCK], and pads its rows
  // with zeros to a multiple of `lanes`.
  void (*pack_keys)(const float *keys, size_t stride, size_t count, size_t head_size, float *panel);
  // NaNs in the results of these three are not canonical.
  void (*gemm)(const isb_block_gemm *gemm);
  void (*scale)(float *scores, float factor, size_t count);
  // A bias of -infinity gives -infinity, whatever the score.
  void (*add_bias)(float *scores, const float *bias, size_t count);
  // Copies `x` with canonical NaNs. Returns true if it has a NaN.
  bool (*copy_canonical)(const float *x, float *y, size_t count);
  // Writes the first 2 * pair_count elements of one head.
  void (*rotate)(const isb_rotation *rotation, const float *x, float *y);
} isb_attention_kernels;

ISB_KERNEL_FAMILY(attention)

#endif  // ISB_CORE_KERNELS_ATTENTION_KERNELS_H_
