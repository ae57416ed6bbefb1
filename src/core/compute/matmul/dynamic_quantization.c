#include "core/compute/matmul/dynamic_quantization.h"

#include "core/kernels/convert/kernels.h"
#include "core/kernels/reduce/kernels.h"

// The zero point comes from the end of the range that leaves the smaller error.
static isobit_quantization choose_asymmetric_quantization(float min, float max) {
  const double scale = (double)(max - min) / UINT8_MAX, below = min / scale, above = max / scale;
  const double zero = 128 - below < 127 + above ? INT8_MIN - below : INT8_MAX - above;
  const double bounded = !(zero > INT8_MIN) ? INT8_MIN : zero > INT8_MAX ? INT8_MAX : zero;
  return (isobit_quantization){(float)scale, (int32_t)(bounded + (bounded < 0 ? -0.5 : 0.5))};
}

isobit_quantization isb_quantize_dynamically(isobit_backend backend, bool is_symmetric,
                                             const float *values, int8_t *quantized, size_t count) {
  float range[2] = {0, 0};
  isb_reduce_kernels_for(backend)->widen_range(values, count, range);
  const float magnitude = -range[0] > range[1] ? -range[0] : range[1];
  isobit_quantization result = {1, 0};
  isb_quantizing_factor factor = {
      .half = 0.5F, .range = {ISOBIT_INT8, is_symmetric ? -INT8_MAX : INT8_MIN, INT8_MAX}};
  if (magnitude > 0) {
    result = is_symmetric ? (isobit_quantization){magnitude / INT8_MAX, 0}
                          : choose_asymmetric_quantization(range[0], range[1]);
    factor.factor = is_symmetric ? INT8_MAX / magnitude : 1 / result.scale;
    factor.zero_point = result.zero_point;
  }
  // The reference's vector loop adds 0.5, which rounds 0.49999997 up. Its tail rounds correctly.
  const isb_convert_kernels *kernels = isb_convert_kernels_for(backend);
  const size_t tail = count % 8;
  kernels->quantize_by_factor(&factor, values, quantized, count - tail);
  factor.half = 0x1.fffffep-2F;
  kernels->quantize_by_factor(&factor, values + count - tail, quantized + count - tail, tail);
  return result;
}
