// The sizes of an image and of a tensor, and the mapping between their rectangles.
#ifndef ISB_CORE_API_IMAGE_GEOMETRY_H_
#define ISB_CORE_API_IMAGE_GEOMETRY_H_

#include "isobit/image.h"

// A tensor, seen as an image.
typedef struct isb_frame {
  size_t width, height, channels;
  bool planar;
} isb_frame;

// Copies a caller's options, checks their layout, fit and crop, and fills in a missing crop.
isobit_status isb_read_image_options(const isobit_image *image, const isobit_image_options *actual,
                                     isobit_image_options *options, isobit_error *error);

// These take the options that isb_read_image_options wrote.
isobit_status isb_read_frame(const isobit_image_options *options, isb_frame *frame,
                             isobit_error *error);
isobit_image_placement isb_compute_placement(const isobit_image_options *options,
                                             const isb_frame *frame);

#endif  // ISB_CORE_API_IMAGE_GEOMETRY_H_
