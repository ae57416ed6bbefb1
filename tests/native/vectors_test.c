// The vector maths against its definitions, written as the plainest loops.
#include "isobit/vectors.h"

#include <math.h>

#include "support/operator_checks.h"
#include "support/reduction_reference.h"
#include "support/threaded.h"

// Finite and of mixed magnitudes, so that another order gives other bits. Or full of special
// values, or of zeros and ties.
static float *sample_floats(size_t count) {
  float *x = random_floats(count);
  const uint32_t kind = test_random() % 4;
  for (size_t i = 0; kind > 0 && i < count; i++) {
    const uint32_t bits = test_random();
    x[i] = kind > 1   ? float_from_bits((bits & 0x83FFFFFF) | 0x3C000000)
           : bits % 8 ? float_from_bits(bits & 0x80000000)
                      : -1;
  }
  return x;
}

static float naive_minimum(float a, float b) {
  return isnan(a) || isnan(b) ? NAN : a < b || (a == b && signbit(a)) ? a : b;
}

static float naive_arithmetic(isobit_arithmetic operation, float a, float b) {
  const float results[] = {a + b, a - b, a * b, a / b, naive_minimum(a, b), -naive_minimum(-a, -b)};
  return with_canonical_nan(results[operation - ISOBIT_ARITHMETIC_ADD]);
}

