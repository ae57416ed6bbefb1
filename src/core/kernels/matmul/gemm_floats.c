// The formats with a float32 input and float32 accumulators. Lanes are in column order.
#include "core/kernels/matmul/gemm_floats.h"

#include "core/kernels/matmul/gemm_loops.h"
#include "simd_bytes.h"
#include "simd_f16.h"

static void gemm_fused(const void *lhs, size_t k_blocks, const void *weights, const int32_t *params,
                       const isb_block_output *output) {
  const uint8_t *from = lhs;
  int8_t *to = output->data;
  const size_t pixel_stride = output->pixel_stride;
  ISB_NO_UNROLL for (size_t left = output->count / GEMM_MR; left > 0; left--) {
    sums tile[GEMM_MR];
    ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) tile[i] = sums_splat(0);
    multiply_tile(tile, GEMM_MR, from, GEMM_LHS_STRIDE, k_blocks, weights);
    store_float_tile(to, pixel_stride, tile, GEMM_MR, params);
    to += GEMM_MR * pixel_stride;
    from += (size_t)GEMM_MR * GEMM_LHS_STRIDE;
  }
}

static void gemv(const void *row, const isb_panel *panel, const int32_t *params, int32_t *acc) {
  sums sum = init_accumulators(params, acc);
  multiply_tile(&sum, 1, row, 0, panel->k_blocks, panel->data);
  sums_store(acc, sum);
}

static void gemv_two_panels(const void *lhs, const isb_panel panels[2], int32_t *acc) {
  const float *row = lhs;
  const float *const end = row + panels->k_blocks;
  const int8_t *left = panels[0].data, *right = panels[1].data;
  sums both[] = {sums_splat(0), sums_splat(0)};
  ISB_NO_UNROLL
  do {
    multiply_k_block(&both[0], 1, (const uint8_t *)row, 0, left);
    multiply_k_block(&both[1], 1, (const uint8_t *)row, 0, right);
    left += BLOCK * sizeof(float), right += BLOCK * sizeof(float);
  } while (++row != end);
  sums_store(acc, both[0]);
  sums_store(acc + BLOCK, both[1]);
}

void store_floats(const int32_t *acc, const int32_t *params, const isb_block_output *output) {
  const isb_block_output target = *output;
  const bool is_whole = target.channels >= BLOCK;
  ISB_NO_UNROLL for (size_t i = 0; i < target.count; i++) {
    int8_t *to = target.data + i * target.pixel_stride;
    float block[BLOCK];
    sums row = sums_load(acc + i * BLOCK);
    store_float_tile(is_whole ? to : (int8_t *)block, 0, &row, 1, params);
    if (!is_whole) copy_part_of_block(to, block, target.channels, sizeof *block);
  }
}

static void pack_float_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                           const isb_weight_row *row) {
  uint8_t *to = get_panel_block(weights, panel, 0) + lane * sizeof(float);
  const float *values = row->values;
  for (size_t i = 0, k = weights->k; i < k; i++)
    memcpy(to + i * BLOCK * sizeof(float), values + i, sizeof(float));
}

static void unpack_float_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                             size_t first, size_t count, void *values) {
  const uint8_t *from = get_panel_block(weights, panel, first) + lane * sizeof(float);
  ISB_NO_UNROLL for (size_t i = 0; i < count; i++)
      memcpy((float *)values + i, from + i * BLOCK * sizeof(float), sizeof(float));
}

#define FLOAT_FORMAT_FIELDS                                                                  \
  .nr = BLOCK, .kr = 1, .block_size = 1, .lhs_block_bytes = sizeof(float),                   \
  .accumulator_dtype = ISOBIT_FLOAT32, .get_packed_size = get_padded_panels_size,            \
  .pack_lhs = pack_im2col, .gemm = gemm, .epilogue = store_floats, .gemm_fused = gemm_fused, \
  .gemm_prefetch = gemm_prefetch

const isb_weight_format MATMUL(format_float32) = {
    FLOAT_FORMAT_FIELDS,
    .rhs_block_bytes = BLOCK * sizeof(float),
    .pack_rhs = pack_float_row,
    .dequantize_row = unpack_float_row,
    .gemv = gemv,
    .gemv_two_panels = gemv_two_panels,
};

// float16 weights, which are widened to float32 panels.

static void pack_float16_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                             const isb_weight_row *row) {
  uint16_t *to = (uint16_t *)(void *)get_panel_block(weights, panel, 0) + lane;
  const uint16_t *values = row->values;
  for (size_t i = 0, k = weights->k; i < k; i++) to[i * BLOCK] = values[i];
}

static void unpack_float16_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                               size_t first, size_t count, void *values) {
  const uint16_t *from = (const uint16_t *)(void *)get_panel_block(weights, panel, first) + lane;
  ISB_NO_UNROLL for (size_t i = 0; i < count; i++)((uint16_t *)values)[i] = from[i * BLOCK];
}

static void widen_panel(const isb_panel *panel, void *weights) {
  const uint16_t *from = (const void *)panel->data;
  const size_t count = panel->k_blocks * BLOCK;
  ISB_NO_UNROLL for (size_t i = 0; i < count; i += VLANES)
      vf32_store((float *)weights + i, vf32_load_f16(from + i));
}

ISB_INLINE sums add_float16_block(sums sum, vf32 x, const uint16_t *weights) {
  return (sums){add_product(sum.low, x, vf32_load_f16(weights)),
                add_product(sum.high, x, vf32_load_f16(weights + VLANES))};
}

