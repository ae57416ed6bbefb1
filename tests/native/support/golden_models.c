#define _POSIX_C_SOURCE 200809L
#include "support/golden_models.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/io/npy.h"

enum { MAX_GRAPH_IO = 16, MAX_CASES = 256, PATH_SIZE = 512 };

isobit_status test_load_model(const isobit_context *context, const char *path,
                              const isobit_model_options *options, isobit_model **model) {
  size_t size;
  const void *file = test_read_file(path, &size);
  CHECK(file, "cannot read %s", path);
  // One byte of offset makes every table and weight unaligned.
  char *copy = (char *)test_buffer_after_guard(size + 1) + 1;
  memcpy(copy, file, size);
  const isobit_status status = isobit_model_load(context, copy, size, options, model, &test_error);
  memset(copy, 0xA5, size);
  return status;
}

isobit_status test_load_case(const isobit_context *context, const char *name,
                             isobit_model_options options, isobit_model **model) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "tests/golden/cases/%s.tflite", name);
  options.size = sizeof options;
  return test_load_model(context, path, &options, model);
}

isobit_model *test_case_model(const isobit_context *context, const char *name, size_t batch) {
  isobit_model *model;
  CHECK_OK(test_load_case(context, name, (isobit_model_options){.batch = batch}, &model));
  return model;
}

size_t test_value_size(const isobit_value *value) {
  size_t size = isobit_dtype_size(value->dtype);
  for (size_t i = 0; i < value->rank; i++) size *= value->shape[i];
  return size;
}

void test_check_output(const isobit_session *session, size_t index, isobit_value expected) {
  const isobit_value *actual = isobit_session_output(session, index);
  CHECK(actual, "there is no output %zu", index);
  CHECK(actual->dtype == expected.dtype && actual->rank == expected.rank,
        "output %zu has type %d and rank %zu, not %d and %zu", index, actual->dtype, actual->rank,
        expected.dtype, expected.rank);
  for (size_t i = 0; i < actual->rank; i++) {
    CHECK(actual->shape[i] == expected.shape[i], "dimension %zu of output %zu is %zu, not %zu", i,
          index, actual->shape[i], expected.shape[i]);
  }
  const uint8_t *bytes = actual->data, *expected_bytes = expected.data;
  for (size_t offset = 0, size = test_value_size(actual); offset < size; offset++) {
    CHECK(bytes[offset] == expected_bytes[offset], "byte %zu of output %zu is %02x, not %02x",
          offset, index, bytes[offset], expected_bytes[offset]);
  }
}

void *test_read_npy(const char *path, size_t *size) {
  const uint8_t *file = test_read_file(path, size);
  if (!file) return NULL;
  npy_layout layout;
  CHECK(npy_parse(file, *size, &layout, &test_error), "%s: %s", path, test_error.message);
  *size -= layout.data_offset;
  void *values = test_buffer(*size);
  npy_unpack(file, &layout, values);
  return values;
}

isobit_thread_pool *test_start_pool(size_t threads) {
#ifdef __EMSCRIPTEN__
  test_skip("this build has no threads");
#endif
  isobit_thread_pool *pool;
  CHECK_OK(isobit_thread_pool_create(NULL, threads, &pool, &test_error));
  return pool;
}

const char *test_public_model(const char *name) {
  const char *directory = getenv("ISOBIT_MODELS");
  if (!directory)
    test_skip("ISOBIT_MODELS does not name the directory that `npm run models` fills");
  char *text = test_buffer(PATH_SIZE);
  snprintf(text, PATH_SIZE, "%s/%s", directory, name);
  if (access(text, R_OK) == 0) return text;
  snprintf(text, PATH_SIZE, "%s is not in the cache of models", name);
  test_skip(text);
}

void test_need_shared_models(void) {
  if (!test_read_file(SHARED_MODELS "index.json", &(size_t){0})) {
    test_skip("../shared is absent");
  }
}

