// Double-double arithmetic and functions, accurate to about 2^-85, for the rare inputs whose result
// is too close to a tie for f64 to round correctly. Optimized for size, not speed.
//
// Arguments must be finite, inside the function's domain, and give a result within about 2^±500.
#ifndef ISB_CORE_PRECISE_PRECISE_H_
#define ISB_CORE_PRECISE_PRECISE_H_

// The number high + low, where `high` is that sum rounded to a double.
typedef struct dd {
  double high, low;
} dd;

dd isb_dd_add(dd a, dd b);
dd isb_dd_sub(dd a, dd b);
dd isb_dd_mul(dd a, dd b);
dd isb_dd_div(dd a, dd b);
dd isb_dd_sqrt(dd a);
// Rounds once, to nearest.
float isb_dd_to_float(dd a);

static inline dd dd_from_double(double a) { return (dd){a, 0}; }
static inline dd dd_neg(dd a) { return (dd){-a.high, -a.low}; }
static inline dd dd_abs(dd a) { return a.high < 0 ? dd_neg(a) : a; }
static inline dd dd_half(dd a) { return (dd){a.high / 2, a.low / 2}; }
static inline dd dd_one_plus(dd a) { return isb_dd_add(dd_from_double(1), a); }

dd isb_dd_exp(dd x);
dd isb_dd_expm1(dd x);
dd isb_dd_log(dd x);
dd isb_dd_log1p(dd x);
// sin(x + 2 pi phase), where x is any float and `phase` is 0 or 1/4.
dd isb_dd_sine(double x, double phase);
dd isb_dd_atan(dd x);
dd isb_dd_erf(dd x);
dd isb_dd_erfc(dd x);
dd isb_dd_erfinv(dd x);

#endif  // ISB_CORE_PRECISE_PRECISE_H_
