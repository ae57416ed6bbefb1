// A model as tensors, nodes and nested subgraphs, independent of its file format.
//
// A reader declares it, and the passes check, rewrite and prepare it. After that it is immutable.
// Only constants have shapes here: the others belong to a session's plan.
#ifndef ISB_CORE_GRAPH_GRAPH_H_
#define ISB_CORE_GRAPH_GRAPH_H_

#include "core/base/heap.h"
#include "core/base/shape.h"
#include "core/base/types.h"
#include "core/graph/metadata.h"
#include "isobit/model.h"

enum {
  ISB_MAX_NODES = 100000,
  ISB_MAX_TENSORS = 400000,
  ISB_MAX_GRAPH_IO = 4096,  // For inputs, and for outputs.
  ISB_MAX_VARIABLES = 1024,
  ISB_MAX_SUBGRAPH_DEPTH = 16,
  // Under a lower memory limit, loading may still use this much to compute what the model needs.
  ISB_MIN_LOAD_CEILING = 32 << 20,
  ISB_MAX_QUOTED_LENGTH = 200  // Of a name in a message.
};

typedef struct isb_node isb_node;
typedef struct isb_operator isb_operator;
typedef struct isb_subgraph isb_subgraph;

// Traces execute the unfused variant of a graph, and all other runs the fused one.
typedef enum isb_variant { ISB_FUSED, ISB_UNFUSED, ISB_VARIANT_COUNT } isb_variant;

// What the outputs and variables need of a tensor, or of a node's outputs: nothing, only the shape,
// or the data too.
typedef enum isb_liveness { ISB_DEAD, ISB_SHAPE_LIVE, ISB_LIVE } isb_liveness;

// How a constant's elements are stored in the file.
typedef enum isb_storage {
  ISB_STORED_AS_IS,
  ISB_STORED_AS_BOOL,       // Any byte but 0 is true.
  ISB_STORED_AS_INT16,      // Read as int32.
  ISB_STORED_AS_FLOAT16,    // Read as float32, from the file or from `quantized`.
  ISB_STORED_AS_QUANTIZED,  // Read as float32, by dequantizing the constant's `quantized`.
  ISB_NOT_STORED            // Computed at load.
} isb_storage;

// Values known at load. Several tensors may share one.
typedef struct isb_constant {
  isb_storage storage;
  const isobit_source *source;         // During loading: its external data file, or NULL.
  size_t position;                     // Its offset in the file.
  const struct isb_tensor *quantized;  // An 8-bit constant with one scale, a float16 one, or NULL.
  struct isb_constant *dequantized;    // The latest constant that converts this one.
  size_t size;                         // In bytes, once read.
  void *data;      // Followed by ISB_OVERREAD_BYTES bytes. NULL until something needs it.
  bool owns_data;  // Whether that is a block of its own, not part of the graph's heap.
  bool is_kept;    // Whether runs read it.
  struct isb_block_packing *block_packings;  // As the values of a block-quantized matrix.
  struct isb_packing *packings;              // Its packed forms.
  // If set, unpacks the values from `restored_from`, so that traces need no unpacked copy.
  void (*restore)(const struct isb_packing *packing, void *data);
  const struct isb_packing *restored_from;
  struct isb_constant *next;
} isb_constant;

typedef struct isb_tensor {
  size_t index;  // In the graph's `tensors`.
  const char *name, *type_name;
  isobit_dtype dtype;              // 0 for a type that isobit lacks.
  const char *unsupported_reason;  // Why no node can use the tensor, or NULL.

  isb_shape shape;  // Binding for inputs, constants and variables. Otherwise only as declared.
  const char *const *dynamic_dim_names;  // The public `open_names`, or NULL.
  bool has_dynamic_rank;                 // The public `has_open_rank`.
  // For messages: axis i of the file's layout is axis file_order->items[i]. NULL if they are equal.
  const struct isb_list *file_order;

  isobit_quantization quantization;  // Of the first channel. Zero points are in the type's range.
  size_t scale_count, scale_axis;
  const float *scales;
  const int32_t *zero_points;  // NULL if all equal the first channel's.

  isb_tensor_metadata *metadata;  // Or NULL.
  // For a 4-bit constant, which has no `dtype` or `constant`: its bytes, as a uint8 vector.
  struct isb_tensor *packed_bytes;

  isb_constant *constant;  // Its value, or a variable's initial value; or NULL.
  bool is_variable;        // It persists from one run to the next.
  bool is_shape_operand;   // Some node's output shapes depend on its data.
  bool is_output;          // Of the graph or of a subgraph.
  bool is_borrowed;        // In the fused variant it stays in the memory of the caller's input.
  bool is_traced;          // The file names it, so traces report it.
  size_t source_index;     // If so, its index within its subgraph.
  const isb_subgraph *subgraph;  // The one that defines it.
  isb_node *producer;

  // Only while passes run. See passes/rewrite.h.
  struct isb_use *uses;
  isb_liveness liveness;
} isb_tensor;

