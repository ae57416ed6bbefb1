#include "cli/element.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/io/console.h"
#include "cli/io/json.h"

enum { HALF_FRACTION_BITS = 10, HALF_MIN_EXPONENT = -14, HALF_INFINITY = 0x7C00 };
static const uint64_t zero_ordinal = UINT64_C(1) << 63;

uint64_t get_element_bits(const array *values, size_t index) {
  uint64_t bits = 0;
  memcpy(&bits, (const char *)values->data + index * values->type.size, values->type.size);
  return bits;
}

static int64_t load_signed_element(const array *values, size_t index) {
  const uint64_t sign = UINT64_C(1) << (8 * values->type.size - 1);
  return (int64_t)((get_element_bits(values, index) ^ sign) - sign);
}

static double half_to_double(uint16_t bits) {
  const int magnitude = bits & 0x7FFF;
  const int binade = magnitude >> HALF_FRACTION_BITS ? (magnitude >> HALF_FRACTION_BITS) - 1 : 0;
  double value = ldexp(magnitude - (binade << HALF_FRACTION_BITS),
                       binade + HALF_MIN_EXPONENT - HALF_FRACTION_BITS);
  if (magnitude >= HALF_INFINITY) value = magnitude == HALF_INFINITY ? INFINITY : NAN;
  return bits == magnitude ? value : -value;
}

// The bits of the float16 nearest to a value that is not negative.
static uint64_t double_to_half_bits(double magnitude) {
  if (magnitude >= 0x1p16) return HALF_INFINITY;
  const int exponent = magnitude < 0x1p-14 ? HALF_MIN_EXPONENT : ilogb(magnitude);
  return (uint64_t)rint(ldexp(magnitude, HALF_FRACTION_BITS - exponent)) +
         ((uint64_t)(exponent - HALF_MIN_EXPONENT) << HALF_FRACTION_BITS);
}

double get_element_value(const array *values, size_t index) {
  const uint64_t bits = get_element_bits(values, index);
  if (values->type.kind == 'i') return (double)load_signed_element(values, index);
  if (values->type.kind != 'f') return (double)bits;
  if (values->type.size == 2) return half_to_double((uint16_t)bits);
  const union {
    uint64_t bits;
    float single;
    double wide;
  } view = {bits};
  return values->type.size == 4 ? view.single : view.wide;
}

const char *format_element(const array *values, size_t index) {
  if (values->type.kind == 'i')
    return format_string("%" PRId64, load_signed_element(values, index));
  if (values->type.kind != 'f') return format_string("%" PRIu64, get_element_bits(values, index));
  return format_number(get_element_value(values, index), values->type.size < 8);
}

uint64_t get_element_ordinal(const array *values, size_t index, element_type type) {
  if (type.kind == 'i') return zero_ordinal + (uint64_t)load_signed_element(values, index);
  if (type.kind != 'f') return get_element_bits(values, index);
  const double value = get_element_value(values, index), magnitude = fabs(value);
  uint64_t magnitude_bits = 0;
  if (type.size == 2) {
    magnitude_bits = double_to_half_bits(magnitude);
  } else if (type.size == 4) {
    memcpy(&magnitude_bits, &(float){(float)magnitude}, sizeof(float));
  } else {
    memcpy(&magnitude_bits, &magnitude, sizeof magnitude);
  }
  return value < 0 ? zero_ordinal - magnitude_bits : zero_ordinal + magnitude_bits;
}
