// Bad files, unsupported models, wrong buffers and limits each get a clear error.
#include <stdlib.h>
#include <string.h>

#include "core/formats/tflite/reader.h"
#include "support/golden_models.h"

#define CASES "tests/golden/cases/"
#define BUNDLED "models/fashion/model.tflite"

static isobit_model *model;

static isobit_status load_bytes(const void *bytes, size_t size) {
  return isobit_model_load(NULL, bytes, size, NULL, &model, &test_error);
}

static isobit_status load_text(const char *text) { return load_bytes(text, strlen(text)); }

static isobit_status load(const char *path) { return test_load_model(NULL, path, NULL, &model); }

static void check_message_has(const char *part) {
  CHECK(strstr(test_error.message, part), "\"%s\" lacks \"%s\"", test_error.message, part);
}

TEST(a_non_model_file_is_identified) {
  CHECK_FAILS(load_text("\n<!DOCTYPE html><title>404</title>"), ISOBIT_ERROR_FORMAT, "HTML");
  CHECK_FAILS(load_text("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"),
              ISOBIT_ERROR_FORMAT, "Git LFS pointer");
  CHECK_FAILS(load_text("PK\3\4 and so on"), ISOBIT_ERROR_FORMAT, "zip archive");
  CHECK_FAILS(load_text("something else"), ISOBIT_ERROR_FORMAT, "not a TensorFlow Lite model");
  CHECK_FAILS(load_bytes(NULL, 0), ISOBIT_ERROR_FORMAT, "empty");
}

TEST(a_file_truncated_at_any_length_is_refused) {
  size_t size;
  const char *file = test_read_file("tests/golden/layers/dw_3x3/model.tflite", &size);
  char *end = (char *)test_buffer(size) + size;
  for (size_t length = 1; length < size; length++) {
    CHECK_FAILS(load_bytes(memcpy(end - length, file, length), length), ISOBIT_ERROR_FORMAT,
                "truncated");
  }
}

TEST(an_inconsistent_model_is_refused_with_the_cause) {
  CHECK_FAILS(load(CASES "negative_scale.tflite"), ISOBIT_ERROR_FORMAT, "has a scale of -1");
  CHECK_FAILS(load(CASES "bad_zero_point.tflite"), ISOBIT_ERROR_FORMAT,
              "zero point outside its type: 128 is not in [-128, 127]");
  CHECK_FAILS(load(CASES "short_weights.tflite"), ISOBIT_ERROR_FORMAT, "does not fit its shape");
  CHECK_FAILS(load(CASES "cycle.tflite"), ISOBIT_ERROR_FORMAT, "has no value yet");
  CHECK_FAILS(
      load(CASES "mismatched_shapes.tflite"), ISOBIT_ERROR_FORMAT,
      "operator 0 (ADD): the shapes do not broadcast: dimensions 2 and 3 must be equal or 1");
  check_message_has("int32[2], int32[3]");
}

TEST(an_invalid_operand_is_reported_with_its_value) {
  CHECK(load(CASES "wide_mirror.tflite") != ISOBIT_OK, "it loaded");
  check_message_has("(MIRROR_PAD): reflect padding 3 on axis 0 exceeds the maximum 2");
  CHECK(load(CASES "endless_range.tflite") != ISOBIT_OK, "it loaded");
  check_message_has(
      "(RANGE): delta (0) must be non-zero and have the sign of limit - start (5 - 0)");
  CHECK(load(CASES "top_4_of_3.tflite") != ISOBIT_OK, "it loaded");
  check_message_has("(TOPK_V2): k is 4, but must be between 0 and the axis size 3");
}

TEST(corrupt_detector_options_are_refused_or_harmless) {
  size_t size, start = 0, error_count = 0;
  uint8_t *file = test_read_file(CASES "detector.tflite", &size);
  CHECK_OK(load_bytes(file, size));
  isobit_model_destroy(model);
  while (memcmp(file + start, "max_", 4) != 0) start++;
  const size_t end = start + file[start - 4];  // The map starts with a key, after its length.
  for (size_t bit = 8 * start; bit < 8 * end; bit++) {
    file[bit / 8] ^= 1 << bit % 8;
    const isobit_status status = load_bytes(file, size);
    file[bit / 8] ^= 1 << bit % 8;
    if (status == ISOBIT_OK) isobit_model_destroy(model);
    error_count += status != ISOBIT_OK;
    CHECK(status == ISOBIT_OK || status == ISOBIT_ERROR_FORMAT || status == ISOBIT_ERROR_LIMIT,
          "bit %zu: %s", bit, test_error.message);
  }
  CHECK(error_count > 4 * (end - start), "only %zu changes were refused", error_count);
}