static void gemv_float16(const void *row, const isb_panel *panel, const int32_t *params,
                         int32_t *acc) {
  const uint16_t *weights = (const void *)panel->data;
  sums sum = init_accumulators(params, acc);
  ISB_NO_UNROLL for (size_t i = 0, k = panel->k_blocks; i < k; i++) sum =
      add_float16_block(sum, vf32_splat(((const float *)row)[i]), weights + i * BLOCK);
  sums_store(acc, sum);
}

static void gemv_two_float16_panels(const void *row, const isb_panel panels[2], int32_t *acc) {
  const uint16_t *left = (const void *)panels[0].data, *right = (const void *)panels[1].data;
  sums both[] = {sums_splat(0), sums_splat(0)};
  ISB_NO_UNROLL for (size_t i = 0, k = panels->k_blocks; i < k; i++) {
    const vf32 x = vf32_splat(((const float *)row)[i]);
    both[0] = add_float16_block(both[0], x, left + i * BLOCK);
    both[1] = add_float16_block(both[1], x, right + i * BLOCK);
  }
  sums_store(acc, both[0]);
  sums_store(acc + BLOCK, both[1]);
}

const isb_weight_format MATMUL(format_float16) = {
    FLOAT_FORMAT_FIELDS,          .rhs_block_bytes = BLOCK * sizeof(uint16_t),
    .pack_rhs = pack_float16_row, .dequantize_row = unpack_float16_row,
    .expand_rhs = widen_panel,    .expanded_block_bytes = BLOCK * sizeof(float),
    .gemv = gemv_float16,         .gemv_two_panels = gemv_two_float16_panels,
};

// Weight-only quantization. The weights are stored as uint8, and dequantized to float32 panels.

static isobit_quantization get_uint8_quantization(const isb_packed_weights *weights) {
  return (isobit_quantization){weights->quantization.scale,
                               weights->quantization.zero_point + get_sign_flip(weights->dtype)};
}

static void pack_8bit_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                          const isb_weight_row *row) {
  uint8_t *to = get_panel_block(weights, panel, 0) + lane;
  const uint8_t *values = row->values, mask = get_sign_flip(weights->dtype);
  for (size_t i = 0, k = weights->k; i < k; i++) to[i * BLOCK] = values[i] ^ mask;
}

static void unpack_8bit_row(const isb_packed_weights *weights, size_t panel, size_t lane,
                            size_t first, size_t count, void *values) {
  const uint8_t *from = get_panel_block(weights, panel, first) + lane,
                mask = get_sign_flip(weights->dtype);
  ISB_NO_UNROLL for (size_t i = 0; i < count; i++)((uint8_t *)values)[i] = from[i * BLOCK] ^ mask;
}

// A byte vector holds two K blocks, so the last load may read one block past a panel.
enum { BLOCKS_PER_VECTOR = VBYTES / BLOCK };

ISB_INLINE void dequantize_vector(const int8_t *quantized, isobit_quantization quantization,
                                  float *floats) {
  vi32 quarters[4];
  vu8_widen(vu8_load((const uint8_t *)quantized), quarters);
  ISB_UNROLL for (size_t i = 0; i < 4; i++) {
    const vf32 centered = vf32_from_i32(vi32_sub(quarters[i], vi32_splat(quantization.zero_point)));
    vf32_store(floats + i * VLANES, vf32_mul(centered, vf32_splat(quantization.scale)));
  }
}

static void dequantize_panel(const isb_panel *panel, void *weights) {
  const isobit_quantization quantization = get_uint8_quantization(panel->weights);
  const size_t count = panel->k_blocks * BLOCK, whole = count - count % VBYTES;
  const int8_t *quantized = panel->data;
  float *to = weights, last[VBYTES];
  size_t i = 0;
  ISB_NO_UNROLL
  do {
    dequantize_vector(quantized + i, quantization, i < whole ? to + i : last);
    i += VBYTES;
  } while (i < count);
  if (whole < count) memcpy(to + whole, last, BLOCK * sizeof *to);
}

static void gemv_weight_only(const void *row, const isb_panel *panel, const int32_t *params,
                             int32_t *acc) {
  const isobit_quantization quantization = get_uint8_quantization(panel->weights);
  const int8_t *quantized = panel->data;
  const float *x = row, *const end = x + panel->k_blocks;
  sums sum = init_accumulators(params, acc);
  ISB_NO_UNROLL
  do {
    float weights[VBYTES];
    dequantize_vector(quantized, quantization, weights);
    ISB_UNROLL for (size_t i = 0; i < BLOCKS_PER_VECTOR; i++) {
      if (i > 0 && x == end) break;
      multiply_k_block(&sum, 1, (const uint8_t *)x++, 0, weights + i * BLOCK);
    }
    quantized += VBYTES;
  } while (x != end);
  sums_store(acc, sum);
}

const isb_weight_format MATMUL(format_weight_only_8bit) = {
    FLOAT_FORMAT_FIELDS,
    .rhs_block_bytes = BLOCK,
    .pack_rhs = pack_8bit_row,
    .dequantize_row = unpack_8bit_row,
    .expand_rhs = dequantize_panel,
    .expanded_block_bytes = BLOCK * sizeof(float),
    .gemv = gemv_weight_only,
};
