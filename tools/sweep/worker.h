// The command line that both of the sweep's programs have:
//
//   PROGRAM                                          lists the functions and the backends
//   PROGRAM BACKEND FUNCTION FIRST:STRIDE:COUNT...   prints a line of JSON for each set of inputs
#ifndef ISOBIT_TOOLS_SWEEP_WORKER_H_
#define ISOBIT_TOOLS_SWEEP_WORKER_H_

#include "inputs.h"

// Each program's own part: prints the members of one set's JSON object.
void report_on(const subject *s, input_set set);

#endif  // ISOBIT_TOOLS_SWEEP_WORKER_H_
