// Block-quantized weights: MatMulNBits, GatherBlockQuantized, and 4-bit or blockwise
// DequantizeLinear.
#include "core/formats/onnx/operators/blockwise.h"

#include <string.h>

#include "core/formats/onnx/operators/weights.h"
#include "core/kernels/block_matmul/kernels.h"
#include "core/operators/blockwise/layout.h"

extern const isb_operator isb_op_add;

static isb_tensor *with_parameters(isb_tensor *output, const isb_block_parameters *parameters) {
  if (output->producer) *(isb_block_parameters *)output->producer->parameters = *parameters;
  return output;
}

static int32_t read_bits(isb_import_context *ctx) {
  const int32_t bits = isb_get_int_attribute(ctx, "bits", 4);
  if (bits != 4 && bits != 8) FAIL_UNSUPPORTED("`bits` is %d, but must be 4 or 8", bits);
  return bits;
}

static int32_t read_block_size(isb_import_context *ctx, int32_t fallback) {
  const int32_t size = isb_get_int_attribute(ctx, "block_size", fallback);
  if (size < 16 || (size & (size - 1)) != 0)
    FAIL_INVALID("`block_size` is %d, but must be a power of 2 and at least 16", size);
  return size;
}

// Replaces 4-bit `*values` and `*zero_points` with their bytes, and describes them in `parameters`.
static void read_standard_tensors(isb_import_context *ctx, isb_tensor **values,
                                  isb_tensor **zero_points, isb_block_parameters *parameters) {
  const isb_tensor *x = *values, *zero_point = *zero_points;
  if (zero_point && strcmp(zero_point->type_name, x->type_name) != 0)
    FAIL_INVALID("the zero point has type %s, but must have the input's type %s",
                 zero_point->type_name, x->type_name);
  parameters->is_signed = x->type_name[0] == 'i';
  parameters->bits = x->packed_bytes ? 4 : 8;
  if (!x->packed_bytes) return;
  parameters->shape.count = x->shape.rank;
  for (size_t i = 0; i < x->shape.rank; i++) parameters->shape.items[i] = (int32_t)x->shape.dims[i];
  *values = x->packed_bytes;
  if (zero_point) *zero_points = zero_point->packed_bytes;
}

isb_tensor *isb_emit_block_dequantize(isb_import_context *ctx, int32_t axis, int32_t block_size) {
  if (block_size < 0) FAIL_INVALID("`block_size` is %d, but must not be negative", block_size);
  isb_tensor *values = ctx->inputs[0], *zero_points = ctx->inputs[2];
  isb_block_parameters parameters = {.axis = axis, .block_size = block_size};
  read_standard_tensors(ctx, &values, &zero_points, &parameters);
  return with_parameters(EMIT(block_dequantize, values, ctx->inputs[1], zero_points), &parameters);
}

static const isb_node *match_dequantize(const isb_tensor *floats) {
  const isb_node *node = floats->producer;
  return node && node->op == &isb_op_block_dequantize ? node : NULL;
}

// Emits `op` on the tensor that `dequantize` reads.
static isb_tensor *emit_on_source(isb_import_context *ctx, const isb_operator *op,
                                  const isb_node *dequantize, isb_tensor *operand) {
  isb_tensor *const *inputs = dequantize->inputs;
  return with_parameters(
      EMIT_OP(op, inputs[BLOCK_VALUES], inputs[BLOCK_SCALES], inputs[BLOCK_ZERO_POINTS], operand),
      dequantize->parameters);
}

// Whether the node's tensor is a constant matrix that isb_plan_block_packing accepts.
static bool is_packable(const isb_node *node, bool is_transposed) {
  const isb_block_parameters *parameters = node->parameters;
  const isb_tensor *values = node->inputs[BLOCK_VALUES];
  const size_t rank = parameters->bits == 4 ? parameters->shape.count : values->shape.rank;
  if (!values->constant || values->constant->size == 0 || rank != 2) return false;
  const bool is_along_k = (parameters->axis % 2 != 0) == is_transposed;
  if (parameters->block_size > 0) return is_along_k && parameters->block_size % 8 == 0;
  return !is_along_k || is_single_constant(node->inputs[BLOCK_SCALES]);
}

isb_tensor *isb_try_block_matmul(isb_import_context *ctx, isb_tensor *x, isb_tensor *weights,
                                 bool transposes_weights) {
  const isb_node *node = match_dequantize(isb_skip_transpose(weights, &transposes_weights));
  if (!node || !is_packable(node, transposes_weights)) return NULL;
  return isb_with(emit_on_source(ctx, &isb_op_block_matmul, node, x), "transposes_weights",
                  transposes_weights);
}

