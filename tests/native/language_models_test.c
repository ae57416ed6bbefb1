// Greedy decoding of 4-bit language models gives the checksums of a NumPy implementation: those of
// each step's logits in index.json, and those of each node for the prompt in trace.json.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/crc32.h"
#include "core/base/file.h"
#include "support/golden_models.h"

#define SMALL_MODELS "tests/golden/language_models/"
#define LARGE_MODELS "../shared/llm/"

enum { MAX_TOKENS = 64, MAX_INPUTS = 64, PATH_SIZE = 128 };
enum { INPUT_IDS, ATTENTION_MASK, FIRST_PAST };

typedef struct decoder {
  isobit_thread_pool *pool;
  isobit_model *model;
  isobit_session *session;
  const char *expected;  // The model's entry in index.json.
  int64_t tokens[MAX_TOKENS], mask[MAX_TOKENS];
  size_t prompt_length, input_count;
  size_t ids_shape[2], mask_shape[2], past_shape[4];
  isobit_value inputs[MAX_INPUTS];
} decoder;

static char *read_model_file(const char *directory, const char *name, const char *file,
                             size_t *size) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s%s/%s", directory, name, file);
  return test_read_file(path, size);
}

static bool open_weights(void *user, const char *name, isobit_source *source) {
  *source = *(const isobit_source *)user;
  return strcmp(name, "model.onnx.data") == 0;
}

// Returns the text after the next occurrence of a JSON key and its colon, or NULL.
static const char *find_key(const char *json, const char *key) {
  char pattern[2 * PATH_SIZE];
  snprintf(pattern, sizeof pattern, "\"%s\":", key);
  const char *found = strstr(json, pattern);
  return found ? found + strlen(pattern) : NULL;
}

static size_t parse_list(const char *json, const char *key, int64_t *items) {
  char *next = strchr(find_key(json, key), '[');
  size_t count = 0;
  while (*next != ']') items[count++] = strtoll(next + 1, &next, 10);
  return count;
}

static void open_decoder(isobit_context context, size_t threads, const char *directory,
                         const char *name, decoder *d) {
  size_t size;
  const char *weights = read_model_file(directory, name, "model.onnx.data", &size);
  if (!weights && strcmp(directory, LARGE_MODELS) == 0)
    test_skip("the model is not in " LARGE_MODELS);
  CHECK(weights, "cannot read the weights of %s", name);
  isobit_source source = isb_make_memory_source(weights, size);
  *d = (decoder){.pool = threads > 1 ? test_start_pool(threads) : NULL};
  if (d->pool) context.parallel = isobit_thread_pool_parallel(d->pool);
  const isobit_model_options options = {
      .size = sizeof options, .open_external = open_weights, .user = &source};
  const char *file = read_model_file(directory, name, "model.onnx", &size);
  CHECK_OK(isobit_model_load(&context, file, size, &options, &d->model, &test_error));
  d->session = isobit_model_session(d->model);
  d->input_count = isobit_model_describe(d->model)->input_count;
  d->expected = strstr(test_read_file(SMALL_MODELS "index.json", &size), name);
  d->prompt_length = parse_list(d->expected, "prompt", d->tokens);
  int64_t past_shape[4];
  parse_list(d->expected, "past_shape", past_shape);
  for (size_t i = 0; i < 4; i++) d->past_shape[i] = (size_t)past_shape[i];
  for (size_t i = 0; i < MAX_TOKENS; i++) d->mask[i] = 1;
}

static void close_decoder(decoder *d) {
  isobit_model_destroy(d->model);
  isobit_thread_pool_destroy(d->pool);
}

// Sets the inputs for tokens [begin, end). The outputs after the logits are in the pasts' order.
static void set_inputs(decoder *d, size_t begin, size_t end) {
  d->ids_shape[0] = d->mask_shape[0] = 1;
  d->ids_shape[1] = end - begin;
  d->mask_shape[1] = end;
  d->inputs[INPUT_IDS] = (isobit_value){ISOBIT_INT64, d->tokens + begin, 2, d->ids_shape};
  d->inputs[ATTENTION_MASK] = (isobit_value){ISOBIT_INT64, d->mask, 2, d->mask_shape};
  for (size_t i = FIRST_PAST; i < d->input_count; i++) {
    const isobit_value empty = {isobit_model_input(d->model, i)->dtype, d->mask, 4, d->past_shape};
    d->inputs[i] = begin == 0 ? empty : *isobit_session_output(d->session, i - FIRST_PAST + 1);
  }
}

