// The calls of system.h that are the same on every system with threads and longjmp.
#include <setjmp.h>
#include <stdlib.h>

#include "cli/io/system.h"
#include "isobit/threads.h"

static jmp_buf attempt_start;
static isobit_thread_pool *pool;

bool system_try_task(isobit_task task, void *argument, size_t index) {
  if (setjmp(attempt_start)) return false;
  task(argument, index);
  return true;
}

void system_abort_task(void) { longjmp(attempt_start, 1); }

static void stop_threads(void) { isobit_thread_pool_destroy(pool); }

bool system_start_threads(size_t count, isobit_parallel *parallel, isobit_error *error) {
  if (isobit_thread_pool_create(NULL, count, &pool, error) != ISOBIT_OK) return false;
  atexit(stop_threads);
  *parallel = isobit_thread_pool_parallel(pool);
  return true;
}
