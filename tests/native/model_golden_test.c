// Model outputs and traces are bit-exact with LiteRT's reference kernels on every backend.
#define _POSIX_C_SOURCE 200809L
#include <dirent.h>
#include <stdio.h>
#include <string.h>

#include "support/golden_models.h"

static void check_public_model(const isobit_context *context, const char *name) {
  test_need_shared_models();
  char directory[256];
  snprintf(directory, sizeof directory, SHARED_MODELS "%s", name);
  test_golden_model(context, directory, ISOBIT_REFERENCE_TF_2_19, TEST_SLOW_BUILD ? 1 : SIZE_MAX);
}

#define PUBLIC_MODEL(name) \
  TEST_EACH_BACKEND(name##_matches_its_outputs_and_traces) { check_public_model(context, #name); }

PUBLIC_MODEL(blazeface)
PUBLIC_MODEL(dtln)
PUBLIC_MODEL(hello_world)
PUBLIC_MODEL(micro_speech)
PUBLIC_MODEL(mlperf_ad)
PUBLIC_MODEL(mlperf_kws)
PUBLIC_MODEL(mlperf_resnet8)
PUBLIC_MODEL(mlperf_vww)
PUBLIC_MODEL(mobilenet_v1_025_128_uint8)
PUBLIC_MODEL(mobilenet_v2_int8)
PUBLIC_MODEL(mobilenet_v2_torch)
PUBLIC_MODEL(movenet_lightning)
PUBLIC_MODEL(okay_nabu)
PUBLIC_MODEL(person_detect)
PUBLIC_MODEL(selfie_segmenter)
PUBLIC_MODEL(ssd_slim)

TEST_EACH_BACKEND(converted_layers_match_their_outputs) {
  DIR *layers = opendir("tests/golden/layers");
  CHECK(layers, "cannot list tests/golden/layers");
  size_t count = 0;
  for (const struct dirent *entry; (entry = readdir(layers));) {
    if (strchr(entry->d_name, '.') || strcmp(entry->d_name, "unsupported") == 0) continue;
    char directory[512];
    snprintf(directory, sizeof directory, "tests/golden/layers/%s", entry->d_name);
    test_golden_model(context, directory, ISOBIT_REFERENCE_TF_2_19, SIZE_MAX);
    count++;
  }
  closedir(layers);
  CHECK(count >= 42, "found only %zu layers", count);
}

TEST_EACH_BACKEND(the_bundled_model_matches_its_outputs_and_traces) {
  test_golden_model(context, "models/fashion", ISOBIT_REFERENCE_LITERT_2_3, SIZE_MAX);
}

TEST_EACH_BACKEND(random_layers_match_each_reference) {
  test_golden_model(context, "tests/golden/random/litert2.3", ISOBIT_REFERENCE_LITERT_2_3, 1);
  test_golden_model(context, "tests/golden/random/tf2.19", ISOBIT_REFERENCE_TF_2_19, 1);
  test_golden_model(context, "tests/golden/random/large", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST_EACH_BACKEND(float_hybrid_logic_and_detection_layers_match_the_reference) {
  test_golden_model(context, "tests/golden/random/later", ISOBIT_REFERENCE_LITERT_2_3, 1);
  test_golden_model(context, "tests/golden/random/large_floats", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST_EACH_BACKEND(float_operators_are_the_references_formulas_over_exact_functions) {
  test_golden_model(context, "tests/golden/cases/float_formulas", ISOBIT_REFERENCE_LITERT_2_3, 1);
  test_golden_model(context, "tests/golden/cases/power_formulas", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST(a_reduction_over_an_empty_axis_gives_its_initial_value) {
  test_golden_model(context, "tests/golden/random/empty", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST_EACH_BACKEND(mirror_pad_gives_the_references_result) {
  test_golden_model(context, "tests/golden/cases/mirror_pad", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST(the_default_reference_scales_dense_layers_in_f64) {
  test_need_shared_models();
  isobit_model *model;
  CHECK_OK(test_load_model(context, SHARED_MODELS "mlperf_ad/model.tflite", NULL, &model));
  size_t size;
  const void *x = test_read_npy(SHARED_MODELS "mlperf_ad/rand0.in0.npy", &size);
  const void *tf_2_19_output = test_read_npy(SHARED_MODELS "mlperf_ad/rand0.out0.npy", &size);
  const void *litert_2_3_output =
      test_read_npy(SHARED_MODELS "mlperf_ad/fc_f64/rand0.out0.npy", &size);
  void *y = test_buffer(size);
  CHECK_OK(isobit_model_run(model, &(isobit_input){ISOBIT_INT8, x, size}, 1,
                            &(isobit_output){ISOBIT_INT8, y, size}, 1, &test_error));
  CHECK(memcmp(y, litert_2_3_output, size) == 0, "the output is %s",
        memcmp(y, tf_2_19_output, size) ? "neither reference's" : "tf2.19's");
  isobit_model_destroy(model);
}

static void ignore_entry(void *user, const isobit_trace_entry *entry) {
  (void)user;
  (void)entry;
}

// The second pass follows a reset, and advances the state by tracing.
TEST_EACH_BACKEND(a_streaming_model_matches_for_100_steps_and_again_after_a_reset) {
  test_need_shared_models();
  const isobit_model_options options = {.size = sizeof options,
                                        .reference = ISOBIT_REFERENCE_TF_2_19};
  isobit_model *model;
  CHECK_OK(test_load_model(context, SHARED_MODELS "okay_nabu/model.tflite", &options, &model));
  CHECK(isobit_model_describe(model)->stateful, "the model is not stateful");
  size_t size, steps;
  const int8_t *frames = test_read_npy(SHARED_MODELS "okay_nabu/stream/inputs.npy", &size);
  const uint8_t *expected = test_read_npy(SHARED_MODELS "okay_nabu/stream/outputs.npy", &steps);
  CHECK(steps == 100, "the stream has %zu steps", steps);
  for (int pass = 0; pass < 2; pass++) {
    for (size_t step = 0; step < steps; step++) {
      isobit_session *session = isobit_model_session(model);
      const isobit_value input = test_wrap_input(model, 0, frames + step * (size / steps));
      CHECK_OK(pass ? isobit_session_trace(session, &input, 1, ignore_entry, NULL, &test_error)
                    : isobit_session_run(session, &input, 1, &test_error));
      const uint8_t score = *(const uint8_t *)isobit_session_output(session, 0)->data;
      CHECK(score == expected[step], "pass %d, step %zu: %d, not %d", pass, step, score,
            expected[step]);
    }
    isobit_session_reset(isobit_model_session(model));
  }
  isobit_model_destroy(model);
}
