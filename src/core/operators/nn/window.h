// Sliding-window geometry, shared by convolutions and pools.
#ifndef ISB_CORE_OPERATORS_NN_WINDOW_H_
#define ISB_CORE_OPERATORS_NN_WINDOW_H_

#include "core/graph/operator.h"

// What happens when the dilated kernel is larger than the padded input.
enum {
  ISB_OVERSIZED_IS_EMPTY,  // The output size is 0, as in TFLite.
  ISB_OVERSIZED_IS_ERROR,  // As in onnxruntime's Conv.
  // As in onnxruntime's pools, (padded input - kernel) / stride rounds towards zero. The output
  // size is then 1 or 0, and an error if it would be negative or if the input is empty.
  ISB_OVERSIZED_IS_TRUNCATED
};

// The first field of the parameters of a sliding-window operator.
typedef struct isb_window_parameters {
  int32_t stride_y, stride_x, dilation_y, dilation_x;
  int32_t pad_top, pad_bottom, pad_left, pad_right;
  // If 0, SAME padding is added to the explicit padding, so that output = ceil(input / stride).
  int32_t valid_padding;
  int32_t pads_first;  // SAME_LOWER: the odd element of SAME padding goes before the input.
  int32_t ceil_mode;   // With valid padding, the last window may extend past the padded input.
  int32_t oversized_kernel;  // An ISB_OVERSIZED_ value.
} isb_window_parameters;

#define ISB_WINDOW_PARAMETERS                                 \
  ISB_PARAMETER(isb_window_parameters, stride_y, 1),          \
      ISB_PARAMETER(isb_window_parameters, stride_x, 1),      \
      ISB_PARAMETER(isb_window_parameters, dilation_y, 1),    \
      ISB_PARAMETER(isb_window_parameters, dilation_x, 1),    \
      ISB_PARAMETER(isb_window_parameters, pad_top, 0),       \
      ISB_PARAMETER(isb_window_parameters, pad_bottom, 0),    \
      ISB_PARAMETER(isb_window_parameters, pad_left, 0),      \
      ISB_PARAMETER(isb_window_parameters, pad_right, 0),     \
      ISB_PARAMETER(isb_window_parameters, valid_padding, 1), \
      ISB_PARAMETER(isb_window_parameters, pads_first, 0),    \
      ISB_PARAMETER(isb_window_parameters, ceil_mode, 0),     \
      ISB_PARAMETER(isb_window_parameters, oversized_kernel, ISB_OVERSIZED_IS_EMPTY)

// Computes the padding and output size of a `taps_y` x `taps_x` kernel on NHWC `images`.
isobit_status isb_slide_window(const isb_step *step, const isb_shape *images, size_t taps_y,
                               size_t taps_x, isb_window *window);

static inline isb_shape window_output(const isb_window *window, size_t channels) {
  return (isb_shape){4, {window->batch, window->y.output, window->x.output, channels}};
}

#endif  // ISB_CORE_OPERATORS_NN_WINDOW_H_
