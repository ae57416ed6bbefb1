// Arg max of int8 or uint8, by packing each value and its index into one int32 key.
#ifndef ISB_CORE_KERNELS_REDUCE_QUANTIZED_H_
#define ISB_CORE_KERNELS_REDUCE_QUANTIZED_H_

#include <string.h>

#include "core/kernels/reduce/kernels.h"
#include "simd_bytes.h"

ISB_INLINE vu8 load_bounded(const uint8_t *from, const uint8_t *end) {
  if (!ISB_UNLIKELY(end - from < VBYTES)) return vu8_load(from);
  uint8_t copy[VBYTES] = {0};
  return vu8_load(memcpy(copy, from, (size_t)(end - from)));
}

enum { LAST_KEY_INDEX = (1 << ISB_KEY_INDEX_BITS) - 1 };

ISB_INLINE vi32 make_key(vi32 value, vi32 reversed_index) {
  return vi32_or(vi32_shift_left(value, ISB_KEY_INDEX_BITS), reversed_index);
}

// A single contiguous column, vectorized along its length. Lanes past the end get negative keys.
static int32_t find_max_key(const uint8_t *x, vu8 flip, size_t count) {
  static const int32_t lane_numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const vi32 last = vi32_splat(LAST_KEY_INDEX + 1 - (int32_t)count);
  vi32 index = vi32_sub(vi32_splat(LAST_KEY_INDEX), vi32_load(lane_numbers)), best = vi32_zero();
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 values[4];
    vu8_widen(vu8_xor(load_bounded(x + i, x + count), flip), values);
    ISB_UNROLL
    for (int k = 0; k < 4; k++) {
      best =
          vi32_max(best, vi32_or(make_key(values[k], index), vi32_from_mask(vi32_lt(index, last))));
      index = vi32_sub(index, vi32_splat(VLANES));
    }
  }
  int32_t lanes[VLANES], key = 0;
  vi32_store(lanes, best);
  for (int i = 0; i < VLANES; i++) key = lanes[i] > key ? lanes[i] : key;
  return key;
}

static void find_max_keys(const uint8_t *x, uint8_t flip, size_t rows, size_t columns,
                          int32_t *keys) {
  const vu8 flips = vu8_splat(flip);
  if (columns == 1) {
    *keys = find_max_key(x, flips, rows);
    return;
  }
  for (size_t column = 0; column < columns; column += VBYTES) {
    vi32 best[4] = {vi32_zero(), vi32_zero(), vi32_zero(), vi32_zero()};
    for (size_t row = 0; row < rows; row++) {
      vi32 values[4];
      vu8_widen(vu8_xor(load_bounded(x + row * columns + column, x + rows * columns), flips),
                values);
      const vi32 index = vi32_splat(LAST_KEY_INDEX - (int32_t)row);
      ISB_UNROLL
      for (int k = 0; k < 4; k++) best[k] = vi32_max(best[k], make_key(values[k], index));
    }
    memcpy(keys + column, best, size_min(columns - column, VBYTES) * sizeof *keys);
  }
}

#endif  // ISB_CORE_KERNELS_REDUCE_QUANTIZED_H_
