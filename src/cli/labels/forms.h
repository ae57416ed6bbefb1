// The parsers of each form of label file, and their shared helpers.
#ifndef ISOBIT_CLI_LABELS_FORMS_H_
#define ISOBIT_CLI_LABELS_FORMS_H_

#include <stdint.h>

#include "cli/labels/labels.h"

// Returns the labels of JSON, YAML or a Python literal as JSON with the same line numbers. Returns
// NULL if `text` has another form, or after setting `result->error`.
const char *convert_to_json(const char *text, bool is_yaml_file, labels *result);
// Both set `result->parsed`, in file order, or `result->error`.
void parse_json_labels(const char *text, labels *result);
// Reads `result->lines`, and empties it if the lines cannot be names.
void parse_text_labels(labels *result);

// Sets `result->error`, with the line number of text[offset], unless it is already set.
void set_error_at(labels *result, const char *text, size_t offset, const char *message);
// Skips white space, and comments that start with "#" or "//".
const char *skip_comments(const char *text);
// Writes 1 to 4 bytes, and returns their end.
char *append_utf8(char *output, uint32_t code_point);
// Returns whether the whole of `text` is a class id, such as "3".
bool parse_id(const char *text, size_t *id);

// The priority of a column heading or key as that of the ids, of the names, or of all the labels.
// 0 means that it is none.
size_t rank_id_heading(const char *heading);
size_t rank_name_heading(const char *heading);
size_t rank_collection_key(const char *key);

#endif  // ISOBIT_CLI_LABELS_FORMS_H_
