// The com.microsoft operators that onnxruntime's quantizer writes. Most are a standard operator
// between dequantization and quantization. The rest are fusions from its preprocessing.
#include <string.h>

#include "core/formats/onnx/operators/blockwise.h"
#include "core/formats/onnx/operators/quantization.h"

extern const isb_operator isb_op_add, isb_op_mul, isb_op_reshape, isb_op_dequantize_by;

// A quantized input is three consecutive inputs: values, scale and zero point.
enum { TRIPLE = 3 };

// Translates the node as the standard operator `name`, with the current `ctx->inputs`.
static isb_tensor *translate_as(isb_import_context *ctx, const char *name) {
  ctx->translation = isb_find_translation(name);
  if (ctx->status == ISOBIT_OK) ctx->translation->translate(ctx);
  return ctx->status == ISOBIT_OK ? ctx->results[0] : &ctx->failed;
}

static void translate_as_standard(isb_import_context *ctx) {
  translate_as(ctx, ctx->translation->name);
}

// Dequantizes `count` triples from input `first` on, into the inputs from `index` on.
static void dequantize_inputs(isb_import_context *ctx, size_t first, size_t count, size_t index) {
  for (size_t i = 0; i < count; i++) {
    isb_tensor *floats = isb_emit_dequantized(ctx, get_quantized_input(ctx, first + i * TRIPLE), 0);
    ctx->inputs[index + i] = floats;
  }
  for (size_t i = index + count; i < ctx->input_count; i++) ctx->inputs[i] = NULL;
  ctx->input_count = index + count;
}

static const char *get_standard_name(const isb_import_context *ctx) {
  return ctx->translation->name + strlen("QLinear");
}

// The translation's `variant` is the number of input triples before the output scale.
static void translate_qlinear(isb_import_context *ctx) {
  const size_t count = ctx->translation->variant;
  const isobit_dtype dtype = ctx->inputs[0]->dtype;
  const isb_quantized_tensor output = get_quantized_input(ctx, count * TRIPLE - 1);
  const bool is_nhwc = isb_get_int_attribute(ctx, "channels_last", 0);
  ctx->opset = isb_get_int_attribute(ctx, "opset", ctx->opset);
  dequantize_inputs(ctx, 0, count, 0);
  if (is_nhwc)
    ctx->inputs[0] = isb_emit_permutation(ctx, ctx->inputs[0], &(isb_list){4, {0, 3, 1, 2}});
  isb_tensor *y = translate_as(ctx, get_standard_name(ctx));
  if (is_nhwc) y = isb_emit_permutation(ctx, y, &(isb_list){4, {0, 2, 3, 1}});
  ctx->results[0] = isb_emit_quantized(ctx, y, output.scale, output.zero_point, dtype, 0);
}

static void translate_concat(isb_import_context *ctx) {
  isb_tensor *scale = ctx->inputs[0], *zero_point = ctx->inputs[1];
  if (ctx->input_count % TRIPLE != 2)
    FAIL_INVALID("the node has %zu inputs, but needs 2 plus a multiple of 3", ctx->input_count);
  dequantize_inputs(ctx, 2, (ctx->input_count - 2) / TRIPLE, 0);
  ctx->results[0] = isb_emit_quantized(ctx, translate_as(ctx, "Concat"), scale, zero_point, 0, 0);
}

static void translate_where(isb_import_context *ctx) {
  const isb_quantized_tensor output = get_quantized_input(ctx, 2 * TRIPLE);
  dequantize_inputs(ctx, 1, 2, 1);
  ctx->results[0] =
      isb_emit_quantized(ctx, translate_as(ctx, "Where"), output.scale, output.zero_point, 0, 0);
}

// Without an output scale, the output is float32.
static void translate_qgemm(isb_import_context *ctx) {
  enum { BIAS = 2 * TRIPLE, OUTPUT_SCALE };
  const bool transposes_a = isb_get_int_attribute(ctx, "transA", 0),
             transposes_b = isb_get_int_attribute(ctx, "transB", 0);
  const isb_quantized_tensor a = get_quantized_input(ctx, 0),
                             b = isb_check_weights(ctx, get_quantized_input(ctx, TRIPLE),
                                                   transposes_b ? -2 : -1);
  isb_tensor *scale =
      EMIT(mul, isb_emit_accumulator_scale(ctx, a, b), isb_emit_float_attribute(ctx, "alpha", 1));
  isb_tensor *accumulators = isb_emit_integer_matmul(ctx, a, b, transposes_a, transposes_b);
  if (ctx->inputs[BIAS]) accumulators = EMIT(add, accumulators, ctx->inputs[BIAS]);
  ctx->results[0] = ctx->inputs[OUTPUT_SCALE]
                        ? isb_emit_requantized(ctx, accumulators, NULL, scale, OUTPUT_SCALE)
                        : isb_emit_scaled(ctx, accumulators, scale);
}

// Dequantizes [direction][input][output] to [direction][output][input]. `quantization` is a scale
// and a zero point, per direction or per direction and output.
static isb_tensor *dequantize_weights(isb_import_context *ctx, isb_tensor *values,
                                      isb_tensor *const *quantization) {
  isb_tensor *shaped[2];
  for (size_t i = 0; i < 2; i++)
    shaped[i] = isb_with(EMIT(reshape, quantization[i], INTEGERS(0, 1, -1)), "copies_zeros", true);
  isb_tensor *floats =
      EMIT(dequantize_by, values, shaped[0], isb_emit_cast(ctx, shaped[1], ISOBIT_INT32));
  return isb_emit_permutation(ctx, floats, &(isb_list){3, {0, 2, 1}});
}

