// A stateful model after a failed run, a rollback and a commit.
#include "support/golden_models.h"

static const int32_t zero = 0, one = 1;
static const float samples[3];

// Returns the counter's output: 110 plus the number of runs that took effect.
static int32_t run_counter(isobit_session *session) {
  const isobit_value inputs[] = {TEST_VALUE(ISOBIT_INT32, &zero, 1),
                                 TEST_VALUE(ISOBIT_INT32, &one, 1),
                                 TEST_VALUE(ISOBIT_FLOAT32, samples, 3)};
  CHECK_OK(isobit_session_run(session, inputs, 3, &test_error));
  return *(const int32_t *)isobit_session_output(session, 0)->data;
}

TEST(a_rollback_undoes_only_an_uncommitted_successful_run) {
  isobit_model *model = test_case_model(context, "dynamic_counter", 1);
  isobit_session *session = isobit_model_session(model);
  isobit_session_rollback(session);
  CHECK(run_counter(session) == 111, "the first run");
  CHECK(run_counter(session) == 112, "the second run");
  isobit_session_rollback(session);
  CHECK(run_counter(session) == 112, "after a rollback");
  isobit_session_commit(session);
  isobit_session_rollback(session);
  CHECK(run_counter(session) == 113, "after a commit");
  CHECK_FAILS(isobit_session_run(session, NULL, 0, &test_error), ISOBIT_ERROR_SHAPE, "3 inputs");
  isobit_session_rollback(session);
  CHECK(run_counter(session) == 114, "after a failed run");
  isobit_session_reset(session);
  isobit_session_rollback(session);
  CHECK(run_counter(session) == 111, "after a reset");
  isobit_model_destroy(model);
}

TEST(an_output_buffer_of_the_wrong_length_leaves_the_state_unchanged) {
  isobit_model *model = test_case_model(context, "dynamic_counter", 1);
  int32_t count = 0;
  float copies[2];
  const isobit_input inputs[] = {
      {ISOBIT_INT32, &zero, 1}, {ISOBIT_INT32, &one, 1}, {ISOBIT_FLOAT32, samples, 1}};
  const isobit_output outputs[] = {{ISOBIT_INT32, &count, 1}, {ISOBIT_FLOAT32, copies, 2}};
  CHECK_FAILS(isobit_model_run(model, inputs, 3, outputs, 2, &test_error), ISOBIT_ERROR_SHAPE,
              "output 1");
  CHECK(count == 0 && run_counter(isobit_model_session(model)) == 111, "the run took effect");
  isobit_model_destroy(model);
}
