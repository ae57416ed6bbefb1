#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/context.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/io/system.h"
#include "cli/records.h"

enum { MAX_RECORD_SIZE = 16 << 20 };

typedef struct verifier {
  isobit_context context;
  isobit_model_options model_options;
  const char *const *paths;  // Of the records.
  // The model and the inputs, if the command line names them.
  const char *const *operands;
  size_t operand_count;

  // State of the current record, stored here so that it can also be freed after a failure.
  isobit_record *recorded, *replay;
  isobit_recorder *recorder;
  isobit_verdict verdict;
} verifier;

static const char *resolve_recorded_path(const char *record_path,
                                         const isobit_record_entry *entry) {
  const char *path =
      is_stream(record_path) ? entry->path : resolve_relative_path(record_path, entry->path);
  if (*entry->path && system_get_path_kind(path) == PATH_FILE) return path;
  const char *subject =
      entry->kind == ISOBIT_ENTRY_MODEL ? "the model" : format_string("input %zu", entry->index);
  fail("%s: %s; name the files: isobit verify FILE MODEL IN...", record_path,
       *entry->path ? format_string("%s is not at %s", subject, path)
                    : format_string("the record does not say where %s is", subject));
}

// Sets a feed's paths to those in the record. One file may be a stack, for many steps.
static void find_recorded_files(const char *record_path, const isobit_record *recorded,
                                const stream *inputs, size_t input_index) {
  const size_t step_count = inputs->cases * inputs->steps;
  const char **paths = allocate(step_count, sizeof *paths);
  bool *is_supplied = allocate(step_count, sizeof *is_supplied), has_many = false;
  const isobit_record_entry *entry;
  for (size_t i = 0; (entry = isobit_record_entry_at(recorded, i)); i++) {
    if (entry->index != input_index || strcmp(entry->origin, "given") != 0) continue;
    const size_t step = entry->case_index * inputs->steps + entry->step;
    is_supplied[step] = true;
    paths[step] = resolve_recorded_path(record_path, entry);
    // A feed is opened by its first path, whichever step first takes a file.
    if (!paths[0]) paths[0] = paths[step];
    has_many |= strcmp(paths[step], paths[0]) != 0;
  }
  if (!paths[0]) return;
  inputs->feeds[input_index] =
      (feed){.paths = paths, .path_count = has_many ? step_count : 1, .is_supplied = is_supplied};
}

static void replay_record(void *argument, size_t index) {
  verifier *self = argument;
  const file text = read_file(self->paths[index], MAX_RECORD_SIZE);
  require_ok(isobit_record_parse(NULL, text.bytes, text.size, &self->recorded, &library_error),
             text.path);
  const isobit_record_info *info = isobit_record_describe(self->recorded);
  const file contents =
      read_file(self->operand_count > 0
                    ? self->operands[0]
                    : resolve_recorded_path(text.path, isobit_record_entry_at(self->recorded, 0)),
                MAX_MODEL_SIZE);
  const model_file source = make_memory_model_file(&contents);
  self->recorder =
      start_recorder(&self->context, &source, (isobit_record_options){.replay = self->recorded},
                     self->model_options);
  const isobit_model *model = isobit_recorder_model(self->recorder);

  const bool has_shapes = info->format > 1;
  stream inputs = {.context = &self->context,
                   .settings = parse_preprocessing_line(info->preprocessing, info->format),
                   .rules = has_shapes ? REPLAYED_INPUTS : REPLAYED_WITHOUT_SHAPES,
                   .cases = info->cases,
                   .steps = info->steps};
  assign_feeds(&inputs, model, self->operands + 1,
               self->operand_count > 0 ? self->operand_count - 1 : 0, !has_shapes);
  for (size_t i = 0; i < inputs.count; i++) {
    if (inputs.feeds[i].path_count == 0) find_recorded_files(text.path, self->recorded, &inputs, i);
  }
  open_feeds(&inputs, model, has_shapes);
  check_lengths(&inputs, model);
  self->replay = record_stream(self->recorder, &inputs, source.path, NULL, NULL);
  require_ok(isobit_record_compare(self->recorded, self->replay, &self->verdict, &library_error),
             NULL);
}

