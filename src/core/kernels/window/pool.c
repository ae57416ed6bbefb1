// Sums, averages and maxima of a patch of pixels.
#include "core/kernels/fixed/rescale.h"
#include "core/kernels/window/loops.h"

// Loads BLOCK bytes, which may include later pixels, but never reads past `end`.
ISB_INLINE vi16 load_within(const uint8_t *from, const uint8_t *end, bool is_unsigned) {
  if (!ISB_UNLIKELY(end - from < BLOCK)) return load_quantized(from, is_unsigned);
  uint8_t copy[BLOCK] = {0};
  memcpy(copy, from, (size_t)(end - from));
  return load_quantized(copy, is_unsigned);
}

ISB_INLINE const uint8_t *get_patch_end(const isb_patch *patch) {
  return patch->data + (patch->rows - 1) * patch->row_stride + patch->columns * patch->channels;
}

static void sum_block(const isb_patch *source, size_t channel, sums *total) {
  const isb_patch patch = *source;
  const uint8_t *end = get_patch_end(&patch);
  const pairs ones = pairs_splat(1, 1);
  sums sum = *total;
  for (size_t row = 0; row < patch.rows; row++) {
    const uint8_t *line = patch.data + row * patch.row_stride + channel;
    for (size_t i = 0; i < patch.columns; i += 2) {
      const uint8_t *pixel = line + i * patch.channels;
      const vi16 second = i + 1 < patch.columns
                              ? load_within(pixel + patch.channels, end, patch.is_unsigned)
                              : vi16_splat(0);
      sum = sums_dot(sum, make_pairs(load_within(pixel, end, patch.is_unsigned), second), ones);
    }
  }
  *total = sum;
}

// Sums a single-channel row: as if it were pixels of BLOCK channels, and then across the lanes.
static int32_t sum_run(const uint8_t *values, size_t count, bool is_unsigned) {
  const size_t tail = count % BLOCK;
  sums sum = sums_splat(0);
  sum_block(&(isb_patch){values, is_unsigned, BLOCK, count / BLOCK, 1, 0}, 0, &sum);
  sum_block(&(isb_patch){values + count - tail, is_unsigned, tail, tail > 0, 1, 0}, 0, &sum);
  int32_t lanes[VLANES];
  vi32_store(lanes, vi32_add(sum.low, sum.high));
  uint32_t total = 0;
  for (size_t i = 0; i < VLANES; i++) total += (uint32_t)lanes[i];
  return (int32_t)total;
}

void WINDOW(sum)(const isb_patch *patch, const int32_t *rescaling, int8_t *output) {
  for (size_t block = 0; block * BLOCK < patch->channels; block++) {
    const size_t channel = block_first_channel(BLOCK, patch->channels, block);
    sums total = header_row(rescaling, ROW_BIAS);
    if (patch->channels == 1) {
      total.low =
          vi32_add(total.low, vi32_splat(sum_run(patch->data, patch->columns, patch->is_unsigned)));
    } else {
      sum_block(patch, channel, &total);
    }
    store_rescaled(&total, rescaling,
                   &(isb_block_output){output + channel, .channels = patch->channels, .count = 1});
  }
}

// sum / count, ties away from zero. An f32 quotient is at most 1 too large, which the sign of
// the remainder corrects.
ISB_INLINE vi32 divide_rounding(vi32 sum, int32_t count) {
  const vi32 divisor = vi32_splat(count);
  const vi32 dividend = vi32_add(vi32_abs(sum), vi32_splat(count / 2));
  const vi32 estimate =
      vi32_from_small_f32(vf32_div(vf32_from_i32(dividend), vf32_from_i32(divisor)));
  const vi32 quotient =
      vi32_add(estimate, negative_mask(vi32_sub(dividend, vi32_mul(estimate, divisor))));
  return vi32_sub(vi32_xor(quotient, negative_mask(sum)), negative_mask(sum));
}

ISB_INLINE void store_as_int8(const isb_patch *patch, int8_t *to, vi16 values) {
  store_i8_block(to, vi16_sub(values, vi16_splat(patch->is_unsigned ? 128 : 0)), patch->channels);
}

void WINDOW(average)(const isb_patch *patch, int8_t *output) {
  const int32_t count = (int32_t)(patch->rows * patch->columns);
  for (size_t block = 0; block * BLOCK < patch->channels; block++) {
    const size_t channel = block_first_channel(BLOCK, patch->channels, block);
    sums total = sums_splat(0);
    sum_block(patch, channel, &total);
    store_as_int8(
        patch, output + channel,
        vi16_narrow(divide_rounding(total.low, count), divide_rounding(total.high, count)));
  }
}

ISB_INLINE void find_maximum(isb_patch patch, int8_t *output, bool is_narrow) {
  const uint8_t *end = get_patch_end(&patch);
  const size_t width = patch.columns * patch.channels;
  for (size_t block = 0; block * BLOCK < patch.channels; block++) {
    const size_t channel = block_first_channel(BLOCK, patch.channels, block);
    vi16 maximum = vi16_splat(INT8_MIN);
    ISB_NO_UNROLL for (size_t row = 0; row < patch.rows; row++) {
      const uint8_t *line = patch.data + row * patch.row_stride + channel;
      ISB_NO_UNROLL for (size_t at = 0; at < width; at += patch.channels) {
        maximum = vi16_max(maximum, is_narrow ? load_within(line + at, end, patch.is_unsigned)
                                              : load_quantized(line + at, patch.is_unsigned));
      }
    }
    store_as_int8(&patch, output + channel, maximum);
  }
}

void WINDOW(maximum)(const isb_patch *patch, int8_t *output) {
  if (patch->channels < BLOCK) {
    find_maximum(*patch, output, true);
  } else {
    find_maximum(*patch, output, false);
  }
}
