// Packs the epilogue parameters for the requantization in kernels/fixed/rescale.h.
#ifndef ISB_CORE_COMPUTE_FIXED_RESCALING_H_
#define ISB_CORE_COMPUTE_FIXED_RESCALING_H_

#include "core/base/fixed_point.h"
#include "core/kernels/fixed/kernels.h"

// An output's zero point and range in the int8 domain of the kernels: uint8 values minus 128.
typedef struct isb_output_quantization {
  int32_t zero_point, min, max;
  bool is_unsigned;
} isb_output_quantization;

static inline isb_output_quantization make_output_quantization(isobit_dtype dtype,
                                                               int32_t zero_point, int32_t min,
                                                               int32_t max) {
  const int32_t shift = dtype == ISOBIT_UINT8 ? 128 : 0;
  return (isb_output_quantization){zero_point - shift, min - shift, max - shift, shift != 0};
}

// Clamps a kernel's int8 results to the output range and converts them to uint8, where needed.
void isb_finish_quantized(const isb_fixed_kernels *kernels, const isb_output_quantization *output,
                          int8_t *values, size_t count);

typedef struct isb_channel {
  int32_t bias;
  isb_multiplier multiplier;
  double scale;                              // Instead of the multiplier, for RESCALE_F64.
  int64_t min_accumulator, max_accumulator;  // Bias included, before any wraparound.
} isb_channel;

// The fastest double-rounding method that is exact for all `count` channels.
isb_rescaling isb_choose_rescaling(const isb_channel *channels, size_t count,
                                   const isb_output_quantization *output);

// Packs one block's epilogue parameters. Channels past `count` repeat the last one.
void isb_pack_header(int32_t *header, size_t lanes, isb_rescaling rescaling,
                     const isb_channel *channels, size_t count,
                     const isb_output_quantization *output);

#endif  // ISB_CORE_COMPUTE_FIXED_RESCALING_H_
