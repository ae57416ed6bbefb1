#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/console.h"

static const struct {
  const char *name;
  const char *value;  // NULL for a flag.
  const char *help;
} options[OPTION_END] = {
    [OPTION_ATOL] = {"--atol", "X", "accept absolute errors up to X"},
    [OPTION_BACKEND] = {"--backend", "NAME", "use this backend; see `isobit info --backends`"},
    [OPTION_BACKENDS] = {"--backends", NULL, "list the available backends, one per line"},
    [OPTION_BACKGROUND] = {"--background", "RGB",
                           "images: white, black, N or R,G,B, for padding and transparency"},
    [OPTION_BATCH] = {"--batch", "N", "the size of a dynamic batch dimension"},
    [OPTION_BATCH_INVARIANT] = {"--batch-invariant", "WHEN",
                                "quantize row by row: auto (default), true or false"},
    [OPTION_CASES] = {"--cases", "N", "how many times to start from the initial state"},
    [OPTION_CHECK] = {"--check", NULL, "exit with status 2 if the model cannot run"},
    [OPTION_COUNT] = {"--count", "N", "time a function on N values (default 65536)"},
    [OPTION_CROP] = {"--crop", "X,Y,W,H", "images: use only this rectangle"},
    [OPTION_DTYPE] = {"--dtype", "TYPE", "quantize: int8 (default) or uint8"},
    [OPTION_DUMP] = {"--dump", "DIR", "write every operator's output there, as .npy"},
    [OPTION_FIT] = {"--fit", "HOW", "images: stretch (default), crop to the centre, or contain"},
    [OPTION_JSON] = {"--json", NULL, "print the report as JSON"},
    [OPTION_LABELS] = {"--labels", "FILE", "class names, as lines, CSV, JSON or YAML"},
    [OPTION_MAX] = {"--max", "X", "clamp: the upper bound"},
    [OPTION_MAX_ULP] = {"--max-ulp", "N", "accept errors up to N ULP (for integers, N steps)"},
    [OPTION_MEMORY_LIMIT] = {"--memory-limit", "MIB", "the memory limit of a model (default 1024)"},
    [OPTION_MIN] = {"--min", "X", "clamp: the lower bound"},
    [OPTION_MODE] = {"--mode", "MODE", "exact (default) or fast"},
    [OPTION_MULTIPLE_OF] = {"--multiple-of", "N",
                            "images: round a dynamic size to a multiple of N"},
    [OPTION_NORMALIZE] = {"--normalize", "HOW",
                          "images: raw, unit, signed, imagenet, MEAN:STD, or auto (default)"},
    [OPTION_OUTPUT] = {"--output", "PATH", "where to write; - is standard output"},
    [OPTION_OUTPUTS] = {"--outputs", "A,B",
                        "the tensors to compute, by name; intermediate ones too"},
    [OPTION_REFERENCE] = {"--reference", "NAME", "litert2.3 (default) or tf2.19"},
    [OPTION_ROUNDING] = {"--rounding", "HOW", "quantize: ties go away (default) or to even"},
    [OPTION_SAMPLE_RATE] = {"--sample-rate", "HZ", "audio: the model's rate, to resample files to"},
    [OPTION_SCALE] = {"--scale", "X", "quantize, dequantize: the size of one quantization step"},
    [OPTION_SEED] = {"--seed", "N", "for the inputs that are not given (default 0)"},
    [OPTION_SHAPE] = {"--shape", "IN=AxB", "the shapes of inputs that are not given, with commas"},
    [OPTION_SIGNATURE] = {"--signature", "NAME", "which of the model's signatures to use"},
    [OPTION_SIZE] = {"--size", "WxH", "images: a dynamic width and height (default: its own)"},
    [OPTION_STEPS] = {"--steps", "N", "how many steps a case has, with the state carried on"},
    [OPTION_STRICT] = {"--strict", NULL, "fail on a value outside the function's domain"},
    [OPTION_THREADS] = {"--threads", "N", "use N threads (default 1), or 0 for one per CPU"},
    [OPTION_TIE] = {"--tie", "OUT=IN", "outputs that become the next step's inputs, with commas"},
    [OPTION_TOP] = {"--top", "N", "print the N top classes (default 5)"},
    [OPTION_ZERO_POINT] = {"--zero-point", "N", "quantize, dequantize: the zero point (default 0)"},
};