isobit_value test_wrap_input(const isobit_model *model, size_t index, const void *data) {
  const isobit_tensor_info *info = isobit_model_input(model, index);
  return (isobit_value){info->dtype, data, info->rank, info->shape};
}

isobit_status test_trace_model(isobit_model *model, const void *data,
                               isobit_trace_callback callback, void *user) {
  const isobit_value input = test_wrap_input(model, 0, data);
  return isobit_session_trace(isobit_model_session(model), &input, 1, callback, user, &test_error);
}

static bool read_memory(void *bytes, size_t offset, void *buffer, size_t size) {
  memcpy(buffer, (const char *)bytes + offset, size);
  return true;
}

isobit_status test_record_model(const isobit_context *context, const char *path,
                                const isobit_record_options *options, const isobit_value *inputs,
                                size_t input_count, isobit_record **record) {
  isobit_source source = {.read = read_memory};
  source.user = (void *)test_read_file(path, &source.file_size);
  const isobit_record_info *replayed = isobit_record_describe(options->replay);
  const size_t step_count = replayed ? replayed->steps : options->steps ? options->steps : 1;
  isobit_recorder *recorder = NULL;
  isobit_status status = isobit_recorder_create(context, &source, options, &recorder, &test_error);
  for (size_t i = 0; i < step_count && status == ISOBIT_OK; i++)
    status = isobit_recorder_step(recorder, inputs, input_count, NULL, &test_error);
  if (status == ISOBIT_OK) status = isobit_recorder_finish(recorder, record, &test_error);
  isobit_recorder_destroy(recorder);
  return status;
}

typedef struct golden_case {
  const char *directory, *name;
  char *trace;  // The unread part of the case's list of ["OPERATOR",tensor,crc].
  isobit_input inputs[MAX_GRAPH_IO];
  isobit_output outputs[MAX_GRAPH_IO];
} golden_case;

static void *read_tensor(const golden_case *test, const char *kind, size_t index,
                         const isobit_tensor_info *info) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/%s.%s%zu.npy", test->directory, test->name, kind, index);
  size_t size = 0;
  void *data = test_read_npy(path, &size);
  CHECK(data && size == info->count * isobit_dtype_size(info->dtype),
        "%s has %zu bytes, for a tensor of %zu %s", path, size, info->count, info->type_name);
  return data;
}

static void check_entry(void *user, const isobit_trace_entry *entry) {
  if (entry->layer->parent) return;
  golden_case *test = user;
  char expected[128];
  const int length = snprintf(expected, sizeof expected, "[\"%s\",%zu,%u]", entry->layer->name,
                              entry->tensor->index, (unsigned)entry->crc32);
  CHECK(strncmp(test->trace + 1, expected, (size_t)length) == 0,
        "%s, %s: operator %zu gave %s, not %.*s", test->directory, test->name, entry->layer->index,
        expected, (int)strcspn(test->trace, "]"), test->trace + 1);
  test->trace += 1 + length;
}

static void check_outputs(const golden_case *test, const isobit_model *model) {
  for (size_t i = 0; isobit_model_output(model, i); i++) {
    const isobit_tensor_info *info = isobit_model_output(model, i);
    const uint8_t *expected = read_tensor(test, "out", i, info);
    uint8_t *actual = test->outputs[i].data;
    for (size_t offset = 0; offset < info->count * isobit_dtype_size(info->dtype); offset++) {
      CHECK(actual[offset] == expected[offset], "%s, %s: byte %zu of output %zu is %02x, not %02x",
            test->directory, test->name, offset, i, actual[offset], expected[offset]);
      actual[offset] ^= 0xFF;
    }
  }
}

