// Checks this backend's simd.h and simd_f64.h against their contracts in core/kernels.
#include <math.h>

#include "core/base/backend.h"
#include "simd_f64.h"
#include "support/float_bits.h"
#include "support/operator_checks.h"

// The operands of every check, as floats and as integers.
static float a[VLANES], b[VLANES];
static int32_t m[VLANES], n[VLANES];

static ISB_NOINLINE void compare(const char *what, const int32_t *actual,
                                 const uint32_t *expected) {
  for (size_t i = 0; i < VLANES; i++) {
    CHECK((uint32_t)actual[i] == expected[i], "%s: lane %zu of %08x and %08x is %08x, not %08x",
          what, i, (unsigned)m[i], (unsigned)n[i], (unsigned)actual[i], (unsigned)expected[i]);
  }
}

#define INTS(vector, expected_at_i)                                              \
  do {                                                                           \
    int32_t actual[VLANES];                                                      \
    uint32_t expected[VLANES];                                                   \
    vi32_store(actual, vector);                                                  \
    ISB_NO_UNROLL                                                                \
    for (size_t i = 0; i < VLANES; i++) expected[i] = (uint32_t)(expected_at_i); \
    compare(#vector, actual, expected);                                          \
  } while (0)
#define BITS(vector, expected_at_i) INTS(vf32_bits(vector), float_to_bits(expected_at_i))
#define MASK(vector, expected_at_i) INTS(vi32_from_mask(vector), (expected_at_i) ? -1 : 0)
#define NUMBERS(vector, expected_at_i) BITS(canonical_lanes(vector), canonical(expected_at_i))

// Inlined after a square root, clang 21 would drop these.
static ISB_NOINLINE float canonical(float x) { return isnan(x) ? float_from_bits(0x7FC00000) : x; }
static ISB_NOINLINE vf32 canonical_lanes(vf32 x) { return vf32_canonical(x); }

static void check_floats(void) {
  const vf32 x = vf32_load(a), y = vf32_load(b);
  BITS(vf32_splat(a[0]), a[0]);
  NUMBERS(vf32_add(x, y), a[i] + b[i]);
  NUMBERS(vf32_sub(x, y), a[i] - b[i]);
  NUMBERS(vf32_mul(x, y), a[i] * b[i]);
  NUMBERS(vf32_div(x, y), a[i] / b[i]);
  NUMBERS(vf32_sqrt(x), sqrtf(a[i]));
  NUMBERS(vf32_floor(x), floorf(a[i]));
  NUMBERS(vf32_ceil(x), ceilf(a[i]));
  NUMBERS(vf32_trunc(x), truncf(a[i]));
  NUMBERS(vf32_round_even(x), nearbyintf(a[i]));
  NUMBERS(vf32_round_away(x), rounded_away(a[i]));
  BITS(vf32_min(x, y), a[i] < b[i] ? a[i] : b[i]);
  BITS(vf32_max(x, y), a[i] > b[i] ? a[i] : b[i]);
  BITS(vf32_clamp(x, vf32_zero(), vf32_splat(2)), a[i] < 0 ? 0 : a[i] > 2 ? 2 : a[i]);
  INTS(vf32_bits(vf32_abs(x)), m[i] & INT32_MAX);
  INTS(vf32_bits(vf32_neg(x)), m[i] ^ INT32_MIN);
  INTS(vf32_bits(vf32_and(x, y)), m[i] & n[i]);
  INTS(vf32_bits(vf32_or(x, y)), m[i] | n[i]);
  INTS(vf32_bits(vf32_xor(x, y)), m[i] ^ n[i]);
}

static float number_within(float x, float limit) { return fabsf(x) <= limit ? x : 0; }

static void check_conversions(void) {
  const vf32 x = vf32_load(a), size = vf32_abs(x);
  BITS(vf32_from_i32(vi32_load(m)), (float)m[i]);
  INTS(vi32_from_f32(vf32_keep(vf32_le(size, vf32_splat(2e9F)), x)),
       (int32_t)number_within(a[i], 2e9F));
  INTS(vi32_from_small_f32(vf32_keep(vf32_le(size, vf32_splat(0x1p22F)), x)),
       (int32_t)nearbyintf(number_within(a[i], 0x1p22F)));
}

static void check_masks(void) {
  const vf32 x = vf32_load(a), y = vf32_load(b);
  const vmask less = vf32_lt(x, y), below = vi32_lt(vi32_load(m), vi32_load(n));
  MASK(less, a[i] < b[i]);
  BITS(vf32_keep(less, x), a[i] < b[i] ? a[i] : 0);
  INTS(vf32_bits(vf32_keep(vf32_ne(x, y), vf32_from_bits(vi32_splat(-1)))), a[i] != b[i] ? -1 : 0);
  MASK(below, m[i] < n[i]);
  MASK(vf32_le(x, y), a[i] <= b[i]);
  MASK(vf32_eq(x, y), a[i] == b[i]);
  MASK(vf32_ne(x, y), a[i] != b[i]);
  MASK(vi32_eq(vi32_load(m), vi32_load(n)), m[i] == n[i]);
  MASK(vmask_and(less, below), a[i] < b[i] && m[i] < n[i]);
  MASK(vmask_or(less, below), a[i] < b[i] || m[i] < n[i]);
  MASK(vmask_not(less), !(a[i] < b[i]));
  BITS(vf32_select(below, x, y), m[i] < n[i] ? a[i] : b[i]);
}

static void check_integers(int count) {
  const vi32 x = vi32_load(m), y = vi32_load(n);
  INTS(vi32_splat(m[0]), m[0]);
  INTS(vi32_add(x, y), (int64_t)m[i] + n[i]);
  INTS(vi32_sub(x, y), (int64_t)m[i] - n[i]);
  INTS(vi32_mul(x, y), (int64_t)m[i] * n[i]);
  INTS(vi32_abs(x), m[i] < 0 ? -(int64_t)m[i] : m[i]);
  INTS(vi32_min(x, y), m[i] < n[i] ? m[i] : n[i]);
  INTS(vi32_max(x, y), m[i] > n[i] ? m[i] : n[i]);
  INTS(vi32_and(x, y), m[i] & n[i]);
  INTS(vi32_or(x, y), m[i] | n[i]);
  INTS(vi32_xor(x, y), m[i] ^ n[i]);
  INTS(vi32_shift_left(x, count), (uint32_t)m[i] << count);
  INTS(vi32_shift_right(x, count), m[i] >> count);
  INTS(vi32_shift_right_unsigned(x, count), (uint32_t)m[i] >> count);
}

// A double's lowest 23 bits, which rounding to a float would hide, as the fraction of a float.
static float get_low_bits(double x) {
  uint64_t bits;
  memcpy(&bits, &x, sizeof bits);
  return isnan(x) ? 0 : 1 + (float)(bits & 0x7FFFFF) * 0x1p-23F;
}

static vf32 low_bits_in(vf64 x) {
  const vf64 fraction = vf64_shift_right(vf64_shift_left(x, 41), 12);
  const vmask number = vmask_not(vf32_is_nan(vf32_from_f64(x)));
  return vf32_keep(number, vf32_from_f64(vf64_xor(fraction, vf64_splat(1))));
}

#define DOUBLES(vector, expected_at_i)                      \
  do {                                                      \
    NUMBERS(vf32_from_f64(vector), (float)(expected_at_i)); \
    BITS(low_bits_in(vector), get_low_bits(expected_at_i)); \
  } while (0)

static void check_doubles(void) {
  const vf64 x = vf64_from_f32(vf32_load(a)), y = vf64_from_f32(vf32_load(b));
  DOUBLES(vf64_add(x, y), (double)a[i] + b[i]);
  DOUBLES(vf64_sub(x, y), (double)a[i] - b[i]);
  DOUBLES(vf64_mul(x, y), (double)a[i] * b[i]);
  DOUBLES(vf64_div(x, y), (double)a[i] / b[i]);
  DOUBLES(vf64_sqrt(x), sqrt((double)a[i]));
  DOUBLES(vf64_round_even(x), nearbyint((double)a[i]));
  DOUBLES(vf64_abs(x), fabs((double)a[i]));
  // The product of two floats is exact, so fusing changes nothing here.
  DOUBLES(vf64_mul_add(x, y, vf64_splat(0.1)), (double)a[i] * b[i] + 0.1);
  DOUBLES(vf64_select(vi32_lt(vi32_load(m), vi32_load(n)), x, y),
          (double)(m[i] < n[i] ? a[i] : b[i]));
  // The sum carries from the lower half of the bits into the upper.
  DOUBLES(vf64_add_bits(vf64_splat(2 - 0x1p-52), vf64_splat_bits(2)), 2 + 0x1p-51);
}

static void check_any_sees_each_lane(void) {
  for (size_t lane = 0; lane <= VLANES; lane++) {
    int32_t lanes[VLANES + 1] = {0};
    lanes[lane] = 1;
    CHECK(vmask_any(vi32_gt(vi32_load(lanes), vi32_zero())) == (lane < VLANES), "lane %zu", lane);
  }
}

static void check_memory(void) {
  for (size_t count = 0; count <= VLANES; count++) {
    const int32_t *from = random_bytes(count * sizeof *from);
    int32_t *to = test_buffer(count * sizeof *to);
    INTS(vi32_load_partial(from, count), i < count ? from[i] : 0);
    vi32_store_partial(to, vi32_load_partial(from, count), count);
    CHECK_SAME(ISOBIT_INT32, to, from, count);
  }
  uint8_t *bytes = test_buffer(VLANES);
  vi32_store_bytes(bytes, vi32_and(vi32_load(m), vi32_splat(255)));
  INTS(vi32_and(vi32_load(m), vi32_splat(255)), bytes[i]);
}

static void check_shuffled_memory(void) {
  enum { STRIDE = 7, PAIR_VALUES = 2 * VLANES };
  const int32_t *rows = random_bytes(((VLANES - 1) * STRIDE + 4) * sizeof *rows);
  vf32 columns[4], pair[2];
  vf32_load_transposed((const float *)rows, STRIDE, columns);
  for (size_t column = 0; column < 4; column++)
    INTS(vf32_bits(columns[column]), rows[i * STRIDE + column]);
  const int32_t *from = random_bytes(PAIR_VALUES * sizeof *from);
  vf32_load_pairs((const float *)from, pair);
  for (size_t k = 0; k < 2; k++) INTS(vf32_bits(pair[k]), from[2 * i + k]);
  float *to = test_buffer(PAIR_VALUES * sizeof *to);
  vf32_store_pairs(to, pair);
  CHECK_SAME(ISOBIT_INT32, to, from, PAIR_VALUES);
}

static uint32_t random_edge_case_bits(void) {
  static const uint32_t edge_cases[] = {0,          1,          0x007FFFFF, 0x00800000, 0x3EFFFFFF,
                                        0x3F000000, 0x3F800000, 0x3FC00000, 0x40200000, 0x4A800000,
                                        0x4AFFFFFF, 0x4B000001, 0x7F7FFFFF, 0x7F800000, 0x7F800001,
                                        0x7FC00000, 0x7FFFFFFF};
  const uint32_t random = test_random();
  if (random % 4 == 0) return test_random();
  if (random % 4 == 1) return float_to_bits((float)test_random_between(-4000, 4000) / 16);
  return edge_cases[test_random() % ISB_COUNT_OF(edge_cases)] | (random & 0x80000000);
}

void ISB_PER_BACKEND(check_simd)(void) {
  for (int round = 0; round < 16384 / VLANES; round++) {
    for (size_t i = 0; i < VLANES; i++) {
      a[i] = float_from_bits((uint32_t)(m[i] = (int32_t)random_edge_case_bits()));
      b[i] = float_from_bits((uint32_t)(n[i] = (int32_t)random_edge_case_bits()));
    }
    check_floats();
    check_conversions();
    check_masks();
    check_integers(round % 32);
    check_doubles();
  }
  check_any_sees_each_lane();
  check_memory();
  check_shuffled_memory();
}
