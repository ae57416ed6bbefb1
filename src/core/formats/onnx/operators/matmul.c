// MatMul, Gemm and their quantized forms, which all start from exact integer accumulators.
#include "core/formats/onnx/operators/blockwise.h"
#include "core/formats/onnx/operators/quantization.h"
#include "core/formats/onnx/operators/weights.h"
#include "core/operators/nn/channel_vector.h"

extern const isb_operator isb_op_add, isb_op_along, isb_op_batch_matmul, isb_op_broadcast,
    isb_op_dequantize_by, isb_op_div, isb_op_integer_matmul, isb_op_mul, isb_op_reshape,
    isb_op_shape;

enum { INPUT, WEIGHTS, BIAS };

// Makes shape inference fail unless `scale` has one element or rank `rank`.
static isb_tensor *require_rank(isb_import_context *ctx, isb_tensor *scale, size_t rank) {
  isb_list unchanged = {size_min(rank, ISB_MAX_RANK), {0, 1, 2, 3, 4, 5, 6, 7}};
  return isb_with(isb_emit_permutation(ctx, scale, &unchanged), "broadcasts", true);
}

bool isb_match_dequantize(isb_import_context *ctx, const isb_tensor *floats, int32_t axis,
                          size_t min_rank, isb_quantized_tensor *found) {
  const isb_node *node = floats->producer;
  if (!node || node->op != &isb_op_dequantize_by) return false;
  *found = (isb_quantized_tensor){node->inputs[0], node->inputs[1], node->inputs[2]};
  const isb_node *along = found->scale->producer;
  if (!along || along->op != &isb_op_along) return true;
  const int32_t scale_axis = (int32_t)isb_node_number(along, "axis", 0);
  const size_t assumed = scale_axis > 0
                             ? size_max(min_rank, size_min((size_t)scale_axis + 1, ISB_MAX_RANK))
                             : min_rank;
  const int32_t rank = (int32_t)isb_get_static_rank(found->values, assumed);
  if (axis != ISB_PER_TENSOR && rank >= 2 &&
      (scale_axis < 0 ? scale_axis + rank : scale_axis) == (axis < 0 ? axis + rank : axis)) {
    if (scale_axis != axis && !isb_get_static_rank(found->values, 0))
      found->scale = require_rank(ctx, found->scale, assumed);
    return true;
  }
  if (isb_get_static_shape(along->inputs[0])) return false;
  if (axis != ISB_PER_TENSOR) found->scale = EMIT(reshape, found->scale);
  return true;
}

isb_tensor *isb_emit_channel_check(isb_import_context *ctx, isb_tensor *vector, isb_tensor *weights,
                                   int32_t axis) {
  if (!vector || ctx->status != ISOBIT_OK) return vector;
  const isb_shape *shape = isb_get_static_shape(vector),
                  *weights_shape = isb_get_static_shape(weights);
  if (shape && isb_shape_count(shape) == 1) return vector;
  if (!shape || !weights_shape)
    return isb_with(EMIT(channel_vector, vector, weights), "axis", axis);
  isb_import_check_status(ctx,
                          isb_check_channel_vector(shape, weights_shape, axis, ctx->reader->error));
  return vector;
}

isb_quantized_tensor isb_check_weights(isb_import_context *ctx, isb_quantized_tensor weights,
                                       int32_t axis) {
  weights.scale = isb_emit_channel_check(ctx, weights.scale, weights.values, axis);
  weights.zero_point = isb_emit_channel_check(ctx, weights.zero_point, weights.values, axis);
  return weights;
}

static isb_tensor *emit_zero_point(isb_import_context *ctx, isb_quantized_tensor x) {
  if (!x.zero_point) return isb_emit_integer(ctx, ISOBIT_INT32, 0);
  if (x.zero_point->dtype != ISOBIT_INT32 && x.zero_point->dtype != x.values->dtype)
    FAIL_INVALID("a zero point has type %s, but must have its tensor's type %s",
                 x.zero_point->type_name, x.values->type_name);
  return isb_emit_cast(ctx, x.zero_point, ISOBIT_INT32);
}

