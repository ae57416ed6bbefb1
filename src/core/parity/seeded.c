#include "core/parity/seeded.h"

#include <string.h>

#include "core/base/types.h"

// Returns the float16 bits of `numerator` / 1024, which is exact for |numerator| <= 1024.
static uint32_t encode_float16(int32_t numerator) {
  if (numerator == 0) return 0;
  const uint32_t magnitude = (uint32_t)(numerator < 0 ? -numerator : numerator);
  const int shift = __builtin_clz(magnitude) - 21;  // Moves the leading 1 to bit 10.
  return (numerator < 0 ? 0x8000U : 0) + ((uint32_t)(14 - shift) << 10) + (magnitude << shift);
}

void isb_seeded_fill(uint32_t *state, isobit_dtype dtype, void *values, size_t count) {
  const size_t size = isobit_dtype_size(dtype);
  for (size_t i = 0; i < count; i++) {
    const uint32_t number = seeded_next(state);
    uint64_t element = number >> (isb_is_type(dtype, ISB_8BIT) ? 24 : 31);
    if (dtype == ISOBIT_FLOAT16) element = encode_float16((int32_t)(number >> 21) - 1024);
    if (dtype == ISOBIT_FLOAT32) {
      // Exact, so the caller's rounding mode does not matter.
      const float value = (float)((int32_t)(number >> 8) - (1 << 23)) * 0x1p-23F;
      memcpy(&element, &value, sizeof value);
    }
    memcpy((char *)values + i * size, &element, size);
  }
}
