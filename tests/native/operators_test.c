// The single calls against naive references, on seeded shapes and parameters between guard pages.
#include <math.h>
#include <string.h>

#include "support/operator_checks.h"

static const isobit_encoding unit_int8 = {ISOBIT_INT8, .scale = 1};

// All 256 byte values, then a tail of random length.
static uint8_t *make_all_bytes(size_t *count) {
  *count = 256 + random_size(0, 70);
  uint8_t *quantized = test_buffer(*count);
  for (size_t i = 0; i < *count; i++) quantized[i] = (uint8_t)i;
  return quantized;
}

typedef struct layout {
  size_t shape[3], count;
  isobit_axis axis;
} layout;

// Sizes on both sides of every length at which the per-channel loops change their method.
static void pick_layout(layout *l, size_t round) {
  static const size_t shapes[][3] = {{1, 9, 1},    {700, 3, 1}, {5, 512, 1}, {3, 513, 1},
                                     {2, 1100, 1}, {90, 5, 3},  {2, 80, 15}, {2, 40, 16},
                                     {1, 3, 49},   {1, 2, 1500}};
  for (size_t i = 0; i < 3; i++)
    l->shape[i] = round < ISB_COUNT_OF(shapes) ? shapes[round][i] : random_size(0, 12);
  l->count = l->shape[0] * l->shape[1] * l->shape[2];
  l->axis = (isobit_axis){l->shape, 3, round % 2 ? 1 : -2};
}

static size_t channel_at(const layout *l, size_t i) {
  CHECK(l->shape[1] > 0 && l->shape[2] > 0, "an empty array has no element %zu", i);
  return i / l->shape[2] % l->shape[1];
}

TEST_EACH_BACKEND(quantize_clamps_before_it_casts) {
  const float x[] = {INFINITY, 3e9F, -INFINITY, NAN};
  int8_t actual[4];
  CHECK_OK(isobit_quantize(context, &unit_int8, x, actual, 4, NULL, &test_error));
  CHECK_SAME(ISOBIT_INT8, actual, ((int8_t[]){127, 127, -128, 0}), 4);
}

TEST_EACH_BACKEND(quantize_takes_ties_away_or_to_even) {
  const isobit_encoding halving = {ISOBIT_INT8, .scale = 2};
  const isobit_quantize_options even = {sizeof even, .rounding = ISOBIT_ROUND_EVEN};
  const float x[] = {1, 3, 5, -5, 0.99999994F};
  int8_t actual[5];
  CHECK_OK(isobit_quantize(context, &halving, x, actual, 5, NULL, &test_error));
  CHECK_SAME(ISOBIT_INT8, actual, ((int8_t[]){1, 2, 3, -3, 0}), 5);
  CHECK_OK(isobit_quantize(context, &halving, x, actual, 5, &even, &test_error));
  CHECK_SAME(ISOBIT_INT8, actual, ((int8_t[]){0, 2, 2, -2, 0}), 5);
}

TEST_EACH_BACKEND(quantize_is_right_at_every_tie_and_its_neighbours) {
  enum { COUNT = 600 * 5 };
  float x[COUNT];
  uint8_t actual[COUNT], expected[COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    const size_t tie = i / 5;
    x[i] = (float)tie - 299.5F;
    for (size_t steps = (i % 5 + 1) / 2; steps > 0; steps--)
      x[i] = nextafterf(x[i], i % 5 % 2 ? 999 : -999);
  }
  for (int round = 0; round < 8; round++) {
    const isobit_encoding to = {ISOBIT_UINT8, 1, .zero_point = round / 2 * 85};
    const isobit_quantize_options options = {sizeof options,
                                             .rounding = (isobit_rounding)(round % 2)};
    for (size_t i = 0; i < COUNT; i++) expected[i] = naive_quantize(x[i], to, options.rounding);
    CHECK_OK(isobit_quantize(context, &to, x, actual, COUNT, &options, &test_error));
    CHECK_SAME(ISOBIT_UINT8, actual, expected, COUNT);
  }
}

