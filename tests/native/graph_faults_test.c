// Graphs that are legal but unusual. tools/litert/make_graph_cases.py writes the files.
#include <stdlib.h>
#include <string.h>

#include "isobit/parity.h"
#include "support/counted_heap.h"
#include "support/golden_models.h"

static isobit_model *model;

static isobit_status load(const isobit_context *context, const char *name,
                          isobit_model_options options) {
  return test_load_case(context, name, options, &model);
}

// Runs the model on one list of two int32, and checks its output at `index`.
static void check_pair(size_t index, int32_t first, int32_t second) {
  isobit_session *session = isobit_model_session(model);
  static const int32_t x[] = {3, 4};
  const int32_t y[] = {first, second};
  CHECK_OK(isobit_session_run(session, &TEST_VALUE(ISOBIT_INT32, x, 2), 1, &test_error));
  test_check_output(session, index, TEST_VALUE(ISOBIT_INT32, y, 2));
}

static void append_layer_name(void *user, const isobit_trace_entry *entry) {
  if (user) strcat(strcat(user, entry->layer->name), " ");
}

TEST(each_signature_is_listed_and_can_be_loaded_by_name) {
  CHECK_OK(load(context, "two_signatures", (isobit_model_options){0}));
  const isobit_model_info *info = isobit_model_describe(model);
  CHECK(info->signature_count == 2 && strcmp(info->signatures[0], "encode") == 0 &&
            strcmp(info->signatures[1], "decode") == 0 && strcmp(info->signature, "decode") == 0,
        "%zu signatures, and \"%s\" is loaded", info->signature_count, info->signature);
  check_pair(0, -3, -4);
  isobit_model_destroy(model);

  CHECK_OK(load(context, "two_signatures", (isobit_model_options){.signature = "encode"}));
  size_t index;
  CHECK_OK(isobit_model_find_input(model, "frames", &index, &test_error));
  check_pair(0, 6, 8);
  isobit_model_destroy(model);
  CHECK_FAILS(load(context, "two_signatures", (isobit_model_options){.signature = "embed"}),
              ISOBIT_ERROR_ARGUMENT, "named \"embed\"; it has \"encode\", \"decode\"");
}

TEST(inner_outputs_leave_out_an_unsupported_operator_after_them) {
  CHECK_FAILS(load(context, "custom_tail", (isobit_model_options){0}), ISOBIT_ERROR_UNSUPPORTED,
              "MyOwnOperator");
  static const char *const names[] = {"doubled", "negated", "x", "absent"};
  CHECK_OK(
      load(context, "custom_tail", (isobit_model_options){.outputs = names, .output_count = 3}));
  check_pair(0, -6, -8);
  check_pair(1, -3, -4);
  check_pair(2, 3, 4);
  char seen[64] = "";
  CHECK_OK(test_trace_model(model, (int32_t[]){3, 4}, append_layer_name, seen));
  CHECK(strcmp(seen, "NEG ADD ") == 0, "the trace is %s", seen);
  isobit_model_destroy(model);
  CHECK_FAILS(
      load(context, "custom_tail", (isobit_model_options){.outputs = names, .output_count = 4}),
      ISOBIT_ERROR_ARGUMENT, "\"absent\"");
}

static isobit_status load_within(const isobit_context *context, const char *path, size_t limit) {
  const isobit_model_options options = {.size = sizeof options, .memory_limit = limit};
  return test_load_model(context, path, &options, &model);
}

static void check_requirement_is_exact(const isobit_context *context, const char *path) {
  CHECK_FAILS(load_within(context, path, 1), ISOBIT_ERROR_LIMIT, "at least ");
  const size_t required =
      strtoul(strstr(test_error.message, "at least ") + strlen("at least "), NULL, 10);
  CHECK_FAILS(load_within(context, path, required - 1), ISOBIT_ERROR_LIMIT, "at least ");
  CHECK_OK(load_within(context, path, 0));
  const size_t total = isobit_model_describe(model)->total_memory;
  CHECK(total == required, "%s holds %zu bytes, but asked for %zu", path, total, required);
  isobit_model_destroy(model);

  CHECK_OK(load_within(context, path, total));
  const isobit_tensor_info *info = isobit_model_input(model, 0);
  const isobit_value zeros = {info->dtype,
                              test_buffer(info->count * isobit_dtype_size(info->dtype)), info->rank,
                              info->shape};
  isobit_session *session = isobit_model_session(model);
  CHECK_OK(isobit_session_run(session, &zeros, 1, &test_error));
  CHECK_OK(isobit_session_trace(session, &zeros, 1, append_layer_name, NULL, &test_error));
  isobit_model_destroy(model);
}

TEST(the_limit_error_states_a_requirement_that_suffices_to_run_and_trace) {
  check_requirement_is_exact(context, "models/fashion/model.tflite");
  check_requirement_is_exact(context, "tests/golden/cases/fusable.tflite");
  check_requirement_is_exact(context, "tests/golden/cases/shape_of_a_large_constant.tflite");
  check_requirement_is_exact(context, "tests/golden/cases/output_listed_300_times.tflite");
}

