// The exports of labels.wasm, through which src/worker/labels.ts uses the CLI's label reader.
#include "cli/labels/labels.h"

#include "cli/io/console.h"

#define EXPORT(name) __attribute__((export_name(#name))) name

static labels current;

// Only running out of memory fails.
void fail(const char *format, ...) {
  (void)format;
  __builtin_trap();
}

char *EXPORT(allocate_string)(size_t length) { return allocate(length + 1, 1); }

// Returns NULL, or the error message. The functions below use these labels.
const char *EXPORT(parse)(const char *path, const char *text) {
  current = parse_labels(path, text);
  return current.error;
}

size_t EXPORT(count_classes)(void) { return count_labeled_classes(&current); }

const char **EXPORT(get_names)(size_t class_count, bool is_detector) {
  return (is_detector ? get_detector_class_names : get_class_names)(&current, class_count);
}

const char *EXPORT(explain_mismatch)(size_t class_count) {
  return explain_label_mismatch(&current, class_count, "the model");
}
