#include "core/formats/onnx/operators/atan2.h"

extern const isb_operator isb_op_add, isb_op_cast, isb_op_div, isb_op_function, isb_op_greater,
    isb_op_identity, isb_op_less, isb_op_or, isb_op_select, isb_op_sub;

#define PI 3.14159274F

// Returns the inputs of the node that produces `tensor` if its operator is `op`, or NULL.
static isb_tensor *const *match_producer(const isb_tensor *tensor, const isb_operator *op) {
  return tensor->producer && tensor->producer->op == op ? tensor->producer->inputs : NULL;
}

// Exporters write a number as a scalar or a vector of one element, and may cast it.
static bool is_number(isb_import_context *ctx, const isb_tensor *tensor, float expected) {
  if (match_producer(tensor, &isb_op_identity) || match_producer(tensor, &isb_op_cast))
    tensor = tensor->producer->inputs[0];
  int64_t integer;
  if (isb_get_constant_integer(ctx, tensor, &integer)) return (float)integer == expected;
  float value;
  if (tensor->dtype != ISOBIT_FLOAT32 || !tensor->constant ||
      tensor->constant->size != sizeof value)
    return false;
  isb_constant_read(ctx->reader->loader, tensor->constant, 0, &value, sizeof value);
  return value == expected;
}

// Returns true if `tensor` is op(left, right).
static bool matches_binary(isb_import_context *ctx, const isb_tensor *tensor,
                           const isb_operator *op, const isb_tensor *left, float right) {
  isb_tensor *const *inputs = match_producer(tensor, op);
  return inputs && inputs[0] == left && is_number(ctx, inputs[1], right);
}

isb_tensor *isb_correct_atan2(isb_import_context *ctx, const isb_tensor *condition,
                              isb_tensor *if_true, const isb_tensor *if_false) {
  enum { PLUS_PI, MINUS_PI, IS_POSITIVE };
  isb_tensor *const *inner = match_producer(if_true, &isb_op_select);
  isb_tensor *const *atan = match_producer(if_false, &isb_op_function);
  if (!inner || !atan ||
      isb_node_number(if_false->producer, "function", -1) != ISOBIT_FUNCTION_ATAN)
    return if_true;
  isb_tensor *const *quotient = match_producer(atan[0], &isb_op_div);
  if (!quotient) return if_true;
  isb_tensor *y = quotient[0], *x = quotient[1];
  if (!matches_binary(ctx, condition, &isb_op_less, x, 0) ||
      !matches_binary(ctx, inner[IS_POSITIVE], &isb_op_greater, y, 0) ||
      !matches_binary(ctx, inner[PLUS_PI], &isb_op_add, if_false, PI) ||
      !matches_binary(ctx, inner[MINUS_PI], &isb_op_sub, if_false, PI))
    return if_true;
  // 1 / y is positive for y = +0, and negative for y = -0.
  isb_tensor *reciprocal = EMIT(div, isb_emit_float(ctx, 1), y);
  isb_tensor *is_reciprocal_positive = EMIT(greater, reciprocal, isb_emit_float(ctx, 0));
  return EMIT(select, inner[PLUS_PI], inner[MINUS_PI],
              EMIT(or, inner[IS_POSITIVE], is_reciprocal_positive));
}
