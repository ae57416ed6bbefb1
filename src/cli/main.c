// The isobit command. It uses the library only through its public headers.
#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/io/console.h"

static const command *const commands[] = {&info_command,     &apply_command,  &run_command,
                                          &selftest_command, &record_command, &verify_command,
                                          &diff_command,     &audit_command,  &bench_command};

static const char *get_command_name(int index) {
  return (size_t)index < ISB_COUNT_OF(commands) ? commands[index]->name : NULL;
}

static const command *find_command(const char *name) {
  const int index = find_name(name, get_command_name, 0);
  if (index < 0)
    fail("there is no command '%s'; choose from %s", name, list_names(get_command_name, 0));
  return commands[index];
}

static void print_help(FILE *stream) {
  fputs(
      "Usage: isobit COMMAND [arguments]\n\n"
      "Neural-network kernels and a model runtime, with the same bits on every target.\n\n"
      "Commands:\n",
      stream);
  for (size_t i = 0; i < ISB_COUNT_OF(commands); i++) {
    fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
  }
  fputs(
      "\nThe exit status is 0 for success, 1 for a difference found and 2 for an error.\n"
      "For a command's options and examples: isobit run --help\n",
      stream);
}

static int dispatch(int argc, char **argv) {
  if (argc == 0) {
    print_help(stderr);
    return EXIT_ERROR;
  }
  if (strcmp(argv[0], "--version") == 0) {
    printf("isobit %s\n", isobit_version());
  } else if (strcmp(argv[0], "help") == 0 && argc > 1) {
    print_command_help(find_command(argv[1]));
  } else if (strcmp(argv[0], "help") == 0 || strcmp(argv[0], "--help") == 0 ||
             strcmp(argv[0], "-h") == 0) {
    print_help(stdout);
  } else {
    const command *selected = find_command(argv[0]);
    const arguments args = parse_arguments(selected, argc - 1, argv + 1);
    return selected->run(&args);
  }
  return EXIT_SAME;
}

int main(int argc, char **argv) {
  const int status = dispatch(argc - 1, argv + 1);
  if (fflush(stdout) != 0 || ferror(stdout)) fail("cannot write to standard output");
  return status;
}