static inline bool is_borrowed(isb_variant variant, const isb_tensor *tensor) {
  return variant == ISB_FUSED && tensor->is_borrowed;
}

static inline bool is_constant(const isb_tensor *tensor) {
  return tensor->constant && !tensor->is_variable;
}

static inline bool is_single_constant(const isb_tensor *tensor) {
  return is_constant(tensor) && isb_shape_count(&tensor->shape) == 1;
}

static inline bool has_dynamic_shape(const isb_tensor *tensor) {
  return tensor->dynamic_dim_names || tensor->has_dynamic_rank;
}

static inline isobit_quantization isb_channel_quantization(const isb_tensor *tensor,
                                                           size_t channel) {
  if (tensor->scale_count <= 1) return tensor->quantization;
  return (isobit_quantization){tensor->scales[channel], tensor->zero_points
                                                            ? tensor->zero_points[channel]
                                                            : tensor->quantization.zero_point};
}

// Whether two 8-bit tensors both have quantization parameters, and those differ.
static inline bool isb_scales_differ(const isb_tensor *a, const isb_tensor *b) {
  const isobit_quantization x = a->quantization, y = b->quantization;
  return isb_is_type(a->dtype, ISB_8BIT) && x.scale > 0 && y.scale > 0 &&
         (x.scale != y.scale || x.zero_point != y.zero_point);
}

typedef struct isb_list {
  size_t count;
  int32_t items[ISB_MAX_RANK];
} isb_list;

// One use of an operator.
struct isb_node {
  const isb_operator *op;  // NULL if it is unsupported, or if it took effect in the reader.
  void *parameters;        // The operator's own struct.
  size_t input_count, output_count;
  isb_tensor **inputs, **outputs;  // In the operator's order. An omitted input is NULL.

  isb_subgraph *subgraph;    // The one that contains it.
  isb_subgraph **subgraphs;  // Those that it owns and runs.
  size_t subgraph_count;

  // If a reader sets `takes_any_order`, a pass may permute the axes of the node's tensors. The
  // node's axis i is then axis order->items[i].
  bool takes_any_order;
  const isb_list *order;

  // The source node in the file, which may be translated into several nodes.
  size_t index;              // Within its subgraph.
  const char *name, *label;  // Its operator; and its own name, which may be NULL or empty.
  size_t source_input_count, source_output_count;
  const int32_t *source_inputs, *source_outputs;

  const char *unsupported_reason;
  bool repeats_unsupported_reason;  // An earlier node of the same source node has one too.
  bool is_dropped;                  // The chosen outputs do not need it.
  bool is_folded;                   // Its outputs are constants.
  bool is_untraced;                 // Traces omit it. A reader's choice holds only if it is folded.

  void *prepared;     // What the operator's `prepare` made.
  uint32_t consumed;  // Bit i is set if input i is part of `prepared`, so that runs do not read it.

  // Only while passes run. See passes/rewrite.h.
  const isb_node *original;  // In a copy: the reader's node that it derives from.
  bool has_new_constants;    // In a copy: it cannot share the original's `prepared`.
  bool validates_shapes;     // A fused node relies on its shape checks, so it is never removed.
  isb_liveness liveness;
  isb_node *previous, *next;
  struct isb_use *uses;  // One for each input.
};

// The nodes of one variant of a subgraph, in execution order.
typedef struct isb_program {
  const isb_node **nodes;
  isb_liveness *liveness;  // By node.
  size_t node_count;
  isb_tensor **outputs;  // The subgraph's, with NULL for those that this variant does not use.
  // The tensors of outer subgraphs whose data it reads, other than constants and variables. They
  // stay live until its owner has finished.
  isb_tensor **captures;
  size_t capture_count;
} isb_program;

