// Checks models against directories of golden data: model.tflite, CASE.inK.npy, CASE.outK.npy and
// perhaps trace.json.
#ifndef ISOBIT_TESTS_GOLDEN_MODELS_H_
#define ISOBIT_TESTS_GOLDEN_MODELS_H_

#include "check.h"
#include "isobit/parity.h"
#include "isobit/session.h"
#include "isobit/threads.h"

// Builds that are sanitized, or that CI runs under emulation, check fewer of the large cases.
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__aarch64__) || defined(ISOBIT_EMULATE_AVX512) || __has_feature(address_sanitizer) || \
    __has_feature(thread_sanitizer)
enum { TEST_SLOW_BUILD = true };
#else
enum { TEST_SLOW_BUILD = false };
#endif

// Loads a file, then wipes its bytes, which the model must not need. Returns the load's status.
isobit_status test_load_model(const isobit_context *context, const char *path,
                              const isobit_model_options *options, isobit_model **model);

// The same for tests/golden/cases/NAME.tflite. The options need no `size`.
isobit_status test_load_case(const isobit_context *context, const char *name,
                             isobit_model_options options, isobit_model **model);
// The same for a load that must work.
isobit_model *test_case_model(const isobit_context *context, const char *name, size_t batch);

// TEST_VALUE(ISOBIT_INT8, data, 2, 3) has the shape [2, 3].
#define TEST_VALUE(dtype, data, ...)                                             \
  ((isobit_value){dtype, data, sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), \
                  (size_t[]){__VA_ARGS__}})
// Wraps `data` as a value with the type and default shape of input `index`.
isobit_value test_wrap_input(const isobit_model *model, size_t index, const void *data);
// Traces a model that has one input, of its default shape.
isobit_status test_trace_model(isobit_model *model, const void *data,
                               isobit_trace_callback callback, void *user);
// Makes a record, or a replay, whose steps all take the same inputs.
isobit_status test_record_model(const isobit_context *context, const char *path,
                                const isobit_record_options *options, const isobit_value *inputs,
                                size_t input_count, isobit_record **record);
size_t test_value_size(const isobit_value *value);
// Checks the type, shape and bytes of an output of the latest run.
void test_check_output(const isobit_session *session, size_t index, isobit_value expected);

// The elements of a .npy file, at the end of a guarded buffer; or NULL.
void *test_read_npy(const char *path, size_t *size);

// Checks each output of a run, and each CRC of a trace, for up to `max_cases` of a directory's
// cases.
void test_golden_model(const isobit_context *context, const char *directory,
                       isobit_reference reference, size_t max_cases);

// Skips the case in a build without threads.
isobit_thread_pool *test_start_pool(size_t threads);

// Returns the path of a file listed in tests/models.json, such as "minilm_int8.onnx", under
// $ISOBIT_MODELS. Skips the case if it is missing. The path has the lifetime of a test_buffer.
const char *test_public_model(const char *name);

// Skips the case unless the third-party inputs and outputs, which cannot be committed, are present.
#define SHARED_MODELS "../shared/models/"
void test_need_shared_models(void);

#endif  // ISOBIT_TESTS_GOLDEN_MODELS_H_
