// End-to-end behaviour of small .tflite models, which tools/litert/make_cases.py writes.
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "support/golden_models.h"

// Runs a model of one input and one output of int8, checks the output and destroys the model.
static void check_int8_run(isobit_model *model, const int8_t *x, size_t count,
                           const int8_t *expected, size_t expected_count) {
  int8_t *y = test_buffer(expected_count);
  CHECK_OK(isobit_model_run(model, &(isobit_input){ISOBIT_INT8, x, count}, 1,
                            &(isobit_output){ISOBIT_INT8, y, expected_count}, 1, &test_error));
  for (size_t i = 0; i < expected_count; i++) {
    CHECK(y[i] == expected[i], "output %zu is %d, not %d", i, y[i], expected[i]);
  }
  isobit_model_destroy(model);
}

static void check_outputs_for_10(const isobit_context *context, const char *name, int8_t first,
                                 int8_t second) {
  check_int8_run(test_case_model(context, name, 1), (int8_t[]){10}, 1, (int8_t[]){first, second},
                 2);
}

TEST_EACH_BACKEND(per_channel_dense_weights_keep_their_own_scales) {
  check_outputs_for_10(context, "per_channel_dense", 10, 20);
}

TEST_EACH_BACKEND(a_weight_channel_of_scale_0_gives_the_zero_point) {
  check_outputs_for_10(context, "zero_scale_channel", -7, 13);
}

TEST(the_operator_code_may_be_in_the_old_field_or_the_new) {
  check_outputs_for_10(context, "old_operator_code", 10, 20);
  check_outputs_for_10(context, "new_operator_code", 10, 20);
}

TEST(weights_may_follow_the_flatbuffer) {
  check_outputs_for_10(context, "appended_weights", 10, 20);
}

TEST(stale_shapes_in_the_file_are_replaced_by_inferred_ones) {
  isobit_model *model = test_case_model(context, "stale_shapes", 1);
  const isobit_tensor_info *output = isobit_model_output(model, 0);
  CHECK(output->rank == 2 && output->shape[0] == 1 && output->shape[1] == 2, "rank %zu, count %zu",
        output->rank, output->count);
  check_int8_run(model, (int8_t[]){10}, 1, (int8_t[]){10, 20}, 2);
}

TEST_EACH_BACKEND(concatenation_rescales_parts_of_unequal_scales) {
  isobit_model *model = test_case_model(context, "unequal_concatenation", 1);
  const isobit_input ten = {ISOBIT_INT8, (int8_t[]){10}, 1};
  int8_t y[2];
  CHECK_OK(isobit_model_run(model, (isobit_input[]){ten, ten}, 2,
                            &(isobit_output){ISOBIT_INT8, y, 2}, 1, &test_error));
  CHECK(y[0] == 5 && y[1] == 20, "got %d and %d", y[0], y[1]);
  isobit_model_destroy(model);
}

TEST(signature_names_find_reordered_inputs_and_outputs) {
  isobit_model *model = test_case_model(context, "reordered_outputs", 1);
  size_t a, b, sum, difference, by_tensor_name;
  CHECK_OK(isobit_model_find_input(model, "a", &a, &test_error));
  CHECK_OK(isobit_model_find_input(model, "b", &b, &test_error));
  CHECK_OK(isobit_model_find_input(model, "arg:0", &by_tensor_name, &test_error));
  CHECK_OK(isobit_model_find_output(model, "sum", &sum, &test_error));
  CHECK_OK(isobit_model_find_output(model, "difference", &difference, &test_error));
  CHECK(by_tensor_name == a, "arg:0 is input %zu, and a is %zu", by_tensor_name, a);
  CHECK_FAILS(isobit_model_find_output(model, "total", &sum, &test_error), ISOBIT_ERROR_ARGUMENT,
              "no output named \"total\"; it has \"difference\", \"sum\"");
  int32_t x[2], y[2];
  x[a] = 7;
  x[b] = 2;
  const isobit_input inputs[] = {{ISOBIT_INT32, x, 1}, {ISOBIT_INT32, x + 1, 1}};
  const isobit_output outputs[] = {{ISOBIT_INT32, y, 1}, {ISOBIT_INT32, y + 1, 1}};
  CHECK_OK(isobit_model_run(model, inputs, 2, outputs, 2, &test_error));
  CHECK(y[sum] == 9 && y[difference] == 5, "sum %d, difference %d", y[sum], y[difference]);
  isobit_model_destroy(model);
}

