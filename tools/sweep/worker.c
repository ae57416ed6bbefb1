#include "worker.h"

#include <stdio.h>
#include <stdlib.h>

static void list(void) {
  printf("{\"best\": \"%s\", \"backends\": [", isobit_backend_name(isobit_backend_best()));
  const char *comma = "";
  for (isobit_backend b = ISOBIT_BACKEND_SCALAR; isobit_backend_name(b); b++) {
    if (!isobit_backend_available(b)) continue;
    printf("%s\"%s\"", comma, isobit_backend_name(b));
    comma = ", ";
  }
  printf("], \"functions\": [");
  for (isobit_function f = 1; isobit_function_name(f); f++) {
    printf("%s\"%s\"", f > 1 ? ", " : "", isobit_function_name(f));
  }
  printf("]}\n");
}

static isobit_backend available_backend(const char *name) {
  for (isobit_backend b = ISOBIT_BACKEND_SCALAR; isobit_backend_name(b); b++) {
    if (strcmp(name, isobit_backend_name(b)) == 0 && isobit_backend_available(b)) return b;
  }
  return ISOBIT_BACKEND_AUTO;
}

static bool parse_set(char *text, input_set *set) {
  uint32_t *const fields[] = {&set->first, &set->stride, &set->count};
  for (size_t i = 0; i < 3; i++, text++) {
    *fields[i] = (uint32_t)strtoul(text, &text, 0);
    if (*text != (i < 2 ? ':' : '\0')) return false;
  }
  return set->count > 0 && set->count % BATCH == 0;
}

static int report_bad_argument(const char *argument, const char *expected) {
  fprintf(stderr, "\"%s\" is not %s\n", argument, expected);
  return 2;
}

int main(int argc, char **argv) {
  if (argc < 3) {
    list();
    return 0;
  }
  const subject s = {{.size = sizeof s.context, .backend = available_backend(argv[1])},
                     isobit_function_named(argv[2])};
  if (!s.context.backend) return report_bad_argument(argv[1], "a backend that runs here");
  if (!s.function) return report_bad_argument(argv[2], "a function");
  for (int i = 3; i < argc; i++) {
    input_set set;
    if (!parse_set(argv[i], &set))
      return report_bad_argument(argv[i], "FIRST:STRIDE:COUNT, in whole batches");
    printf("{\"set\": \"%s\", ", argv[i]);
    report_on(&s, set);
    printf("}\n");
    fflush(stdout);
  }
  return 0;
}
