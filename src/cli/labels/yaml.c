// Rewrites the labels of a YAML file, or a Python literal, as JSON for json.c to parse.
//
// No YAML library is packaged for WebAssembly or MinGW, and every build must read the same files.
// So this takes the subset that label files use: block and flow collections of plain and quoted
// scalars. Aliases, tags and block scalars among the labels are errors. Other keys are not parsed.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/memory.h"
#include "cli/labels/forms.h"

enum { MAX_DEPTH = 8, MAX_KEY_LENGTH = 32 };

typedef struct converter {
  labels *result;
  const char *text, *cursor;
  bool is_python;  // Whether backslashes are escapes in single quotes too, and None is null.
  char *json;      // NULL in the first pass, which only computes `size`.
  size_t size;
  const char *synced;  // The line breaks before this have been copied, to keep the line numbers.
} converter;

static void report_error(converter *self, const char *message) {
  set_error_at(self->result, self->text, (size_t)(self->cursor - self->text), message);
}

static void emit_char(converter *self, char character) {
  if (self->json) self->json[self->size] = character;
  self->size++;
}

static void emit_text(converter *self, const char *text) {
  while (*text) emit_char(self, *text++);
}

static void emit_escaped(converter *self, char character) {
  if (character == '"' || character == '\\') emit_char(self, '\\');
  emit_char(self, character);
}

static void sync_lines(converter *self) {
  for (; self->synced < self->cursor; self->synced++) {
    if (*self->synced == '\n') emit_char(self, '\n');
  }
}

static bool is_space_or_end(char character) { return strchr(" \t\n", character) != NULL; }

static bool is_sequence_item(const char *text) { return *text == '-' && is_space_or_end(text[1]); }

static bool is_document_marker(const char *text) {
  return (strncmp(text, "---", 3) == 0 || strncmp(text, "...", 3) == 0) && is_space_or_end(text[3]);
}

static size_t get_column(const char *text, const char *cursor) {
  size_t column = 0;
  for (; cursor > text && cursor[-1] != '\n'; cursor--) column++;
  return column;
}

// ---- Scalars ------------------------------------------------------------------------------------

// Converts the escape after a backslash. JSON lacks \xXX, \UXXXXXXXX, \' and line continuation.
static void convert_escape(converter *self) {
  const char kind = *self->cursor++;
  const size_t digit_count = kind == 'x' ? 2 : kind == 'U' ? 8 : 0;
  if (digit_count > 0) {
    char digits[9] = {0};
    for (size_t i = 0; i < digit_count && isxdigit((unsigned char)*self->cursor); i++)
      digits[i] = *self->cursor++;
    const unsigned long code_point = strtoul(digits, NULL, 16);
    if (strlen(digits) < digit_count || code_point > 0x10FFFF)
      report_error(self, "a \\x or \\U escape is not a Unicode code point");
    char encoded[5] = {0};
    append_utf8(encoded, (uint32_t)code_point);
    for (const char *byte = encoded; *byte; byte++) emit_escaped(self, *byte);
  } else if (kind == '\n') {
    self->cursor += strspn(self->cursor, " \t");
  } else if (kind == '\'' || kind == ' ') {
    emit_char(self, kind);
  } else {
    emit_char(self, '\\');
    emit_char(self, kind);
  }
}

// Copies one character, or folds a line break and the indentation after it into one space.
static void convert_character(converter *self) {
  const char character = *self->cursor++;
  if (character == '\n') self->cursor += strspn(self->cursor, " \t\n");
  emit_escaped(self, (char)(character == '\n' ? ' ' : character));
}

static void convert_quoted_scalar(converter *self) {
  const char quote = *self->cursor++;
  emit_char(self, '"');
  while (*self->cursor) {
    const char character = *self->cursor;
    if (character == '\\' && self->cursor[1] && (quote == '"' || self->is_python)) {
      self->cursor++;
      convert_escape(self);
    } else if (character != quote) {
      convert_character(self);
    } else if (quote == '\'' && self->cursor[1] == quote) {
      self->cursor++;  // YAML doubles a single quote.
      convert_character(self);
    } else {
      self->cursor++;
      emit_char(self, '"');
      return;
    }
  }
  report_error(self, "the file ends inside a quoted string");
}

// A plain scalar continues on lines that are indented by at least `min_indent`.
static const char *find_plain_scalar_end(const char *start, bool in_flow, size_t min_indent) {
  const char *end = start, *digits_end = start + strspn(start, "0123456789");
  for (const char *cursor = start; *cursor; cursor++) {
    if (in_flow && strchr(",[]{}", *cursor)) break;
    if (*cursor == ':' && (is_space_or_end(cursor[1]) || (in_flow && cursor == digits_end))) break;
    if (*cursor == '#' && cursor > start && is_space_or_end(cursor[-1])) break;
    if (*cursor == '\n' && strspn(cursor + 1, " ") < min_indent) break;
    if (!is_space_or_end(*cursor)) end = cursor + 1;
  }
  return end;
}

static bool is_followed_by_colon(const char *cursor) {
  return cursor[strspn(cursor, " \t")] == ':';
}

