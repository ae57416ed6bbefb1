// Fixed-point arithmetic on quantized values.
//
// These kernels, like the GEMM and window kernels, write int8 that is saturated but not otherwise
// clamped. `finish` then applies the activation range and converts to uint8 if needed.
#ifndef ISB_CORE_KERNELS_FIXED_KERNELS_H_
#define ISB_CORE_KERNELS_FIXED_KERNELS_H_

#include "core/kernels/fixed/block.h"

enum { ADD_LEFT_SHIFT = 20 };

// Parameters of an element-wise operation on (a - a_zero_point) and (b - b_zero_point). The
// pointers are packed epilogue parameters (block.h): RESCALE_WIDE for the operands, any kind for
// `output`.
typedef struct isb_fixed_parameters {
  bool is_unsigned;
  int32_t a_zero_point, b_zero_point;
  const int32_t *output;
  // For add: each operand's rescaling, and a fixed-point linear estimate of the result with
  // `fraction_bits`: ((a * high[0] + b * high[1]) << 8) + a * low[0] + b * low[1] + offset. The
  // estimate exceeds the true value by less than `margin`.
  const int32_t *a_rescaling, *b_rescaling;
  int32_t b_sign;
  int16_t high[2], low[2];
  int32_t offset, margin, fraction_bits;
} isb_fixed_parameters;

typedef struct isb_fixed_kernels {
  size_t lanes;
  isb_elementwise_loop *add, *multiply;  // The parameters are isb_fixed_parameters.
  // output = clamp(input, min, max) ^ flip.
  void (*finish)(const int8_t *input, int8_t *output, size_t count, int32_t min, int32_t max,
                 int32_t flip);
} isb_fixed_kernels;

ISB_KERNEL_FAMILY(fixed)

#endif  // ISB_CORE_KERNELS_FIXED_KERNELS_H_
