// Quantization, dequantization and requantization of int8 and uint8.
#ifndef ISB_CORE_KERNELS_CONVERT_QUANTIZED_H_
#define ISB_CORE_KERNELS_CONVERT_QUANTIZED_H_

#include "core/kernels/convert/kernels.h"
#include "core/kernels/tails.h"

typedef struct quantized_writer {
  vu8 offset, min, max;
} quantized_writer;

ISB_INLINE quantized_writer make_quantized_writer(const isb_quantized_range *range) {
  const uint8_t offset = get_sign_flip(range->dtype);
  return (quantized_writer){vu8_splat(offset), vu8_splat((uint8_t)(range->min + offset)),
                            vu8_splat((uint8_t)(range->max + offset))};
}

// Clamps `shifted`, which holds values plus writer->offset, and stores it without the offset.
ISB_INLINE void store_quantized(const quantized_writer *writer, uint8_t *to, vu8 shifted) {
  vu8_store(to, vu8_xor(vu8_min(vu8_max(shifted, writer->min), writer->max), writer->offset));
}

// Beyond ±1024 every result saturates, whatever the zero point.
ISB_INLINE vf32 clamp_for_rounding(vf32 x) {
  return vf32_min(vf32_max(x, vf32_splat(-1024)), vf32_splat(1024));
}

// round(x) + addend, for |x| < 2^21. If the bits of `nudge` are 0, ties go to even. If they are 1,
// ties go away from zero: a tie's lowest bit is clear, so setting it moves ties outward and creates
// none.
ISB_INLINE vi32 round_and_add(vf32 x, vf32 nudge, vi32 addend) {
  const vf32 shift = vf32_splat(0x1.8p23F);
  return vi32_add(vf32_bits(vf32_add(vf32_or(x, nudge), shift)),
                  vi32_sub(addend, vf32_bits(shift)));
}

static void clamp_quantized_blocks(const void *parameters, const block_arrays *arrays,
                                   size_t count) {
  const quantized_writer writer = make_quantized_writer(parameters);
  const uint8_t *input = arrays->inputs[0].data;
  uint8_t *output = arrays->output;
  for (size_t i = 0; i < count; i += VBYTES) {
    store_quantized(&writer, output + i, vu8_xor(vu8_load(input + i), writer.offset));
  }
}

static void clamp_quantized(const isb_quantized_range *range, const void *input, void *output,
                            size_t count) {
  run_blocks(clamp_quantized_blocks, VBYTES, range, &(block_arrays){output, 1, {{input, 1}}},
             count);
}

// `scale` and `zero_point` apply unless inputs[1] and inputs[2] supply them per element.
typedef struct conversion {
  float scale;
  int32_t zero_point;
  isb_quantized_range range;
  bool ties_to_even;
} conversion;

static void convert(block_loop *loop, const isb_quantization_span *span, conversion parameters,
                    block_arrays arrays, size_t count) {
  if (count == 0) return;
  parameters.scale = span->scales[0];
  parameters.zero_point = span->zero_points[0];
  if (span->stride) {
    arrays.inputs[1] = (isb_operand){span->scales, sizeof(float)};
    arrays.inputs[2] = (isb_operand){span->zero_points, sizeof(int32_t)};
  }
  run_blocks(loop, VBYTES, &parameters, &arrays, count);
}

ISB_INLINE void quantize_loop(const conversion *params, const block_arrays *arrays, size_t count,
                              bool per_element) {
  const float *input = arrays->inputs[0].data, *scales = arrays->inputs[1].data;
  const int32_t *zero_points = arrays->inputs[2].data;
  uint8_t *output = arrays->output;
  const quantized_writer writer = make_quantized_writer(&params->range);
  const vi32 offset = vi32_splat(get_sign_flip(params->range.dtype));
  const vf32 nudge = vf32_splat_bits(!params->ties_to_even);
  vf32 scale = vf32_splat(params->scale);
  vi32 zero_point = vi32_splat(params->zero_point);
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 quantized[4];
    ISB_UNROLL for (size_t k = 0; k < 4; k++) {
      const size_t index = i + k * VLANES;
      if (per_element) {
        scale = vf32_load(scales + index);
        zero_point = vi32_load(zero_points + index);
      }
      const vf32 x = vf32_div(vf32_load(input + index), scale);
      quantized[k] = round_and_add(clamp_for_rounding(vf32_keep(vf32_eq(x, x), x)), nudge,
                                   vi32_add(zero_point, offset));
    }
    store_quantized(&writer, output + i, vu8_narrow(quantized));
  }
}

