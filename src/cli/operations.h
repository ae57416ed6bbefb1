// What `apply` and `audit` can compute: the library's functions, and a few operators.
#ifndef ISOBIT_CLI_OPERATIONS_H_
#define ISOBIT_CLI_OPERATIONS_H_

#include "cli/io/array.h"
#include "cli/options.h"
#include "isobit/functions.h"

// Operations are numbered as isobit_function is, and the operators follow.
enum { FIRST_OPERATION = 1 };
const char *get_operation_name(int operation);
int find_operation(const char *name);

// "exact", "fast", and then NULL.
const char *get_mode_name(int mode);

// Takes the operation's parameters from the command line, and refuses those of other operations.
// `path` is where the input came from.
array compute_operation(const isobit_context *context, int operation, const arguments *args,
                        const array *input, const char *path);

#endif  // ISOBIT_CLI_OPERATIONS_H_
