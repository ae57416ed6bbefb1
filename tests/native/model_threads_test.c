// Models give the same bytes on any number of threads, and separate models do not interfere.
#include <string.h>

#include "isobit/threads.h"
#include "support/golden_models.h"

static void check_on_threads(const isobit_context *context, const char *directory,
                             isobit_reference reference) {
  static const size_t thread_counts[] = {1, 2, 3, 7};
  for (size_t i = 0; i < ISB_COUNT_OF(thread_counts); i++) {
    isobit_thread_pool *pool = test_start_pool(thread_counts[i]);
    isobit_context threaded = *context;
    threaded.parallel = isobit_thread_pool_parallel(pool);
    test_golden_model(&threaded, directory, reference, 1);
    isobit_thread_pool_destroy(pool);
  }
}

TEST(large_tensors_match_on_1_2_3_and_7_threads) {
  check_on_threads(context, "tests/golden/random/large", ISOBIT_REFERENCE_LITERT_2_3);
  check_on_threads(context, "tests/golden/random/large_floats", ISOBIT_REFERENCE_LITERT_2_3);
  check_on_threads(context, "models/fashion", ISOBIT_REFERENCE_LITERT_2_3);
}

TEST(public_models_match_on_1_2_3_and_7_threads) {
  test_need_shared_models();
  check_on_threads(context, SHARED_MODELS "mlperf_resnet8", ISOBIT_REFERENCE_TF_2_19);
  check_on_threads(context, SHARED_MODELS "ssd_slim", ISOBIT_REFERENCE_TF_2_19);
  if (TEST_SLOW_BUILD) return;
  check_on_threads(context, SHARED_MODELS "mobilenet_v2_int8", ISOBIT_REFERENCE_TF_2_19);
  check_on_threads(context, SHARED_MODELS "movenet_lightning", ISOBIT_REFERENCE_TF_2_19);
  check_on_threads(context, SHARED_MODELS "selfie_segmenter", ISOBIT_REFERENCE_TF_2_19);
}

enum { MODELS = 3, CLASSES = 10 };

typedef struct shared_job {
  const void *file;
  size_t file_size;
  isobit_input image;
  isobit_status statuses[MODELS];
  float scores[MODELS][CLASSES];
} shared_job;

static void load_and_run(void *argument, size_t index) {
  shared_job *job = argument;
  isobit_model *model = NULL;
  isobit_model_load(NULL, job->file, job->file_size, NULL, &model, NULL);
  const isobit_output output = {ISOBIT_FLOAT32, job->scores[index], CLASSES};
  job->statuses[index] = isobit_model_run(model, &job->image, 1, &output, 1, NULL);
  isobit_model_destroy(model);
}

TEST(separate_models_load_and_run_on_separate_threads) {
  isobit_thread_pool *pool = test_start_pool(MODELS);
  shared_job job = {.image.dtype = ISOBIT_UINT8};
  job.file = test_read_file("models/fashion/model.tflite", &job.file_size);
  job.image.data = test_read_npy("models/fashion/bag-1.in0.npy", &job.image.count);
  size_t size;
  const void *expected = test_read_npy("models/fashion/bag-1.out0.npy", &size);
  const isobit_parallel parallel = isobit_thread_pool_parallel(pool);
  parallel.run(parallel.user, load_and_run, &job, MODELS);
  isobit_thread_pool_destroy(pool);
  for (size_t i = 0; i < MODELS; i++) {
    CHECK(job.statuses[i] == ISOBIT_OK && memcmp(job.scores[i], expected, size) == 0,
          "model %zu: status %d, first score %g", i, job.statuses[i], job.scores[i][0]);
  }
}