// The main graph, a branch, or a loop's condition or body. Its nodes may use the tensors of the
// subgraphs around it.
struct isb_subgraph {
  isb_subgraph *parent;  // NULL for the main graph and the set-up subgraph.
  size_t owner_index;    // The source index of the node in `parent` that owns it.
  size_t depth;
  const char *name;         // Such as "then".
  const char *path_prefix;  // Of its nodes' paths: "12/then/", or "" without a parent.
  bool is_setup;            // It only initializes variables, at load.
  bool has_needed_node;     // For passes/outputs.c.
  // Its formal inputs and its results, in the order that the owner's operator defines. Entries may
  // be NULL. Those of the main graph are in isb_graph instead.
  isb_tensor **inputs, **outputs;
  size_t input_count, output_count;
  isb_program programs[ISB_VARIANT_COUNT];
  isobit_layer_info *layers;  // The public descriptions, by source index.
  size_t layer_count;
};

// An input or output of the graph.
typedef struct isb_graph_io {
  isb_tensor *tensor;
  const char *name;  // From a signature, or NULL.
} isb_graph_io;

typedef struct isb_graph {
  isobit_context context;
  isb_budget budget;
  isb_heap heap;

  const char *format, *signature, **signatures;
  size_t signature_count;
  isb_model_metadata metadata;
  bool has_no_stored_sizes;   // The declared size of a dynamic dimension is only a placeholder.
  bool omits_folded_weights;  // Traces omit all large results of constant folding.

  isb_subgraph main;
  // Of all subgraphs. The main graph's source tensors come first, numbered as in the file.
  isb_tensor **tensors;
  size_t tensor_count, main_tensor_count;
  isb_node **nodes;  // The reader's, in topological order. Nested nodes precede their owner.
  size_t node_count;
  isb_graph_io *inputs, *outputs;
  size_t input_count, output_count;
  isb_constant *constants;  // A linked list.
  size_t variable_count, unsupported_count;

  // By tensor index: the node of the tensor's own subgraph that reads or captures it last. NULL for
  // an output.
  const isb_node **last_uses[ISB_VARIANT_COUNT];
} isb_graph;

// Starts an empty graph, which must not move afterwards. `context` must be resolved. Failures
// during loading are reported in `error`.
void isb_graph_open(isb_graph *graph, const isobit_context *context, size_t memory_limit,
                    isobit_error *error);
void isb_graph_close(isb_graph *graph);

// Each appends a zeroed item and returns it, or returns NULL past a limit or without memory.
isb_tensor *isb_graph_add_tensor(isb_graph *graph);
isb_node *isb_graph_add_node(isb_graph *graph);
isb_constant *isb_graph_add_constant(isb_graph *graph);
// Copies a node and its input and output arrays, without adding it to `nodes`. May return NULL.
isb_node *isb_graph_copy_node(isb_graph *graph, const isb_node *node);
// Makes a subgraph of the source node `owner`, with all inputs and outputs NULL.
isobit_status isb_graph_add_subgraph(isb_graph *graph, const isb_node *owner, const char *name,
                                     size_t input_count, size_t output_count,
                                     isb_subgraph **result);
// Fails if `depth` exceeds ISB_MAX_SUBGRAPH_DEPTH.
isobit_status isb_check_depth(size_t depth, isobit_error *error);
// Fails unless this many more nodes and tensors are within the limits.
isobit_status isb_graph_check_capacity(const isb_graph *graph, size_t nodes, size_t tensors);

// Fails for a graph with more than ISB_MAX_GRAPH_IO inputs or outputs.
isobit_status isb_fail_io_limit(isobit_error *error);

// Marks a node as unsupported, with the message in the graph's error as the reason.
isobit_status isb_graph_mark_unsupported(isb_graph *graph, isb_node *node);
// Appends "operator 12 (CONV_2D)" or "operator 12/then/3 (Conv)", optionally with the label.
void isb_node_print(struct isb_text *text, const isb_node *node, bool with_label);
// Prefixes the error's message with "operator 12 (CONV_2D): ", and sets and returns `status`.
isobit_status isb_add_node_context(const isb_node *node, isobit_status status, isobit_error *error);

#endif  // ISB_CORE_GRAPH_GRAPH_H_
