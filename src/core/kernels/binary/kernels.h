// Element-wise binary operations on operands of one dtype. Either operand may be a broadcast
// scalar.
#ifndef ISB_CORE_KERNELS_BINARY_KERNELS_H_
#define ISB_CORE_KERNELS_BINARY_KERNELS_H_

#include "core/kernels/kernels.h"

typedef enum isb_binary {
  ISB_ADD,
  ISB_SUB,
  ISB_MUL,
  ISB_DIV,
  ISB_SQUARED_DIFFERENCE,
  ISB_PRELU,
  ISB_MAXIMUM,       // a > b ? a : b
  ISB_MINIMUM,       // a < b ? a : b
  ISB_IEEE_MAXIMUM,  // IEEE 754: NaN propagates, and -0 < +0.
  ISB_IEEE_MINIMUM,
  ISB_BINARY_COUNT
} isb_binary;

typedef struct isb_float_binary {
  isb_binary operation;
  float min, max;  // The result is clamped to these.
} isb_float_binary;

typedef struct isb_binary_kernels {
  // The parameters are an isb_float_binary.
  isb_elementwise_loop *floats;
  // max(a ^ flip, b ^ flip) ^ flip on unsigned bytes. `parameters` points to the uint8_t `flip`.
  isb_elementwise_loop *max_u8;
  // output[i] = keys[i] >= min_key ? replacements[i] : output[i]. `dtype` is that of `keys`.
  void (*select_by_threshold)(const uint8_t *keys, isobit_dtype dtype, int32_t min_key,
                              const uint8_t *replacements, uint8_t *output, size_t count);
} isb_binary_kernels;

ISB_KERNEL_FAMILY(binary)

#endif  // ISB_CORE_KERNELS_BINARY_KERNELS_H_
