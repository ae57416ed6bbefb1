// The f32 functions' behaviour, apart from their values: lengths, environments, domains and errors.
#include "isobit/functions.h"

#include <math.h>
#include <stdio.h>

#include "core/base/float_env.h"
#include "support/float_bits.h"
#include "support/operator_checks.h"

static const uint32_t CANONICAL_NAN = 0x7FC00000;

static void apply(const isobit_context *context, isobit_function function, isobit_mode mode,
                  const float *x, float *y, size_t count) {
  const isobit_unary_options options = {.size = sizeof options, .mode = mode};
  CHECK_OK(isobit_unary(context, function, x, y, count, &options, &test_error));
}

static uint32_t compute_result_bits(const isobit_context *context, isobit_function function,
                                    isobit_mode mode, float x) {
  apply(context, function, mode, &x, &x, 1);
  return float_to_bits(x);
}

// In both modes.
static void expect(const isobit_context *context, isobit_function function, float x,
                   uint32_t bits) {
  for (isobit_mode mode = ISOBIT_MODE_EXACT; mode <= ISOBIT_MODE_FAST; mode++) {
    const uint32_t actual = compute_result_bits(context, function, mode, x);
    CHECK(actual == bits, "%s of %08x in mode %d is %08x, not %08x", isobit_function_name(function),
          float_to_bits(x), mode, actual, bits);
  }
}

TEST(every_function_is_found_by_its_name) {
  int count = 0, with_modes = 0;
  for (isobit_function f = 1; isobit_function_name(f); f++, count++) {
    CHECK(isobit_function_named(isobit_function_name(f)) == f, "%s", isobit_function_name(f));
    with_modes += isobit_function_has_modes(f);
  }
  CHECK(count == 39 && with_modes == 27, "%d functions, %d with modes", count, with_modes);
  CHECK(!isobit_function_named("geluTanh") && !isobit_function_named("") &&
            !isobit_function_named(NULL) && !isobit_function_name(ISOBIT_FUNCTION_NONE) &&
            !isobit_function_has_modes((isobit_function)-1),
        "something unknown was found");
}

TEST_EACH_BACKEND(softplus_is_the_same_at_every_index_of_every_length) {
  for (size_t count = 1; count <= 67; count++) {
    const size_t offset = random_size(0, 15);
    float *x = random_floats(offset + count) + offset, *y = test_buffer(count * sizeof *y);
    for (size_t i = 0; i < count; i++) {
      const float neighbour = x[i];
      x[i] = float_from_bits(0xBF8D7A30);
      apply(context, ISOBIT_FUNCTION_SOFTPLUS, ISOBIT_MODE_EXACT, x, y, count);
      CHECK(float_to_bits(y[i]) == 0x3E9270C1, "index %zu of %zu is %08x", i, count,
            float_to_bits(y[i]));
      x[i] = neighbour;
    }
  }
}

// Ordinary values among ones that leave the main path: huge, out of the domain, or at an edge.
static float *mixed_floats(size_t count) {
  float *x = random_floats(count);
  for (size_t i = 0; i < count; i++) {
    if (test_random() % 8 == 0) x[i] = float_from_bits(test_random());
    if (test_random() % 8 == 0) x[i] *= 13;
  }
  return x;
}

TEST_EACH_BACKEND(a_result_ignores_its_neighbours_the_length_and_being_in_place) {
  for (isobit_function f = 1; isobit_function_name(f); f++) {
    for (isobit_mode mode = ISOBIT_MODE_EXACT; mode <= ISOBIT_MODE_FAST; mode++) {
      const size_t counts[] = {random_size(1, 15), random_size(16, 67), random_size(505, 600)};
      for (size_t k = 0; k < ISB_COUNT_OF(counts); k++) {
        const size_t count = counts[k];
        float *x = mixed_floats(count), *y = random_floats(count), *alone = random_floats(count);
        for (size_t i = 0; i < count; i++) apply(context, f, mode, x + i, alone + i, 1);
        apply(context, f, mode, x, y, count);
        apply(context, f, mode, x, x, count);
        CHECK(!memcmp(y, alone, count * sizeof *y) && !memcmp(x, alone, count * sizeof *x),
              "%s in mode %d differs at length %zu", isobit_function_name(f), mode, count);
      }
    }
    test_release_buffers();
  }
}

