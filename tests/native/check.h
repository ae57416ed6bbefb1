// The native tests' harness: cases, checks, seeded numbers and guarded buffers.
//
// A framework would have to be built for four targets (native, AArch64, wasm, sanitizers) before
// the first test could run; ctest already does the running and reporting.
#ifndef ISOBIT_TESTS_CHECK_H_
#define ISOBIT_TESTS_CHECK_H_

#include "isobit/base.h"

typedef void (*test_body)(const isobit_context *context);
void test_register(const char *name, test_body body, bool each_backend);

#define TEST_CASE_(name, each_backend)                             \
  static void name(const isobit_context *context);                 \
  __attribute__((constructor)) static void register_##name(void) { \
    test_register(#name, name, each_backend);                      \
  }                                                                \
  static void name(__attribute__((unused)) const isobit_context *context)

// A case whose body sees `context`, a resolved context for the best backend.
#define TEST(name) TEST_CASE_(name, false)
// The same, run once for each backend of this build. Those the CPU lacks are reported as skipped.
#define TEST_EACH_BACKEND(name) TEST_CASE_(name, true)

// Both end the current case.
_Noreturn void test_fail(const char *file, int line, const char *format, ...) ISB_PRINTF_LIKE(3);
_Noreturn void test_skip(const char *reason);

// The arguments after the condition are a printf message that shows the input and both results.
#define CHECK(condition, ...) ((condition) ? (void)0 : test_fail(__FILE__, __LINE__, __VA_ARGS__))

// Pass `&test_error` to the call under test.
extern isobit_error test_error;
#define CHECK_OK(call) CHECK((call) == ISOBIT_OK, "%s: %s", #call, test_error.message)
#define CHECK_FAILS(call, status, message_part) \
  test_check_failure(__FILE__, __LINE__, call, status, message_part)
void test_check_failure(const char *file, int line, isobit_status actual, isobit_status expected,
                        const char *message_part);

// The same sequence on every target, restarted for each case.
uint32_t test_random(void);
int32_t test_random_between(int32_t min, int32_t max);
void test_random_bytes(void *bytes, size_t size);

// The buffers below live until the case ends, or until test_release_buffers.
// Memory that ends at a guard page, so that touching the byte after it crashes.
void *test_buffer(size_t size);
// The same, with the size rounded up so that it is aligned to ISB_ALIGNMENT.
void *test_aligned_buffer(size_t size);
// Memory that starts right after a guard page.
void *test_buffer_after_guard(size_t size);
// A whole file, followed by a zero byte; or NULL. The path is relative to the repository's root.
void *test_read_file(const char *path, size_t *size);
void test_release_buffers(void);

#endif  // ISOBIT_TESTS_CHECK_H_
