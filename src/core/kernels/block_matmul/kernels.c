// Packs and unpacks the layout of layout.h, and selects the microkernels for it.
#include "core/kernels/block_matmul/layout.h"

static size_t get_packed_size(const isb_packed_weights *weights) {
  return size_add(get_padded_panels_size(weights), PREFETCH_DISTANCE);
}

// The index of a column's int16 zero point.
static size_t get_zero_point_index(size_t lane) { return lane % VLANES * 2 + lane / VLANES; }

static void pack_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                     const isb_weight_row *row) {
  const isb_block_format *format = as_block_format(weights->format);
  const size_t word_count = format->word_count;
  const uint32_t flip = format->word_flip;
  const float *scales = row->block_scales, *zero_points = row->block_zero_points;
  const uint8_t *from = row->values;
  for (size_t i = 0; i < weights->k_blocks; i++) {
    uint8_t *block = get_panel_block(weights, panel, i);
    float *floats = (void *)block;
    floats[lane] = scales[i];
    if (format->spec.zero_points == ISB_FLOAT_ZERO_POINTS) floats[BLOCK + lane] = zero_points[i];
    if (format->spec.zero_points == ISB_INTEGER_ZERO_POINTS)
      ((int16_t *)(void *)(block + ROW_BYTES))[get_zero_point_index(lane)] =
          (int16_t)zero_points[i];
    uint32_t *words = (void *)(block + format->header_bytes);
    ISB_NO_UNROLL for (size_t j = 0; j < word_count; j++, from += sizeof *words) {
      uint32_t word;
      memcpy(&word, from, sizeof word);
      words[j * BLOCK + lane] = word ^ flip;
    }
  }
}

static float read_zero_point(const isb_block_format_spec *spec, const void *stored, size_t lane) {
  if (spec->zero_points == ISB_DEFAULT_ZERO_POINTS) return (float)(1 << (spec->bits - 1));
  if (spec->zero_points == ISB_FLOAT_ZERO_POINTS) return ((const float *)stored)[lane];
  return ((const int16_t *)stored)[get_zero_point_index(lane)];
}

static void dequantize_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                           size_t first, size_t count, void *values) {
  const isb_block_format *format = as_block_format(weights->format);
  const size_t block_size = format->spec.block_size, bits = format->spec.bits;
  ISB_NO_UNROLL for (size_t i = 0; i < count; i++) {
    const uint8_t *block = get_panel_block(weights, panel, (first + i) / block_size);
    const uint32_t *words = (const void *)(block + format->header_bytes);
    const size_t bit = (first + i) % block_size * bits;
    const uint32_t q =
        (words[bit / 32 * BLOCK + lane] ^ format->word_flip) >> bit % 32 & ((1U << bits) - 1);
    ((float *)values)[i] =
        canonical(((float)q - read_zero_point(&format->spec, block + ROW_BYTES, lane)) *
                  ((const float *)(const void *)block)[lane]);
  }
}

float BLOCK_MATMUL(quantize_block)(const float *x, size_t count, size_t block_size,
                                   int32_t *quantized) {
  if (count < block_size) {
    memset(quantized, 0, block_size * sizeof *x);
    x = memcpy(quantized, x, count * sizeof *x);
  }
  // As integers, the magnitudes keep their order, and a NaN is above infinity.
  vi32 largest = vi32_zero();
  ISB_NO_UNROLL for (size_t i = 0; i < block_size; i += VLANES) largest =
      vi32_max(largest, vf32_bits(vf32_abs(vf32_load(x + i))));
  int32_t lanes[VLANES], max_bits = 0;
  vi32_store(lanes, largest);
  ISB_UNROLL for (size_t i = 0; i < VLANES; i++) max_bits =
      lanes[i] > max_bits ? lanes[i] : max_bits;
  float max;
  memcpy(&max, &max_bits, sizeof max);
  const float scale = max / INT8_MAX;
  // With a scale of infinity or NaN, every quotient is 0 or NaN.
  if (!(scale > 0 && __builtin_isfinite(scale))) {
    memset(quantized, 0, block_size * sizeof *quantized);
    return scale;
  }
  ISB_NO_UNROLL for (size_t i = 0; i < block_size; i += VLANES) {
    const vf32 quotient = vf32_div(vf32_load(x + i), vf32_splat(scale));
    vi32_store(quantized + i, vi32_from_small_f32(vf32_clamp(quotient, vf32_splat(-INT8_MAX),
                                                             vf32_splat(INT8_MAX))));
  }
  return scale;
}

static void select_microkernels(isb_block_format *format) {
  if (!format->spec.quantizes_lhs) {
    BLOCK_MATMUL(use_floats)(format);
  } else if (format->spec.bits == 8) {
    BLOCK_MATMUL(use_i16dot_8bit)(format);
#ifdef CPU_HAS_NIBBLE_DOT
  } else if (CPU_HAS_NIBBLE_DOT) {
    BLOCK_MATMUL(use_i8dot_4bit)(format);
#endif
  } else {
    BLOCK_MATMUL(use_i16dot_4bit)(format);
  }
}

static void init_format(const isb_block_format_spec *spec, isb_block_format *format) {
  static const size_t zero_point_sizes[] = {
      [ISB_INTEGER_ZERO_POINTS] = sizeof(int16_t), [ISB_FLOAT_ZERO_POINTS] = sizeof(float)};
  const size_t word_count = spec->block_size * spec->bits / 32,
               header_bytes = ROW_BYTES + BLOCK * zero_point_sizes[spec->zero_points];
  *format = (isb_block_format){.base = {.nr = BLOCK,
                                        .block_size = spec->block_size,
                                        .rhs_block_bytes = header_bytes + word_count * ROW_BYTES,
                                        .accumulator_dtype = ISOBIT_FLOAT32,
                                        .get_packed_size = get_packed_size,
                                        .pack_rhs = pack_row,
                                        .dequantize_row = dequantize_row,
                                        .epilogue = store_floats},
                               .spec = *spec,
                               .word_count = word_count,
                               .header_bytes = header_bytes};
  select_microkernels(format);
}

const isb_block_matmul_kernels ISB_KERNEL_TABLE(block_matmul) = {.init_format = init_format};
