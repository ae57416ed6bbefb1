// A template for MatMulNBits' accuracy_level 4. Each K block of the LHS is quantized to int8 values
// qa with a scale s, and adds f32(sum of qa * (q - zero point)) * (s * scale) to its accumulator.
//
// The kernels multiply by the stored weights, and then correct the sum for the zero point. A word
// of weights takes STEPS dot products. The including file defines:
//
//   BITS, STEPS, WORD_FLIP
//   MAX_PARTIAL_WORDS              how many words a partial sum can hold without overflowing
//   SPECIALIZES_USUAL_BLOCK        whether to compile extra loops for has_usual_block
//   pack_lhs_word(qa, steps)       makes 32 bits per step from the 32 / BITS inputs of one word.
//                                  Returns sum(qa * q) minus the sum of their dot products
//   unpack_step(words, step)       the weights of one step
//   accumulate_dot(partial, inputs, weights)
//   add_partial(sum, partial)      widens a partial sum, and adds it to int32 lanes
//
// It gets use_microkernels.
#ifndef ISB_CORE_KERNELS_BLOCK_MATMUL_QUANTIZED_H_
#define ISB_CORE_KERNELS_BLOCK_MATMUL_QUANTIZED_H_

enum {
  DEFAULT_ZERO_POINT = 1 << (BITS - 1),
  VALUES_PER_WORD = 32 / BITS,
  SPLITS_BLOCKS = MAX_PARTIAL_WORDS * VALUES_PER_WORD < ISB_MAX_QUANTIZED_BLOCK_SIZE
};

typedef struct lhs_block {
  float scale;
  int32_t offset;  // Completes the dot products to the sum of qa * (q - DEFAULT_ZERO_POINT).
  int32_t sum;     // Of qa.
  int32_t steps[];
} lhs_block;

static void pack_lhs(const isb_weight_format *format, const isb_images *input, size_t first_row,
                     size_t row_count, void *lhs) {
  const size_t block_size = format->block_size, k = input->channels / sizeof(float);
  int32_t quantized[ISB_MAX_QUANTIZED_BLOCK_SIZE];
  for (size_t row = 0; row < row_count; row++) {
    const float *x = (const void *)(input->data + (first_row + row) * input->pixel_stride);
    int32_t *to = (void *)((uint8_t *)lhs + row * GEMM_LHS_STRIDE);
    for (size_t first = 0; first < k; first += block_size) {
      lhs_block *block = (lhs_block *)to;
      block->scale = BLOCK_MATMUL(quantize_block)(x + first, size_min(block_size, k - first),
                                                  block_size, quantized);
      int32_t sum = 0, offset = 0;
      to = block->steps;
      ISB_NO_UNROLL for (size_t i = 0; i < block_size; i += VALUES_PER_WORD, to += STEPS) {
        ISB_UNROLL for (size_t j = 0; j < VALUES_PER_WORD; j++) sum += quantized[i + j];
        offset += pack_lhs_word(quantized + i, to);
      }
      block->sum = sum;
      block->offset = offset - DEFAULT_ZERO_POINT * sum;
    }
  }
}

ISB_INLINE sums unpack_row(sums words, int step) {
  return (sums){unpack_step(words.low, step), unpack_step(words.high, step)};
}

// An expanded block has the header of a packed one, and then a row of weights for each step.
static void expand_panel(const isb_panel *panel, void *rhs) {
  const isb_block_format *format = as_block_format(panel->weights->format);
  const size_t header_bytes = format->header_bytes, word_count = format->word_count;
  const int8_t *from = panel->data;
  int8_t *to = rhs;
  ISB_NO_UNROLL for (size_t i = panel->k_blocks; i > 0; i--) {
    // For integer zero points, the second row also copies half a row of words, to be overwritten.
    sums_store((void *)to, load_row(from));
    if (header_bytes > ROW_BYTES) sums_store((void *)(to + ROW_BYTES), load_row(from + ROW_BYTES));
    from += header_bytes, to += header_bytes;
    ISB_NO_UNROLL for (size_t left = word_count; left > 0; left--, from += ROW_BYTES) {
      prefetch_weights(from);
      const sums words = load_row(from);
      ISB_UNROLL for (int step = 0; step < STEPS; step++, to += ROW_BYTES) {
        sums_store((void *)to, unpack_row(words, step));
      }
    }
  }
}