void print_command_help(const command *selected) {
  printf("Usage: isobit %s %s%s[options]\n\n%s.\n\n%s\nOptions:\n", selected->name,
         selected->operands, *selected->operands ? " " : "", selected->summary, selected->details);
  for (const option *entry = selected->options; *entry; entry++) {
    const char *value = options[*entry].value;
    printf("  %-22s %s\n",
           format_string("%s%s %s", *entry == OPTION_OUTPUT ? "-o, " : "", options[*entry].name,
                         value ? value : ""),
           options[*entry].help);
  }
  printf("\nExamples:\n%s", selected->examples);
}

static option find_option(const command *selected, const char *name) {
  if (strcmp(name, "-o") == 0) name = options[OPTION_OUTPUT].name;
  const char *valid = "";
  for (const option *entry = selected->options; *entry; entry++) {
    if (strcmp(name, options[*entry].name) == 0) return *entry;
    valid = format_string("%s%s, ", valid, options[*entry].name);
  }
  fail("%s has no option %s; it has %s--help", selected->name, name, valid);
}

arguments parse_arguments(const command *selected, int count, char **argv) {
  arguments args = {.operands = allocate((size_t)count, sizeof(char *))};
  bool only_operands = false;
  for (int i = 0; i < count; i++) {
    char *argument = argv[i];
    if (only_operands || argument[0] != '-' || argument[1] == '\0') {
      args.operands[args.operand_count++] = argument;
    } else if (strcmp(argument, "--") == 0) {
      only_operands = true;
    } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
      print_command_help(selected);
      exit(EXIT_SAME);
    } else {
      char *value = strchr(argument, '=');
      if (value) *value++ = '\0';
      const option id = find_option(selected, argument);
      const bool is_flag = !options[id].value;
      if (is_flag && value) fail("%s takes no value", argument);
      if (!is_flag && !value && i + 1 < count && strncmp(argv[i + 1], "--", 2) != 0) {
        value = argv[++i];
      }
      if (!is_flag && (!value || !*value)) fail("%s needs a value: %s", argument, options[id].help);
      if (args.values[id]) fail("%s is given twice", argument);
      args.values[id] = is_flag ? "" : value;
    }
  }
  if (args.operand_count < selected->min_operands || args.operand_count > selected->max_operands) {
    fail("too %s arguments; usage: isobit %s %s (see `isobit %s --help`)",
         args.operand_count < selected->min_operands ? "few" : "many", selected->name,
         selected->operands, selected->name);
  }
  return args;
}

void forbid_options(const arguments *args, const option *list, const char *subject) {
  for (; *list; list++) {
    if (has_option(args, *list)) fail("%s does not apply to %s", options[*list].name, subject);
  }
}

int64_t read_integer_option(const arguments *args, option id, int64_t minimum, int64_t maximum,
                            int64_t default_value) {
  const char *text = args->values[id];
  if (!text) return default_value;
  char *end;
  errno = 0;
  const int64_t value = strtoll(text, &end, 10);
  if (*end || errno || value < minimum || value > maximum) {
    fail("%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", options[id].name,
         minimum, maximum, text);
  }
  return value;
}

double read_number_option(const arguments *args, option id, double default_value) {
  const char *text = args->values[id];
  if (!text) return default_value;
  char *end;
  const double value = strtod(text, &end);
  if (*end || isnan(value)) fail("%s takes a number, not '%s'", options[id].name, text);
  return value;
}

int find_name(const char *name, name_getter get_name, int first) {
  for (int value = first; get_name(value); value++) {
    if (strcmp(name, get_name(value)) == 0) return value;
  }
  return -1;
}

const char *list_names(name_getter get_name, int first) {
  const char *names = get_name(first);
  for (int value = first + 1; get_name(value); value++) {
    names = format_string("%s, %s", names, get_name(value));
  }
  return names;
}

int read_enum_option(const arguments *args, option id, name_getter get_name, int first) {
  const char *name = args->values[id];
  const int value = name ? find_name(name, get_name, first) : first;
  if (value >= 0) return value;
  fail("%s cannot be '%s'; choose from %s", options[id].name, name, list_names(get_name, first));
}
