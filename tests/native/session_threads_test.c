// Sessions of one model run on several threads at once.
#include <string.h>

#include "isobit/threads.h"
#include "support/golden_models.h"

#define DIRECTORY "tests/golden/cases/open_network/"
enum { SESSIONS = 4, ROUNDS = TEST_SLOW_BUILD ? 3 : 50 };

typedef struct shared_job {
  isobit_model *model;
  const void *pixels, *expected;
  size_t expected_size;
  size_t right_runs[SESSIONS];
} shared_job;

static void ignore_entry(void *user, const isobit_trace_entry *entry) { (void)user, (void)entry; }

// Another shape comes first, so that shaping overlaps the other threads' work too.
static bool runs_right(const shared_job *job, isobit_session *session, size_t other_side) {
  const isobit_value other = TEST_VALUE(ISOBIT_INT8, job->pixels, 1, other_side, other_side, 3);
  const isobit_value image = TEST_VALUE(ISOBIT_INT8, job->pixels, 1, 19, 26, 3);
  return isobit_session_trace(session, &other, 1, ignore_entry, NULL, NULL) == ISOBIT_OK &&
         isobit_session_run(session, &other, 1, NULL) == ISOBIT_OK &&
         isobit_session_run(session, &image, 1, NULL) == ISOBIT_OK &&
         memcmp(isobit_session_output(session, 0)->data, job->expected, job->expected_size) == 0;
}

// One thread uses the model's own session, while the others make and destroy theirs.
static void run_sessions(void *argument, size_t index) {
  shared_job *job = argument;
  for (size_t round = 0; round < ROUNDS; round++) {
    isobit_session *made = NULL;
    if (index > 0 && isobit_session_create(job->model, &made, NULL) != ISOBIT_OK) return;
    isobit_session *session = made ? made : isobit_model_session(job->model);
    job->right_runs[index] += runs_right(job, session, 1 + (index + round) % 19);
    isobit_session_destroy(made);
  }
}

static void check_sessions(const isobit_context *context) {
  isobit_thread_pool *callers = test_start_pool(SESSIONS);
  shared_job job = {.model = test_case_model(context, "open_network/model", 1)};
  job.pixels = test_read_npy(DIRECTORY "given.in0.npy", &(size_t){0});
  job.expected = test_read_npy(DIRECTORY "given.out0.npy", &job.expected_size);
  const isobit_parallel parallel = isobit_thread_pool_parallel(callers);
  parallel.run(parallel.user, run_sessions, &job, SESSIONS);
  isobit_thread_pool_destroy(callers);
  isobit_model_destroy(job.model);
  for (size_t i = 0; i < SESSIONS; i++) {
    CHECK(job.right_runs[i] == ROUNDS, "session %zu was right %zu times of %d", i,
          job.right_runs[i], ROUNDS);
  }
}

TEST(sessions_of_one_model_run_on_separate_threads) { check_sessions(context); }

TEST(sessions_on_separate_threads_share_the_thread_pool_of_their_model) {
  isobit_thread_pool *pool = test_start_pool(2);
  isobit_context threaded = *context;
  threaded.parallel = isobit_thread_pool_parallel(pool);
  check_sessions(&threaded);
  isobit_thread_pool_destroy(pool);
}
