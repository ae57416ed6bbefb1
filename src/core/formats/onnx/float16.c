// The float16 rule: a source node widens its inputs, computes in float32, and rounds each output.
#include <string.h>

#include "core/formats/onnx/import.h"

enum { ALL = UINT8_MAX };

typedef struct type_rule {
  const char *operators;      // Names, each followed by a space.
  uint8_t unwidened_inputs;   // Bit i is set if the translation takes input i in float16; or ALL.
  uint8_t unrounded_outputs;  // Bit i is set if output i keeps the type that the translation gives.
  uint8_t type_input;         // The input whose type the other float outputs have.
  bool has_one_type;          // All inputs must have the type of the first.
} type_rule;

// Any other operator widens all inputs, and its float outputs have the type of input 0.
static const type_rule rules[] = {
    // These move elements, or choose their output type themselves.
    {"Cast CastLike Compress Concat DepthToSpace Dropout Expand EyeLike Flatten Gather "
     "GatherElements GatherND Identity If Loop OneHot Pad RandomNormalLike RandomUniformLike "
     "Reshape "
     "Scan Scatter ScatterElements ScatterND Shape Size Slice SpaceToDepth Split Squeeze Tile "
     "Transpose Trilu Unsqueeze Where ",
     .unwidened_inputs = ALL, .unrounded_outputs = ALL},
    {"Add Conv ConvTranspose Div Equal Gemm Greater GreaterOrEqual Less LessOrEqual MatMul Max "
     "Mean "
     "Min Mul PRelu Sub Sum ",
     .has_one_type = true},
    // The KV cache stays in float16.
    {"GroupQueryAttention ", .unwidened_inputs = 1 << 3 | 1 << 4,
     .unrounded_outputs = 1 << 1 | 1 << 2},
    {"Attention ", .unwidened_inputs = 1 << 4 | 1 << 5, .unrounded_outputs = 1 << 1 | 1 << 2},
    {"MultiHeadAttention ", .unwidened_inputs = 1 << 6 | 1 << 7,
     .unrounded_outputs = 1 << 1 | 1 << 2},
    // The statistics are float32.
    {"LayerNormalization SkipLayerNormalization SkipSimplifiedLayerNormalization ",
     .unrounded_outputs = 1 << 1 | 1 << 2},
    {"RMSNormalization SimplifiedLayerNormalization ", .unrounded_outputs = 1 << 1,
     .type_input = 1},
    {"Bernoulli DequantizeLinear ", .unrounded_outputs = ALL},
    {"GatherBlockQuantized ", .type_input = 2},
};

static type_rule find_rule(const char *name) {
  const size_t length = strlen(name);
  for (size_t i = 0; i < ISB_COUNT_OF(rules); i++) {
    for (const char *next = rules[i].operators; *next; next = strchr(next, ' ') + 1) {
      if (strncmp(next, name, length) == 0 && next[length] == ' ') return rules[i];
    }
  }
  return (type_rule){0};
}

static bool has_bit(uint8_t mask, size_t index) {
  return mask == ALL || (index < 8 * sizeof mask && mask >> index & 1);
}

static bool is_float16(const isb_tensor *tensor) {
  return tensor && tensor->dtype == ISOBIT_FLOAT16;
}

// Replaces `ctx->inputs` with a copy, in which the inputs that `rule` names are float32.
static isobit_status widen_inputs(isb_import_context *ctx, const type_rule *rule) {
  isb_tensor *const *sources = ctx->source_inputs;
  isb_tensor **inputs =
      isb_heap_allocate(&ctx->reader->loader->temporary,
                        size_max(ctx->input_count, ISB_IMPORT_MIN_CAPACITY), sizeof(isb_tensor *));
  REQUIRE_MEMORY(ctx->reader->error, inputs);
  const isb_tensor *like = rule->has_one_type && !ctx->guesses_types ? sources[0] : NULL;
  for (size_t i = 0; i < ctx->input_count; i++) {
    isb_tensor *input = sources[i];
    if (input && like && input->dtype != like->dtype)
      FAIL_INVALID("input %zu has type %s, but must have the type of input 0 (%s)", i,
                   input->type_name, like->type_name);
    const bool needs_widening = is_float16(input) && !has_bit(rule->unwidened_inputs, i);
    inputs[i] = needs_widening ? isb_emit_cast(ctx, input, ISOBIT_FLOAT32) : input;
  }
  ctx->inputs = inputs;
  return ctx->status;
}

void isb_translate_in_float32(isb_import_context *ctx) {
  isb_tensor **sources = ctx->source_inputs = ctx->inputs;
  bool has_float16 = false;
  for (size_t i = 0; i < ctx->input_count; i++) has_float16 |= is_float16(sources[i]);
  if (!has_float16) {
    ctx->translation->translate(ctx);
    return;
  }
  const type_rule rule = find_rule(ctx->translation->name);
  if (isb_import_check_status(ctx, widen_inputs(ctx, &rule))) ctx->translation->translate(ctx);
  ctx->inputs = sources;
  for (size_t i = 0; is_float16(sources[rule.type_input]) && i < ctx->output_count; i++) {
    isb_tensor *result = ctx->results[i];
    if (result && result->dtype == ISOBIT_FLOAT32 && !has_bit(rule.unrounded_outputs, i))
      ctx->results[i] = isb_emit_cast(ctx, result, ISOBIT_FLOAT16);
  }
}
