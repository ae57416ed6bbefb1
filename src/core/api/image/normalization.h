// Deriving an input's normalization from its metadata or quantization.
#ifndef ISB_CORE_API_IMAGE_NORMALIZATION_H_
#define ISB_CORE_API_IMAGE_NORMALIZATION_H_

#include "isobit/image.h"

static inline bool isb_is_quantized(isobit_dtype dtype) {
  return dtype == ISOBIT_INT8 || dtype == ISOBIT_UINT8;
}

// Whether a channel's mean and deviation make sense only for pixels that go from 0 to 1.
static inline bool isb_is_for_unit_pixels(float mean, float deviation) {
  return mean > 0 && mean < 1 && deviation > 0 && deviation <= 1;
}

// What a model's file shows about one of its inputs.
typedef struct isb_input_evidence {
  isobit_dtype dtype;
  // Of the input itself or of its first quantize node. 0 for neither.
  isobit_dtype quantized_dtype;
  isobit_quantization quantization;
  const float *mean, *deviation;  // Three each, from the metadata; or NULL.
} isb_input_evidence;

isobit_normalization_info isb_choose_normalization(const isb_input_evidence *evidence);

// The means, then the deviations, of a normalization from RAW to IMAGENET.
extern const float isb_normalization_presets[][2][3];

#endif  // ISB_CORE_API_IMAGE_NORMALIZATION_H_
