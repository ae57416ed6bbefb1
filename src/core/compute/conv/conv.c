#include "core/compute/conv/conv.h"

const isb_conv_algorithm isb_im2col = {isb_get_gemm_scratch_size, isb_run_gemm};

const isb_conv_algorithm *isb_select_conv_algorithm(const isb_gemm *gemm) {
  if (isb_should_use_winograd(gemm)) return &isb_winograd;
  return isb_should_use_strassen(gemm) ? &isb_strassen : &isb_im2col;
}
