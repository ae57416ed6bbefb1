// Quantized tensors, as the translations of matmuls and convolutions share them.
#ifndef ISB_CORE_FORMATS_ONNX_OPERATORS_QUANTIZATION_H_
#define ISB_CORE_FORMATS_ONNX_OPERATORS_QUANTIZATION_H_

#include "core/formats/onnx/import.h"

// In the order of an ONNX node's inputs. A NULL `zero_point` means 0.
typedef struct isb_quantized_tensor {
  isb_tensor *values, *scale, *zero_point;
} isb_quantized_tensor;

static inline isb_quantized_tensor get_quantized_input(const isb_import_context *ctx,
                                                       size_t index) {
  return (isb_quantized_tensor){ctx->inputs[index], ctx->inputs[index + 1], ctx->inputs[index + 2]};
}

// MatMulInteger and ConvInteger list both operands, and then both zero points.
static inline isb_quantized_tensor get_integer_input(const isb_import_context *ctx, size_t index) {
  return (isb_quantized_tensor){ctx->inputs[index], NULL, ctx->inputs[index + 2]};
}

// `axis` applies only to per-channel scales.
isb_tensor *isb_emit_dequantized(isb_import_context *ctx, isb_quantized_tensor operand,
                                 int32_t axis);
// `dtype` is the output type if `zero_point` is NULL.
isb_tensor *isb_emit_quantized(isb_import_context *ctx, isb_tensor *x, isb_tensor *scale,
                               isb_tensor *zero_point, isobit_dtype dtype, int32_t axis);

// matmul.c

enum { ISB_PER_TENSOR = INT32_MIN };
// Returns true, and sets `found`, if `floats` is a DequantizeLinear with one scale, or with one per
// index of `axis` unless that is ISB_PER_TENSOR. What is unknown at import is assumed, and checked
// by shape inference: that the rank is the lowest that fits `min_rank` and the scales' axis, and
// that there is only one scale along any other axis.
bool isb_match_dequantize(isb_import_context *ctx, const isb_tensor *floats, int32_t axis,
                          size_t min_rank, isb_quantized_tensor *found);
// Returns `vector`, which may be NULL, after isb_check_channel_vector: at import if the shapes are
// known, and otherwise in shape inference.
isb_tensor *isb_emit_channel_check(isb_import_context *ctx, isb_tensor *vector, isb_tensor *weights,
                                   int32_t axis);
// The same for the scale and zero point of `weights`.
isb_quantized_tensor isb_check_weights(isb_import_context *ctx, isb_quantized_tensor weights,
                                       int32_t axis);
// Emits INTEGER_MATMUL or INTEGER_CONV.
isb_tensor *isb_emit_integer_linear(isb_import_context *ctx, const isb_operator *op,
                                    isb_quantized_tensor a, isb_quantized_tensor b);
// (a - a.zero_point) @ (b - b.zero_point), in int32.
isb_tensor *isb_emit_integer_matmul(isb_import_context *ctx, isb_quantized_tensor a,
                                    isb_quantized_tensor b, bool transposes_a, bool transposes_b);
// a.scale * b.scale, where b.scale may be per output channel.
isb_tensor *isb_emit_accumulator_scale(isb_import_context *ctx, isb_quantized_tensor a,
                                       isb_quantized_tensor b);
// f32(accumulators) * scale.
isb_tensor *isb_emit_scaled(isb_import_context *ctx, isb_tensor *accumulators, isb_tensor *scale);
// Requantizes `accumulators`, whose scale is `scale`, with the scale and zero point that are the
// node's inputs from `output_scale_index` on. `bias` may be NULL.
isb_tensor *isb_emit_requantized(isb_import_context *ctx, isb_tensor *accumulators,
                                 isb_tensor *bias, isb_tensor *scale, size_t output_scale_index);

// conv.c

void isb_translate_conv(isb_import_context *ctx);
void isb_translate_conv_integer(isb_import_context *ctx);
void isb_translate_qlinear_conv(isb_import_context *ctx);
void isb_translate_conv_transpose(isb_import_context *ctx);

#endif  // ISB_CORE_FORMATS_ONNX_OPERATORS_QUANTIZATION_H_
