// Failing with a message.
#ifndef ISB_CORE_BASE_ERROR_H_
#define ISB_CORE_BASE_ERROR_H_

#include <stdarg.h>

#include "isobit/base.h"

// Fills `*error`, which may be NULL, and returns `status`. The format is that of text.h.
isobit_status isb_fail(isobit_error *error, isobit_status status, const char *format, ...)
    ISB_PRINTF_LIKE(3) __attribute__((cold));
isobit_status isb_vfail(isobit_error *error, isobit_status status, const char *format,
                        va_list arguments);

// Returns from the calling function unless `call` succeeds.
#define ISB_TRY(call)                         \
  do {                                        \
    const isobit_status status_ = (call);     \
    if (status_ != ISOBIT_OK) return status_; \
  } while (0)

// Copies a caller's option struct to `options`, or zeroes `options` if `source` is NULL. The struct
// starts with its own size, which must equal `size`: that detects another version's headers.
isobit_status isb_read_options(const void *source, void *options, size_t size, const char *name,
                               isobit_error *error);

#endif  // ISB_CORE_BASE_ERROR_H_
