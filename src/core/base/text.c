#include "core/base/text.h"

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

static void put_char(isb_text *text, char c) {
  if (text->length + 1 < text->capacity) {
    text->data[text->length] = c;
    text->data[text->length + 1] = '\0';
  }
  text->length++;
}

static void put_string(isb_text *text, const char *string, size_t limit) {
  if (!string) string = "(null)";
  for (size_t i = 0; i < limit && string[i]; i++) put_char(text, string[i]);
}

static void put_unsigned(isb_text *text, uint64_t value, unsigned base, int width) {
  if (value >= base || width > 1) put_unsigned(text, value / base, base, width - 1);
  put_char(text, "0123456789abcdef"[value % base]);
}

static void put_signed(isb_text *text, int64_t value, int width) {
  if (value < 0) put_char(text, '-');
  put_unsigned(text, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 10, width);
}

// digits / 10^decimals, without trailing zeros.
static void put_decimal(isb_text *text, uint64_t digits, int decimals) {
  uint64_t unit = 1;
  for (; decimals > 0 && digits % 10 == 0; decimals--) digits /= 10;
  for (int i = 0; i < decimals; i++) unit *= 10;
  put_unsigned(text, digits / unit, 10, 1);
  if (decimals == 0) return;
  put_char(text, '.');
  put_unsigned(text, digits % unit, 10, decimals);
}

// Seven significant digits: enough to recognise a float in a message.
static void put_float(isb_text *text, double value) {
  if (value < 0) {
    put_char(text, '-');
    value = -value;
  }
  if (!(value > 0 && value <= DBL_MAX)) {
    put_string(text, value == 0 ? "0" : value > 0 ? "infinity" : "NaN", SIZE_MAX);
    return;
  }
  int exponent = 0;
  for (; value < 1; exponent--) value *= 10;
  for (; value >= 9.9999995; exponent++) value /= 10;
  const bool is_fixed_notation = exponent >= -4 && exponent <= 6;
  put_decimal(text, (uint64_t)(value * 1e6 + 0.5), is_fixed_notation ? 6 - exponent : 6);
  if (is_fixed_notation) return;
  put_char(text, 'e');
  put_signed(text, exponent, 1);
}

isb_text isb_make_text(char *buffer, size_t capacity) {
  if (capacity > 0) buffer[0] = '\0';
  return (isb_text){.data = buffer, .capacity = capacity};
}

void isb_text_vappend(isb_text *text, const char *format, va_list arguments) {
  for (const char *cursor = format; *cursor; cursor++) {
    if (*cursor != '%') {
      put_char(text, *cursor);
      continue;
    }
    int width = 0;
    for (cursor++; *cursor >= '0' && *cursor <= '9'; cursor++) width = width * 10 + (*cursor - '0');
    size_t limit = SIZE_MAX;
    if (*cursor == '.') {
      limit = (size_t)va_arg(arguments, int);
      cursor += 2;
    }
    const bool is_64bit = *cursor == 'l' || (*cursor == 'z' && sizeof(size_t) == 8);
    while (*cursor == 'l' || *cursor == 'z') cursor++;
    if (*cursor == 's') {
      put_string(text, va_arg(arguments, const char *), limit);
    } else if (*cursor == 'c') {
      put_char(text, (char)va_arg(arguments, int));
    } else if (*cursor == 'g') {
      put_float(text, va_arg(arguments, double));
    } else if (*cursor == 'd') {
      put_signed(text, is_64bit ? va_arg(arguments, int64_t) : va_arg(arguments, int), width);
    } else if (*cursor == 'u' || *cursor == 'x') {
      const uint64_t value = is_64bit ? va_arg(arguments, uint64_t) : va_arg(arguments, unsigned);
      put_unsigned(text, value, *cursor == 'u' ? 10 : 16, width);
    } else {
      put_char(text, *cursor);
    }
  }
}

void isb_text_append(isb_text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  isb_text_vappend(text, format, arguments);
  va_end(arguments);
}
