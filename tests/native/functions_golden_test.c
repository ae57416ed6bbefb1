// The f32 functions against tests/golden: MPFR's vectors, and digests of swept results.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../tools/sweep/inputs.h"
#include "check.h"
#include "support/float_bits.h"

enum { VECTORS = 989, PROBES = 32, PROBES_TRIED = 2 };

static char *read_golden(const char *directory, isobit_function function) {
  char path[128];
  size_t size;
  snprintf(path, sizeof path, "tests/golden/%s/%s.txt", directory, isobit_function_name(function));
  char *text = test_read_file(path, &size);
  CHECK(text, "%s is missing", path);
  return text;
}

// Steps from zero, with infinity one past the largest float.
static int64_t get_ordinal(float value) {
  const int64_t size = float_to_bits(value) & INT32_MAX;
  return signbit(value) ? -size : size;
}

static bool is_close_enough(isobit_function function, float x, float fast, float exact) {
  if (x == 0 || !isfinite(x) || isnan(exact) || isnan(fast))
    return float_to_bits(fast) == float_to_bits(exact);
  if ((function == ISOBIT_FUNCTION_GELU || function == ISOBIT_FUNCTION_GELU_TANH) && x < 0) {
    return fabsf(fast - exact) <= 0x1p-22F;
  }
  return llabs(get_ordinal(fast) - get_ordinal(exact)) <= 4;
}

static void check_vectors(const isobit_context *context, isobit_function function) {
  static float x[VECTORS], expected[VECTORS], exact[VECTORS], fast[VECTORS], plain_fast[VECTORS];
  char *text = read_golden("vectors", function);
  for (size_t i = 0; i < VECTORS; i++) {
    x[i] = float_from_bits((uint32_t)strtoul(text, &text, 16));
    expected[i] = float_from_bits((uint32_t)strtoul(text, &text, 16));
    text = strchr(text, '\n');
    CHECK(text, "%s has only %zu vectors", isobit_function_name(function), i);
  }
  const isobit_unary_options options = {.size = sizeof options, .mode = ISOBIT_MODE_FAST};
  const isobit_context scalar = {.size = sizeof scalar, .backend = ISOBIT_BACKEND_SCALAR};
  const isobit_context *plain = isobit_backend_available(scalar.backend) ? &scalar : context;
  CHECK_OK(isobit_unary(context, function, x, exact, VECTORS, NULL, &test_error));
  CHECK_OK(isobit_unary(context, function, x, fast, VECTORS, &options, &test_error));
  CHECK_OK(isobit_unary(plain, function, x, plain_fast, VECTORS, &options, &test_error));
  for (size_t i = 0; i < VECTORS; i++) {
    CHECK(float_to_bits(exact[i]) == float_to_bits(expected[i]) &&
              float_to_bits(fast[i]) == float_to_bits(plain_fast[i]) &&
              is_close_enough(function, x[i], fast[i], expected[i]),
          "%s of %08x should be %08x: exact gives %08x and fast %08x (%08x on scalar)",
          isobit_function_name(function), float_to_bits(x[i]), float_to_bits(expected[i]),
          float_to_bits(exact[i]), float_to_bits(fast[i]), float_to_bits(plain_fast[i]));
  }
}

TEST_EACH_BACKEND(exact_equals_mpfr_and_fast_is_within_its_bound) {
  for (isobit_function f = 1; isobit_function_name(f); f++) {
    if (isobit_function_has_modes(f)) check_vectors(context, f);
  }
}

static void check_probe(const subject *s, isobit_mode mode, uint32_t probe) {
  const char *label = mode == ISOBIT_MODE_FAST ? "fast probes" : "exact probes";
  char *text = strstr(read_golden("digests", s->function), label);
  CHECK(text, "%s has no %s", isobit_function_name(s->function), label);
  text += strlen(label);
  uint32_t expected = 0;
  for (uint32_t i = 0; i <= probe; i++) expected = (uint32_t)strtoul(text, &text, 16);
  const uint32_t actual = digest_of(s, mode, (input_set){probe * 0x9E3779B9U, 262147, 16384});
  CHECK(actual == expected, "%s, %s %u: the digest is %08x, not %08x",
        isobit_function_name(s->function), label, probe, actual, expected);
}

TEST_EACH_BACKEND(a_seeded_sample_of_the_sweep_has_the_recorded_digests) {
  for (isobit_function f = 1; isobit_function_name(f); f++) {
    const subject s = {*context, f};
    for (int i = 0; i < PROBES_TRIED; i++) {
      check_probe(&s, ISOBIT_MODE_EXACT, test_random() % PROBES);
      if (isobit_function_has_modes(f)) check_probe(&s, ISOBIT_MODE_FAST, test_random() % PROBES);
    }
  }
}
