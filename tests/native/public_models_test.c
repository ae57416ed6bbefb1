// Public models give the digests of tests/golden/public_models.inc, on any backend and threads.
#include <stdio.h>
#include <string.h>

#include "core/base/crc32.h"
#include "support/golden_models.h"

// Slow builds skip models with more operations than this, except on NEON, which no fast build has.
enum { MAX_SLOW_OPERATIONS = 50000000, MAX_INPUTS = 4 };

typedef struct public_case {
  const char *model, *signature;
  size_t length;
  uint32_t digest;
  bool is_traced;
} public_case;

// int32 inputs are indices or counts, so their values stay small.
static isobit_value make_sawtooth(const isobit_tensor_info *input, size_t length) {
  size_t *shape = test_buffer(input->rank * sizeof *shape);
  for (size_t i = 0; i < input->rank; i++)
    shape[i] = length && i + 1 == input->rank ? length : input->shape[i];
  isobit_value value = {input->dtype, NULL, input->rank, shape};
  void *data = test_buffer(test_value_size(&value));
  for (size_t i = 0, count = test_value_size(&value) / isobit_dtype_size(value.dtype); i < count;
       i++) {
    const uint8_t sample = (uint8_t)(i * 7 % 251);
    if (value.dtype == ISOBIT_FLOAT32) {
      ((float *)data)[i] = (float)sample / 256;
    } else if (value.dtype == ISOBIT_INT32) {
      ((int32_t *)data)[i] = (sample + 5) % 16;
    } else {
      ((uint8_t *)data)[i] = sample;
    }
  }
  value.data = data;
  return value;
}

static void digest_entry(void *user, const isobit_trace_entry *entry) {
  uint32_t *digest = user;
  *digest = isb_crc32(*digest, entry->data, entry->size);
}

static uint32_t compute_digest(isobit_model *model, const public_case *test) {
  const size_t count = isobit_model_describe(model)->input_count;
  CHECK(count <= MAX_INPUTS, "%zu inputs", count);
  isobit_value inputs[MAX_INPUTS];
  for (size_t i = 0; i < count; i++)
    inputs[i] = make_sawtooth(isobit_model_input(model, i), test->length);
  isobit_session *session = isobit_model_session(model);
  uint32_t digest = 0;
  if (test->is_traced) {
    CHECK_OK(isobit_session_trace(session, inputs, count, digest_entry, &digest, &test_error));
    return digest;
  }
  CHECK_OK(isobit_session_run(session, inputs, count, &test_error));
  const isobit_value *output;
  for (size_t i = 0; (output = isobit_session_output(session, i)); i++)
    digest = isb_crc32(digest, output->data, test_value_size(output));
  return digest;
}

static void check_case(const isobit_context *base_context, size_t threads, public_case test) {
  char file[64];
  snprintf(file, sizeof file, "%s.tflite", test.model);
  const char *path = test_public_model(file);
  isobit_thread_pool *pool = threads > 1 ? test_start_pool(threads) : NULL;
  isobit_context context = *base_context;
  if (pool) context.parallel = isobit_thread_pool_parallel(pool);
  const isobit_model_options options = {.size = sizeof options,
                                        .signature = *test.signature ? test.signature : NULL};
  isobit_model *model;
  CHECK_OK(test_load_model(&context, path, &options, &model));
  const bool is_skipped = TEST_SLOW_BUILD &&
                          (test.is_traced || context.backend != ISOBIT_BACKEND_NEON) &&
                          isobit_model_describe(model)->operations > MAX_SLOW_OPERATIONS;
  const uint32_t digest = is_skipped ? 0 : compute_digest(model, &test);
  isobit_model_destroy(model);
  isobit_thread_pool_destroy(pool);
  if (is_skipped) test_skip("the model is too large for this slow build");
  CHECK(digest == test.digest, "the digest is %08X, not %08X", (unsigned)digest,
        (unsigned)test.digest);
}

#define OUTPUTS(name, ...)                                     \
  TEST_EACH_BACKEND(name##_gives_its_digest) {                 \
    check_case(context, 1, (public_case){__VA_ARGS__, false}); \
  }                                                            \
  TEST_EACH_BACKEND(name##_gives_its_digest_on_3_threads) {    \
    check_case(context, 3, (public_case){__VA_ARGS__, false}); \
  }
#define TRACE(model, digest)                                            \
  TEST(model##_gives_every_tensor_of_the_default_reference) {           \
    check_case(context, 1, (public_case){#model, "", 0, digest, true}); \
  }
#include "../golden/public_models.inc"
