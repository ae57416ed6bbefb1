// Batch invariance. The oracle is the standard's definition, applied to each unpadded row alone.
// tools/onnx/make_onnx_seeds.py writes the models, which are seeds of the fuzzer too.
#include <stdio.h>
#include <string.h>

#include "support/counted_heap.h"
#include "support/golden_models.h"

enum { CHANNELS = 2, INPUT_COUNT = 4, KIB = 1 << 10 };

typedef struct batch {
  size_t shape[3];
  int64_t *ids;  // Also the attention mask, as token 0 pads.
  const float *state;
} batch;

static isobit_model *load_model(const isobit_context *context, const char *name,
                                isobit_batch_invariance mode, size_t memory_limit) {
  char path[100];
  snprintf(path, sizeof path, "tests/fuzz/seeds/onnx/batch_%s.onnx", name);
  const isobit_model_options options = {
      .size = sizeof options, .batch_invariance = mode, .memory_limit = memory_limit};
  isobit_model *model;
  CHECK_OK(test_load_model(context, path, &options, &model));
  return model;
}

static size_t get_unpadded_length(size_t row, size_t length) { return length - row % length; }

static batch make_batch(size_t row_count, size_t length) {
  int64_t *ids = test_buffer(row_count * length * sizeof *ids);
  float *state = test_buffer(row_count * length * CHANNELS * sizeof *state);
  for (size_t i = 0; i < row_count * length; i++)
    ids[i] = i % length < get_unpadded_length(i / length, length) ? test_random_between(1, 3) : 0;
  for (size_t i = 0; i < row_count * length * CHANNELS; i++)
    state[i] = (float)test_random_between(-999, 999) / 512;
  return (batch){{row_count, length, CHANNELS}, ids, state};
}

static void count_entry(void *user, const isobit_trace_entry *entry) {
  *(size_t *)user += strcmp(entry->tensor->name, "y") == 0;
}

// With `output_count`, traces the batch and counts the entries of the output.
static isobit_status run_batch(isobit_model *model, batch rows, size_t *output_count) {
  static const uint8_t flag = 0;
  const isobit_value inputs[INPUT_COUNT] = {{ISOBIT_INT64, rows.ids, 2, rows.shape},
                                            {ISOBIT_INT64, rows.ids, 2, rows.shape},
                                            {ISOBIT_FLOAT32, rows.state, 3, rows.shape},
                                            {ISOBIT_BOOL, &flag, 0, NULL}};
  isobit_session *session = isobit_model_session(model);
  return output_count ? isobit_session_trace(session, inputs, INPUT_COUNT, count_entry,
                                             output_count, &test_error)
                      : isobit_session_run(session, inputs, INPUT_COUNT, &test_error);
}

static const isobit_value *get_output(isobit_model *model) {
  return isobit_session_output(isobit_model_session(model), 0);
}

static void check_rows(const isobit_context *context, const char *name, batch rows,
                       const float *actual) {
  isobit_model *standard = load_model(context, name, ISOBIT_BATCH_INVARIANCE_OFF, 0);
  for (size_t row = 0; row < rows.shape[0]; row++) {
    const size_t offset = row * rows.shape[1], length = get_unpadded_length(row, rows.shape[1]);
    const batch alone = {{1, length, CHANNELS}, rows.ids + offset, rows.state + offset * CHANNELS};
    CHECK_OK(run_batch(standard, alone, NULL));
    const isobit_value *expected = get_output(standard);
    CHECK(memcmp(actual + offset * CHANNELS, expected->data, test_value_size(expected)) == 0,
          "%s: row %zu differs from that row alone", name, row);
  }
  isobit_model_destroy(standard);
}

TEST_EACH_BACKEND(each_row_has_the_bits_that_it_has_alone_in_runs_and_traces) {
  static const char *const names[] = {"independent", "branch"};
  const batch rows = make_batch(5, 37);
  for (size_t i = 0; i < ISB_COUNT_OF(names); i++) {
    isobit_model *model = load_model(context, names[i], ISOBIT_BATCH_INVARIANCE_AUTO, 0);
    CHECK_OK(run_batch(model, rows, NULL));
    check_rows(context, names[i], rows, get_output(model)->data);
    size_t output_count = 0;
    CHECK_OK(run_batch(model, rows, &output_count));
    CHECK(output_count == 5, "%s: the trace has %zu rows, expected 5", names[i], output_count);
    check_rows(context, names[i], rows, get_output(model)->data);
    isobit_model_destroy(model);
  }
}

