// Range finding for dynamic quantization, and the two reductions of softmax.
#ifndef ISB_CORE_KERNELS_REDUCE_FLOATS_H_
#define ISB_CORE_KERNELS_REDUCE_FLOATS_H_

#include "core/kernels/reduce/sums.h"
#include "simd.h"

ISB_INLINE float reduce_max_lanes(vf32 a) {
  float lanes[VLANES];
  vf32_store(lanes, a);
  ISB_UNROLL for (int i = 1; i < VLANES; i++) lanes[0] = lanes[i] > lanes[0] ? lanes[i] : lanes[0];
  return lanes[0];
}

// Non-finite values count as 0. Integer comparison is faster, and a float's bits increase with its
// magnitude, so the signed maximum of the bits of x gives the upper bound, and that of -x the
// lower.
ISB_INLINE void widen_lanes(vf32 x, vi32 *negative_max, vi32 *positive_max) {
  x = vf32_keep(vf32_eq(vf32_sub(x, x), vf32_zero()), x);
  *negative_max = vi32_max(*negative_max, vf32_bits(vf32_neg(x)));
  *positive_max = vi32_max(*positive_max, vf32_bits(x));
}

static void widen_range(const float *values, size_t count, float range[2]) {
  const size_t aligned_count = count - count % VLANES;
  vi32 negative_max = vf32_bits(vf32_abs(vf32_splat(range[0]))),
       positive_max = vf32_bits(vf32_abs(vf32_splat(range[1])));
  for (size_t i = 0; i < aligned_count; i += VLANES)
    widen_lanes(vf32_load(values + i), &negative_max, &positive_max);
  if (aligned_count < count)
    widen_lanes(vf32_load_partial(values + aligned_count, count - aligned_count), &negative_max,
                &positive_max);
  range[0] = -reduce_max_lanes(vf32_from_bits(negative_max));
  range[1] = reduce_max_lanes(vf32_from_bits(positive_max));
}

// Softmax's rows are often short, so their tails are scalar: the same operations, without copies.
static void subtract_max(const float *input, float *output, size_t count) {
  const size_t aligned_count = count - count % VLANES;
  vf32 maximum = vf32_splat(-__builtin_inff());
  size_t index = 0;
  // Reduce four vectors first, so that only one max in four is a loop-carried dependency.
  ISB_NO_UNROLL for (; index + (size_t)4 * VLANES <= count; index += (size_t)4 * VLANES) {
    vf32 x[4];
    ISB_UNROLL for (size_t k = 0; k < 4; k++) x[k] = vf32_load(input + index + k * VLANES);
    maximum = vf32_max(vf32_max(vf32_max(x[0], x[1]), vf32_max(x[2], x[3])), maximum);
  }
  ISB_NO_UNROLL for (; index < aligned_count; index += VLANES) maximum =
      vf32_max(vf32_load(input + index), maximum);
  float max = reduce_max_lanes(maximum);
  for (size_t i = aligned_count; i < count; i++) max = input[i] > max ? input[i] : max;

  for (size_t i = 0; i < aligned_count; i += VLANES) {
    vf32_store(output + i, vf32_sub(vf32_load(input + i), vf32_splat(max)));
  }
  for (size_t i = aligned_count; i < count; i++) output[i] = input[i] - max;
}

static void divide_by_sum(float *values, size_t count) {
  const float sum = sum_floats(values, count);
  if (ISB_UNLIKELY(sum != sum)) {
    for (size_t i = 0; i < count; i++) values[i] = __builtin_nanf("");
    return;
  }
  const size_t aligned_count = count - count % VLANES;
  for (size_t i = 0; i < aligned_count; i += VLANES) {
    vf32_store(values + i, vf32_div(vf32_load(values + i), vf32_splat(sum)));
  }
  for (size_t i = aligned_count; i < count; i++) values[i] /= sum;
}

#endif  // ISB_CORE_KERNELS_REDUCE_FLOATS_H_
