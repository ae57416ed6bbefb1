// Runs isobit on an application's own threads, here those of pthreadpool.
#include <isobit/isobit.h>
#include <pthreadpool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 1 << 20 };

static void run_on_pthreadpool(void *pool, isobit_task task, void *argument, size_t count) {
  pthreadpool_parallelize_1d(pool, task, argument, count, 0);
}

int main(void) {
  static float x[COUNT], alone[COUNT], threaded[COUNT];
  for (int i = 0; i < COUNT; i++) x[i] = (float)i / 65536 - 8;

  pthreadpool_t pool = pthreadpool_create(3);
  const isobit_context context = {
      .size = sizeof context,
      .parallel = {
          .run = run_on_pthreadpool, .user = pool, .threads = pthreadpool_get_threads_count(pool)}};
  isobit_error error;
  if (isobit_unary(NULL, ISOBIT_FUNCTION_GELU, x, alone, COUNT, NULL, &error) ||
      isobit_unary(&context, ISOBIT_FUNCTION_GELU, x, threaded, COUNT, NULL, &error)) {
    fprintf(stderr, "%s\n", error.message);
    return EXIT_FAILURE;
  }
  pthreadpool_destroy(pool);

  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the bits are what is promised.
  const bool same = memcmp(alone, threaded, sizeof alone) == 0;
  printf("%zu threads gave %s bits\n", context.parallel.threads, same ? "the same" : "other");
  return same ? EXIT_SUCCESS : EXIT_FAILURE;
}
