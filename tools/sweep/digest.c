// Digests a function's results. Needs only the library, so it builds for every target.
#include <inttypes.h>
#include <stdio.h>

#include "worker.h"

void report_on(const subject *s, input_set set) {
  printf("\"exact\": \"%08" PRIx32 "\"", digest_of(s, ISOBIT_MODE_EXACT, set));
  if (!isobit_function_has_modes(s->function)) return;
  printf(", \"fast\": \"%08" PRIx32 "\"", digest_of(s, ISOBIT_MODE_FAST, set));
}