TEST_EACH_BACKEND(quantize_matches_the_formula_at_every_length) {
  for (size_t count = 0; count < 140; count++) {
    const isobit_encoding to = random_encoding(random_8bit_dtype());
    const isobit_quantize_options options = {sizeof options,
                                             .rounding = (isobit_rounding)random_size(0, 1)};
    const float *x = random_floats(count);
    uint8_t *actual = random_bytes(count), expected[140];
    for (size_t i = 0; i < count; i++) expected[i] = naive_quantize(x[i], to, options.rounding);
    CHECK_OK(isobit_quantize(context, &to, x, actual, count, &options, &test_error));
    CHECK_SAME(to.dtype, actual, expected, count);
  }
}

TEST_EACH_BACKEND(dequantize_and_requantize_match_the_formula_on_all_inputs) {
  for (int round = 0; round < 400; round++) {
    const isobit_encoding from = random_encoding(random_8bit_dtype());
    isobit_encoding to = random_encoding(random_8bit_dtype());
    if (round % 8 == 0) to.scale = from.scale;
    if (round % 16 == 0 && to.dtype == from.dtype) to.zero_point = from.zero_point;
    size_t count;
    uint8_t *quantized = make_all_bytes(&count), expected[400];
    float *values = test_buffer(count * sizeof *values), expected_values[400];
    for (size_t i = 0; i < count; i++) {
      expected_values[i] = naive_dequantize(quantized[i], from);
      expected[i] = naive_requantize(quantized[i], from, to);
    }
    CHECK_OK(isobit_dequantize(context, &from, quantized, values, count, NULL, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, values, expected_values, count);
    uint8_t *actual = round % 3 ? random_bytes(count) : quantized;
    CHECK_OK(isobit_requantize(context, &from, &to, quantized, actual, count, &test_error));
    CHECK_SAME(to.dtype, actual, expected, count);
  }
}

TEST_EACH_BACKEND(requantize_survives_products_that_overflow) {
  const isobit_encoding from = {ISOBIT_INT8, 1e30F, .zero_point = 1},
                        to = {ISOBIT_INT8, 1e-8F, .zero_point = 7};
  int8_t quantized[] = {-128, 0, 1, 2, 127};
  CHECK_OK(isobit_requantize(context, &from, &to, quantized, quantized, 5, &test_error));
  CHECK_SAME(ISOBIT_INT8, quantized, ((int8_t[]){-128, -128, 7, 127, 127}), 5);
}

TEST_EACH_BACKEND(each_channel_has_its_own_quantization) {
  for (size_t round = 0; round < 60; round++) {
    layout l;
    pick_layout(&l, round / 2);
    const isobit_encoding shared = random_encoding(random_8bit_dtype());
    float *scales = test_buffer(l.shape[1] * sizeof *scales);
    int32_t *zero_points = round % 2 ? test_buffer(l.shape[1] * sizeof *zero_points) : NULL;
    for (size_t c = 0; c < l.shape[1]; c++) {
      const isobit_encoding channel = random_encoding(shared.dtype);
      scales[c] = channel.scale;
      if (zero_points) zero_points[c] = channel.zero_point;
    }
    const isobit_quantize_options options = {sizeof options, (isobit_rounding)random_size(0, 1),
                                             scales, zero_points, &l.axis};
    float *x = random_floats(l.count), *expected_values = random_floats(l.count);
    uint8_t *actual = random_bytes(l.count), *expected = random_bytes(l.count);
    for (size_t i = 0; i < l.count; i++) {
      isobit_encoding channel = shared;
      channel.scale = scales[channel_at(&l, i)];
      if (zero_points) channel.zero_point = zero_points[channel_at(&l, i)];
      expected[i] = naive_quantize(x[i], channel, options.rounding);
      expected_values[i] = naive_dequantize(expected[i], channel);
    }
    CHECK_OK(isobit_quantize(context, &shared, x, actual, l.count, &options, &test_error));
    CHECK_SAME(shared.dtype, actual, expected, l.count);
    CHECK_OK(isobit_dequantize(context, &shared, actual, x, l.count, &options, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, x, expected_values, l.count);
  }
}

TEST_EACH_BACKEND(a_chosen_encoding_covers_every_finite_value) {
  for (size_t count = 0; count < 70; count++) {
    const float *x = random_floats(count);
    isobit_encoding chosen;
    CHECK_OK(isobit_choose_encoding(context, random_8bit_dtype(), count % 2, x, count, &chosen,
                                    &test_error));
    double max_distance = 0;
    for (size_t i = 0; i < count; i++) {
      if (!isfinite(x[i])) continue;
      const double value = (double)x[i] / chosen.scale + chosen.zero_point;
      CHECK(value > chosen.min - 0.501 && value < chosen.max + 0.501, "%a quantizes to %g",
            (double)x[i], value);
      max_distance = fmax(max_distance, fabs(value - chosen.zero_point));
    }
    CHECK(max_distance > 126.9 || chosen.scale == 1 || chosen.scale < 2e-38F,
          "only %g levels are used", max_distance);
  }
}

static float identity(void *calls, float x) {
  ++*(int *)calls;
  return x;
}

TEST_EACH_BACKEND(lookup_tables_handle_minus_128) {
  isobit_table table;
  for (isobit_function f = ISOBIT_FUNCTION_ABS; f <= ISOBIT_FUNCTION_NEG; f++) {
    int8_t value = -128;
    CHECK_OK(isobit_tabulate(context, f, &unit_int8, &unit_int8, &table, &test_error));
    CHECK_OK(isobit_lookup(context, &table, &value, &value, 1, &test_error));
    CHECK(value == 127, "%s gave %d", isobit_function_name(f), value);
  }
  int calls = 0;
  size_t count;
  const uint8_t *quantized = make_all_bytes(&count);
  uint8_t *actual = random_bytes(count);
  CHECK_OK(isobit_tabulate_custom(context, identity, &calls, &unit_int8, &unit_int8, &table,
                                  &test_error));
  CHECK_OK(isobit_lookup(context, &table, quantized, actual, count, &test_error));
  CHECK_SAME(ISOBIT_INT8, actual, quantized, count);
  CHECK(calls == 256, "the function was called %d times", calls);
}

TEST_EACH_BACKEND(every_quantized_function_matches_the_formula_on_all_inputs) {
  for (isobit_function f = ISOBIT_FUNCTION_ABS; isobit_function_name(f); f++) {
    for (int round = 0; round < 12; round++) {
      const isobit_encoding from = random_encoding(random_8bit_dtype());
      const isobit_encoding to = random_encoding(random_8bit_dtype());
      size_t count;
      uint8_t *quantized = make_all_bytes(&count), expected[400];
      float values[256];
      for (size_t i = 0; i < 256; i++) values[i] = naive_dequantize(quantized[i], from);
      CHECK_OK(isobit_unary(context, f, values, values, 256, NULL, &test_error));
      for (size_t i = 0; i < count; i++)
        expected[i] = naive_quantize(values[quantized[i]], to, ISOBIT_ROUND_AWAY);
      isobit_table table;
      uint8_t *actual = round % 2 ? random_bytes(count) : quantized;
      CHECK_OK(isobit_tabulate(context, f, &from, &to, &table, &test_error));
      CHECK_OK(isobit_lookup(context, &table, quantized, actual, count, &test_error));
      CHECK_SAME(to.dtype, actual, expected, count);
    }
  }
}

TEST_EACH_BACKEND(int32_functions_wrap_around_at_every_length) {
  static const isobit_function functions[] = {ISOBIT_FUNCTION_ABS, ISOBIT_FUNCTION_NEG,
                                              ISOBIT_FUNCTION_SQUARE, ISOBIT_FUNCTION_SIGN};
  for (size_t round = 0; round < 160; round++) {
    const size_t count = round / 4;
    int32_t *x = random_bytes(count * sizeof *x);
    uint32_t expected[40];
    for (size_t i = 0; i < count; i++) {
      x[i] = i % 7 == 3 ? INT32_MIN : x[i] >> random_size(0, 31);
      const int64_t v = x[i], results[] = {v < 0 ? -v : v, -v, v * v, (v > 0) - (v < 0)};
      expected[i] = (uint32_t)results[round % 4];
    }
    CHECK_OK(isobit_unary_integer(context, functions[round % 4], ISOBIT_INT32, x, x, count,
                                  &test_error));
    CHECK_SAME(ISOBIT_INT32, x, expected, count);
  }
}

TEST_EACH_BACKEND(clamp_and_logical_not_are_correct_on_all_bytes) {
  for (int round = 0; round < 100; round++) {
    isobit_encoding bounds = random_encoding(random_8bit_dtype());
    const double min = round % 5 ? bounds.min : -(double)INFINITY,
                 max = round % 7 ? bounds.max : (double)INFINITY;
    size_t count;
    uint8_t *quantized = make_all_bytes(&count), *actual = random_bytes(count), clamped[400],
            negated[400];
    for (size_t i = 0; i < count; i++) {
      const int value = bounds.dtype == ISOBIT_INT8 ? (int8_t)quantized[i] : quantized[i];
      clamped[i] = (uint8_t)(int)(value < min ? min : value > max ? max : value);
      negated[i] = !value;
    }
    CHECK_OK(isobit_clamp_integer(context, bounds.dtype, quantized, actual, count, min, max,
                                  &test_error));
    CHECK_SAME(bounds.dtype, actual, clamped, count);
    CHECK_OK(isobit_unary_integer(context, ISOBIT_FUNCTION_LOGICAL_NOT, bounds.dtype, quantized,
                                  quantized, count, &test_error));
    CHECK_SAME(bounds.dtype, quantized, negated, count);
  }
}

TEST_EACH_BACKEND(scale_rounds_twice_and_has_one_nan) {
  const isobit_axis axis = {(size_t[]){3}, 1, 0};
  float x[] = {1 + 0x1p-12F, INFINITY, -0.0F};
  const float factors[] = {1 + 0x1p-12F, 0, 1}, biases[] = {-(1 + 0x1p-11F), 0, -0.0F};
  CHECK_OK(isobit_scale(context, &axis, factors, biases, x, x, &test_error));
  CHECK_SAME(ISOBIT_FLOAT32, x, ((uint32_t[]){0, 0x7FC00000, 0x80000000}), 3);
}

TEST_EACH_BACKEND(scale_matches_the_formula_on_any_axis) {
  for (size_t round = 0; round < 60; round++) {
    layout l;
    pick_layout(&l, round / 2);
    const float *factors = random_floats(l.shape[1]),
                *biases = round % 2 ? random_floats(l.shape[1]) : NULL;
    float *x = random_floats(l.count), *expected = random_floats(l.count);
    for (size_t i = 0; i < l.count; i++) {
      const volatile float product = x[i] * factors[channel_at(&l, i)];
      expected[i] = biases ? product + biases[channel_at(&l, i)] : product;
      if (isnan(expected[i])) expected[i] = NAN;
    }
    float *actual = round % 3 ? random_floats(l.count) : x;
    CHECK_OK(isobit_scale(context, &l.axis, factors, biases, x, actual, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, actual, expected, l.count);
  }
}

static void naive_softmax(isobit_mode mode, float *row, size_t channels) {
  const isobit_context scalar_or_best = {sizeof scalar_or_best,
                                         .backend = isobit_backend_available(ISOBIT_BACKEND_SCALAR)
                                                        ? ISOBIT_BACKEND_SCALAR
                                                        : ISOBIT_BACKEND_AUTO};
  const isobit_unary_options options = {sizeof options, .mode = mode};
  float max = -INFINITY, sums[16] = {0};
  for (size_t i = 0; i < channels; i++) max = row[i] > max ? row[i] : max;
  for (size_t i = 0; i < channels; i++) row[i] -= max;
  CHECK_OK(isobit_unary(&scalar_or_best, ISOBIT_FUNCTION_EXP, row, row, channels, &options,
                        &test_error));
  for (size_t i = 0; i < channels; i++) sums[i % 16] += row[i];
  for (size_t half = 8; half > 0; half /= 2) {
    for (size_t j = 0; j < half; j++) sums[j] += sums[j + half];
  }
  for (size_t i = 0; i < channels; i++) row[i] = isnan(sums[0]) ? NAN : row[i] / sums[0];
}

TEST_EACH_BACKEND(softmax_matches_its_reference_in_both_modes) {
  for (size_t round = 0; round < 140; round++) {
    const isobit_mode mode = (isobit_mode)(round % 2);
    const size_t channels = round < 2 ? 2500 : round / 2, batch = round == 20 ? 500 : 3,
                 count = batch * channels;
    float *x = random_floats(count);
    // Only the first row keeps its special values, which would make every row NaN.
    for (size_t i = channels; i < count; i++) x[i] = x[i] < 100 ? x[i] : 1;
    float *expected = copy_of(x, count * sizeof *x), *actual = round % 3 ? random_floats(count) : x;
    for (size_t row = 0; row < batch; row++)
      naive_softmax(mode, expected + row * channels, channels);
    CHECK_OK(isobit_softmax(context, mode, x, actual, batch, channels, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, actual, expected, count);
  }
}

TEST_EACH_BACKEND(split_and_concat_match_naive_loops) {
  enum { MAX_PARTS = 5 };
  for (size_t round = 0; round < 300; round++) {
    const bool quantized = round % 2, equal = round % 5 == 0;
    const isobit_dtype dtype =
        quantized ? random_8bit_dtype() : (isobit_dtype)random_size(ISOBIT_FLOAT32, ISOBIT_INT64);
    const size_t part_count = random_size(1, MAX_PARTS), element = isobit_dtype_size(dtype);
    size_t shape[] = {random_size(0, round % 10 == 1 ? 400 : 6), 0,
                      round % 3 ? 1 : random_size(1, 70)};
    size_t widths[MAX_PARTS], resolved[MAX_PARTS];
    ptrdiff_t sizes[MAX_PARTS];
    const isobit_encoding whole = random_encoding(dtype);
    isobit_encoding encodings[MAX_PARTS];
    void *parts[MAX_PARTS];
    for (size_t p = 0; p < part_count; p++) {
      widths[p] = equal && p > 0 ? widths[0] : random_size(0, 9);
      sizes[p] = p == round % 7 ? -1 : (ptrdiff_t)widths[p];
      shape[1] += widths[p];
      encodings[p] = p == 1 ? whole : random_encoding(random_8bit_dtype());
      parts[p] = random_bytes(shape[0] * widths[p] * shape[2] * element);
    }
    const isobit_axis axis = {shape, 3, round % 4 < 2 ? 1 : -2};
    const isobit_parts_options options = {sizeof options, equal ? NULL : sizes,
                                          quantized ? &whole : NULL, quantized ? encodings : NULL};
    const size_t size = shape[0] * shape[1] * shape[2] * element;
    uint8_t *x = random_bytes(size), *joined = random_bytes(size);
    CHECK_OK(isobit_part_sizes(&axis, options.sizes, part_count, resolved, &test_error));
    CHECK(memcmp(resolved, widths, part_count * sizeof *widths) == 0, "round %zu: wrong sizes",
          round);
    CHECK_OK(isobit_split(context, dtype, &axis, x, parts, part_count, &options, &test_error));
    CHECK_OK(isobit_concat(context, dtype, &axis, (const void *const *)parts, part_count, joined,
                           &options, &test_error));

    for (size_t row = 0, at = 0; row < shape[0]; row++) {
      for (size_t p = 0; p < part_count; p++) {
        const size_t length = widths[p] * shape[2] * element;
        for (size_t i = 0; i < length; i++, at++) {
          const uint8_t actual = ((uint8_t *)parts[p])[row * length + i];
          const uint8_t expected = quantized ? naive_requantize(x[at], whole, encodings[p]) : x[at];
          const uint8_t back = quantized ? naive_requantize(actual, encodings[p], whole) : actual;
          CHECK(actual == expected && joined[at] == back,
                "round %zu, byte %zu: %d split to %d, not %d, and joined to %d, not %d", round, at,
                x[at], actual, expected, joined[at], back);
        }
      }
    }
    test_release_buffers();
  }
}

TEST_EACH_BACKEND(concat_joins_unequal_scales_in_place) {
  const isobit_encoding halves_and_doubles[] = {{ISOBIT_INT8, .scale = 0.5F},
                                                {ISOBIT_INT8, .scale = 2}};
  const isobit_parts_options options = {sizeof options, NULL, &unit_int8, halves_and_doubles};
  int8_t whole[] = {10, 10};
  const void *parts[] = {whole, whole + 1};
  CHECK_OK(isobit_concat(context, ISOBIT_INT8, &(isobit_axis){(size_t[]){2}, 1, 0}, parts, 2, whole,
                         &options, &test_error));
  CHECK_SAME(ISOBIT_INT8, whole, ((int8_t[]){5, 20}), 2);
}
