// Register types for one block of channels: loads, int16 dot products and int8 stores.
#ifndef ISB_CORE_KERNELS_FIXED_CHANNELS_H_
#define ISB_CORE_KERNELS_FIXED_CHANNELS_H_

#include <string.h>

#include "core/kernels/fixed/block.h"
#include "simd_i16.h"

typedef struct sums {
  vi32 low, high;
} sums;
typedef struct pairs {
  vpair low, high;
} pairs;

ISB_INLINE sums sums_splat(int32_t value) { return (sums){vi32_splat(value), vi32_splat(value)}; }

ISB_INLINE sums sums_add(sums a, sums b) {
  return (sums){vi32_add(a.low, b.low), vi32_add(a.high, b.high)};
}

ISB_INLINE sums header_row(const int32_t *header, size_t row) {
  return (sums){vi32_load(header + row * BLOCK), vi32_load(header + row * BLOCK + VLANES)};
}

ISB_INLINE sums sums_load(const int32_t *from) { return header_row(from, 0); }

ISB_INLINE void sums_store(int32_t *to, sums a) {
  vi32_store(to, a.low);
  vi32_store(to + VLANES, a.high);
}

ISB_INLINE pairs make_pairs(vi16 first, vi16 second) {
  return (pairs){vpair_low(first, second), vpair_high(first, second)};
}

ISB_INLINE pairs pairs_load(const int32_t *from) {
  return (pairs){vpair_load(from), vpair_load(from + VLANES)};
}

ISB_INLINE pairs pairs_splat(int16_t first, int16_t second) {
  return make_pairs(vi16_splat(first), vi16_splat(second));
}

ISB_INLINE sums sums_dot(sums sum, pairs a, pairs b) {
  return (sums){vi32_dot(sum.low, a.low, b.low), vi32_dot(sum.high, a.high, b.high)};
}

ISB_INLINE vi16 load_quantized(const void *from, bool is_unsigned) {
  return is_unsigned ? vi16_load_u8(from) : vi16_load_i8(from);
}

// Copies count < BLOCK elements in constant-size chunks, because a call to memcpy would make the
// caller's loop spill its registers.
ISB_INLINE void copy_part_of_block(int8_t *to, const void *block, size_t count, size_t size) {
  const int8_t *from = block;
  ISB_UNROLL for (size_t chunk = BLOCK / 2; chunk > 0; chunk /= 2) {
    if (!(count & chunk)) continue;
    memcpy(to, from, chunk * size);
    to += chunk * size;
    from += chunk * size;
  }
}

// Stores min(count, BLOCK) bytes.
ISB_INLINE void store_i8_block(int8_t *to, vi16 values, size_t count) {
  if (!ISB_UNLIKELY(count < BLOCK)) {
    vi16_store_i8(to, values);
    return;
  }
  int8_t bytes[BLOCK];
  vi16_store_i8(bytes, values);
  copy_part_of_block(to, bytes, count, 1);
}

#endif  // ISB_CORE_KERNELS_FIXED_CHANNELS_H_