// Returns whether the scalar is an unquoted number. One stays a JSON number unless it is a key or
// `is_name` is set.
static bool convert_scalar(converter *self, bool in_flow, size_t min_indent, bool is_name) {
  sync_lines(self);
  if (self->is_python && *self->cursor == 'u' && self->cursor[1] == '\'') self->cursor++;
  if (*self->cursor == '"' || *self->cursor == '\'') {
    convert_quoted_scalar(self);
    return false;
  }
  const char *start = self->cursor, *end = find_plain_scalar_end(start, in_flow, min_indent);
  if (end == start || strchr("&*!|>", *start)) {
    report_error(self, "expected a name or an id, not an alias, a tag or a block scalar; quote it");
    return false;
  }
  const size_t length = (size_t)(end - start);
  const bool is_number =
      isdigit((unsigned char)*start) && strspn(start, "0123456789.eE+") >= length;
  const bool is_null = length == 4 && (strncmp(start, "null", 4) == 0 ||
                                       (self->is_python && strncmp(start, "None", 4) == 0));
  const char *quote = is_number && !is_name && !is_followed_by_colon(end) ? "" : "\"";
  emit_text(self, quote);
  if (is_null && !is_followed_by_colon(end)) self->cursor = end;
  while (self->cursor < end) convert_character(self);
  emit_text(self, quote);
  return is_number;
}

// ---- Collections --------------------------------------------------------------------------------

// Only tokenizes: the JSON parser checks the structure. Python's tuples become lists.
static void convert_flow_collection(converter *self) {
  bool follows_value = false, is_name = false;
  size_t depth = 0;
  do {
    self->cursor = skip_comments(self->cursor);
    const char token = *self->cursor;
    if (!token) return;
    const bool is_dynamic_axis = token == '[' || token == '{' || (self->is_python && token == '(');
    const bool is_close = token == ']' || token == '}' || (self->is_python && token == ')');
    const bool is_separator = token == ',' || token == ':';
    if (follows_value ? !is_separator && !is_close : is_separator) {
      report_error(self, follows_value ? "expected ',' or ':' between two values"
                                       : "expected a value before ',' or ':'");
    } else if (is_dynamic_axis || is_close || is_separator) {
      sync_lines(self);
      emit_char(self, (char)(token == '(' ? '[' : token == ')' ? ']' : token));
      self->cursor++;
      depth = depth + is_dynamic_axis - is_close;
      is_name &= token == ':';
    } else {
      is_name = convert_scalar(self, true, 0, is_name);
    }
    follows_value = !is_dynamic_axis && !is_separator;
  } while (depth > 0 && !self->result->error);
}

// Whether the line continues with "KEY:" at `cursor`.
static bool is_mapping_entry(const char *cursor) {
  if (*cursor != '"' && *cursor != '\'')
    return is_followed_by_colon(find_plain_scalar_end(cursor, false, SIZE_MAX));
  const char *end = cursor + 1 + strcspn(cursor + 1, *cursor == '"' ? "\"\n" : "'\n");
  return *end == *cursor && is_followed_by_colon(end + 1);
}

static void convert_value(converter *self, size_t indent, bool is_in_mapping, bool is_name,
                          size_t depth);

// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH levels.
static void convert_block_collection(converter *self, size_t depth) {
  const size_t indent = get_column(self->text, self->cursor);
  const bool is_mapping = !is_sequence_item(self->cursor);
  if (depth > MAX_DEPTH) report_error(self, "the labels are nested more than 8 levels deep");
  emit_char(self, is_mapping ? '{' : '[');
  while (!self->result->error) {
    if (is_mapping && !is_mapping_entry(self->cursor)) {
      report_error(self, "expected \"KEY: VALUE\"");
      return;
    }
    const bool has_id = is_mapping && convert_scalar(self, false, SIZE_MAX, true);
    if (is_mapping) emit_char(self, ':');
    self->cursor += strspn(self->cursor, " \t");
    self->cursor += *self->cursor != '\0';  // The ':' or '-'.
    convert_value(self, indent, is_mapping, has_id, depth);
    self->cursor = skip_comments(self->cursor);
    const size_t column = get_column(self->text, self->cursor);
    if (!*self->cursor || column < indent || is_document_marker(self->cursor)) break;
    if (column > indent) report_error(self, "unexpected text or indentation after a value");
    if (!is_mapping && !is_sequence_item(self->cursor)) break;
    emit_char(self, ',');
  }
  emit_char(self, is_mapping ? '}' : ']');
}

// Converts what follows the "KEY:" or "-" of a collection whose entries start at column `indent`.
// NOLINTNEXTLINE(misc-no-recursion): at most MAX_DEPTH levels.
static void convert_value(converter *self, size_t indent, bool is_in_mapping, bool is_name,
                          size_t depth) {
  const char *start = self->cursor + strspn(self->cursor, " \t");
  if (*start == '&') start += strcspn(start, " \t\n");  // An anchor.
  self->cursor = skip_comments(start);
  const bool is_on_same_line = !memchr(start, '\n', (size_t)(self->cursor - start));
  const bool is_item = is_sequence_item(self->cursor);
  // A sequence may have the indentation of its key.
  if (!*self->cursor ||
      get_column(self->text, self->cursor) + (is_item && is_in_mapping) <= indent) {
    emit_text(self, "\"\"");
  } else if (*self->cursor == '[' || *self->cursor == '{') {
    convert_flow_collection(self);
  } else if (!(is_on_same_line && is_in_mapping) && (is_item || is_mapping_entry(self->cursor))) {
    convert_block_collection(self, depth + 1);
  } else {
    convert_scalar(self, false, indent + 1, is_name);
  }
}