TEST_EACH_BACKEND(every_nan_is_7fc00000_but_for_abs_and_neg) {
  expect(context, ISOBIT_FUNCTION_LOG, -1, CANONICAL_NAN);
  expect(context, ISOBIT_FUNCTION_SQRT, -1, CANONICAL_NAN);
  expect(context, ISOBIT_FUNCTION_SIN, -INFINITY, CANONICAL_NAN);
  static const uint32_t nans[] = {0x7F800001, 0xFFC00000, 0xFFFFFFFF, 0x7FC12345};
  for (size_t i = 0; i < ISB_COUNT_OF(nans); i++) {
    for (isobit_function f = 1; isobit_function_name(f); f++) {
      uint32_t expected = f == ISOBIT_FUNCTION_LOGICAL_NOT ? 0 : CANONICAL_NAN;
      if (f == ISOBIT_FUNCTION_ABS) expected = nans[i] & 0x7FFFFFFF;
      if (f == ISOBIT_FUNCTION_NEG) expected = nans[i] ^ 0x80000000;
      expect(context, f, float_from_bits(nans[i]), expected);
    }
  }
}

TEST_EACH_BACKEND(halves_round_away_or_to_even) {
  static const float x[] = {0.5F, 2.5F, -2.5F, 0.49999997F, 8388609, -0.25F};
  static const float away[] = {1, 3, -3, 0, 8388609, -0.0F}, even[] = {0, 2, -2, 0, 8388609, -0.0F};
  for (size_t i = 0; i < ISB_COUNT_OF(x); i++) {
    expect(context, ISOBIT_FUNCTION_ROUND, x[i], float_to_bits(away[i]));
    expect(context, ISOBIT_FUNCTION_ROUND_EVEN, x[i], float_to_bits(even[i]));
  }
}

TEST_EACH_BACKEND(the_callers_float_environment_changes_nothing_and_is_kept) {
#if defined(__x86_64__)
  // Flush-to-zero with denormals-are-zero, each other rounding mode, and traps.
  static const isb_float_env environments[] = {0x9FC0, 0x3F80, 0x5F80, 0x7F80, 0x1000};
#elif defined(__aarch64__)
  static const isb_float_env environments[] = {1 << 24, 1 << 22, 2 << 22, 3 << 22, 1 << 25};
#else
  static const isb_float_env environments[] = {0};
  test_skip("this target has one float environment");
#endif
  enum { COUNT = 99 };
  float *x = mixed_floats(COUNT), expected[COUNT], actual[COUNT];
  x[0] = -100;
  x[1] = 0x1p-140F;
  for (isobit_function f = 1; isobit_function_name(f); f++) {
    for (size_t k = 0; k < 2 * ISB_COUNT_OF(environments); k++) {
      const isobit_unary_options options = {.size = sizeof options, .mode = (isobit_mode)(k % 2)};
      apply(context, f, options.mode, x, expected, COUNT);
      const isb_float_env saved_env = float_env_get();
      float_env_set(environments[k / 2]);
      const isobit_status status =
          isobit_unary(context, f, x, actual, COUNT, &options, &test_error);
      const isb_float_env after = float_env_get();
      float_env_set(saved_env);
      CHECK_OK(status);
      CHECK(after == environments[k / 2], "the environment became %x", (unsigned)after);
      CHECK_SAME(ISOBIT_FLOAT32, actual, expected, COUNT);
      CHECK(f != ISOBIT_FUNCTION_EXP || float_to_bits(actual[0]) == 0x1B, "exp(-100) is %08x",
            float_to_bits(actual[0]));
    }
  }
}

// Every pole is at 0, 1 or -1, where nothing overflows.
static bool is_domain_error(float x, float y) {
  return isfinite(x) && (isnan(y) || (isinf(y) && (x == 0 || fabsf(x) == 1)));
}

TEST_EACH_BACKEND(strict_refuses_exactly_the_finite_inputs_that_give_nan_or_hit_a_pole) {
  static const float sizes[] = {0,   0x1p-149F, 0.99999994F, 1,  1.0000001F,
                                200, 3e38F,     INFINITY,    NAN};
  const isobit_unary_options strict = {.size = sizeof strict, .strict = true};
  for (isobit_function f = 1; isobit_function_name(f); f++) {
    for (size_t i = 0; i < 2 * ISB_COUNT_OF(sizes); i++) {
      const float x = i % 2 ? -sizes[i / 2] : sizes[i / 2];
      const bool bad = is_domain_error(
          x, float_from_bits(compute_result_bits(context, f, ISOBIT_MODE_EXACT, x)));
      float y;
      const isobit_status status = isobit_unary(context, f, &x, &y, 1, &strict, &test_error);
      CHECK(status == (bad ? ISOBIT_ERROR_DOMAIN : ISOBIT_OK), "%s of %08x gives %s",
            isobit_function_name(f), float_to_bits(x), isobit_status_name(status));
    }
  }
}

