// The API for translations. An import context is one ONNX node, and its translation emits the
// internal nodes that compute it:
//
//   static void translate_softsign(isb_import_context *ctx) {
//     isb_tensor *x = ctx->inputs[0];
//     ctx->results[0] = EMIT(div, x, EMIT(add, isb_emit_float(ctx, 1), EMIT(abs, x)));
//   }
//
// No emit function returns NULL. The context keeps the first failure and later calls do nothing, so
// a translation needs no checks. An attribute that it does not read makes the node unsupported.
#ifndef ISB_CORE_FORMATS_ONNX_IMPORT_H_
#define ISB_CORE_FORMATS_ONNX_IMPORT_H_

#include "core/formats/onnx/reader.h"
#include "isobit/functions.h"

// `inputs` and `results` have at least ISB_IMPORT_MIN_CAPACITY entries, whatever the node lists.
enum { ISB_IMPORT_MIN_CAPACITY = 9, ISB_MAX_ATTRIBUTES = 16, ISB_ANY_COUNT = UINT8_MAX };

typedef struct isb_import_context isb_import_context;

// One ONNX operator.
typedef struct isb_translation {
  const char *name;
  void (*translate)(isb_import_context *ctx);
  uint8_t min_inputs, max_inputs;  // None of the first `min_inputs` may be omitted.
  uint8_t variant;  // `variant` and `op` distinguish operators that share `translate`.
  const isb_operator *op;
} isb_translation;

// Each list is defined in a file under operators/, and ends with a zeroed entry.
extern const isb_translation isb_onnx_activations[], isb_onnx_arithmetic[], isb_onnx_attention[],
    isb_onnx_control[], isb_onnx_einsum[], isb_onnx_grids[], isb_onnx_images[], isb_onnx_indexing[],
    isb_onnx_microsoft[], isb_onnx_microsoft_attention[], isb_onnx_normalizations[],
    isb_onnx_matmul[], isb_onnx_quantization[], isb_onnx_recurrent[], isb_onnx_reductions[],
    isb_onnx_shapes[], isb_onnx_spectra[];

// Returns the translation of a standard operator, or NULL.
const isb_translation *isb_find_translation(const char *name);

struct isb_import_context {
  isb_onnx *reader;
  isb_onnx_graph *graph;
  const isb_translation *translation;
  int32_t opset;
  bool guesses_types;  // Input types are placeholders, so a failure must not depend on them.
  size_t input_count, output_count;
  isb_tensor **inputs;         // NULL for an omitted input.
  isb_tensor **source_inputs;  // The same, before float16 ones were widened.
  isb_tensor **results;        // Set by the translation. An output that stays NULL is unsupported.

  isobit_status status;
  isb_node source_node;  // The template for each emitted node.
  isb_tensor failed;     // What emit functions return after a failure.
  size_t attribute_count;
  struct isb_attribute {
    isb_message name, message;
    bool is_read;
  } attributes[ISB_MAX_ATTRIBUTES];
};

// Records `status`, whose message is in the reader's error. Returns true if nothing has failed.
bool isb_import_check_status(isb_import_context *ctx, isobit_status status);
// Records a failure with a formatted message, unless the context already has one.
void isb_import_fail(isb_import_context *ctx, isobit_status status, const char *format, ...)
    ISB_PRINTF_LIKE(3);
// For a node that is valid but unsupported, and for an invalid node.
#define FAIL_UNSUPPORTED(...) isb_import_fail(ctx, ISOBIT_ERROR_UNSUPPORTED, __VA_ARGS__)
#define FAIL_INVALID(...) isb_import_fail(ctx, ISOBIT_ERROR_SHAPE, __VA_ARGS__)

// attributes.c

isobit_status isb_list_attributes(isb_import_context *ctx, isb_message node);
// Fails as unsupported if the translation did not read an attribute.
void isb_check_attributes(isb_import_context *ctx);

// Returns the AttributeProto, or an absent message, and marks it as read. Also used to ignore one.
isb_message isb_attribute(isb_import_context *ctx, const char *name);
// Saturates to int32.
int32_t isb_get_int_attribute(isb_import_context *ctx, const char *name, int32_t fallback);
float isb_get_float_attribute(isb_import_context *ctx, const char *name, float fallback);
isb_message isb_get_graph_attribute(isb_import_context *ctx, const char *name);
// Returns 0 if the attribute is absent. An unsupported type makes the node unsupported.
isobit_dtype isb_get_type_attribute(isb_import_context *ctx, const char *name);
isb_message isb_get_string_attribute(isb_import_context *ctx, const char *name);
// The index of a string in `choices`, which ends with NULL and starts with the default.
int32_t isb_get_enum_attribute(isb_import_context *ctx, const char *name,
                               const char *const *choices);
#define CHOICE(name, ...) \
  isb_get_enum_attribute(ctx, name, (const char *const[]){__VA_ARGS__, NULL})
// Returns true if string i of the list equals defaults[i % count], for every i.
bool isb_has_default_strings(isb_import_context *ctx, const char *name, const char *const *defaults,
                             size_t count);
// An absent list is empty.
isb_list isb_get_ints_attribute(isb_import_context *ctx, const char *name);
// A numeric attribute of any type as a constant, or NULL if it is absent.
isb_tensor *isb_get_tensor_attribute(isb_import_context *ctx, const char *name);
// A float as a constant.
isb_tensor *isb_emit_float_attribute(isb_import_context *ctx, const char *name, float fallback);
// Returns input `index`, or the attribute `name` that older opsets have in its place, or NULL.
isb_tensor *isb_get_input_or_attribute(isb_import_context *ctx, size_t index, const char *name);

