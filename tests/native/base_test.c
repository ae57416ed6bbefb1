#include <string.h>

#include "check.h"
#include "core/base/context.h"
#include "core/base/shape.h"
#include "core/base/text.h"
#include "core/base/types.h"

TEST(text_formats_numbers_and_strings) {
  char buffer[128];
  isb_text text = isb_make_text(buffer, sizeof buffer);
  isb_text_append(&text, "%d %zu %08x %lld %.*s %g %g %g %g%%", -7, (size_t)12, 255U, -5000000000LL,
                  2, "abc", 0.25, -1e-10, 1234.5, 3e38);
  const char *expected = "-7 12 000000ff -5000000000 ab 0.25 -1e-10 1234.5 3e38%";
  CHECK(strcmp(buffer, expected) == 0, "got \"%s\"", buffer);
}

TEST(overflowing_text_is_truncated_and_still_measured) {
  char *buffer = test_buffer(4);
  isb_text text = isb_make_text(buffer, 4);
  isb_text_append(&text, "%s", "abcdef");
  CHECK(strcmp(buffer, "abc") == 0 && text.length == 6, "got \"%s\", %zu", buffer, text.length);
}

static void check_text(const char *actual, const char *expected) {
  CHECK(strcmp(actual, expected) == 0, "got \"%s\", expected \"%s\"", actual, expected);
}

TEST(shapes_and_integer_lists_are_formatted_for_messages) {
  check_text(isb_format_shape(&(isb_shape){0}).text, "[]");
  check_text(isb_format_shape(&(isb_shape){3, {1, 0, 224}}).text, "[1,0,224]");
  check_text(isb_format_integers((int32_t[]){-1, 7}, ISOBIT_INT32, 2).text, "[-1,7]");
  int64_t longest[ISB_MAX_RANK + 1];
  isb_fill(longest, ISB_COUNT_OF(longest), &(int64_t){INT64_MIN}, sizeof *longest);
  const isb_list_text list = isb_format_integers(longest, ISOBIT_INT64, ISB_COUNT_OF(longest));
  check_text(strrchr(list.text, '-'), "-9223372036854775808,...]");
}

TEST(each_integer_type_round_trips_its_range_and_wraps_beyond_it) {
  static const struct {
    isobit_dtype dtype;
    int64_t min, max, stored_for_384;
  } cases[] = {{ISOBIT_INT8, -128, 127, -128},
               {ISOBIT_UINT8, 0, 255, 128},
               {ISOBIT_INT32, INT32_MIN, INT32_MAX, 384},
               {ISOBIT_INT64, INT64_MIN, INT64_MAX, 384},
               {ISOBIT_BOOL, 0, 1, 1}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    const isobit_dtype dtype = cases[i].dtype;
    const isb_dtype_traits *traits = &isb_dtypes[dtype];
    const int64_t values[] = {traits->min, traits->max, 384};
    const int64_t expected[] = {cases[i].min, cases[i].max, cases[i].stored_for_384};
    void *data = test_buffer(3 * traits->size);
    for (size_t k = 3; k-- > 0;) isb_store_integer(data, dtype, k, values[k]);
    for (size_t k = 0; k < 3; k++) {
      const int64_t actual = isb_load_integer(data, dtype, k);
      CHECK(actual == expected[k], "%s element %zu is %lld, expected %lld", traits->name, k,
            (long long)actual, (long long)expected[k]);
    }
  }
}

TEST(a_context_without_its_size_is_refused) {
  const isobit_context unsized = {.backend = ISOBIT_BACKEND_SCALAR};
  isobit_context resolved;
  CHECK_FAILS(isb_context_resolve(&unsized, &resolved, &test_error), ISOBIT_ERROR_ARGUMENT,
              "sizeof(isobit_context)");
}

TEST(a_missing_backend_is_refused_by_name) {
  const isobit_backend missing =
      isobit_backend_available(ISOBIT_BACKEND_NEON) ? ISOBIT_BACKEND_SSE : ISOBIT_BACKEND_NEON;
  const isobit_context requested = {.size = sizeof requested, .backend = missing};
  isobit_context resolved;
  CHECK_FAILS(isb_context_resolve(&requested, &resolved, &test_error), ISOBIT_ERROR_BACKEND,
              isobit_backend_name(missing));
}

enum { MAX_ITEMS = 300 };
typedef struct coverage {
  size_t grain;
  int visits[MAX_ITEMS];
  size_t by_worker[7];
} coverage;

static void count_visits(void *argument, size_t worker, size_t begin, size_t end) {
  coverage *seen = argument;
  CHECK(begin % seen->grain == 0, "a range starts at %zu with grain %zu", begin, seen->grain);
  seen->by_worker[worker] += end - begin;
  for (size_t i = begin; i < end; i++) seen->visits[i]++;
}

// Simulates workers of very different speeds: each finishes before the next one starts.
static void run_sequentially(void *user, isobit_task task, void *argument, size_t count) {
  (void)user;
  for (size_t i = 0; i < count; i++) task(argument, i);
}

static coverage measure_coverage(isobit_context context, size_t threads, size_t count,
                                 size_t grain) {
  context.parallel = (isobit_parallel){run_sequentially, NULL, threads};
  coverage seen = {.grain = grain};
  isb_parallel_for(&context, count, grain, count_visits, &seen);
  return seen;
}

TEST(a_parallel_loop_visits_each_item_once) {
  for (int iteration = 0; iteration < 2000; iteration++) {
    const size_t threads = (size_t)test_random_between(1, 7);
    const size_t count = (size_t)test_random_between(0, MAX_ITEMS);
    const coverage seen =
        measure_coverage(*context, threads, count, (size_t)test_random_between(1, 20));
    for (size_t i = 0; i < MAX_ITEMS; i++) {
      CHECK(seen.visits[i] == (i < count), "item %zu of %zu had %d visits on %zu threads", i, count,
            seen.visits[i], threads);
    }
  }
}

TEST(a_fast_worker_steals_from_a_slow_one) {
  const coverage seen = measure_coverage(*context, 2, MAX_ITEMS, 1);
  CHECK(seen.by_worker[0] > 2 * seen.by_worker[1], "the workers did %zu and %zu", seen.by_worker[0],
        seen.by_worker[1]);
}