TEST_EACH_BACKEND(strict_names_the_first_bad_index_and_writes_nothing) {
  enum { COUNT = 1043 };
  const isobit_unary_options strict = {.size = sizeof strict, .strict = true};
  float *x = test_buffer(COUNT * sizeof *x);
  for (size_t i = 0; i < COUNT; i++) x[i] = 2;
  for (size_t bad = COUNT; bad-- > 0; bad -= bad > 40 && bad < 1000 ? 30 : 0) {
    x[bad] = -3;
    const float *before = copy_of(x, COUNT * sizeof *x);
    char message[64];
    snprintf(message, sizeof message, "log: the input at index %zu is -3,", bad);
    CHECK_FAILS(isobit_unary(context, ISOBIT_FUNCTION_LOG, x, x, COUNT, &strict, &test_error),
                ISOBIT_ERROR_DOMAIN, message);
    CHECK_SAME(ISOBIT_FLOAT32, x, before, COUNT);
  }
}

TEST_EACH_BACKEND(clamp_and_is_finite_match_their_formulas_at_every_length) {
  static const float bounds[][2] = {{0, 6}, {-1, -0.0F}, {-INFINITY, 0.5F}, {2, 2}};
  for (size_t count = 1; count <= 67; count++) {
    const float min = bounds[count % 4][0], max = bounds[count % 4][1];
    float *x = mixed_floats(count), expected[67];
    uint8_t *finite = random_bytes(count), expected_finite[67];
    x[random_size(0, count - 1)] = float_from_bits(0xFF812345);
    x[random_size(0, count - 1)] = count % 4 ? 0.0F : -0.0F;
    for (size_t i = 0; i < count; i++) {
      expected[i] = x[i] < min ? min : x[i] > max ? max : x[i];
      expected_finite[i] = isfinite(x[i]) != 0;
    }
    CHECK_OK(isobit_is_finite(context, x, finite, count, &test_error));
    CHECK_SAME(ISOBIT_UINT8, finite, expected_finite, count);
    CHECK_OK(isobit_clamp(context, x, x, count, min, max, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, x, expected, count);
  }
}

TEST(bad_calls_are_refused_by_name_and_write_nothing) {
  float x[4] = {1, 2, 3, 4};
  const float before[4] = {1, 2, 3, 4};
  const isobit_function exp = ISOBIT_FUNCTION_EXP;
  const isobit_unary_options bad_mode = {.size = sizeof bad_mode, .mode = (isobit_mode)2};
  const isobit_unary_options unsized = {.mode = ISOBIT_MODE_FAST};
  isobit_error *e = &test_error;
  CHECK_FAILS(isobit_unary(NULL, (isobit_function)99, x, x, 4, NULL, e), ISOBIT_ERROR_ARGUMENT,
              "function is 99");
  CHECK_FAILS(isobit_unary(NULL, exp, x, x, 4, &bad_mode, e), ISOBIT_ERROR_ARGUMENT, "mode is 2");
  CHECK_FAILS(isobit_unary(NULL, exp, x, x, 4, &unsized, e), ISOBIT_ERROR_ARGUMENT, "sizeof");
  CHECK_FAILS(isobit_unary(NULL, exp, NULL, x, 4, NULL, e), ISOBIT_ERROR_NULL, "input is NULL");
  CHECK_FAILS(isobit_unary(NULL, exp, x, NULL, 4, NULL, e), ISOBIT_ERROR_NULL, "output is NULL");
  CHECK_FAILS(isobit_unary(NULL, exp, x, x + 1, 3, NULL, e), ISOBIT_ERROR_OVERLAP, "overlap");
  CHECK_FAILS(isobit_unary(NULL, exp, x, x, SIZE_MAX / 4 + 2, NULL, e), ISOBIT_ERROR_OVERFLOW,
              "address space");
  CHECK_FAILS(isobit_is_finite(NULL, x, (uint8_t *)x, 4, e), ISOBIT_ERROR_OVERLAP, "overlap");
  CHECK_FAILS(isobit_clamp(NULL, x, x, 4, 0, NAN, e), ISOBIT_ERROR_NAN_BOUND, "max is NaN");
  CHECK_FAILS(isobit_clamp(NULL, x, x, 4, 2, 1, e), ISOBIT_ERROR_BOUNDS, "min 2 is above max 1");
  CHECK_SAME(ISOBIT_FLOAT32, x, before, 4);
  CHECK_OK(isobit_unary(NULL, exp, NULL, NULL, 0, NULL, e));
}
