// Addition, subtraction and multiplication of int8 and uint8 tensors.
#include "core/compute/fixed/fixed.h"

static void plan_multiply(isb_fixed_binary *binary, const isb_fixed_binary_spec *spec) {
  const int64_t bound = (int64_t)UINT8_MAX * UINT8_MAX;
  binary->loop = binary->kernels->multiply;
  const isb_channel channel = {
      .multiplier = spec->output.multiplier, .min_accumulator = -bound, .max_accumulator = bound};
  isb_pack_header(binary->headers[0], binary->kernels->lanes,
                  isb_choose_rescaling(&channel, 1, &binary->output), &channel, 1, &binary->output);
  binary->parameters.output = binary->headers[0];
}

static double multiplier_to_double(isb_multiplier multiplier) {
  return multiplier.mantissa * 0x1p-62 * (double)(INT64_C(1) << (multiplier.exponent + 31));
}

static double magnitude(double x) { return x < 0 ? -x : x; }
static int32_t round_to_int32(double x) { return (int32_t)(x < 0 ? x - 0.5 : x + 0.5); }

// The reference's three rescalings are linear except for their roundings. Each operand's rescaling
// is off by less than 1 before the output multiplier, the output's first rounding by half a step of
// its shift, and the estimate's coefficients by half a unit per input step. Wherever the total
// error cannot cross a rounding boundary, the estimate equals the reference's result.
static void plan_estimate(isb_fixed_parameters *sum, const isb_fixed_binary_spec *spec,
                          int32_t zero_point) {
  const isb_multiplier out = spec->output.multiplier;
  const double scale = multiplier_to_double(out);
  const double slopes[2] = {
      multiplier_to_double(spec->a_multiplier) * scale * (1 << ADD_LEFT_SHIFT),
      multiplier_to_double(spec->b_multiplier) * scale * (1 << ADD_LEFT_SHIFT) * sum->b_sign};
  const double max_magnitude = 256 * (magnitude(slopes[0]) + magnitude(slopes[1]) + 1);
  int32_t bits = 22;
  while (bits > 0 && max_magnitude * (1 << bits) >= 0x1.fp30) bits--;
  if (bits == 0 || out.exponent >= 0) {
    sum->margin = INT32_MAX;
    return;
  }
  const double unit = 1 << bits;
  const int32_t error =
      256 + (int32_t)((2 * magnitude(scale) +
                       multiplier_to_double((isb_multiplier){1 << 30, out.exponent})) *
                      unit);
  const int32_t zero_points[2] = {spec->a_zero_point, spec->b_zero_point};
  int64_t offset = (int64_t)((zero_point + 0.5) * unit) + error;
  for (size_t i = 0; i < 2; i++) {
    const int32_t slope = round_to_int32(slopes[i] * unit);
    sum->high[i] = (int16_t)(slope >> 8);
    sum->low[i] = (int16_t)(slope & 0xFF);
    offset -= (int64_t)slope * zero_points[i];
  }
  sum->offset = (int32_t)offset;
  sum->margin = 2 * error;
  sum->fraction_bits = bits;
}

static void plan_add(isb_fixed_binary *binary, const isb_fixed_binary_spec *spec) {
  const isb_multiplier multipliers[3] = {spec->output.multiplier, spec->a_multiplier,
                                         spec->b_multiplier};
  for (size_t i = 0; i < 3; i++) {
    const isb_channel channel = {.multiplier = multipliers[i]};
    isb_pack_header(binary->headers[i], binary->kernels->lanes, RESCALE_WIDE, &channel, 1,
                    &binary->output);
  }
  binary->loop = binary->kernels->add;
  binary->parameters.output = binary->headers[0];
  binary->parameters.a_rescaling = binary->headers[1];
  binary->parameters.b_rescaling = binary->headers[2];
  binary->parameters.b_sign = spec->operation == ISB_FIXED_SUB ? -1 : 1;
  plan_estimate(&binary->parameters, spec, binary->output.zero_point);
}

void isb_fixed_binary_start(isb_fixed_binary *binary, isobit_backend backend,
                            const isb_fixed_binary_spec *spec) {
  const isb_fixed_output *output = &spec->output;
  binary->kernels = isb_fixed_kernels_for(backend);
  binary->output =
      make_output_quantization(output->dtype, output->zero_point, output->min, output->max);
  binary->parameters = (isb_fixed_parameters){.is_unsigned = binary->output.is_unsigned,
                                              .a_zero_point = spec->a_zero_point,
                                              .b_zero_point = spec->b_zero_point};
  (spec->operation == ISB_FIXED_MUL ? plan_multiply : plan_add)(binary, spec);
}

void isb_fixed_binary_loop(const void *parameters, const isb_operand *operands, void *output,
                           size_t count) {
  const isb_fixed_binary *binary = parameters;
  binary->loop(&binary->parameters, operands, output, count);
  isb_finish_quantized(binary->kernels, &binary->output, output, count);
}
