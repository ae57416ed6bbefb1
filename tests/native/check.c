// Runs every registered case, or those whose name contains the first argument.
#include "check.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/backend.h"
#include "core/base/context.h"
#include "core/base/size.h"
#include "support/pages.h"

enum { MAX_CASES = 256, MAX_BUFFERS = 16384, EXIT_SKIPPED = 77 };
typedef enum outcome { PASSED, FAILED, SKIPPED } outcome;

static struct {
  const char *name;
  test_body body;
  bool each_backend;
} cases[MAX_CASES];
static size_t case_count;

static struct {
  void *start;
  size_t size;
} buffers[MAX_BUFFERS];
static size_t buffer_count;

static jmp_buf case_end;
static outcome case_outcome;
static char case_message[4096];
static uint64_t random_state;
isobit_error test_error;

void test_register(const char *name, test_body body, bool each_backend) {
  if (case_count == MAX_CASES) abort();
  cases[case_count].name = name;
  cases[case_count].body = body;
  cases[case_count++].each_backend = each_backend;
}

void test_fail(const char *file, int line, const char *format, ...) {
  const int used = snprintf(case_message, sizeof case_message, "\n  %s:%d: ", file, line);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(case_message + used, sizeof case_message - (size_t)used, format, arguments);
  va_end(arguments);
  case_outcome = FAILED;
  longjmp(case_end, 1);
}

void test_skip(const char *reason) {
  snprintf(case_message, sizeof case_message, ": %s", reason);
  case_outcome = SKIPPED;
  longjmp(case_end, 1);
}

void test_check_failure(const char *file, int line, isobit_status actual, isobit_status expected,
                        const char *message_part) {
  if (actual == expected && test_error.status == actual && strstr(test_error.message, message_part))
    return;
  test_fail(file, line, "expected %s with \"%s\", got %s with \"%s\"", isobit_status_name(expected),
            message_part, isobit_status_name(actual),
            actual == ISOBIT_OK ? "" : test_error.message);
}

uint32_t test_random(void) {
  random_state = random_state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)((random_state ^ random_state << 13) >> 32);
}

int32_t test_random_between(int32_t min, int32_t max) {
  return (int32_t)(min + (int64_t)test_random() % ((int64_t)max - min + 1));
}

void test_random_bytes(void *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) ((uint8_t *)bytes)[i] = (uint8_t)(test_random() >> 24);
}

static void *allocate_guarded(size_t size, bool at_end) {
  const size_t usable = size_round_up(size, test_page_size());
  CHECK(buffer_count < MAX_BUFFERS, "too many buffers: call test_release_buffers");
  uint8_t *start = test_map_between_guards(usable);
  CHECK(start, "could not map %zu bytes", size);
  buffers[buffer_count].start = start;
  buffers[buffer_count++].size = usable;
  return start + (at_end ? usable - size : 0);
}

void *test_buffer(size_t size) { return allocate_guarded(size, true); }
void *test_aligned_buffer(size_t size) { return test_buffer(size_round_up(size, ISB_ALIGNMENT)); }
void *test_buffer_after_guard(size_t size) { return allocate_guarded(size, false); }

void *test_read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file) return NULL;
  fseek(file, 0, SEEK_END);
  *size = (size_t)ftell(file);
  rewind(file);
  char *bytes = test_buffer_after_guard(*size + 1);
  const size_t read = fread(bytes, 1, *size, file);
  fclose(file);
  CHECK(read == *size, "could not read %s", path);
  bytes[read] = '\0';
  return bytes;
}

void test_release_buffers(void) {
  for (size_t i = 0; i < buffer_count; i++) test_unmap(buffers[i].start, buffers[i].size);
  buffer_count = 0;
}

static outcome run_case(size_t index, isobit_backend backend) {
  const isobit_context requested = {.size = sizeof requested, .backend = backend};
  isobit_context context;
  random_state = 1;
  case_outcome = PASSED;
  case_message[0] = '\0';
  if (setjmp(case_end) == 0) {
    if (isb_context_resolve(&requested, &context, &test_error)) test_skip(test_error.message);
    cases[index].body(&context);
  }
  test_release_buffers();
  static const char *const outcome_names[] = {"ok", "FAILED", "skipped"};
  printf("%s %s [%s]%s\n", outcome_names[case_outcome], cases[index].name,
         isobit_backend_name(backend), case_message);
  fflush(stdout);
  return case_outcome;
}

int main(int argc, char **argv) {
#define LIST(family, name, NAME) ISOBIT_BACKEND_##NAME,
  static const isobit_backend backends[] = {ISB_EACH_BACKEND(LIST, any)};
#undef LIST
  size_t counts[3] = {0};
  for (size_t i = 0; i < case_count; i++) {
    if (argc > 1 && !strstr(cases[i].name, argv[1])) continue;
    if (!cases[i].each_backend) {
      counts[run_case(i, isobit_backend_best())]++;
      continue;
    }
    for (size_t b = 0; b < ISB_COUNT_OF(backends); b++) counts[run_case(i, backends[b])]++;
  }
  printf("%zu passed, %zu failed, %zu skipped\n", counts[PASSED], counts[FAILED], counts[SKIPPED]);
  return counts[FAILED] ? EXIT_FAILURE : counts[PASSED] ? EXIT_SUCCESS : EXIT_SKIPPED;
}
