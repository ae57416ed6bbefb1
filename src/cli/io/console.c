#include "cli/io/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/system.h"
#include "isobit/parity.h"

isobit_error library_error;

enum { MESSAGE_SIZE = 2 * sizeof library_error.message, WARNING_HISTORY_SIZE = 8 };

static char last_error[MESSAGE_SIZE];
static bool is_error_caught;
static int progress_width;

static void make_printable(char *text) {
  char *output = text;
  for (const char *cursor = text; *cursor;) {
    uint32_t code_point;
    const size_t length = utf8_decode(cursor, &code_point);
    if (length == 0 || is_control(code_point)) {
      *output++ = '?';
    } else {
      output = (char *)memmove(output, cursor, length) + length;
    }
    cursor += length ? length : 1;
  }
  *output = '\0';
}

static void print_message(char *message) {
  make_printable(message);
  clear_progress();
  fflush(stdout);
  fprintf(stderr, "isobit: %s\n", message);
  fflush(stderr);
}

void fail_with_list(const char *message, const char *const *lines, size_t count) {
  snprintf(last_error, sizeof last_error, "%s", message);
  print_message(last_error);
  for (size_t i = 0; i < count; i++) fprintf(stderr, "  %s\n", sanitize_text(lines[i]));
  fflush(stderr);
  if (is_error_caught) system_abort_task();
  exit(EXIT_ERROR);
}

void fail(const char *format, ...) {
  char message[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fail_with_list(message, NULL, 0);
}

void warn(const char *format, ...) {
  static uint32_t digests[WARNING_HISTORY_SIZE];
  static size_t count;
  char message[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  const uint32_t digest = isobit_digest(0, message, strlen(message));
  for (size_t i = 0; i < count && i < WARNING_HISTORY_SIZE; i++) {
    if (digests[i] == digest) return;
  }
  digests[count++ % WARNING_HISTORY_SIZE] = digest;
  print_message(message);
}

const char *try_task(isobit_task task, void *argument, size_t index) {
  is_error_caught = true;
  const bool finished = system_try_task(task, argument, index);
  is_error_caught = false;
  return finished ? NULL : last_error;
}

void fail_or_warn(bool fatal, const char *message) {
  if (fatal) fail("%s", message);
  warn("warning: %s", message);
}

void require_ok(isobit_status status, const char *subject) {
  if (status == ISOBIT_OK) return;
  // The library lists one unsupported node per line. Join the lines, since a line break may also
  // come from a name in the model.
  char *rest = library_error.message;
  const char *message = subject ? format_string("%s: ", subject) : "";
  for (char *end; status == ISOBIT_ERROR_UNSUPPORTED && (end = strchr(rest, '\n'));
       rest = end + 1) {
    message = format_string("%s%.*s. ", message, (int)(end - rest), rest);
  }
  fail("%s%s", message, rest);
}

void show_progress(const char *activity, size_t done, size_t total) {
  if (!system_stderr_is_terminal()) return;
  if (progress_width == 0) fflush(stdout);
  char line[80];
  const int width = snprintf(line, sizeof line, "%s: %zu of %zu", activity, done, total);
  if (width > progress_width) progress_width = width;
  fprintf(stderr, "\r%-*s", progress_width, line);
  fflush(stderr);
}

// Spaces erase the line, as not every Windows console takes escape codes.
void clear_progress(void) {
  if (progress_width == 0) return;
  fprintf(stderr, "\r%*s\r", progress_width, "");
  fflush(stderr);
  progress_width = 0;
}

size_t utf8_decode(const char *text, uint32_t *code_point) {
  const unsigned char *bytes = (const unsigned char *)text;
  *code_point = bytes[0];
  if (bytes[0] < 0x80) return 1;
  if (bytes[0] < 0xC2 || bytes[0] > 0xF4) return 0;
  const size_t length = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
  *code_point &= 0x7F >> length;
  for (size_t i = 1; i < length; i++) {
    if ((bytes[i] & 0xC0) != 0x80) return 0;
    *code_point = *code_point << 6 | (bytes[i] & 0x3F);
  }
  static const uint32_t minimum[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
  const bool surrogate = *code_point >= 0xD800 && *code_point <= 0xDFFF;
  return *code_point < minimum[length] || *code_point > 0x10FFFF || surrogate ? 0 : length;
}

bool is_control(uint32_t code_point) {
  const bool breaks_or_reorders = (code_point >= 0x2028 && code_point <= 0x202E) ||
                                  (code_point >= 0x2066 && code_point <= 0x2069);
  return code_point < ' ' || (code_point >= 0x7F && code_point < 0xA0) || breaks_or_reorders;
}

const char *sanitize_text(const char *text) {
  char *copy = format_string("%s", text);
  make_printable(copy);
  return copy;
}
