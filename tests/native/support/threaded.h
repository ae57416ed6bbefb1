// Multithreaded contexts for tests.
#ifndef ISOBIT_TESTS_SUPPORT_THREADED_H_
#define ISOBIT_TESTS_SUPPORT_THREADED_H_

#include "check.h"
#include "isobit/threads.h"

// Runs the tasks in reverse on one thread, so that work is partitioned in WebAssembly too.
static inline void run_backwards(void *max_count, isobit_task task, void *argument, size_t count) {
  if (count > *(size_t *)max_count) *(size_t *)max_count = count;
  while (count-- > 0) task(argument, count);
}

static inline isobit_context with_threads(const isobit_context *context, size_t threads,
                                          isobit_thread_pool **pool) {
  static size_t max_tasks;
  CHECK_OK(isobit_thread_pool_create(context, threads, pool, &test_error));
  isobit_context threaded = *context;
  threaded.parallel = isobit_thread_pool_parallel(*pool);
  if (!threaded.parallel.run)
    threaded.parallel = (isobit_parallel){run_backwards, &max_tasks, threads};
  return threaded;
}

#endif  // ISOBIT_TESTS_SUPPORT_THREADED_H_
