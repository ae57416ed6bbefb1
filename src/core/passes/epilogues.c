// Fuses the nodes after a MatMul or convolution into its GEMM epilogue: scaling int32 accumulators
// to floats, adding a bias, and clamping, in that order.
#include "core/operators/math/fused_elementwise.h"
#include "core/operators/nn/linear.h"
#include "core/passes/rewrite.h"

extern const isb_operator isb_op_add, isb_op_batch_matmul, isb_op_cast, isb_op_clamp,
    isb_op_integer_conv, isb_op_integer_matmul, isb_op_measure_range, isb_op_mul,
    isb_op_planar_conv;

// The nodes and operands that are fused so far.
typedef struct epilogue_match {
  size_t n, k;
  isb_node *last;
  isb_tensor *scale, *weight_scales, *bias;
} epilogue_match;

static bool is_matmul(const isb_node *node) {
  return node->op == &isb_op_batch_matmul || node->op == &isb_op_integer_matmul;
}

static bool has_bounds(const isb_node *node) {
  return isb_node_number(node, "min", -ISB_UNBOUNDED) != -ISB_UNBOUNDED ||
         isb_node_number(node, "max", ISB_UNBOUNDED) != ISB_UNBOUNDED;
}

// Extends the match by the only reader of its result, if that has operator `op` and could be part
// of a fused element-wise chain. Returns that node, or NULL.
static const isb_node *match_node(epilogue_match *match, const isb_operator *op) {
  isb_node *node = isb_find_only_reader(match->last->outputs[0]);
  if (!node || node->op != op || node->subgraph != match->last->subgraph ||
      !isb_count_fused_instructions(node) || (op != &isb_op_clamp && has_bounds(node)))
    return NULL;
  return match->last = node;
}

// The same for a binary operator. Returns its other operand.
static isb_tensor *match_binary(epilogue_match *match, const isb_operator *op) {
  const isb_tensor *result = match->last->outputs[0];
  const isb_node *node = match_node(match, op);
  if (!node) return NULL;
  return node->inputs[0] == result ? node->inputs[1] : node->inputs[0];
}

static bool is_constant_vector(const isb_tensor *tensor, size_t count) {
  return tensor && is_constant(tensor) && tensor->shape.rank <= 1 &&
         isb_shape_count(&tensor->shape) == count;
}

static bool is_dynamic_scale(const isb_tensor *tensor) {
  return tensor->producer && tensor->producer->op == &isb_op_measure_range;
}

// The factor is the weights' scales, perhaps times the scale of a dynamically quantized input.
static bool match_scaling(epilogue_match *match) {
  // The epilogue scales int32 accumulators, so a float32 sum is fused only if it cannot wrap.
  const bool has_float_sums = match->last->outputs[0]->dtype == ISOBIT_FLOAT32
                                  ? match->k <= ISB_MAX_INT32_K
                                  : match_node(match, &isb_op_cast) != NULL;
  isb_tensor *factor = has_float_sums ? match_binary(match, &isb_op_mul) : NULL;
  const isb_node *producer = factor && !is_constant(factor) ? factor->producer : NULL;
  if (producer && producer->op == &isb_op_mul && !has_bounds(producer)) {
    const size_t scale_index = is_dynamic_scale(producer->inputs[1]) ? 1 : 0;
    match->scale = producer->inputs[scale_index];
    factor = is_dynamic_scale(match->scale) ? producer->inputs[1 - scale_index] : NULL;
  }
  match->weight_scales = factor;
  return is_constant_vector(factor, 1) || is_constant_vector(factor, match->n);
}

static void match_bias(epilogue_match *match) {
  epilogue_match extended = *match;
  extended.bias = match_binary(&extended, &isb_op_add);
  if (is_constant_vector(extended.bias, match->n)) *match = extended;
}

bool isb_has_packable_weights(const isb_node *node) {
  const isb_tensor *weights = node->inputs[LINEAR_WEIGHTS], *bias = node->inputs[LINEAR_BIAS];
  if (!is_constant(weights) || weights->constant->size == 0 || (bias && !is_constant(bias)) ||
      (isb_is_integer_linear(node) && !is_constant(node->inputs[LINEAR_WEIGHT_ZERO_POINTS])))
    return false;
  const isb_shape *shape = &weights->shape;
  return !is_matmul(node) || shape->rank <= 2 || isb_shape_product(shape, 0, shape->rank - 2) == 1;
}

// With weights of rank 1, the output has no channel axis.
static bool supports_epilogue(const isb_node *node) {
  return (is_matmul(node) || node->op == &isb_op_planar_conv || node->op == &isb_op_integer_conv) &&
         isb_has_packable_weights(node) && !has_bounds(node) &&
         node->inputs[LINEAR_WEIGHTS]->shape.rank >= 2 &&
         (isb_is_integer_linear(node) || node->inputs[LINEAR_WEIGHTS]->dtype == ISOBIT_FLOAT32);
}

static size_t count_output_channels(const isb_node *node) {
  const isb_shape *shape = &node->inputs[LINEAR_WEIGHTS]->shape;
  if (!is_matmul(node)) return shape->dims[0];
  return isb_dim_from_end(shape, isb_node_number(node, "transposes_weights", 0) != 0 ? 2 : 1);
}

static isobit_status fuse_epilogue(isb_loader *loader, isb_node *gemm) {
  const size_t n = count_output_channels(gemm);
  epilogue_match match = {.n = n,
                          .k = isb_shape_count(&gemm->inputs[LINEAR_WEIGHTS]->shape) / n,
                          .last = gemm,
                          .bias = gemm->inputs[LINEAR_BIAS]};
  if (isb_is_integer_linear(gemm) && !match_scaling(&match)) return ISOBIT_OK;
  if (!match.bias) match_bias(&match);
  const isb_node *clamp = match_node(&match, &isb_op_clamp);
  if (match.last == gemm) return ISOBIT_OK;

  isb_node *fused = isb_graph_copy_node(loader->graph, gemm);
  REQUIRE_MEMORY(loader->error, fused);
  ISB_TRY(isb_node_copy_parameters(loader->graph, fused));
  fused->has_new_constants = true;
  fused->outputs[0] = match.last->outputs[0];
  fused->inputs[LINEAR_BIAS] = match.bias;
  if (match.weight_scales) {
    fused->inputs[LINEAR_SCALE] = match.scale;
    fused->inputs[LINEAR_WEIGHT_SCALES] = match.weight_scales;
  }
  if (clamp) {
    isb_linear_parameters *parameters = fused->parameters;
    parameters->min = (float)isb_node_number(clamp, "min", -ISB_UNBOUNDED);
    parameters->max = (float)isb_node_number(clamp, "max", ISB_UNBOUNDED);
  }
  return isb_replace_node(loader, match.last, fused);
}

// In reverse order, so that a fused node is not visited again.
isobit_status isb_fuse_epilogues(isb_loader *loader) {
  for (isb_node *node = loader->last_node; node; node = node->previous) {
    if (supports_epilogue(node)) ISB_TRY(fuse_epilogue(loader, node));
  }
  return ISOBIT_OK;
}
