// Constant, If, and the operators that return their input.
#include "core/operators/control/control.h"
#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_identity;

static void translate_constant(isb_import_context *ctx) {
  static const char *const names[] = {"value",     "sparse_value", "value_float",  "value_floats",
                                      "value_int", "value_ints",   "value_string", "value_strings"};
  for (size_t i = 0; !ctx->results[0] && i < ISB_COUNT_OF(names); i++)
    ctx->results[0] = isb_get_tensor_attribute(ctx, names[i]);
  if (!ctx->results[0]) FAIL_INVALID("it has no value");
}

// PyTorch shares equal weights through an Identity, which for float16 and float64 comes before
// their Cast. Its result is a constant, which traces do not report.
static void translate_identity(isb_import_context *ctx) {
  isb_tensor *x = ctx->inputs[0];
  const bool is_view = x->unsupported_reason || (x->constant && x->dtype == ISOBIT_FLOAT16);
  isb_tensor *y = ctx->results[0] = is_view ? isb_emit_float_view(ctx, x) : EMIT(identity, x);
  if (!is_view || ctx->status != ISOBIT_OK) return;
  y->dtype = x->dtype;
  y->type_name = x->type_name;
  y->unsupported_reason = x->unsupported_reason;
}

static void translate_dropout(isb_import_context *ctx) {
  const isb_tensor *training = ctx->inputs[2];
  bool is_training = training != NULL;
  if (training && training->constant && training->constant->size == sizeof is_training)
    isb_constant_read(ctx->reader->loader, training->constant, 0, &is_training, sizeof is_training);
  if (is_training) FAIL_UNSUPPORTED("training is not supported; export the model for inference");
  isb_attribute(ctx, "ratio");
  isb_attribute(ctx, "seed");
  isb_tensor *x = ctx->results[0] = ctx->inputs[0];
  // Its mask keeps everything, and before operator set 10 is of the input's type.
  if (ctx->output_count > 1)
    ctx->results[1] = isb_emit_ones(ctx, x, ctx->opset < 10 ? x->dtype : ISOBIT_BOOL);
}

// A type is unknown downstream of an unsupported node, so the model cannot run.
static bool has_unknown_type(const isb_tensor *tensor) {
  return !tensor->dtype && !tensor->unsupported_reason;
}

static isobit_status read_branches(isb_import_context *ctx, isb_subgraph **branches) {
  static const char *const names[] = {[ISB_THEN] = "then", [ISB_ELSE] = "else"};
  static const char *const attributes[] = {[ISB_THEN] = "then_branch", [ISB_ELSE] = "else_branch"};
  for (size_t i = 0; i < ISB_BRANCH_COUNT; i++) {
    const isb_message message = isb_get_graph_attribute(ctx, attributes[i]);
    ISB_TRY(ctx->status);
    ISB_TRY(isb_graph_add_subgraph(ctx->reader->graph, &ctx->source_node, names[i], 0,
                                   ctx->output_count, &branches[i]));
    ISB_TRY(isb_onnx_subgraph(ctx->reader, ctx->graph, message, branches[i]));
  }
  return ISOBIT_OK;
}

// The branches are read even if the condition's type is unknown, to list their unsupported nodes.
static void translate_if(isb_import_context *ctx) {
  isb_subgraph **branches =
      isb_heap_allocate(&ctx->reader->graph->heap, ISB_BRANCH_COUNT, sizeof(isb_subgraph *));
  const isobit_status status = branches ? read_branches(ctx, branches) : ctx->reader->error->status;
  if (!isb_import_check_status(ctx, status) || !branches) return;
  bool has_types = !has_unknown_type(ctx->inputs[0]);
  for (size_t i = 0; i < ISB_BRANCH_COUNT * ctx->output_count; i++) {
    const isb_tensor *result = branches[i % ISB_BRANCH_COUNT]->outputs[i / ISB_BRANCH_COUNT];
    if (result->unsupported_reason) FAIL_UNSUPPORTED("%s", result->unsupported_reason);
    has_types &= !has_unknown_type(result);
  }
  isb_emit_outputs(ctx, EMIT(if, ctx->inputs[0]), ctx->results, ctx->output_count);
  if (ctx->status != ISOBIT_OK) return;
  isb_node *node = ctx->results[0]->producer;
  node->subgraphs = branches;
  node->subgraph_count = ISB_BRANCH_COUNT;
  if (!has_types) node->op = NULL;
  for (size_t i = 0; i < ctx->output_count; i++) {
    ctx->results[i]->dtype = has_types ? branches[ISB_THEN]->outputs[i]->dtype : 0;
    ctx->results[i]->type_name = branches[ISB_THEN]->outputs[i]->type_name;
  }
}

const isb_translation isb_onnx_control[] = {{"Constant", translate_constant, 0, 0, 0, NULL},
                                            {"Dropout", translate_dropout, 1, 3, 0, NULL},
                                            {"Identity", translate_identity, 1, 1, 0, NULL},
                                            {"If", translate_if, 1, 1, 0, NULL},
                                            {0}};
