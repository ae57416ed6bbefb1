// Requantizes int32 accumulators to int8, with the rounding of TensorFlow Lite's reference kernels.
//
// For a mantissa M and a right shift s, rounding twice gives floor(v), where
//
//   v = (x M + 2^(30+s) ± 2^30) / 2^(31+s), with minus for negative x.
//
// x86 and wasm multiply 64-bit lanes slowly, so for s <= 12 this is found in 32-bit lanes:
//
// 1. t = float(x) * scale + offset is v + 768 + the zero point, in steps of 2^-14. If the output
//    does not saturate, |x * scale| < 256 and x converts exactly, so the product is off by at most
//    2^-16 from the scale's rounding and 2^-17 from its own. That is under half a step, and the
//    offset is exact. So t can have the wrong floor only by landing on an integer that v is just
//    below, by less than a step.
// 2. At an integer, v's numerator is a multiple of 2^(31+s), and so 4 x M is one of 2^32. Within
//    2^-(s+2) of it, which is a step or more, the sign of 4 x M in wrapping arithmetic tells which
//    side v is on. Taking one step off t when it is negative fixes that case, and changes no floor
//    elsewhere.
//
// A left shift l is the case s = 0 with M 2^l for M, as long as x 2^l cannot wrap.
#ifndef ISB_CORE_KERNELS_FIXED_RESCALE_H_
#define ISB_CORE_KERNELS_FIXED_RESCALE_H_

#include "core/kernels/fixed/channels.h"

// A local copy of the packed epilogue parameters, which a loop can keep in registers.
typedef struct rescaler {
  sums rows[BLOCK_ROWS];
  vi16 base;
} rescaler;

ISB_INLINE isb_rescaling get_rescaling(const int32_t *header) {
  return header_rescaling(header, BLOCK);
}

ISB_INLINE vi16 get_rescale_base(const int32_t *header) {
  return vi16_splat((int16_t)header[ROW_SHARED * BLOCK + SHARED_BASE]);
}

ISB_INLINE rescaler rescaler_load(const int32_t *header) {
  rescaler r;
  ISB_UNROLL for (size_t row = ROW_SCALE; row < BLOCK_ROWS; row++) r.rows[row] =
      header_row(header, row);
  r.base = get_rescale_base(header);
  return r;
}

ISB_INLINE vi32 negative_mask(vi32 x) { return vi32_shift_right(x, 31); }

ISB_INLINE vi32 rescale_lanes(vi32 x, const rescaler *r, bool high, isb_rescaling kind) {
  vi32 row[BLOCK_ROWS];
  ISB_UNROLL for (size_t i = ROW_SCALE; i < BLOCK_ROWS; i++) row[i] =
      high ? r->rows[i].high : r->rows[i].low;
  if (kind == RESCALE_WIDE) {
    // Anything larger saturates under a left shift, and would wrap.
    const vi32 limit = vi32_splat(RESCALE_MAX_SHIFTED);
    const vi32 limited = vi32_max(vi32_min(x, limit), vi32_sub(vi32_zero(), limit));
    x = vi32_select(vi32_gt(row[ROW_LEFT], vi32_splat(1)), limited, x);
    // Neither x86 nor wasm has shifts that differ by lane, so both shifts are multiplications.
    const vi32 once = vi32_high_product(vi32_mul(x, row[ROW_LEFT]), row[ROW_MANTISSA]);
    const vi32 nudged = vi32_add(once, vi32_and(negative_mask(once), row[ROW_NUDGE]));
    return vi32_high_product(nudged, row[ROW_RIGHT]);
  }
  const vf32 product = vf32_mul(vf32_from_i32(x), vf32_from_bits(row[ROW_SCALE]));
  const vi32 t = vf32_bits(vf32_add(product, vf32_from_bits(row[ROW_OFFSET])));
  vi32 steps = negative_mask(vi32_mul(x, row[ROW_RESIDUE]));
  if (kind == RESCALE_SIGNED) steps = vi32_add(steps, vi32_and(negative_mask(x), row[ROW_NUDGE]));
  return vi32_shift_right(vi32_add(t, steps), RESCALE_FRACTION_BITS);
}

// Returns int16 results, not yet saturated to int8. `kind` is a constant, at most RESCALE_WIDE.
ISB_INLINE vi16 rescale(sums x, const rescaler *r, isb_rescaling kind) {
  return vi16_sub(
      vi16_narrow(rescale_lanes(x.low, r, false, kind), rescale_lanes(x.high, r, true, kind)),
      r->base);
}

// Rescales and stores output->count rows of accumulators, for any isb_rescaling. For loops too rare
// to specialize.
#define store_rescaled ISB_PER_BACKEND(isb_store_rescaled)
void store_rescaled(const sums *values, const int32_t *header, const isb_block_output *output);

#endif  // ISB_CORE_KERNELS_FIXED_RESCALE_H_
