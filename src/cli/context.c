#include "cli/context.h"

#include <stdio.h>

#include "cli/io/console.h"
#include "cli/io/system.h"

enum { MAX_THREADS = 256 };

static const char *get_backend_name(int value) {
  return isobit_backend_name((isobit_backend)value);
}

bool is_backend_selectable(isobit_backend backend) {
  return backend == ISOBIT_BACKEND_SCALAR || isobit_backend_available(backend);
}

static isobit_backend read_backend(const arguments *args) {
  const isobit_backend backend = read_enum_option(args, OPTION_BACKEND, get_backend_name, 0);
  if (isobit_backend_available(backend)) return backend;
  const char *names = "";
  for (isobit_backend other = ISOBIT_BACKEND_SCALAR; isobit_backend_name(other); other++) {
    if (!is_backend_selectable(other)) continue;
    names = format_string("%s%s%s", names, *names ? ", " : "", isobit_backend_name(other));
  }
  fail("backend %s is not available here; choose from %s", isobit_backend_name(backend), names);
}

isobit_context make_context(const arguments *args) {
  isobit_context context = {.size = sizeof context, .backend = read_backend(args)};
  if (context.backend == ISOBIT_BACKEND_AUTO) context.backend = isobit_backend_best();
  const size_t threads = (size_t)read_integer_option(args, OPTION_THREADS, 0, MAX_THREADS, 1);
  context.parallel.threads = 1;
  if (threads != 1 && !system_start_threads(threads, &context.parallel, &library_error)) {
    fail("%s", library_error.message);
  }
  return context;
}

size_t list_selected_backends(const arguments *args, isobit_backend backends[MAX_BACKENDS]) {
  const isobit_backend only = read_backend(args);
  size_t count = 0;
  for (isobit_backend backend = ISOBIT_BACKEND_SCALAR; isobit_backend_name(backend); backend++) {
    const bool requested = only == ISOBIT_BACKEND_AUTO || only == backend;
    if (requested && isobit_backend_available(backend)) backends[count++] = backend;
  }
  return count;
}

void print_omitted_backends(const arguments *args) {
  if (has_option(args, OPTION_BACKEND) || isobit_backend_available(ISOBIT_BACKEND_SCALAR)) return;
  printf("Under Node, scalar is a module of its own: add --backend scalar to run it.\n");
}