ISB_INLINE sums accumulate_step(sums partial, const int32_t *lhs, sums weights) {
  const vi32 inputs = vi32_splat(*lhs);
  return (sums){accumulate_dot(partial.low, inputs, weights.low),
                accumulate_dot(partial.high, inputs, weights.high)};
}

ISB_INLINE size_t count_partial_words(size_t word_count) {
  return SPLITS_BLOCKS ? size_min(word_count, MAX_PARTIAL_WORDS) : word_count;
}

ISB_INLINE sums add_partials(sums sum, sums partial) {
  return (sums){add_partial(sum.low, partial.low), add_partial(sum.high, partial.high)};
}

// Returns what to add to the dot products of a block, to get the sum of qa * (q - zero point).
ISB_INLINE sums compute_offsets(const lhs_block *lhs, const int8_t *header, bool has_zero_points) {
  if (!has_zero_points) return sums_splat(lhs->offset);
  const sums zero_points = load_integer_zero_points(header);
  const vi32 sum = vi32_splat(lhs->sum),
             offset = vi32_splat(lhs->offset + DEFAULT_ZERO_POINT * lhs->sum);
  return (sums){vi32_sub(offset, vi32_mul(zero_points.low, sum)),
                vi32_sub(offset, vi32_mul(zero_points.high, sum))};
}

// Scales the exact sums of a block, and adds them to float32 accumulators.
ISB_INLINE sums add_block(sums acc, sums exact, const lhs_block *lhs, const int8_t *header) {
  const sums scales = load_row(header);
  const vf32 scale = vf32_splat(lhs->scale);
  return (sums){
      add_product(acc.low, vf32_from_i32(exact.low), vf32_mul(scale, vf32_from_bits(scales.low))),
      add_product(acc.high, vf32_from_i32(exact.high),
                  vf32_mul(scale, vf32_from_bits(scales.high)))};
}

ISB_INLINE sums multiply_word(sums partial, const int32_t *steps, const int8_t *from) {
  prefetch_weights(from);
  const sums words = load_row(from);
  ISB_UNROLL for (int step = 0; step < STEPS; step++) partial =
      accumulate_step(partial, steps + step, unpack_row(words, step));
  return partial;
}

ISB_INLINE void multiply_row(const lhs_block *lhs, const isb_panel *panel, const int32_t *params,
                             int32_t *acc, size_t header_bytes, size_t word_count) {
  const size_t partial_words = count_partial_words(word_count);
  const int8_t *from = panel->data;
  sums total = params ? sums_splat(0) : sums_load(acc);
  ISB_NO_UNROLL for (size_t left = panel->k_blocks; left > 0; left--) {
    const int8_t *header = from;
    const int32_t *steps = lhs->steps, *const end = steps + word_count * STEPS;
    sums exact = compute_offsets(lhs, header, header_bytes > ROW_BYTES);
    prefetch_weights(from);
    from += header_bytes;
    do {
      sums partial = sums_splat(0);
      const int32_t *const partial_end = steps + partial_words * STEPS;
      do {
        partial = multiply_word(partial, steps, from);
        steps += STEPS, from += ROW_BYTES;
      } while (steps != partial_end);
      exact = add_partials(exact, partial);
    } while (SPLITS_BLOCKS && steps != end);
    total = add_block(total, exact, lhs, header);
    lhs = (const lhs_block *)end;
  }
  sums_store(acc, total);
}

