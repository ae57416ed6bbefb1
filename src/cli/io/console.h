// Error and progress reporting, and the sanitizing of untrusted text.
#ifndef ISOBIT_CLI_IO_CONSOLE_H_
#define ISOBIT_CLI_IO_CONSOLE_H_

#include "cli/io/memory.h"
#include "isobit/base.h"

enum { EXIT_SAME = 0, EXIT_DIFFERENT = 1, EXIT_ERROR = 2 };

// Prints "isobit: " and the message on standard error, as one printable line, and exits with
// EXIT_ERROR.
_Noreturn void fail(const char *format, ...) ISB_PRINTF_LIKE(1);
// The same, without exiting. A recent warning is not repeated.
void warn(const char *format, ...) ISB_PRINTF_LIKE(1);
// Calls fail if `fatal` is set, and otherwise warn.
void fail_or_warn(bool fatal, const char *message);
// Fails, and adds these indented lines to the message.
_Noreturn void fail_with_list(const char *message, const char *const *lines, size_t count);

// Runs a task in which a failure ends only the task. Returns NULL, or the message that was printed,
// which lasts until the next attempt.
const char *try_task(isobit_task task, void *argument, size_t index);

// Pass `&library_error` to the library, and its status to require_ok, which fails with the
// library's message. `subject`, usually a path, may be NULL.
extern isobit_error library_error;
void require_ok(isobit_status status, const char *subject);

// Rewrites a status line on standard error, if that is a terminal.
void show_progress(const char *activity, size_t done, size_t total);
void clear_progress(void);

// The length of the UTF-8 character at `text`, or 0 if the bytes there are not one.
size_t utf8_decode(const char *text, uint32_t *code_point);
// Whether a character is a terminal control, a line separator or a bidirectional control.
bool is_control(uint32_t code_point);
// A copy with '?' for each control character and invalid UTF-8 byte, safe for a terminal.
const char *sanitize_text(const char *text);

static inline const char *get_plural_suffix(size_t count) { return count == 1 ? "" : "s"; }

#endif  // ISOBIT_CLI_IO_CONSOLE_H_