TEST(an_output_counts_against_the_limit_each_time_it_is_listed) {
  CHECK_FAILS(
      load(context, "output_listed_300_times", (isobit_model_options){.memory_limit = 299000000}),
      ISOBIT_ERROR_LIMIT, "at least 300");
}

static void check_unused_failure(const isobit_context *context, int32_t k, const char *trace) {
  static const int32_t x[] = {3, 4}, negated[] = {-3, -4};
  const isobit_input inputs[] = {{ISOBIT_INT32, x, 2}, {ISOBIT_INT32, &k, 1}};
  int32_t y[2];
  const isobit_output output = {ISOBIT_INT32, y, 2};
  CHECK_OK(isobit_model_run(model, inputs, 2, &output, 1, &test_error));
  test_check_output(isobit_model_session(model), 0, TEST_VALUE(ISOBIT_INT32, negated, 2));
  char seen[64] = "";
  const isobit_value values[] = {test_wrap_input(model, 0, x), test_wrap_input(model, 1, &k)};
  CHECK_OK(isobit_session_trace(isobit_model_session(model), values, 2, append_layer_name, seen,
                                &test_error));
  test_check_output(isobit_model_session(model), 0, TEST_VALUE(ISOBIT_INT32, negated, 2));
  CHECK(strcmp(seen, trace) == 0, "with %d the trace is %s", k, seen);

  const isobit_record_options options = {.size = sizeof options};
  isobit_record *record;
  CHECK_OK(test_record_model(context, "tests/golden/cases/unused_failures.tflite", &options, values,
                             2, &record));
  char recorded[64] = "";
  for (size_t i = 0; isobit_record_entry_at(record, i); i++) {
    const isobit_record_entry *entry = isobit_record_entry_at(record, i);
    if (entry->kind == ISOBIT_ENTRY_OPERATOR) strcat(strcat(recorded, entry->name), " ");
  }
  isobit_record_destroy(record);
  CHECK(strcmp(recorded, trace) == 0, "with %d the record has %s", k, recorded);
}

TEST(an_invalid_value_in_a_dead_node_fails_no_run_trace_or_record) {
  model = test_case_model(context, "unused_failures", 1);
  check_unused_failure(context, 99, "DIV NEG ");
  check_unused_failure(context, 0, "GATHER NEG NEG ");
  check_unused_failure(context, 1, "GATHER NEG DIV NEG ");
  isobit_model_destroy(model);
}

TEST(the_shape_of_a_large_constant_is_known_at_load_under_a_small_limit) {
  CHECK_OK(
      load(context, "shape_of_a_large_constant", (isobit_model_options){.memory_limit = 1 << 20}));
  const isobit_tensor_info *output = isobit_model_output(model, 0);
  CHECK(output->rank == 2 && output->shape[0] == 256 && output->shape[1] == 512,
        "rank %zu, count %zu", output->rank, output->count);
  isobit_model_destroy(model);
}

TEST(a_batch_changes_no_fixed_input) {
  model = test_case_model(context, "fixed_inputs", 4);
  static const int32_t x[] = {1, 2, 3, 4}, doubled[] = {2, 4, 6, 8};
  const isobit_value inputs[] = {TEST_VALUE(ISOBIT_INT32, x, 1, 4), TEST_VALUE(ISOBIT_INT32, x, 4)};
  CHECK(isobit_model_input(model, 0)->count == 4, "the first input took the batch");
  CHECK_OK(isobit_session_run(isobit_model_session(model), inputs, 2, &test_error));
  test_check_output(isobit_model_session(model), 0, TEST_VALUE(ISOBIT_INT32, doubled, 1, 4));
  isobit_model_destroy(model);
  CHECK_FAILS(load(context, "fixed_inputs", (isobit_model_options){.batch = 3}), ISOBIT_ERROR_SHAPE,
              "batch size is fixed");
}

TEST(the_stored_shape_of_an_inner_tensor_is_ignored) {
  model = test_case_model(context, "huge_stored_shape", 1);
  check_pair(0, -6, -8);
  isobit_model_destroy(model);
}

// Two of the files leave a square of weights to be appended.
enum { SIDE = 1024, WEIGHTS_SIZE = SIDE * SIDE, PICKED = 77 };

typedef struct watched_file {
  const int8_t *bytes, *weights;
  size_t size, reads, largest_read;
  size_t failing_read;  // Counted from 1.
} watched_file;

static watched_file append_weights(const char *path) {
  size_t size;
  const void *start = test_read_file(path, &size);
  CHECK(start, "cannot read %s", path);
  int8_t *bytes = memcpy(test_buffer(size + WEIGHTS_SIZE), start, size);
  for (size_t i = 0; i < WEIGHTS_SIZE; i++)
    bytes[size + i] = (int8_t)test_random_between(-120, 120);
  return (watched_file){.bytes = bytes, .weights = bytes + size, .size = size + WEIGHTS_SIZE};
}

