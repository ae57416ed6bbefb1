// LSTM and GRU, one direction at a time.
#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_batch_matmul, isb_op_gru_steps, isb_op_lstm_steps, isb_op_stack;

enum { INPUT, WEIGHTS, STATE_WEIGHTS, BIASES, LENGTHS, INITIAL_STATE, INITIAL_CELLS, PEEPHOLES };
enum { ALL_STATES, LAST_STATE, LAST_CELLS, OUTPUT_COUNT };
enum { FORWARD, REVERSE, BOTH };

// With layout = 1 the batch is axis 0. The operators need it on axis 1.
static isb_tensor *emit_time_major(isb_import_context *ctx, isb_tensor *x) {
  if (!x || !isb_get_int_attribute(ctx, "layout", 0)) return x;
  return isb_emit_permutation(ctx, x, &(isb_list){3, {1, 0, 2}});
}

static void emit_direction(isb_import_context *ctx, int32_t direction_index, bool reverse,
                           isb_tensor **outputs) {
  isb_tensor *inputs[PEEPHOLES + 1] = {
      emit_time_major(ctx, ctx->inputs[INPUT]), [LENGTHS] = ctx->inputs[LENGTHS]};
  for (size_t i = WEIGHTS; i <= PEEPHOLES; i++) {
    const bool is_state = i == INITIAL_STATE || i == INITIAL_CELLS;
    if (i != LENGTHS)
      inputs[i] = isb_emit_gather_index(
          ctx, is_state ? emit_time_major(ctx, ctx->inputs[i]) : ctx->inputs[i], direction_index);
  }
  // The operator takes X @ W^T as its input and R as its weights, and has no matmul bias.
  inputs[INPUT] =
      isb_with(EMIT(batch_matmul, inputs[INPUT], inputs[WEIGHTS]), "transposes_weights", true);
  inputs[WEIGHTS] = inputs[STATE_WEIGHTS];
  inputs[STATE_WEIGHTS] = NULL;
  isb_tensor *first = isb_with(isb_emit(ctx, ctx->translation->op, inputs, ISB_COUNT_OF(inputs)),
                               "reverse", reverse);
  isb_with(first, "clip", isb_get_float_attribute(ctx, "clip", ISB_UNBOUNDED));
  isb_with(first, "linear_before_reset", isb_get_int_attribute(ctx, "linear_before_reset", 0));
  isb_emit_outputs(ctx, first, outputs, OUTPUT_COUNT);
}

static void translate_recurrent(isb_import_context *ctx) {
  static const char *const default_activations[] = {"Sigmoid", "Tanh", "Tanh"};
  const size_t result_count = ctx->translation->variant;
  if (!isb_has_default_strings(ctx, "activations", default_activations, result_count) ||
      isb_get_int_attribute(ctx, "input_forget", 0))
    FAIL_UNSUPPORTED("only the default `activations` and `input_forget` = 0 are supported");
  // Ignored: the weights imply the hidden size, and the default activations have no alpha or beta.
  isb_attribute(ctx, "hidden_size");
  isb_attribute(ctx, "activation_alpha");
  isb_attribute(ctx, "activation_beta");
  const int32_t direction = CHOICE("direction", "forward", "reverse", "bidirectional");
  const int32_t layout = isb_get_int_attribute(ctx, "layout", 0) != 0,
                direction_count = direction == BOTH ? 2 : 1;
  const isb_shape *weights = isb_get_static_shape(ctx->inputs[WEIGHTS]);
  if (weights && weights->dims[0] != (size_t)direction_count)
    FAIL_INVALID("W has shape %s, but its first dimension must be the number of directions (%d)",
                 isb_format_shape(weights).text, direction_count);
  isb_tensor *outputs[2][OUTPUT_COUNT] = {0};
  for (int32_t direction_index = 0; direction_index < direction_count; direction_index++)
    emit_direction(ctx, direction_index, direction_index > 0 || direction == REVERSE,
                   outputs[direction_index]);
  for (size_t i = 0; i < result_count; i++) {
    isb_tensor *stacked =
        isb_emit(ctx, &isb_op_stack, (isb_tensor *[]){outputs[0][i], outputs[1][i]},
                 (size_t)direction_count);
    ctx->results[i] = isb_with(stacked, "axis", i == ALL_STATES ? 1 : layout);
  }
  if (layout)
    ctx->results[ALL_STATES] =
        isb_emit_permutation(ctx, ctx->results[ALL_STATES], &(isb_list){4, {2, 0, 1, 3}});
}

// `variant` is the number of outputs, which is also the number of activations.
const isb_translation isb_onnx_recurrent[] = {
    {"GRU", translate_recurrent, 3, 6, 2, &isb_op_gru_steps},
    {"LSTM", translate_recurrent, 3, 8, 3, &isb_op_lstm_steps},
    {0}};