// Runs tokens [begin, end), and returns the CRC-32 of the last row of logits.
static uint32_t run_tokens(decoder *d, size_t begin, size_t end) {
  set_inputs(d, begin, end);
  CHECK_OK(isobit_session_run(d->session, d->inputs, d->input_count, &test_error));
  const isobit_value *logits = isobit_session_output(d->session, 0);
  const size_t size = test_value_size(logits), row_size = size / (end - begin);
  return isb_crc32(0, (const char *)logits->data + size - row_size, row_size);
}

// Prefills in chunks of `chunk_length` tokens, and then decodes.
static void check_steps(decoder *d, size_t chunk_length) {
  const char *step = find_key(d->expected, "steps"), *const steps_end = strchr(step, ']');
  size_t begin = 0, end = d->prompt_length;
  for (; end - begin > chunk_length; begin += chunk_length)
    run_tokens(d, begin, begin + chunk_length);
  for (; (step = find_key(step, "token")) && step < steps_end; begin = end++) {
    const uint32_t actual = run_tokens(d, begin, end),
                   expected = (uint32_t)strtoll(find_key(step, "logits_crc32"), NULL, 10);
    CHECK(actual == expected, "the logits after %zu tokens have the CRC %08X, not %08X", end,
          (unsigned)actual, (unsigned)expected);
    d->tokens[end] = strtoll(step, NULL, 10);
  }
  CHECK(end > d->prompt_length, "index.json has no steps");
}

typedef struct trace_check {
  const char *expected;     // trace.json.
  const char *first_error;  // The name of the first tensor that differs.
  size_t count;             // Of the tensors that were compared.
} trace_check;

static void compare_entry(void *user, const isobit_trace_entry *entry) {
  trace_check *check = user;
  const char *expected = find_key(check->expected, entry->tensor->name);
  if (!expected || check->first_error) return;
  if (entry->crc32 != (uint32_t)strtoll(expected, NULL, 10))
    check->first_error = entry->tensor->name;
  check->count++;
}

static void check_trace(decoder *d, const char *directory, const char *name) {
  enum { MIN_TENSOR_COUNT = 30 };
  size_t size;
  trace_check check = {.expected = read_model_file(directory, name, "trace.json", &size)};
  set_inputs(d, 0, d->prompt_length);
  CHECK_OK(isobit_session_trace(d->session, d->inputs, d->input_count, compare_entry, &check,
                                &test_error));
  CHECK(!check.first_error, "tensor %s differs from trace.json", check.first_error);
  CHECK(check.count >= MIN_TENSOR_COUNT, "only %zu tensors were traced", check.count);
}

static void check_model(const isobit_context *context, size_t threads, const char *directory,
                        const char *name) {
  if (TEST_SLOW_BUILD && strcmp(directory, LARGE_MODELS) == 0)
    test_skip("the model is too large for this slow build");
  decoder d;
  open_decoder(*context, threads, directory, name, &d);
  if (threads == 1) check_trace(&d, directory, name);
  check_steps(&d, threads == 1 ? MAX_TOKENS : 5);
  close_decoder(&d);
}

#define MODEL(directory, name)                                                                 \
  TEST_EACH_BACKEND(name##_gives_its_checksums) { check_model(context, 1, directory, #name); } \
  TEST_EACH_BACKEND(name##_gives_its_checksums_in_chunks_on_3_threads) {                       \
    check_model(context, 3, directory, #name);                                                 \
  }

MODEL(SMALL_MODELS, gemma3_window)
MODEL(SMALL_MODELS, qwen3_level0)
MODEL(SMALL_MODELS, mistral_qdq)
MODEL(SMALL_MODELS, llama_q4f16)
MODEL(LARGE_MODELS, smollm2_q4)
