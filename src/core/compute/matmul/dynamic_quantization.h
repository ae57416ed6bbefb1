// Dynamic quantization of a float32 input, for .tflite's hybrid layers.
#ifndef ISB_CORE_COMPUTE_MATMUL_DYNAMIC_QUANTIZATION_H_
#define ISB_CORE_COMPUTE_MATMUL_DYNAMIC_QUANTIZATION_H_

#include "isobit/base.h"

// Quantizes `count` values to int8 as LiteRT's reference does on x86-64, and returns the
// quantization parameters. Values that are not finite are excluded from the range.
isobit_quantization isb_quantize_dynamically(isobit_backend backend, bool is_symmetric,
                                             const float *values, int8_t *quantized, size_t count);

#endif  // ISB_CORE_COMPUTE_MATMUL_DYNAMIC_QUANTIZATION_H_
