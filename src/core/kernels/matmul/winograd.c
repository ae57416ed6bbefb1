// Winograd's F(2x2, 3x3) in integers: 16 multiplications per input channel for 4 outputs, not 36.
//
// The weights are transformed with twice the usual matrix, which has halves. So every step is
// exact, and the outputs come four times too large.
#include "core/kernels/fixed/rescale.h"
#include "core/kernels/matmul/gemm_i16dot.h"
#include "core/kernels/matmul/gemm_tile.h"

// The 1-D filter transform: 3 taps to 4 points.
ISB_INLINE void transform_weights(vi16 first, vi16 middle, vi16 last, vi16 points[4]) {
  const vi16 ends = vi16_add(first, last);
  points[0] = vi16_add(first, first);
  points[1] = vi16_add(ends, middle);
  points[2] = vi16_sub(ends, middle);
  points[3] = vi16_add(last, last);
}

void MATMUL(winograd_pack_rhs)(const isb_panel *panel, void *weights) {
  const size_t channels = panel->k_blocks / 9 * 2, tap_size = channels * BLOCK;
  const size_t stride = get_winograd_point_stride(channels, BLOCK) / sizeof(int16_t);
  ISB_NO_UNROLL for (size_t offset = 0; offset < tap_size; offset += BLOCK) {
    const vi16 zero_points = load_zero_points(panel, offset / BLOCK % 2);
    const int8_t *from = panel->data + offset;
    vi16 lines[3][4];
    ISB_UNROLL for (size_t y = 0; y < 3; y++) {
      vi16 taps[3];
      ISB_UNROLL for (size_t x = 0; x < 3; x++, from += tap_size) taps[x] =
          vi16_sub(vi16_load_i8(from), zero_points);
      transform_weights(taps[0], taps[1], taps[2], lines[y]);
    }
    int16_t *to = (int16_t *)weights + offset;
    ISB_UNROLL for (size_t x = 0; x < 4; x++, to += stride) {
      vi16 points[4];
      transform_weights(lines[0][x], lines[1][x], lines[2][x], points);
      ISB_UNROLL for (size_t y = 0; y < 4; y++) vi16_store(to + 4 * y * stride, points[y]);
    }
  }
}

// The 1-D input transform, in place, of 4 values that are `stride` apart.
ISB_INLINE void transform_inputs(vi16 *d, size_t stride) {
  const vi16 d1 = d[stride];
  const vi16 d2 = d[2 * stride];
  d[0] = vi16_sub(d[0], d2);
  d[stride] = vi16_add(d1, d2);
  d[2 * stride] = vi16_sub(d2, d1);
  d[3 * stride] = vi16_sub(d1, d[3 * stride]);
}

ISB_INLINE void pack_input_tile(const uint8_t *const *pixels, size_t channels, int16_t *row,
                                bool is_unsigned) {
  const size_t segment = size_round_up(channels, BLOCK);
  ISB_NO_UNROLL for (size_t channel = 0; channel < channels; channel += BLOCK) {
    vi16 d[WINOGRAD_POINTS];
    ISB_UNROLL for (size_t i = 0; i < WINOGRAD_POINTS; i++) d[i] =
        load_quantized(pixels[i] + channel, is_unsigned);
    ISB_UNROLL for (size_t i = 0; i < 4; i++) transform_inputs(d + i, 4);
    ISB_UNROLL for (size_t i = 0; i < 4; i++) transform_inputs(d + 4 * i, 1);
    int16_t *to = row + channel;
    ISB_UNROLL for (size_t i = 0; i < WINOGRAD_POINTS; i++, to += segment) vi16_store(to, d[i]);
  }
}

void MATMUL(winograd_pack_lhs)(const isb_images *images, const uint8_t *const *pixels, void *row) {
  if (images->is_unsigned) {
    pack_input_tile(pixels, images->channels, row, true);
  } else {
    pack_input_tile(pixels, images->channels, row, false);
  }
}

typedef sums products[WINOGRAD_POINTS][GEMM_MR];

ISB_INLINE void multiply_points(products m, const uint8_t *lhs, size_t stride, size_t channels,
                                const int32_t *weights) {
  const size_t k_blocks = channels / 2;
  const size_t segment = size_round_up(channels, BLOCK) * sizeof(int16_t);
  const size_t point_stride = get_winograd_point_stride(channels, BLOCK) / sizeof *weights;
  ISB_NO_UNROLL for (size_t point = 0; point < WINOGRAD_POINTS;
                     point++, lhs += segment, weights += point_stride) {
    sums tile[GEMM_MR];
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) tile[i] = sums_splat(0);
    multiply_tile(tile, GEMM_MR, lhs, stride, k_blocks, weights);
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) m[point][i] = tile[i];
  }
}

ISB_INLINE sums sums_sub(sums a, sums b) {
  return (sums){vi32_sub(a.low, b.low), vi32_sub(a.high, b.high)};
}

// The 1-D output transform: 4 points to 2 outputs.
ISB_INLINE void transform_products(const sums *m, size_t stride, sums *out, size_t out_stride) {
  const sums m1 = m[stride];
  const sums m2 = m[2 * stride];
  const sums m3 = m[3 * stride];
  out[0] = sums_add(sums_add(m[0], m1), m2);
  out[out_stride] = sums_sub(sums_sub(m1, m2), m3);
}

static void store_tile(const sums *m, const int32_t *params, int8_t *to,
                       const isb_block_output *output, size_t row_stride) {
  const size_t pixel_stride = output->pixel_stride;
  sums lines[2][4];
  ISB_NO_UNROLL for (size_t i = 0; i < 4; i++) {
    transform_products(m + i * GEMM_MR, (size_t)4 * GEMM_MR, &lines[0][i], 4);
  }
  ISB_NO_UNROLL for (size_t y = 0; y < 2; y++, to += row_stride) {
    sums out[2];
    transform_products(lines[y], 1, out, 1);
    ISB_UNROLL for (size_t x = 0; x < 2; x++) {
      const sums quarter = {vi32_shift_right(out[x].low, 2), vi32_shift_right(out[x].high, 2)};
      out[x] = sums_add(quarter, header_row(params, ROW_BIAS));
    }
    if (ISB_UNLIKELY(get_rescaling(params) > RESCALE_SIGNED)) {
      store_rescaled((const sums[]){out[0], out[1]}, params,
                     &(isb_block_output){to, pixel_stride, BLOCK, 2, output->scaling});
      continue;
    }
    const rescaler r = rescaler_load(params);
    vi16_store_i8(to, rescale(out[0], &r, RESCALE_SIGNED));
    vi16_store_i8(to + pixel_stride, rescale(out[1], &r, RESCALE_SIGNED));
  }
}

void MATMUL(winograd)(const isb_images *images, const void *lhs, size_t stride,
                      const size_t *tile_offsets, const int32_t *weights, const int32_t *params,
                      const isb_block_output *output) {
  const size_t row_stride = images->window->x.output * output->pixel_stride;
  for (size_t first = 0; first < output->count; first += GEMM_MR) {
    products m;
    const uint8_t *from = (const uint8_t *)lhs + first * stride;
    if (stride == GEMM_LHS_STRIDE) {
      multiply_points(m, from, GEMM_LHS_STRIDE, images->channels, weights);
    } else {
      multiply_points(m, from, stride, images->channels, weights);
    }
    for (size_t i = 0; i < size_min(GEMM_MR, output->count - first); i++) {
      store_tile((const sums *)m + i, params, output->data + tile_offsets[first + i], output,
                 row_stride);
    }
  }
}
