#include "cli/labels/labels.h"

#include <stdlib.h>
#include <string.h>

#include "cli/io/memory.h"
#include "cli/labels/forms.h"

// Returns a copy without a byte order mark, in which every line ends with "\n".
static char *normalize_newlines(const char *text, size_t *line_count) {
  if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
  char *const copy = allocate(strlen(text) + 1, 1);
  *line_count = 1;
  for (char *output = copy; *text; text++) {
    if (text[0] == '\r' && text[1] == '\n') continue;
    *output = (char)(*text == '\r' ? '\n' : *text);
    *line_count += *output++ == '\n';
  }
  return copy;
}

// Drops blank lines at the end. One before that is a class without a name.
static label_list split_lines(char *text, size_t max_count) {
  label_list lines = {.items = allocate(max_count, sizeof *lines.items)};
  for (size_t line = 0; *text; line++) {
    char *name = text + strspn(text, " \t");
    char *end = name + strcspn(name, "\n");
    text = end + (*end != '\0');
    while (end > name && (end[-1] == ' ' || end[-1] == '\t')) end--;
    *end = '\0';
    lines.items[line] = (label){line, name};
    if (*name) lines.count = line + 1;
  }
  return lines;
}

// Text that was copied from a web page may still be in its Markdown fence.
static char *remove_fence(char *text) {
  if (strncmp(text, "```", 3) != 0) return text;
  char *closing = strstr(text + 3, "```");
  if (closing) *closing = '\0';
  text += strcspn(text, "\n");
  return text + (*text != '\0');
}

static int compare_ids(const void *a, const void *b) {
  const size_t x = ((const label *)a)->id, y = ((const label *)b)->id;
  return (x > y) - (x < y);
}

static bool has_yaml_extension(const char *path) {
  const char *extension = strrchr(path, '.');
  return extension && (strcmp(extension, ".yaml") == 0 || strcmp(extension, ".yml") == 0);
}

static bool is_pbtxt(const char *text) {
  const char *start = skip_comments(text);
  return strncmp(start, "item", 4) == 0 && start[4 + strspn(start + 4, " :\t\n")] == '{';
}

labels parse_labels(const char *path, const char *text) {
  labels result = {.path = path};
  size_t line_count;
  char *const body = remove_fence(normalize_newlines(text, &line_count));
  if (is_pbtxt(body)) {
    result.error = format_string(
        "%s is a .pbtxt label map, which is not supported; write each item as a line \"ID NAME\"",
        path);
    return result;
  }
  const char *json = convert_to_json(body, has_yaml_extension(path), &result);
  if (json) {
    parse_json_labels(json, &result);
  } else if (!result.error) {
    result.lines = split_lines(body, line_count);
    parse_text_labels(&result);
  }
  if (!result.error && result.parsed.count == 0)
    result.error = format_string("%s has no labels; expected one class name per line", path);
  if (!result.error) qsort(result.parsed.items, result.parsed.count, sizeof(label), compare_ids);
  return result;
}

labels make_labels(const char *path, const char *const *names, size_t count) {
  const labels result = {path, .parsed = {allocate(count, sizeof(label)), .count = count}};
  for (size_t i = 0; i < count; i++) result.parsed.items[i] = (label){i, names[i]};
  return result;
}

size_t count_labeled_classes(const labels *self) {
  return self->parsed.items[self->parsed.count - 1].id + 1;
}

static const label *find_duplicate_id(const label_list *list) {
  for (size_t i = 1; i < list->count; i++) {
    if (list->items[i].id == list->items[i - 1].id) return &list->items[i];
  }
  return NULL;
}

static const char **index_by_id(const label_list *list, size_t first_id, size_t class_count) {
  const char **names = allocate(class_count, sizeof *names);
  for (size_t i = 0; i < class_count; i++) names[i] = "";
  for (size_t i = 0; i < list->count; i++)
    names[list->items[i].id - first_id] = list->items[i].name;
  return names;
}

// Ids may have gaps, but must reach the last class: ids that stop short may all be off by one.
const char **get_class_names(const labels *self, size_t class_count) {
  const label_list *list = &self->parsed;
  const size_t first = list->items[0].id, last = list->items[list->count - 1].id;
  if (!find_duplicate_id(list)) {
    if (last + 1 == class_count) return index_by_id(list, 0, class_count);
    if (first == 1 && last == class_count && list->count == class_count)
      return index_by_id(list, 1, class_count);
  }
  const bool are_names =
      self->lines.count == class_count && (!list->numbered || last > class_count);
  return are_names ? index_by_id(&self->lines, 0, class_count) : NULL;
}

const char **get_detector_class_names(const labels *self, size_t class_count) {
  const char **names = get_class_names(self, class_count);
  if (names) return names;
  names = get_class_names(self, class_count + 1);
  return names ? names + 1 : NULL;
}

static const char *explain_ids(const labels *self, size_t class_count, const char *subject) {
  const label_list *list = &self->parsed;
  const label *repeated = find_duplicate_id(list);
  if (repeated) return format_string("%s gives id %zu twice", self->path, repeated->id);
  const size_t first = list->items[0].id, last = list->items[list->count - 1].id;
  return format_string("%s has ids from %zu to %zu, but %s has %zu classes, from 0 to %zu; %s",
                       self->path, first, last, subject, class_count, class_count - 1,
                       last + 2 == class_count
                           ? "either the model has a background class first, and each id needs 1 "
                             "added, or the last class is missing from the file"
                       : last == class_count
                           ? "either the file counts from 1 or from a background class that the "
                             "model lacks, or it is for another model"
                           : "it seems to be for another model");
}

const char *explain_label_mismatch(const labels *self, size_t class_count, const char *subject) {
  if (self->parsed.numbered) return explain_ids(self, class_count, subject);
  const size_t count = self->parsed.count;
  const char *advice = "give a name for each class, in order or with its id";
  if (class_count == 1) {
    advice =
        "for a single score, give its name, or the names of the negative and the positive class";
  } else if (class_count == count + 1) {
    advice = "if class 0 is \"background\", add that as the first name; if not, a name is missing";
  } else if (class_count + 1 == count) {
    advice = format_string(
        "if \"%.40s\" is a title or a background class that the model lacks, "
        "remove it; if not, look for another name or blank line too many",
        self->parsed.items[0].name);
  }
  return format_string("%s has %zu label%s, but %s has %zu class%s; %s", self->path, count,
                       count == 1 ? "" : "s", subject, class_count, class_count == 1 ? "" : "es",
                       advice);
}
