// The caller's context: backend, allocator and thread pool.
#ifndef ISB_CORE_BASE_CONTEXT_H_
#define ISB_CORE_BASE_CONTEXT_H_

#include "isobit/base.h"

// Validates `requested`, which may be NULL, and copies it to `context` with defaults filled in: an
// available backend, an allocator and at least one thread. All other internal functions take only
// resolved contexts.
isobit_status isb_context_resolve(const isobit_context *requested, isobit_context *context,
                                  isobit_error *error);

enum { ISB_ALIGNMENT = 64, ISB_MAX_THREADS = 256 };

// Zeroed memory aligned to ISB_ALIGNMENT; or NULL, with ISOBIT_ERROR_MEMORY in `*error`.
void *isb_allocate(const isobit_context *context, size_t size, isobit_error *error);
void isb_release(const isobit_context *context, void *memory);

// Processes items [begin, end). Concurrent calls have distinct `worker` indices, all below the
// context's thread count, so `worker` can index per-thread scratch memory.
typedef void (*isb_range_task)(void *argument, size_t worker, size_t begin, size_t end);

// Splits items [0, count) into ranges and calls `task` on each, in the default IEEE float
// environment. `grain` is the minimum number of items per thread. Ranges start at multiples of it.
void isb_parallel_for(const isobit_context *context, size_t count, size_t grain,
                      isb_range_task task, void *argument);

// An atomic `(*counter)++`. It is a weak symbol, so that the host can supply it to a wasm module
// that is built without atomics but instantiated with shared memory.
uint32_t isb_fetch_and_increment(uint32_t *counter);

#endif  // ISB_CORE_BASE_CONTEXT_H_
