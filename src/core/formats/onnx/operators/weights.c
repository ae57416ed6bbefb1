#include "core/formats/onnx/operators/weights.h"

#include "core/operators/shape/transpose.h"

extern const isb_operator isb_op_cast, isb_op_dequantize_by;

isb_tensor *isb_skip_transpose(isb_tensor *tensor, bool *is_transposed) {
  const isb_node *node = tensor->producer;
  if (!node || node->op != &isb_op_permute) return tensor;
  const isb_list *order = &((const isb_permutation *)node->parameters)->order;
  if (order->count != 0 && (order->count != 2 || order->items[0] != 1 || order->items[1] != 0))
    return tensor;
  *is_transposed = !*is_transposed;
  return node->inputs[0];
}

// Returns true, and sets `found`, if the node has a constant per-tensor scale and zero point.
static bool read_quantization(isb_import_context *ctx, const isb_node *node,
                              isobit_quantization *found) {
  const isb_node *cast = node->inputs[2]->producer;
  const isb_tensor *zero_point = cast && cast->op == &isb_op_cast ? cast->inputs[0] : NULL;
  if (!zero_point || !zero_point->constant || zero_point->constant->size != 1 ||
      !isb_get_constant_float(ctx, node->inputs[1], &found->scale))
    return false;
  uint8_t stored;
  isb_constant_read(ctx->reader->loader, zero_point->constant, 0, &stored, 1);
  found->zero_point = (int32_t)isb_load_integer(&stored, zero_point->dtype, 0);
  return __builtin_isfinite(found->scale);
}

isb_tensor *isb_find_weights(isb_import_context *ctx, isb_tensor *weights, bool *is_transposed) {
  bool transposed = *is_transposed;
  isb_tensor *source = isb_skip_transpose(weights, &transposed);
  const isb_node *node = source->producer;
  const bool is_quantized = node && node->op == &isb_op_dequantize_by;
  if (is_quantized) source = isb_skip_transpose(node->inputs[0], &transposed);
  if (!source->constant || source->shape.rank != 2) return weights;
  if (is_quantized) {
    isobit_quantization quantization;
    if (source->constant->storage != ISB_STORED_AS_IS ||
        !read_quantization(ctx, node, &quantization))
      return weights;
    isb_tensor *floats = isb_emit_float(ctx, 0);
    if (ctx->status == ISOBIT_OK)
      isb_import_check_status(
          ctx, isb_loader_add_converted(ctx->reader->loader, source, quantization, floats));
    source = floats;
  }
  *is_transposed = transposed;
  return source;
}
