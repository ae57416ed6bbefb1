// Internal declarations of the ONNX reader.
//
// Each source node is translated into one or more graph nodes. The tensors between those are
// internal: they are neither described nor traced.
#ifndef ISB_CORE_FORMATS_ONNX_READER_H_
#define ISB_CORE_FORMATS_ONNX_READER_H_

#include "core/formats/onnx/protobuf.h"
#include "core/graph/operator.h"

enum { ISB_NEWEST_OPSET = 29 };

// What a name stands for, in a tree that is ordered by the names' hashes. Start one as NULL.
typedef struct isb_name {
  struct isb_name *children[4];
  const char *text;
  isb_tensor *tensor;               // NULL while it has no value.
  struct isb_unread_node *waiting;  // The nodes that came before it had one.
  const isobit_source *source;      // For the name of a file.
} isb_name;

typedef struct isb_onnx {
  isb_loader *loader;
  isb_graph *graph;
  isb_file *file;
  isobit_error *error;
  const isobit_model_options *options;
  int32_t opset, microsoft_opset;  // Of ai.onnx and com.microsoft. 0 if not imported.
  isb_name *files;                 // Of external data.
} isb_onnx;

// The name scope of the main graph or of a subgraph, which also sees the scopes around it.
typedef struct isb_onnx_graph {
  struct isb_onnx_graph *outer;
  size_t depth;
  isb_subgraph *subgraph;
  size_t node_index;    // Of the source node that is being read.
  size_t tensor_count;  // Of the names that it has defined.
  isb_name *names;
  struct isb_unread_node *ready;  // Those that waited, and may now be read.
} isb_onnx_graph;

// Fails with ISOBIT_ERROR_FORMAT. If the protobuf is malformed, that is reported instead of
// `problem`, as its likely cause.
isobit_status isb_onnx_fail(isb_onnx *reader, const char *noun, const char *name,
                            const char *problem);
// Fails as unsupported if a node's `domain` is imported in a version newer than any known one.
isobit_status isb_onnx_check_opset(isb_onnx *reader, isb_message domain);
// Returns a null-terminated copy of a string, or NULL if out of memory.
const char *isb_onnx_copy_string(isb_onnx *reader, isb_heap *heap, isb_message string);

// metadata.c

// Call after the main graph has been read.
isobit_status isb_onnx_read_metadata(isb_onnx *reader, isb_message model);

// names.c

// Finds a name in a tree, or adds it. NULL if memory ran out.
isb_name *isb_onnx_name(isb_onnx *reader, isb_name **tree, isb_message string);
// The name as a graph sees it. It has no tensor if nothing has defined it yet.
isb_name *isb_onnx_find(isb_onnx *reader, isb_onnx_graph *graph, isb_message string);
// Makes a tensor that has no name yet the value of one.
isobit_status isb_onnx_define(isb_onnx *reader, isb_onnx_graph *graph, isb_message string,
                              isb_tensor *tensor);
// Fails for a name that has no value.
isobit_status isb_onnx_undefined(isb_onnx *reader, const char *noun, const isb_name *name);
// Moves the main graph's named tensors to the front, in the order of their definitions, so that
// their numbers do not depend on how nodes are translated.
isobit_status isb_onnx_number_tensors(isb_onnx *reader);

// tensor.c

enum { ISB_ONNX_FLOAT32 = 1 };
enum { TENSOR_NAME = 8 };
enum { SPARSE_VALUES = 1, SPARSE_INDICES, SPARSE_DIMS };
// Adds an unnamed tensor. `dtype` is 0 if unknown. Returns NULL if out of memory.
isb_tensor *isb_onnx_add_tensor(isb_onnx *reader, isobit_dtype dtype);
// Sets the type from a TensorProto.DataType, with `unsupported_reason` if it is unsupported.
void isb_onnx_set_type(isb_tensor *tensor, int64_t type);
// Each reads a constant into `tensor` and sets `name`. A float64 tensor is marked
// unsupported, but its values are read as float32 for a Cast to use.
isobit_status isb_onnx_read_constant(isb_onnx *reader, isb_message message, isb_tensor *tensor,
                                     isb_message *name);
isobit_status isb_onnx_read_sparse_constant(isb_onnx *reader, isb_message message,
                                            isb_tensor *tensor, isb_message *name);
// Decodes `numbers` into the constant of `tensor`, whose type and shape are set.
isobit_status isb_onnx_decode(isb_onnx *reader, isb_numbers numbers, int64_t type,
                              isb_tensor *tensor);

// external.c

// Points a constant at the `size` bytes that a TensorProto keeps in another file.
isobit_status isb_onnx_locate_external_data(isb_onnx *reader, isb_message tensor, size_t size,
                                            isb_constant *constant);

// graph.c

enum {
  GRAPH_NODES = 1,
  GRAPH_CONSTANTS = 5,
  GRAPH_INPUTS = 11,
  GRAPH_OUTPUTS,
  GRAPH_SPARSE_CONSTANTS = 15
};
enum { VALUE_NAME = 1, VALUE_TYPE };
// Reads a GraphProto into `subgraph`. The caller has set the subgraph's inputs, which are bound to
// the GraphProto's input names in order. This sets its outputs.
isobit_status isb_onnx_subgraph(isb_onnx *reader, isb_onnx_graph *outer, isb_message message,
                                isb_subgraph *subgraph);
isobit_status isb_onnx_main_graph(isb_onnx *reader, isb_message message);

// order.c

// Reads a graph's nodes, each once all that it uses has a value.
isobit_status isb_onnx_nodes(isb_onnx *reader, isb_onnx_graph *graph, isb_message message);
// Makes the nodes that waited for a name ready.
void isb_onnx_wake(isb_onnx_graph *graph, isb_name *name);

// node.c

enum { ATTRIBUTE_GRAPH = 6 };
enum { NODE_INPUTS = 1, NODE_OUTPUTS, NODE_NAME, NODE_OPERATOR, NODE_ATTRIBUTES, NODE_DOMAIN = 7 };
// Translates a node whose inputs all have values.
isobit_status isb_onnx_node(isb_onnx *reader, isb_onnx_graph *graph, isb_message message);
// Whether a domain is that of the standard's own operators.
bool isb_onnx_is_standard(isb_file *file, isb_message domain);

#endif  // ISB_CORE_FORMATS_ONNX_READER_H_
