// What the formats with int32 accumulators add to gemm_loops.h: the requantizing epilogue.
#ifndef ISB_CORE_KERNELS_MATMUL_GEMM_INTEGERS_H_
#define ISB_CORE_KERNELS_MATMUL_GEMM_INTEGERS_H_

#include "core/kernels/fixed/rescale.h"

enum { STARTS_FROM_BIAS = true };

#include "core/kernels/matmul/gemm_loops.h"

ISB_INLINE void rescale_tiles(const uint8_t *lhs, size_t k_blocks, const void *weights,
                              const int32_t *params, const isb_block_output *output,
                              isb_rescaling kind) {
  int8_t *to = output->data;
  const size_t pixel_stride = output->pixel_stride;
  ISB_NO_UNROLL for (size_t left = output->count / GEMM_MR; left > 0; left--) {
    sums tile[GEMM_MR];
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) tile[i] = header_row(params, ROW_BIAS);
    multiply_tile(tile, GEMM_MR, lhs, GEMM_LHS_STRIDE, k_blocks, weights);
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++, to += pixel_stride) {
      // Reloaded for each row: held for the whole tile, it makes V8 spill accumulators.
      const rescaler r = rescaler_load(params);
      vi16_store_i8(to, rescale(tile[i], &r, kind));
    }
    lhs += (size_t)GEMM_MR * GEMM_LHS_STRIDE;
  }
}

static void gemm_fused(const void *lhs, size_t k_blocks, const void *weights, const int32_t *params,
                       const isb_block_output *output) {
  if (get_rescaling(params) == RESCALE_POSITIVE) {
    rescale_tiles(lhs, k_blocks, weights, params, output, RESCALE_POSITIVE);
  } else {
    rescale_tiles(lhs, k_blocks, weights, params, output, RESCALE_SIGNED);
  }
}

static void apply_epilogue(const int32_t *acc, const int32_t *params,
                           const isb_block_output *output) {
  store_rescaled((const void *)acc, params, output);
}

// The descriptor fields that these formats share. `dot_size` is kr.
#define INTEGER_FORMAT_FIELDS(dot_size)                                                        \
  .nr = BLOCK, .kr = (dot_size), .block_size = (dot_size), .lhs_block_bytes = sizeof(int32_t), \
  .rhs_block_bytes = (size_t)BLOCK * (dot_size), .accumulator_dtype = ISOBIT_INT32,            \
  .get_packed_size = MATMUL(get_integer_packed_size), .pack_rhs = MATMUL(pack_integer_row),    \
  .dequantize_row = MATMUL(unpack_integer_row), .pack_lhs = pack_im2col, .gemm = gemm,         \
  .gemv = gemv, .epilogue = apply_epilogue, .gemm_fused = gemm_fused

#endif  // ISB_CORE_KERNELS_MATMUL_GEMM_INTEGERS_H_
