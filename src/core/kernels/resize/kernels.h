// Resizing a model's images, row by row.
#ifndef ISB_CORE_KERNELS_RESIZE_KERNELS_H_
#define ISB_CORE_KERNELS_RESIZE_KERNELS_H_

#include "core/kernels/kernels.h"

// The two input coordinates that an output pixel interpolates along one axis.
typedef struct isb_resize_tap {
  uint32_t lower, upper;
  union {  // The weight of `upper`.
    float fraction;
    int32_t weight;  // Out of 2^ISB_RESIZE_BITS.
  };
} isb_resize_tap;

typedef struct isb_resize_row {
  const isb_resize_tap *taps;
  size_t width, channels;  // Of the output.
} isb_resize_row;

// One term of a weighted sum of rows.
typedef struct isb_weighted_row {
  uint32_t index;
  float weight;
} isb_weighted_row;

enum { ISB_RESIZE_BITS = 10 };

// A scratch row is an int32 or float buffer with ISB_OVERREAD_BYTES extra elements of padding.
typedef struct isb_resize_kernels {
  // Bilinear int8, in two exact passes. The first interpolates a row of `count` values horizontally
  // into the scratch row `y`, using the scratch row `wide`. The second interpolates two such rows.
  void (*interpolate_horizontal_i8)(const isb_resize_row *row, const uint8_t *x, size_t count,
                                    int32_t *wide, int32_t *y);
  void (*interpolate_vertical_i8)(const int32_t *lower, const int32_t *upper, int32_t weight,
                                  uint8_t *y, size_t count);
  // Bilinear f32. The first scales a row by its vertical weight into a scratch row. The second
  // interpolates two such rows horizontally and adds `offset` last; it may write up to VLANES - 1
  // floats past the end of `y`.
  void (*scale_row_f32)(const float *x, size_t count, float weight, float *y);
  void (*interpolate_horizontal_f32)(const isb_resize_row *row, const float *lower,
                                     const float *upper, float offset, float *y);
  // Copies each tap's lower pixel, of `size` bytes.
  void (*gather_pixels)(const isb_resize_row *row, const void *x, uint32_t size, void *y);
  // y = +0 + the sum, in order, of x[terms[k].index][0..length) * terms[k].weight. May read
  // ISB_OVERREAD_BYTES past the end of `x`.
  void (*sum_weighted_rows)(const isb_weighted_row *terms, size_t count, const float *x,
                            size_t length, float *y);
} isb_resize_kernels;

ISB_KERNEL_FAMILY(resize)

#endif  // ISB_CORE_KERNELS_RESIZE_KERNELS_H_
