// Element-wise arithmetic on dense arrays.
#ifndef ISB_CORE_KERNELS_ELEMENTWISE_KERNELS_H_
#define ISB_CORE_KERNELS_ELEMENTWISE_KERNELS_H_

#include "core/kernels/kernels.h"
#include "isobit/functions.h"

typedef struct isb_elementwise_kernels {
  void (*logical_not_bytes)(const void *input, void *output, size_t count);
  // abs, neg, square or sign, wrapping around.
  void (*unary_int32)(isobit_function function, const int32_t *input, int32_t *output,
                      size_t count);
  void (*clamp_int32)(int32_t min, int32_t max, const int32_t *input, int32_t *output,
                      size_t count);

  // input * factor + bias, with those of element i at index i * stride. `biases` may be NULL.
  void (*scale)(const float *factors, const float *biases, size_t stride, const float *input,
                float *output, size_t count);
  // sums += weight * bytes.
  void (*add_weighted_bytes)(float weight, const uint8_t *bytes, float *sums, size_t count);
} isb_elementwise_kernels;

ISB_KERNEL_FAMILY(elementwise)

#endif  // ISB_CORE_KERNELS_ELEMENTWISE_KERNELS_H_