isb_tensor *isb_emit_integer_linear(isb_import_context *ctx, const isb_operator *op,
                                    isb_quantized_tensor a, isb_quantized_tensor b) {
  isb_tensor *zero_point = emit_zero_point(ctx, a);
  return isb_with_type(EMIT_OP(op, a.values, b.values, NULL, zero_point, emit_zero_point(ctx, b)),
                       ISOBIT_INT32);
}

static isb_tensor *emit_scalar(isb_import_context *ctx, isb_tensor *scale) {
  const isb_shape *shape = isb_get_static_shape(scale);
  if (shape && shape->rank == 0) return scale;
  if (shape && isb_shape_count(shape) != 1)
    FAIL_UNSUPPORTED(
        "the input or output scale has shape %s, but only the weights may have several scales",
        isb_format_shape(shape).text);
  return EMIT(reshape, scale);
}

isb_tensor *isb_emit_accumulator_scale(isb_import_context *ctx, isb_quantized_tensor a,
                                       isb_quantized_tensor b) {
  const isb_shape *shape = isb_get_static_shape(b.scale);
  isb_tensor *scale = emit_scalar(ctx, a.scale);
  return EMIT(mul, scale,
              shape && shape->rank <= 1 && isb_shape_count(shape) == 1
                  ? emit_scalar(ctx, b.scale)
                  : EMIT(reshape, b.scale, INTEGERS(-1)));
}

isb_tensor *isb_emit_scaled(isb_import_context *ctx, isb_tensor *accumulators, isb_tensor *scale) {
  return EMIT(mul, isb_emit_cast(ctx, accumulators, ISOBIT_FLOAT32), scale);
}

isb_tensor *isb_emit_requantized(isb_import_context *ctx, isb_tensor *accumulators,
                                 isb_tensor *bias, isb_tensor *scale, size_t output_scale_index) {
  isb_tensor *const *output = ctx->inputs + output_scale_index;
  isb_tensor *factor = EMIT(div, scale, emit_scalar(ctx, output[0]));
  isb_tensor *y = isb_emit_scaled(ctx, bias ? EMIT(add, accumulators, bias) : accumulators, factor);
  return isb_emit_quantized(ctx, y, isb_emit_float(ctx, 1), output[1], ISOBIT_UINT8, 0);
}

static isb_tensor *with_transposes(isb_tensor *output, bool transposes_a, bool transposes_b) {
  return isb_with(isb_with(output, "transposes_input", transposes_a), "transposes_weights",
                  transposes_b);
}

isb_tensor *isb_emit_integer_matmul(isb_import_context *ctx, isb_quantized_tensor a,
                                    isb_quantized_tensor b, bool transposes_a, bool transposes_b) {
  b.values = isb_find_weights(ctx, b.values, &transposes_b);
  return with_transposes(isb_emit_integer_linear(ctx, &isb_op_integer_matmul, a, b), transposes_a,
                         transposes_b);
}

static isb_tensor *emit_matmul(isb_import_context *ctx, bool transposes_a, bool transposes_b) {
  isb_tensor *x = ctx->inputs[INPUT], *weights = ctx->inputs[WEIGHTS];
  isb_quantized_tensor a, b;
  if (isb_match_dequantize(ctx, x, ISB_PER_TENSOR, 0, &a) &&
      isb_match_dequantize(ctx, weights, transposes_b ? -2 : -1, 2, &b)) {
    isb_tensor *scale = isb_emit_accumulator_scale(ctx, a, b);
    // QDQ stands for float arithmetic, so its sums must not wrap: see ISB_INTEGER_OUTPUTS.
    isb_tensor *sums = isb_emit_integer_matmul(ctx, a, b, transposes_a, transposes_b);
    return isb_emit_scaled(ctx, isb_with_type(sums, ISOBIT_FLOAT32), scale);
  }
  if (x->dtype != ISOBIT_FLOAT32 || weights->dtype != ISOBIT_FLOAT32)
    FAIL_UNSUPPORTED("the matrices are %s and %s, but only float32 is supported", x->type_name,
                     weights->type_name);
  isb_tensor *y = transposes_a ? NULL : isb_try_block_matmul(ctx, x, weights, transposes_b);
  if (y) return y;
  weights = isb_find_weights(ctx, weights, &transposes_b);
  return with_transposes(EMIT(batch_matmul, x, weights), transposes_a, transposes_b);
}

