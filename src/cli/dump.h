// Writing every operator's output into a directory.
#ifndef ISOBIT_CLI_DUMP_H_
#define ISOBIT_CLI_DUMP_H_

#include "cli/inputs.h"

// Stages the files of a trace, and the removal of any that an earlier dump left in the directory.
// Leaves the model in its initial state.
void stage_dump(isobit_model *model, const model_inputs *inputs, const char *directory);

#endif  // ISOBIT_CLI_DUMP_H_
