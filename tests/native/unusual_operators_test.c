// Operator configurations that converters rarely emit. tools/litert/make_operator_cases.py writes
// the files.
#include <string.h>

#include "support/golden_models.h"

TEST_EACH_BACKEND(unusual_operators_match_their_goldens) {
  test_golden_model(context, "tests/golden/cases/odd_layers", ISOBIT_REFERENCE_LITERT_2_3, 1);
  test_golden_model(context, "tests/golden/cases/odd_layers", ISOBIT_REFERENCE_TF_2_19, 1);
}

TEST_EACH_BACKEND(weights_may_be_batched_sparse_or_given_at_run_time) {
  test_golden_model(context, "tests/golden/cases/batch_matmul", ISOBIT_REFERENCE_LITERT_2_3, 1);
  test_golden_model(context, "tests/golden/cases/sparse_weights", ISOBIT_REFERENCE_LITERT_2_3, 1);
  test_golden_model(context, "tests/golden/cases/runtime_weights", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST_EACH_BACKEND(long_rows_return_the_first_extreme_and_skip_nan) {
  test_golden_model(context, "tests/golden/cases/long_rows", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST_EACH_BACKEND(an_input_may_be_bool) {
  test_golden_model(context, "tests/golden/cases/bool_input", ISOBIT_REFERENCE_LITERT_2_3, 1);
}

TEST(resize_accepts_an_empty_batch_but_not_an_empty_image) {
  isobit_model *model = test_case_model(context, "open_resizes", 1);
  isobit_session *session = isobit_model_session(model);
  const float none[1] = {0};
  CHECK_OK(
      isobit_session_run(session, &TEST_VALUE(ISOBIT_FLOAT32, none, 0, 2, 2, 1), 1, &test_error));
  for (size_t i = 0; i < 3; i++)
    test_check_output(session, i, TEST_VALUE(ISOBIT_FLOAT32, none, 0, 4, 4, 1));
  CHECK_FAILS(
      isobit_session_run(session, &TEST_VALUE(ISOBIT_FLOAT32, none, 1, 0, 2, 1), 1, &test_error),
      ISOBIT_ERROR_SHAPE, "the images have no pixels");
  isobit_model_destroy(model);
}

TEST(an_operator_of_an_unknown_version_is_unsupported) {
  isobit_model *model;
  CHECK_FAILS(test_load_case(context, "future_version", (isobit_model_options){0}, &model),
              ISOBIT_ERROR_UNSUPPORTED, "operator version 99 is not supported, the maximum is 15");
  CHECK_OK(test_load_case(context, "future_version",
                          (isobit_model_options){.allow_unsupported = true}, &model));
  CHECK(!isobit_model_describe(model)->supported, "the model is described as supported");
  isobit_model_destroy(model);
}

static void copy_two_floats(void *user, const isobit_trace_entry *entry) {
  memcpy(user, entry->data, 2 * sizeof(float));
}

TEST(a_trace_reports_an_input_that_is_dequantized_per_channel) {
  isobit_model *model = test_case_model(context, "per_channel_input", 1);
  float traced[2] = {0};
  CHECK_OK(test_trace_model(model, (int8_t[]){4, 4}, copy_two_floats, traced));
  CHECK(traced[0] == 2 && traced[1] == 8, "the trace has %g and %g", traced[0], traced[1]);
  isobit_model_destroy(model);
}

TEST(a_scale_that_would_be_ignored_is_refused) {
  static const struct {
    const char *name, *reason;
  } cases[] = {{"rescaled_maximum", "which must equal the output's"},
               {"rescaled_bias", "bias scale 10 must be"},
               {"rescaled_padding", "`value` has scale"}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    for (isobit_reference reference = 0; isobit_reference_name(reference); reference++) {
      isobit_model *model;
      CHECK_FAILS(test_load_case(context, cases[i].name,
                                 (isobit_model_options){.reference = reference}, &model),
                  ISOBIT_ERROR_UNSUPPORTED, cases[i].reason);
    }
  }
}
