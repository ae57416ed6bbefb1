#include "core/kernels/fixed/rescale.h"

// The only f64 arithmetic in this family, so it uses the compiler's generic vectors.
typedef int32_t int_lanes __attribute__((vector_size(VLANES * sizeof(int32_t))));
typedef double f64_lanes __attribute__((vector_size(VLANES * sizeof(double))));

// round(x * scale), ties away from zero. Clamping x to ±limit keeps the conversion to int32 in
// range, and affects only results that saturate.
ISB_INLINE vi32 scale_in_f64(vi32 x, vi32 limit, const int32_t *scales) {
  const vi32 limited = vi32_max(vi32_min(x, limit), vi32_sub(vi32_zero(), limit));
  int_lanes lanes;
  f64_lanes scale;
  memcpy(&lanes, &limited, sizeof lanes);
  memcpy(&scale, scales, sizeof scale);
  const f64_lanes half = __builtin_convertvector(lanes >> 31 | 1, f64_lanes) * 0x1.fffffffffffffp-2;
  lanes =
      __builtin_convertvector(__builtin_convertvector(lanes, f64_lanes) * scale + half, int_lanes);
  memcpy(&x, &lanes, sizeof x);
  return x;
}

ISB_INLINE vi16 rescale_any(sums x, const int32_t *header) {
  const rescaler r = rescaler_load(header);
  if (get_rescaling(header) == RESCALE_WIDE) return rescale(x, &r, RESCALE_WIDE);
  if (get_rescaling(header) != RESCALE_F64) return rescale(x, &r, RESCALE_SIGNED);
  const int32_t *scales = header + (size_t)ROW_F64_SCALES * BLOCK;
  const sums limit = r.rows[ROW_F64_LIMIT];
  return vi16_sub(vi16_narrow(scale_in_f64(x.low, limit.low, scales),
                              scale_in_f64(x.high, limit.high, scales + BLOCK)),
                  r.base);
}

// Stores a row in natural channel order, inverting block_slot.
ISB_INLINE void store_in_channel_order(int8_t *to, sums row, size_t channels) {
  enum { RUN = VLANES < 4 ? VLANES : 4 };
  int32_t slots[BLOCK];
  if (VLANES <= 4 && !ISB_UNLIKELY(channels < BLOCK)) {
    sums_store((int32_t *)(void *)to, row);
    return;
  }
  sums_store(slots, row);
  if (ISB_UNLIKELY(channels < BLOCK)) {
    ISB_NO_UNROLL for (size_t c = 0; c < channels; c++)
        memcpy(to + c * sizeof *slots, slots + block_slot(VLANES, c), sizeof *slots);
    return;
  }
  ISB_UNROLL for (size_t c = 0; c < BLOCK; c += RUN) {
    memcpy(to + c * sizeof *slots, slots + block_slot(VLANES, c), RUN * sizeof *slots);
  }
}

// Epilogue constants for one vector of accumulators and one input quantization.
typedef struct sum_scaler {
  vi32 offset;
  vf32 scale, bias;
} sum_scaler;

ISB_INLINE sum_scaler make_scaler(const int32_t *header, int32_t zero_point, float scale) {
  const float *floats = (const float *)(const void *)header;
  return (sum_scaler){
      vi32_mul(vi32_load(header + (size_t)ROW_COLUMN_SUM * BLOCK), vi32_splat(zero_point)),
      vf32_mul(vf32_load(floats + (size_t)ROW_WEIGHT_SCALE * BLOCK), vf32_splat(scale)),
      vf32_load(floats + (size_t)ROW_FLOAT_BIAS * BLOCK)};
}

// Only a scale or a bias that is not finite can make a result NaN. If any is infinite or NaN, so is
// their total, and total - total is NaN.
ISB_INLINE bool may_produce_nan(const sum_scaler scalers[2]) {
  const vf32 total = vf32_add(vf32_add(scalers[0].scale, scalers[1].scale),
                              vf32_add(scalers[0].bias, scalers[1].bias));
  return vmask_any(vf32_is_nan(vf32_sub(total, total)));
}

