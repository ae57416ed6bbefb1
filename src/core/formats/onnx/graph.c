// Reads a graph: its constants, inputs, nodes and outputs.
#include "core/formats/onnx/reader.h"

enum { TYPE_TENSOR = 1 };
enum { TENSOR_TYPE_ELEMENT = 1, TENSOR_TYPE_SHAPE };
enum { SHAPE_DIMS = 1 };
enum { DIM_SIZE = 1, DIM_NAME };

static isobit_status read_constants(isb_onnx *reader, isb_onnx_graph *graph, isb_message rest,
                                    uint32_t field) {
  for (isb_message message, name; isb_proto_next(reader->file, &rest, field, &message);) {
    isb_tensor *tensor = isb_onnx_add_tensor(reader, 0);
    REQUIRE_MEMORY(reader->error, tensor);
    ISB_TRY((field == GRAPH_CONSTANTS ? isb_onnx_read_constant : isb_onnx_read_sparse_constant)(
        reader, message, tensor, &name));
    ISB_TRY(isb_onnx_define(reader, graph, name, tensor));
  }
  return ISOBIT_OK;
}

static isobit_status read_all_constants(isb_onnx *reader, isb_onnx_graph *graph,
                                        isb_message message) {
  ISB_TRY(read_constants(reader, graph, message, GRAPH_CONSTANTS));
  return read_constants(reader, graph, message, GRAPH_SPARSE_CONSTANTS);
}

// A dynamic dimension is written as a name, as nothing, as -1 or as "?".
static isobit_status read_shape(isb_onnx *reader, isb_message shape, isb_tensor *tensor) {
  isb_file *file = reader->file;
  isb_heap *heap = &reader->graph->heap;
  const char **dynamic_dim_names = NULL;
  tensor->shape.rank = 0;
  for (isb_message dim; isb_proto_next(file, &shape, SHAPE_DIMS, &dim);) {
    const int64_t size = isb_proto_get_integer(file, dim, DIM_SIZE, -1);
    const size_t axis = tensor->shape.rank;
    isb_shape_append(&tensor->shape, size < 0 ? 1 : size < UINT32_MAX ? (size_t)size : UINT32_MAX);
    if (size >= 0 || axis >= ISB_MAX_RANK) continue;
    if (!dynamic_dim_names)
      dynamic_dim_names = isb_heap_allocate(heap, ISB_MAX_RANK, sizeof *dynamic_dim_names);
    REQUIRE_MEMORY(reader->error, dynamic_dim_names);
    const isb_message name = isb_proto_get_field(file, dim, DIM_NAME);
    dynamic_dim_names[axis] =
        isb_proto_equals(file, name, "?") ? "" : isb_onnx_copy_string(reader, heap, name);
    REQUIRE_MEMORY(reader->error, dynamic_dim_names[axis]);
  }
  tensor->dynamic_dim_names = dynamic_dim_names;
  return ISOBIT_OK;
}

static isb_message get_tensor_type(isb_file *file, isb_message value) {
  return isb_proto_get_field(file, isb_proto_get_field(file, value, VALUE_TYPE), TYPE_TENSOR);
}

static isobit_status read_input(isb_onnx *reader, isb_onnx_graph *graph, isb_message value) {
  isb_file *file = reader->file;
  const isb_message string = isb_proto_get_field(file, value, VALUE_NAME);
  const isb_name *name = isb_onnx_find(reader, graph, string);
  REQUIRE_MEMORY(reader->error, name);
  // Older exporters list the weights as inputs too.
  if (name->tensor && (name->tensor->constant || name->tensor->unsupported_reason))
    return ISOBIT_OK;
  if (reader->graph->input_count == ISB_MAX_GRAPH_IO) return isb_fail_io_limit(reader->error);
  isb_tensor *tensor = isb_onnx_add_tensor(reader, 0);
  REQUIRE_MEMORY(reader->error, tensor);
  const isb_message type = get_tensor_type(file, value);
  const isb_message shape = isb_proto_get_field(file, type, TENSOR_TYPE_SHAPE);
  isb_onnx_set_type(tensor, isb_proto_get_integer(file, type, TENSOR_TYPE_ELEMENT, 0));
  if (!type.position)
    tensor->unsupported_reason = "sequences, maps and optional values are not supported";
  tensor->has_dynamic_rank = !shape.position;
  reader->graph->inputs[reader->graph->input_count++].tensor = tensor;
  ISB_TRY(read_shape(reader, shape, tensor));
  return isb_onnx_define(reader, graph, string, tensor);
}