// emit.c

// Adds a node and returns its first output. Its type is the operator's only output type, int64 for
// indices, or otherwise the first input's type.
isb_tensor *isb_emit(isb_import_context *ctx, const isb_operator *op, isb_tensor *const *inputs,
                     size_t input_count);
#define EMIT_OP(op, ...)                           \
  isb_emit(ctx, op, (isb_tensor *[]){__VA_ARGS__}, \
           sizeof((isb_tensor *[]){__VA_ARGS__}) / sizeof(isb_tensor *))
#define EMIT(name, ...) EMIT_OP(&isb_op_##name, __VA_ARGS__)
// Extends the producer of `first` to `count` outputs of the same type, and stores them in
// `outputs`.
void isb_emit_outputs(isb_import_context *ctx, isb_tensor *first, isb_tensor **outputs,
                      size_t count);

// Each sets a parameter of the node that produces `output`, or its type, and returns `output`.
isb_tensor *isb_with(isb_tensor *output, const char *parameter, double value);
isb_tensor *isb_with_list(isb_tensor *output, const char *parameter, const isb_list *list);
isb_tensor *isb_with_type(isb_tensor *output, isobit_dtype dtype);
// Marks a node as layout-agnostic: it resolves axes with isb_step_axis and preserves the axes.
isb_tensor *isb_mark_layout_agnostic(isb_tensor *output);

// Constants: scalars, and a vector of int64.
isb_tensor *isb_emit_float(isb_import_context *ctx, float value);
isb_tensor *isb_emit_integer(isb_import_context *ctx, isobit_dtype dtype, int32_t value);
isb_tensor *isb_emit_integers(isb_import_context *ctx, const isb_list *list);
#define INTEGERS(...) \
  isb_emit_integers(  \
      ctx, &(isb_list){sizeof((int32_t[]){__VA_ARGS__}) / sizeof(int32_t), {__VA_ARGS__}})
// A float32 constant that shares the values of float64 weights.
isb_tensor *isb_emit_float_view(isb_import_context *ctx, const isb_tensor *weights);

// float16.c

// Runs the translation on float32 forms of its float16 inputs, and rounds its results to float16.
void isb_translate_in_float32(isb_import_context *ctx);

// known.c

// Returns true, and sets `value`, if `tensor` is a constant float32 scalar.
bool isb_get_constant_float(isb_import_context *ctx, const isb_tensor *tensor, float *value);
// The same for an int32 or int64 constant of one element.
bool isb_get_constant_integer(isb_import_context *ctx, const isb_tensor *tensor, int64_t *value);
// Returns the static shape, or NULL if it is dynamic or cannot be found without shape inference.
const isb_shape *isb_get_static_shape(const isb_tensor *tensor);
size_t isb_get_static_rank(const isb_tensor *tensor, size_t fallback);

// operators/common.c

// Emits `translation->op` with the same inputs.
void isb_translate_directly(isb_import_context *ctx);
isb_tensor *isb_emit_cast(isb_import_context *ctx, isb_tensor *x, isobit_dtype dtype);
// Casts 8-bit integers to int32, for operators that would treat them as quantized values.
isb_tensor *isb_emit_widened(isb_import_context *ctx, isb_tensor *x);
// One of the library's functions, in its exact mode.
isb_tensor *isb_emit_function(isb_import_context *ctx, isobit_function function, isb_tensor *x);
isb_tensor *isb_emit_clamp(isb_import_context *ctx, isb_tensor *x, float min, float max);
// Reshapes a vector or a scalar to broadcast along one axis of `like`.
isb_tensor *isb_emit_along(isb_import_context *ctx, isb_tensor *vector, isb_tensor *like,
                           int32_t axis);
// Reduces `axes`, or axes [first_axis, rank) if that is NULL or empty, and keeps them with size 1.
isb_tensor *isb_emit_reduction(isb_import_context *ctx, const isb_operator *op, isb_tensor *x,
                               isb_tensor *axes, int32_t first_axis);
// Element `index` along the first axis, or NULL if `x` is NULL.
isb_tensor *isb_emit_gather_index(isb_import_context *ctx, isb_tensor *x, int32_t index);
// Exchanges an axis with the last one, which is its own inverse.
isb_tensor *isb_emit_swap_with_last(isb_import_context *ctx, isb_tensor *x, int32_t axis);
// Flattens axes [axis, rank) into one.
isb_tensor *isb_emit_flatten_from(isb_import_context *ctx, isb_tensor *x, int32_t axis);
// Ones in the shape of `like`.
isb_tensor *isb_emit_ones(isb_import_context *ctx, isb_tensor *like, isobit_dtype dtype);
isb_tensor *isb_emit_permutation(isb_import_context *ctx, isb_tensor *x, const isb_list *order);

// Returns true if input `index` may have an unsupported type, such as float64: it is a
// constant that the translation reads as float32 or ignores.
bool isb_accepts_any_type(isb_import_context *ctx, size_t index);

// operators/normalizations.c

void isb_translate_layer_normalization(isb_import_context *ctx, float default_epsilon);
void isb_translate_rms_normalization(isb_import_context *ctx, float default_epsilon);

#endif  // ISB_CORE_FORMATS_ONNX_IMPORT_H_
