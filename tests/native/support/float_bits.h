// Conversions between floats and their bit patterns, which tests compare.
#ifndef ISOBIT_TESTS_SUPPORT_FLOAT_BITS_H_
#define ISOBIT_TESTS_SUPPORT_FLOAT_BITS_H_

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t float_to_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

static inline float float_from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

// MinGW's own roundf rounds 0.49999997 to 1.
static inline float rounded_away(float x) { return (float)trunc(x + copysign(0.5, x)); }

#endif  // ISOBIT_TESTS_SUPPORT_FLOAT_BITS_H_
