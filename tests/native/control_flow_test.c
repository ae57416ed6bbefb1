// IF and WHILE. tools/litert/make_control_cases.py writes the files.
#include <stdio.h>
#include <string.h>

#include "support/golden_models.h"

static isobit_model *model;

static isobit_status count_to(int32_t limit, int32_t *result) {
  return isobit_model_run(model, &(isobit_input){ISOBIT_INT32, &limit, 1}, 1,
                          &(isobit_output){ISOBIT_INT32, result, 1}, 1, &test_error);
}

TEST_EACH_BACKEND(nested_loops_and_branches_match_the_reference) {
  test_golden_model(context, "tests/golden/cases/control_flow", ISOBIT_REFERENCE_LITERT_2_3,
                    SIZE_MAX);
}

TEST(the_model_stays_usable_after_exceeding_the_iteration_limit) {
  CHECK_OK(test_load_case(context, "counting_loop", (isobit_model_options){0}, &model));
  int32_t iterations = -1;
  CHECK_FAILS(count_to(INT32_MAX, &iterations), ISOBIT_ERROR_LIMIT,
              "operator 0 (WHILE): the run exceeds the limit of 100000 loop iterations");
  CHECK(iterations == -1, "a failed run wrote %d", iterations);
  static const int32_t limits[] = {100000, 0, 3};
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
    CHECK_OK(count_to(limits[i], &iterations));
    CHECK(iterations == limits[i], "%d iterations, not %d", iterations, limits[i]);
  }
  isobit_model_destroy(model);
}

// Each iteration concatenates the value, initially [1], with itself.
TEST(a_loop_carried_value_may_change_its_shape) {
  CHECK_OK(test_load_case(context, "growing_loop", (isobit_model_options){0}, &model));
  isobit_session *session = isobit_model_session(model);
  static const int32_t limits[] = {2, 0, 12, 5, 5};
  static int32_t ones[1 << 12];
  for (size_t i = 0; i < sizeof ones / sizeof *ones; i++) ones[i] = 1;
  for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
    const isobit_value limit = {ISOBIT_INT32, &limits[i], 0, NULL};
    CHECK_OK(isobit_session_run(session, &limit, 1, &test_error));
    test_check_output(session, 0, TEST_VALUE(ISOBIT_INT32, ones, (size_t)1 << limits[i]));
  }
  isobit_model_destroy(model);
}

enum { LOG_SIZE = 256 };

static void log_entry(void *user, const isobit_trace_entry *entry) {
  const isobit_layer_info *layer = entry->layer;
  CHECK(
      layer->index == 0 && (layer->parent ? layer->parent : layer) == isobit_model_layer(model, 0),
      "%s does not belong to operator 0", layer->path);
  const int value = entry->tensor->dtype == ISOBIT_BOOL ? *(const uint8_t *)entry->data
                                                        : *(const int32_t *)entry->data;
  const size_t length = strlen(user);
  snprintf((char *)user + length, LOG_SIZE - length, "%s#%zu=%d ", layer->path, entry->iteration,
           value);
}

static void log_step(void *user, const isobit_layer_info *layer, bool finished) {
  const size_t length = strlen(user);
  snprintf((char *)user + length, LOG_SIZE - length, "%s", finished ? " " : layer->path);
}

TEST(traces_and_profiles_report_each_iteration_by_node_path) {
  CHECK_OK(test_load_case(context, "counting_loop", (isobit_model_options){0}, &model));
  isobit_session *session = isobit_model_session(model);
  const isobit_value limit = {ISOBIT_INT32, &(int32_t){2}, 0, NULL};
  for (int run = 0; run < 2; run++) {
    char trace[LOG_SIZE] = "", profile[LOG_SIZE] = "";
    CHECK_OK(isobit_session_trace(session, &limit, 1, log_entry, trace, &test_error));
    CHECK(strcmp(trace,
                 "0/cond/0#0=1 0/body/0#0=1 0/cond/0#1=1 0/body/0#1=2 0/cond/0#2=0 0#0=2 0#0=2 ") ==
              0,
          "the trace is %s", trace);
    CHECK_OK(isobit_session_profile(session, &limit, 1, log_step, profile, &test_error));
    CHECK(strcmp(profile, "0/cond/0 0/body/0 0/cond/0 0/body/0 0/cond/0 ") == 0,
          "the profile is %s", profile);
  }
  isobit_model_destroy(model);
}

TEST(a_subgraph_that_calls_itself_is_refused) {
  CHECK_FAILS(test_load_case(context, "recursive_choice", (isobit_model_options){0}, &model),
              ISOBIT_ERROR_LIMIT, "subgraphs are nested 17 deep, and the limit is 16");
}
