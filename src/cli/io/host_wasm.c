// The calls of system.h that WebAssembly and node/isobit.mjs carry out together.
#include "cli/io/system.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

// Returns the resulting thread count, or 0 on failure.
SYSTEM_CALL size_t host_start_threads(size_t count);
SYSTEM_CALL void host_run_parallel(void *user, isobit_task task, void *argument, size_t count);
SYSTEM_CALL uint32_t host_increment(uint32_t *counter);
// Calls run_task, and catches what system_abort_task throws.
SYSTEM_CALL bool host_try_task(isobit_task task, void *argument, size_t index);

#define STACK_POINTER ".globaltype __stack_pointer, i32\n"
#define SET_STACK(address) \
  __asm__ volatile(STACK_POINTER "local.get %0\n global.set __stack_pointer" : : "r"(address))

// Each thread has its own instance, and so its own stack pointer, to be moved off the caller's.
// This function keeps nothing on the stack itself.
void EXPORT(run_task)(void *stack, isobit_task task, void *argument, size_t index);
void run_task(void *stack, isobit_task task, void *argument, size_t index) {
  if (stack) SET_STACK(stack);
  task(argument, index);
}

// A JavaScript exception unwinds the task without restoring the stack pointer.
bool system_try_task(isobit_task task, void *argument, size_t index) {
  void *stack;
  __asm__ volatile(STACK_POINTER "global.get __stack_pointer\n local.set %0" : "=r"(stack));
  const bool finished = host_try_task(task, argument, index);
  SET_STACK(stack);
  return finished;
}

// The module has no atomic instructions. The library leaves this function weak for such a host.
uint32_t isb_fetch_and_increment(uint32_t *counter);
uint32_t isb_fetch_and_increment(uint32_t *counter) { return host_increment(counter); }

bool system_start_threads(size_t count, isobit_parallel *parallel, isobit_error *error) {
  *parallel = (isobit_parallel){.run = host_run_parallel, .threads = host_start_threads(count)};
  if (parallel->threads == 0) {
    *error = (isobit_error){ISOBIT_ERROR_THREAD, "could not start the threads; ask for fewer"};
  }
  return parallel->threads > 0;
}
