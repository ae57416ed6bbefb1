#include "core/compute/matmul/epilogue.h"

#include "core/compute/fixed/scalar.h"

isb_epilogue isb_plan_epilogue(const isb_packed_weights *weights, const isb_epilogue_spec *spec) {
  isb_epilogue epilogue = {.spec = *spec, .element_size = isobit_dtype_size(spec->output_dtype)};
  if (isb_is_type(spec->output_dtype, ISB_8BIT)) {
    const isb_fixed_output output =
        isb_fixed_output_for(spec->output_dtype, spec->output, spec->min, spec->max, 1);
    epilogue.output_quantization =
        make_output_quantization(output.dtype, output.zero_point, output.min, output.max);
  }
  epilogue.size =
      size_mul(size_mul(weights->panel_count, weights->format->nr), BLOCK_ROWS * sizeof(int32_t));
  return epilogue;
}

static float get_weight_scale(const isb_epilogue_spec *spec, size_t column) {
  return spec->scales[spec->scale_count > 1 ? column % spec->channels : 0];
}

static float get_float_bias(const isb_epilogue_spec *spec, size_t column) {
  return spec->biases ? ((const float *)spec->biases)[column % spec->channels] : spec->default_bias;
}

static double compute_requantization_scale(const isb_epilogue_spec *spec, size_t column) {
  const float input = spec->input.scale, weight = get_weight_scale(spec, column);
  const double product =
      spec->scale_product_in_f32 ? (double)(input * weight) : (double)input * weight;
  return product > 0 ? product / spec->output.scale : 0;
}

// The input's zero point after `pack_lhs`, which may convert between int8 and uint8.
static int32_t get_packed_zero_point(const isb_epilogue_spec *spec,
                                     const isb_weight_format *format) {
  if (!format->packed_lhs_dtype) return spec->input.zero_point;
  return spec->input.zero_point + get_dtype_min(format->packed_lhs_dtype) -
         get_dtype_min(spec->input_dtype);
}

static isb_channel describe_column(const isb_epilogue_spec *spec, const isb_packed_weights *weights,
                                   size_t column) {
  const int64_t sum = get_weight_sums(weights)[column].all,
                positive = get_weight_sums(weights)[column].positive;
  const bool has_bias = spec->biases && spec->output_dtype != ISOBIT_FLOAT32;
  const int32_t bias = has_bias ? ((const int32_t *)spec->biases)[column % spec->channels] : 0;
  // The kernels multiply the raw input values, so the bias subtracts zero_point * sum(w).
  isb_channel channel = {.bias =
                             (int32_t)(bias - sum * get_packed_zero_point(spec, weights->format))};
  if (!isb_is_type(spec->output_dtype, ISB_8BIT)) return channel;
  channel.scale = compute_requantization_scale(spec, column);
  channel.multiplier = quantize_multiplier(channel.scale);
  const int64_t at_min_input =
      bias + sum * (get_dtype_min(spec->input_dtype) - spec->input.zero_point);
  const bool sums_are_exact = weights->k <= INT32_MAX / UINT8_MAX;
  channel.min_accumulator =
      sums_are_exact ? at_min_input + (sum - positive) * UINT8_MAX : INT64_MIN;
  channel.max_accumulator = sums_are_exact ? at_min_input + positive * UINT8_MAX : INT64_MAX;
  return channel;
}

// Packs the parameter rows of RESCALE_TO_INT32 and RESCALE_TO_FLOAT.
static void pack_dequantization_params(const isb_epilogue *epilogue,
                                       const isb_packed_weights *weights, size_t panel) {
  const isb_epilogue_spec *spec = &epilogue->spec;
  const size_t nr = weights->format->nr;
  int32_t *params = get_epilogue_params(epilogue, weights->format->nr, panel);
  float *floats = (float *)(void *)params;
  for (size_t i = 0; i < nr; i++) {
    const size_t slot = block_slot(nr / 2, i),
                 column = size_min(get_first_column(weights, panel) + i, weights->n - 1);
    const bool has_float_output = spec->output_dtype == ISOBIT_FLOAT32;
    params[ROW_COLUMN_SUM * nr + slot] = get_weight_sums(weights)[column].all;
    floats[ROW_WEIGHT_SCALE * nr + slot] = has_float_output ? get_weight_scale(spec, column) : 0;
    floats[ROW_FLOAT_BIAS * nr + slot] = has_float_output ? get_float_bias(spec, column) : 0;
    floats[ROW_BOUNDS * nr + i] = i == 0 ? spec->min : spec->max;
  }
}

static void pack_integer_params(const isb_epilogue *epilogue, const isb_packed_weights *weights,
                                size_t panel) {
  const size_t count = size_min(weights->format->nr, weights->n);
  isb_channel channels[BLOCK_MAX_CHANNELS];
  for (size_t i = 0; i < count; i++) {
    channels[i] = describe_column(&epilogue->spec, weights, get_first_column(weights, panel) + i);
  }
  isb_rescaling rescaling =
      epilogue->spec.output_dtype == ISOBIT_INT32 ? RESCALE_TO_INT32 : RESCALE_TO_FLOAT;
  if (isb_is_type(epilogue->spec.output_dtype, ISB_8BIT)) {
    rescaling = epilogue->spec.rounds_in_f64
                    ? RESCALE_F64
                    : isb_choose_rescaling(channels, count, &epilogue->output_quantization);
  } else {
    pack_dequantization_params(epilogue, weights, panel);
  }
  isb_pack_header(get_epilogue_params(epilogue, weights->format->nr, panel),
                  weights->format->nr / 2, rescaling, channels, count,
                  &epilogue->output_quantization);
}

static void pack_float_params(const isb_epilogue *epilogue, const isb_packed_weights *weights,
                              size_t panel) {
  const size_t nr = weights->format->nr, first = get_first_column(weights, panel);
  float *params = (float *)(void *)get_epilogue_params(epilogue, weights->format->nr, panel);
  for (size_t i = 0; i < nr; i++) {
    params[ROW_BIAS * nr + i] = get_float_bias(&epilogue->spec, first + i);
    params[ROW_FLOAT_MIN * nr + i] = epilogue->spec.min;
    params[ROW_FLOAT_MAX * nr + i] = epilogue->spec.max;
  }
}

void isb_pack_epilogue(const isb_epilogue *epilogue, const isb_packed_weights *weights) {
  for (size_t panel = 0; panel < weights->panel_count; panel++) {
    (has_float_accumulators(weights) ? pack_float_params : pack_integer_params)(epilogue, weights,
                                                                                panel);
  }
}
