#include "cli/results/kinds.h"

#include <stdio.h>
#include <string.h>

#include "cli/element.h"
#include "cli/io/console.h"
#include "cli/models.h"

double get_output_value(const result_request *request, size_t output, size_t index) {
  const isobit_tensor_info *tensor = isobit_model_output(request->model, output);
  const double value = get_element_value(&request->outputs[output], index);
  if (tensor->scale_count == 0 || tensor->dtype == ISOBIT_FLOAT32) return value;
  return (float)(tensor->quantization.scale * (value - tensor->quantization.zero_point));
}

labels read_labels(const char *path) {
  enum { MAX_FILE_SIZE = 64 << 20 };
  const file source = read_file(path, MAX_FILE_SIZE);
  size_t line = 1;
  for (const char *cursor = source.bytes; cursor < source.bytes + source.size;) {
    uint32_t code_point;
    const size_t length = utf8_decode(cursor, &code_point);
    if (length == 0 || code_point == 0)
      fail("%s: line %zu is not UTF-8 text; save the labels as UTF-8", path, line);
    line += cursor[0] == '\n' || (cursor[0] == '\r' && cursor[1] != '\n');
    cursor += length;
  }
  const labels parsed = parse_labels(path, source.bytes);
  if (parsed.error) fail("%s", parsed.error);
  return parsed;
}

static const char *join_lines(const char *const *lines, size_t count) {
  size_t size = 1;
  for (size_t i = 0; i < count; i++) size += strlen(lines[i]) + 1;
  char *const text = allocate(size, 1);
  for (size_t i = 0, offset = 0; i < count; i++)
    offset += (size_t)snprintf(text + offset, size - offset, "%s\n", lines[i]);
  return text;
}

const labels *get_output_labels(const result_request *request, size_t output) {
  const isobit_tensor_info *tensor = isobit_model_output(request->model, output);
  if (request->labels || tensor->label_count == 0) return request->labels;
  labels *embedded = allocate(1, sizeof *embedded);
  const char *origin = "the model's own label file";
  // ONNX metadata is already parsed, whereas a .tflite model gives the lines of a file.
  *embedded = strcmp(isobit_model_describe(request->model)->format, "onnx") == 0
                  ? make_labels(origin, tensor->labels, tensor->label_count)
                  : parse_labels(origin, join_lines(tensor->labels, tensor->label_count));
  if (embedded->error) warn("warning: %s; the classes are left without names", embedded->error);
  return embedded->error ? NULL : embedded;
}

const char *describe_output(const result_request *request, size_t output) {
  return format_string("output %zu (%s)", output, describe_array(&request->outputs[output]));
}

void keep_top_entries(result *found, size_t top) {
  if (top > found->count) top = found->count;
  float *scores = allocate(found->count, sizeof *scores);
  for (size_t i = 0; i < found->count; i++) scores[i] = (float)found->entries[i].score;
  size_t *order = allocate(top, sizeof *order);
  require_ok(isobit_top_k(ISOBIT_FLOAT32, scores, found->count, order, top, &library_error), NULL);
  result_entry *best = allocate(top, sizeof *best);
  for (size_t i = 0; i < top; i++) best[i] = found->entries[order[i]];
  found->entries = best;
  found->count = top;
}
