// Per-channel window kernels: depthwise convolution and pooling.
#ifndef ISB_CORE_KERNELS_WINDOW_KERNELS_H_
#define ISB_CORE_KERNELS_WINDOW_KERNELS_H_

#include "core/kernels/fixed/block.h"

enum { DEPTHWISE_3X3_PAIRS = 5, DEPTHWISE_TILE_PIXELS = 2, DEPTHWISE_FLOAT_PIXELS = 3 };

// A rectangle of 8-bit pixels that is reduced to one pixel.
typedef struct isb_patch {
  const uint8_t *data;
  bool is_unsigned;
  size_t channels, columns, rows, row_stride;
} isb_patch;

// One panel of depthwise weights, as float32 or int16 pairs, and its packed epilogue parameters.
typedef struct isb_depthwise_panel {
  const int32_t *weights, *params;
} isb_depthwise_panel;

typedef struct isb_window_kernels {
  // A 3x3 window with a horizontal stride of 1 or 2, at most one column of padding on each side,
  // and a
  // double-rounded 8-bit output. Computes output->count rows of one image, starting at `first_row`.
  // `padding` is a row of zero points.
  void (*depthwise_3x3)(const isb_images *images, const uint8_t *padding, size_t first_row,
                        const isb_depthwise_panel *block, const isb_block_output *output);
  // Any 8-bit window. `taps` is an indirection buffer of pixels, as [tap pair][pixel][2].
  void (*depthwise)(const uint8_t *const *taps, bool is_unsigned, size_t first_channel,
                    size_t pair_count, const isb_depthwise_panel *block,
                    const isb_block_output *output);

  // Any float32 window, for all panels starting at `first`. `taps` is the indirection buffer of the
  // first tile, as [tap][pixel]; each later tile adds `tile_stride` bytes. output->count is a
  // multiple of the tile size, or less than it.
  void (*depthwise_floats)(const uint8_t *const *taps, size_t tap_count, size_t tile_stride,
                           const isb_depthwise_panel *first, const isb_block_output *output);

  // `rescaling` holds packed epilogue parameters, whose bias subtracts the zero points.
  void (*sum)(const isb_patch *patch, const int32_t *rescaling, int8_t *output);
  void (*average)(const isb_patch *patch, int8_t *output);
  void (*maximum)(const isb_patch *patch, int8_t *output);
} isb_window_kernels;

ISB_KERNEL_FAMILY(window)

#endif  // ISB_CORE_KERNELS_WINDOW_KERNELS_H_
