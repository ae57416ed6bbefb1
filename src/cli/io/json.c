#include "cli/io/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/io/console.h"

enum { MAX_DEPTH = 8 };

static char closing_brackets[MAX_DEPTH];
static int depth;
static bool needs_comma;

static void print_quoted(const char *text) {
  putchar('"');
  while (*text) {
    uint32_t code_point;
    const size_t length = utf8_decode(text, &code_point);
    if (length == 0) {
      fputs("\\ufffd", stdout);
    } else if (*text == '"' || *text == '\\') {
      printf("\\%c", *text);
    } else if (is_control(code_point)) {
      printf("\\u%04" PRIx32, code_point);
    } else {
      fwrite(text, 1, length, stdout);
    }
    text += length ? length : 1;
  }
  putchar('"');
}

static void begin_value(const char *key) {
  if (needs_comma) putchar(',');
  needs_comma = true;
  if (!key) return;
  print_quoted(key);
  putchar(':');
}

static void open_container(const char *key, const char *brackets) {
  begin_value(key);
  putchar(brackets[0]);
  closing_brackets[depth++] = brackets[1];
  needs_comma = false;
}

void json_open_object(const char *key) { open_container(key, "{}"); }
void json_open_array(const char *key) { open_container(key, "[]"); }

void json_close(void) {
  putchar(closing_brackets[--depth]);
  needs_comma = true;
  if (depth == 0) putchar('\n');
}

void json_string(const char *key, const char *value) {
  begin_value(key);
  if (value) {
    print_quoted(value);
  } else {
    fputs("null", stdout);
  }
}

void json_bool(const char *key, bool value) {
  begin_value(key);
  fputs(value ? "true" : "false", stdout);
}

void json_integer(const char *key, int64_t value) {
  begin_value(key);
  printf("%" PRId64, value);
}

void json_number(const char *key, double value) {
  begin_value(key);
  printf(isfinite(value) ? "%s" : "\"%s\"", format_number(value, false));
}

void json_digest(const char *key, uint32_t digest) {
  begin_value(key);
  printf("\"%08" PRIx32 "\"", digest);
}

void json_sizes(const char *key, const size_t *values, size_t count) {
  json_open_array(key);
  for (size_t i = 0; i < count; i++) json_integer(NULL, (int64_t)values[i]);
  json_close();
}

const char *format_number(double value, bool is_float32) {
  if (isnan(value)) return "nan";
  char text[32];
  // From six digits, so that 100 is not printed as 1e+02. A subnormal may need fewer.
  for (int digits = fabs(value) < 1 ? 1 : 6; digits <= 17; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    const double parsed = strtod(text, NULL);
    if (is_float32 ? (float)parsed == (float)value : parsed == value) break;
  }
  return format_string("%s", text);
}
