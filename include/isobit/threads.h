// The built-in thread pool. Any other pool can be used instead, through isobit_parallel.
//
//   isobit_thread_pool *pool;
//   if (isobit_thread_pool_create(NULL, 4, &pool, &error) != ISOBIT_OK) ...
//   isobit_context context = {.size = sizeof context};
//   context.parallel = isobit_thread_pool_parallel(pool);
//
// Results are the same on any number of threads, and small inputs stay on the calling thread.
#ifndef ISOBIT_THREADS_H_
#define ISOBIT_THREADS_H_

#include "isobit/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isobit_thread_pool isobit_thread_pool;

// `threads` counts the caller, so one fewer is started; 0 means one for each CPU that the process
// may use. Idle threads spin for a moment and then sleep. Only the context's allocator is used.
// In a forked child, the parent's pool runs every loop on the calling thread.
// In WebAssembly no thread is started, and the pool's thread count is 1.
//
// Errors: NULL, LIMIT (above 256 threads), MEMORY, THREAD.
ISOBIT_API isobit_status isobit_thread_pool_create(const isobit_context *context, size_t threads,
                                                   isobit_thread_pool **pool, isobit_error *error);

// Returns the value for isobit_context.parallel. It is thread-safe: if the pool is busy, a loop
// runs on its calling thread. A NULL pool gives the single-threaded default.
ISOBIT_API isobit_parallel isobit_thread_pool_parallel(isobit_thread_pool *pool);

// Joins the threads. No call may be using the pool, now or later. NULL is ignored.
ISOBIT_API void isobit_thread_pool_destroy(isobit_thread_pool *pool);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_THREADS_H_
