// 3x3 depthwise convolution that slides along a row, loading each column once.
//
// A column's upper two taps make one pair, and its lowest makes another with its left neighbour's.
// Each pair goes into every output whose window holds it, so nine taps take five dot products.
#include "core/kernels/fixed/rescale.h"
#include "core/kernels/window/loops.h"

// The pairs of weights, in the order they are packed.
enum { UPPER_LEFT, UPPER_MIDDLE, UPPER_RIGHT, LOWER_LAST_TWO, LOWER_LEFT };

typedef struct filter {
  sums bias;
  pairs weights[DEPTHWISE_3X3_PAIRS];
} filter;

typedef struct column {
  pairs upper;
  vi16 lower;
} column;

typedef struct cursor {
  const uint8_t *rows[3];
  size_t stride;
} cursor;

ISB_INLINE column load_next_column(cursor *input_cursor, bool is_unsigned) {
  vi16 taps[3];
  ISB_UNROLL for (size_t i = 0; i < 3; i++) {
    taps[i] = load_quantized(input_cursor->rows[i], is_unsigned);
    input_cursor->rows[i] += input_cursor->stride;
  }
  return (column){make_pairs(taps[0], taps[1]), taps[2]};
}

// The accumulators of the windows that have seen one and two of their three columns.
typedef struct partial_sums {
  sums one_column, two_columns;
  vi16 lower;
} partial_sums;

// Adds a column, and returns the accumulators of the window that it completes. At stride 2 every
// other result is unused, and the compiler removes its multiplications.
ISB_INLINE sums accumulate_column(partial_sums *s, const filter *f, column c) {
  const pairs lower = make_pairs(s->lower, c.lower);
  const sums completed = sums_dot(sums_dot(s->two_columns, c.upper, f->weights[UPPER_RIGHT]), lower,
                                  f->weights[LOWER_LAST_TWO]);
  s->two_columns = sums_dot(s->one_column, c.upper, f->weights[UPPER_MIDDLE]);
  s->one_column =
      sums_dot(sums_dot(f->bias, c.upper, f->weights[UPPER_LEFT]), lower, f->weights[LOWER_LEFT]);
  s->lower = c.lower;
  return completed;
}

// RESCALE_POSITIVE and RESCALE_SIGNED are specialized for full panels, and RESCALE_WIDE covers all
// other cases. It reloads `params`: with loop-invariant factors, clang emits slow 64-bit
// multiplies.
ISB_INLINE void store_window(int8_t *to, sums window, const rescaler *r, isb_rescaling kind,
                             const int32_t *params, size_t channels) {
  if (kind != RESCALE_WIDE) {
    vi16_store_i8(to, rescale(window, r, kind));
    return;
  }
  const rescaler reloaded = rescaler_load(params);
  store_i8_block(to,
                 get_rescaling(params) == RESCALE_WIDE ? rescale(window, &reloaded, RESCALE_WIDE)
                                                       : rescale(window, &reloaded, RESCALE_SIGNED),
                 channels);
}

ISB_INLINE void slide_rows(const isb_images *images, const uint8_t *padding, size_t first_row,
                           const isb_depthwise_panel *block, const isb_block_output *output,
                           size_t stride, bool is_unsigned, isb_rescaling kind) {
  filter f = {.bias = header_row(block->params, ROW_BIAS)};
  ISB_UNROLL for (size_t i = 0; i < DEPTHWISE_3X3_PAIRS; i++) f.weights[i] =
      pairs_load(block->weights + i * BLOCK);
  const int32_t *const params = block->params;
  const rescaler r = rescaler_load(params);
  const isb_window_axis y = images->window->y;
  const isb_window_axis x = images->window->x;
  const bool ends_in_padding = window_input(&x, x.output - 1, 2) >= x.input;
  const size_t pixel_stride = images->pixel_stride;
  const size_t row_stride = x.input * pixel_stride;
  const size_t inner_size = (x.output - ends_in_padding) * pixel_stride;

  const uint8_t *const input = images->data;
  const vi16 zero = load_quantized(padding, is_unsigned);
  const column outside = {make_pairs(zero, zero), zero};
  int8_t *to = output->data;

  for (size_t row = first_row, end_row = row + output->count; row < end_row; row++) {
    cursor input_cursor = {.stride = pixel_stride};
    ISB_UNROLL for (size_t i = 0; i < 3; i++) {
      const size_t in_y = window_input(&y, row, i);
      input_cursor.rows[i] = in_y < y.input ? input + in_y * row_stride : padding;
    }
    partial_sums s = {f.bias, f.bias, zero};
    accumulate_column(&s, &f, x.padding ? outside : load_next_column(&input_cursor, is_unsigned));
    if (stride == 1) accumulate_column(&s, &f, load_next_column(&input_cursor, is_unsigned));
    ISB_NO_UNROLL for (const int8_t *end = to + inner_size; to != end; to += pixel_stride) {
      if (stride == 2) accumulate_column(&s, &f, load_next_column(&input_cursor, is_unsigned));
      store_window(to, accumulate_column(&s, &f, load_next_column(&input_cursor, is_unsigned)), &r,
                   kind, params, pixel_stride);
    }
    if (!ends_in_padding) continue;
    if (stride == 2) accumulate_column(&s, &f, load_next_column(&input_cursor, is_unsigned));
    store_window(to, accumulate_column(&s, &f, outside), &r, kind, params, pixel_stride);
    to += pixel_stride;
  }
}

// One function per variant, so that each gets its own register allocation.
#define VARIANT(name, stride, is_unsigned, kind)                                       \
  static void name(const isb_images *images, const uint8_t *padding, size_t first_row, \
                   const isb_depthwise_panel *block, const isb_block_output *output) { \
    slide_rows(images, padding, first_row, block, output, stride, is_unsigned, kind);  \
  }
#define VARIANTS(name, stride, is_unsigned)                       \
  VARIANT(name##_positive, stride, is_unsigned, RESCALE_POSITIVE) \
  VARIANT(name##_signed, stride, is_unsigned, RESCALE_SIGNED)     \
  VARIANT(name##_wide, stride, is_unsigned, RESCALE_WIDE)
VARIANTS(int8_by_1, 1, false)
VARIANTS(int8_by_2, 2, false)
VARIANTS(uint8_by_1, 1, true)
VARIANTS(uint8_by_2, 2, true)

void WINDOW(depthwise_3x3)(const isb_images *images, const uint8_t *padding, size_t first_row,
                           const isb_depthwise_panel *block, const isb_block_output *output) {
  static __typeof__(&int8_by_1_wide)
      const variants[2][2][3] = {{{int8_by_1_positive, int8_by_1_signed, int8_by_1_wide},
                                  {int8_by_2_positive, int8_by_2_signed, int8_by_2_wide}},
                                 {{uint8_by_1_positive, uint8_by_1_signed, uint8_by_1_wide},
                                  {uint8_by_2_positive, uint8_by_2_signed, uint8_by_2_wide}}};
  const isb_rescaling kind = output->channels < BLOCK ? RESCALE_WIDE : get_rescaling(block->params);
  variants[images->is_unsigned][images->window->x.stride - 1][kind](images, padding, first_row,
                                                                    block, output);
}