static isobit_status find_output(isb_onnx *reader, isb_onnx_graph *graph, isb_message value,
                                 isb_tensor **output) {
  const isb_name *name =
      isb_onnx_find(reader, graph, isb_proto_get_field(reader->file, value, VALUE_NAME));
  REQUIRE_MEMORY(reader->error, name);
  *output = name->tensor;
  return *output ? ISOBIT_OK : isb_onnx_undefined(reader, "output", name);
}

isobit_status isb_onnx_subgraph(isb_onnx *reader, isb_onnx_graph *outer, isb_message message,
                                isb_subgraph *subgraph) {
  isb_file *file = reader->file;
  const size_t output_count = isb_proto_count(file, message, GRAPH_OUTPUTS);
  REQUIRE(reader->error, output_count == subgraph->output_count,
          "subgraph \"%s\" has %zu outputs, but must have %zu", subgraph->name, output_count,
          subgraph->output_count);
  isb_onnx_graph scope = {outer, outer->depth + 1, .subgraph = subgraph};
  isb_message rest = message, value;
  ISB_TRY(read_all_constants(reader, &scope, message));
  for (size_t i = 0; i < subgraph->input_count; i++) {
    REQUIRE(reader->error, isb_proto_next(file, &rest, GRAPH_INPUTS, &value),
            "subgraph \"%s\" has %zu inputs, but must have %zu", subgraph->name, i,
            subgraph->input_count);
    ISB_TRY(isb_onnx_define(reader, &scope, isb_proto_get_field(file, value, VALUE_NAME),
                            subgraph->inputs[i]));
  }
  ISB_TRY(isb_onnx_nodes(reader, &scope, message));
  for (size_t i = 0; i < output_count && isb_proto_next(file, &message, GRAPH_OUTPUTS, &value); i++)
    ISB_TRY(find_output(reader, &scope, value, &subgraph->outputs[i]));
  return isb_file_check(file, reader->error);
}

// An output's declared shape is often wrong, and is used only if none can be inferred.
static isobit_status read_output(isb_onnx *reader, isb_onnx_graph *graph, isb_message value) {
  isb_tensor *tensor;
  ISB_TRY(find_output(reader, graph, value, &tensor));
  reader->graph->outputs[reader->graph->output_count++].tensor = tensor;
  if (!tensor->producer) return ISOBIT_OK;
  return read_shape(
      reader,
      isb_proto_get_field(reader->file, get_tensor_type(reader->file, value), TENSOR_TYPE_SHAPE),
      tensor);
}

isobit_status isb_onnx_main_graph(isb_onnx *reader, isb_message message) {
  isb_file *file = reader->file;
  isb_graph *graph = reader->graph;
  const size_t inputs = size_min(isb_proto_count(file, message, GRAPH_INPUTS), ISB_MAX_GRAPH_IO),
               outputs = isb_proto_count(file, message, GRAPH_OUTPUTS);
  ISB_TRY(isb_file_check(file, reader->error));
  if (outputs > ISB_MAX_GRAPH_IO) return isb_fail_io_limit(reader->error);
  if (outputs == 0) return isb_fail(reader->error, ISOBIT_ERROR_FORMAT, "the model has no outputs");
  graph->inputs = isb_heap_allocate(&graph->heap, inputs + outputs, sizeof *graph->inputs);
  REQUIRE_MEMORY(reader->error, graph->inputs);
  graph->outputs = graph->inputs + inputs;

  isb_onnx_graph body = {.subgraph = &graph->main};
  isb_message rest = message, value;
  ISB_TRY(read_all_constants(reader, &body, message));
  while (isb_proto_next(file, &rest, GRAPH_INPUTS, &value))
    ISB_TRY(read_input(reader, &body, value));
  ISB_TRY(isb_onnx_nodes(reader, &body, message));
  while (graph->output_count < outputs && isb_proto_next(file, &message, GRAPH_OUTPUTS, &value))
    ISB_TRY(read_output(reader, &body, value));
  return isb_file_check(file, reader->error);
}
