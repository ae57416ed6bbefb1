// The thread pool, and that no result depends on it.
#define _GNU_SOURCE
#include <string.h>

#include "isobit/image.h"
#include "isobit/threads.h"
#include "support/operator_kinds.h"
#include "support/threaded.h"

static const size_t thread_counts[] = {1, 2, 3, 7};

// Equal rows show that a row's result depends neither on its index in the batch nor on its thread.
static void check_repeated_row(const isobit_context *context, operator_kind kind, size_t channels,
                               size_t gap) {
  const operator_sample s = sample_operator(kind, channels);
  const bool costly = kind == KIND_FLOAT_UNARY || kind == KIND_SOFTMAX;
  const size_t batch = (costly ? 120000 : 460000) / channels, stride = channels + gap;
  const size_t input_size = isobit_dtype_size(s.input_dtype),
               output_size = isobit_dtype_size(s.output_dtype);
  const char *row = sample_input(&s, channels);
  char *alone = test_buffer(channels * output_size), *x = test_buffer(batch * stride * input_size);
  CHECK_OK(sample_call(&s, context, row, alone, 1, &test_error));
  for (size_t i = 0; i < batch; i++)
    memcpy(x + i * stride * input_size, row, channels * input_size);

  for (size_t t = 0; t < ISB_COUNT_OF(thread_counts); t++) {
    isobit_thread_pool *pool;
    isobit_operator *op;
    const isobit_context threaded = with_threads(context, thread_counts[t], &pool);
    char *y = test_buffer(batch * channels * output_size);
    CHECK_OK(sample_create(&s, &threaded, &op, &test_error));
    CHECK_OK(sample_setup(&s, op, batch, x, stride, y, channels, &test_error));
    CHECK_OK(isobit_operator_run(op, &test_error));
    isobit_operator_destroy(op);
    isobit_thread_pool_destroy(pool);
    CHECK_SAME(s.output_dtype, y, alone, channels);
    CHECK_SAME(s.output_dtype, y + channels * output_size, y, (batch - 1) * channels);
  }
  test_release_buffers();
}

TEST(a_row_is_the_same_alone_in_a_batch_and_on_1_2_3_and_7_threads) {
  for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
    check_repeated_row(context, kind, kind % 2 ? 37 : 1237, 0);
    check_repeated_row(context, kind, kind % 2 ? 1237 : 37, 3);
  }
}

TEST(split_and_images_are_the_same_on_1_2_3_and_7_threads) {
  enum {
    WIDTH = 499,
    HEIGHT = 331,
    SIZE = WIDTH * HEIGHT * 3,
    FIRST = WIDTH * HEIGHT,
    RESIZED = 50 * 70 * 3
  };
  const uint8_t *x = random_bytes(SIZE);
  const isobit_encoding whole = {ISOBIT_UINT8, 0.1F, .zero_point = 7},
                        encodings[] = {whole, {ISOBIT_INT8, .scale = 0.3F}};
  const isobit_parts_options parts = {sizeof parts, (ptrdiff_t[]){1, 2}, &whole, encodings};
  const isobit_axis axis = {(size_t[]){HEIGHT, WIDTH, 3}, 3, -1};
  const isobit_image_options tensor = {sizeof tensor, ISOBIT_UINT8, .shape = (size_t[]){50, 70, 3},
                                       .rank = 3};
  uint8_t *first = NULL;
  for (size_t t = 0; t < ISB_COUNT_OF(thread_counts); t++) {
    isobit_thread_pool *pool;
    const isobit_context threaded = with_threads(context, thread_counts[t], &pool);
    uint8_t *y = test_buffer(SIZE + RESIZED);
    CHECK_OK(isobit_split(&threaded, ISOBIT_UINT8, &axis, x, (void *[]){y, y + FIRST}, 2, &parts,
                          &test_error));
    CHECK_OK(isobit_image_to_tensor(&threaded, &(isobit_image){x, WIDTH, HEIGHT, 3, 0}, y + SIZE,
                                    RESIZED, &tensor, &test_error));
    isobit_thread_pool_destroy(pool);
    if (first) CHECK_SAME(ISOBIT_UINT8, y, first, SIZE + RESIZED);
    if (!first) first = y;
  }
}

TEST(small_inputs_stay_on_the_calling_thread_and_large_ones_do_not) {
  enum { LARGE = 460000 };
  for (operator_kind kind = 0; kind < KIND_COUNT; kind++) {
    size_t max_tasks = 0;
    isobit_context threaded = *context;
    threaded.parallel = (isobit_parallel){run_backwards, &max_tasks, 7};
    const operator_sample s = sample_operator(kind, 100);
    void *x = test_buffer(LARGE * sizeof(float)), *y = test_buffer(LARGE * sizeof(float));
    CHECK_OK(sample_call(&s, &threaded, x, y, 40, &test_error));
    CHECK(max_tasks == 0, "kind %d made %zu tasks of 4,000 elements", (int)kind, max_tasks);
    CHECK_OK(sample_call(&s, &threaded, x, y, LARGE / 100, &test_error));
    CHECK(max_tasks == 7, "kind %d made %zu tasks", (int)kind, max_tasks);
    test_release_buffers();
  }
}

