#include "cli/labels/forms.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/memory.h"

bool parse_id(const char *text, size_t *id) {
  // A table that has been through floats writes 3 as "3.0" or "3.0e+00".
  if (!isdigit((unsigned char)*text) || text[strspn(text, "0123456789.eE+")]) return false;
  char *end;
  const double value = strtod(text, &end);
  if (*end || value > INT32_MAX) return false;
  *id = (size_t)value;
  return (double)*id == value;
}

// Case, spaces and punctuation do not count. The last of `words` ranks highest.
static size_t find_rank(const char *heading, const char *const *words, size_t count) {
  char letters[16] = {0};
  for (size_t length = 0; *heading && length + 1 < sizeof letters; heading++) {
    const unsigned char letter = (unsigned char)*heading;
    if (isalnum(letter) || letter >= 0x80) letters[length++] = (char)tolower(letter);
  }
  while (count > 0 && strcmp(letters, words[count - 1]) != 0) count--;
  return count;
}

size_t rank_id_heading(const char *heading) {
  static const char *const words[] = {"id",  "categoryid", "labelid",    "classid",
                                      "idx", "index",      "labelindex", "classindex"};
  return find_rank(heading, words, ISB_COUNT_OF(words));
}

size_t rank_name_heading(const char *heading) {
  static const char *const words[] = {"category",  "classes",    "class", "labels",
                                      "label",     "names",      "name",  "labelname",
                                      "classname", "displayname"};
  return find_rank(heading, words, ISB_COUNT_OF(words));
}

size_t rank_collection_key(const char *key) {
  static const char *const words[] = {"characterdict", "classindices", "categories", "labelmap",
                                      "labellist",     "classtoidx",   "labelnames", "classnames",
                                      "label2id",      "id2label"};
  const size_t rank = find_rank(key, words, ISB_COUNT_OF(words));
  return rank > 0 ? SIZE_MAX / 2 + rank : rank_name_heading(key);
}

void set_error_at(labels *result, const char *text, size_t offset, const char *message) {
  if (result->error) return;
  size_t line = 1;
  for (size_t i = 0; i < offset; i++) line += text[i] == '\n';
  result->error = format_string("%s: line %zu: %s", result->path, line, message);
}

const char *skip_comments(const char *text) {
  for (;; text += strcspn(text, "\n")) {
    text += strspn(text, " \t\n");
    if (*text != '#' && strncmp(text, "//", 2) != 0) return text;
  }
}

char *append_utf8(char *output, uint32_t code_point) {
  static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
  const int trail = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
  *output++ = (char)(leads[trail] | code_point >> 6 * trail);
  for (int i = trail - 1; i >= 0; i--) *output++ = (char)(0x80 | (code_point >> 6 * i & 0x3F));
  return output;
}
