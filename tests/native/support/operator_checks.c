#include "support/operator_checks.h"

#include <math.h>
#include <string.h>

#include "support/float_bits.h"

void check_same(const char *file, int line, isobit_dtype dtype, const void *actual,
                const void *expected, size_t count) {
  const size_t size = isobit_dtype_size(dtype);
  if (count == 0 || memcmp(actual, expected, count * size) == 0) return;
  for (size_t i = 0; i < count; i++) {
    unsigned long long a = 0, b = 0;
    memcpy(&a, (const char *)actual + i * size, size);
    memcpy(&b, (const char *)expected + i * size, size);
    if (a != b)
      test_fail(file, line, "%s element %zu of %zu has bits %llX, not %llX",
                isobit_dtype_name(dtype), i, count, a, b);
  }
}

static void *allocate_guarded(size_t size) {
  return test_random() % 4 ? test_buffer(size) : test_buffer_after_guard(size);
}

void *random_bytes(size_t size) {
  void *bytes = allocate_guarded(size);
  test_random_bytes(bytes, size);
  return bytes;
}

float *random_floats(size_t count) {
  static const float special_values[] = {0,    -0.0F,  INFINITY, -INFINITY, NAN,
                                         -NAN, 1e-40F, 3e9F,     -3e38F,    0.49999997F};
  float *values = allocate_guarded(count * sizeof *values);
  for (size_t i = 0; i < count; i++) {
    const size_t kind = random_size(0, 99);
    const int32_t number = test_random_between(-(1 << 23), 1 << 23);
    values[i] = kind < ISB_COUNT_OF(special_values) ? special_values[kind]
                : kind < 40                         ? (float)(number % 512) / 64
                                                    : (float)number * 0x1p-20F;
  }
  return values;
}

void *copy_of(const void *bytes, size_t size) {
  return memcpy(allocate_guarded(size), bytes, size);
}

size_t random_size(size_t min, size_t max) {
  return (size_t)test_random_between((int32_t)min, (int32_t)max);
}

isobit_dtype random_8bit_dtype(void) { return test_random() % 2 ? ISOBIT_INT8 : ISOBIT_UINT8; }

isobit_encoding random_encoding(isobit_dtype dtype) {
  const int32_t min = dtype == ISOBIT_INT8 ? -128 : 0;
  isobit_encoding encoding = {.dtype = dtype};
  const int exponent =
      test_random() % 16 ? test_random_between(-7, -3) : test_random_between(-40, 40);
  encoding.scale = ldexpf(test_random() % 4 ? 1 + (float)test_random() * 0x1p-32F : 1, exponent);
  encoding.zero_point = test_random_between(min, min + 255);
  encoding.clamp = test_random() % 3 == 0;
  encoding.min = test_random_between(min, min + 255);
  encoding.max = test_random_between(encoding.min, min + 255);
  return encoding;
}

static int decode_byte(uint8_t byte, isobit_dtype dtype) {
  return dtype == ISOBIT_INT8 ? (int8_t)byte : byte;
}

static uint8_t offset_and_saturate(float rounded, isobit_encoding to) {
  const int min = to.dtype == ISOBIT_INT8 ? -128 : 0;
  const double quantized = (double)rounded + to.zero_point;
  return (uint8_t)(int)fmin(fmax(quantized, to.clamp ? to.min : min),
                            to.clamp ? to.max : min + 255);
}

uint8_t naive_quantize(float x, isobit_encoding to, isobit_rounding rounding) {
  const float ratio = isnan(x) ? 0 : x / to.scale;
  return offset_and_saturate(rounding == ISOBIT_ROUND_AWAY ? rounded_away(ratio) : rintf(ratio),
                             to);
}

float naive_dequantize(uint8_t byte, isobit_encoding from) {
  return from.scale * (float)(decode_byte(byte, from.dtype) - from.zero_point);
}

uint8_t naive_requantize(uint8_t byte, isobit_encoding from, isobit_encoding to) {
  const float scale = from.scale / to.scale, bias = (float)-from.zero_point * scale;
  const volatile float product = (float)decode_byte(byte, from.dtype) * scale;
  return offset_and_saturate(rounded_away(product + bias), to);
}