TEST(a_16x8_model_is_refused_with_conversion_advice) {
  CHECK_FAILS(load("tests/golden/layers/unsupported/int16_conv.tflite"), ISOBIT_ERROR_UNSUPPORTED,
              "a 16x8 model");
  check_message_has("(CONV_2D)");
  check_message_has("convert the model with full integer quantization");
}

TEST(an_unsupported_error_gives_the_reason_and_a_workaround) {
  static const struct {
    const char *name, *reason, *advice;
  } cases[] = {
      {"int4_weights", "(FULLY_CONNECTED): weights of fewer than 8 bits", "with 8-bit weights"},
      {"int16_samples", "(CAST): int16 tensors", "float32 or int32"},
      {"vocabulary", "(HASHTABLE_FIND): strings and tables", "token ids"},
      {"string_gather", "(GATHER): strings", "token ids"},
      {"tensorflow_operator", "(FlexErf): TensorFlow's own operators", "without SELECT_TF_OPS"}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    CHECK_FAILS(test_load_case(context, cases[i].name, (isobit_model_options){0}, &model),
                ISOBIT_ERROR_UNSUPPORTED, cases[i].reason);
    check_message_has(cases[i].advice);
  }
}

TEST(one_error_lists_every_unsupported_node) {
  CHECK_FAILS(load(CASES "many_unsupported.tflite"), ISOBIT_ERROR_UNSUPPORTED,
              "operator 0 (CONV_3D)");
  check_message_has("operator 2 (MyOwnOperator): custom");
  check_message_has("operator 3 (CONV_3D)");
  check_message_has("operator 4 (HASHTABLE)");
}

TEST(an_unsupported_model_can_be_described_but_not_run) {
  const isobit_model_options options = {.size = sizeof options, .allow_unsupported = true};
  CHECK_OK(test_load_model(context, CASES "many_unsupported.tflite", &options, &model));
  const isobit_model_info *info = isobit_model_describe(model);
  CHECK(!info->supported && info->layer_count == 6, "%zu layers", info->layer_count);
  for (size_t i = 0; i < info->layer_count; i++) {
    const isobit_layer_info *layer = isobit_model_layer(model, i);
    CHECK((layer->refusal == NULL) == (i == 1 || i == 5), "layer %zu, %s", i, layer->name);
  }
  CHECK_FAILS(isobit_model_run(model, NULL, 0, NULL, 0, &test_error), ISOBIT_ERROR_UNSUPPORTED,
              "HASHTABLE");
  isobit_model_destroy(model);
}

static isobit_status run(isobit_input input, size_t input_count, isobit_output output) {
  return isobit_model_run(model, &input, input_count, &output, 1, &test_error);
}

TEST(a_wrong_buffer_is_named_and_nothing_is_written) {
  model = test_case_model(context, "per_channel_dense", 1);
  int8_t x[2] = {1, 2}, y[2] = {77, 77};
  const isobit_input input = {ISOBIT_INT8, x, 1};
  const isobit_output output = {ISOBIT_INT8, y, 2};
  CHECK_FAILS(run((isobit_input){ISOBIT_UINT8, x, 1}, 1, output), ISOBIT_ERROR_TYPE,
              "input 0 (x) must be int8, not uint8");
  CHECK_FAILS(run((isobit_input){ISOBIT_INT8, x, 2}, 1, output), ISOBIT_ERROR_SHAPE, "not 2");
  CHECK_FAILS(run((isobit_input){ISOBIT_INT8, NULL, 1}, 1, output), ISOBIT_ERROR_NULL, "input 0");
  CHECK_FAILS(run(input, 0, output), ISOBIT_ERROR_SHAPE, "has 1 input, but was given 0");
  CHECK_FAILS(run(input, 1, (isobit_output){ISOBIT_INT8, y, 1}), ISOBIT_ERROR_SHAPE, "output 0");
  CHECK_FAILS(isobit_model_run(NULL, &input, 1, &output, 1, &test_error), ISOBIT_ERROR_NULL,
              "model");
  CHECK(y[0] == 77 && y[1] == 77, "the output became %d, %d", y[0], y[1]);
  isobit_model_destroy(model);
}

TEST(bad_options_are_refused) {
  isobit_model_options options = {.size = sizeof options, .batch = 2};
  CHECK_FAILS(test_load_model(context, BUNDLED, &options, &model), ISOBIT_ERROR_SHAPE,
              "batch size is fixed");
  options = (isobit_model_options){.size = sizeof options, .reference = (isobit_reference)9};
  CHECK_FAILS(test_load_model(context, BUNDLED, &options, &model), ISOBIT_ERROR_ARGUMENT, "tf2.19");
}

typedef struct allocation_counter {
  size_t calls, live, bytes, failing_call;
} allocation_counter;

