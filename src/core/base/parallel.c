// A parallel for loop with work stealing.
//
// Each worker owns a fixed partition of the range, so that its data stays in its cache from one
// node to the next. Because cores differ in speed, on phones and in virtual machines alike, the
// tail of each partition is split into chunks that a finished worker may steal.
#include "core/base/context.h"
#include "core/base/float_env.h"
#include "core/base/size.h"

// Chunk boundaries, in sixteenths of a partition.
static const uint8_t chunk_bounds[] = {0, 9, 11, 13, 15, 16};
enum { CHUNK_COUNT = ISB_COUNT_OF(chunk_bounds) - 1, BOUND_DENOMINATOR = 16 };

typedef struct parallel_loop {
  isb_range_task task;
  void *argument;
  size_t count, grain, workers;
  uint32_t claimed[ISB_MAX_THREADS];  // Per partition: chunks claimed, excluding the first.
} parallel_loop;

#ifdef __wasm__
#pragma weak isb_fetch_and_increment
#endif
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it.
uint32_t isb_fetch_and_increment(uint32_t *counter) {
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

static size_t get_chunk_start(const parallel_loop *loop, size_t partition, size_t chunk) {
  const uint64_t grains = size_div_up(loop->count, loop->grain);
  const uint64_t first = grains * partition / loop->workers;
  const uint64_t size = grains * (partition + 1) / loop->workers - first;
  const uint64_t start =
      first + (size * chunk_bounds[chunk] + BOUND_DENOMINATOR / 2) / BOUND_DENOMINATOR;
  return size_min(size_mul((size_t)start, loop->grain), loop->count);
}

static void run_chunk(const parallel_loop *loop, size_t worker, size_t partition, size_t chunk) {
  const size_t begin = get_chunk_start(loop, partition, chunk);
  const size_t end = get_chunk_start(loop, partition, chunk + 1);
  if (begin < end) loop->task(loop->argument, worker, begin, end);
}

static void run_worker(void *argument, size_t worker) {
  enum { MAX_VICTIMS = 3 };  // Polling all partitions would cost more than it gains.
  parallel_loop *loop = argument;
  const isb_float_env saved = isb_float_env_enter();
  run_chunk(loop, worker, worker, 0);
  for (size_t i = 0; i < size_min(loop->workers, 1 + MAX_VICTIMS); i++) {
    const size_t partition = (worker + i) % loop->workers;
    for (size_t chunk = 1 + isb_fetch_and_increment(&loop->claimed[partition]); chunk < CHUNK_COUNT;
         chunk = 1 + isb_fetch_and_increment(&loop->claimed[partition])) {
      run_chunk(loop, worker, partition, chunk);
    }
  }
  isb_float_env_leave(saved);
}

void isb_parallel_for(const isobit_context *context, size_t count, size_t grain,
                      isb_range_task task, void *argument) {
  if (count == 0) return;
  const isobit_parallel *parallel = &context->parallel;
  grain = size_max(grain, 1);
  const size_t workers = parallel->threads > 1 ? size_min(parallel->threads, count / grain) : 1;
  if (workers > 1) {
    parallel_loop loop = {task, argument, count, grain, workers, {0}};
    parallel->run(parallel->user, run_worker, &loop, workers);
    return;
  }
  const isb_float_env saved = isb_float_env_enter();
  task(argument, 0, 0, count);
  isb_float_env_leave(saved);
}
