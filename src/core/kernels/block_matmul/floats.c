// The float rule: a float32 GEMM with the weights (q - zero point) * scale. The GEMM expands them
// to float32 panels, and the GEMV dequantizes them in registers.
#include "core/kernels/block_matmul/layout.h"
#include "core/kernels/matmul/loops.h"

typedef struct float_row {
  vf32 low, high;
} float_row;

// The scales and zero points of one K block.
typedef struct block_header {
  float_row scales, zero_points;
} block_header;

ISB_INLINE float_row load_floats(const int8_t *row) {
  const sums bits = load_row(row);
  return (float_row){vf32_from_bits(bits.low), vf32_from_bits(bits.high)};
}

ISB_INLINE block_header load_header(const isb_block_format *format, const int8_t *block) {
  if (format->spec.zero_points == ISB_FLOAT_ZERO_POINTS)
    return (block_header){load_floats(block), load_floats(block + ROW_BYTES)};
  const sums integers = format->spec.zero_points == ISB_INTEGER_ZERO_POINTS
                            ? load_integer_zero_points(block)
                            : sums_splat(1 << (format->spec.bits - 1));
  return (block_header){load_floats(block),
                        {vf32_from_i32(integers.low), vf32_from_i32(integers.high)}};
}

// Dequantizes the weight at `bit` of each word. `is_signed` words hold q - zero point.
ISB_INLINE vf32 dequantize(vi32 words, int bit, int bits, bool is_signed, vf32 zero_point,
                           vf32 scale) {
  const vi32 top = vi32_shift_left(words, 32 - bits - bit);
  if (is_signed) return vf32_mul(vf32_from_i32(vi32_shift_right(top, 32 - bits)), scale);
  const vf32 q = vf32_from_i32(vi32_shift_right_unsigned(top, 32 - bits));
  return vf32_mul(vf32_sub(q, zero_point), scale);
}

// Adds the products of x and the weights at `bit` to `sum`, or stores the weights if x is NULL.
ISB_INLINE void process_weights(sums words, int bit, int bits, bool is_signed,
                                const block_header *header, const float *x, sums *sum, float *rhs) {
  const vf32 low =
      dequantize(words.low, bit, bits, is_signed, header->zero_points.low, header->scales.low);
  const vf32 high =
      dequantize(words.high, bit, bits, is_signed, header->zero_points.high, header->scales.high);
  if (sum) {
    const vf32 input = vf32_splat(*x);
    *sum = (sums){add_product(sum->low, input, low), add_product(sum->high, input, high)};
  } else {
    vf32_store(rhs, low);
    vf32_store(rhs + VLANES, high);
  }
}

// The values of K in a panel range, without the padding of a partial last block.
static size_t count_values(const isb_panel *panel) {
  const size_t block_size = panel->weights->format->block_size;
  return size_min(panel->k_blocks * block_size,
                  panel->weights->k - panel->first_block * block_size);
}

// The padding expands to zeros: an infinite weight there would turn a zero input into NaN.
static void expand_panel(const isb_panel *panel, void *expanded) {
  const isb_block_format *format = as_block_format(panel->weights->format);
  const int bits = (int)format->spec.bits;
  const int8_t *from = panel->data;
  float *rhs = expanded;
  for (size_t i = 0; i < panel->k_blocks; i++) {
    const block_header header = load_header(format, from);
    const vi32 flip = vi32_splat((int32_t)format->word_flip);
    from += format->header_bytes;
    for (size_t left = format->word_count; left > 0; left--, from += ROW_BYTES) {
      prefetch_weights(from);
      const sums stored = load_row(from);
      const sums words = {vi32_xor(stored.low, flip), vi32_xor(stored.high, flip)};
      ISB_NO_UNROLL for (int bit = 0; bit < 32; bit += bits, rhs += BLOCK)
          process_weights(words, bit, bits, false, &header, NULL, NULL, rhs);
    }
  }
  float *const padding = (float *)expanded + count_values(panel) * BLOCK;
  memset(padding, 0, (size_t)(rhs - padding) * sizeof *rhs);
}

ISB_INLINE void multiply_row(const float *x, const isb_panel *panel, const int32_t *params,
                             int32_t *acc, int bits, bool is_signed) {
  const isb_block_format *format = as_block_format(panel->weights->format);
  const size_t values_per_word = (size_t)(32 / bits);
  const int8_t *from = panel->data;
  sums sum = params ? sums_splat(0) : sums_load(acc);
  for (size_t left = count_values(panel); left > 0;) {
    const block_header header =
        is_signed ? (block_header){.scales = load_floats(from)} : load_header(format, from);
    size_t count = size_min(left, format->spec.block_size);
    left -= count;
    from += format->header_bytes;
    ISB_NO_UNROLL for (; count >= values_per_word; count -= values_per_word, from += ROW_BYTES) {
      prefetch_weights(from);
      const sums words = load_row(from);
      ISB_UNROLL for (int bit = 0; bit < 32; bit += bits)
          process_weights(words, bit, bits, is_signed, &header, x++, &sum, NULL);
    }
    ISB_NO_UNROLL for (int bit = 0; count > 0; count--, bit += bits)
        process_weights(load_row(from), bit, bits, is_signed, &header, x++, &sum, NULL);
  }
  sums_store(acc, sum);
}

static void gemv_signed_4bit(const void *lhs, const isb_panel *panel, const int32_t *params,
                             int32_t *acc) {
  multiply_row(lhs, panel, params, acc, 4, true);
}

static void gemv_4bit(const void *lhs, const isb_panel *panel, const int32_t *params,
                      int32_t *acc) {
  multiply_row(lhs, panel, params, acc, 4, false);
}

static void gemv_8bit(const void *lhs, const isb_panel *panel, const int32_t *params,
                      int32_t *acc) {
  multiply_row(lhs, panel, params, acc, 8, false);
}

static void pack_lhs(const isb_weight_format *format, const isb_images *input, size_t first_row,
                     size_t row_count, void *lhs) {
  const size_t size = input->channels,
               padding = size_round_up(size, format->lhs_block_bytes) - size;
  for (size_t i = 0; i < row_count; i++) {
    uint8_t *row = (uint8_t *)lhs + i * GEMM_LHS_STRIDE;
    memcpy(row, input->data + (first_row + i) * input->pixel_stride, size);
    memset(row + size, 0, padding);
  }
}

static void gemm(const isb_weight_format *format, const void *lhs, size_t tile_count,
                 size_t k_blocks, const void *rhs, const int32_t *params, int32_t *acc) {
  const isb_weight_format *floats = &MATMUL(format_float32);
  floats->gemm(floats, lhs, tile_count, k_blocks * format->block_size, rhs, params, acc);
}

void BLOCK_MATMUL(use_floats)(isb_block_format *format) {
  isb_weight_format *base = &format->base;
  base->kr = 1;
  base->lhs_block_bytes = base->block_size * sizeof(float);
  base->pack_lhs = pack_lhs;
  base->expand_rhs = expand_panel;
  base->expanded_block_bytes = base->block_size * ROW_BYTES;
  base->gemm = gemm;
  base->gemv = format->spec.bits == 4 ? gemv_4bit : gemv_8bit;
  if (format->spec.bits == 4 && format->spec.zero_points == ISB_DEFAULT_ZERO_POINTS) {
    // In two's complement, q - 8 is q with its top bit flipped.
    format->word_flip = 0x88888888;
    base->gemv = gemv_signed_4bit;
  }
}
