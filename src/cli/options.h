// Commands, their options, and the parsed command line.
#ifndef ISOBIT_CLI_OPTIONS_H_
#define ISOBIT_CLI_OPTIONS_H_

#include "isobit/base.h"

typedef enum option {
  OPTION_NONE,  // Ends a list.
  OPTION_ATOL,
  OPTION_BACKEND,
  OPTION_BACKENDS,
  OPTION_BACKGROUND,
  OPTION_BATCH,
  OPTION_BATCH_INVARIANT,
  OPTION_CASES,
  OPTION_CHECK,
  OPTION_COUNT,
  OPTION_CROP,
  OPTION_DTYPE,
  OPTION_DUMP,
  OPTION_FIT,
  OPTION_JSON,
  OPTION_LABELS,
  OPTION_MAX,
  OPTION_MAX_ULP,
  OPTION_MEMORY_LIMIT,
  OPTION_MIN,
  OPTION_MODE,
  OPTION_MULTIPLE_OF,
  OPTION_NORMALIZE,
  OPTION_OUTPUT,
  OPTION_OUTPUTS,
  OPTION_REFERENCE,
  OPTION_ROUNDING,
  OPTION_SAMPLE_RATE,
  OPTION_SCALE,
  OPTION_SEED,
  OPTION_SHAPE,
  OPTION_SIGNATURE,
  OPTION_SIZE,
  OPTION_STEPS,
  OPTION_STRICT,
  OPTION_THREADS,
  OPTION_TIE,
  OPTION_TOP,
  OPTION_ZERO_POINT,
  OPTION_END
} option;

typedef struct arguments {
  const char *values[OPTION_END];  // NULL if absent; "" for a flag.
  const char **operands;
  size_t operand_count;
} arguments;

typedef struct command {
  const char *name;
  const char *operands;  // As the usage line shows them.
  const char *summary;
  const char *details;
  const char *examples;
  size_t min_operands, max_operands;
  option options[OPTION_END];
  int (*run)(const arguments *args);  // Returns the exit status.
} command;

// Parses what follows the command's name. For --help it prints that and exits.
arguments parse_arguments(const command *selected, int count, char **argv);
void print_command_help(const command *selected);

static inline bool has_option(const arguments *args, option id) { return args->values[id] != NULL; }
// Fails if any of the listed options is present, since `subject` would ignore it.
void forbid_options(const arguments *args, const option *list, const char *subject);

// Each returns `default_value` for an absent option, and fails on an invalid value.
int64_t read_integer_option(const arguments *args, option id, int64_t minimum, int64_t maximum,
                            int64_t default_value);
double read_number_option(const arguments *args, option id, double default_value);

// Names the values of an enum: NULL past the last.
typedef const char *(*name_getter)(int value);
// The value from `first` on with this name, or -1.
int find_name(const char *name, name_getter get_name, int first);
// Those names, separated by commas.
const char *list_names(name_getter get_name, int first);
// The value that an option names; `first` if it is absent.
int read_enum_option(const arguments *args, option id, name_getter get_name, int first);

#endif  // ISOBIT_CLI_OPTIONS_H_
