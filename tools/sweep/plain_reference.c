// The functions without modes, by the C library and the CPU's own IEEE operations.
#include <math.h>
#include <stdlib.h>

#include "reference.h"

// A loop of its own for each function, so that the compiler can vectorise it.
#define EACH(expression)               \
  for (size_t i = 0; i < BATCH; i++) { \
    const float x = inputs->values[i]; \
    y->values[i] = (expression);       \
  }                                    \
  return

static float canonical(float y) { return isnan(y) ? NAN : y; }

void plain_reference(isobit_function function, const batch *restrict inputs, batch *restrict y) {
  switch (function) {
    // clang-format off
    case ISOBIT_FUNCTION_ABS: EACH(fabsf(x));
    case ISOBIT_FUNCTION_NEG: EACH(-x);
    case ISOBIT_FUNCTION_SQUARE: EACH(canonical(x * x));
    case ISOBIT_FUNCTION_SQRT: EACH(canonical(sqrtf(x)));
    case ISOBIT_FUNCTION_RECIPROCAL: EACH(canonical(1 / x));
    case ISOBIT_FUNCTION_FLOOR: EACH(canonical(floorf(x)));
    case ISOBIT_FUNCTION_CEIL: EACH(canonical(ceilf(x)));
    case ISOBIT_FUNCTION_TRUNC: EACH(canonical(truncf(x)));
    case ISOBIT_FUNCTION_ROUND: EACH(canonical(roundf(x)));
    case ISOBIT_FUNCTION_ROUND_EVEN: EACH(canonical(nearbyintf(x)));
    case ISOBIT_FUNCTION_SIGN: EACH(canonical(x > 0 ? 1 : x < 0 ? -1 : x));
    case ISOBIT_FUNCTION_LOGICAL_NOT: EACH(x == 0 ? 1.0F : 0.0F);
    default: abort();
      // clang-format on
  }
}
