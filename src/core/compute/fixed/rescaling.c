#include "core/compute/fixed/rescaling.h"

// The largest right shift covered by the proof in kernels/fixed/rescale.h.
enum { MAX_F32_SHIFT = 12 };

void isb_finish_quantized(const isb_fixed_kernels *kernels, const isb_output_quantization *output,
                          int8_t *values, size_t count) {
  if (output->min == INT8_MIN && output->max == INT8_MAX && !output->is_unsigned) return;
  kernels->finish(values, values, count, output->min, output->max,
                  output->is_unsigned ? INT8_MIN : 0);
}

static int32_t get_left_shift(isb_multiplier m) { return m.exponent > 0 ? m.exponent : 0; }
static int32_t get_right_shift(isb_multiplier m) { return m.exponent < 0 ? -m.exponent : 0; }

static bool never_wraps(const isb_channel *channel) {
  const int64_t limit = INT32_MAX >> get_left_shift(channel->multiplier);
  return channel->min_accumulator >= -limit && channel->max_accumulator <= limit;
}

static int32_t requantize_accumulator(int64_t accumulator, isb_multiplier multiplier,
                                      const isb_output_quantization *output) {
  const int64_t value =
      (int64_t)multiply_rounding_twice((int32_t)accumulator, multiplier) + output->zero_point;
  return value < output->min ? output->min : value > output->max ? output->max : (int32_t)value;
}

// Trained models can have channels with near-zero weights. Their shifts are large, but their output
// is the same for every input.
static bool is_constant(const isb_channel *channel, const isb_output_quantization *output) {
  return never_wraps(channel) &&
         requantize_accumulator(channel->min_accumulator, channel->multiplier, output) ==
             requantize_accumulator(channel->max_accumulator, channel->multiplier, output);
}

static bool can_rescale_in_f32(const isb_channel *channel) {
  const isb_multiplier m = channel->multiplier;
  return m.mantissa >= 0 && get_right_shift(m) <= MAX_F32_SHIFT &&
         (get_left_shift(m) == 0 || never_wraps(channel));
}

isb_rescaling isb_choose_rescaling(const isb_channel *channels, size_t count,
                                   const isb_output_quantization *output) {
  for (size_t i = 0; i < count; i++) {
    if (!can_rescale_in_f32(&channels[i]) && !is_constant(&channels[i], output))
      return RESCALE_WIDE;
  }
  return output->min >= output->zero_point ? RESCALE_POSITIVE : RESCALE_SIGNED;
}

static int32_t get_float_bits(float value) {
  int32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static float power_of_two(int32_t exponent) {
  const uint32_t bits = (uint32_t)(exponent + 127) << 23;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// `column` is one channel's entry in the first row; rows are `width` apart.
static void pack_f32(int32_t *column, size_t width, const isb_channel *channel,
                     const isb_output_quantization *output) {
  isb_multiplier m = channel->multiplier;
  int32_t zero_point = output->zero_point;
  if (!can_rescale_in_f32(channel)) {
    zero_point = requantize_accumulator(channel->min_accumulator, m, output);
    m = (isb_multiplier){0, 0};
  }
  const int32_t right = get_right_shift(m);
  const float first_rounding = right ? power_of_two(-right - 1) : 0;
  const float offset = (float)(RESCALE_ZERO + zero_point) + 0.5F + first_rounding;
  column[ROW_SCALE * width] =
      get_float_bits((float)m.mantissa * power_of_two(m.exponent - 31) * RESCALE_UNIT);
  column[ROW_OFFSET * width] = get_float_bits(offset * RESCALE_UNIT);
  column[ROW_RESIDUE * width] = (int32_t)((uint32_t)m.mantissa << 2 << get_left_shift(m));
  column[ROW_NUDGE * width] = right ? -(1 << (RESCALE_FRACTION_BITS - right)) : 0;
}

static void pack_wide(int32_t *column, size_t width, isb_multiplier m) {
  const int32_t right = get_right_shift(m);
  column[ROW_LEFT * width] =
      1 << (m.exponent < RESCALE_MAX_LEFT_SHIFT ? get_left_shift(m) : RESCALE_MAX_LEFT_SHIFT);
  column[ROW_MANTISSA * width] = m.mantissa;
  // Without a shift, 1 - 2^-31 stands in for 1. It moves only values beyond 2^30, which saturate.
  column[ROW_RIGHT * width] = right ? 1 << (31 - right) : INT32_MAX;
  column[ROW_NUDGE * width] = right ? -1 : 0;
}

// Both limits are far into saturation, and keep the product inside an int32.
static void pack_f64(int32_t *header, size_t width, size_t slot, double scale) {
  if (scale > 1024) scale = 1024;
  memcpy(header + ROW_F64_SCALES * width + 2 * slot, &scale, sizeof scale);
  header[ROW_F64_LIMIT * width + slot] = scale > 0.5 ? 1 << 20 : INT32_MAX;
}

void isb_pack_header(int32_t *header, size_t lanes, isb_rescaling rescaling,
                     const isb_channel *channels, size_t count,
                     const isb_output_quantization *output) {
  const size_t width = 2 * lanes;
  const bool through_f32 = rescaling == RESCALE_POSITIVE || rescaling == RESCALE_SIGNED;
  header[ROW_SHARED * width + SHARED_RESCALING] = (int32_t)rescaling;
  header[ROW_SHARED * width + SHARED_BASE] = through_f32 ? RESCALE_BASE : -output->zero_point;
  for (size_t i = 0; i < width; i++) {
    const isb_channel *channel = &channels[size_min(i, count - 1)];
    const size_t slot = block_slot(lanes, i);
    header[ROW_BIAS * width + slot] = channel->bias;
    if (through_f32) {
      pack_f32(header + slot, width, channel, output);
    } else if (rescaling == RESCALE_WIDE) {
      pack_wide(header + slot, width, channel->multiplier);
    } else if (rescaling == RESCALE_F64) {
      pack_f64(header, width, slot, channel->scale);
    }
  }
}
