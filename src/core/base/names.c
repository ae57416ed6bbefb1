// The version string and the names of statuses.
#include "isobit/base.h"

const char *isobit_version(void) { return ISOBIT_VERSION; }

const char *isobit_status_name(isobit_status status) {
#define NAME(name) [ISOBIT_ERROR_##name] = #name
  static const char *const names[] = {"OK",           NAME(ARGUMENT), NAME(NULL),
                                      NAME(MEMORY),   NAME(BACKEND),  NAME(TYPE),
                                      NAME(SHAPE),    NAME(OVERFLOW), NAME(OVERLAP),
                                      NAME(CHANNELS), NAME(STRIDE),   NAME(NAN_BOUND),
                                      NAME(BOUNDS),   NAME(SCALE),    NAME(ZERO_POINT),
                                      NAME(AXIS),     NAME(SIZES),    NAME(NOT_SET_UP),
                                      NAME(DOMAIN),   NAME(FORMAT),   NAME(UNSUPPORTED),
                                      NAME(LIMIT),    NAME(DATA),     NAME(THREAD),
                                      NAME(MISMATCH)};
#undef NAME
  return (size_t)status < ISB_COUNT_OF(names) ? names[status] : NULL;
}
