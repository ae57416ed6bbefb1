// The format for symmetric 8-bit weights on an int8 dot product (kr = 4). A backend's gemm_i8dot.c
// defines what gemm_loops.h needs, PACKS_LHS_AS_UINT8 and OVERFLOWS_ON_MIN_PAIR.
#ifndef ISB_CORE_KERNELS_MATMUL_GEMM_I8DOT_H_
#define ISB_CORE_KERNELS_MATMUL_GEMM_I8DOT_H_

#include "core/kernels/matmul/gemm_integers.h"

// Two sets of accumulators hide the latency of the dot product.
static void gemv(const void *row, const isb_panel *panel, const int32_t *params, int32_t *acc) {
  const size_t paired = panel->k_blocks / 2 * 2 * sizeof(int32_t);
  const uint8_t *inputs = row;
  sums first = init_accumulators(params, acc), second = sums_splat(0);
  ISB_NO_UNROLL for (size_t offset = 0; offset < paired; offset += 2 * sizeof(int32_t)) {
    const size_t next = offset + sizeof(int32_t);
    multiply_k_block(&first, 1, inputs + offset, 0, panel->data + offset * BLOCK);
    multiply_k_block(&second, 1, inputs + next, 0, panel->data + next * BLOCK);
  }
  if (panel->k_blocks % 2)
    multiply_k_block(&first, 1, inputs + paired, 0, panel->data + paired * BLOCK);
  sums_store(acc, sums_add(first, second));
}

const isb_weight_format MATMUL(format_i8dot) = {
    INTEGER_FORMAT_FIELDS(4),
    .packed_lhs_dtype = PACKS_LHS_AS_UINT8 ? ISOBIT_UINT8 : ISOBIT_INT8,
    .overflow_fallback = OVERFLOWS_ON_MIN_PAIR ? &MATMUL(format_i16dot) : NULL,
};

#endif  // ISB_CORE_KERNELS_MATMUL_GEMM_I8DOT_H_