static void release_record(verifier *self) {
  isobit_recorder_destroy(self->recorder);
  isobit_record_destroy(self->replay);
  isobit_record_destroy(self->recorded);
  self->recorder = NULL;
  self->recorded = self->replay = NULL;
}

static void write_difference_json(const isobit_record_entry *first, bool has_steps) {
  if (!first) {
    json_string("first_difference", NULL);
    return;
  }
  json_open_object("first_difference");
  json_string("kind", isobit_entry_kind_name(first->kind));
  json_integer("index", (int64_t)first->index);
  if (first->kind == ISOBIT_ENTRY_OPERATOR) {
    json_string("operator", first->name);
    json_integer("tensor", (int64_t)first->tensor);
    if (strchr(first->node_path, '/')) json_string("node_path", first->node_path);
    if (first->iteration) json_integer("iteration", (int64_t)first->iteration);
  }
  if (has_steps) {
    json_integer("case", (int64_t)first->case_index);
    json_integer("step", (int64_t)first->step);
  }
  json_close();
}

static void write_verdict_json(const verifier *self) {
  const isobit_verdict *verdict = &self->verdict;
  const isobit_record_info *info = isobit_record_describe(self->recorded);
  json_bool("ok", verdict->same);
  json_bool("model_differs", verdict->model_differs);
  json_bool("input_differs", verdict->input_differs);
  write_difference_json(isobit_record_entry_at(self->recorded, verdict->first_difference),
                        info->cases * info->steps > 1);
  json_string("message", verdict->message);
  write_record_json("recorded", self->recorded);
  write_record_json("replayed", self->replay);
}

static int verify_one(verifier *self, bool json) {
  replay_record(self, 0);
  if (json) {
    json_open_object(NULL);
    write_verdict_json(self);
    json_close();
  } else {
    const isobit_record_info *recorded = isobit_record_describe(self->recorded);
    const isobit_record_info *replayed = isobit_record_describe(self->replay);
    printf("%s: %s\nrecorded on %s by isobit %s, replayed on %s by isobit %s\n%s: %s\n",
           sanitize_text(self->paths[0]), describe_record(self->recorded),
           sanitize_text(recorded->backend), sanitize_text(recorded->version), replayed->backend,
           replayed->version, self->verdict.same ? "OK" : "FAILED",
           sanitize_text(self->verdict.message));
  }
  release_record(self);
  return self->verdict.same ? EXIT_SAME : EXIT_DIFFERENT;
}

static void report_one_of_many(const verifier *self, const char *path, const char *failure,
                               bool json) {
  if (json) {
    json_open_object(NULL);
    json_string("path", path);
    json_string("error", failure);
    if (failure) {
      json_bool("ok", false);
    } else {
      write_verdict_json(self);
    }
    json_close();
  } else if (failure) {
    printf("ERROR   %s\n", sanitize_text(path));
  } else if (self->verdict.same) {
    printf("OK      %s: %s\n", sanitize_text(path), describe_record(self->recorded));
  } else {
    printf("FAILED  %s: %s\n", sanitize_text(path), sanitize_text(self->verdict.message));
  }
  fflush(stdout);
}

static int verify_many(verifier *self, size_t count, bool json) {
  size_t different_count = 0, error_count = 0;
  const size_t mark = get_allocation_mark();
  if (json) json_open_array(NULL);
  for (size_t i = 0; i < count; i++) {
    const char *failure = try_task(replay_record, self, i);
    error_count += failure != NULL;
    different_count += !failure && !self->verdict.same;
    report_one_of_many(self, self->paths[i], failure, json);
    release_record(self);
    release_since(mark);
  }
  if (json) {
    json_close();
  } else {
    printf("%zu record%s: %zu the same, %zu different, %zu not replayed\n", count,
           get_plural_suffix(count), count - different_count - error_count, different_count,
           error_count);
  }
  return error_count ? EXIT_ERROR : different_count ? EXIT_DIFFERENT : EXIT_SAME;
}