ISB_INLINE vf32 scale_sums(vi32 x, const sum_scaler *scaler) {
  return vf32_mul(vf32_from_i32(vi32_sub(x, scaler->offset)), scaler->scale);
}

// Stores rows that share a quantization.
static void store_scaled(const sums *values, const int32_t *header, const isb_block_output *output,
                         size_t first, size_t count) {
  const isb_block_output out = *output;
  const isobit_quantization input =
      out.scaling.quantizations ? out.scaling.quantizations[first] : (isobit_quantization){0};
  const bool scale_separately = out.scaling.scale_separately;
  const vf32 input_scale = vf32_splat(input.scale);
  const float *bounds = (const float *)(const void *)header + (size_t)ROW_BOUNDS * BLOCK;
  const vf32 min = vf32_splat(bounds[0]), max = vf32_splat(bounds[1]);
  const bool is_float_output = get_rescaling(header) == RESCALE_TO_FLOAT;
  const sum_scaler scalers[] = {
      make_scaler(header, input.zero_point, scale_separately ? 1 : input.scale),
      make_scaler(header + VLANES, input.zero_point, scale_separately ? 1 : input.scale)};
  int8_t *to = out.data + first * out.pixel_stride;
  const sums *const end = values + first + count;
  values += first;
  // Fast path for the common case: full blocks of finite floats.
  if (is_float_output && !scale_separately && out.channels >= BLOCK && !may_produce_nan(scalers)) {
    ISB_NO_UNROLL for (; values != end; values++, to += out.pixel_stride) {
      vi32 halves[] = {values->low, values->high};
      ISB_UNROLL for (size_t i = 0; i < 2; i++) {
        const vf32 x = scale_sums(halves[i], &scalers[i]);
        halves[i] = vf32_bits(vf32_clamp(vf32_add(x, scalers[i].bias), min, max));
      }
      store_in_channel_order(to, (sums){halves[0], halves[1]}, BLOCK);
    }
    return;
  }
  ISB_NO_UNROLL for (; values != end; values++, to += out.pixel_stride) {
    vi32 halves[] = {values->low, values->high};
    ISB_UNROLL for (size_t i = 0; i < 2; i++) {
      if (is_float_output) {
        vf32 x = scale_sums(halves[i], &scalers[i]);
        if (scale_separately) x = vf32_mul(x, input_scale);
        halves[i] = vf32_bits(vf32_canonical(vf32_clamp(vf32_add(x, scalers[i].bias), min, max)));
      } else {
        halves[i] = vi32_sub(halves[i], scalers[i].offset);
      }
    }
    store_in_channel_order(to, (sums){halves[0], halves[1]}, out.channels);
  }
}

ISB_NOINLINE void store_rescaled(const sums *values, const int32_t *header,
                                 const isb_block_output *output) {
  if (get_rescaling(header) >= RESCALE_TO_INT32) {
    const size_t rows_per_scale = output->scaling.stride ? 1 : output->count;
    for (size_t i = 0; i < output->count; i += rows_per_scale)
      store_scaled(values, header, output, i, rows_per_scale);
    return;
  }
  if (get_rescaling(header) <= RESCALE_SIGNED && output->channels >= BLOCK) {
    const isb_block_output out = *output;
    const rescaler r = rescaler_load(header);
    ISB_NO_UNROLL for (size_t i = 0; i < out.count; i++)
        vi16_store_i8(out.data + i * out.pixel_stride, rescale(values[i], &r, RESCALE_SIGNED));
    return;
  }
  for (size_t i = 0; i < output->count; i++) {
    store_i8_block(output->data + i * output->pixel_stride, rescale_any(values[i], header),
                   output->channels);
  }
}