// The slice keeps 4 rows, so it mixes rows only in a larger batch.
TEST(a_batch_whose_rows_are_mixed_keeps_the_standard_definition) {
  static const char *const names[] = {"normalized", "sliced"};
  const batch rows = make_batch(5, 7);
  for (size_t i = 0; i < ISB_COUNT_OF(names); i++) {
    isobit_model *model = load_model(context, names[i], ISOBIT_BATCH_INVARIANCE_AUTO, 0),
                 *standard = load_model(context, names[i], ISOBIT_BATCH_INVARIANCE_OFF, 0);
    CHECK_OK(run_batch(model, rows, NULL));
    CHECK_OK(run_batch(standard, rows, NULL));
    test_check_output(isobit_model_session(model), 0, *get_output(standard));
    isobit_model_destroy(model);
    isobit_model_destroy(standard);
  }
}

// Bisects the memory limit of a trace to within 16 KiB, with a fresh session for each.
static size_t find_min_limit(const isobit_context *context, batch rows) {
  size_t low = (size_t)256 * KIB, high = (size_t)2048 * KIB, output_count = 0;
  while (high - low > (size_t)16 * KIB) {
    const size_t limit = (low + high) / 2;
    isobit_model *model = load_model(context, "independent", ISOBIT_BATCH_INVARIANCE_AUTO, limit);
    *(run_batch(model, rows, &output_count) == ISOBIT_OK ? &high : &low) = limit;
    isobit_model_destroy(model);
  }
  return high;
}

TEST(a_batch_that_fits_a_fresh_session_fits_after_a_long_row) {
  const batch rows = make_batch(64, 1024), long_row = make_batch(1, 8192);
  isobit_model *model = load_model(context, "independent", ISOBIT_BATCH_INVARIANCE_AUTO,
                                   find_min_limit(context, rows));
  CHECK_OK(run_batch(model, long_row, NULL));
  size_t output_count = 0;
  CHECK_OK(run_batch(model, rows, &output_count));
  CHECK(output_count == 64, "the trace has %zu rows, expected 64", output_count);
  check_rows(context, "independent", rows, get_output(model)->data);
  isobit_model_destroy(model);
}

// The second run has longer rows than the first, so that the arena must grow. The limit then makes
// a row's run free its working memory, while later rows still need the staged output.
TEST(a_fed_back_output_survives_a_retry) {
  const batch rows = make_batch(8, 1024);
  const size_t size = rows.shape[0] * rows.shape[1] * CHANNELS * sizeof(float);
  size_t success_count = 0;
  for (size_t limit = (size_t)256 * KIB; limit < (size_t)768 * KIB; limit += (size_t)16 * KIB) {
    isobit_model *model = load_model(context, "independent", ISOBIT_BATCH_INVARIANCE_AUTO, limit);
    batch fed_back = make_batch(2, 4096), copy = fed_back;
    if (run_batch(model, rows, &(size_t){0}) == ISOBIT_OK) {
      fed_back.state = get_output(model)->data;
      copy.state = memcpy(test_buffer(size), fed_back.state, size);
      if (run_batch(model, fed_back, NULL) == ISOBIT_OK) {
        check_rows(context, "independent", copy, get_output(model)->data);
        success_count++;
      }
    }
    isobit_model_destroy(model);
  }
  CHECK(success_count > 0, "no limit below 768 KiB sufficed");
}

// Without memory for its analysis, a batch must fail rather than keep the standard's definition.
TEST(a_batch_has_the_same_rows_or_fails_when_an_allocation_does) {
  const batch rows = make_batch(3, 9);
  isobit_status status = ISOBIT_ERROR_MEMORY;
  for (size_t allowed = 0; status != ISOBIT_OK; allowed++) {
    test_heap heap = {.allowed = SIZE_MAX};
    const isobit_context counted = context_with_heap(context, &heap);
    isobit_model *model = load_model(&counted, "independent", ISOBIT_BATCH_INVARIANCE_AUTO, 0);
    heap.allowed = heap.allocated + allowed;
    status = run_batch(model, rows, NULL);
    CHECK(status == ISOBIT_OK || status == ISOBIT_ERROR_MEMORY, "%s", test_error.message);
    if (status == ISOBIT_OK) check_rows(context, "independent", rows, get_output(model)->data);
    isobit_model_destroy(model);
    CHECK(heap.held == 0, "%zu bytes leak after %zu allocations", heap.held, allowed);
  }
}
