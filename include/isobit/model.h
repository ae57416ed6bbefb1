// Loading and describing models, which give the same bits on every target. session.h runs them.
//
//   isobit_model *model;
//   isobit_model_load(NULL, file, file_size, NULL, &model, &error);
//   const isobit_value input = {ISOBIT_UINT8, pixels, 4, (size_t[]){1, 224, 224, 3}};
//   isobit_session_run(isobit_model_session(model), &input, 1, &error);
//   const isobit_value *scores = isobit_session_output(isobit_model_session(model), 0);
//   ...
//   isobit_model_destroy(model);
//
// Any thread may read descriptions at any time. In these names, a layer is a node of the graph, and
// an open dimension is a dynamic one. docs/models.md lists the operators and the limits.
#ifndef ISOBIT_MODEL_H_
#define ISOBIT_MODEL_H_

#include "isobit/base.h"
#include "isobit/image.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct isobit_model isobit_model;

// The release whose reference kernels (BUILTIN_REF) a .tflite model matches. They differ mainly
// in FULLY_CONNECTED.
typedef enum isobit_reference {
  ISOBIT_REFERENCE_LITERT_2_3 = 0,
  ISOBIT_REFERENCE_TF_2_19 = 1
} isobit_reference;

// "litert2.3" or "tf2.19". NULL past the last reference, which ends a loop over them.
ISOBIT_API const char *isobit_reference_name(isobit_reference reference);

// A file that is read in chunks, so that it is never in memory as a whole.
typedef struct isobit_source {
  // Fills `buffer` with the bytes [offset, offset + size), which lie within the file, and returns
  // whether it succeeded. Called on the loading thread, in any order.
  bool (*read)(void *user, size_t offset, void *buffer, size_t size);
  void *user;
  size_t file_size;
} isobit_source;

// ONNX's DynamicQuantizeLinear takes one range for its whole tensor, so by the standard a row's
// result depends on the other rows of its batch. With batch invariance, each range covers one row
// without its trailing padding. docs/onnx.md#batch-invariance has the definition.
typedef enum isobit_batch_invariance {
  ISOBIT_BATCH_INVARIANCE_AUTO = 0,  // Where the model's names show that axis 0 is the batch.
  ISOBIT_BATCH_INVARIANCE_ON = 1,    // Axis 0 is the batch, whatever its name.
  ISOBIT_BATCH_INVARIANCE_OFF = 2    // The standard's definition.
} isobit_batch_invariance;

// Zeroed fields, like NULL options, mean the defaults.
typedef struct isobit_model_options {
  size_t size;          // sizeof(isobit_model_options).
  size_t batch;         // The size of each input's dynamic first dimension. By default 1.
  size_t memory_limit;  // The maximum bytes that the model may hold. By default 1 GiB.
  isobit_reference reference;
  // Load a model even if some operators are unsupported, to describe it. Each of those has a
  // `refusal`, shapes after it are the file's own, and the model refuses to run.
  bool allow_unsupported;
  const char *signature;  // Which of the file's signatures to load. By default its first graph.
  // The tensors to output, intermediate ones too, by signature name or tensor name. Nodes that they
  // do not need are not run, and may be unsupported. By default the model's own outputs.
  const char *const *outputs;
  size_t output_count;
  // Opens a file in which an ONNX model keeps weights, by the name that the model gives it, and
  // returns whether it exists. Called once for each name, while the model loads. The name comes
  // from the model, so it may hold anything.
  bool (*open_external)(void *user, const char *name, isobit_source *source);
  void *user;  // For `open_external`.
  isobit_batch_invariance batch_invariance;
} isobit_model_options;

// Loads the contents of a .tflite or ONNX file, which may be untrusted and at any alignment. The
// model keeps no pointer to them.
//
// Errors: FORMAT (truncated, corrupt or no model), UNSUPPORTED (the message lists each cause),
// LIMIT, SHAPE (a batch that the model cannot take), ARGUMENT (no such signature or output),
// MEMORY, BACKEND, NULL.
ISOBIT_API isobit_status isobit_model_load(const isobit_context *context, const void *file,
                                           size_t file_size, const isobit_model_options *options,
                                           isobit_model **model, isobit_error *error);

// As isobit_model_load. The source is not used afterwards. If a read fails, the error is FORMAT.
ISOBIT_API isobit_status isobit_model_read(const isobit_context *context,
                                           const isobit_source *source,
                                           const isobit_model_options *options,
                                           isobit_model **model, isobit_error *error);

// Frees a model and its descriptions. Destroy its sessions first. Accepts NULL.
ISOBIT_API void isobit_model_destroy(isobit_model *model);

// Descriptions belong to the model. Their strings are never NULL unless stated. Names come from the
// file, so they may hold any non-zero bytes.