TEST(a_pool_reports_its_errors) {
  test_heap heap = {.allowed = 0};
  const isobit_context counted = context_with_heap(context, &heap);
  isobit_thread_pool *pool = NULL;
  CHECK_FAILS(isobit_thread_pool_create(context, 257, &pool, &test_error), ISOBIT_ERROR_LIMIT,
              "256");
  CHECK_FAILS(isobit_thread_pool_create(context, 2, NULL, &test_error), ISOBIT_ERROR_NULL, "pool");
  CHECK_FAILS(isobit_thread_pool_create(&counted, 2, &pool, &test_error), ISOBIT_ERROR_MEMORY,
              "out of memory");
  CHECK(!pool && isobit_thread_pool_parallel(NULL).threads == 1, "a failure made a pool");
  heap.allowed = 1;
  CHECK_OK(isobit_thread_pool_create(&counted, 0, &pool, &test_error));
  isobit_thread_pool_destroy(pool);
  isobit_thread_pool_destroy(NULL);
  CHECK(heap.released == 1, "%zu blocks were released", heap.released);
}

#ifndef __wasm__
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

// Windows sleeps for whole milliseconds, rounded down.
static void sleep_microseconds(long microseconds) {
  nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000}, NULL);
}

// Each task waits for all the others, so this ends only if each has a thread of its own.
static void wait_at_barrier(void *missing, size_t index) {
  atomic_int *remaining = missing;
  --*remaining;
  for (int attempts = 0; *remaining > 0 && attempts < 20000; attempts++) sleep_microseconds(1000);
  if (*remaining > 0) *remaining = INT32_MAX / 2;
  if (index > 0) sleep_microseconds(2000);  // Long enough that the caller falls asleep.
}

TEST(sleeping_workers_and_a_sleeping_caller_are_woken) {
  isobit_thread_pool *pool;
  const isobit_parallel parallel = with_threads(context, 3, &pool).parallel;
  for (int round = 0; round < 10; round++) {
    atomic_int missing = 3;
    parallel.run(parallel.user, wait_at_barrier, &missing, 3);
    CHECK(missing == 0, "in round %d a worker never came", round);
    sleep_microseconds(round * 1000L);
  }
  isobit_thread_pool_destroy(pool);
}

TEST(a_thread_that_cannot_start_is_an_error_and_leaks_nothing) {
#ifdef __GLIBC__
  pthread_attr_t usual, impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, SIZE_MAX / 4);
  test_heap heap = {.allowed = 1};
  const isobit_context counted = context_with_heap(context, &heap);
  isobit_thread_pool *pool = NULL;
  pthread_setattr_default_np(&impossible);
  const isobit_status status = isobit_thread_pool_create(&counted, 3, &pool, &test_error);
  pthread_setattr_default_np(&usual);
  pthread_attr_destroy(&usual);
  pthread_attr_destroy(&impossible);
  CHECK_FAILS(status, ISOBIT_ERROR_THREAD, "thread 2 of 3");
  CHECK(!pool && heap.released == 1, "the pool was kept");
#else
  test_skip("only glibc can be made to refuse a thread");
#endif
}

typedef struct client {
  const isobit_context *context;
  const operator_sample *sample;
  const void *input, *expected;
  void *output;
  size_t batch, failures;
} client;

static void count_visit(void *visits, size_t index) { ((int *)visits)[index]++; }

static void *work_as_client(void *argument) {
  client *c = argument;
  const isobit_parallel *parallel = &c->context->parallel;
  for (size_t round = 0; round < 3000; round++) {
    int visits[4] = {0};
    const size_t count = round % 5;
    parallel->run(parallel->user, count_visit, visits, count);
    for (size_t i = 0; i < 4; i++) c->failures += visits[i] != (i < count);
  }
  const size_t channels = c->sample->channels;
  isobit_operator *op = NULL;
  c->failures += sample_create(c->sample, c->context, &op, NULL) != ISOBIT_OK;
  c->failures += sample_setup(c->sample, op, c->batch, c->input, channels, c->output, channels,
                              NULL) != ISOBIT_OK;
  for (int round = 0; round < 10; round++) {
    memset(c->output, 0, c->batch * channels);
    c->failures += isobit_operator_run(op, NULL) != ISOBIT_OK;
    c->failures += memcmp(c->output, c->expected, c->batch * channels) != 0;
  }
  isobit_operator_destroy(op);
  return NULL;
}

TEST(separate_threads_share_a_pool_and_run_their_own_operators) {
  enum { CLIENTS = 3, BATCH = 2700, CHANNELS = 100, COUNT = BATCH * CHANNELS };
  const operator_sample s = sample_operator(KIND_LOOKUP, CHANNELS);
  void *x = sample_input(&s, COUNT), *expected = test_buffer(COUNT);
  CHECK_OK(sample_call(&s, context, x, expected, BATCH, &test_error));
  isobit_thread_pool *pool;
  const isobit_context threaded = with_threads(context, 4, &pool);
  client clients[CLIENTS];
  pthread_t threads[CLIENTS];
  for (size_t i = 0; i < CLIENTS; i++) {
    clients[i] = (client){&threaded, &s, x, expected, test_buffer(COUNT), BATCH, 0};
    CHECK(pthread_create(&threads[i], NULL, work_as_client, &clients[i]) == 0,
          "could not start a thread");
  }
  for (size_t i = 0; i < CLIENTS; i++) pthread_join(threads[i], NULL);
  isobit_thread_pool_destroy(pool);
  for (size_t i = 0; i < CLIENTS; i++)
    CHECK(clients[i].failures == 0, "client %zu had %zu failures", i, clients[i].failures);
}
#endif
