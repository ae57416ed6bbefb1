#include "core/base/error.h"

#include <string.h>

#include "core/base/text.h"

isobit_status isb_vfail(isobit_error *error, isobit_status status, const char *format,
                        va_list arguments) {
  if (!error) return status;
  error->status = status;
  isb_text text = isb_make_text(error->message, sizeof error->message);
  isb_text_vappend(&text, format, arguments);
  return status;
}

isobit_status isb_fail(isobit_error *error, isobit_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  isb_vfail(error, status, format, arguments);
  va_end(arguments);
  return status;
}

isobit_status isb_read_options(const void *source, void *options, size_t size, const char *name,
                               isobit_error *error) {
  memset(options, 0, size);
  if (!source) return ISOBIT_OK;
  const size_t source_size = *(const size_t *)source;
  if (source_size != size) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s.size is %zu; set it to sizeof(%s), which is %zu", name, source_size, name,
                    size);
  }
  memcpy(options, source, size);
  return ISOBIT_OK;
}