static bool is_record_name(const char *name) { return has_extension(name, ".record"); }

// A record that is missing or malformed still counts, so that it is reported as one.
static bool is_record(const char *path) {
  enum { PREFIX_SIZE = 4096 };
  const path_kind kind = system_get_path_kind(path);
  if (kind != PATH_FILE || is_stream(path)) return kind == PATH_DIRECTORY || is_record_name(path);
  const open_file source = open_for_reading(path, NO_SIZE_LIMIT);
  char start[PREFIX_SIZE + 1] = {0};
  const size_t size = source.size < PREFIX_SIZE ? source.size : PREFIX_SIZE;
  const bool is_text = read_file_range(&source, 0, start, size) && strlen(start) == size;
  system_close(source.descriptor);
  return is_text && (is_record_name(path) || strstr(start, "isobit-record"));
}

typedef struct path_list {
  const char **paths;
  size_t count, capacity;
} path_list;

static void append_path(path_list *list, const char *path) {
  if (list->count == list->capacity) {
    list->capacity = 2 * list->capacity + 1;
    const char **paths = allocate(list->capacity, sizeof *paths);
    for (size_t i = 0; i < list->count; i++) paths[i] = list->paths[i];
    list->paths = paths;
  }
  list->paths[list->count++] = path;
}

// Searches recursively, except in hidden directories. `visited` holds resolved paths, so that
// symbolic links cause no cycle and no repeated search.
static void find_records(const char *directory, path_list *records, path_list *visited) {
  const char *resolved = adopt_allocation(system_resolve(directory));
  for (size_t i = 0; resolved && i < visited->count; i++) {
    if (strcmp(visited->paths[i], resolved) == 0) return;
  }
  if (resolved) append_path(visited, resolved);
  for (const char **name = list_directory(directory, NULL); *name; name++) {
    if (**name == '.') continue;
    const char *path = format_string("%s%s", add_trailing_slash(directory), *name);
    const path_kind kind = system_get_path_kind(path);
    // Reading a pipe could block forever. A broken link is kept, to be reported.
    if (kind == PATH_DIRECTORY) {
      find_records(path, records, visited);
    } else if (kind != PATH_STREAM && is_record_name(*name)) {
      append_path(records, path);
    }
  }
}

static int verify(const arguments *args) {
  verifier self = {.context = make_context(args),
                   .model_options = read_model_options(args),
                   .paths = args->operands,
                   .operands = args->operands + 1};
  const bool json = has_option(args, OPTION_JSON);
  if (system_get_path_kind(args->operands[0]) != PATH_DIRECTORY &&
      (args->operand_count == 1 || !is_record(args->operands[1]))) {
    self.operand_count = args->operand_count - 1;
    return verify_one(&self, json);
  }
  path_list records = {0};
  for (size_t i = 0; i < args->operand_count; i++) {
    const char *path = args->operands[i];
    const size_t previous_count = records.count;
    if (system_get_path_kind(path) == PATH_DIRECTORY) {
      find_records(path, &records, &(path_list){0});
    } else {
      append_path(&records, path);
    }
    if (records.count == previous_count) fail("the directory %s holds no .record file", path);
  }
  self.paths = records.paths;
  return verify_many(&self, records.count, json);
}

const command verify_command = {
    .name = "verify",
    .operands = "FILE [MODEL [IN...]] | FILE... | DIRECTORY",
    .summary = "Replay records here, and name the first step and operator that differ",
    .details =
        "The model and the inputs are found where the record says, unless you name them. The exit\n"
        "status is 1 if the model, an input, an operator or an output differs. Many records, or\n"
        "the .record files of a directory and its subdirectories, get a line each.\n",
    .examples =
        "  isobit verify model.record\n"
        "  isobit verify model.record retrained.tflite --backend scalar\n"
        "  isobit verify records\n",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .options = {OPTION_MEMORY_LIMIT, OPTION_BACKEND, OPTION_THREADS, OPTION_JSON},
    .run = verify,
};
