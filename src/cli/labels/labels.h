// Reads class names in the forms that docs/images.md lists. This directory does no I/O and depends
// only on io/memory.h, since the web demo and a fuzzer compile it too.
#ifndef ISOBIT_CLI_LABELS_LABELS_H_
#define ISOBIT_CLI_LABELS_LABELS_H_

#include <stdbool.h>
#include <stddef.h>

typedef struct label {
  size_t id;  // Its index in the file, if the file has no ids.
  const char *name;
} label;

typedef struct label_list {
  label *items;
  size_t count;
  bool numbered;
} label_list;

// A file can have two interpretations, since "30 mph" may be a name. The class count selects one.
typedef struct labels {
  const char *path;
  label_list parsed;  // Sorted by id. Not empty unless `error` is set.
  label_list lines;   // Each line as a name; empty if the file cannot mean that.
  const char *error;  // NULL on success.
} labels;

// `path` names the file in messages. If it ends in .yaml or .yml, the text must be YAML.
labels parse_labels(const char *path, const char *text);
// Labels whose names are already parsed. `count` must be positive.
labels make_labels(const char *path, const char *const *names, size_t count);

// The largest id plus 1.
size_t count_labeled_classes(const labels *self);
// Returns a name for each class, "" where the file has none; or NULL if the file does not match.
const char **get_class_names(const labels *self, size_t class_count);
// The same for a detector, whose `class_count` excludes the background. One extra label is the
// background's, and comes first.
const char **get_detector_class_names(const labels *self, size_t class_count);
// Explains why the file does not match the classes of `subject`, such as "output 0".
const char *explain_label_mismatch(const labels *self, size_t class_count, const char *subject);

#endif  // ISOBIT_CLI_LABELS_LABELS_H_
