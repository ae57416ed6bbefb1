#include "cli/dump.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/console.h"
#include "cli/io/outputs.h"
#include "cli/models.h"

typedef struct dump {
  const char *directory;
  size_t layer_count;
  size_t nested_count;     // Of nested tensors since the latest main-graph tensor.
  const char **old_names;  // Sorted.
  bool *replaced;
  size_t old_count;
} dump;

// For "12/then/3" in iteration 0, gives "0000007_then-3_i0_". The leading sequence number sorts the
// nested tensors in execution order, and before the outputs of their main-graph operator.
static const char *format_nested_prefix(dump *self, const isobit_trace_entry *entry) {
  if (!entry->layer->parent) {
    self->nested_count = 0;
    return "";
  }
  char *prefix = (char *)format_string("%07zu_%s_i%zu_", self->nested_count++,
                                       strchr(entry->layer->path, '/') + 1, entry->iteration);
  for (char *slash = strchr(prefix, '/'); slash; slash = strchr(slash, '/')) *slash = '-';
  return prefix;
}

// The names sort in the order of the operators, so that `diff` finds the first that differs.
static void dump_tensor(void *user, const isobit_trace_entry *entry) {
  dump *self = user;
  const size_t mark = get_allocation_mark();
  const int digits = snprintf(NULL, 0, "%03zu", self->layer_count - 1);
  const char *name =
      format_string("%0*zu_%s%s_t%zu.npy", digits, entry->layer->index,
                    format_nested_prefix(self, entry), entry->layer->name, entry->tensor->index);
  const array values =
      make_array(entry->tensor->dtype, entry->shape, entry->rank, (void *)entry->data);
  stage_array(format_string("%s/%s", self->directory, name), &values);
  const char **old = bsearch(&name, self->old_names, self->old_count, sizeof name, compare_names);
  if (old) self->replaced[old - self->old_names] = true;
  show_progress("writing tensors", entry->layer->index + 1, self->layer_count);
  release_since(mark);
}

// Whether `name` has the form that dump_tensor produces. An operator's name starts with a capital.
static bool is_dump_file_name(const char *name) {
  static const char digits[] = "0123456789";
  const size_t index_length = strspn(name, digits);
  const char *tensor = strrchr(name, '_');
  if (index_length < 3 || name[index_length] != '_' || tensor == name + index_length) return false;
  const char initial = name[index_length + 1];
  const bool is_nested = strspn(name + index_length + 1, digits) >= 7 && strstr(name, "_i");
  if ((!is_nested && (initial < 'A' || initial > 'Z')) || tensor[1] != 't') return false;
  const size_t tensor_length = strspn(tensor + 2, digits);
  return tensor_length > 0 && strcmp(tensor + 2 + tensor_length, ".npy") == 0;
}

void stage_dump(isobit_model *model, const model_inputs *inputs, const char *directory) {
  if (strcmp(directory, "-") == 0) fail("--dump writes many files, so it needs a directory");
  stage_directory(directory);
  dump self = {directory, isobit_model_describe(model)->layer_count,
               .old_names = list_directory(directory, ".npy")};
  while (self.old_names[self.old_count]) self.old_count++;
  self.replaced = allocate(self.old_count, sizeof *self.replaced);
  require_ok(isobit_session_trace(isobit_model_session(model),
                                  make_input_values(inputs->values, inputs->count), inputs->count,
                                  dump_tensor, &self, &library_error),
             NULL);
  clear_progress();
  isobit_session_reset(isobit_model_session(model));

  for (size_t i = 0; i < self.old_count; i++) {
    if (self.replaced[i] || !is_dump_file_name(self.old_names[i])) continue;
    const char *path = format_string("%s/%s", directory, self.old_names[i]);
    for (size_t k = 0; k < inputs->count; k++) {
      if (!is_same_file(path, inputs->sources[k].path)) continue;
      fail("%s is an input, and would go with the earlier dump; dump into another directory", path);
    }
    stage_removal(path);
  }
}
