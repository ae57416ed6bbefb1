// Element-wise operators and pooling on int8 or uint8 tensors, in fixed point.
//
// "x * m" below is multiply_rounding_twice(x, m). None of these allocates or touches a byte
// outside its buffers.
#ifndef ISB_CORE_COMPUTE_FIXED_FIXED_H_
#define ISB_CORE_COMPUTE_FIXED_FIXED_H_

#include "core/compute/fixed/rescaling.h"

// The last step of each operator: clamp(x * multiplier + zero_point, min, max).
typedef struct isb_fixed_output {
  isobit_dtype dtype;
  isb_multiplier multiplier;
  int32_t zero_point, min, max;  // Within the type, min <= max.
} isb_fixed_output;

typedef enum isb_fixed_operation {
  ISB_FIXED_ADD,  // output(((a - za) << 20) * ma + ((b - zb) << 20) * mb), with ma, mb below 1.
  ISB_FIXED_SUB,  // The same with a minus sign.
  ISB_FIXED_MUL   // output((a - za) * (b - zb)); ma and mb are unused.
} isb_fixed_operation;

// Both operands have the output's type.
typedef struct isb_fixed_binary_spec {
  isb_fixed_operation operation;
  int32_t a_zero_point, b_zero_point;
  isb_multiplier a_multiplier, b_multiplier;
  isb_fixed_output output;
} isb_fixed_binary_spec;

// A spec in the form that the kernels take. It points into itself, so it must not move.
typedef struct isb_fixed_binary {
  int32_t headers[3][BLOCK_ROWS * BLOCK_MAX_CHANNELS];
  const isb_fixed_kernels *kernels;
  isb_elementwise_loop *loop;
  isb_fixed_parameters parameters;
  isb_output_quantization output;
} isb_fixed_binary;

// Needs IEEE's default float environment.
void isb_fixed_binary_start(isb_fixed_binary *binary, isobit_backend backend,
                            const isb_fixed_binary_spec *spec);
// The parameters are a started isb_fixed_binary.
isb_elementwise_loop isb_fixed_binary_loop;

// Sums input[outer][reduced][inner] - zero_point over the middle axis, wrapping in 32 bits, and
// writes output(sum) to result[outer][inner].
void isb_fixed_sum(const isobit_context *context, isobit_dtype dtype, int32_t zero_point,
                   const isb_fixed_output *output, const void *input, void *result, size_t outer,
                   size_t reduced, size_t inner);

// Pools the quantized values without rescaling, and excludes padding. Every window must cover at
// least one pixel, and the dilation must be 1. An average rounds ties away from zero.
typedef struct isb_pool_spec {
  isb_window window;
  size_t channels;
  isobit_dtype dtype;
  bool average;  // Otherwise the maximum.
  int32_t min, max;
} isb_pool_spec;

void isb_fixed_pool(const isobit_context *context, const isb_pool_spec *spec, const void *input,
                    void *result);

#endif  // ISB_CORE_COMPUTE_FIXED_FIXED_H_
