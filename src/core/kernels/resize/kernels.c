// For bilinear int8, the reference sums four products with 10-bit weights and rounds once. The sum
// is exact, so it separates into a horizontal pass, shared by output rows, and a vertical pass.
#include "core/kernels/resize/kernels.h"

#include <string.h>

#include "simd_bytes.h"

ISB_INLINE vi32 interpolate(const int32_t *lower, const int32_t *upper, vi32 weight) {
  const vi32 start = vi32_load(lower);
  return vi32_add(vi32_shift_left(start, ISB_RESIZE_BITS),
                  vi32_mul(vi32_sub(vi32_load(upper), start), weight));
}

static void interpolate_horizontal_i8(const isb_resize_row *row, const uint8_t *x, size_t count,
                                      int32_t *wide, int32_t *y) {
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 lanes[4];
    vu8_widen(vu8_xor(vu8_load(x + i), vu8_splat(0x80)), lanes);
    ISB_UNROLL
    for (size_t k = 0; k < 4; k++) {
      vi32_store(wide + i + k * VLANES, vi32_sub(lanes[k], vi32_splat(128)));
    }
  }
  const size_t channels = row->channels;
  for (const isb_resize_tap *tap = row->taps, *end = tap + row->width; tap < end; tap++) {
    const int32_t *lower = wide + tap->lower * channels, *upper = wide + tap->upper * channels;
    const vi32 weight = vi32_splat(tap->weight);
    for (size_t c = 0; c < channels; c += VLANES) {
      vi32_store(y + c, interpolate(lower + c, upper + c, weight));
    }
    y += channels;
  }
}

static void interpolate_vertical_i8(const int32_t *lower, const int32_t *upper, int32_t weight,
                                    uint8_t *y, size_t count) {
  enum { SHIFT = 2 * ISB_RESIZE_BITS };
  const vi32 weights = vi32_splat(weight), half_and_128 = vi32_splat(257 << (SHIFT - 1));
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 lanes[4];
    ISB_UNROLL
    for (size_t k = 0; k < 4; k++) {
      const vi32 sum = interpolate(lower + i + k * VLANES, upper + i + k * VLANES, weights);
      const vi32 ties_away = vi32_add(sum, vi32_shift_right(sum, 31));
      lanes[k] = vi32_shift_right(vi32_add(ties_away, half_and_128), SHIFT);
    }
    const vu8 quantized = vu8_xor(vu8_narrow(lanes), vu8_splat(0x80));
    if (count - i >= VBYTES) {
      vu8_store(y + i, quantized);
    } else {
      uint8_t tail[VBYTES];
      vu8_store(tail, quantized);
      memcpy(y + i, tail, count - i);
    }
  }
}

static void scale_row_f32(const float *x, size_t count, float weight, float *y) {
  for (size_t i = 0; i < count; i += VLANES)
    vf32_store(y + i, vf32_mul(vf32_load(x + i), vf32_splat(weight)));
}

static void interpolate_horizontal_f32(const isb_resize_row *row, const float *lower,
                                       const float *upper, float offset, float *y) {
  const size_t channels = row->channels;
  const isb_resize_tap *tap = row->taps, *const end = tap + row->width;
  const vf32 last_term = vf32_splat(offset);
  do {
    const vf32 left = vf32_splat(1 - tap->fraction), right = vf32_splat(tap->fraction);
    const size_t first = tap->lower * channels, second = tap->upper * channels;
    size_t c = 0;
    ISB_NO_UNROLL do {
      vf32 sum = vf32_mul(vf32_load(lower + first + c), left);
      sum = vf32_add(sum, vf32_mul(vf32_load(upper + first + c), left));
      sum = vf32_add(sum, vf32_mul(vf32_load(lower + second + c), right));
      sum = vf32_add(sum, vf32_mul(vf32_load(upper + second + c), right));
      vf32_store(y + c, vf32_canonical(vf32_add(sum, last_term)));
    }
    while ((c += VLANES) < channels)
      ;
    y += channels;
  } while (++tap != end);
}

// Full-vector stores overrun into the following pixels, so the last `tail_count` use memcpy.
static void gather_pixels(const isb_resize_row *row, const void *x, uint32_t size, void *y) {
  const size_t width = row->width, tail_count = VBYTES / size + 1;
  for (size_t pixel = 0; pixel < width; pixel++) {
    const uint8_t *from = (const uint8_t *)x + (size_t)row->taps[pixel].lower * size;
    uint8_t *to = (uint8_t *)y + pixel * size;
    if (pixel + tail_count >= width) {
      memcpy(to, from, size);
    } else {
      for (size_t i = 0; i < size; i += VBYTES) vu8_store(to + i, vu8_load(from + i));
    }
  }
}

static void sum_weighted_rows(const isb_weighted_row *terms, size_t count, const float *x,
                              size_t length, float *y) {
  ISB_NO_UNROLL for (size_t i = 0; i < length; i += VLANES) {
    vf32 sum = vf32_zero();
    ISB_NO_UNROLL for (size_t k = 0; k < count; k++) {
      sum = vf32_add(
          sum, vf32_mul(vf32_load(x + terms[k].index * length + i), vf32_splat(terms[k].weight)));
    }
    if (length - i >= VLANES) {
      vf32_store(y + i, vf32_canonical(sum));
    } else {
      vf32_store_partial(y + i, vf32_canonical(sum), length - i);
    }
  }
}

const isb_resize_kernels ISB_KERNEL_TABLE(resize) = {
    interpolate_horizontal_i8,  interpolate_vertical_i8, scale_row_f32,
    interpolate_horizontal_f32, gather_pixels,           sum_weighted_rows};
