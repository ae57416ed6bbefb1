// One file here defines each command.
#ifndef ISOBIT_CLI_COMMANDS_COMMANDS_H_
#define ISOBIT_CLI_COMMANDS_COMMANDS_H_

#include "cli/options.h"

extern const command info_command, apply_command, run_command, selftest_command, record_command,
    verify_command, diff_command, audit_command, bench_command;

#endif  // ISOBIT_CLI_COMMANDS_COMMANDS_H_
