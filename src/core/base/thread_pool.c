// A thread pool for many short loops. Any running thread, the caller included, claims the next
// index, so a loop never waits for a worker to wake up.
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier): for sched_getaffinity.
#include "core/base/context.h"
#include "core/base/error.h"
#include "isobit/threads.h"

#ifdef __wasm__

// The host starts WebAssembly's threads, and supplies its own isobit_parallel.
struct isobit_thread_pool {
  isobit_context context;
};

static isobit_status start_pool(isobit_thread_pool *pool, size_t threads, isobit_error *error) {
  (void)pool, (void)threads, (void)error;
  return ISOBIT_OK;
}

static void stop_pool(isobit_thread_pool *pool) { (void)pool; }

isobit_parallel isobit_thread_pool_parallel(isobit_thread_pool *pool) {
  (void)pool;
  return (isobit_parallel){.threads = 1};
}

#else

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/base/size.h"

// Spin for about 0.1 ms: longer than the gap between a model's nodes, since waking a thread takes
// as long as a small node. Yielding avoids starvation when there are more threads than cores.
enum { SPINS = 4096, SPINS_PER_YIELD = 128 };

// The condition variable on which threads block after spinning.
typedef struct event {
  pthread_mutex_t mutex;
  pthread_cond_t condition;
  atomic_size_t sleepers;
} event;

struct isobit_thread_pool {
  isobit_context context;
  size_t worker_count;
  unsigned fork_depth;  // Of the process that started the workers.
  pthread_t workers[ISB_MAX_THREADS - 1];
  event work_posted, work_finished;
  atomic_bool busy, stopping;

  // The current loop. It cannot end, so these cannot change, while a thread holds an index of it.
  _Alignas(ISB_ALIGNMENT) isobit_task task;
  void *argument;
  size_t count;
  atomic_size_t unclaimed, unfinished;
};

// A forked child has none of the workers, and may inherit a locked mutex or a condition variable
// with waiters. So it never touches them.
static unsigned fork_depth;

static bool is_inherited(const isobit_thread_pool *pool) { return pool->fork_depth != fork_depth; }

