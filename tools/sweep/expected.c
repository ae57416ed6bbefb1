// The correctly rounded results for a batch: by the filter where it is certain, otherwise by MPFR.
#include <math.h>

#include "reference.h"

// Each process handles one function, so its per-binade classification can be cached here.
enum { BINADES = 512 };
typedef enum shape { UNKNOWN, CURVED, CONSTANT, IDENTITY, TANGENT } shape;
static struct {
  shape shape;
  double value, slope;
} binades[BINADES];

static float from_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static bool same(float a, float b) {
  return a == b ? signbit(a) == signbit(b) : isnan(a) && isnan(b);
}

// Most binades need no filter:
// - Below 2^-50 a function is its tangent at zero, to one part in 2^50.
// - From 4 outwards all but sin, cos and tan are monotonic, and so is their distance from x. If
//   MPFR gives the same result at both ends of a binade, or x at both, so it does in between. Nor
//   does any domain begin and end inside one binade.
static void classify_binade(isobit_function function, uint32_t binade) {
  const float inner = from_bits(binade << 23), outer = from_bits(binade << 23 | 0x7FFFFF);
  const float at_inner = oracle(function, inner), at_outer = oracle(function, outer);
  const bool periodic = function == ISOBIT_FUNCTION_SIN || function == ISOBIT_FUNCTION_COS ||
                        function == ISOBIT_FUNCTION_TAN;
  const bool monotonic = fabsf(inner) >= 4 && !periodic;
  shape found = CURVED;
  if (same(at_inner, at_outer) && (monotonic || isnan(at_inner))) {
    found = CONSTANT;
    binades[binade].value = at_inner;
  } else if (monotonic && at_inner == inner && at_outer == outer) {
    found = IDENTITY;
  } else if (fabsf(outer) < 0x1p-50F &&
             oracle_tangent(function, &binades[binade].value, &binades[binade].slope)) {
    found = TANGENT;
    // Half of a subnormal can be a tie. The activations of slope 1/2 all curve upwards, so they are
    // just above it: any small step up rounds alike, and spares MPFR millions of calls.
    if (binades[binade].value == 0 && binades[binade].slope == 0.5) {
      binades[binade].slope += copysign(0x1p-36, outer);
    }
  }
  binades[binade].shape = found;
}

// NaN marks a result that the filter cannot round with certainty.
static void round_where_certain(const double *restrict wide, batch *restrict y) {
  for (size_t i = 0; i < BATCH; i++) {
    const float inner = (float)(wide[i] * (1 - FILTER_ERROR));
    y->values[i] = inner == (float)(wide[i] * (1 + FILTER_ERROR)) ? inner : NAN;
  }
}

// Zeros and infinities always go to MPFR, and NaNs never need to.
static bool is_undecided(float x, float y) {
  return ((x == x) & (y != y)) | (x == 0) | (fabsf(x) == INFINITY);
}

void expected_results(isobit_function function, const batch *x, batch *y) {
  if (!isobit_function_has_modes(function)) {
    plain_reference(function, x, y);
    return;
  }
  const uint32_t binade = x->bits[0] >> 23;
  uint32_t other_binades = 0;
  for (size_t i = 0; i < BATCH; i++) other_binades |= x->bits[i] >> 23 ^ binade;
  if (binades[binade].shape == UNKNOWN) classify_binade(function, binade);
  const double value = binades[binade].value, slope = binades[binade].slope;
  static double wide[BATCH];
  switch (other_binades ? CURVED : binades[binade].shape) {
    case CONSTANT:
      for (size_t i = 0; i < BATCH; i++) y->values[i] = (float)value;
      return;
    case IDENTITY:
      *y = *x;
      return;
    case TANGENT:
      for (size_t i = 0; i < BATCH; i++) wide[i] = value + slope * x->values[i];
      break;
    default:
      filter(function, x, wide);
  }
  round_where_certain(wide, y);
  uint32_t undecided_count = 0;
  for (size_t i = 0; i < BATCH; i++) undecided_count += is_undecided(x->values[i], y->values[i]);
  for (size_t i = 0; undecided_count && i < BATCH; i++) {
    if (is_undecided(x->values[i], y->values[i])) y->values[i] = oracle(function, x->values[i]);
  }
}