static void quantize_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  if (arrays->inputs[1].data) {
    quantize_loop(parameters, arrays, count, true);
  } else {
    quantize_loop(parameters, arrays, count, false);
  }
}

static void quantize(const isb_quantization_span *span, const isb_quantized_range *range,
                     bool ties_to_even, const float *input, void *output, size_t count) {
  convert(quantize_blocks, span, (conversion){.range = *range, .ties_to_even = ties_to_even},
          (block_arrays){output, 1, {{input, 4}}}, count);
}

static void dequantize_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const conversion *params = parameters;
  const uint8_t *input = arrays->inputs[0].data;
  const float *scales = arrays->inputs[1].data;
  const int32_t *zero_points = arrays->inputs[2].data;
  float *output = arrays->output;
  const uint8_t offset = get_sign_flip(params->range.dtype);
  const vf32 tensor_scale = vf32_splat(params->scale);
  const vi32 tensor_zero_point = vi32_splat(params->zero_point + offset);
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 quantized[4];
    vu8_widen(vu8_xor(vu8_load(input + i), vu8_splat(offset)), quantized);
    ISB_UNROLL for (size_t k = 0; k < 4; k++) {
      const size_t index = i + k * VLANES;
      const vf32 scale = scales ? vf32_load(scales + index) : tensor_scale;
      const vi32 zero_point =
          scales ? vi32_add(vi32_load(zero_points + index), vi32_splat(offset)) : tensor_zero_point;
      vf32_store(output + index,
                 vf32_mul(scale, vf32_from_i32(vi32_sub(quantized[k], zero_point))));
    }
  }
}

static void dequantize(const isb_quantization_span *span, isobit_dtype dtype, const void *input,
                       float *output, size_t count) {
  convert(dequantize_blocks, span, (conversion){.range.dtype = dtype},
          (block_arrays){output, 4, {{input, 1}}}, count);
}

ISB_INLINE void requantize_loop(const isb_requantization *params, const block_arrays *arrays,
                                size_t count, bool needs_clamp) {
  const uint8_t *input = arrays->inputs[0].data;
  uint8_t *output = arrays->output;
  const quantized_writer writer = make_quantized_writer(&params->output);
  const uint8_t offset = get_sign_flip(params->input_dtype);
  const vf32 scale = vf32_splat(params->scale), bias = vf32_splat(params->bias);
  const vi32 zero_point = vi32_splat(params->zero_point + get_sign_flip(params->output.dtype));
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 quantized[4];
    vu8_widen(vu8_xor(vu8_load(input + i), vu8_splat(offset)), quantized);
    ISB_UNROLL for (int k = 0; k < 4; k++) {
      const vf32 value = vf32_from_i32(vi32_sub(quantized[k], vi32_splat(offset)));
      const vf32 x = vf32_add(vf32_mul(value, scale), bias);
      quantized[k] =
          round_and_add(needs_clamp ? clamp_for_rounding(x) : x, vf32_splat_bits(1), zero_point);
    }
    store_quantized(&writer, output + i, vu8_narrow(quantized));
  }
}

static void requantize_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const isb_requantization *params = parameters;
  if (__builtin_fabsf(params->scale) * 256 + __builtin_fabsf(params->bias) < 0x1p20F) {
    requantize_loop(params, arrays, count, false);
  } else {
    requantize_loop(params, arrays, count, true);
  }
}

static void requantize(const isb_requantization *requantization, const void *input, void *output,
                       size_t count) {
  run_blocks(requantize_blocks, VBYTES, requantization, &(block_arrays){output, 1, {{input, 1}}},
             count);
}

#endif  // ISB_CORE_KERNELS_CONVERT_QUANTIZED_H_
