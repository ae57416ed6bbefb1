#include "core/kernels/fixed/channels.h"
#include "core/kernels/matmul/loops.h"

#ifndef I8DOT_FORMAT
#define I8DOT_FORMAT (&MATMUL(format_i8dot))
#endif

static const isb_weight_format *get_fastest_symmetric(void) {
#ifdef CPU_HAS_I8DOT
  if (CPU_HAS_I8DOT) return I8DOT_FORMAT;
#endif
  return &MATMUL(format_i16dot);
}

const isb_matmul_kernels ISB_KERNEL_TABLE(matmul) = {
    .float32 = &MATMUL(format_float32),
    .float16 = &MATMUL(format_float16),
    .weight_only_8bit = &MATMUL(format_weight_only_8bit),
    .i16dot = &MATMUL(format_i16dot),
    .i16dot_asymmetric = &MATMUL(format_i16dot_asymmetric),
    .get_fastest_symmetric = get_fastest_symmetric,
    .winograd_pack_rhs = MATMUL(winograd_pack_rhs),
    .winograd_pack_lhs = MATMUL(winograd_pack_lhs),
    .winograd = MATMUL(winograd),
    .strassen_pack_lhs = MATMUL(strassen_pack_lhs),
    .strassen_pack_rhs = MATMUL(strassen_pack_rhs),
    .strassen = MATMUL(strassen),
};
