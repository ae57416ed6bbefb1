// State and functions shared by the files of the TFLite reader.
#ifndef ISB_CORE_FORMATS_TFLITE_READER_H_
#define ISB_CORE_FORMATS_TFLITE_READER_H_

#include "core/formats/tflite/builtins.h"
#include "core/formats/tflite/flatbuffer.h"
#include "core/graph/operator.h"

// Field indices in the schema's tables.
enum {
  MODEL_VERSION = 0,
  MODEL_OPERATOR_CODES = 1,
  MODEL_SUBGRAPHS = 2,
  MODEL_DESCRIPTION = 3,
  MODEL_BUFFERS = 4,
  MODEL_SIGNATURES = 7
};
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS };
enum { OPERATOR_CODE, OPERATOR_INPUTS, OPERATOR_OUTPUTS, OPERATOR_OPTIONS_TYPE, OPERATOR_OPTIONS };
enum { CODE_OLD_NUMBER = 0, CODE_CUSTOM_NAME = 1, CODE_VERSION = 2, CODE_NUMBER = 3 };

// Unsupported reasons shared by tensor types and operators.
#define ISB_NO_STRINGS                                                                           \
  "strings and tables of them are not supported; look text up in your own code, and export the " \
  "model to take token ids"

typedef struct isb_reader {
  isb_loader *loader;
  isb_graph *graph;
  isb_file *file;
  isobit_reference reference;
  isb_flat_vector codes, buffers, subgraphs;
  isb_constant **constants;  // Per buffer: its constant, or NULL until a tensor uses it.
  size_t setup_subgraph;     // The subgraph that CALL_ONCE runs, or 0.
  struct isb_named_variable *variables;
} isb_reader;

typedef struct isb_source_subgraph {
  isb_flat_table table;
  isb_flat_vector operators;
  isb_subgraph *target;               // The subgraph that its nodes are added to.
  size_t first_tensor, tensor_count;  // Within the graph's.
  isb_tensor **tensors;  // That range, with each resource handle replaced by its variable.
} isb_source_subgraph;

// Fails with ISOBIT_ERROR_FORMAT and "NOUN INDEX " plus the formatted text. If the file's error
// flag is set, reports that instead, since it is the likely cause.
isobit_status isb_reader_fail(isb_reader *reader, const char *noun, size_t index,
                              const char *format, ...) ISB_PRINTF_LIKE(4);
// A terminated copy of a string field, or NULL if memory ran out.
const char *isb_reader_string(isb_reader *reader, isb_flat_table table, unsigned field);

// The bytes of a buffer. It may be empty.
isb_flat_vector isb_reader_buffer(isb_reader *reader, size_t index);
isobit_status isb_reader_tensor(isb_reader *reader, isb_flat_table table, size_t index,
                                isb_tensor *tensor);
// Gives a sparse tensor a dense constant, by scattering its stored `values` among zeros.
isobit_status isb_reader_densify(isb_reader *reader, isb_flat_table sparsity,
                                 const isb_constant *values, isb_tensor *tensor);
// Fails unless a subgraph has a tensor of that index.
isobit_status isb_reader_check_index(isb_reader *reader, const isb_source_subgraph *subgraph,
                                     int32_t index);

// Completes a subgraph that has its scope, and declares its tensors; and then its nodes.
isobit_status isb_reader_tensors(isb_reader *reader, isb_flat_table table,
                                 isb_source_subgraph *subgraph);
isobit_status isb_reader_nodes(isb_reader *reader, isb_source_subgraph *subgraph);

// An operator's number in the schema's BuiltinOperator.
uint32_t isb_reader_builtin(isb_reader *reader, isb_flat_table op);
isobit_status isb_reader_node(isb_reader *reader, isb_source_subgraph *subgraph, isb_flat_table op,
                              isb_node *node);
// Imports a VAR_HANDLE by binding its output to the named variable.
isobit_status isb_reader_handle(isb_reader *reader, isb_source_subgraph *subgraph,
                                isb_flat_table options, isb_node *node);

// Adds the nodes that do the work of an IF or a WHILE.
isobit_status isb_reader_control(isb_reader *reader, const isb_source_subgraph *subgraph,
                                 uint32_t builtin, isb_flat_table options, isb_node *node);

// Gives the complex64 outputs of RFFT2D, and of operators that only move them, their dtype. Marks
// a node that would misread such a tensor as unsupported.
void isb_reader_check_complex(uint32_t builtin, isb_node *node);

// Sets the parameters that depend on the reference. Call it after reading the node's options.
void isb_reader_apply_defaults(const isb_reader *reader, uint32_t builtin, isb_node *node);

// Attaches the file's metadata to the graph's inputs and outputs, which must be in file order.
// Fails only if memory runs out.
isobit_status isb_reader_metadata(isb_reader *reader, isb_flat_table model, size_t subgraph);

#endif  // ISB_CORE_FORMATS_TFLITE_READER_H_