static void relax_cpu(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

static bool has_work_or_is_stopping(isobit_thread_pool *pool) {
  return pool->unclaimed > 0 || pool->stopping;
}
static bool is_finished(isobit_thread_pool *pool) { return pool->unfinished == 0; }

// No wakeup is lost: the atomics are sequentially consistent, so either the waiter sees the new
// state or the notifier sees `sleepers` > 0. A thread that wakes after the work is gone spins
// again, to be ready for the next loop.
static void wait_until(bool (*ready)(isobit_thread_pool *), isobit_thread_pool *pool,
                       event *wakeup) {
  for (unsigned spins = 1; !ready(pool); spins++) {
    if (spins % SPINS == 0) {
      pthread_mutex_lock(&wakeup->mutex);
      wakeup->sleepers++;
      if (!ready(pool)) pthread_cond_wait(&wakeup->condition, &wakeup->mutex);
      wakeup->sleepers--;
      pthread_mutex_unlock(&wakeup->mutex);
    } else if (spins % SPINS_PER_YIELD == 0) {
      sched_yield();
    } else {
      relax_cpu();
    }
  }
}

static void notify_all(event *wakeup) {
  if (wakeup->sleepers == 0) return;
  pthread_mutex_lock(&wakeup->mutex);
  pthread_cond_broadcast(&wakeup->condition);
  pthread_mutex_unlock(&wakeup->mutex);
}

static void run_unclaimed(isobit_thread_pool *pool) {
  size_t unclaimed = pool->unclaimed;
  while (unclaimed > 0) {
    if (!atomic_compare_exchange_weak(&pool->unclaimed, &unclaimed, unclaimed - 1)) continue;
    pool->task(pool->argument, pool->count - unclaimed);
    if (--pool->unfinished == 0) notify_all(&pool->work_finished);
    unclaimed = pool->unclaimed;
  }
}

static void *run_worker(void *argument) {
  isobit_thread_pool *pool = argument;
  while (!pool->stopping) {
    run_unclaimed(pool);
    wait_until(has_work_or_is_stopping, pool, &pool->work_posted);
  }
  return NULL;
}

static void run_loop(void *user, isobit_task task, void *argument, size_t count) {
  isobit_thread_pool *pool = user;
  if (count < 2 || is_inherited(pool) || atomic_exchange(&pool->busy, true)) {
    for (size_t i = 0; i < count; i++) task(argument, i);
    return;
  }
  pool->task = task;
  pool->argument = argument;
  pool->count = count;
  // The caller always takes index 0, so that its partition stays in its cache between nodes.
  pool->unfinished = count - 1;
  pool->unclaimed = count - 1;
  notify_all(&pool->work_posted);
  task(argument, 0);
  run_unclaimed(pool);
  wait_until(is_finished, pool, &pool->work_finished);
  pool->busy = false;
}

#ifdef _WIN32

static void watch_forks(void) {}

static size_t count_usable_cpus(void) { return (size_t)pthread_num_processors_np(); }

static int start_worker(isobit_thread_pool *pool, pthread_t *worker) {
  return pthread_create(worker, NULL, run_worker, pool);
}

#else

static void count_fork(void) { fork_depth++; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

static size_t count_usable_cpus(void) {
#ifdef __linux__
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) return (size_t)CPU_COUNT(&cpus);
#endif
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  return online > 0 ? (size_t)online : 1;
}

// Workers inherit this signal mask. It leaves signals to the application's own threads, except for
// faults, which would otherwise bypass its crash handler.
static int start_worker(isobit_thread_pool *pool, pthread_t *worker) {
  sigset_t blocked, saved_mask;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  sigdelset(&blocked, SIGILL);
  pthread_sigmask(SIG_SETMASK, &blocked, &saved_mask);
  const int error_code = pthread_create(worker, NULL, run_worker, pool);
  pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
  return error_code;
}

#endif

static isobit_status start_pool(isobit_thread_pool *pool, size_t threads, isobit_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  pool->fork_depth = fork_depth;
  if (threads == 0) threads = size_min(count_usable_cpus(), ISB_MAX_THREADS);
  pool->work_posted = (event){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};
  pool->work_finished = (event){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0};

  int error_code = 0;
  while (!error_code && pool->worker_count + 1 < threads) {
    error_code = start_worker(pool, &pool->workers[pool->worker_count]);
    if (!error_code) pool->worker_count++;
  }
  if (!error_code) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_THREAD,
                  "could not start thread %zu of %zu (error %d); ask for fewer",
                  pool->worker_count + 2, threads, error_code);
}

static void destroy_event(event *wakeup) {
  pthread_cond_destroy(&wakeup->condition);
  pthread_mutex_destroy(&wakeup->mutex);
}

static void stop_pool(isobit_thread_pool *pool) {
  if (is_inherited(pool)) return;
  pool->stopping = true;
  notify_all(&pool->work_posted);
  for (size_t i = 0; i < pool->worker_count; i++) pthread_join(pool->workers[i], NULL);
  destroy_event(&pool->work_posted);
  destroy_event(&pool->work_finished);
}

isobit_parallel isobit_thread_pool_parallel(isobit_thread_pool *pool) {
  if (!pool) return (isobit_parallel){.threads = 1};
  return (isobit_parallel){run_loop, pool, pool->worker_count + 1};
}

#endif

isobit_status isobit_thread_pool_create(const isobit_context *context, size_t threads,
                                        isobit_thread_pool **pool, isobit_error *error) {
  isobit_context resolved;
  ISB_TRY(isb_context_resolve(context, &resolved, error));
  if (!pool) return isb_fail(error, ISOBIT_ERROR_NULL, "pool is NULL");
  if (threads > ISB_MAX_THREADS) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT, "%zu threads were asked for; the limit is %d",
                    threads, ISB_MAX_THREADS);
  }
  isobit_thread_pool *created = isb_allocate(&resolved, sizeof *created, error);
  if (!created) return ISOBIT_ERROR_MEMORY;
  created->context = resolved;
  const isobit_status status = start_pool(created, threads, error);
  if (status == ISOBIT_OK) {
    *pool = created;
  } else {
    isobit_thread_pool_destroy(created);
  }
  return status;
}

void isobit_thread_pool_destroy(isobit_thread_pool *pool) {
  if (!pool) return;
  stop_pool(pool);
  const isobit_context context = pool->context;
  isb_release(&context, pool);
}
