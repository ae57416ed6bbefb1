// Reads the file's outline: its subgraphs and signatures.
#include <string.h>

#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/formats/tflite/reader.h"

enum { SIGNATURE_INPUTS = 0, SIGNATURE_OUTPUTS = 1, SIGNATURE_NAME = 2, SIGNATURE_SUBGRAPH = 4 };
enum { ENTRY_NAME, ENTRY_TENSOR };
enum { SCHEMA_VERSION = 3 };

isobit_status isb_reader_fail(isb_reader *reader, const char *noun, size_t index,
                              const char *format, ...) {
  ISB_TRY(isb_file_check(reader->file, reader->loader->error));
  char problem[256];
  isb_text text = isb_make_text(problem, sizeof problem);
  va_list arguments;
  va_start(arguments, format);
  isb_text_vappend(&text, format, arguments);
  va_end(arguments);
  return isb_fail(reader->loader->error, ISOBIT_ERROR_FORMAT, "the model is corrupt: %s %zu %s",
                  noun, index, problem);
}

const char *isb_reader_string(isb_reader *reader, isb_flat_table table, unsigned field) {
  const isb_flat_vector text = isb_flat_list(reader->file, table, field, 1);
  char *copy = isb_heap_allocate(&reader->graph->heap, text.count + 1, 1);
  if (copy) isb_file_read(reader->file, text.position, copy, text.count);
  return copy;
}

isobit_status isb_reader_check_index(isb_reader *reader, const isb_source_subgraph *subgraph,
                                     int32_t index) {
  if ((uint32_t)index < subgraph->tensor_count) return ISOBIT_OK;
  return isb_reader_fail(reader, "tensor", (uint32_t)index, "is used but does not exist");
}

// Looks at the parts that tend to come last in a file, so that no truncation goes unnoticed.
static void check_extent(isb_reader *reader, isb_flat_table root) {
  isb_file *file = reader->file;
  isb_flat_list(file, root, MODEL_DESCRIPTION, 1);
  for (size_t i = 0; i < reader->buffers.count && !file->malformed; i++) {
    isb_reader_buffer(reader, i);
  }
  for (size_t i = 0; i < reader->codes.count && !file->malformed; i++) {
    const isb_flat_table code = isb_flat_table_at(file, reader->codes, i);
    isb_flat_scalar(file, code, CODE_OLD_NUMBER, 1, 0);
    isb_flat_scalar(file, code, CODE_NUMBER, 4, 0);
  }
}

static size_t find_setup_subgraph(isb_reader *reader, isb_flat_vector operators) {
  isb_file *file = reader->file;
  for (size_t i = 0; i < size_min(operators.count, ISB_MAX_NODES); i++) {
    const isb_flat_table op = isb_flat_table_at(file, operators, i);
    if (isb_reader_builtin(reader, op) != BUILTIN_CALL_ONCE) continue;
    return (size_t)isb_flat_scalar(file, isb_flat_child(file, op, OPERATOR_OPTIONS), 0, 4, 0);
  }
  return 0;
}

isobit_status isb_reader_tensors(isb_reader *reader, isb_flat_table table,
                                 isb_source_subgraph *subgraph) {
  isb_graph *graph = reader->graph;
  const isb_flat_vector tensors = isb_flat_list(reader->file, table, SUBGRAPH_TENSORS, 4);
  subgraph->table = table;
  subgraph->operators = isb_flat_list(reader->file, table, SUBGRAPH_OPERATORS, 4);
  subgraph->first_tensor = graph->tensor_count;
  subgraph->tensor_count = tensors.count;
  ISB_TRY(isb_graph_check_capacity(graph, subgraph->operators.count, tensors.count));
  subgraph->tensors =
      isb_heap_allocate(&reader->loader->temporary, tensors.count, sizeof(isb_tensor *));
  REQUIRE_MEMORY(reader->loader->error, subgraph->tensors);
  for (size_t i = 0; i < tensors.count; i++) {
    subgraph->tensors[i] = isb_graph_add_tensor(graph);
    REQUIRE_MEMORY(reader->loader->error, subgraph->tensors[i]);
    ISB_TRY(isb_reader_tensor(reader, isb_flat_table_at(reader->file, tensors, i), i,
                              subgraph->tensors[i]));
    subgraph->tensors[i]->is_traced = true;
    subgraph->tensors[i]->source_index = i;
  }
  return ISOBIT_OK;
}

