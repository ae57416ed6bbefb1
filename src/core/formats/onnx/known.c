// Static values, shapes and ranks, found at import by inspecting a few upstream nodes.
#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_add, isb_op_cast, isb_op_dequantize_by, isb_op_div,
    isb_op_identity, isb_op_measure_range, isb_op_mul, isb_op_permute, isb_op_quantize_by,
    isb_op_reshape, isb_op_sub;

// The maximum number of upstream nodes to inspect.
enum { MAX_DEPTH = 8 };

bool isb_get_constant_float(isb_import_context *ctx, const isb_tensor *tensor, float *value) {
  if (tensor->dtype != ISOBIT_FLOAT32 || !tensor->constant || tensor->shape.rank > 0) return false;
  isb_constant_read(ctx->reader->loader, tensor->constant, 0, value, sizeof *value);
  return true;
}

bool isb_get_constant_integer(isb_import_context *ctx, const isb_tensor *tensor, int64_t *value) {
  if (!isb_is_type(tensor->dtype, ISB_INDICES) || !tensor->constant ||
      isb_shape_count(&tensor->shape) != 1)
    return false;
  union {
    int32_t int32;
    int64_t int64;
  } stored;
  isb_constant_read(ctx->reader->loader, tensor->constant, 0, &stored, tensor->constant->size);
  *value = tensor->dtype == ISOBIT_INT32 ? stored.int32 : stored.int64;
  return true;
}

static bool keeps_shape(const isb_operator *op) {
  return op == &isb_op_identity || op == &isb_op_cast || op == &isb_op_quantize_by ||
         op == &isb_op_dequantize_by;
}

// Returns the constant, graph input or scalar whose shape `tensor` inherits, or NULL.
static const isb_tensor *find_shape_source(const isb_tensor *tensor) {
  static const isb_tensor scalar = {0};
  for (int depth = 0; tensor->producer; depth++) {
    const isb_operator *op = tensor->producer->op;
    if (op == &isb_op_measure_range) return &scalar;
    if (depth == MAX_DEPTH || !keeps_shape(op)) return NULL;
    tensor = tensor->producer->inputs[0];
  }
  return tensor->has_dynamic_rank ? NULL : tensor;
}

const isb_shape *isb_get_static_shape(const isb_tensor *tensor) {
  const isb_tensor *source = find_shape_source(tensor);
  // The rank of a graph input has not been checked against ISB_MAX_RANK yet.
  return source && !source->dynamic_dim_names && source->shape.rank <= ISB_MAX_RANK ? &source->shape
                                                                                    : NULL;
}

// Returns SIZE_MAX if the rank is unknown.
static size_t infer_rank(const isb_tensor *tensor, int depth) {
  const isb_tensor *source = find_shape_source(tensor);
  if (source) return source->shape.rank;
  const isb_node *node = tensor->producer;
  if (!node || !node->op || node->input_count == 0 || !node->inputs[0] || depth == MAX_DEPTH)
    return SIZE_MAX;
  const isb_operator *op = node->op;
  if (keeps_shape(op) || op == &isb_op_permute) return infer_rank(node->inputs[0], depth + 1);
  const bool broadcasts =
      op == &isb_op_add || op == &isb_op_sub || op == &isb_op_mul || op == &isb_op_div;
  if (broadcasts && node->inputs[1])
    return size_max(infer_rank(node->inputs[0], depth + 1), infer_rank(node->inputs[1], depth + 1));
  const isb_shape *sizes =
      op == &isb_op_reshape && node->inputs[1] ? isb_get_static_shape(node->inputs[1]) : NULL;
  return sizes && sizes->rank == 1 ? sizes->dims[0] : SIZE_MAX;
}

size_t isb_get_static_rank(const isb_tensor *tensor, size_t fallback) {
  const size_t rank = infer_rank(tensor, 0);
  return rank <= ISB_MAX_RANK ? rank : fallback;
}
