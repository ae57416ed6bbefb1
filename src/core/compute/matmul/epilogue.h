// The GEMM epilogue, which converts the accumulators of each output column to results.
//
// With x an input minus its zero point, and w a weight minus its zero point:
//
//   accumulators  output       result
//   float32       float32      clamp(sum(x w) + bias)
//   int32         int32        sum(x w) + bias, wrapping around
//   int32         int8, uint8  clamp(that * (input scale * weight scale / output scale) + zero
//   point) int32         float32      clamp(float(sum(x w)) * (weight scale * input scale) + bias)
#ifndef ISB_CORE_COMPUTE_MATMUL_EPILOGUE_H_
#define ISB_CORE_COMPUTE_MATMUL_EPILOGUE_H_

#include "core/compute/fixed/fixed.h"
#include "core/compute/matmul/weights.h"

typedef struct isb_epilogue_spec {
  isobit_dtype input_dtype, output_dtype;
  // Leave `input` zeroed if isb_gemm_buffers.scaling supplies it, which an 8-bit input with a
  // float32 output requires, and one with an int32 output allows.
  isobit_quantization input, output;
  float min, max;  // Bounds of the dequantized output.
  // Column c takes the scale and bias of channel c % channels.
  size_t channels;
  const float *scales;  // Of the weights. For an 8-bit output they are finite and not negative.
  size_t scale_count;   // 1 or `channels`.
  const void *biases;   // float32 for a float32 output, and otherwise int32. NULL means zeros.
  float default_bias;   // The float32 zero for NULL `biases`. Only -0 changes no result.

  bool rounds_in_f64;         // Requantizes with one rounding in f64, not two in fixed point.
  bool scale_product_in_f32;  // Rounds input scale * weight scale to f32.
} isb_epilogue_spec;

typedef struct isb_epilogue {
  isb_epilogue_spec spec;  // Only isb_pack_epilogue reads its arrays.
  isb_output_quantization output_quantization;
  size_t element_size;  // Of the output.
  size_t size;          // Of `memory`. Saturates at SIZE_MAX.
  // The packed parameters of each panel. The caller sets it, aligned to ISB_ALIGNMENT.
  uint8_t *memory;
} isb_epilogue;

// Both require the default floating-point environment. Pack the weights before the epilogue.
isb_epilogue isb_plan_epilogue(const isb_packed_weights *weights, const isb_epilogue_spec *spec);
void isb_pack_epilogue(const isb_epilogue *epilogue, const isb_packed_weights *weights);

static inline int32_t *get_epilogue_params(const isb_epilogue *epilogue, size_t nr, size_t panel) {
  return (int32_t *)(void *)epilogue->memory + panel * BLOCK_ROWS * nr;
}

#endif  // ISB_CORE_COMPUTE_MATMUL_EPILOGUE_H_