static bool read_watched(void *user, size_t offset, void *buffer, size_t size) {
  watched_file *file = user;
  CHECK(offset <= file->size && size <= file->size - offset, "read %zu bytes at %zu", size, offset);
  if (size > file->largest_read) file->largest_read = size;
  if (++file->reads == file->failing_read) return false;
  memcpy(buffer, file->bytes + offset, size);
  return true;
}

static isobit_status read_model(const isobit_context *context, test_heap *heap,
                                watched_file *file) {
  *heap = (test_heap){.allowed = SIZE_MAX};
  const isobit_context counted = context_with_heap(context, heap);
  file->reads = 0;
  return isobit_model_read(&counted, &(isobit_source){read_watched, file, file->size}, NULL, &model,
                           &test_error);
}

static const int8_t one_hot[SIDE] = {[PICKED] = 1};

// For `one_hot`, a dense layer gives one weight of each of its channels.
static void check_picked(size_t index, const int8_t *first, size_t step, int zero_point) {
  int8_t expected[SIDE];
  for (size_t i = 0; i < SIDE; i++) expected[i] = (int8_t)(first[i * step] + zero_point);
  isobit_session *session = isobit_model_session(model);
  CHECK_OK(isobit_session_run(session, &TEST_VALUE(ISOBIT_INT8, one_hot, 1, SIDE), 1, &test_error));
  test_check_output(session, index, TEST_VALUE(ISOBIT_INT8, expected, 1, SIDE));
}

static void check_about_one_copy(size_t size) {
  CHECK(size > WEIGHTS_SIZE && size < WEIGHTS_SIZE * 5 / 4, "%zu bytes for weights of %d", size,
        WEIGHTS_SIZE);
}

TEST_EACH_BACKEND(weights_that_three_nodes_use_are_read_in_pieces_and_held_once) {
  watched_file file = append_weights("tests/golden/cases/weights_used_three_times.tflite");
  test_heap heap;
  CHECK_OK(read_model(context, &heap, &file));
  CHECK(file.largest_read <= WEIGHTS_SIZE / 16, "read %zu bytes at once", file.largest_read);
  for (int i = 0; i < 3; i++) check_picked((size_t)i, file.weights + PICKED, SIDE, i);
  check_about_one_copy(heap.peak);
  check_about_one_copy(isobit_model_describe(model)->total_memory);
  isobit_model_destroy(model);
}

static void copy_transposed(void *user, const isobit_trace_entry *entry) {
  if (entry->layer->index == 0 && entry->size == WEIGHTS_SIZE)
    memcpy(user, entry->data, entry->size);
}

TEST_EACH_BACKEND(transposed_weights_are_held_once_and_traced_under_that_limit) {
  watched_file file = append_weights("tests/golden/cases/transposed_weights.tflite");
  test_heap heap;
  CHECK_OK(read_model(context, &heap, &file));
  check_about_one_copy(heap.held);
  const isobit_model_options options = {.size = sizeof options,
                                        .memory_limit = isobit_model_describe(model)->total_memory};
  check_about_one_copy(options.memory_limit);
  isobit_model_destroy(model);

  CHECK_OK(isobit_model_load(context, file.bytes, file.size, &options, &model, &test_error));
  check_picked(0, file.weights + (size_t)PICKED * SIDE, 1, 0);
  int8_t *traced = test_buffer(WEIGHTS_SIZE);
  CHECK_OK(test_trace_model(model, one_hot, copy_transposed, traced));
  for (size_t i = 0; i < WEIGHTS_SIZE; i++) {
    const int8_t expected = file.weights[i % SIDE * SIDE + i / SIDE];
    CHECK(traced[i] == expected, "element %zu is %d, not %d", i, traced[i], expected);
  }
  isobit_model_destroy(model);
}

static void check_each_failing_read(const isobit_context *context, watched_file file) {
  test_heap heap;
  CHECK_OK(read_model(context, &heap, &file));
  isobit_model_destroy(model);
  const size_t reads = file.reads, step = TEST_SLOW_BUILD ? 1 + reads / 4 : 1;
  for (file.failing_read = 1; file.failing_read <= reads; file.failing_read += step) {
    CHECK_FAILS(read_model(context, &heap, &file), ISOBIT_ERROR_FORMAT, "could not be read");
    CHECK(heap.held == 0, "failing read %zu leaks %zu bytes", file.failing_read, heap.held);
  }
}

TEST(a_read_that_fails_at_any_point_is_reported_and_leaks_nothing) {
  watched_file bundled = {0};
  bundled.bytes = test_read_file("models/fashion/model.tflite", &bundled.size);
  check_each_failing_read(context, bundled);
  check_each_failing_read(context, append_weights("tests/golden/cases/transposed_weights.tflite"));
}