isobit_status isb_reader_nodes(isb_reader *reader, isb_source_subgraph *subgraph) {
  for (size_t i = 0; i < subgraph->operators.count; i++) {
    isb_node *node = isb_graph_add_node(reader->graph);
    REQUIRE_MEMORY(reader->loader->error, node);
    node->subgraph = subgraph->target;
    node->index = i;
    ISB_TRY(isb_reader_node(reader, subgraph,
                            isb_flat_table_at(reader->file, subgraph->operators, i), node));
  }
  return ISOBIT_OK;
}

// Each input or output takes the name of the signature's entry for its tensor. A tensor that is
// listed twice takes its entries in turn.
static isobit_status read_graph_io(isb_reader *reader, const isb_source_subgraph *body,
                                   isb_flat_vector indices, isb_flat_vector entries,
                                   isb_graph_io **result) {
  isobit_error *error = reader->loader->error;
  if (size_max(indices.count, entries.count) > ISB_MAX_GRAPH_IO) return isb_fail_io_limit(error);
  isb_graph_io *io = *result = isb_heap_allocate(&reader->graph->heap, indices.count, sizeof *io);
  REQUIRE_MEMORY(error, io);
  for (size_t i = 0; i < indices.count; i++) {
    const int32_t index = isb_flat_int_at(reader->file, indices, i);
    ISB_TRY(isb_reader_check_index(reader, body, index));
    io[i].tensor = reader->graph->tensors[index];
  }
  for (size_t i = 0; i < entries.count; i++) {
    const isb_flat_table entry = isb_flat_table_at(reader->file, entries, i);
    const uint64_t index = isb_flat_scalar(reader->file, entry, ENTRY_TENSOR, 4, 0);
    for (size_t k = 0; k < indices.count; k++) {
      if (io[k].name || io[k].tensor->index != index) continue;
      io[k].name = isb_reader_string(reader, entry, ENTRY_NAME);
      REQUIRE_MEMORY(error, io[k].name);
      break;
    }
  }
  return ISOBIT_OK;
}

static isobit_status fail_unknown_signature(const isb_graph *graph, const char *requested,
                                            isobit_error *error) {
  isb_text text = isb_make_text(error->message, sizeof error->message);
  isb_text_append(&text, "the model has no signature named \"%s\"", requested);
  for (size_t i = 0; i < graph->signature_count; i++)
    isb_text_append(&text, "%s\"%s\"", i ? ", " : "; it has ", graph->signatures[i]);
  if (graph->signature_count == 0) isb_text_append(&text, "; it has none");
  return error->status = ISOBIT_ERROR_ARGUMENT;
}

// Lists the signatures, and finds the requested one, or else any of the first subgraph.
static isobit_status choose_signature(isb_reader *reader, isb_flat_vector signatures,
                                      const char *requested, isb_flat_table *chosen) {
  isb_graph *graph = reader->graph;
  isobit_error *error = reader->loader->error;
  *chosen = 0;
  graph->signatures = isb_heap_allocate(&graph->heap, signatures.count, sizeof *graph->signatures);
  REQUIRE_MEMORY(error, graph->signatures);
  for (size_t i = 0; i < signatures.count; i++) {
    const isb_flat_table signature = isb_flat_table_at(reader->file, signatures, i);
    const char *name = graph->signatures[graph->signature_count++] =
        isb_reader_string(reader, signature, SIGNATURE_NAME);
    REQUIRE_MEMORY(error, name);
    const bool matches =
        requested ? strcmp(name, requested) == 0
                  : isb_flat_scalar(reader->file, signature, SIGNATURE_SUBGRAPH, 4, 0) == 0;
    if (*chosen || !matches) continue;
    *chosen = signature;
    graph->signature = name;
  }
  ISB_TRY(isb_file_check(reader->file, error));
  return *chosen || !requested ? ISOBIT_OK : fail_unknown_signature(graph, requested, error);
}

