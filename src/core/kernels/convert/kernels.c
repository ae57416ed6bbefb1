// Table lookup, casts, and the backend's table of conversion kernels.
#include "core/kernels/convert/quantized.h"
#include "simd_f16.h"

enum { LOOKUP_BLOCK = VU8_LOOKUPS * VBYTES };

static void lookup_blocks(const void *entries, const block_arrays *arrays, size_t count) {
  const uint8_t *input = arrays->inputs[0].data;
  uint8_t *output = arrays->output;
  vu8_table table;
  vu8_table_load(&table, entries);
  for (size_t i = 0; i < count; i += LOOKUP_BLOCK) {
    vu8 bytes[VU8_LOOKUPS];
    ISB_UNROLL for (size_t k = 0; k < VU8_LOOKUPS; k++) bytes[k] = vu8_load(input + i + k * VBYTES);
    vu8_lookup(&table, bytes);
    ISB_UNROLL for (size_t k = 0; k < VU8_LOOKUPS; k++)
        vu8_store(output + i + k * VBYTES, bytes[k]);
  }
}

static void lookup(const uint8_t table[256], const void *input, void *output, size_t count) {
  run_blocks(lookup_blocks, LOOKUP_BLOCK, table, &(block_arrays){output, 1, {{input, 1}}}, count);
}

static void xor_blocks(const void *mask, const block_arrays *arrays, size_t count) {
  const vu8 masks = vu8_splat(*(const uint8_t *)mask);
  const uint8_t *x = arrays->inputs[0].data;
  uint8_t *y = arrays->output;
  for (size_t i = 0; i < count; i += VBYTES) vu8_store(y + i, vu8_xor(vu8_load(x + i), masks));
}

static void xor_bytes(uint8_t mask, const void *input, void *output, size_t count) {
  run_blocks(xor_blocks, VBYTES, &mask, &(block_arrays){output, 1, {{input, 1}}}, count);
}

static void floats_from_int32_blocks(const void *parameters, const block_arrays *arrays,
                                     size_t count) {
  (void)parameters;
  const int32_t *x = arrays->inputs[0].data;
  float *y = arrays->output;
  for (size_t i = 0; i < count; i += VLANES) vf32_store(y + i, vf32_from_i32(vi32_load(x + i)));
}

static void floats_from_int32(const int32_t *input, float *output, size_t count) {
  run_blocks(floats_from_int32_blocks, VLANES, NULL, &(block_arrays){output, 4, {{input, 4}}},
             count);
}

static void widen_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  (void)parameters;
  const uint16_t *x = arrays->inputs[0].data;
  float *y = arrays->output;
  for (size_t i = 0; i < count; i += VLANES)
    vf32_store(y + i, vf32_canonical(vf32_load_f16(x + i)));
}

static void widen_float16(const uint16_t *input, float *output, size_t count) {
  run_blocks(widen_blocks, VLANES, NULL, &(block_arrays){output, 4, {{input, 2}}}, count);
}

static void narrow_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  (void)parameters;
  const float *x = arrays->inputs[0].data;
  uint16_t *y = arrays->output;
  for (size_t i = 0; i < count; i += VLANES)
    vf32_store_f16(y + i, vf32_canonical(vf32_load(x + i)));
}

static void narrow_to_float16(const float *input, uint16_t *output, size_t count) {
  run_blocks(narrow_blocks, VLANES, NULL, &(block_arrays){output, 2, {{input, 4}}}, count);
}

typedef struct truncation {
  isobit_dtype dtype;
  int32_t nan_result;
} truncation;

static void truncate_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const truncation params = *(const truncation *)parameters;
  const float *x = arrays->inputs[0].data;
  void *y = arrays->output;
  const bool is_int32 = params.dtype == ISOBIT_INT32;
  const float min = is_int32 ? -0x1p31F : (float)get_dtype_min(params.dtype);
  const vf32 lower = vf32_splat(min), upper = vf32_splat(is_int32 ? 0x1.fffffep30F : min + 255);
  for (size_t i = 0; i < count; i += VLANES) {
    const vf32 value = vf32_load(x + i);
    vi32 result = vi32_from_f32(vf32_min(vf32_max(value, lower), upper));
    result = vi32_select(vf32_is_nan(value), vi32_splat(params.nan_result), result);
    if (is_int32) {
      result = vi32_select(vf32_gt(value, upper), vi32_splat(INT32_MAX), result);
      vi32_store((int32_t *)y + i, result);
    } else {
      vi32_store_bytes((uint8_t *)y + i, vi32_and(result, vi32_splat(0xFF)));
    }
  }
}

static void integers_from_floats(isobit_dtype dtype, int32_t nan_result, const float *input,
                                 void *output, size_t count) {
  const block_arrays arrays = {output, isobit_dtype_size(dtype), {{input, 4}}};
  run_blocks(truncate_blocks, VLANES, &(truncation){dtype, nan_result}, &arrays, count);
}

static void quantize_by_factor_blocks(const void *parameters, const block_arrays *arrays,
                                      size_t count) {
  const isb_quantizing_factor *params = parameters;
  const quantized_writer writer = make_quantized_writer(&params->range);
  const vf32 factor = vf32_splat(params->factor), half = vf32_splat(params->half);
  const vi32 zero_point = vi32_splat(params->zero_point + get_sign_flip(ISOBIT_INT8));
  const float *input = arrays->inputs[0].data;
  uint8_t *output = arrays->output;
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 quantized[4];
    ISB_UNROLL for (size_t k = 0; k < 4; k++) {
      const vf32 product = vf32_mul(vf32_load(input + i + k * VLANES), factor);
      const vf32 x = clamp_for_rounding(vf32_keep(vf32_eq(product, product), product));
      quantized[k] = round_and_add(vf32_trunc(vf32_add(x, vf32_or(vf32_sign_bit(x), half))),
                                   vf32_zero(), zero_point);
    }
    store_quantized(&writer, output + i, vu8_narrow(quantized));
  }
}

static void quantize_by_factor(const isb_quantizing_factor *factor, const float *input,
                               int8_t *output, size_t count) {
  run_blocks(quantize_by_factor_blocks, VBYTES, factor, &(block_arrays){output, 1, {{input, 4}}},
             count);
}

const isb_convert_kernels ISB_KERNEL_TABLE(convert) = {
    .lookup = lookup,
    .clamp_quantized = clamp_quantized,
    .quantize = quantize,
    .dequantize = dequantize,
    .requantize = requantize,
    .xor_bytes = xor_bytes,
    .floats_from_int32 = floats_from_int32,
    .widen_float16 = widen_float16,
    .narrow_to_float16 = narrow_to_float16,
    .integers_from_floats = integers_from_floats,
    .quantize_by_factor = quantize_by_factor,
};
