#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "isobit/parity.h"

enum { MAX_CHECKS = 256 };

typedef struct backend_result {
  isobit_backend backend;
  bool passed;
  uint32_t fingerprint;
  size_t count;
  isobit_check checks[MAX_CHECKS];
} backend_result;

static void store_check(void *user, const isobit_check *check) {
  backend_result *result = user;
  if (result->count < MAX_CHECKS) result->checks[result->count++] = *check;
}

static void test_backend(isobit_context context, backend_result *result) {
  context.backend = result->backend;
  const isobit_selftest_options options = {
      .size = sizeof options, .report = store_check, .user = result};
  const isobit_status status =
      isobit_selftest(&context, &options, &result->fingerprint, &library_error);
  result->passed = status == ISOBIT_OK;
  if (status != ISOBIT_ERROR_MISMATCH) require_ok(status, isobit_backend_name(result->backend));
}

// Every backend makes the same checks in the same order, family by family.
static void print_table(const backend_result *results, size_t count) {
  printf("%-8s %6s", "family", "checks");
  for (size_t i = 0; i < count; i++) printf(" %10s", isobit_backend_name(results[i].backend));
  const isobit_check *checks = results[0].checks;
  for (size_t begin = 0, end = 0; begin < results[0].count; begin = end) {
    while (end < results[0].count && strcmp(checks[end].family, checks[begin].family) == 0) end++;
    printf("\n%-8s %6zu", checks[begin].family, end - begin);
    for (size_t i = 0; i < count; i++) {
      size_t mismatch_count = 0;
      for (size_t k = begin; k < end; k++) {
        mismatch_count += results[i].checks[k].actual != results[i].checks[k].expected;
      }
      printf(" %10s", mismatch_count ? format_string("%zu WRONG", mismatch_count) : "ok");
    }
  }
  printf("\n\n");
}

static void print_failures(const backend_result *result) {
  for (size_t i = 0; i < result->count; i++) {
    const isobit_check *check = &result->checks[i];
    if (check->actual == check->expected) continue;
    printf("%s: %s %s gave digest %08" PRIx32 ", not %08" PRIx32 "\n",
           isobit_backend_name(result->backend), check->family, check->name, check->actual,
           check->expected);
  }
}

static void write_backend_json(const backend_result *result) {
  json_open_object(NULL);
  json_string("backend", isobit_backend_name(result->backend));
  json_bool("ok", result->passed);
  json_digest("fingerprint", result->fingerprint);
  json_open_array("checks");
  for (size_t i = 0; i < result->count; i++) {
    json_open_object(NULL);
    json_string("family", result->checks[i].family);
    json_string("name", result->checks[i].name);
    json_digest("expected", result->checks[i].expected);
    json_digest("actual", result->checks[i].actual);
    json_close();
  }
  json_close();
  json_close();
}

static int selftest(const arguments *args) {
  const isobit_context context = make_context(args);
  isobit_backend backends[MAX_BACKENDS];
  const size_t count = list_selected_backends(args, backends);
  backend_result *results = allocate(count, sizeof *results);
  const backend_result *reported = results;  // The first that failed, if any did.
  for (size_t i = 0; i < count; i++) {
    show_progress("testing backends", i + 1, count);
    results[i].backend = backends[i];
    test_backend(context, &results[i]);
    if (reported->passed && !results[i].passed) reported = &results[i];
  }
  clear_progress();

  if (has_option(args, OPTION_JSON)) {
    json_open_object(NULL);
    json_bool("ok", reported->passed);
    json_string("version", isobit_version());
    json_digest("fingerprint", reported->fingerprint);
    json_open_array("backends");
    for (size_t i = 0; i < count; i++) write_backend_json(&results[i]);
    json_close();
    json_close();
  } else {
    print_table(results, count);
    for (size_t i = 0; i < count; i++) print_failures(&results[i]);
    print_omitted_backends(args);
    printf("%s: isobit %s, fingerprint %08" PRIx32 "\n", reported->passed ? "OK" : "FAILED",
           isobit_version(), reported->fingerprint);
  }
  return reported->passed ? EXIT_SAME : EXIT_DIFFERENT;
}

const command selftest_command = {
    .name = "selftest",
    .operands = "",
    .summary = "Check that this device gives the right bits",
    .details =
        "It runs every family of kernels on every available backend against known answers. Every\n"
        "correct device prints the same fingerprint for one release. The exit status is 1 if an\n"
        "answer is wrong.\n",
    .examples = "  isobit selftest\n",
    .options = {OPTION_BACKEND, OPTION_THREADS, OPTION_JSON},
    .run = selftest,
};
