// Resizing an image with a triangle filter: down the columns, then along the rows, in float32.
//
// Along an axis of n pixels resized to m, pixel i counts towards pixel o in proportion to
// max(0, 2 max(n, m) - |(2i + 1) m - (2o + 1) n|). Its weight is that over the total, divided in
// float64 and rounded to float32. Products are added in order of i.
#ifndef ISB_CORE_API_IMAGE_RESIZE_H_
#define ISB_CORE_API_IMAGE_RESIZE_H_

#include "isobit/image.h"

// Takes row `y` of the result: 4 samples a pixel, of which the first `channels` are valid.
typedef void isb_row_sink(const void *argument, size_t y, const uint16_t *pixels);

typedef struct isb_resize_parameters {
  isobit_image image;  // Validated, with its stride set.
  size_t sample_size;  // Of the image, in bytes: 1 or 2.
  bool keeps_16_bits;  // Otherwise the result has 8 bits, and a 16-bit sample loses its low byte.
  const uint8_t *background;       // NULL means white.
  size_t width, height, channels;  // Of the result, which has 1 or 3 channels.
  isb_row_sink *sink;
  const void *argument;
} isb_resize_parameters;

// The result is rounded to nearest, ties up. Rows reach `sink` in any order, on the context's
// threads. Fails only if an allocation does, before any row.
//
// An image with alpha is first composited: a sample v of alpha a over b becomes
// (v a + b (max - a)) / max, rounded to nearest, where max is 255 or 65535.
isobit_status isb_resize(const isobit_context *context, const isb_resize_parameters *parameters,
                         isobit_error *error);

#endif  // ISB_CORE_API_IMAGE_RESIZE_H_
