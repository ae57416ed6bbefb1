// Conv, ConvTranspose and the quantized convolutions. The bias and requantization are applied in
// NHWC, before the result is transposed back.
#include "core/formats/onnx/operators/images.h"
#include "core/formats/onnx/operators/quantization.h"
#include "core/operators/nn/window.h"

extern const isb_operator isb_op_add, isb_op_expand_dims, isb_op_integer_conv, isb_op_planar_conv,
    isb_op_spread_conv;

enum { INPUT, WEIGHTS, BIAS };

// `kernel_shape` is redundant, but must agree with the weights.
static size_t get_checked_rank(isb_import_context *ctx, const isb_tensor *weights) {
  const isb_list kernel = isb_get_ints_attribute(ctx, "kernel_shape");
  const isb_shape *shape = isb_get_static_shape(weights);
  for (size_t i = 0; shape && i < kernel.count; i++) {
    if (isb_dim_from_end(shape, kernel.count - i) != (size_t)kernel.items[i])
      FAIL_INVALID("kernel_shape[%zu] is %d, but the weights have shape %s", i, kernel.items[i],
                   isb_format_shape(shape).text);
  }
  return isb_get_spatial_rank(ctx, weights);
}

static isb_tensor *with_conv_attributes(isb_import_context *ctx, isb_tensor *nhwc, size_t rank) {
  isb_with(nhwc, "oversized_kernel", ISB_OVERSIZED_IS_ERROR);
  return isb_with(isb_with_window(ctx, nhwc, rank), "groups",
                  isb_get_int_attribute(ctx, "group", 1));
}

static isb_tensor *emit_integer_conv(isb_import_context *ctx, isb_quantized_tensor x,
                                     isb_quantized_tensor weights, size_t rank) {
  x.values = isb_emit_to_nhwc(ctx, x.values, rank);
  return with_conv_attributes(ctx, isb_emit_integer_linear(ctx, &isb_op_integer_conv, x, weights),
                              rank);
}

// The count is checked because Add would broadcast one output channel to several biases.
static isb_tensor *add_bias(isb_import_context *ctx, isb_tensor *nhwc, size_t channel_axis,
                            size_t groups) {
  isb_tensor *bias = ctx->inputs[BIAS];
  if (!bias) return nhwc;
  const isb_shape *biases = isb_get_static_shape(bias),
                  *weights = isb_get_static_shape(ctx->inputs[WEIGHTS]);
  if (biases && weights &&
      (biases->rank != 1 || biases->dims[0] != weights->dims[channel_axis] * groups))
    FAIL_INVALID("the bias has shape %s, but there must be one bias for each output channel (%zu)",
                 isb_format_shape(biases).text, weights->dims[channel_axis] * groups);
  return EMIT(add, nhwc, bias);
}

void isb_translate_conv(isb_import_context *ctx) {
  isb_tensor *const *inputs = ctx->inputs, *y;
  const size_t rank = get_checked_rank(ctx, inputs[WEIGHTS]);
  isb_quantized_tensor x, weights;
  if (isb_match_dequantize(ctx, inputs[INPUT], ISB_PER_TENSOR, 0, &x) &&
      isb_match_dequantize(ctx, inputs[WEIGHTS], 0, rank + 2, &weights)) {
    isb_tensor *scale = isb_emit_accumulator_scale(ctx, x, weights);
    // As in MatMul, the sums are exact at any size.
    isb_tensor *sums = isb_with_type(emit_integer_conv(ctx, x, weights, rank), ISOBIT_FLOAT32);
    y = add_bias(ctx, isb_emit_scaled(ctx, sums, scale), 0, 1);
  } else {
    y = with_conv_attributes(ctx,
                             EMIT(planar_conv, isb_emit_to_nhwc(ctx, inputs[INPUT], rank),
                                  inputs[WEIGHTS], inputs[BIAS]),
                             rank);
  }
  ctx->results[0] = isb_emit_to_nchw(ctx, y, rank);
}

void isb_translate_conv_integer(isb_import_context *ctx) {
  const size_t rank = get_checked_rank(ctx, ctx->inputs[WEIGHTS]);
  const isb_quantized_tensor weights = isb_check_weights(ctx, get_integer_input(ctx, WEIGHTS), 0);
  ctx->results[0] = isb_emit_to_nchw(
      ctx, emit_integer_conv(ctx, get_integer_input(ctx, INPUT), weights, rank), rank);
}

void isb_translate_qlinear_conv(isb_import_context *ctx) {
  enum { QUANTIZED_WEIGHTS = 3, OUTPUT_SCALE = 6, QUANTIZED_BIAS = 8 };
  const isb_quantized_tensor x = get_quantized_input(ctx, INPUT),
                             weights = isb_check_weights(
                                 ctx, get_quantized_input(ctx, QUANTIZED_WEIGHTS), 0);
  isb_tensor *bias = isb_emit_channel_check(ctx, ctx->inputs[QUANTIZED_BIAS], weights.values, 0);
  const size_t rank = get_checked_rank(ctx, weights.values);
  isb_tensor *scale = isb_emit_accumulator_scale(ctx, x, weights);
  isb_tensor *y = isb_emit_requantized(ctx, emit_integer_conv(ctx, x, weights, rank), bias, scale,
                                       OUTPUT_SCALE);
  ctx->results[0] = isb_emit_to_nchw(ctx, y, rank);
}

void isb_translate_conv_transpose(isb_import_context *ctx) {
  isb_tensor *weights = ctx->inputs[WEIGHTS];
  const size_t rank = get_checked_rank(ctx, weights);
  if (rank == 1) weights = EMIT(expand_dims, weights, INTEGERS(2));
  weights = isb_emit_permutation(ctx, weights, &(isb_list){4, {1, 2, 3, 0}});
  isb_tensor *y = with_conv_attributes(
      ctx, EMIT(spread_conv, isb_emit_to_nhwc(ctx, ctx->inputs[INPUT], rank), weights), rank);
  isb_with_pair(ctx, y, rank, "output_padding", "extra_y", "extra_x");
  isb_with_pair(ctx, y, rank, "output_shape", "output_y", "output_x");
  y = add_bias(ctx, y, 1, (size_t)isb_get_int_attribute(ctx, "group", 1));
  ctx->results[0] = isb_emit_to_nchw(ctx, y, rank);
}
