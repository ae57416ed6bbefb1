// The memory limit and the work limit of loading.
#include "support/counted_heap.h"
#include "support/golden_models.h"

enum { MIB = 1 << 20 };

static isobit_model *model;

static isobit_status load_model(const isobit_context *context, const char *path, size_t limit) {
  const isobit_model_options options = {.size = sizeof options, .memory_limit = limit};
  return test_load_model(context, path, &options, &model);
}

static void count_entry(void *user, const isobit_trace_entry *entry) {
  (void)entry;
  ++*(size_t *)user;
}

// The model computes ReduceMax(a[row_count, 1] + b[1024]), whose sum takes 4 KiB a row, and then
// TopK(c[top_count], top_count), whose shape is known only during the run.
static isobit_status run_sum_and_top_k(size_t row_count, size_t top_count, size_t *entry_count) {
  static float values[MIB];
  values[0] = 3;
  const int64_t k = (int64_t)top_count;
  const isobit_value inputs[] = {
      TEST_VALUE(ISOBIT_FLOAT32, values, row_count, 1), TEST_VALUE(ISOBIT_FLOAT32, values, 1024),
      TEST_VALUE(ISOBIT_FLOAT32, values, top_count), TEST_VALUE(ISOBIT_INT64, &k, 1)};
  isobit_session *session = isobit_model_session(model);
  const isobit_status status =
      entry_count ? isobit_session_trace(session, inputs, 4, count_entry, entry_count, &test_error)
                  : isobit_session_run(session, inputs, 4, &test_error);
  if (status != ISOBIT_OK) return status;
  test_check_output(session, 0, TEST_VALUE(ISOBIT_FLOAT32, &(float){6}, 1, 1));
  test_check_output(session, 1, TEST_VALUE(ISOBIT_FLOAT32, values, top_count));
  return status;
}

TEST(inputs_that_fit_the_memory_limit_fit_in_any_order) {
  CHECK_OK(load_model(context, "tests/golden/cases/memory_limit_history.onnx", (size_t)8 * MIB));
  for (int repetition = 0; repetition < 2; repetition++) {
    CHECK_OK(run_sum_and_top_k(1900, 1, NULL));
    CHECK_OK(run_sum_and_top_k(1, 250000, NULL));
    CHECK_FAILS(run_sum_and_top_k(2100, 1, NULL), ISOBIT_ERROR_LIMIT, "the limit is 8388608");
    CHECK_FAILS(run_sum_and_top_k(1, MIB, NULL), ISOBIT_ERROR_LIMIT, "the limit is 8388608");
  }
  isobit_model_destroy(model);
}

TEST(a_trace_that_must_free_memory_reports_each_tensor_once) {
  CHECK_OK(load_model(context, "tests/golden/cases/memory_limit_history.onnx", (size_t)8 * MIB));
  CHECK_OK(run_sum_and_top_k(1900, 1, NULL));
  size_t entry_count = 0;
  CHECK_OK(run_sum_and_top_k(1, 250000, &entry_count));
  CHECK(entry_count == 4, "the trace has %zu entries, expected 4", entry_count);
  isobit_model_destroy(model);
}

// The model's largest tensor has 1 MiB for each index.
TEST(a_larger_arena_is_allocated_after_the_old_one_is_freed) {
  static const float row[MIB / 4];
  static const int64_t indices[16];
  test_heap heap = {.allowed = SIZE_MAX};
  const isobit_context counted = context_with_heap(context, &heap);
  CHECK_OK(load_model(&counted, "tests/golden/cases/wasm_growth.onnx", 0));
  heap.peak = heap.held;
  for (size_t count = 10; count <= ISB_COUNT_OF(indices); count += 3) {
    const isobit_value inputs[] = {TEST_VALUE(ISOBIT_FLOAT32, row, 1, 1),
                                   TEST_VALUE(ISOBIT_INT64, indices, count),
                                   TEST_VALUE(ISOBIT_FLOAT32, row, MIB / 4)};
    CHECK_OK(isobit_session_run(isobit_model_session(model), inputs, 3, &test_error));
    CHECK(heap.peak >= count * MIB && heap.peak < (count + 4) * MIB,
          "the peak is %zu bytes for a tensor of %zu MiB", heap.peak, count);
  }
  isobit_model_destroy(model);
}

TEST(a_trimmed_session_holds_no_arena_and_runs_again) {
  test_heap heap = {.allowed = SIZE_MAX};
  const isobit_context counted = context_with_heap(context, &heap);
  CHECK_OK(load_model(&counted, "tests/golden/cases/memory_limit_history.onnx", 0));
  for (int repetition = 0; repetition < 2; repetition++) {
    CHECK_OK(run_sum_and_top_k(1900, 1, NULL));
    isobit_session_trim(isobit_model_session(model));
    CHECK(heap.held < MIB, "%zu bytes are held", heap.held);
    CHECK(!isobit_session_output(isobit_model_session(model), 0), "an output is left");
  }
  isobit_model_destroy(model);
}

// Each of the 500 nodes compares 20,000 * 19,999 / 2 pairs of boxes, which would take minutes.
TEST(constant_nodes_past_the_folding_limit_are_counted_as_operations) {
  CHECK_OK(load_model(context, "tests/golden/cases/nms_at_load.onnx", 0));
  const uint64_t operations = isobit_model_describe(model)->operations;
  CHECK(operations >= UINT64_C(500) * 20000 * 19999 / 2, "operations is %llu",
        (unsigned long long)operations);
  isobit_model_destroy(model);
}
