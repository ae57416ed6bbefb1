// The per-backend symbols of this directory. kernels.h documents them.
#ifndef ISB_CORE_KERNELS_WINDOW_LOOPS_H_
#define ISB_CORE_KERNELS_WINDOW_LOOPS_H_

#include "core/kernels/window/kernels.h"

#define WINDOW(name) ISB_PER_BACKEND(isb_window_##name)

void WINDOW(depthwise_3x3)(const isb_images *images, const uint8_t *padding, size_t first_row,
                           const isb_depthwise_panel *block, const isb_block_output *output);
void WINDOW(depthwise)(const uint8_t *const *taps, bool is_unsigned, size_t first_channel,
                       size_t pair_count, const isb_depthwise_panel *block,
                       const isb_block_output *output);

void WINDOW(depthwise_floats)(const uint8_t *const *taps, size_t tap_count, size_t tile_stride,
                              const isb_depthwise_panel *first, const isb_block_output *output);

void WINDOW(sum)(const isb_patch *patch, const int32_t *rescaling, int8_t *output);
void WINDOW(average)(const isb_patch *patch, int8_t *output);
void WINDOW(maximum)(const isb_patch *patch, int8_t *output);

#endif  // ISB_CORE_KERNELS_WINDOW_LOOPS_H_
