// Rotary embedding: a pair (a, b) becomes (a · cos - b · sin, b · cos + a · sin).
#ifndef ISB_CORE_KERNELS_ATTENTION_ROTARY_H_
#define ISB_CORE_KERNELS_ATTENTION_ROTARY_H_

#include "core/kernels/attention/kernels.h"
#include "simd.h"

// float32 has 13 more fraction bits than float16. So with e the exponent of |x|, clamped to
// float16's range, |x| + 2^(e + 13) is rounded to the spacing of float16 values at x.
ISB_INLINE vf32 round_to_float16(vf32 x) {
  const vf32 infinity = vf32_splat(__builtin_inff());
  const vf32 power = vf32_clamp(vf32_and(x, infinity), vf32_splat(0x1p-14F), vf32_splat(0x1p15F));
  const vf32 shift = vf32_mul(power, vf32_splat(0x1p13F));
  const vf32 magnitude = vf32_sub(vf32_add(vf32_abs(x), shift), shift);
  return vf32_or(vf32_sign_bit(x),
                 vf32_select(vf32_gt(magnitude, vf32_splat(65504)), infinity, magnitude));
}

// Rotates VLANES pairs at a time. `pair_count` is a multiple of VLANES.
static ISB_ONE_COPY void rotate_vectors(const isb_rotation *rotation, size_t pair_count,
                                        const float *x, float *y) {
  const isb_rotation r = *rotation;
  ISB_NO_UNROLL for (size_t i = 0; i < pair_count; i += VLANES) {
    vf32 pair[2];
    if (r.is_interleaved) {
      vf32_load_pairs(x + 2 * i, pair);
    } else {
      pair[0] = vf32_load(x + i);
      pair[1] = vf32_load(x + i + r.pair_count);
    }
    const vf32 cos = vf32_load(r.cos + i), sin = vf32_load(r.sin + i);
    vf32 rotated[2] = {vf32_sub(vf32_mul(pair[0], cos), vf32_mul(pair[1], sin)),
                       vf32_add(vf32_mul(pair[1], cos), vf32_mul(pair[0], sin))};
    ISB_UNROLL for (size_t k = 0; k < 2; k++) {
      rotated[k] = vf32_canonical(r.rounds_to_float16 ? round_to_float16(rotated[k]) : rotated[k]);
    }
    if (r.is_interleaved) {
      vf32_store_pairs(y + 2 * i, rotated);
    } else {
      vf32_store(y + i, rotated[0]);
      vf32_store(y + i + r.pair_count, rotated[1]);
    }
  }
}

static void rotate(const isb_rotation *rotation, const float *x, float *y) {
  const size_t pair_count = rotation->pair_count, aligned_count = pair_count - pair_count % VLANES;
  rotate_vectors(rotation, aligned_count, x, y);
  if (aligned_count == pair_count) return;
  // The remaining pairs go through one zero-padded vector.
  const size_t stride = rotation->is_interleaved ? 2 : 1;
  const size_t distance = rotation->is_interleaved ? 1 : pair_count;
  float cos[VLANES] = {0}, sin[VLANES] = {0}, pairs[2 * VLANES] = {0};
  for (size_t i = aligned_count, lane = 0; i < pair_count; i++, lane++) {
    cos[lane] = rotation->cos[i];
    sin[lane] = rotation->sin[i];
    pairs[lane] = x[i * stride];
    pairs[lane + VLANES] = x[i * stride + distance];
  }
  rotate_vectors(&(isb_rotation){cos, sin, VLANES, false, rotation->rounds_to_float16}, VLANES,
                 pairs, pairs);
  for (size_t i = aligned_count, lane = 0; i < pair_count; i++, lane++) {
    y[i * stride] = pairs[lane];
    y[i * stride + distance] = pairs[lane + VLANES];
  }
}

#endif  // ISB_CORE_KERNELS_ATTENTION_ROTARY_H_
