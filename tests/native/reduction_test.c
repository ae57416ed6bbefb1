#include "core/compute/reduction.h"

#include "check.h"
#include "core/kernels/reduce/kernels.h"
#include "support/reduction_reference.h"

// Mixed magnitudes, so that another order gives other bits.
static float *random_terms(size_t count) {
  float *x = test_buffer(count * sizeof *x);
  for (size_t i = 0; i < count; i++)
    x[i] = float_from_bits((test_random() & 0x83FFFFFF) | 0x3C000000);
  return x;
}

static void check_sums(const isobit_context *context, const float *x, size_t outer, size_t length,
                       size_t inner) {
  float *y = test_buffer(outer * inner * sizeof *y);
  isb_sum_axis(context, x, outer, length, inner, y);
  for (size_t i = 0; i < outer * inner; i++) {
    const float sum =
        reference_reduction(x + i / inner * length * inner + i % inner, NULL, length, inner);
    CHECK(float_to_bits(y[i]) == float_to_bits(sum), "[%zu,%zu,%zu] at %zu: %08x, not %08x", outer,
          length, inner, i, float_to_bits(y[i]), float_to_bits(sum));
  }
}

TEST_EACH_BACKEND(sums_along_any_axis_keep_the_reduction_order) {
  static const size_t inners[] = {0, 1, 2, 3, 4, 15, 16, 17, 128, 129, 300};
  for (size_t length = 0; length < 70; length++) {
    for (size_t i = 0; i < ISB_COUNT_OF(inners); i++) {
      check_sums(context, random_terms(3 * length * inners[i]), 3, length, inners[i]);
      test_release_buffers();
    }
  }
}

TEST_EACH_BACKEND(negative_zeros_sum_to_zero_and_nans_are_canonical) {
  static const uint32_t specials[] = {0x80000000, 0xFFC01234, 0x7F800001, 0x7F800000, 1};
  for (size_t i = 0; i < ISB_COUNT_OF(specials); i++) {
    float x[38];
    for (size_t k = 0; k < 38; k++) x[k] = float_from_bits(specials[i]);
    check_sums(context, x, 38, 1, 1);
    check_sums(context, x, 2, 19, 1);
    check_sums(context, x, 1, 2, 19);
    check_sums(context, x, 2, 1, 19);
  }
}

TEST_EACH_BACKEND(dot_reduces_the_rounded_products) {
  for (size_t count = 0; count < 100; count++) {
    const float *a = random_terms(count), *b = random_terms(count);
    const uint32_t actual =
        float_to_bits(isb_reduce_kernels_for(context->backend)->dot(a, b, count));
    const uint32_t expected = float_to_bits(reference_reduction(a, b, count, 1));
    CHECK(actual == expected, "%zu terms: %08x, not %08x", count, actual, expected);
    test_release_buffers();
  }
}
