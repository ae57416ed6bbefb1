// The self-test and records, through the C API. tests/cli checks records against LiteRT.
#include "isobit/parity.h"

#include <string.h>

#include "check.h"
#include "support/counted_heap.h"
#include "support/golden_models.h"

static const char model_path[] = "models/fashion/model.tflite";

static void count_check(void *count, const isobit_check *check) {
  (void)check;
  ++*(size_t *)count;
}

TEST_EACH_BACKEND(the_selftest_passes_whole_and_in_part) {
  size_t whole = 0, kernels = 0, quick = 0;
  isobit_selftest_options options = {.size = sizeof options, .report = count_check, .user = &whole};
  CHECK_OK(isobit_selftest(context, &options, NULL, &test_error));
  options.user = &kernels;
  CHECK_OK(isobit_selftest_kernels(context, &options, NULL, &test_error));
  options.user = &quick;
  options.quick = true;
  CHECK_OK(isobit_selftest(context, &options, NULL, &test_error));
  CHECK(whole > kernels && kernels > quick && quick > 0, "%zu, %zu and %zu checks", whole, kernels,
        quick);
}

TEST(the_digest_is_zlibs_and_can_be_continued) {
  const uint32_t digest = isobit_digest(isobit_digest(0, "1234", 4), "56789", 5);
  CHECK(isobit_digest(digest, NULL, 0) == 0xCBF43926, "got %08x", digest);
}

TEST(inputs_and_notes_that_cannot_be_recorded_are_refused) {
  isobit_record *record = NULL;
  isobit_record_options options = {.size = sizeof options, .model_path = "two\nlines"};
  CHECK_FAILS(test_record_model(context, model_path, &options, NULL, 0, &record),
              ISOBIT_ERROR_ARGUMENT, "line break");
  options.model_path = NULL;
  CHECK_FAILS(test_record_model(context, model_path, &options, &TEST_VALUE(ISOBIT_UINT8, "abc", 3),
                                1, &record),
              ISOBIT_ERROR_SHAPE, "[3]");
  CHECK_FAILS(test_record_model(context, model_path, &options,
                                &TEST_VALUE(ISOBIT_UINT8, NULL, 1, 28, 28, 1), 1, &record),
              ISOBIT_ERROR_NULL, "input 0");
  CHECK(!record, "a failed call wrote its result");
}

static bool read_memory(void *bytes, size_t offset, void *buffer, size_t size) {
  memcpy(buffer, (const char *)bytes + offset, size);
  return true;
}

TEST(a_recorder_takes_exactly_its_steps_and_a_replay_needs_no_options) {
  size_t size;
  const void *model = test_read_file(model_path, &size);
  const isobit_source source = {read_memory, (void *)model, size};
  const isobit_record_options options = {.size = sizeof options, .seed = 3, .steps = 2};
  isobit_recorder *recorder;
  isobit_record *record = NULL, *replay;
  CHECK_OK(isobit_recorder_create(context, &source, &options, &recorder, &test_error));
  CHECK_OK(isobit_recorder_step(recorder, NULL, 0, NULL, &test_error));
  CHECK_FAILS(isobit_recorder_finish(recorder, &record, &test_error), ISOBIT_ERROR_ARGUMENT,
              "2 step(s), but got 1");
  CHECK_OK(isobit_recorder_step(recorder, NULL, 0, NULL, &test_error));
  CHECK_FAILS(isobit_recorder_step(recorder, NULL, 0, NULL, &test_error), ISOBIT_ERROR_ARGUMENT,
              "but got 3");
  CHECK_OK(isobit_recorder_finish(recorder, &record, &test_error));
  isobit_recorder_destroy(recorder);

  isobit_verdict verdict;
  const isobit_record_options replaying = {.size = sizeof replaying, .replay = record};
  CHECK_OK(test_record_model(context, model_path, &replaying, NULL, 0, &replay));
  CHECK_OK(isobit_record_compare(record, replay, &verdict, &test_error));
  CHECK(verdict.same && isobit_record_describe(replay)->steps == 2, "%s", verdict.message);
  isobit_record_destroy(replay);
  isobit_record_destroy(record);
}

TEST(running_out_of_memory_leaks_nothing) {
  isobit_status status = ISOBIT_ERROR_MEMORY;
  for (size_t allowed = 0; status == ISOBIT_ERROR_MEMORY; allowed++) {
    test_heap heap = {.allowed = allowed};
    const isobit_context limited = context_with_heap(context, &heap);
    isobit_record *record = NULL;
    const isobit_record_options options = {.size = sizeof options, .steps = 2};
    status = test_record_model(&limited, model_path, &options, NULL, 0, &record);
    isobit_record_destroy(record);
    if (status == ISOBIT_OK) status = isobit_selftest(&limited, NULL, NULL, &test_error);
    CHECK(heap.held == 0, "%zu bytes leaked when %zu blocks were allowed", heap.held, allowed);
  }
  CHECK(status == ISOBIT_OK, "%s", test_error.message);
}
