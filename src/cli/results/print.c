#include <stdio.h>

#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/results/results.h"

static const char *const side_names[] = {"left", "top", "right", "bottom"};

static void print_heading(const result *found, size_t row) {
  if (found->has_rows) printf("\nrow %zu", row);
  printf("\n%9s", found->kind == RESULT_SHARES ? "share" : "score");
  for (size_t i = 0; i < 4 && found->kind == RESULT_DETECTIONS; i++) printf(" %7s", side_names[i]);
  printf("  class\n");
}

void print_result(const result *found) {
  if (found->kind == RESULT_DETECTIONS && found->count == 0) printf("\nno objects were found\n");
  for (size_t i = 0; i < found->count; i++) {
    const result_entry *entry = &found->entries[i];
    if (i == 0 || entry->row != entry[-1].row) print_heading(found, entry->row);
    if (found->kind == RESULT_SHARES) {
      printf("%8.2f%%", 100 * entry->score);
    } else {
      printf("%9.4f", entry->score);
    }
    for (size_t k = 0; k < 4 && found->kind == RESULT_DETECTIONS; k++) {
      printf(" %7.*f", found->in_pixels ? 0 : 3, entry->box[k]);
    }
    printf("  %5zu%s%s\n", entry->index, entry->label ? "  " : "",
           entry->label ? sanitize_text(entry->label) : "");
  }
}

void print_result_summary(const result *found, size_t max_count) {
  enum { DEFAULT_ENTRY_COUNT = 3 };
  if (max_count == 0) max_count = found->kind == RESULT_CLASSES ? 1 : DEFAULT_ENTRY_COUNT;
  if (found->kind == RESULT_DETECTIONS && found->count == 0) printf(" no objects");
  for (size_t i = 0, index_in_row = 0; i < found->count; i++) {
    const result_entry *entry = &found->entries[i];
    index_in_row = i > 0 && entry->row == entry[-1].row ? index_in_row + 1 : 0;
    if (index_in_row >= max_count) continue;
    printf("%s %s",
           i == 0         ? ""
           : index_in_row ? ","
                          : ";",
           entry->label ? sanitize_text(entry->label) : format_string("class %zu", entry->index));
    if (found->kind == RESULT_SHARES) {
      printf(" %.2f%%", 100 * entry->score);
    } else {
      printf(" %.4f", entry->score);
    }
  }
}

static void write_entries_json(const result *found, result_kind kind, const char *key) {
  json_open_array(key);
  for (size_t i = 0; i < found->count && found->kind == kind; i++) {
    const result_entry *entry = &found->entries[i];
    json_open_object(NULL);
    if (kind == RESULT_CLASSES) json_integer("row", (int64_t)entry->row);
    json_integer("index", (int64_t)entry->index);
    json_string("label", entry->label);
    json_number(kind == RESULT_SHARES ? "share" : "score", entry->score);
    for (size_t k = 0; k < 4 && kind == RESULT_DETECTIONS; k++)
      json_number(side_names[k], entry->box[k]);
    json_close();
  }
  json_close();
}

void write_result_json(const result *found) {
  write_entries_json(found, RESULT_CLASSES, "top");
  write_entries_json(found, RESULT_SHARES, "shares");
  write_entries_json(found, RESULT_DETECTIONS, "detections");
}
