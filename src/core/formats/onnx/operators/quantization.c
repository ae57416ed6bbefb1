// QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear.
#include "core/formats/onnx/operators/quantization.h"

#include "core/formats/onnx/operators/blockwise.h"

extern const isb_operator isb_op_dequantize_by, isb_op_measure_range, isb_op_mul,
    isb_op_quantize_by, isb_op_sub, isb_op_zeros_like;

// Emits a conversion whose scale and zero point broadcast along `axis`.
static isb_tensor *emit_conversion(isb_import_context *ctx, const isb_operator *op,
                                   isb_quantized_tensor operand, int32_t axis) {
  if (!operand.values || !operand.scale) {
    FAIL_INVALID("the input or its scale is missing");
    return &ctx->failed;
  }
  isb_tensor *x = operand.values, *scale = isb_emit_along(ctx, operand.scale, x, axis);
  isb_tensor *zero_point =
      operand.zero_point
          ? isb_emit_along(ctx, isb_emit_cast(ctx, operand.zero_point, ISOBIT_INT32), x, axis)
          : isb_emit_cast(ctx, EMIT(zeros_like, scale), ISOBIT_INT32);
  if (x->dtype != ISOBIT_INT32 || op != &isb_op_dequantize_by)
    return EMIT_OP(op, x, scale, zero_point);
  return EMIT(mul, isb_emit_cast(ctx, EMIT(sub, x, zero_point), ISOBIT_FLOAT32), scale);
}

isb_tensor *isb_emit_dequantized(isb_import_context *ctx, isb_quantized_tensor operand,
                                 int32_t axis) {
  if (operand.values && operand.zero_point && operand.zero_point->dtype != operand.values->dtype)
    FAIL_INVALID("the zero point has type %s, but must have the input's type %s",
                 operand.zero_point->type_name, operand.values->type_name);
  return emit_conversion(ctx, &isb_op_dequantize_by, operand, axis);
}

isb_tensor *isb_emit_quantized(isb_import_context *ctx, isb_tensor *x, isb_tensor *scale,
                               isb_tensor *zero_point, isobit_dtype dtype, int32_t axis) {
  return isb_with_type(
      emit_conversion(ctx, &isb_op_quantize_by, (isb_quantized_tensor){x, scale, zero_point}, axis),
      zero_point ? zero_point->dtype : dtype);
}

static void translate_quantize(isb_import_context *ctx) {
  const int32_t block_size = isb_get_int_attribute(ctx, "block_size", 0);
  if (block_size)
    FAIL_UNSUPPORTED("`block_size` is %d, but must be 0; only DequantizeLinear may be blockwise",
                     block_size);
  const isobit_dtype dtype = isb_get_type_attribute(ctx, "output_dtype");
  isb_attribute(ctx, "saturate");
  const int32_t precision = isb_get_int_attribute(ctx, "precision", 0);
  if (precision > ISB_ONNX_FLOAT32)
    FAIL_UNSUPPORTED("`precision` is %d, but only 1 (float32) is supported", precision);
  ctx->results[0] =
      isb_emit_quantized(ctx, ctx->inputs[0], ctx->inputs[1], ctx->inputs[2],
                         dtype ? dtype : ISOBIT_UINT8, isb_get_int_attribute(ctx, "axis", 1));
}

static void translate_dequantize(isb_import_context *ctx) {
  const isobit_dtype dtype = isb_get_type_attribute(ctx, "output_dtype");
  const int32_t axis = isb_get_int_attribute(ctx, "axis", 1),
                block_size = isb_get_int_attribute(ctx, "block_size", 0);
  isb_tensor *y = block_size != 0 || ctx->inputs[0]->packed_bytes
                      ? isb_emit_block_dequantize(ctx, axis, block_size)
                      : isb_emit_dequantized(ctx, get_quantized_input(ctx, 0), axis);
  const bool is_float16 = (dtype ? dtype : ctx->source_inputs[1]->dtype) == ISOBIT_FLOAT16;
  ctx->results[0] = is_float16 ? isb_emit_cast(ctx, y, ISOBIT_FLOAT16) : y;
}

static void translate_dynamic_quantize(isb_import_context *ctx) {
  isb_tensor **range = ctx->results + 1;
  isb_emit_outputs(ctx, EMIT(measure_range, ctx->inputs[0]), range, 2);
  ctx->results[0] = isb_emit_quantized(ctx, ctx->inputs[0], range[0],
                                       isb_with_type(range[1], ISOBIT_UINT8), 0, 0);
}

const isb_translation isb_onnx_quantization[] = {
    {"DequantizeLinear", translate_dequantize, 2, 3, 0, NULL},
    {"DynamicQuantizeLinear", translate_dynamic_quantize, 1, 1, 0, NULL},
    {"QuantizeLinear", translate_quantize, 2, 3, 0, NULL},
    {0}};