typedef struct isobit_tensor_info {
  size_t index;  // As in a .tflite file. docs/records.md says how ONNX's tensors are numbered.
  const char *name;
  const char *signature_name;  // This input's or output's name in the signature, or "".
  const char *type_name;       // "int8"; also types that isobit_dtype lacks, such as "resource".
  isobit_dtype dtype;          // 0 for those.
  size_t rank;
  const size_t *shape;               // For inputs of the default shapes: see `open_names`.
  size_t count;                      // Of elements.
  size_t scale_count;                // 0 if unquantized, 1 per tensor, more per channel.
  isobit_quantization quantization;  // Of the tensor or its first channel. Zeros if unquantized.
  bool constant;                     // Stored in the file, or known once shapes are.
  // For each dimension of an input or output: NULL if its size is fixed, and otherwise its name,
  // which may be "". By default an input's dynamic first dimension has the size `batch`, and any
  // other the size that a .tflite file stores, or 1 in ONNX. The array is NULL for other tensors.
  const char *const *open_names;
  // For an input, how to normalise an image for it. NULL for other tensors.
  const isobit_normalization_info *normalization;
  // For an output, the lines of its label file in a .tflite model, or the class names in the
  // `names` entry of an ONNX model's metadata. Or NULL.
  const char *const *labels;
  size_t label_count;
  bool has_open_rank;  // For an input: it takes any shape at all, and is a scalar by default.
  // For an output: whether Sigmoid or Softmax computes it, perhaps followed by operators that only
  // move, convert or average values. Any other score is a logit.
  bool is_probability;
  // For the class ids that TFLite_Detection_PostProcess outputs: the number of classes, excluding
  // the background. Otherwise 0.
  size_t class_count;
} isobit_tensor_info;

// A node of the main graph, or a nested one: a node of a branch or a loop. Only traces and profiles
// report nested nodes. Their tensor indices count within their own subgraph.
typedef struct isobit_layer_info {
  size_t index;         // As in the file. A nested node has that of its main-graph ancestor.
  const char *name;     // The operator, such as "CONV_2D", or a custom operator's own name.
  const char *refusal;  // Why it is unsupported, or NULL.
  size_t input_count, output_count;
  const int32_t *inputs, *outputs;  // Tensor indices, with -1 for an omitted optional input.
  const char *warning;  // Always NULL: a node that might give a wrong result is unsupported.
  // "12" for node 12 of the main graph, and "12/then/3" for node 3 of its subgraph "then". The
  // other subgraphs are "else", "cond" and "body".
  const char *path;
  const struct isobit_layer_info *parent;  // The node that owns its subgraph. NULL unless nested.
} isobit_layer_info;

typedef struct isobit_model_info {
  size_t input_count, output_count, tensor_count, layer_count;
  size_t working_memory;  // Bytes for intermediate tensors, scratch space and state.
  size_t total_memory;    // All that the model holds once loaded. It is enough as `memory_limit`.
  isobit_reference reference;
  isobit_backend backend;  // Never AUTO.
  bool stateful;
  bool supported;         // False only under `allow_unsupported`.
  uint64_t operations;    // In one run: multiply-adds, plus the elements that other nodes visit.
  const char *format;     // "tflite" or "onnx".
  const char *signature;  // The one that was loaded, or "".
  const char *const *signatures;  // All that the file has.
  size_t signature_count;
  // Whether dynamic quantization takes its ranges row by row. False in a model that has none.
  bool batch_invariant;
  // ONNX's metadata_props, in file order. If a key repeats, its last value counts.
  const char *const *metadata_keys, *const *metadata_values;
  size_t metadata_count;
} isobit_model_info;

// Each returns NULL if the model is NULL or has no such item.
ISOBIT_API const isobit_model_info *isobit_model_describe(const isobit_model *model);
ISOBIT_API const isobit_tensor_info *isobit_model_input(const isobit_model *model, size_t index);
ISOBIT_API const isobit_tensor_info *isobit_model_output(const isobit_model *model, size_t index);
ISOBIT_API const isobit_tensor_info *isobit_model_tensor(const isobit_model *model, size_t index);
ISOBIT_API const isobit_layer_info *isobit_model_layer(const isobit_model *model, size_t index);

// Each finds an index by signature name, or else by tensor name.
//
// Errors: ARGUMENT (the message lists the names), NULL.
ISOBIT_API isobit_status isobit_model_find_input(const isobit_model *model, const char *name,
                                                 size_t *index, isobit_error *error);
ISOBIT_API isobit_status isobit_model_find_output(const isobit_model *model, const char *name,
                                                  size_t *index, isobit_error *error);

// `count` elements in row-major order, at any alignment.
typedef struct isobit_input {
  isobit_dtype dtype;
  const void *data;
  size_t count;
} isobit_input;

typedef struct isobit_output {
  isobit_dtype dtype;
  void *data;
  size_t count;
} isobit_output;

// Runs the model's own session, with one buffer for each input and output, in order and of their
// default shapes. Outputs may overlap inputs. Allocates nothing, unless shapes depend on the
// inputs' values. After an error, the outputs and the state are unchanged.
//
// Errors: TYPE, SHAPE (a wrong length or number of buffers), DATA (an index out of range or an
// integer division by zero), UNSUPPORTED (see `allow_unsupported`), NULL.
ISOBIT_API isobit_status isobit_model_run(isobit_model *model, const isobit_input *inputs,
                                          size_t input_count, const isobit_output *outputs,
                                          size_t output_count, isobit_error *error);

// One output of one node. Valid only during the callback.
typedef struct isobit_trace_entry {
  const isobit_layer_info *layer;
  const isobit_tensor_info *tensor;
  const void *data;
  size_t size;     // In bytes.
  uint32_t crc32;  // Of those bytes, as zlib computes it.
  size_t rank;
  const size_t *shape;  // In this run.
  size_t iteration;     // How many times the layer has run earlier in this run. 0 outside loops.
} isobit_trace_entry;

// Callbacks run on the calling thread, and must not run, reset or destroy the model.
typedef void (*isobit_trace_callback)(void *user, const isobit_trace_entry *entry);
typedef void (*isobit_step_callback)(void *user, const isobit_layer_info *layer, bool finished);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_MODEL_H_
