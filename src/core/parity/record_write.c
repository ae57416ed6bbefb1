// Writes the latest record format, which docs/records.md describes.
#include <string.h>

#include "core/base/error.h"
#include "core/parity/recorder.h"

// A loop may run millions of times, so only the first iterations of a nested node have lines. A
// later difference still shows in the loop's own outputs.
enum { MAX_ITERATIONS = 64 };

void isb_write_text(isobit_recorder *recorder, const char *format, ...) {
  while (recorder->error.status == ISOBIT_OK) {
    isb_text text = {(char *)recorder->text.data, recorder->text.size, recorder->text_length};
    va_list arguments;
    va_start(arguments, format);
    isb_text_vappend(&text, format, arguments);
    va_end(arguments);
    if (text.length < text.capacity) {
      recorder->text_length = text.length;
      return;
    }
    isb_buffer_grow(&recorder->budget, &recorder->text, 2 * text.length + 1, true);
  }
}

// Ends a line with a path or a name, which may be NULL. The parser must read it back unchanged.
static void end_line(isobit_recorder *recorder, const char *field) {
  for (size_t i = 0; field && field[i] && recorder->error.status == ISOBIT_OK; i++) {
    const bool is_at_edge = i == 0 || !field[i + 1];
    if (field[i] == '\n' || field[i] == '\r' || (is_at_edge && record_is_blank(field[i]))) {
      isb_fail(&recorder->error, ISOBIT_ERROR_ARGUMENT,
               "a record cannot hold \"%s\": it has a line break or a space at one end", field);
    }
  }
  isb_write_text(recorder, "%s%s\n", field && *field ? " " : "", field ? field : "");
}

static void write_optional_setting(isobit_recorder *recorder, const char *key, const char *value) {
  if (!value || !*value) return;
  isb_write_text(recorder, "%s", key);
  end_line(recorder, value);
}

void isb_write_external(isobit_recorder *recorder, const char *name, size_t size, uint32_t digest) {
  isb_write_text(recorder, "external %zu %zu %08x", recorder->external_count++, size, digest);
  end_line(recorder, name);
}

void isb_write_header(isobit_recorder *recorder) {
  const isobit_record_options *options = &recorder->options;
  const isobit_model_options *model = &recorder->model_options;
  const isobit_model_info *info = &recorder->model->info;
  const char *externals =
      recorder->text_length ? isb_heap_copy_text(&recorder->step_heap, (char *)recorder->text.data,
                                                 recorder->text_length)
                            : "";
  bool has_seed = options->seed != 0;
  for (size_t i = 0; i < recorder->input_count; i++)
    has_seed |= recorder->sources[i].origin == ORIGIN_SEEDED;

  recorder->text_length = 0;
  isb_write_text(recorder, RECORD_SIGNATURE " %d\nversion " ISOBIT_VERSION "\nbackend %s\n",
                 RECORD_LATEST_FORMAT, isobit_backend_name(recorder->context.backend));
  isb_write_text(recorder, "reference %s\nbatch-invariance %s\n",
                 isobit_reference_name(model->reference), info->batch_invariant ? "on" : "off");
  if (model->batch) isb_write_text(recorder, "batch %zu\n", model->batch);
  if (has_seed) isb_write_text(recorder, "seed %u\n", options->seed);
  write_optional_setting(recorder, "preprocessing", options->preprocessing);
  write_optional_setting(recorder, "signature", model->signature);
  for (size_t i = 0; i < model->output_count; i++)
    write_optional_setting(recorder, "select", model->outputs[i]);
  isb_write_text(recorder, "cases %zu\nsteps %zu\nmodel %s %zu %08x", options->cases,
                 options->steps, info->format, recorder->model_size, recorder->model_digest);
  end_line(recorder, options->model_path);
  isb_write_text(recorder, "%s", externals);
}

static void write_value(isobit_recorder *recorder, const char *kind, size_t index,
                        const isobit_value *value) {
  const size_t size = isb_count_elements(value) * isobit_dtype_size(value->dtype);
  isb_write_text(recorder, "%s %zu %s [", kind, index, isobit_dtype_name(value->dtype));
  for (size_t i = 0; i < value->rank; i++)
    isb_write_text(recorder, i ? ",%zu" : "%zu", value->shape[i]);
  isb_write_text(recorder, "] %08x", isobit_digest(0, value->data, size));
}

void isb_write_inputs(isobit_recorder *recorder, const char *const *paths) {
  const size_t steps = recorder->options.steps;
  isb_write_text(recorder, "case %zu step %zu\n", recorder->step_index / steps,
                 recorder->step_index % steps);
  for (size_t i = 0; i < recorder->input_count; i++) {
    const isb_input_source *source = &recorder->sources[i];
    write_value(recorder, "input", i, &recorder->inputs[i]);
    isb_write_text(recorder, " %s", isb_origin_names[source->origin]);
    if (source->origin == ORIGIN_CARRIED) isb_write_text(recorder, " %zu", source->carried_output);
    if (source->origin == ORIGIN_SEEDED && source->max_value)
      isb_write_text(recorder, " %u %u", source->min_value, source->max_value);
    end_line(recorder, paths && source->origin == ORIGIN_GIVEN ? paths[i] : NULL);
  }
}

void isb_write_operator(void *user, const isobit_trace_entry *entry) {
  isobit_recorder *recorder = user;
  const isobit_record *recorded = recorder->options.replay;
  if (entry->layer->parent &&
      (entry->iteration >= MAX_ITERATIONS || (recorded && !record_has_nested_nodes(recorded))))
    return;
  isb_write_text(recorder, "operator %s %s %zu %08x", entry->layer->path, entry->layer->name,
                 entry->tensor->index, entry->crc32);
  if (entry->iteration) isb_write_text(recorder, " %zu", entry->iteration);
  end_line(recorder, NULL);
}

// The limit depends only on the operator lines and the step count, so a replay omits the same ones.
void isb_limit_operators(isobit_recorder *recorder, size_t offset) {
  const size_t step_count = recorder->options.cases * recorder->options.steps;
  if (recorder->text_length - offset <= RECORD_MAX_SIZE / 2 / step_count) return;
  enum { SPACES_WITHOUT_ITERATION = 4 };
  unsigned char *text = recorder->text.data;
  size_t kept_end = offset;
  for (size_t begin = offset, end; begin < recorder->text_length; begin = end) {
    size_t space_count = 0;
    bool is_nested = false;
    for (end = begin; end < recorder->text_length && text[end++] != '\n';) {
      space_count += text[end - 1] == ' ';
      is_nested |= space_count == 1 && text[end - 1] == '/';
    }
    if (is_nested || space_count > SPACES_WITHOUT_ITERATION) continue;
    memmove(text + kept_end, text + begin, end - begin);
    kept_end += end - begin;
  }
  recorder->text_length = kept_end;
}

void isb_write_outputs(isobit_recorder *recorder) {
  const isobit_value *output;
  for (size_t i = 0; (output = isobit_session_output(recorder->run_session, i)); i++) {
    write_value(recorder, "output", i, output);
    end_line(recorder, NULL);
  }
}