static void translate_matmul(isb_import_context *ctx) {
  ctx->results[0] = emit_matmul(ctx, false, false);
}

static isb_tensor *scale_by_attribute(isb_import_context *ctx, isb_tensor *x, const char *name) {
  const float factor = isb_get_float_attribute(ctx, name, 1);
  return x && factor != 1 ? EMIT(mul, x, isb_emit_float(ctx, factor)) : x;
}

// Whether Gemm's C is statically one value, or one row with a value for each output column.
static bool is_row_bias(const isb_import_context *ctx, bool transposes_b) {
  const isb_shape *bias = isb_get_static_shape(ctx->inputs[BIAS]),
                  *weights = isb_get_static_shape(ctx->inputs[WEIGHTS]);
  if (!bias || bias->rank > 2 || (bias->rank == 2 && bias->dims[0] != 1)) return false;
  const size_t count = isb_shape_count(bias);
  return count == 1 || (weights && weights->rank == 2 && count == weights->dims[!transposes_b]);
}

static void translate_gemm(isb_import_context *ctx) {
  const bool transposes_a = isb_get_int_attribute(ctx, "transA", 0),
             transposes_b = isb_get_int_attribute(ctx, "transB", 0);
  isb_tensor *y = scale_by_attribute(ctx, emit_matmul(ctx, transposes_a, transposes_b), "alpha");
  // As in BLAS, C is not read if beta is 0, so a NaN in it does not reach the output.
  const bool reads_bias = isb_get_float_attribute(ctx, "beta", 1) != 0;
  isb_tensor *bias = scale_by_attribute(ctx, reads_bias ? ctx->inputs[BIAS] : NULL, "beta");
  // C must broadcast to [M, N]. Add alone would also broadcast the product to a larger C.
  if (bias && !is_row_bias(ctx, transposes_b)) bias = EMIT(broadcast, bias, EMIT(shape, y));
  ctx->results[0] = bias ? EMIT(add, y, bias) : y;
}

static void translate_matmul_integer(isb_import_context *ctx) {
  const isb_quantized_tensor b = isb_check_weights(ctx, get_integer_input(ctx, WEIGHTS), -1);
  ctx->results[0] = isb_emit_integer_matmul(ctx, get_integer_input(ctx, INPUT), b, false, false);
}

static void translate_qlinear_matmul(isb_import_context *ctx) {
  enum { QUANTIZED_WEIGHTS = 3, OUTPUT_SCALE = 6 };
  const isb_quantized_tensor a = get_quantized_input(ctx, INPUT),
                             b = isb_check_weights(ctx, get_quantized_input(ctx, QUANTIZED_WEIGHTS),
                                                   -1);
  isb_tensor *scale = isb_emit_accumulator_scale(ctx, a, b);
  ctx->results[0] = isb_emit_requantized(ctx, isb_emit_integer_matmul(ctx, a, b, false, false),
                                         NULL, scale, OUTPUT_SCALE);
}

const isb_translation isb_onnx_matmul[] = {
    {"Conv", isb_translate_conv, 2, 3, 0, NULL},
    {"ConvInteger", isb_translate_conv_integer, 2, 4, 0, NULL},
    {"ConvTranspose", isb_translate_conv_transpose, 2, 3, 0, NULL},
    {"Gemm", translate_gemm, 2, 3, 0, NULL},
    {"MatMul", translate_matmul, 2, 2, 0, NULL},
    {"MatMulInteger", translate_matmul_integer, 2, 4, 0, NULL},
    {"QLinearConv", isb_translate_qlinear_conv, 8, 9, 0, NULL},
    {"QLinearMatMul", translate_qlinear_matmul, 8, 8, 0, NULL},
    {0}};