// ---- Documents ----------------------------------------------------------------------------------

static const char *skip_document_start(const char *text) {
  const char *start = skip_comments(text);
  return is_document_marker(start) ? skip_comments(start + 3) : start;
}

// Returns the least indented "names:" or similar key whose value is a collection, or NULL. Without
// one, "Classes:" is the title of a text file.
static const char *find_collection_key(const char *text) {
  const char *best = NULL;
  size_t best_rank = 0, best_indent = SIZE_MAX;
  for (const char *line = skip_comments(text); *line;
       line = skip_comments(line + strcspn(line, "\n"))) {
    const size_t length = strcspn(line, ":\n"), indent = get_column(text, line);
    if (line[length] != ':' || length >= MAX_KEY_LENGTH || indent > best_indent) continue;
    char key[MAX_KEY_LENGTH] = {0};
    const size_t rank = rank_collection_key(memcpy(key, line, length));
    if (rank == 0 || (indent == best_indent && rank <= best_rank)) continue;
    const char *value = skip_comments(line + length + 1);
    const bool is_block =
        memchr(line, '\n', (size_t)(value - line)) &&
        (is_sequence_item(value) || (get_column(text, value) > indent && is_mapping_entry(value)));
    if (!is_block && *value != '[' && *value != '{' && *value != '&') continue;
    best = line;
    best_rank = rank;
    best_indent = indent;
  }
  return best;
}

// Whether every line starts with "- ", or every line is "NAME: ID".
static bool is_flat_collection(const char *start) {
  const bool is_sequence = is_sequence_item(start);
  if (isdigit((unsigned char)*start)) return false;
  for (const char *line = start; *line; line = skip_comments(line + strcspn(line, "\n"))) {
    if (is_sequence) {
      if (!is_sequence_item(line) && line[-1] == '\n' && !is_document_marker(line)) return false;
      continue;
    }
    const char *colon = line + strcspn(line, ":\n");
    if (*colon != ':' || colon[1] != ' ') return false;
    const size_t digit_count = strspn(colon + 2, "0123456789");
    if (digit_count == 0 || !strchr("\n", colon[2 + digit_count])) return false;
  }
  return *start != '\0';
}

// Returns the opening bracket of a file that is one literal, perhaps after "NAME =", or NULL. A
// bracket alone does not start one, since "[noise]" is a class name.
static const char *find_literal(const char *start) {
  const char *cursor = start;
  while (isalnum((unsigned char)*cursor) || *cursor == '_') cursor++;
  cursor += strspn(cursor, " ");
  const char *bracket = *cursor == '=' ? cursor + 1 + strspn(cursor + 1, " ") : start;
  if (!*bracket || !strchr("[{(", *bracket)) return NULL;
  const char *first = skip_comments(bracket + 1);
  first += first[0] == 'u' && first[1] == '\'';
  const bool has_quote = (*first == '"' || *first == '\'') && first[1] != '\n';
  if (*bracket == '(') return has_quote ? bracket : NULL;
  const char *end = first + strcspn(first, ",:]}\n");
  const bool has_several = *end == (*bracket == '[' ? ',' : ':') && end > first;
  return has_quote || has_several || strchr("[]{}(", *first) ? bracket : NULL;
}

const char *convert_to_json(const char *text, bool is_yaml_file, labels *result) {
  const char *start = skip_document_start(text), *literal = find_literal(start);
  const char *key = literal || is_sequence_item(start) ? NULL : find_collection_key(text);
  if (!literal && !key && !is_flat_collection(start)) {
    if (is_yaml_file && *start && !isdigit((unsigned char)*start)) {
      result->error = format_string(
          "%s has no list or map of classes under a key such as \"names\"", result->path);
    }
    if (!is_yaml_file || !isdigit((unsigned char)*start)) return NULL;
  }
  char *json = NULL;
  for (int pass = 0; pass < 2 && !result->error; pass++) {
    converter self = {result, text, literal ? literal : start, literal && !is_yaml_file, json,
                      0,      text};
    if (key) {
      self.cursor = strchr(key, ':') + 1;
      convert_value(&self, get_column(text, key), true, false, 0);
    } else if (literal) {
      convert_flow_collection(&self);
    } else {
      convert_block_collection(&self, 0);
    }
    self.cursor = skip_comments(self.cursor + (*self.cursor == ';'));
    if (!key && *self.cursor && !is_document_marker(self.cursor))
      report_error(&self, "unexpected text after the labels");
    if (!json) json = allocate(self.size + 1, 1);
  }
  return result->error ? NULL : json;
}
