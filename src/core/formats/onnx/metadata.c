// ModelProto.metadata_props, and the labels and normalization that it implies. A model runs without
// metadata, so a malformed entry is skipped.
#include <string.h>

#include "core/formats/onnx/class_names.h"
#include "core/formats/onnx/reader.h"

enum { MODEL_METADATA_PROPS = 14, ENTRY_KEY = 1, ENTRY_VALUE = 2 };

static isobit_status read_entries(isb_onnx *reader, isb_message model, isb_model_metadata *result) {
  isb_file *file = reader->file;
  isb_heap *heap = &reader->graph->heap;
  const size_t capacity = isb_proto_count(file, model, MODEL_METADATA_PROPS);
  if (capacity == 0) return ISOBIT_OK;
  const char **keys = isb_heap_allocate(heap, capacity, 2 * sizeof *keys);
  REQUIRE_MEMORY(reader->error, keys);
  const char **values = keys + capacity;
  size_t count = 0;
  isb_message entry;
  while (count < capacity && isb_proto_next(file, &model, MODEL_METADATA_PROPS, &entry)) {
    const isb_message key = isb_proto_get_field(file, entry, ENTRY_KEY);
    const isb_message value = isb_proto_get_field(file, entry, ENTRY_VALUE);
    if (file->malformed) {
      file->malformed = file->unreadable;
      continue;
    }
    keys[count] = isb_onnx_copy_string(reader, heap, key);
    values[count] = isb_onnx_copy_string(reader, heap, value);
    REQUIRE_MEMORY(reader->error, keys[count] && values[count]);
    count++;
  }
  *result = (isb_model_metadata){keys, values, count};
  return ISOBIT_OK;
}

// The last entry with this key counts, as in onnxruntime. Returns "" if there is none.
static const char *find_value(const isb_model_metadata *metadata, const char *key) {
  for (size_t i = metadata->count; i-- > 0;) {
    if (strcmp(metadata->keys[i], key) == 0) return metadata->values[i];
  }
  return "";
}

// Returns NULL if an allocation failed.
static isb_tensor_metadata *get_or_add_metadata(isb_graph *graph, isb_tensor *tensor) {
  if (!tensor->metadata)
    tensor->metadata = isb_heap_allocate(&graph->heap, 1, sizeof *tensor->metadata);
  return tensor->metadata;
}

// The first output that declares an axis of `class_count`, or else output 0.
static isb_tensor *find_class_output(const isb_graph *graph, size_t class_count) {
  for (size_t i = 0; i < graph->output_count; i++) {
    isb_tensor *output = graph->outputs[i].tensor;
    for (size_t axis = 0; axis < output->shape.rank && axis < ISB_MAX_RANK; axis++) {
      if (output->shape.dims[axis] == class_count) return output;
    }
  }
  return graph->outputs[0].tensor;
}

static isobit_status attach_labels(isb_onnx *reader, const char *names) {
  isb_graph *graph = reader->graph;
  isb_tensor_metadata parsed = {0};
  REQUIRE_MEMORY(reader->error, isb_parse_class_names(names, &graph->heap, &parsed));
  if (!parsed.labels || graph->output_count == 0) return ISOBIT_OK;
  isb_tensor_metadata *metadata =
      get_or_add_metadata(graph, find_class_output(graph, parsed.label_count));
  REQUIRE_MEMORY(reader->error, metadata);
  *metadata = parsed;
  return ISOBIT_OK;
}

static isobit_status attach_unit_normalization(isb_onnx *reader, isb_tensor *input) {
  isb_tensor_metadata *metadata = get_or_add_metadata(reader->graph, input);
  REQUIRE_MEMORY(reader->error, metadata);
  metadata->has_normalization = true;
  for (size_t c = 0; c < 3; c++) metadata->deviation[c] = 255;
  return ISOBIT_OK;
}

isobit_status isb_onnx_read_metadata(isb_onnx *reader, isb_message model) {
  isb_graph *graph = reader->graph;
  ISB_TRY(isb_file_check(reader->file, reader->error));
  ISB_TRY(read_entries(reader, model, &graph->metadata));
  ISB_TRY(attach_labels(reader, find_value(&graph->metadata, "names")));
  // The first input of every Ultralytics export takes pixels from 0 to 1.
  const bool is_ultralytics = strcmp(find_value(&graph->metadata, "author"), "Ultralytics") == 0;
  return is_ultralytics && graph->input_count > 0
             ? attach_unit_normalization(reader, graph->inputs[0].tensor)
             : ISOBIT_OK;
}
