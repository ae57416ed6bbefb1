// Conversions between dtypes and between quantization parameters.
#ifndef ISB_CORE_KERNELS_CONVERT_KERNELS_H_
#define ISB_CORE_KERNELS_CONVERT_KERNELS_H_

#include "core/kernels/kernels.h"

// The scale and zero point of element i are at index i * stride, where `stride` is 0 or 1.
typedef struct isb_quantization_span {
  const float *scales;
  const int32_t *zero_points;
  size_t stride;
} isb_quantization_span;

// clamp(round(input * scale + bias) + zero_point), with ties away from zero and no fused
// multiply-add.
// `scale` and `bias` are finite.
typedef struct isb_requantization {
  isobit_dtype input_dtype;
  float scale, bias;
  int32_t zero_point;
  isb_quantized_range output;
} isb_requantization;

typedef struct isb_quantizing_factor {
  float factor, half;
  int32_t zero_point;
  isb_quantized_range range;
} isb_quantizing_factor;

typedef struct isb_convert_kernels {
  // output[i] = table[input[i]]. The index is the byte, so int8's -1 reads entry 255.
  void (*lookup)(const uint8_t table[256], const void *input, void *output, size_t count);
  void (*clamp_quantized)(const isb_quantized_range *range, const void *input, void *output,
                          size_t count);
  // clamp(round(input / scale) + zero_point), ties away from zero or to even. NaN counts as 0.
  void (*quantize)(const isb_quantization_span *span, const isb_quantized_range *range,
                   bool ties_to_even, const float *input, void *output, size_t count);
  // scale * (input - zero_point).
  void (*dequantize)(const isb_quantization_span *span, isobit_dtype dtype, const void *input,
                     float *output, size_t count);
  void (*requantize)(const isb_requantization *requantization, const void *input, void *output,
                     size_t count);
  void (*xor_bytes)(uint8_t mask, const void *input, void *output, size_t count);
  void (*floats_from_int32)(const int32_t *input, float *output, size_t count);
  // Both make NaN canonical. Narrowing rounds to nearest, with ties to even.
  void (*widen_float16)(const uint16_t *input, float *output, size_t count);
  void (*narrow_to_float16)(const float *input, uint16_t *output, size_t count);
  // Truncates and saturates to int8, uint8 or int32.
  void (*integers_from_floats)(isobit_dtype dtype, int32_t nan_result, const float *input,
                               void *output, size_t count);
  // clamp(truncate(input * factor + half) + zero_point), where `half` takes the product's sign.
  void (*quantize_by_factor)(const isb_quantizing_factor *factor, const float *input,
                             int8_t *output, size_t count);
} isb_convert_kernels;

ISB_KERNEL_FAMILY(convert)

#endif  // ISB_CORE_KERNELS_CONVERT_KERNELS_H_
