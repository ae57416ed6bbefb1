// Double-double arithmetic, from Knuth's exact sum and Dekker's exact product.
#include <stdint.h>

#include "core/precise/precise.h"

static dd exact_sum(double a, double b) {
  const double sum = a + b, b_part = sum - a;
  return (dd){sum, (a - (sum - b_part)) + (b - b_part)};
}

// The leading 26 bits.
static double upper_half(double a) {
  const double scaled = a * (0x1p27 + 1);
  return scaled - (scaled - a);
}

dd isb_dd_add(dd a, dd b) {
  const dd sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

dd isb_dd_sub(dd a, dd b) { return isb_dd_add(a, dd_neg(b)); }

dd isb_dd_mul(dd a, dd b) {
  const double a1 = upper_half(a.high), a0 = a.high - a1;
  const double b1 = upper_half(b.high), b0 = b.high - b1;
  const double product = a.high * b.high;
  const double error = a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0;
  return exact_sum(product, error + (a.high * b.low + a.low * b.high));
}

dd isb_dd_div(dd a, dd b) {
  const double quotient = a.high / b.high;
  return exact_sum(quotient, isb_dd_sub(a, isb_dd_mul(b, dd_from_double(quotient))).high / b.high);
}

dd isb_dd_sqrt(dd a) {
  const dd root = dd_from_double(__builtin_sqrt(a.high));
  return exact_sum(root.high, isb_dd_sub(a, isb_dd_mul(root, root)).high / (2 * root.high));
}

// A `high` that is a tie between floats has an even last bit. One step towards `low` breaks the tie
// the right way, and cannot reach another.
float isb_dd_to_float(dd a) {
  union {
    double value;
    uint64_t bits;
  } high = {a.high};
  if (a.low != 0 && high.bits % 2 == 0) high.bits += (a.low > 0) == (a.high > 0) ? 1 : UINT64_MAX;
  return (float)high.value;
}