// Multiplies one K block of a tile.
ISB_INLINE void multiply_block(const uint8_t *lhs, const int8_t *header, int32_t *acc,
                               size_t header_bytes, size_t word_count) {
  enum { STRIDE = GEMM_LHS_STRIDE / sizeof(int32_t) };
  const size_t partial_words = count_partial_words(word_count);
  const int32_t *steps = ((const lhs_block *)lhs)->steps;
  const int8_t *from = header + header_bytes;
  sums exact[GEMM_MR];
  ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) exact[i] = sums_splat(0);
  do {
    sums partial[GEMM_MR];
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) partial[i] = sums_splat(0);
    const int32_t *const partial_end = steps + partial_words * STEPS;
    ISB_NO_UNROLL
    do {
      const sums weights = load_row(from);
      ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) partial[i] =
          accumulate_step(partial[i], steps + i * STRIDE, weights);
      from += ROW_BYTES;
    } while (++steps != partial_end);
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) exact[i] = add_partials(exact[i], partial[i]);
  } while (SPLITS_BLOCKS && steps != ((const lhs_block *)lhs)->steps + word_count * STEPS);
  ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++, acc += BLOCK) {
    const lhs_block *row = (const lhs_block *)(lhs + i * GEMM_LHS_STRIDE);
    const sums offsets = compute_offsets(row, header, header_bytes > ROW_BYTES);
    sums_store(acc, add_block(sums_load(acc), sums_add(exact[i], offsets), row, header));
  }
}

ISB_INLINE void multiply_tiles(const uint8_t *lhs, size_t tile_count, size_t k_blocks,
                               const int8_t *rhs, int32_t *acc, size_t header_bytes,
                               size_t word_count) {
  const size_t lhs_bytes = sizeof(lhs_block) + word_count * STEPS * sizeof(int32_t),
               rhs_bytes = header_bytes + word_count * STEPS * ROW_BYTES;
  ISB_NO_UNROLL for (; tile_count > 0; tile_count--) {
    ISB_NO_UNROLL for (size_t i = 0; i < k_blocks; i++)
        multiply_block(lhs + i * lhs_bytes, rhs + i * rhs_bytes, acc, header_bytes, word_count);
    lhs += (size_t)GEMM_MR * GEMM_LHS_STRIDE;
    acc += (size_t)GEMM_MR * BLOCK;
  }
}

// Whether the block is the usual one, of 32 weights without a zero point.
ISB_INLINE bool has_usual_block(const isb_block_format *format) {
  return SPECIALIZES_USUAL_BLOCK && format->word_count == 4 && format->header_bytes == ROW_BYTES;
}

static void gemv(const void *lhs, const isb_panel *panel, const int32_t *params, int32_t *acc) {
  const isb_block_format *format = as_block_format(panel->weights->format);
  if (has_usual_block(format)) {
    multiply_row(lhs, panel, params, acc, ROW_BYTES, 4);
  } else {
    multiply_row(lhs, panel, params, acc, format->header_bytes, format->word_count);
  }
}

static void gemm(const isb_weight_format *base, const void *lhs, size_t tile_count, size_t k_blocks,
                 const void *rhs, const int32_t *params, int32_t *acc) {
  const isb_block_format *format = as_block_format(base);
  if (params) memset(acc, 0, tile_count * GEMM_MR * ROW_BYTES);
  if (has_usual_block(format)) {
    multiply_tiles(lhs, tile_count, k_blocks, rhs, acc, ROW_BYTES, 4);
  } else {
    multiply_tiles(lhs, tile_count, k_blocks, rhs, acc, format->header_bytes, format->word_count);
  }
}

static void use_microkernels(isb_block_format *format) {
  const size_t step_count = format->word_count * STEPS;
  isb_weight_format *base = &format->base;
  format->word_flip = WORD_FLIP;
  base->kr = VALUES_PER_WORD / STEPS;
  base->lhs_block_bytes = sizeof(lhs_block) + step_count * sizeof(int32_t);
  base->pack_lhs = pack_lhs;
  base->expand_rhs = expand_panel;
  base->expanded_block_bytes = format->header_bytes + step_count * ROW_BYTES;
  base->gemm = gemm;
  base->gemv = gemv;
}

#endif  // ISB_CORE_KERNELS_BLOCK_MATMUL_QUANTIZED_H_
