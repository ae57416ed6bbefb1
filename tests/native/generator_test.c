// The generator's C interface: NULL arguments, failed allocations and allocation-free decoding.
// tests/python/test_generator.py checks its logits and samples against oracles.
#include "isobit/generator.h"

#include <string.h>

#include "core/base/file.h"
#include "support/counted_heap.h"
#include "support/golden_models.h"

#define MODEL_PATH "tests/golden/language_models/qwen3_level0/model.onnx"

enum { PROMPT_LENGTH = 60, COMPLETION_LENGTH = 8 };  // The cache grows after 64 tokens.

static const int32_t prompt[PROMPT_LENGTH] = {7, 44, 81, 118};
static const isobit_sampling_options sampling = {sizeof sampling, 1, 50, 0.9f, 3};

static bool open_weights(void *user, const char *name, isobit_source *source) {
  (void)user, (void)name;
  size_t size;
  const void *weights = test_read_file(MODEL_PATH ".data", &size);
  *source = isb_make_memory_source(weights, size);
  return true;
}

static isobit_model *load_model(const isobit_context *context) {
  const isobit_model_options options = {.size = sizeof options, .open_external = open_weights};
  isobit_model *model;
  CHECK_OK(test_load_model(context, MODEL_PATH, &options, &model));
  return model;
}

// Continues from wherever an earlier call failed.
static isobit_status generate(const isobit_model *model, isobit_generator **generator,
                              int32_t *completion) {
  isobit_status status = ISOBIT_OK;
  if (!*generator) status = isobit_generator_create(model, NULL, 0, generator, &test_error);
  if (status == ISOBIT_OK && isobit_generator_get_length(*generator) == 0)
    status = isobit_generator_append(*generator, prompt, PROMPT_LENGTH, &test_error);
  while (status == ISOBIT_OK) {
    const size_t index = isobit_generator_get_length(*generator) - PROMPT_LENGTH;
    if (index == COMPLETION_LENGTH) break;
    status = isobit_generator_next(*generator, &sampling, &completion[index], &test_error);
  }
  return status;
}

TEST(a_failed_allocation_leaves_the_generator_usable_and_leaks_nothing) {
  test_heap heap = {.allowed = SIZE_MAX};
  const isobit_context counted = context_with_heap(context, &heap);
  isobit_model *model = load_model(&counted);
  isobit_generator *generator = NULL;
  int32_t expected[COMPLETION_LENGTH];
  const size_t model_size = heap.held, first_allocation = heap.allocated;
  CHECK_OK(generate(model, &generator, expected));
  isobit_generator_destroy(generator);
  for (size_t allowed = heap.allocated - first_allocation; allowed-- > 0;) {
    int32_t actual[COMPLETION_LENGTH];
    generator = NULL;
    heap.allowed = heap.allocated + allowed;
    CHECK_FAILS(generate(model, &generator, actual), ISOBIT_ERROR_MEMORY, "");
    heap.allowed = SIZE_MAX;
    CHECK_OK(generate(model, &generator, actual));
    CHECK(memcmp(actual, expected, sizeof actual) == 0, "other tokens after failure %zu", allowed);
    isobit_generator_destroy(generator);
    CHECK(heap.held == model_size, "%zu bytes leaked", heap.held - model_size);
  }
  isobit_model_destroy(model);
}

// Planning allocates, so this also shows that the steps share one plan.
TEST(decoding_within_the_cache_capacity_allocates_nothing) {
  test_heap heap = {.allowed = SIZE_MAX};
  const isobit_context counted = context_with_heap(context, &heap);
  isobit_model *model = load_model(&counted);
  isobit_generator *generator = NULL;
  int32_t completion[COMPLETION_LENGTH], token;
  CHECK_OK(generate(model, &generator, completion));
  heap.allowed = heap.allocated;
  for (size_t i = 0; i < 40; i++)
    CHECK_OK(isobit_generator_next(generator, &sampling, &token, &test_error));
  isobit_generator_destroy(generator);
  isobit_model_destroy(model);
}

TEST(invalid_arguments_are_errors) {
  isobit_model *model = load_model(context);
  isobit_generator *generator;
  size_t index;
  const isobit_constant_input input = {.index = 99};
  CHECK_FAILS(isobit_generator_create(NULL, NULL, 0, &generator, &test_error), ISOBIT_ERROR_NULL,
              "model");
  CHECK_FAILS(isobit_generator_create(model, &input, 1, &generator, &test_error),
              ISOBIT_ERROR_ARGUMENT, "index 99");
  CHECK_OK(isobit_generator_create(model, NULL, 0, &generator, &test_error));
  CHECK_FAILS(isobit_generator_append(generator, NULL, 1, &test_error), ISOBIT_ERROR_NULL,
              "tokens");
  CHECK_FAILS(isobit_generator_next(generator, NULL, NULL, &test_error), ISOBIT_ERROR_NULL,
              "token");
  CHECK_FAILS(
      isobit_generator_find_mismatch(generator, NULL, 0, prompt, 1, NULL, &index, &test_error),
      ISOBIT_ERROR_ARGUMENT, "context is empty");
  CHECK_FAILS(isobit_generator_truncate(NULL, 0, &test_error), ISOBIT_ERROR_NULL, "generator");
  CHECK(isobit_generator_get_length(generator) == 0, "the context changed");
  isobit_generator_destroy(generator);
  isobit_model_destroy(model);
}