isb_tensor *isb_try_block_gather(isb_import_context *ctx, isb_tensor *table, isb_tensor *indices,
                                 int32_t axis) {
  const isb_node *node = match_dequantize(table);
  if (!node) return NULL;
  return isb_with(emit_on_source(ctx, &isb_op_block_gather, node, indices), "gather_axis", axis);
}

void isb_translate_matmul_nbits(isb_import_context *ctx) {
  enum { INPUT, VALUES, SCALES, ZERO_POINTS, GROUP_INDICES, BIAS };
  enum { INT8_ACCURACY_LEVEL = 4 };
  isb_tensor *const *inputs = ctx->inputs;
  isb_tensor *zero_points = inputs[ZERO_POINTS], *bias = inputs[BIAS];
  if (inputs[GROUP_INDICES])
    FAIL_UNSUPPORTED("the input `g_idx` is not supported; quantize without activation reordering");
  const int32_t prepacked = isb_get_int_attribute(ctx, "weight_prepacked", 0);
  if (prepacked)
    FAIL_UNSUPPORTED("`weight_prepacked` is %d, but must be 0; export the model for the CPU",
                     prepacked);
  const int32_t n = isb_get_int_attribute(ctx, "N", 0), k = isb_get_int_attribute(ctx, "K", 0);
  const bool has_float_zero_points = zero_points && zero_points->dtype == ISOBIT_FLOAT32;
  isb_block_parameters parameters = {
      .convention = ISB_BLOCKS_MATMUL,
      .axis = 1,
      .shape = {2, {n, k}},
      .transposes_weights = true,
      .quantizes_input = isb_get_int_attribute(ctx, "accuracy_level", 0) == INT8_ACCURACY_LEVEL &&
                         !has_float_zero_points};
  parameters.bits = read_bits(ctx);
  parameters.block_size = read_block_size(ctx, 0);
  if (parameters.quantizes_input && parameters.block_size > ISB_MAX_QUANTIZED_BLOCK_SIZE)
    FAIL_UNSUPPORTED("`block_size` is %d, but must be at most %d with `accuracy_level` 4",
                     parameters.block_size, ISB_MAX_QUANTIZED_BLOCK_SIZE);
  if (n < 1 || k < 1) FAIL_INVALID("`N` (%d) and `K` (%d) must be positive", n, k);
  if (inputs[VALUES]->dtype != ISOBIT_UINT8)
    FAIL_INVALID("`B` has type %s, but must be uint8", inputs[VALUES]->type_name);
  if (zero_points && !has_float_zero_points && zero_points->dtype != ISOBIT_UINT8)
    FAIL_INVALID("`zero_points` has type %s, but must be uint8 or float", zero_points->type_name);
  const bool has_constant_bias = bias && bias->constant;
  if (has_constant_bias && isb_shape_count(&bias->shape) != (size_t)n)
    FAIL_INVALID("`bias` has shape %s, but needs `N` (%d) elements",
                 isb_format_shape(&bias->shape).text, n);
  isb_tensor *y = with_parameters(EMIT(block_matmul, inputs[VALUES], inputs[SCALES], zero_points,
                                       inputs[INPUT], has_constant_bias ? bias : NULL),
                                  &parameters);
  ctx->results[0] = bias && !has_constant_bias ? EMIT(add, y, bias) : y;
}

void isb_translate_gather_block_quantized(isb_import_context *ctx) {
  enum { VALUES, INDICES, SCALES, ZERO_POINTS, DEFAULT_BLOCK_SIZE = 128 };
  isb_tensor *values = ctx->inputs[VALUES], *zero_points = ctx->inputs[ZERO_POINTS];
  isb_block_parameters parameters = {.axis = isb_get_int_attribute(ctx, "quantize_axis", 1),
                                     .gather_axis = isb_get_int_attribute(ctx, "gather_axis", 0)};
  const int32_t bits = read_bits(ctx);
  parameters.block_size = read_block_size(ctx, DEFAULT_BLOCK_SIZE);
  const bool has_bytes = values->dtype == ISOBIT_UINT8;
  if (!has_bytes && !(values->packed_bytes && bits == 4))
    FAIL_INVALID(
        "`data` has type %s and `bits` is %d, but it must be uint8, or a 4-bit type with "
        "`bits` 4",
        values->type_name, bits);
  read_standard_tensors(ctx, &values, &zero_points, &parameters);
  parameters.convention = has_bytes ? ISB_BLOCKS_GATHER : ISB_BLOCKS_STANDARD;
  parameters.bits = bits;
  ctx->results[0] = with_parameters(
      EMIT(block_gather, values, ctx->inputs[SCALES], zero_points, ctx->inputs[INDICES]),
      &parameters);
}