static isobit_status read_graph(isb_reader *reader, isb_flat_table root, isb_flat_table signature) {
  isb_graph *graph = reader->graph;
  isb_file *file = reader->file;
  const isb_flat_vector subgraphs = reader->subgraphs =
      isb_flat_list(file, root, MODEL_SUBGRAPHS, 4);
  const size_t index = (size_t)isb_flat_scalar(file, signature, SIGNATURE_SUBGRAPH, 4, 0);
  if (index >= subgraphs.count) return isb_reader_fail(reader, "subgraph", index, "is missing");
  isb_source_subgraph body = {.target = &graph->main}, setup = {0};
  ISB_TRY(isb_reader_tensors(reader, isb_flat_table_at(file, subgraphs, index), &body));
  graph->main_tensor_count = graph->tensor_count;
  reader->setup_subgraph = find_setup_subgraph(reader, body.operators);
  if (reader->setup_subgraph) {
    setup.target = isb_heap_allocate(&graph->heap, 1, sizeof *setup.target);
    REQUIRE_MEMORY(reader->loader->error, setup.target);
    *setup.target = (isb_subgraph){.path_prefix = "", .is_setup = true};
    ISB_TRY(isb_reader_tensors(reader, isb_flat_table_at(file, subgraphs, reader->setup_subgraph),
                               &setup));
    ISB_TRY(isb_reader_nodes(reader, &setup));
  }
  ISB_TRY(isb_reader_nodes(reader, &body));
  const isb_flat_vector inputs = isb_flat_list(file, body.table, SUBGRAPH_INPUTS, 4),
                        outputs = isb_flat_list(file, body.table, SUBGRAPH_OUTPUTS, 4);
  ISB_TRY(read_graph_io(reader, &body, inputs, isb_flat_list(file, signature, SIGNATURE_INPUTS, 4),
                        &graph->inputs));
  ISB_TRY(read_graph_io(reader, &body, outputs,
                        isb_flat_list(file, signature, SIGNATURE_OUTPUTS, 4), &graph->outputs));
  graph->input_count = inputs.count;
  graph->output_count = outputs.count;
  if (file->malformed || outputs.count == 0)
    return isb_reader_fail(reader, "subgraph", index, "has no outputs");
  return isb_reader_metadata(reader, root, index);
}

isobit_status isb_read_tflite(isb_loader *loader, const isobit_model_options *options) {
  isb_file *file = &loader->file;
  const isb_flat_table root = isb_flat_root(file);
  isb_reader reader = {.loader = loader,
                       .graph = loader->graph,
                       .file = file,
                       .reference = options->reference,
                       .codes = isb_flat_list(file, root, MODEL_OPERATOR_CODES, 4),
                       .buffers = isb_flat_list(file, root, MODEL_BUFFERS, 4)};
  loader->graph->format = "tflite";
  check_extent(&reader, root);
  const size_t version = (size_t)isb_flat_scalar(file, root, MODEL_VERSION, 4, 0);
  if (file->malformed || version != SCHEMA_VERSION)
    return isb_reader_fail(&reader, "schema version", version, "is not 3");
  reader.constants =
      isb_heap_allocate(&loader->temporary, reader.buffers.count, sizeof(isb_constant *));
  REQUIRE_MEMORY(loader->error, reader.constants);
  isb_flat_table signature;
  ISB_TRY(choose_signature(&reader, isb_flat_list(file, root, MODEL_SIGNATURES, 4),
                           options->signature, &signature));
  return read_graph(&reader, root, signature);
}
