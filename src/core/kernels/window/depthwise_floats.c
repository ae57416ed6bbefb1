// float32 depthwise convolution. Each output adds its taps in order, so the parallelism comes from
// the channels of a panel and from several pixels.
#include "core/kernels/fixed/float_block.h"
#include "core/kernels/window/loops.h"

enum { PIXELS = DEPTHWISE_FLOAT_PIXELS };

// Three pixels are as many as V8 keeps in x86's registers beside all of a tap's operands.
// A pixel's second vector of inputs lies `second` floats after its first.
ISB_INLINE void add_taps(sums *tile, const uint8_t *const *tap, const uint8_t *const *end,
                         size_t offset, size_t second, const float *weights) {
  ISB_UNROLL for (size_t i = 0; i < PIXELS; i++) tile[i] = sums_splat(0);
  ISB_NO_UNROLL
  do {
    const vf32 low = vf32_load(weights), high = vf32_load(weights + VLANES);
    ISB_UNROLL for (size_t i = 0; i < PIXELS; i++) {
      const float *x = (const void *)(tap[i] + offset);
      tile[i] = (sums){add_product(tile[i].low, vf32_load(x), low),
                       add_product(tile[i].high, vf32_load(x + second), high)};
    }
    weights += BLOCK;
    tap += PIXELS;
  } while (tap != end);
}

void WINDOW(depthwise_floats)(const uint8_t *const *taps, size_t tap_count, size_t tile_stride,
                              const isb_depthwise_panel *first, const isb_block_output *output) {
  const isb_block_output target = *output;
  const uint8_t *const *const end = taps + tap_count * PIXELS;
  const float *weights = (const void *)first->weights;
  const int32_t *params = first->params;
  // A second vector without channels could lie past the over-read padding, so the first is read
  // again.
  const size_t second = target.channels > VLANES ? VLANES : 0;
  ISB_NO_UNROLL for (size_t block = 0; block * BLOCK < target.channels;
                     block++, weights += tap_count * BLOCK, params += (size_t)BLOCK_ROWS * BLOCK) {
    size_t offset = block_first_channel(BLOCK, target.channels, block) * sizeof(float);
    int8_t *to = target.data + offset;
    size_t left = target.count;
    const size_t min_fused_count = target.channels >= BLOCK ? PIXELS : SIZE_MAX;
    sums tile[PIXELS];
    ISB_NO_UNROLL for (; left >= min_fused_count;
                       left -= PIXELS, offset += tile_stride, to += PIXELS * target.pixel_stride) {
      add_taps(tile, taps, end, offset, VLANES, weights);
      store_float_tile(to, target.pixel_stride, tile, PIXELS, params);
    }
    ISB_NO_UNROLL for (size_t count; left > 0;
                       left -= count, offset += tile_stride, to += PIXELS * target.pixel_stride) {
      count = size_min(left, PIXELS);
      add_taps(tile, taps, end, offset, second, weights);
      int32_t rows[PIXELS * BLOCK];
      ISB_UNROLL for (size_t i = 0; i < PIXELS; i++) sums_store(rows + i * BLOCK, tile[i]);
      store_floats(rows, params,
                   &(isb_block_output){to, target.pixel_stride, target.channels, .count = count});
    }
  }
}
