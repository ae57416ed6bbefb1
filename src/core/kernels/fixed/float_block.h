// The float32 epilogue: bias, clamp and store.
#ifndef ISB_CORE_KERNELS_FIXED_FLOAT_BLOCK_H_
#define ISB_CORE_KERNELS_FIXED_FLOAT_BLOCK_H_

#include "core/kernels/fixed/channels.h"

// Stores `height` rows of floats, passed as int32 bits, `stride` bytes apart. NaNs are rare, so
// only the sum of the tile is tested for one.
ISB_INLINE void store_canonical_tile(int8_t *to, size_t stride, const sums *tile, size_t height) {
  vf32 total = vf32_zero();
  ISB_UNROLL for (size_t i = 0; i < height; i++) {
    sums_store((int32_t *)(void *)(to + i * stride), tile[i]);
    const vf32 both = vf32_add(vf32_from_bits(tile[i].low), vf32_from_bits(tile[i].high));
    total = i ? vf32_add(total, both) : both;
  }
  if (!ISB_UNLIKELY(vmask_any(vf32_is_nan(total)))) return;
  ISB_NO_UNROLL for (size_t i = 0; i < 2 * height; i++) {
    float *half = (float *)(void *)(to + i / 2 * stride) + i % 2 * VLANES;
    vf32_store(half, vf32_canonical(vf32_load(half)));
  }
}

ISB_INLINE vi32 bias_and_clamp(vi32 sum, vi32 bias, vf32 min, vf32 max) {
  return vf32_bits(vf32_clamp(vf32_add(vf32_from_bits(sum), vf32_from_bits(bias)), min, max));
}

// Adds the bias to a tile of accumulators and clamps it, in place, then stores it.
ISB_INLINE void store_float_tile(int8_t *to, size_t stride, sums *tile, size_t height,
                                 const int32_t *header) {
  const sums bias = header_row(header, ROW_BIAS);
  const vf32 min = vf32_from_bits(header_row(header, ROW_FLOAT_MIN).low),
             max = vf32_from_bits(header_row(header, ROW_FLOAT_MAX).low);
  ISB_UNROLL for (size_t i = 0; i < height; i++) {
    tile[i] = (sums){bias_and_clamp(tile[i].low, bias.low, min, max),
                     bias_and_clamp(tile[i].high, bias.high, min, max)};
  }
  store_canonical_tile(to, stride, tile, height);
}

ISB_INLINE vi32 add_product(vi32 sum, vf32 a, vf32 b) {
  return vf32_bits(vf32_add(vf32_from_bits(sum), vf32_mul(a, b)));
}

// Applies the epilogue to output->count rows of accumulators. The block may be wider than the
// output.
#define store_floats ISB_PER_BACKEND(isb_store_floats)
void store_floats(const int32_t *acc, const int32_t *params, const isb_block_output *output);

#endif  // ISB_CORE_KERNELS_FIXED_FLOAT_BLOCK_H_