static void append_step(void *user, const isobit_layer_info *layer, bool finished) {
  strcat(user, finished ? ")" : layer->name);
}

static void append_entry(void *user, const isobit_trace_entry *entry) {
  strcat(strcat(user, entry->layer->name), " ");
}

static void check_steps(isobit_model *model, const char *steps, const char *trace) {
  const size_t count = isobit_model_input(model, 0)->count;
  const isobit_value input = test_wrap_input(model, 0, test_buffer(count));
  char seen[256] = "";
  CHECK_OK(isobit_session_profile(isobit_model_session(model), &input, 1, append_step, seen,
                                  &test_error));
  CHECK(strcmp(seen, steps) == 0, "the steps are %s", seen);
  *seen = '\0';
  CHECK_OK(test_trace_model(model, input.data, append_entry, seen));
  CHECK(strcmp(seen, trace) == 0, "the trace is %s", seen);
}

TEST(a_run_fuses_operators_that_a_trace_still_reports) {
  isobit_model *model = test_case_model(context, "fusable", 1);
  check_steps(model, "CONV_2D)QUANTIZE)", "PAD CONV_2D LOGISTIC MUL QUANTIZE RESHAPE ");
  isobit_model_destroy(model);
}

#define OPEN_BATCH "tests/golden/layers/open_batch_flatten/"

TEST_EACH_BACKEND(a_dynamic_batch_is_folded_at_load_and_its_rows_are_independent) {
  enum { BATCH = 5 };
  const isobit_model_options options = {
      .size = sizeof options, .batch = BATCH, .reference = ISOBIT_REFERENCE_TF_2_19};
  isobit_model *model;
  CHECK_OK(test_load_model(context, OPEN_BATCH "model.tflite", &options, &model));
  check_steps(model, "FULLY_CONNECTED)", "SHAPE STRIDED_SLICE PACK RESHAPE FULLY_CONNECTED ");
  size_t in, out;
  const int8_t *row = test_read_npy(OPEN_BATCH "rand0.in0.npy", &in);
  const int8_t *expected = test_read_npy(OPEN_BATCH "rand0.out0.npy", &out);
  int8_t *x = test_buffer(BATCH * in), *y = test_buffer(BATCH * out);
  test_random_bytes(x, BATCH * in);
  for (size_t i = 0; i < BATCH; i += 2) memcpy(x + i * in, row, in);
  CHECK_OK(isobit_model_run(model, &(isobit_input){ISOBIT_INT8, x, BATCH * in}, 1,
                            &(isobit_output){ISOBIT_INT8, y, BATCH * out}, 1, &test_error));
  for (size_t i = 0; i < BATCH; i += 2) {
    CHECK(memcmp(y + i * out, expected, out) == 0, "row %zu differs from the row alone", i);
  }
  isobit_model_destroy(model);
}

static isobit_status run_counter(isobit_model *model, int32_t index, int32_t divisor, int32_t *y) {
  const isobit_input inputs[] = {{ISOBIT_INT32, &index, 1}, {ISOBIT_INT32, &divisor, 1}};
  return isobit_model_run(model, inputs, 2, &(isobit_output){ISOBIT_INT32, y, 1}, 1, &test_error);
}

