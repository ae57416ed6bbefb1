// Shared by the kernel and model self-tests. tools/selftest generates the same inputs, takes the
// expected results from MPFR, NumPy and LiteRT, and writes the .inc files here: change both
// together.
#ifndef ISB_CORE_PARITY_SELFTEST_H_
#define ISB_CORE_PARITY_SELFTEST_H_

#include "isobit/parity.h"

typedef struct isb_answer {
  const char *name;
  uint32_t digest;
} isb_answer;

typedef struct isb_tester {
  isobit_context context;
  isobit_selftest_options options;
  isobit_error *error;
  uint32_t fingerprint;
  isobit_check first_failure;  // Its family is NULL while there is none.
} isb_tester;

// Starts a test and runs the checks that need no model.
isobit_status isb_tester_begin(isb_tester *tester, const isobit_context *context,
                               const isobit_selftest_options *options, isobit_error *error);
void isb_tester_report(isb_tester *tester, isobit_check check);
isobit_status isb_tester_end(const isb_tester *tester, uint32_t *fingerprint);

#endif  // ISB_CORE_PARITY_SELFTEST_H_