static void check_case(isobit_model *model, golden_case *test, char *traces) {
  const isobit_model_info *info = isobit_model_describe(model);
  CHECK(info->input_count <= MAX_GRAPH_IO && info->output_count <= MAX_GRAPH_IO,
        "too many tensors");
  for (size_t i = 0; i < info->input_count; i++) {
    const isobit_tensor_info *input = isobit_model_input(model, i);
    test->inputs[i] = (isobit_input){input->dtype, read_tensor(test, "in", i, input), input->count};
  }
  for (size_t i = 0; i < info->output_count; i++) {
    const isobit_tensor_info *output = isobit_model_output(model, i);
    void *data = test_buffer(output->count * isobit_dtype_size(output->dtype));
    test->outputs[i] = (isobit_output){output->dtype, data, output->count};
  }
  if (traces) {
    char key[PATH_SIZE];
    const int length = snprintf(key, sizeof key, "\"%s\":", test->name);
    test->trace = strstr(traces, key);
    CHECK(test->trace, "%s has no trace of %s", test->directory, test->name);
    test->trace += length;
    isobit_session_reset(isobit_model_session(model));
    isobit_session *session = isobit_model_session(model);
    isobit_value values[MAX_GRAPH_IO];
    for (size_t i = 0; i < info->input_count; i++)
      values[i] = test_wrap_input(model, i, test->inputs[i].data);
    CHECK_OK(
        isobit_session_trace(session, values, info->input_count, check_entry, test, &test_error));
    for (size_t i = 0; i < info->output_count; i++) {
      const isobit_value *output = isobit_session_output(session, i);
      if (test_value_size(output) > 0)
        memcpy(test->outputs[i].data, output->data, test_value_size(output));
    }
    CHECK(*test->trace == ']', "%s: the trace ends before %.40s", test->directory, test->trace);
    check_outputs(test, model);
  }
  isobit_session_reset(isobit_model_session(model));
  CHECK_OK(isobit_model_run(model, test->inputs, info->input_count, test->outputs,
                            info->output_count, &test_error));
  check_outputs(test, model);
}

// The directory's trace.json without white space, or NULL.
static char *read_traces(const char *directory) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/trace.json", directory);
  size_t size;
  char *text = test_read_file(path, &size);
  if (!text) return NULL;
  char *to = text;
  for (const char *from = text; *from; from++) {
    if (*from != ' ' && *from != '\n') *to++ = *from;
  }
  *to = '\0';
  return text;
}

typedef char case_name[64];

static int compare_names(const void *a, const void *b) { return strcmp(a, b); }

// Fills in the sorted names of a directory's cases, and counts them.
static size_t list_cases(const char *directory, case_name names[MAX_CASES]) {
  DIR *files = opendir(directory);
  CHECK(files, "cannot list %s", directory);
  size_t count = 0;
  for (const struct dirent *entry; (entry = readdir(files));) {
    const char *suffix = strstr(entry->d_name, ".in0.npy");
    if (!suffix) continue;
    CHECK(count < MAX_CASES, "%s has too many cases", directory);
    snprintf(names[count++], sizeof *names, "%.*s", (int)(suffix - entry->d_name), entry->d_name);
  }
  closedir(files);
  qsort(names, count, sizeof *names, compare_names);
  return count;
}

void test_golden_model(const isobit_context *context, const char *directory,
                       isobit_reference reference, size_t max_cases) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/model.tflite", directory);
  const isobit_model_options options = {.size = sizeof options, .reference = reference};
  isobit_model *model;
  CHECK(test_load_model(context, path, &options, &model) == ISOBIT_OK, "%s: %s", path,
        test_error.message);
  char *traces = read_traces(directory);

  case_name names[MAX_CASES];
  const size_t count = list_cases(directory, names);
  CHECK(count > 0, "%s has no cases", directory);
  // Only the small models in these two directories have no trace.json.
  CHECK(traces || strstr(directory, "golden/cases/") || strstr(directory, "golden/layers/"),
        "%s has no trace.json", directory);
  for (size_t i = 0; i < count && i < max_cases; i++)
    check_case(model, &(golden_case){.directory = directory, .name = names[i]}, traces);
  isobit_model_destroy(model);
  test_release_buffers();
}
