// A template for formats whose K blocks are 32 bits per lane: one float32, two int16 or four int8.
// The including file defines:
//
//   lhs_value                              the type of a packed LHS value
//   pack_lhs_chunk(to, from, is_unsigned)  converts LHS_CHUNK input bytes to lhs_value
//   STARTS_FROM_BIAS                       whether accumulators start at the bias or at zero
//   vdot                                   a vector of VLANES K blocks
//   vdot_splat, vdot_load, vdot_accumulate
//
// It gets pack_im2col, gemm and gemm_prefetch for its descriptor.
#ifndef ISB_CORE_KERNELS_MATMUL_GEMM_LOOPS_H_
#define ISB_CORE_KERNELS_MATMUL_GEMM_LOOPS_H_

#include "core/kernels/matmul/gemm_tile.h"

// Writes whole chunks. The excess is overwritten by the next run, or multiplied by zero weights.
ISB_INLINE lhs_value *pack_run(lhs_value *to, const uint8_t *from, size_t from_stride, size_t count,
                               bool is_unsigned) {
  ISB_NO_UNROLL for (size_t i = 0; i < count; i += LHS_CHUNK, from += from_stride) {
    pack_lhs_chunk(to + i, from, is_unsigned);
  }
  return to + count;
}

ISB_INLINE bool taps_are_adjacent(const isb_images *images) {
  const isb_window_axis *x = &images->window->x;
  return x->taps == 1 || (x->dilation == 1 && images->channels == images->pixel_stride);
}

// Packs a window that may overlap the padding, in runs of taps that are all inside or all outside.
static ISB_NOINLINE void pack_padded_window(const isb_images *input, const uint8_t *image,
                                            size_t out_y, size_t out_x, lhs_value *to) {
  const isb_images images = *input;
  const isb_window_axis y = images.window->y;
  const isb_window_axis x = images.window->x;
  _Alignas(int32_t) uint8_t padding[LHS_CHUNK];
  memset(padding, images.zero_point, sizeof padding);
  const size_t row_stride = x.input * images.pixel_stride;
  const bool adjacent = taps_are_adjacent(input);
  for (size_t i = 0; i < y.taps; i++) {
    const size_t in_y = window_input(&y, out_y, i);
    if (in_y >= y.input) {
      to = pack_run(to, padding, 0, x.taps * images.channels, images.is_unsigned);
      continue;
    }
    for (size_t j = 0, taps; j < x.taps; j += taps) {
      const size_t in_x = window_input(&x, out_x, j);
      const bool inside = in_x < x.input;
      taps = inside && adjacent ? size_min(x.taps - j, x.input - in_x) : 1;
      const uint8_t *from =
          inside ? image + in_y * row_stride + in_x * images.pixel_stride : padding;
      to = pack_run(to, from, inside ? LHS_CHUNK : 0, taps * images.channels, images.is_unsigned);
    }
  }
}

// Packs `count` horizontally adjacent windows, each `runs` contiguous runs of `length` bytes.
ISB_INLINE void pack_interior_windows(const uint8_t *from, size_t pixel_stride, size_t run_stride,
                                      size_t runs, size_t length, size_t count, uint8_t *lhs,
                                      size_t stride, bool is_unsigned) {
  for (size_t run = 0; run < runs; run++, from += run_stride, lhs += length * sizeof(lhs_value)) {
    for (size_t i = 0; i < length; i += LHS_CHUNK) {
      const uint8_t *chunk = from + i;
      uint8_t *to = lhs + i * sizeof(lhs_value);
      ISB_NO_UNROLL for (size_t left = count; left > 0;
                         left--, chunk += pixel_stride, to += stride) {
        pack_lhs_chunk((lhs_value *)to, chunk, is_unsigned);
      }
    }
  }
}

ISB_INLINE bool window_is_inside(const isb_window_axis *axis, size_t output) {
  return window_input(axis, output, 0) < axis->input &&
         window_input(axis, output, axis->taps - 1) < axis->input;
}

static void pack_im2col(const isb_weight_format *format, const isb_images *images,
                        size_t first_pixel, size_t count, void *lhs) {
  (void)format;
  const size_t stride = GEMM_LHS_STRIDE;
  const isb_window_axis *y = &images->window->y;
  const isb_window_axis *x = &images->window->x;
  const size_t row_stride = x->input * images->pixel_stride;
  const bool has_adjacent_taps = taps_are_adjacent(images);
  uint8_t *to = lhs;
  size_t out_x = first_pixel % x->output;
  size_t out_y = first_pixel / x->output % y->output;
  const uint8_t *image = images->data + first_pixel / x->output / y->output * y->input * row_stride;
  while (count > 0) {
    size_t done = 1;
    if (has_adjacent_taps && window_is_inside(y, out_y) && window_is_inside(x, out_x)) {
      done = size_min(count, x->output - out_x);
      while (!window_is_inside(x, out_x + done - 1)) done--;
      const uint8_t *from = image + window_input(y, out_y, 0) * row_stride +
                            window_input(x, out_x, 0) * images->pixel_stride;
      const size_t pixel_stride = x->stride * images->pixel_stride;
      const size_t length = x->taps * images->channels;
      if (images->is_unsigned) {
        pack_interior_windows(from, pixel_stride, y->dilation * row_stride, y->taps, length, done,
                              to, stride, true);
      } else {
        pack_interior_windows(from, pixel_stride, y->dilation * row_stride, y->taps, length, done,
                              to, stride, false);
      }
    } else {
      pack_padded_window(images, image, out_y, out_x, (lhs_value *)to);
    }
    count -= done;
    to += done * stride;
    out_x += done;
    if (out_x < x->output) continue;
    out_x = 0;
    if (++out_y < y->output) continue;
    out_y = 0;
    image += y->input * row_stride;
  }
}

ISB_INLINE sums init_accumulators(const int32_t *params, const int32_t *row) {
  if (!params) return sums_load(row);
  return STARTS_FROM_BIAS ? header_row(params, ROW_BIAS) : sums_splat(0);
}

ISB_INLINE void multiply_tiles(const void *lhs, size_t tile_count, size_t k_blocks,
                               const void *weights, const int32_t *params, int32_t *acc,
                               isb_prefetch *prefetch) {
  const uint8_t *from = lhs;
  ISB_NO_UNROLL for (; tile_count > 0; tile_count--) {
    sums tile[GEMM_MR];
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) tile[i] =
        init_accumulators(params, acc + i * BLOCK);
    multiply_and_prefetch(tile, GEMM_MR, from, GEMM_LHS_STRIDE, k_blocks, weights, prefetch);
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++, acc += BLOCK) sums_store(acc, tile[i]);
    from += (size_t)GEMM_MR * GEMM_LHS_STRIDE;
  }
}

static void gemm(const isb_weight_format *format, const void *lhs, size_t tile_count,
                 size_t k_blocks, const void *weights, const int32_t *params, int32_t *acc) {
  (void)format;
  multiply_tiles(lhs, tile_count, k_blocks, weights, params, acc, NULL);
}

static inline void gemm_prefetch(const void *lhs, size_t tile_count, size_t k_blocks,
                                 const void *weights, const int32_t *params, int32_t *acc,
                                 const isb_prefetch *initial) {
  isb_prefetch prefetch = *initial;
  multiply_tiles(lhs, tile_count, k_blocks, weights, params, acc, &prefetch);
}

#endif  // ISB_CORE_KERNELS_MATMUL_GEMM_LOOPS_H_