// The weights are dequantized at load, which leaves a float LSTM.
static void translate_lstm(isb_import_context *ctx) {
  enum { FIRST_QUANTIZATION = 8, INPUT_COUNT = 12 };
  if (ctx->input_count < INPUT_COUNT)
    FAIL_INVALID("the node has %zu inputs, but needs %d", ctx->input_count, INPUT_COUNT);
  for (size_t i = 0; ctx->status == ISOBIT_OK && i < 2; i++)
    ctx->inputs[1 + i] =
        dequantize_weights(ctx, ctx->inputs[1 + i], ctx->inputs + FIRST_QUANTIZATION + 2 * i);
  translate_as(ctx, "LSTM");
}

static isb_tensor *add_input(isb_import_context *ctx, isb_tensor *x, size_t index) {
  return ctx->inputs[index] ? EMIT(add, x, ctx->inputs[index]) : x;
}

static void translate_gelu(isb_import_context *ctx) {
  ctx->results[0] =
      isb_emit_function(ctx, ctx->translation->variant, add_input(ctx, ctx->inputs[0], 1));
}

// The translation of Gemm accepts any rank.
static void translate_fused_matmul(isb_import_context *ctx) {
  const int32_t trans_batch_a = isb_get_int_attribute(ctx, "transBatchA", 0),
                trans_batch_b = isb_get_int_attribute(ctx, "transBatchB", 0);
  if (trans_batch_a || trans_batch_b)
    FAIL_UNSUPPORTED("`transBatchA` (%d) and `transBatchB` (%d) must be 0", trans_batch_a,
                     trans_batch_b);
  translate_as(ctx, "Gemm");
}

static void translate_skip_layer_norm(isb_import_context *ctx) {
  enum { SKIP = 1, SCALE, BIAS, INPUT_BIAS };
  enum { SUM = 3 };
  isb_tensor **inputs = ctx->inputs;
  inputs[0] = ctx->results[SUM] = add_input(ctx, add_input(ctx, inputs[0], SKIP), INPUT_BIAS);
  inputs[1] = inputs[SCALE];
  inputs[2] = inputs[BIAS];
  isb_translate_layer_normalization(ctx, 1e-12F);
}

static void translate_skip_rms_norm(isb_import_context *ctx) {
  enum { SKIP = 1, SCALE, INPUT_BIAS };
  enum { SUM = 3 };
  isb_tensor **inputs = ctx->inputs;
  inputs[0] = ctx->results[SUM] = add_input(ctx, add_input(ctx, inputs[0], SKIP), INPUT_BIAS);
  inputs[1] = inputs[SCALE];
  isb_translate_rms_normalization(ctx, 1e-12F);
}

const isb_translation isb_onnx_microsoft[] = {
    {"BiasGelu", translate_gelu, 2, 2, ISOBIT_FUNCTION_GELU, NULL},
    {"DequantizeLinear", translate_as_standard, 2, 3, 0, NULL},
    {"DynamicQuantizeLSTM", translate_lstm, 3, 12, 0, NULL},
    {"FastGelu", translate_gelu, 1, 2, ISOBIT_FUNCTION_GELU_TANH, NULL},
    {"FusedMatMul", translate_fused_matmul, 2, 2, 0, NULL},
    {"GatherBlockQuantized", isb_translate_gather_block_quantized, 3, 4, 0, NULL},
    {"Gelu", translate_gelu, 1, 1, ISOBIT_FUNCTION_GELU, NULL},
    {"MatMulNBits", isb_translate_matmul_nbits, 3, 6, 0, NULL},
    {"QGemm", translate_qgemm, 6, 9, 0, NULL},
    {"QLinearAdd", translate_qlinear, 2, 8, 2, NULL},
    {"QLinearAveragePool", translate_qlinear, 2, 5, 1, NULL},
    {"QLinearConcat", translate_concat, 5, ISB_ANY_COUNT, 0, NULL},
    {"QLinearGlobalAveragePool", translate_qlinear, 2, 5, 1, NULL},
    {"QLinearLeakyRelu", translate_qlinear, 2, 5, 1, NULL},
    {"QLinearMul", translate_qlinear, 2, 8, 2, NULL},
    {"QLinearReduceMean", translate_qlinear, 2, 5, 1, NULL},
    {"QLinearSigmoid", translate_qlinear, 2, 5, 1, NULL},
    {"QLinearSoftmax", translate_qlinear, 2, 5, 1, NULL},
    {"QLinearWhere", translate_where, 9, 9, 0, NULL},
    {"QuantizeLinear", translate_as_standard, 2, 3, 0, NULL},
    {"SimplifiedLayerNormalization", translate_as_standard, 2, 2, 0, NULL},
    {"SkipLayerNormalization", translate_skip_layer_norm, 3, 5, 0, NULL},
    {"SkipSimplifiedLayerNormalization", translate_skip_rms_norm, 3, 4, 0, NULL},
    {0}};
