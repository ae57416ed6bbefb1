#include "cli/records.h"

#include <string.h>

#include "cli/external.h"
#include "cli/io/console.h"
#include "cli/io/json.h"

isobit_recorder *start_recorder(const isobit_context *context, const model_file *source,
                                isobit_record_options options, isobit_model_options model_options) {
  model_options.open_external = open_external_data;
  model_options.user = (void *)source->path;
  options.size = sizeof options;
  options.model = &model_options;
  isobit_recorder *recorder;
  require_loaded(
      isobit_recorder_create(context, &source->source, &options, &recorder, &library_error),
      source->path);
  return recorder;
}

isobit_record *record_stream(isobit_recorder *recorder, const stream *inputs,
                             const char *model_path, path_formatter format_path,
                             const char *record_path) {
  isobit_value *values = allocate(inputs->count, sizeof *values);
  const char **paths = allocate(inputs->count, sizeof *paths);
  const size_t step_count = inputs->cases * inputs->steps, mark = get_allocation_mark();
  for (size_t step = 0; step < step_count; step++) {
    if (step_count > 1) show_progress("steps", step, step_count);
    read_step(inputs, isobit_recorder_model(recorder), step, values, paths);
    for (size_t i = 0; format_path && i < inputs->count; i++) {
      if (paths[i]) paths[i] = format_path(record_path, paths[i]);
    }
    require_ok(isobit_recorder_step(recorder, values, inputs->count, format_path ? paths : NULL,
                                    &library_error),
               model_path);
    release_since(mark);
  }
  clear_progress();
  isobit_record *record;
  require_ok(isobit_recorder_finish(recorder, &record, &library_error), model_path);
  return record;
}

// Counts within the first step. An `origin` of NULL matches any.
static size_t count_entries(const isobit_record *record, isobit_entry_kind kind,
                            const char *origin) {
  size_t count = 0;
  const isobit_record_entry *entry;
  for (size_t i = 0; (entry = isobit_record_entry_at(record, i)); i++) {
    if (entry->case_index > 0 || entry->step > 0) break;
    count += entry->kind == kind && (!origin || strcmp(entry->origin, origin) == 0);
  }
  return count;
}

static const char *format_count(size_t count, const char *noun) {
  return format_string("%zu %s%s", count, noun, get_plural_suffix(count));
}

static const char *describe_inputs(const isobit_record *record) {
  const size_t inputs = count_entries(record, ISOBIT_ENTRY_INPUT, NULL);
  const size_t seeded = count_entries(record, ISOBIT_ENTRY_INPUT, "seeded");
  if (seeded == inputs && seeded > 0) return format_count(inputs, "seeded input");
  return format_string("%s%s", format_count(inputs, "input"),
                       seeded ? format_string(" (%zu seeded)", seeded) : "");
}

const char *describe_record(const isobit_record *record) {
  const isobit_record_info *info = isobit_record_describe(record);
  const bool has_reference = strcmp(isobit_record_entry_at(record, 0)->name, "tflite") == 0;
  return format_string(
      "%s%s%s, %s and %s%s%s", info->cases > 1 ? format_string("%zu cases of ", info->cases) : "",
      info->steps > 1 ? format_string("%zu steps of ", info->steps) : "", describe_inputs(record),
      format_count(count_entries(record, ISOBIT_ENTRY_OPERATOR, NULL), "operator output"),
      format_count(count_entries(record, ISOBIT_ENTRY_OUTPUT, NULL), "output"),
      has_reference ? ", with reference " : "",
      has_reference ? isobit_reference_name(info->reference) : "");
}

void write_record_json(const char *key, const isobit_record *record) {
  const isobit_record_info *info = isobit_record_describe(record);
  json_open_object(key);
  json_string("version", info->version);
  json_string("backend", info->backend);
  json_string("reference", isobit_reference_name(info->reference));
  json_integer("format", info->format);
  json_bool("batch_invariant", info->batch_invariant);
  json_bool("seeded", info->seeded);
  json_integer("cases", (int64_t)info->cases);
  json_integer("steps", (int64_t)info->steps);
  json_integer("inputs", (int64_t)count_entries(record, ISOBIT_ENTRY_INPUT, NULL));
  json_integer("operators", (int64_t)count_entries(record, ISOBIT_ENTRY_OPERATOR, NULL));
  json_integer("outputs", (int64_t)count_entries(record, ISOBIT_ENTRY_OUTPUT, NULL));
  json_open_array("input_shapes");
  const isobit_record_entry *entry;
  for (size_t i = 0; (entry = isobit_record_entry_at(record, i)); i++) {
    if (entry->case_index > 0 || entry->step > 0) break;
    if (entry->kind == ISOBIT_ENTRY_INPUT && entry->shape)
      json_sizes(NULL, entry->shape, entry->rank);
  }
  json_close();
  json_close();
}
