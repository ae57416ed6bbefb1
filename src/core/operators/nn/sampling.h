// The input indices and weights of each output along one resampled axis. Coordinates and weights
// are computed in float64, and each weight is then rounded to float32.
#ifndef ISB_CORE_OPERATORS_NN_SAMPLING_H_
#define ISB_CORE_OPERATORS_NN_SAMPLING_H_

#include "core/graph/operator.h"
#include "core/kernels/resize/kernels.h"

// Filters. Each value is also the filter's radius.
enum { ISB_NEAREST, ISB_LINEAR, ISB_CUBIC };
// ONNX's coordinate_transformation_mode.
enum {
  ISB_HALF_PIXEL,
  ISB_HALF_PIXEL_SYMMETRIC,
  ISB_PYTORCH_HALF_PIXEL,
  ISB_ALIGN_CORNERS,
  ISB_ASYMMETRIC,
  ISB_CROP_AND_RESIZE,
  ISB_TF_HALF_PIXEL_FOR_NN
};
// ONNX's nearest_mode, and the rule before opset 11: ceil if the scale is below 1, else floor.
enum { ISB_HALF_DOWN, ISB_HALF_UP, ISB_DOWN, ISB_UP, ISB_UP_IF_DOWNSAMPLING };
// ONNX's keep_aspect_ratio_policy.
enum { ISB_STRETCH, ISB_NOT_LARGER, ISB_NOT_SMALLER };

typedef struct isb_sampling {
  int32_t filter, mapping, rounding, aspect_policy;
  int32_t antialias, excludes_outside;
  int32_t upsamples_only;  // A scale below 1 is an error.
  float cubic_coeff_a, extrapolation_value;
  isb_list axes;  // Empty means all.
} isb_sampling;

typedef struct isb_sampled_axis {
  size_t input, output;
  double from, to;       // The scale is to / from, which keeps a ratio of sizes exact.
  bool has_float_scale;  // It came from `scales`, not from `sizes`.
  float start, end;      // The region of interest, normalized to [0, 1].

  // Output i has counts[i] terms, from terms[i * max_terms]. The count is 0 outside the region.
  size_t max_terms;
  uint32_t *counts;
  isb_weighted_row *terms;
} isb_sampled_axis;

// Allocates and fills `counts` and `terms`. The axis must not be empty.
isobit_status isb_compute_sampling_terms(isb_step *step, isb_sampled_axis *axis);

#endif  // ISB_CORE_OPERATORS_NN_SAMPLING_H_
