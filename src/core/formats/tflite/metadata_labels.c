#include "core/formats/tflite/metadata_labels.h"

#include <string.h>

enum { MAX_FILE_SIZE = 4 << 20 };

static bool is_label_file(const char *name) {
  const char *extension = strrchr(name, '.');
  return extension && strcmp(extension, ".txt") == 0 && strstr(name, "label");
}

static bool find_entry(isb_zip zip, const char *name, isb_zip_entry *entry) {
  while (isb_zip_next(&zip, entry)) {
    if (name ? strcmp(entry->name, name) == 0 : is_label_file(entry->name)) return true;
  }
  return false;
}

static bool ends_line(const char *cursor) {
  return *cursor == '\n' || (*cursor == '\r' && cursor[1] != '\n');
}
static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r'; }

// Trims each line, and returns their number without the blank ones at the end.
static size_t split_lines(char *text, const char **lines) {
  size_t count = 0;
  for (size_t line = 0; *text; line++) {
    char *start = text;
    while (*text && !ends_line(text)) text++;
    char *end = text;
    text += *text != '\0';
    while (start < end && is_space(*start)) start++;
    while (end > start && is_space(end[-1])) end--;
    *end = '\0';
    lines[line] = start;
    if (*start) count = line + 1;
  }
  return count;
}

bool isb_read_labels(const isb_zip *archive, const char *name, isb_heap *kept, isb_heap *temporary,
                     isb_tensor_metadata *metadata) {
  // DEFLATE's maximum ratio, so that a corrupt size cannot request much memory.
  enum { MAX_COMPRESSION_RATIO = 1032 };
  isb_zip_entry entry;
  if (!find_entry(*archive, name, &entry) || entry.size > MAX_FILE_SIZE ||
      entry.packed_size > archive->file->source.file_size || entry.packed_size > MAX_FILE_SIZE ||
      entry.size / MAX_COMPRESSION_RATIO > entry.packed_size) {
    return true;
  }
  uint8_t *contents = isb_heap_allocate(temporary, entry.size + 1 + entry.packed_size, 1);
  if (!contents) return false;
  if (!isb_zip_extract(archive, &entry, contents + entry.size + 1, contents)) return true;
  const char *text = (const char *)contents;
  size_t line_count = 1;
  for (const char *cursor = text; *cursor; cursor++) line_count += ends_line(cursor);
  if (strlen(text) != entry.size || line_count > ISB_MAX_LABELS) return true;

  const size_t bom_size = strncmp(text, "\357\273\277", 3) == 0 ? 3 : 0;  // A byte order mark.
  char *copy = isb_heap_allocate(kept, entry.size + 1, 1);
  const char **lines = copy ? isb_heap_allocate(kept, line_count, sizeof *lines) : NULL;
  if (!lines) return false;
  memcpy(copy, text + bom_size, entry.size - bom_size);
  metadata->label_count = split_lines(copy, lines);
  metadata->labels = metadata->label_count ? lines : NULL;
  return true;
}
