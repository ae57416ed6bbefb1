// libFuzzer target: parses any bytes as a label file. Accepted labels must be sorted by id, and
// must give a name for every class or none.
#include <stdlib.h>
#include <string.h>

#include "cli/io/console.h"
#include "cli/labels/labels.h"

enum { MAX_CLASSES = 4096 };

void fail(const char *format, ...) {
  (void)format;
  abort();
}

static void check_labels(const labels *result) {
  for (size_t i = 1; i < result->parsed.count; i++) {
    if (result->parsed.items[i].id < result->parsed.items[i - 1].id) abort();
  }
  const size_t class_count = count_labeled_classes(result);
  if (class_count > MAX_CLASSES) return;
  const char **names = get_detector_class_names(result, class_count);
  for (size_t i = 0; names && i < class_count; i++) {
    if (!names[i]) abort();
  }
  if (!*explain_label_mismatch(result, class_count + 1, "the model")) abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static const char *const paths[] = {"labels.txt", "labels.yaml"};
  for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
    const labels result = parse_labels(paths[i], memcpy(allocate(size + 1, 1), bytes, size));
    if (!result.error) check_labels(&result);
    release_since(0);
  }
  return 0;
}
