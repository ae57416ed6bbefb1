// Adds a translation's nodes and constants to the graph.
#include <string.h>

#include "core/formats/onnx/import.h"

bool isb_import_check_status(isb_import_context *ctx, isobit_status status) {
  if (ctx->status == ISOBIT_OK) ctx->status = status;
  return ctx->status == ISOBIT_OK;
}

void isb_import_fail(isb_import_context *ctx, isobit_status status, const char *format, ...) {
  if (ctx->status != ISOBIT_OK) return;
  va_list arguments;
  va_start(arguments, format);
  ctx->status = isb_vfail(ctx->reader->error, status, format, arguments);
  va_end(arguments);
}

static isobit_dtype get_output_type(const isb_operator *op, const isb_tensor *first) {
  if (op->output_types == ISB_INDICES) return ISOBIT_INT64;
  const bool is_one_type = op->output_types && !(op->output_types & (op->output_types - 1));
  return is_one_type ? (isobit_dtype)__builtin_ctz(op->output_types) : first->dtype;
}

static isobit_status add_outputs(isb_onnx *reader, isb_node *node, isobit_dtype dtype,
                                 size_t count) {
  isb_tensor **outputs = isb_heap_allocate(&reader->graph->heap, count, sizeof(isb_tensor *));
  REQUIRE_MEMORY(reader->error, outputs);
  for (size_t i = 0; i < count; i++) {
    outputs[i] = i < node->output_count ? node->outputs[i] : isb_onnx_add_tensor(reader, dtype);
    REQUIRE_MEMORY(reader->error, outputs[i]);
    outputs[i]->producer = node;
  }
  node->outputs = outputs;
  node->output_count = count;
  return ISOBIT_OK;
}

static isobit_status add_node(isb_import_context *ctx, const isb_operator *op,
                              isb_tensor *const *inputs, size_t input_count, isb_tensor **output) {
  isb_onnx *reader = ctx->reader;
  REQUIRE(reader->error, inputs[0], "input 0 is missing");
  isb_node *node = isb_graph_add_node(reader->graph);
  REQUIRE_MEMORY(reader->error, node);
  *node = ctx->source_node;
  ISB_TRY(isb_node_start(reader->graph, node, op, input_count));
  memcpy(node->inputs, inputs, input_count * sizeof(isb_tensor *));
  ISB_TRY(add_outputs(reader, node, get_output_type(op, inputs[0]), 1));
  *output = node->outputs[0];
  return ISOBIT_OK;
}

isb_tensor *isb_emit(isb_import_context *ctx, const isb_operator *op, isb_tensor *const *inputs,
                     size_t input_count) {
  isb_tensor *output = &ctx->failed;
  if (ctx->status == ISOBIT_OK) ctx->status = add_node(ctx, op, inputs, input_count, &output);
  return output;
}

void isb_emit_outputs(isb_import_context *ctx, isb_tensor *first, isb_tensor **outputs,
                      size_t count) {
  if (ctx->status == ISOBIT_OK)
    ctx->status = add_outputs(ctx->reader, first->producer, first->dtype, count);
  for (size_t i = 0; i < count; i++)
    outputs[i] = ctx->status == ISOBIT_OK ? first->producer->outputs[i] : &ctx->failed;
}

isb_tensor *isb_with(isb_tensor *output, const char *parameter, double value) {
  if (output->producer) isb_node_set_number(output->producer, parameter, value);
  return output;
}

isb_tensor *isb_with_list(isb_tensor *output, const char *parameter, const isb_list *list) {
  if (output->producer) isb_node_set_list(output->producer, parameter, list);
  return output;
}

isb_tensor *isb_with_type(isb_tensor *output, isobit_dtype dtype) {
  if (!output->producer) return output;
  output->dtype = dtype;
  output->type_name = isobit_dtype_name(dtype);
  return output;
}

isb_tensor *isb_mark_layout_agnostic(isb_tensor *output) {
  if (output->producer) output->producer->takes_any_order = true;
  return output;
}

static isb_tensor *add_zeros(isb_import_context *ctx, isobit_dtype dtype, isb_shape shape) {
  if (ctx->status != ISOBIT_OK) return &ctx->failed;
  isb_tensor *tensor = isb_onnx_add_tensor(ctx->reader, dtype);
  if (tensor) tensor->shape = shape;
  ctx->status =
      tensor ? isb_loader_add_zeros(ctx->reader->loader, tensor) : ctx->reader->error->status;
  return ctx->status == ISOBIT_OK ? tensor : &ctx->failed;
}

isb_tensor *isb_emit_float(isb_import_context *ctx, float value) {
  isb_tensor *tensor = add_zeros(ctx, ISOBIT_FLOAT32, (isb_shape){0});
  if (tensor->constant) *(float *)tensor->constant->data = value;
  return tensor;
}

isb_tensor *isb_emit_float_view(isb_import_context *ctx, const isb_tensor *weights) {
  isb_tensor *floats = isb_emit_float(ctx, 0);
  if (ctx->status != ISOBIT_OK) return floats;
  floats->shape = weights->shape;
  floats->constant = weights->constant;
  return floats;
}

isb_tensor *isb_emit_integer(isb_import_context *ctx, isobit_dtype dtype, int32_t value) {
  if (isb_is_float(dtype)) return isb_emit_cast(ctx, isb_emit_float(ctx, (float)value), dtype);
  isb_tensor *tensor = add_zeros(ctx, dtype, (isb_shape){0});
  if (tensor->constant) isb_store_integer(tensor->constant->data, dtype, 0, value);
  return tensor;
}

isb_tensor *isb_emit_integers(isb_import_context *ctx, const isb_list *list) {
  isb_tensor *tensor = add_zeros(ctx, ISOBIT_INT64, (isb_shape){1, {list->count}});
  for (size_t i = 0; tensor->constant && i < list->count; i++)
    ((int64_t *)tensor->constant->data)[i] = list->items[i];
  return tensor;
}