static void check_broadcast(const isobit_context *context, const size_t shape[3]) {
  size_t dims[2][3], counts[2] = {1, 1}, whole[3], count = 1;
  for (size_t i = 0; i < 3; i++) {
    for (size_t k = 0; k < 2; k++) counts[k] *= dims[k][i] = test_random() % 3 ? shape[i] : 1;
    count *= whole[i] = dims[0][i] == 1 ? dims[1][i] : dims[0][i];
  }
  const float *x[] = {random_floats(counts[0]), sample_floats(counts[1])};
  const size_t skipped = dims[1][0] == 1;
  const isobit_value b = {ISOBIT_FLOAT32, x[1], 3 - skipped, dims[1] + skipped};
  float *expected = test_buffer(count * sizeof *expected);
  for (isobit_arithmetic op = ISOBIT_ARITHMETIC_ADD; op <= ISOBIT_ARITHMETIC_MAXIMUM; op++) {
    for (size_t i = 0; i < count; i++) {
      const size_t at[] = {i / whole[2] / whole[1], i / whole[2] % whole[1], i % whole[2]};
      size_t offsets[2] = {0};
      for (size_t k = 0; k < 6; k++)
        offsets[k / 3] = offsets[k / 3] * dims[k / 3][k % 3] + at[k % 3] % dims[k / 3][k % 3];
      expected[i] = naive_arithmetic(op, x[0][offsets[0]], x[1][offsets[1]]);
    }
    const bool in_place = counts[0] == count && test_random() % 2;
    float *y = in_place ? copy_of(x[0], count * sizeof *y) : test_buffer(count * sizeof *y);
    const isobit_value a = {ISOBIT_FLOAT32, in_place ? y : x[0], 3, dims[0]};
    CHECK_OK(isobit_binary(context, op, &a, &b, y, count, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, y, expected, count);
  }
  test_release_buffers();
}

static void check_axis(const isobit_context *context, size_t outer, size_t length, size_t inner) {
  const size_t shape[] = {outer, length, inner}, results = outer * inner, count = results * length;
  const isobit_axis axis = {shape, 3, -2};
  const float *x = sample_floats(count);
  float *expected = test_buffer(4 * results * sizeof(float)), *unit = copy_of(x, count * sizeof *x);
  int32_t *largest = test_buffer(results * sizeof *largest);
  for (size_t i = 0; i < results; i++) {
    const size_t start = i / inner * length * inner + i % inner;
    const float *v = x + start;
    const float sum = reference_reduction(v, NULL, length, inner),
                squares = reference_reduction(v, v, length, inner);
    float min = INFINITY, max = -INFINITY;
    size_t best = 0;
    for (size_t k = 0; k < length; k++) {
      min = naive_arithmetic(ISOBIT_ARITHMETIC_MINIMUM, min, v[k * inner]);
      max = naive_arithmetic(ISOBIT_ARITHMETIC_MAXIMUM, max, v[k * inner]);
      if (!isnan(v[best * inner]) && !(v[k * inner] <= v[best * inner])) best = k;
    }
    float *u = unit + start;
    const float prescale = isinf(squares) ? 0x1p-80F : squares < 0x1p-126F ? 0x1p100F : 1;
    for (size_t k = 0; k < length; k++) u[k * inner] *= prescale;
    const float norm = sqrtf(reference_reduction(u, u, length, inner));
    for (size_t k = 0; norm != 0 && k < length; k++)
      u[k * inner] = with_canonical_nan(u[k * inner] / norm);
    const float all[] = {sum, with_canonical_nan(sum / (float)length), min, max};
    for (size_t k = 0; k < 4; k++) expected[k * results + i] = all[k];
    largest[i] = (int32_t)best;
  }
  void *y = test_buffer(results * sizeof(float));
  for (size_t k = 0; k < (length ? 4 : 2); k++) {
    CHECK_OK(isobit_reduce(context, (isobit_reduction)(k + 1), &axis, x, y, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, y, expected + k * results, results);
  }
  if (length) {
    CHECK_OK(isobit_arg_max(context, &axis, x, y, &test_error));
    CHECK_SAME(ISOBIT_INT32, y, largest, results);
  }
  float *normal = copy_of(x, count * sizeof *x);
  CHECK_OK(isobit_normalize(context, &axis, test_random() % 2 ? x : normal, normal, &test_error));
  CHECK_SAME(ISOBIT_FLOAT32, normal, unit, count);
  test_release_buffers();
}

static void check_matmul(const isobit_context *context, size_t rows, size_t depth, size_t columns) {
  const float *a = sample_floats(rows * depth), *b = sample_floats(depth * columns);
  const int8_t *p = random_bytes(rows * depth), *q = random_bytes(depth * columns);
  const size_t count = rows * columns;
  float *floats = test_buffer(count * sizeof *floats);
  int32_t *sums = test_buffer(count * sizeof *sums), *y = random_bytes(count * sizeof *y);
  for (size_t i = 0; i < count; i++) {
    float sum = 0;
    sums[i] = 0;
    for (size_t k = 0; k < depth; k++) {
      sum += a[i / columns * depth + k] * b[k * columns + i % columns];
      sums[i] += p[i / columns * depth + k] * q[k * columns + i % columns];
    }
    floats[i] = with_canonical_nan(sum);
  }
  CHECK_OK(isobit_matmul(context, ISOBIT_FLOAT32, a, b, y, rows, depth, columns, &test_error));
  CHECK_SAME(ISOBIT_FLOAT32, y, floats, count);
  CHECK_OK(isobit_matmul(context, ISOBIT_INT8, p, q, y, rows, depth, columns, &test_error));
  CHECK_SAME(ISOBIT_INT32, y, sums, count);
  test_release_buffers();
}

// Takes the best score `k` times, each time marking it as taken.
static void check_matches(const isobit_match *matches, size_t k, const double *scores,
                          size_t rows) {
  bool *taken = memset(test_buffer(rows), 0, rows);
  for (size_t index = 0; index < k; index++) {
    size_t best = rows;
    for (size_t i = 0; i < rows; i++) {
      if (taken[i]) continue;
      if (best == rows || scores[i] > scores[best] || (isnan(scores[best]) && !isnan(scores[i])))
        best = i;
    }
    taken[best] = true;
    const isobit_match actual = matches[index];
    CHECK(actual.index == best &&
              (actual.value == scores[best] || (isnan(actual.value) && isnan(scores[best]))),
          "match %zu is row %zu at %a, not row %zu at %a", index, actual.index, actual.value, best,
          scores[best]);
  }
}

static void check_search(const isobit_context *context, size_t rows, size_t length) {
  const float *table = sample_floats(rows * length), *query = sample_floats(length);
  const int8_t *int8_values = random_bytes(rows * length), *int8_query = random_bytes(length);
  const size_t k = random_size(0, rows < 20 ? rows : 20);
  float *floats = test_buffer(rows * sizeof *floats);
  int64_t *sums = test_buffer(rows * sizeof *sums), *y = random_bytes(rows * sizeof *y);
  double *scores = test_buffer(2 * rows * sizeof *scores);
  isobit_match *matches = test_buffer(k * sizeof *matches);
  for (size_t i = 0; i < rows; i++) {
    scores[i] = floats[i] = reference_reduction(table + i * length, query, length, 1);
    sums[i] = 0;
    for (size_t c = 0; c < length; c++)
      sums[i] += (int64_t)int8_values[i * length + c] * int8_query[c];
    scores[rows + i] = (double)sums[i];
  }
  CHECK_OK(isobit_dot(context, ISOBIT_FLOAT32, table, rows, length, query, y, &test_error));
  CHECK_SAME(ISOBIT_FLOAT32, y, floats, rows);
  CHECK_OK(isobit_dot(context, ISOBIT_INT8, int8_values, rows, length, int8_query, y, &test_error));
  CHECK_SAME(ISOBIT_INT32, y, sums, 2 * rows);
  CHECK_OK(
      isobit_search(context, ISOBIT_FLOAT32, table, rows, length, query, matches, k, &test_error));
  check_matches(matches, k, scores, rows);
  CHECK_OK(isobit_search(context, ISOBIT_INT8, int8_values, rows, length, int8_query, matches, k,
                         &test_error));
  check_matches(matches, k, scores + rows, rows);
  test_release_buffers();
}

TEST_EACH_BACKEND(arithmetic_broadcasts_as_numpy_does) {
  for (size_t i = 0; i < 150; i++)
    check_broadcast(context, (size_t[]){random_size(0, 4), random_size(1, 9), i % 7 ? i : 2 * i});
}

TEST_EACH_BACKEND(reductions_along_any_axis_follow_their_definitions) {
  static const size_t inners[] = {0, 1, 1, 1, 1, 2, 3, 17, 64, 131};
  for (size_t length = 0; length < 140; length += 1 + length / 20) {
    for (size_t i = 0; i < ISB_COUNT_OF(inners); i++)
      check_axis(context, random_size(1, 3), length, inners[i]);
  }
}

TEST_EACH_BACKEND(matmul_sums_floats_in_order_and_int8_exactly) {
  for (size_t i = 0; i < 120; i++)
    check_matmul(context, random_size(0, 10), random_size(0, 40), random_size(0, 70));
  check_matmul(context, 131, 9, 35);
  check_matmul(context, 1, 1025, 70);
  check_matmul(context, 1, 300, 2003);
  for (size_t depth = 1023; depth < 1027; depth++) check_matmul(context, 5, depth, 33);
}

TEST_EACH_BACKEND(dot_and_search_agree_with_a_plain_ranking) {
  for (size_t length = 0; length < 100; length++) check_search(context, random_size(0, 30), length);
  check_search(context, 1500, 1);
}

TEST_EACH_BACKEND(int8_products_stay_exact_at_their_limits) {
  enum { MAX_DEPTH = 131071, LONG = 600001 };
  const int8_t *lowest = memset(test_buffer(LONG), 0x80, LONG);
  int64_t dot;
  int32_t sum;
  CHECK_OK(isobit_dot(context, ISOBIT_INT8, lowest, 1, LONG, lowest, &dot, &test_error));
  CHECK(dot == 16384LL * LONG, "the dot product is %lld", (long long)dot);
  CHECK_OK(isobit_matmul(context, ISOBIT_INT8, lowest, lowest, &sum, 1, MAX_DEPTH, 1, &test_error));
  CHECK(sum == 16384 * MAX_DEPTH, "the sum is %d", sum);
  CHECK_FAILS(
      isobit_matmul(context, ISOBIT_INT8, lowest, lowest, &sum, 1, MAX_DEPTH + 1, 1, &test_error),
      ISOBIT_ERROR_LIMIT, "the limit is 131071");
}

TEST_EACH_BACKEND(a_sum_in_pieces_has_the_bits_of_the_whole) {
  for (size_t count = 48; count < 150; count++) {
    const float *a = sample_floats(count), *b = count % 2 ? sample_floats(count) : NULL;
    const float expected = reference_reduction(a, b, count, 1);
    const size_t cut = 16 * random_size(0, 3);
    float sums[16] = {0}, total;
    CHECK_OK(isobit_accumulate(context, a, b, cut, sums, &test_error));
    CHECK_OK(
        isobit_accumulate(context, a + cut, b ? b + cut : NULL, count - cut, sums, &test_error));
    CHECK_OK(isobit_reduce(context, ISOBIT_REDUCTION_SUM, &(isobit_axis){(size_t[]){16}, 1, 0},
                           sums, &total, &test_error));
    CHECK_SAME(ISOBIT_FLOAT32, &total, &expected, 1);
    test_release_buffers();
  }
}

TEST(no_result_depends_on_threads) {
  for (size_t threads = 2; threads < 8; threads += 5) {
    isobit_thread_pool *pool;
    const isobit_context threaded = with_threads(context, threads, &pool);
    check_broadcast(&threaded, (size_t[]){7, 199, 211});
    check_axis(&threaded, 3001, 97, 1);
    check_axis(&threaded, 2, 500, 301);
    check_matmul(&threaded, 133, 67, 259);
    check_search(&threaded, 3001, 97);
    isobit_thread_pool_destroy(pool);
  }
}

TEST(wrong_arguments_are_refused_by_name) {
  float x[8] = {0}, y[8] = {0};
  const size_t shape[] = {2, 3, 0, 1, 1, 1, 1, 1, 1};
  const isobit_value matrix = {ISOBIT_FLOAT32, x, 2, shape}, pair = {ISOBIT_FLOAT32, x, 1, shape},
                     int8_values = {ISOBIT_INT8, x, 2, shape}, deep = {ISOBIT_FLOAT32, x, 9, shape},
                     row = {ISOBIT_FLOAT32, y, 1, shape + 1};
  const isobit_axis last = {shape, 2, 1}, empty = {shape, 3, 2};
  const isobit_arithmetic add = ISOBIT_ARITHMETIC_ADD;
  isobit_match matches[3];
  isobit_error *e = &test_error;
  CHECK_FAILS(isobit_binary(context, add, &matrix, &pair, y, 6, e), ISOBIT_ERROR_SHAPE,
              "add: the shapes [2,3] and [2]");
  CHECK_FAILS(isobit_binary(context, add, &matrix, &matrix, y, 5, e), ISOBIT_ERROR_SHAPE,
              "5 values");
  CHECK_FAILS(isobit_binary(context, add, &matrix, &int8_values, y, 6, e), ISOBIT_ERROR_TYPE,
              "a is float32 and b is int8");
  CHECK_FAILS(isobit_binary(context, add, &matrix, &deep, y, 0, e), ISOBIT_ERROR_LIMIT,
              "9 dimensions");
  CHECK_FAILS(isobit_binary(context, add, &matrix, &row, y, 6, e), ISOBIT_ERROR_OVERLAP, "overlap");
  CHECK_FAILS(isobit_binary(context, add, &matrix, NULL, y, 6, e), ISOBIT_ERROR_NULL, "an input");
  CHECK_FAILS(isobit_binary(context, 0, &matrix, &matrix, y, 6, e), ISOBIT_ERROR_ARGUMENT,
              "operation is 0");
  CHECK_FAILS(isobit_reduce(context, 5, &last, x, y, e), ISOBIT_ERROR_ARGUMENT, "reduction is 5");
  CHECK_FAILS(isobit_reduce(context, ISOBIT_REDUCTION_SUM, &last, x, x, e), ISOBIT_ERROR_OVERLAP,
              "overlap");
  CHECK_FAILS(isobit_reduce(context, ISOBIT_REDUCTION_MAX, &empty, x, y, e), ISOBIT_ERROR_SHAPE,
              "size 0");
  CHECK_FAILS(isobit_arg_max(context, &empty, x, (int32_t *)y, e), ISOBIT_ERROR_SHAPE, "size 0");
  CHECK_FAILS(isobit_normalize(context, &(isobit_axis){shape, 2, 2}, x, y, e), ISOBIT_ERROR_AXIS,
              "no axis 2");
  CHECK_FAILS(isobit_dot(context, ISOBIT_UINT8, x, 1, 2, x, y, e), ISOBIT_ERROR_TYPE, "are uint8");
  CHECK_FAILS(isobit_matmul(context, ISOBIT_FLOAT32, x, y, y, 2, 2, 2, e), ISOBIT_ERROR_OVERLAP,
              "overlap");
  CHECK_FAILS(isobit_matmul(context, ISOBIT_FLOAT32, x, x, y, SIZE_MAX / 2, 2, 2, e),
              ISOBIT_ERROR_OVERFLOW, "address space");
  CHECK_FAILS(isobit_search(context, ISOBIT_FLOAT32, x, 2, 3, x, matches, 3, e), ISOBIT_ERROR_SHAPE,
              "k is 3, but there are only 2");

  test_heap heap = {.allowed = 0};
  const isobit_context failing_context = context_with_heap(context, &heap);
  CHECK_FAILS(isobit_search(&failing_context, ISOBIT_FLOAT32, x, 2, 3, x, matches, 1, e),
              ISOBIT_ERROR_MEMORY, "memory");
  CHECK_FAILS(isobit_matmul(&failing_context, ISOBIT_FLOAT32, x, x, y, 2, 2, 2, e),
              ISOBIT_ERROR_MEMORY, "memory");
}
