// Compares both modes of a function with the correctly rounded results, and digests them.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "reference.h"
#include "worker.h"

typedef struct worst {
  uint32_t size, input;
} worst;

typedef struct range {
  int32_t min, max;
} range;

typedef struct error_stats {
  uint32_t wrong;        // Of `exact`, and of `fast` where it has to be exact.
  worst ulps, absolute;  // Of `fast`. The absolute error is a float's bits.
  range exact_range, fast_range;
  digest exact, fast;
} error_stats;

// Maps floats to consecutive integers. Both zeros are 0, and infinity follows the largest float.
static int32_t get_ordinal(uint32_t bits) {
  const int32_t sign = (int32_t)bits >> 31;  // No branches here or below, so that loops vectorise.
  return ((int32_t)(bits & INT32_MAX) ^ sign) - sign;
}

static bool is_nan(uint32_t bits) { return (bits & INT32_MAX) > 0x7F800000; }
static bool is_special(uint32_t bits) { return (bits & INT32_MAX) - 1 >= 0x7F800000 - 1; }

static void record_mismatch(error_stats *f, const char *mode, uint32_t x, uint32_t actual,
                            uint32_t expected) {
  if (f->wrong++ > 0) return;
  fprintf(stderr, "%s of %08" PRIx32 " is %08" PRIx32 ", not %08" PRIx32 "\n", mode, x, actual,
          expected);
}

static void update_worst(worst *w, const batch *x, const batch *errors) {
  uint32_t max = 0;
  for (size_t i = 0; i < BATCH; i++) max = errors->bits[i] > max ? errors->bits[i] : max;
  for (size_t i = 0; max > w->size; i++) {
    if (errors->bits[i] == max) *w = (worst){max, x->bits[i]};
  }
}

static void update_range(range *r, const batch *y) {
  int32_t min = r->min, max = r->max;
  for (size_t i = 0; i < BATCH; i++) {
    const int32_t rank = get_ordinal(y->bits[i]);
    const int32_t number = rank ^ -(int32_t)is_nan(y->bits[i]);  // A NaN becomes very negative.
    min = rank < min ? rank : min;
    max = number > max ? number : max;
  }
  *r = (range){min, max};
}

static bool must_be_exact(uint32_t x, uint32_t exact, uint32_t fast) {
  return ((int)is_special(x) | is_nan(exact) | is_nan(fast)) & (exact != fast);
}

static void judge_fast(error_stats *f, bool absolute_below_zero, const batch *x, const batch *exact,
                       const batch *fast) {
  static batch errors;
  uint32_t wrong = 0;
  for (size_t i = 0; i < BATCH; i++) {
    const int32_t a = get_ordinal(exact->bits[i]), b = get_ordinal(fast->bits[i]);
    errors.bits[i] = (uint32_t)(a > b ? a : b) - (uint32_t)(a > b ? b : a);
    wrong += must_be_exact(x->bits[i], exact->bits[i], fast->bits[i]);
  }
  for (size_t i = 0; wrong && i < BATCH; i++) {
    if (!must_be_exact(x->bits[i], exact->bits[i], fast->bits[i])) continue;
    record_mismatch(f, "fast", x->bits[i], fast->bits[i], exact->bits[i]);
  }
  if (absolute_below_zero) {
    static batch gaps;
    for (size_t i = 0; i < BATCH; i++) {
      const float gap = fabsf(fast->values[i] - exact->values[i]);
      gaps.values[i] = x->values[i] < 0 ? gap : 0;
      errors.bits[i] = x->values[i] < 0 ? 0 : errors.bits[i];
    }
    update_worst(&f->absolute, x, &gaps);
  }
  update_worst(&f->ulps, x, &errors);
  update_range(&f->exact_range, exact);
  update_range(&f->fast_range, fast);
  digest_add(&f->fast, fast);
}

static void judge_batch(error_stats *f, const subject *s, const batch *x, bool spot_check) {
  static batch expected, y;
  expected_results(s->function, x, &expected);
  compute_batch(s, ISOBIT_MODE_EXACT, x, &y);
  const bool has_modes = isobit_function_has_modes(s->function);
  if (has_modes && spot_check) {
    const size_t i = x->bits[0] / BATCH % BATCH;
    expected.values[i] = oracle(s->function, x->values[i]);
  }
  const bool differ = memcmp(y.bits, expected.bits, sizeof y.bits) != 0;
  for (size_t i = 0; differ && i < BATCH; i++) {
    if (y.bits[i] != expected.bits[i])
      record_mismatch(f, "exact", x->bits[i], y.bits[i], expected.bits[i]);
  }
  digest_add(&f->exact, &y);
  if (!has_modes) return;
  compute_batch(s, ISOBIT_MODE_FAST, x, &y);
  judge_fast(f, s->function == ISOBIT_FUNCTION_GELU || s->function == ISOBIT_FUNCTION_GELU_TANH, x,
             &expected, &y);
}

void report_on(const subject *s, input_set set) {
  error_stats f = {.exact_range = {INT32_MAX, INT32_MIN}, .fast_range = {INT32_MAX, INT32_MIN}};
  static batch x;
  for (uint32_t offset = 0; offset < set.count; offset += BATCH) {
    fill_batch(&x, set, offset);
    // Spot-check with MPFR, in case the filter and the library have the same bug.
    judge_batch(&f, s, &x, (offset / BATCH + set.first) % 128 == 0);
  }
  printf("\"exact\": \"%08" PRIx32 "\", \"wrong\": %" PRIu32, digest_end(&f.exact), f.wrong);
  if (!isobit_function_has_modes(s->function)) return;
  float absolute;
  memcpy(&absolute, &f.absolute.size, sizeof absolute);
  printf(", \"fast\": \"%08" PRIx32 "\"", digest_end(&f.fast));
  printf(", \"ulps\": [%" PRIu32 ", \"%08" PRIx32 "\"]", f.ulps.size, f.ulps.input);
  printf(", \"absolute\": [%.9g, \"%08" PRIx32 "\"]", (double)absolute, f.absolute.input);
  printf(", \"exactRange\": [%" PRId32 ", %" PRId32 "]", f.exact_range.min, f.exact_range.max);
  printf(", \"fastRange\": [%" PRId32 ", %" PRId32 "]", f.fast_range.min, f.fast_range.max);
}
