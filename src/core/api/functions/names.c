// Lookups in the table of functions.
#include <string.h>

#include "core/api/functions/functions.h"
#include "core/base/error.h"
#include "core/kernels/math/function_list.h"

#define PLAIN(name, NAME) [ISOBIT_FUNCTION_##NAME] = {#name, false},
#define MODAL(name, NAME) [ISOBIT_FUNCTION_##NAME] = {#name, true},
static const struct {
  const char *name;
  bool has_modes;
} functions[] = {ISB_EACH_FUNCTION(PLAIN, MODAL)};

const char *isobit_function_name(isobit_function function) {
  return (size_t)function < ISB_COUNT_OF(functions) ? functions[function].name : NULL;
}

isobit_function isobit_function_named(const char *name) {
  for (size_t i = 1; name && i < ISB_COUNT_OF(functions); i++) {
    if (strcmp(name, functions[i].name) == 0) return (isobit_function)i;
  }
  return ISOBIT_FUNCTION_NONE;
}

bool isobit_function_has_modes(isobit_function function) {
  return isobit_function_name(function) && functions[function].has_modes;
}

size_t isb_function_grain(isobit_function function) {
  // The functions without modes run at about the speed of a copy.
  return isobit_function_has_modes(function) ? 16384 : 65536;
}

isobit_status isb_check_function(isobit_function function, isobit_mode mode, isobit_error *error) {
  if (!isobit_function_name(function)) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "function is %d; it must be from 1 to %zu",
                    (int)function, ISB_COUNT_OF(functions) - 1);
  }
  if (mode != ISOBIT_MODE_EXACT && mode != ISOBIT_MODE_FAST) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "mode is %d; it must be exact (0) or fast (1)",
                    (int)mode);
  }
  return ISOBIT_OK;
}