TEST(state_advances_survives_a_failed_run_and_resets) {
  isobit_model *model = test_case_model(context, "counter", 1);
  int32_t y;
  CHECK_OK(run_counter(model, 0, 1, &y));
  CHECK(y == 111, "the first run gave %d", y);
  CHECK_FAILS(run_counter(model, 3, 1, &y), ISOBIT_ERROR_DATA,
              "operator 5 (GATHER_ND): index 3 is out of range for axis 0, of size 3");
  CHECK_FAILS(run_counter(model, -1, 1, &y), ISOBIT_ERROR_DATA, "index -1");
  CHECK_FAILS(run_counter(model, 0, 0, &y), ISOBIT_ERROR_DATA, "(FLOOR_DIV): division by zero");
  CHECK(y == 111, "a failed run wrote %d", y);
  CHECK_OK(run_counter(model, 2, -7, &y));
  CHECK(y == 102 - 5, "the second run gave %d", y);
  isobit_session_reset(isobit_model_session(model));
  CHECK_OK(run_counter(model, 0, 1, &y));
  CHECK(y == 111, "after a reset, it gave %d", y);
  isobit_model_destroy(model);
}

TEST(slice_checks_a_start_computed_at_run_time) {
  isobit_model *model = test_case_model(context, "moving_slice", 1);
  int32_t start = 1, y[2];
  const isobit_input input = {ISOBIT_INT32, &start, 1};
  const isobit_output output = {ISOBIT_INT32, y, 2};
  CHECK_OK(isobit_model_run(model, &input, 1, &output, 1, &test_error));
  CHECK(y[0] == 20 && y[1] == 30, "got %d and %d", y[0], y[1]);
  start = 2;
  CHECK_FAILS(isobit_model_run(model, &input, 1, &output, 1, &test_error), ISOBIT_ERROR_DATA,
              "2 elements from index 2 do not fit");
  isobit_model_destroy(model);
}

// Cases in which LiteRT aborts or has undefined behaviour.

TEST(softmax_of_many_equal_logits_rounds_their_probabilities) {
  static const struct {
    size_t count;
    int8_t expected;
  } cases[] = {{256, -127}, {511, -127}, {512, -128}, {5000, -128}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    const size_t n = cases[i].count;
    check_int8_run(test_case_model(context, "wide_softmax", n), memset(test_buffer(n), 9, n), n,
                   memset(test_buffer(n), cases[i].expected, n), n);
  }
}

TEST_EACH_BACKEND(an_int8_sum_is_signed) {
  check_int8_run(test_case_model(context, "signed_sum", 1), (int8_t[]){-50, 20, -3}, 3,
                 (int8_t[]){-33}, 1);
}

TEST(an_ellipsis_may_match_zero_axes) {
  check_int8_run(test_case_model(context, "empty_ellipsis", 1), (int8_t[]){1, 2, 3}, 3,
                 (int8_t[]){2, 3}, 2);
}

TEST_EACH_BACKEND(quantize_saturates_and_maps_nan_to_the_zero_point) {
  isobit_model *model = test_case_model(context, "quantize", 1);
  const float x[] = {NAN, INFINITY, -1e20F, 2.5F};
  int8_t y[4];
  CHECK_OK(isobit_model_run(model, &(isobit_input){ISOBIT_FLOAT32, x, 4}, 1,
                            &(isobit_output){ISOBIT_INT8, y, 4}, 1, &test_error));
  CHECK(memcmp(y, (int8_t[]){5, 127, -128, 8}, 4) == 0, "got %d, %d, %d, %d", y[0], y[1], y[2],
        y[3]);
  isobit_model_destroy(model);
}

TEST(the_callers_rounding_mode_changes_no_result_and_is_kept) {
#ifndef __wasm__
  fesetround(FE_UPWARD);
  test_golden_model(context, "tests/golden/random/litert2.3", ISOBIT_REFERENCE_LITERT_2_3, 1);
  const int mode = fegetround();
  fesetround(FE_TONEAREST);
  CHECK(mode == FE_UPWARD, "the mode became %d", mode);
#else
  test_skip("this target has one rounding mode");
#endif
}
