// TFLITE_METADATA: a nested FlatBuffer that gives each input's mean and std and each output's label
// file. A model runs without it, so malformed metadata is ignored.
#include <string.h>

#include "core/base/error.h"
#include "core/base/size.h"
#include "core/formats/tflite/metadata_labels.h"
#include "core/formats/tflite/reader.h"

// The numbers of the schemas' fields, and of their enums' values.
enum { MODEL_METADATA = 6, ITEM_NAME = 0, ITEM_BUFFER = 1 };
enum { ROOT_SUBGRAPHS = 3, SUBGRAPH_INPUT_ITEMS = 2, SUBGRAPH_OUTPUT_ITEMS = 3 };
enum { TENSOR_PROCESS_UNITS = 4, TENSOR_FILES = 6 };
enum { UNIT_TYPE = 0, UNIT_OPTIONS = 1, NORMALIZATION = 1, OPTIONS_MEAN = 0, OPTIONS_STD = 1 };
enum { FILE_NAME = 0, FILE_TYPE = 2, AXIS_LABELS = 2, VALUE_LABELS = 3 };

// Limits on the items searched in each list and on the outputs that get labels.
enum { MAX_ITEMS = 64, MAX_LABELLED_OUTPUTS = 16 };

// Returns false if the text is too long.
static bool read_name(isb_file *file, isb_flat_table table, unsigned field,
                      char name[ISB_ZIP_MAX_NAME_LENGTH + 1]) {
  const isb_flat_vector text = isb_flat_list(file, table, field, 1);
  if (text.count > ISB_ZIP_MAX_NAME_LENGTH) return false;
  isb_file_read(file, text.position, name, text.count);
  name[text.count] = '\0';
  return true;
}

static isb_flat_table get_item(isb_file *file, isb_flat_table table, unsigned field, size_t index) {
  const isb_flat_vector items = isb_flat_list(file, table, field, 4);
  return index < size_min(items.count, MAX_ITEMS) ? isb_flat_table_at(file, items, index) : 0;
}

static isb_flat_table find_root(isb_reader *reader, isb_flat_table model) {
  isb_file *file = reader->file;
  isb_flat_table item;
  for (size_t i = 0; (item = get_item(file, model, MODEL_METADATA, i)); i++) {
    char name[ISB_ZIP_MAX_NAME_LENGTH + 1];
    if (!read_name(file, item, ITEM_NAME, name) || strcmp(name, "TFLITE_METADATA") != 0) continue;
    // A FlatBuffer starts with the offset of its root, as a vector of tables does.
    const size_t buffer = (size_t)isb_flat_scalar(file, item, ITEM_BUFFER, 4, 0);
    return isb_flat_table_at(file, isb_reader_buffer(reader, buffer), 0);
  }
  return 0;
}

// One value for all channels, or three.
static bool read_channels(isb_file *file, isb_flat_table options, unsigned field, float values[3]) {
  const isb_flat_vector list = isb_flat_list(file, options, field, sizeof(float));
  if (list.count != 1 && list.count != 3) return false;
  for (size_t c = 0; c < 3; c++) {
    const int32_t bits = isb_flat_int_at(file, list, c % list.count);
    memcpy(&values[c], &bits, sizeof bits);
  }
  return true;
}

static bool read_normalization(isb_file *file, isb_flat_table tensor,
                               isb_tensor_metadata *metadata) {
  isb_flat_table unit;
  for (size_t i = 0; (unit = get_item(file, tensor, TENSOR_PROCESS_UNITS, i)); i++) {
    if (isb_flat_scalar(file, unit, UNIT_TYPE, 1, 0) != NORMALIZATION) continue;
    const isb_flat_table options = isb_flat_child(file, unit, UNIT_OPTIONS);
    return read_channels(file, options, OPTIONS_MEAN, metadata->mean) &&
           read_channels(file, options, OPTIONS_STD, metadata->deviation) && !file->malformed;
  }
  return false;
}

// Further label files are translations of the first.
static bool read_label_file_name(isb_file *file, isb_flat_table tensor,
                                 char name[ISB_ZIP_MAX_NAME_LENGTH + 1]) {
  isb_flat_table item;
  for (size_t i = 0; (item = get_item(file, tensor, TENSOR_FILES, i)); i++) {
    const uint64_t type = isb_flat_scalar(file, item, FILE_TYPE, 1, 0);
    if (type == AXIS_LABELS || type == VALUE_LABELS) return read_name(file, item, FILE_NAME, name);
  }
  return false;
}

static isobit_status attach(isb_graph *graph, isb_tensor *tensor, isb_tensor_metadata metadata) {
  if (!metadata.has_normalization && !metadata.labels) return ISOBIT_OK;
  if (!tensor->metadata) tensor->metadata = isb_heap_allocate(&graph->heap, 1, sizeof metadata);
  if (!tensor->metadata) return graph->budget.error->status;
  *tensor->metadata = metadata;
  return ISOBIT_OK;
}

static isobit_status attach_labels(isb_graph *graph, const isb_zip *archive, const char *name,
                                   isb_tensor *output) {
  // The output may be an input too.
  isb_tensor_metadata metadata = output->metadata ? *output->metadata : (isb_tensor_metadata){0};
  isb_heap scratch = {.budget = &graph->budget};
  const bool had_memory = isb_read_labels(archive, name, &graph->heap, &scratch, &metadata);
  isb_heap_clear(&scratch);
  return had_memory ? attach(graph, output, metadata) : graph->budget.error->status;
}

isobit_status isb_reader_metadata(isb_reader *reader, isb_flat_table model, size_t subgraph) {
  isb_graph *graph = reader->graph;
  isb_file *file = reader->file;
  const bool had_error = file->malformed;
  const isb_flat_table subgraph_metadata =
      get_item(file, find_root(reader, model), ROOT_SUBGRAPHS, subgraph);
  for (size_t i = 0; i < graph->input_count; i++) {
    isb_tensor_metadata metadata = {0};
    metadata.has_normalization = read_normalization(
        file, get_item(file, subgraph_metadata, SUBGRAPH_INPUT_ITEMS, i), &metadata);
    ISB_TRY(attach(graph, graph->inputs[i].tensor, metadata));
  }
  const isb_zip archive = isb_zip_open(file);
  bool names_label_file = false;
  for (size_t i = 0; i < size_min(graph->output_count, MAX_LABELLED_OUTPUTS); i++) {
    char name[ISB_ZIP_MAX_NAME_LENGTH + 1];
    if (!read_label_file_name(file, get_item(file, subgraph_metadata, SUBGRAPH_OUTPUT_ITEMS, i),
                              name))
      continue;
    names_label_file = true;
    ISB_TRY(attach_labels(graph, &archive, name, graph->outputs[i].tensor));
  }
  file->malformed = had_error || file->unreadable;
  const bool uses_any_label_file = !names_label_file && subgraph == 0 && graph->output_count > 0;
  return uses_any_label_file ? attach_labels(graph, &archive, NULL, graph->outputs[0].tensor)
                             : ISOBIT_OK;
}
