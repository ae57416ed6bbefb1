#include "core/formats/onnx/class_names.h"

#include <string.h>

#include "core/base/size.h"

// The text is parsed twice: first with `names` and `output` NULL, to validate it and find `count`.
typedef struct parser {
  const char *cursor;
  const char **names;
  char *output;  // Where the next decoded byte goes.
  size_t count;  // The largest id so far, plus 1.
} parser;

static void skip_spaces(parser *p) { p->cursor += strspn(p->cursor, " \t\r\n"); }

static bool accept_char(parser *p, char expected) {
  if (*p->cursor != expected) return false;
  p->cursor++;
  return true;
}

static bool accept_token(parser *p, char expected) {
  skip_spaces(p);
  return accept_char(p, expected);
}

// Returns the opening quote, or 0 if there is none.
static char accept_quote(parser *p) {
  return accept_token(p, '"') ? '"' : accept_char(p, '\'') ? '\'' : '\0';
}

static void emit_byte(parser *p, uint32_t byte) {
  if (p->output) *p->output++ = (char)byte;
}

static void emit_utf8(parser *p, uint32_t code_point) {
  static const uint8_t lead_bits[] = {0, 0xC0, 0xE0, 0xF0};
  int tail_count = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  emit_byte(p, lead_bits[tail_count] | code_point >> 6 * tail_count);
  while (tail_count-- > 0) emit_byte(p, 0x80 | (code_point >> 6 * tail_count & 0x3F));
}

// Returns 0, which no name may contain, if a digit is missing.
static uint32_t parse_hex(parser *p, int digit_count) {
  uint32_t value = 0;
  for (; digit_count > 0; digit_count--, p->cursor++) {
    const char c = *p->cursor, lower = (char)(c | 0x20);
    const bool is_decimal = c >= '0' && c <= '9';
    if (!is_decimal && (lower < 'a' || lower > 'f')) return 0;
    value = value << 4 | (uint32_t)(is_decimal ? c - '0' : lower - 'a' + 10);
  }
  return value;
}

// Parses what follows a backslash. Returns the code point, or 0 for an invalid escape.
static uint32_t parse_escape(parser *p) {
  static const char letters[] = "\\'\"/bfnrt", values[] = "\\'\"/\b\f\n\r\t";
  for (size_t i = 0; letters[i]; i++) {
    if (accept_char(p, letters[i])) return (uint32_t)values[i];
  }
  const uint32_t code_point = accept_char(p, 'x')   ? parse_hex(p, 2)
                              : accept_char(p, 'u') ? parse_hex(p, 4)
                              : accept_char(p, 'U') ? parse_hex(p, 8)
                                                    : 0;
  if (code_point < 0xD800 || code_point > 0xDFFF) return code_point <= 0x10FFFF ? code_point : 0;
  // JSON writes a code point above U+FFFF as a surrogate pair.
  if (code_point >= 0xDC00 || !accept_char(p, '\\') || !accept_char(p, 'u')) return 0;
  const uint32_t low = parse_hex(p, 4) - 0xDC00;
  return low < 0x400 ? 0x10000 + ((code_point - 0xD800) << 10) + low : 0;
}

static bool parse_name(parser *p, size_t id) {
  const char quote = accept_quote(p);
  if (!quote || id >= ISB_MAX_LABELS || (p->names && p->names[id])) return false;
  if (p->names) p->names[id] = p->output;
  p->count = size_max(p->count, id + 1);
  while (!accept_char(p, quote)) {
    if (*p->cursor == '\0' || *p->cursor == '\n') return false;
    if (!accept_char(p, '\\')) {
      emit_byte(p, (uint8_t)*p->cursor++);
      continue;
    }
    const uint32_t code_point = parse_escape(p);
    if (code_point == 0) return false;
    emit_utf8(p, code_point);
  }
  emit_byte(p, 0);
  return true;
}

// A decimal id, quoted or not, and its colon.
static bool parse_key(parser *p, size_t *id) {
  const char quote = accept_quote(p);
  const char *start = p->cursor;
  for (*id = 0; *p->cursor >= '0' && *p->cursor <= '9' && *id < ISB_MAX_LABELS; p->cursor++) {
    *id = *id * 10 + (size_t)(*p->cursor - '0');
  }
  return p->cursor > start && (!quote || accept_char(p, quote)) && accept_token(p, ':');
}

static bool parse_collection(parser *p) {
  const bool is_dict = accept_token(p, '{');
  if (!is_dict && !accept_char(p, '[')) return false;
  const char closer = is_dict ? '}' : ']';
  while (!accept_token(p, closer)) {
    size_t id = p->count;
    if ((is_dict && !parse_key(p, &id)) || !parse_name(p, id)) return false;
    if (!accept_token(p, ',') && *p->cursor != closer) return false;
  }
  skip_spaces(p);
  return *p->cursor == '\0';
}

bool isb_parse_class_names(const char *text, isb_heap *heap, isb_tensor_metadata *metadata) {
  parser p = {.cursor = text};
  if (!parse_collection(&p) || p.count == 0) return true;
  const char **names = isb_heap_allocate(heap, p.count, sizeof *names);
  // No escape is shorter than its UTF-8, and a name's quotes leave space for its terminator.
  char *output = names ? isb_heap_allocate(heap, strlen(text), 1) : NULL;
  if (!output) return false;
  p = (parser){.cursor = text, .names = names, .output = output};
  if (!parse_collection(&p)) return true;
  for (size_t id = 0; id < p.count; id++) {
    if (!names[id]) names[id] = "";
  }
  metadata->labels = names;
  metadata->label_count = p.count;
  return true;
}
