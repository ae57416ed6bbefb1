// 8-bit depthwise convolution with any window: two taps per dot product, and two pixels per pass
// over the weights.
#include "core/kernels/fixed/rescale.h"
#include "core/kernels/window/loops.h"

ISB_INLINE void convolve(const uint8_t *const *taps, size_t first_channel, size_t pair_count,
                         isb_depthwise_panel block, const isb_block_output *output,
                         bool is_unsigned) {
  _Static_assert(DEPTHWISE_TILE_PIXELS == 2, "one accumulator per pixel");
  sums left = header_row(block.params, ROW_BIAS);
  sums right = left;
  const int32_t *weights = block.weights;
  ISB_NO_UNROLL for (; pair_count > 0; pair_count--, taps += 4, weights += BLOCK) {
    vi16 inputs[4];
    ISB_UNROLL for (size_t i = 0; i < 4; i++) inputs[i] =
        load_quantized(taps[i] + first_channel, is_unsigned);
    const pairs weight = pairs_load(weights);
    left = sums_dot(left, make_pairs(inputs[0], inputs[1]), weight);
    right = sums_dot(right, make_pairs(inputs[2], inputs[3]), weight);
  }
  store_rescaled((const sums[]){left, right}, block.params, output);
}

void WINDOW(depthwise)(const uint8_t *const *taps, bool is_unsigned, size_t first_channel,
                       size_t pair_count, const isb_depthwise_panel *block,
                       const isb_block_output *output) {
  if (is_unsigned) {
    convolve(taps, first_channel, pair_count, *block, output, true);
  } else {
    convolve(taps, first_channel, pair_count, *block, output, false);
  }
}
