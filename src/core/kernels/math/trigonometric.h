// sin, cos and tan.
//
// `fast` uses Cody-Waite reduction, with pi in four pieces. `exact` uses Payne-Hanek reduction to a
// fraction of a turn (2 pi), with as many bits of 1 / (2 pi) as the largest float needs.
#ifndef ISB_CORE_KERNELS_MATH_TRIGONOMETRIC_H_
#define ISB_CORE_KERNELS_MATH_TRIGONOMETRIC_H_

#include "core/kernels/math/kernel.h"

// Up to here, the number of quarter turns has the 12 bits that PI_PIECES allows.
static const float FAST_ANGLE_LIMIT = 6400;

typedef struct multiple {
  vf32 n;
  vi32 parity;  // n's lowest bit, as a sign bit.
} multiple;

ISB_INLINE multiple nearest_multiple(vf32 t) {
  const vf32 shift = f32(0x1.8p23F);
  const vf32 sum = vf32_add(t, shift);
  return (multiple){vf32_sub(sum, shift), vi32_shift_left(vf32_bits(sum), 31)};
}

// a - n unit pi, where `unit` is a power of two.
ISB_INLINE vf32 remove_multiple(vf32 a, vf32 n, float unit) {
  ISB_UNROLL
  for (size_t i = 0; i < ISB_COUNT_OF(PI_PIECES); i++) {
    a = vf32_sub(a, vf32_mul(n, f32(unit * PI_PIECES[i])));
  }
  return a;
}

ISB_INLINE lane_result finish_angle(vf32 a, vf32 y, vi32 sign) {
  return (lane_result){vf32_xor(y, vf32_from_bits(sign)), vf32_le(a, f32(FAST_ANGLE_LIMIT))};
}

// sin a = (-1)^n sin(a - n pi).
// fast: worst error 3 ULP, at 7.7731543.
ISB_INLINE lane_result sin_fast(vf32 x) {
  const vf32 a = vf32_abs(x);
  const multiple m = nearest_multiple(vf32_mul(a, f32((float)(1 / PI))));
  const vf32 y = ODD_SERIES32(remove_multiple(a, m.n, 1), SIN32_P);
  return apply_sign(x, finish_angle(a, y, m.parity));
}

// cos a = (-1)^n sin(a - (n - 1/2) pi).
// fast: worst error 3 ULP, at 141.44849.
ISB_INLINE lane_result cos_fast(vf32 x) {
  const vf32 a = vf32_abs(x);
  const multiple m = nearest_multiple(vf32_mul_add(a, f32((float)(1 / PI)), f32(0.5F)));
  const vf32 y = ODD_SERIES32(remove_multiple(a, vf32_sub(m.n, f32(0.5F)), 1), SIN32_P);
  return finish_angle(a, y, m.parity);
}

// With r = a - n pi/2 and c = r cot r, tan a is r / c for even n and -c / r for odd n.
// fast: worst error 4 ULP, at 478.29883.
ISB_INLINE lane_result tan_fast(vf32 x) {
  const vf32 a = vf32_abs(x);
  const multiple m = nearest_multiple(vf32_mul(a, f32((float)(2 / PI))));
  const vf32 r = remove_multiple(a, m.n, 0.5F), z = vf32_mul(r, r);
  const vf32 c = vf32_mul_add(z, POLY32(z, COT32_P), f32(1));
  const vf32 swap = vf32_and(vf32_xor(r, c), vf32_from_bits(vi32_shift_right(m.parity, 31)));
  const vf32 y = vf32_div(vf32_xor(r, swap), vf32_xor(c, swap));
  return apply_sign(x, finish_angle(a, y, m.parity));
}

// An angle of head + tail turns, modulo 1. `head` is exact.
typedef struct turns {
  vf64 head, tail;
} turns;

// Each piece's product is exact, so its whole turns can be dropped. Quarter turns move to `head`,
// which leaves `tail` accurate even next to a zero of sin or cos.
ISB_INLINE turns reduce_huge_to_turns(vf64 x) {
  const vf64 to_quarters = f64(0x1.8p50);
  turns t = {f64(0), f64(0)};
  for (size_t i = 0; i < ISB_COUNT_OF(TURN_PIECES); i++) {
    const vf64 product = vf64_mul(x, f64(TURN_PIECES[i]));
    const vf64 sum = vf64_add(t.tail, vf64_sub(product, vf64_round_even(product)));
    const vf64 quarters = vf64_sub(vf64_add(sum, to_quarters), to_quarters);
    t = (turns){vf64_add(t.head, quarters), vf64_sub(sum, quarters)};
  }
  return t;
}

ISB_INLINE turns reduce_to_turns(vf32 angle) {
  const vf64 x = vf64_from_f32(angle);
  const turns t = {vf64_mul(x, f64(TURN_PIECES[0])),
                   vf64_mul(x, f64(TURN_PIECES[1] + TURN_PIECES[2]))};
  const vmask huge = vf32_gt(vf32_abs(angle), f32(0x1p18F));
  if (!ISB_UNLIKELY(vmask_any(huge))) return t;
  const turns h = reduce_huge_to_turns(x);
  return (turns){vf64_select(huge, h.head, t.head), vf64_select(huge, h.tail, t.tail)};
}

// The sine of t + phase turns. `phase` is 0, or 1/4 for the cosine.
ISB_INLINE vf64 sine_of_turns(turns t, double phase) {
  const vf64 to_halves = f64(0x1.8p51);
  const vf64 total = vf64_add(t.head, t.tail);
  const vf64 shifted = vf64_add(phase == 0 ? total : vf64_add(total, f64(phase)), to_halves);
  const vf64 zero_at = vf64_sub(vf64_sub(shifted, to_halves), f64(phase));
  const vf64 r = vf64_add(vf64_sub(t.head, zero_at), t.tail);
  return vf64_mul(vf64_xor(r, vf64_shift_left(shifted, 63)), POLY64(vf64_mul(r, r), SIN64_P));
}

ISB_INLINE lane_result sin_exact(vf32 x) {
  return round_if_certain(sine_of_turns(reduce_to_turns(x), 0));
}

ISB_INLINE lane_result cos_exact(vf32 x) {
  return round_if_certain(sine_of_turns(reduce_to_turns(x), 0.25));
}

ISB_INLINE lane_result tan_exact(vf32 x) {
  const turns t = reduce_to_turns(x);
  return round_if_certain(vf64_div(sine_of_turns(t, 0), sine_of_turns(t, 0.25)));
}

static dd sin_precise(dd x) { return isb_dd_sine(x.high, 0); }
static dd cos_precise(dd x) { return isb_dd_sine(x.high, 0.25); }
static dd tan_precise(dd x) { return isb_dd_div(sin_precise(x), cos_precise(x)); }

static const function_limits sin_limits = {UNDEFINED, -INF, NOT_A_NUMBER, INF, NOT_A_NUMBER};
static const function_limits cos_limits = {UNDEFINED, -INF, NOT_A_NUMBER, INF, NOT_A_NUMBER};
static const function_limits tan_limits = {UNDEFINED, -INF, NOT_A_NUMBER, INF, NOT_A_NUMBER};

#endif  // ISB_CORE_KERNELS_MATH_TRIGONOMETRIC_H_