static void *allocate(void *user, size_t size) {
  allocation_counter *counter = user;
  if (++counter->calls == counter->failing_call) return NULL;
  counter->live++;
  counter->bytes += size;
  return malloc(size);
}

static void release(void *user, void *memory) {
  ((allocation_counter *)user)->live--;
  free(memory);
}

static isobit_status load_counted(allocation_counter *counter, const char *path, size_t batch,
                                  size_t limit) {
  const isobit_context context = {.size = sizeof context,
                                  .allocator = {allocate, release, counter}};
  const isobit_model_options options = {
      .size = sizeof options, .batch = batch, .memory_limit = limit};
  return test_load_model(&context, path, &options, &model);
}

static void check_limit(const char *path, size_t batch, size_t limit, const char *message_part) {
  allocation_counter counter = {0};
  CHECK_FAILS(load_counted(&counter, path, batch, limit), ISOBIT_ERROR_LIMIT, message_part);
  CHECK(counter.bytes < 100000 && counter.live == 0, "%s: took %zu bytes, and kept %zu blocks",
        path, counter.bytes, counter.live);
}

TEST(a_model_past_a_limit_is_refused_before_allocating) {
  check_limit(CASES "rank_9.tflite", 1, 0, "9 dimensions, and the limit is 8");
  check_limit(CASES "huge_tensor.tflite", 1, 0, "limit of 2 GiB");
  check_limit(CASES "endless_pool.tflite", 1, 0, "2^42 operations");
  check_limit(CASES "per_channel_dense.tflite", 500000000, 0, "raise the memory limit");
  check_limit(CASES "per_channel_dense.tflite", SIZE_MAX, 0, "limit of 2 GiB");
}

TEST(too_many_operators_are_refused_before_they_are_read) {
  const uint32_t count = ISB_MAX_NODES + 1;
  size_t size;
  const void *small = test_read_file(CASES "per_channel_dense.tflite", &size);
  uint8_t *bytes = memcpy(test_buffer(size + 4 * (size_t)count), small, size);
  isb_file file = {.source = isb_make_memory_source(bytes, size + 4 * (size_t)count)};
  const isb_flat_vector subgraphs = isb_flat_list(&file, isb_flat_root(&file), MODEL_SUBGRAPHS, 4);
  const isb_flat_table first = isb_flat_table_at(&file, subgraphs, 0);
  memcpy(bytes + isb_flat_child(&file, first, SUBGRAPH_OPERATORS), &count, sizeof count);
  CHECK_FAILS(load_bytes(bytes, file.source.file_size), ISOBIT_ERROR_LIMIT, "100001 operators");
}

TEST(a_model_reports_its_memory_and_the_limit_can_be_raised_to_fit) {
  enum { BATCH = 1000000, TENSORS = 3 * BATCH };
  check_limit(CASES "per_channel_dense.tflite", BATCH, TENSORS, "the limit is 3000000");
  allocation_counter counter = {0};
  CHECK_OK(load_counted(&counter, CASES "per_channel_dense.tflite", BATCH, 2 * (size_t)TENSORS));
  const isobit_model_info info = *isobit_model_describe(model);
  CHECK(info.working_memory >= TENSORS && info.working_memory < info.total_memory &&
            info.total_memory <= counter.bytes && counter.bytes < info.total_memory + 100000,
        "working %zu, total %zu, allocated %zu", info.working_memory, info.total_memory,
        counter.bytes);
  const size_t calls = counter.calls;
  CHECK_OK(run((isobit_input){ISOBIT_INT8, test_buffer(BATCH), BATCH}, 1,
               (isobit_output){ISOBIT_INT8, test_buffer(2 * (size_t)BATCH), 2 * (size_t)BATCH}));
  CHECK(counter.calls == calls, "a run allocated %zu times", counter.calls - calls);
  isobit_model_destroy(model);
}

TEST(a_load_that_runs_out_of_memory_at_any_point_leaks_nothing) {
  static const char *const paths[] = {BUNDLED, CASES "counter.tflite", CASES "fusable.tflite",
                                      "tests/golden/layers/transpose_conv/model.tflite"};
  for (size_t i = 0; i < ISB_COUNT_OF(paths); i++) {
    allocation_counter baseline = {0};
    CHECK_OK(load_counted(&baseline, paths[i], 1, 0));
    isobit_model_destroy(model);
    for (size_t call = 1; call <= baseline.calls; call++) {
      allocation_counter counter = {.failing_call = call};
      CHECK_FAILS(load_counted(&counter, paths[i], 1, 0), ISOBIT_ERROR_MEMORY, "out of memory");
      CHECK(counter.live == 0, "%s: failing call %zu leaks %zu blocks", paths[i], call,
            counter.live);
      test_release_buffers();
    }
  }
}
