// The geometry that convolutions and pooling share.
#ifndef ISB_CORE_BASE_WINDOW_H_
#define ISB_CORE_BASE_WINDOW_H_

#include <stdbool.h>

#include "core/base/size.h"

// Along one axis, tap t of output o reads input o * stride + t * dilation - padding. Taps outside
// the input, on either side, are padding. Taps, stride and dilation are at least 1, and
// output * stride + taps * dilation is below 2^31.
typedef struct isb_window_axis {
  size_t input, output;
  size_t taps, stride, dilation;
  size_t padding;
} isb_window_axis;

// A window that slides over images stored as [batch][y][x][channel].
typedef struct isb_window {
  size_t batch;
  isb_window_axis y, x;
} isb_window;

// The input index that `tap` of `output` reads. It is >= `axis->input` in the padding on either
// side, through unsigned wraparound.
static inline size_t window_input(const isb_window_axis *axis, size_t output, size_t tap) {
  return output * axis->stride + tap * axis->dilation - axis->padding;
}

// Returns how many taps of `output` are inside the input, and sets `*first` to the first one's
// input index. Requires a dilation of 1 and at least one such tap.
static inline size_t window_clip_taps(const isb_window_axis *axis, size_t output, size_t *first) {
  const size_t start = output * axis->stride;
  *first = size_max(start, axis->padding) - axis->padding;
  return size_min(start + axis->taps - axis->padding, axis->input) - *first;
}

static inline size_t window_pixels(const isb_window *window) {
  return size_mul(window->batch, size_mul(window->y.output, window->x.output));
}

// A 1x1 window over a 1 x `rows` image, which expresses a matmul as a pointwise convolution.
static inline isb_window make_pointwise_window(size_t rows) {
  return (isb_window){1, {1, 1, 1, 1, 1, 0}, {rows, rows, 1, 1, 1, 0}};
}

static inline bool window_axis_is_pointwise(const isb_window_axis *axis) {
  return axis->taps == 1 && axis->stride == 1 && axis->padding == 0 && axis->input == axis->output;
}

static inline bool window_is_pointwise(const isb_window *window) {
  return window_axis_is_pointwise(&window->y) && window_axis_is_pointwise(&window->x);
}

#endif  // ISB_CORE_BASE_WINDOW_H_
