// The library's context, as --backend and --threads choose it.
#ifndef ISOBIT_CLI_CONTEXT_H_
#define ISOBIT_CLI_CONTEXT_H_

#include "cli/options.h"

// Its backend is an available one, never AUTO. Threads last until the program ends.
isobit_context make_context(const arguments *args);

enum { MAX_BACKENDS = 16 };

// The backend that --backend names, or else all that are available. Returns how many.
size_t list_selected_backends(const arguments *args, isobit_backend backends[MAX_BACKENDS]);

// Whether --backend can name it. Under Node that includes `scalar` even where the library lacks it,
// since the launcher then starts another module.
bool is_backend_selectable(isobit_backend backend);
// Prints a note if list_selected_backends omitted a selectable backend.
void print_omitted_backends(const arguments *args);

#endif  // ISOBIT_CLI_CONTEXT_H_
