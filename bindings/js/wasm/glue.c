// What the JavaScript package needs besides the public C API: a context, callbacks, threads, and
// shortcuts for the calls that it makes once for each chunk of an array.
#include <stdlib.h>
#include <string.h>

#include "isobit/operators.h"
#include "isobit/parity.h"

#define IMPORT(name) __attribute__((import_module("env"), import_name(#name))) name

void IMPORT(run_parallel)(void *user, isobit_task task, void *argument, size_t count);
uint32_t IMPORT(increment)(uint32_t *counter);
void IMPORT(report)(void *user, const isobit_check *item);
void IMPORT(report_step)(void *user, const isobit_layer_info *layer, bool finished);
bool IMPORT(read_file)(void *user, size_t offset, void *buffer, size_t size);
bool IMPORT(open_file)(void *user, const char *name, isobit_source *source);

// One instance of the module serves one JavaScript object, and only its thread writes these.
static isobit_context context = {.size = sizeof context};
static isobit_error error;

const isobit_context *js_start(size_t threads) {
  context.parallel = (isobit_parallel){.run = run_parallel, .threads = threads};
  return &context;
}

// Enables the relaxed dot product for later models if this engine's is exact. Returns whether it
// is.
bool js_start_relaxed_dot(bool tries_unsigned) {
#ifdef JS_HAS_RELAXED_DOT
  bool isb_start_relaxed_dot(bool tries_unsigned);
  return isb_start_relaxed_dot(tries_unsigned);
#else
  (void)tries_unsigned;
  return false;
#endif
}

// The module has no atomic instructions, so that it also loads where there are no threads. The
// library leaves this function weak for such a host.
uint32_t isb_fetch_and_increment(uint32_t *counter) { return increment(counter); }

const isobit_error *js_error(void) { return &error; }

// Memory for free() that starts on a cache line, or NULL.
void *js_allocate(size_t size) {
  enum { CACHE_LINE_SIZE = 64 };
  return aligned_alloc(CACHE_LINE_SIZE, (size / CACHE_LINE_SIZE + 1) * CACHE_LINE_SIZE);
}

// Function pointers that call into JavaScript. The first also serves as an isobit_trace_callback.
uintptr_t js_reporter(void) { return (uintptr_t)report; }
uintptr_t js_step_reporter(void) { return (uintptr_t)report_step; }
uintptr_t js_file_reader(void) { return (uintptr_t)read_file; }
uintptr_t js_file_opener(void) { return (uintptr_t)open_file; }

isobit_status js_selftest(bool quick, uint32_t *fingerprint) {
  const isobit_selftest_options options = {
      .size = sizeof options, .report = quick ? NULL : report, .quick = quick};
  return (JS_HAS_MODELS ? isobit_selftest : isobit_selftest_kernels)(&context, &options,
                                                                     fingerprint, &error);
}

isobit_status js_unary(isobit_function function, isobit_dtype dtype, isobit_mode mode, bool strict,
                       const void *input, void *output, size_t count) {
  if (dtype != ISOBIT_FLOAT32) {
    return isobit_unary_integer(&context, function, dtype, input, output, count, &error);
  }
  const isobit_unary_options options = {.size = sizeof options, .mode = mode, .strict = strict};
  // A short array gains nothing from threads, and without a context the call has less to check.
  enum { MIN_PARALLEL_COUNT = 16384 };
  return isobit_unary(count > MIN_PARALLEL_COUNT ? &context : NULL, function, input, output, count,
                      &options, &error);
}

isobit_status js_clamp(isobit_dtype dtype, const void *input, void *output, size_t count,
                       double min, double max) {
  return dtype == ISOBIT_FLOAT32
             ? isobit_clamp(&context, input, output, count, (float)min, (float)max, &error)
             : isobit_clamp_integer(&context, dtype, input, output, count, min, max, &error);
}

// Widens a range around zero to hold every finite value. The values and the range are the bits of
// floats, since those of one sign are ordered as integers, and a loop over integers is vectorised.
void js_widen_range(const uint32_t *values, size_t count, uint32_t range[2]) {
  const uint32_t sign = 0x80000000, infinity = 0x7F800000;
  uint32_t min_bits = range[0];
  int32_t max_bits = (int32_t)range[1];
  for (size_t i = 0; i < count; i++) {
    const uint32_t bits = (values[i] & infinity) == infinity ? 0 : values[i];
    min_bits = bits > min_bits ? bits : min_bits;
    max_bits = (int32_t)bits > max_bits ? (int32_t)bits : max_bits;
  }
  range[0] = min_bits & sign ? min_bits : 0;
  range[1] = (uint32_t)max_bits;
}

static isobit_function pipelined_function;
static isobit_unary_options pipelined_options = {.size = sizeof pipelined_options};

// It cannot fail, as JavaScript has checked the function and the mode.
static void apply_to_chunk(void *chunk, size_t count) {
  (void)isobit_unary(NULL, pipelined_function, chunk, chunk, count, &pipelined_options, NULL);
}

// A task that applies the function to a chunk in place. Valid until the next call.
isobit_task js_unary_task(isobit_function function, isobit_mode mode) {
  pipelined_function = function;
  pipelined_options.mode = mode;
  return apply_to_chunk;
}

// Where the module has that instruction, this is memory.fill, so that a worker can test it.
void js_clear(void *memory, size_t size) { memset(memory, 0, size); }

// Each worker has its own instance, and so its own stack pointer, to be moved off the caller's.
// This function keeps nothing on the stack itself.
void js_run_task(void *stack, isobit_task task, void *argument, size_t index) {
  if (stack) {
    __asm__ volatile(".globaltype __stack_pointer, i32\n local.get %0\n global.set __stack_pointer"
                     :
                     : "r"(stack));
  }
  task(argument, index);
}
