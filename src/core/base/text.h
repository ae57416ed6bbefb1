// Formatting into a fixed buffer. libc's printf would add 10 kB to the wasm module and make
// messages depend on the locale.
#ifndef ISB_CORE_BASE_TEXT_H_
#define ISB_CORE_BASE_TEXT_H_

#include <stdarg.h>
#include <stddef.h>

typedef struct isb_text {
  char *data;
  size_t capacity;
  size_t length;  // As with snprintf, this includes truncated characters.
} isb_text;

// Starts an empty string in `buffer`. With a capacity of 0, text is only measured.
isb_text isb_make_text(char *buffer, size_t capacity);

// Appends, keeping the string terminated. Supports %s, %.*s, %c, %g and %%, and %d, %u and %x with
// an optional zero-padded width and an optional z or ll.
void isb_text_append(isb_text *text, const char *format, ...) ISB_PRINTF_LIKE(2);
void isb_text_vappend(isb_text *text, const char *format, va_list arguments);

#endif  // ISB_CORE_BASE_TEXT_H_
