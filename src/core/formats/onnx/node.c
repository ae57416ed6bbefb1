// Reads a source node, and translates it or marks it as unsupported.
#include <string.h>

#include "core/formats/onnx/import.h"

extern const isb_operator isb_op_identity;

static const isb_translation *find_in(const isb_translation *list, const char *name) {
  while (list->name && strcmp(list->name, name) != 0) list++;
  return list->name ? list : NULL;
}

const isb_translation *isb_find_translation(const char *name) {
  static const isb_translation *const lists[] = {
      isb_onnx_control, isb_onnx_shapes,         isb_onnx_arithmetic, isb_onnx_quantization,
      isb_onnx_matmul,  isb_onnx_activations,    isb_onnx_indexing,   isb_onnx_reductions,
      isb_onnx_images,  isb_onnx_normalizations, isb_onnx_recurrent,  isb_onnx_einsum,
      isb_onnx_grids,   isb_onnx_spectra,        isb_onnx_attention};
  const isb_translation *found = NULL;
  for (size_t i = 0; !found && i < ISB_COUNT_OF(lists); i++) found = find_in(lists[i], name);
  return found;
}

static const isb_translation *find_in_domain(isb_file *file, isb_message domain, const char *name) {
  if (isb_proto_equals(file, domain, "com.microsoft")) {
    const isb_translation *found = find_in(isb_onnx_microsoft, name);
    return found ? found : find_in(isb_onnx_microsoft_attention, name);
  }
  return isb_onnx_is_standard(file, domain) ? isb_find_translation(name) : NULL;
}

static const char *get_unsupported_reason(isb_file *file, isb_message domain, const char *name) {
  static const char bitsandbytes[] =
      "bitsandbytes weights are not supported; quantize the model to MatMulNBits";
  static const char loops[] =
      "loops are not supported; export the loop's body, and call it in yours";
  static const char random[] =
      "random operators have no one right answer; make their numbers an input";
  static const struct {
    const char *start, *reason;
  } kinds[] = {{"MatMulBnb4", bitsandbytes}, {"Loop", loops},       {"Scan", loops},
               {"Random", random},           {"Bernoulli", random}, {"Multinomial", random}};
  for (size_t i = 0; i < ISB_COUNT_OF(kinds); i++) {
    if (strncmp(name, kinds[i].start, strlen(kinds[i].start)) == 0) return kinds[i].reason;
  }
  return isb_onnx_is_standard(file, domain)
             ? "not supported; use `outputs` to stop before it, or export the model with the "
               "operators in docs/onnx.md"
             : "this operator from outside the standard is not supported; export the model without "
               "local functions, and without a runtime's own optimizations";
}

static isobit_status start_list(isb_import_context *ctx, isb_message node, uint32_t field,
                                size_t *count, isb_tensor ***tensors, int32_t **indices) {
  isb_onnx *reader = ctx->reader;
  *count = isb_proto_count(reader->file, node, field);
  ISB_TRY(isb_graph_check_capacity(reader->graph, 0, *count));
  *tensors = isb_heap_allocate(&reader->loader->temporary,
                               size_max(*count, ISB_IMPORT_MIN_CAPACITY), sizeof(isb_tensor *));
  REQUIRE_MEMORY(reader->error, *tensors);
  *indices = isb_heap_allocate(&reader->graph->heap, *count, sizeof **indices);
  REQUIRE_MEMORY(reader->error, *indices);
  return ISOBIT_OK;
}

static isobit_status read_inputs(isb_import_context *ctx, isb_message node) {
  int32_t *indices;
  ISB_TRY(start_list(ctx, node, NODE_INPUTS, &ctx->input_count, &ctx->inputs, &indices));
  ctx->source_node.source_inputs = indices;
  ctx->source_node.source_input_count = ctx->input_count;
  isb_message string;
  for (size_t i = 0;
       i < ctx->input_count && isb_proto_next(ctx->reader->file, &node, NODE_INPUTS, &string);
       i++) {
    const isb_name *name = isb_onnx_find(ctx->reader, ctx->graph, string);
    REQUIRE_MEMORY(ctx->reader->error, name);
    ctx->inputs[i] = string.size ? name->tensor : NULL;
    const bool is_local = ctx->inputs[i] && ctx->inputs[i]->subgraph == ctx->graph->subgraph;
    indices[i] = is_local ? (int32_t)ctx->inputs[i]->source_index : -1;
  }
  return isb_file_check(ctx->reader->file, ctx->reader->error);
}

// Returns whether all input types are known. Those downstream of an unsupported node are not.
static bool check_inputs(isb_import_context *ctx) {
  const isb_translation *translation = ctx->translation;
  if (ctx->input_count > translation->max_inputs && translation->max_inputs != ISB_ANY_COUNT)
    FAIL_INVALID("it has %zu inputs, but takes at most %d", ctx->input_count,
                 translation->max_inputs);
  if (ctx->output_count == 0) FAIL_INVALID("it has no output");
  bool are_known = true;
  for (size_t i = 0; i < size_max(ctx->input_count, translation->min_inputs); i++) {
    const isb_tensor *input = ctx->inputs[i];
    if (!input && i < translation->min_inputs) FAIL_INVALID("required input %zu is missing", i);
    if (!input || isb_accepts_any_type(ctx, i)) continue;
    if (input->unsupported_reason) FAIL_UNSUPPORTED("%s", input->unsupported_reason);
    are_known &= input->dtype != 0;
  }
  return are_known || strcmp(translation->name, "If") == 0;
}

// Whether a result can take its output's name: this translation made it, and lists it only once.
static bool is_fresh(const isb_import_context *ctx, size_t index) {
  const isb_tensor *result = ctx->results[index];
  for (size_t i = 0; i < size_min(index, ISB_IMPORT_MIN_CAPACITY); i++) {
    if (ctx->results[i] == result) return false;
  }
  if (!result->producer)
    return ctx->input_count == 0 || result->unsupported_reason ||
           (result->dtype == ISOBIT_FLOAT16 && !result->name);
  return result->producer->source_outputs == ctx->source_node.source_outputs && !result->name;
}

static void translate(isb_import_context *ctx, isb_message node) {
  isb_import_check_status(ctx, isb_list_attributes(ctx, node));
  if (ctx->status == ISOBIT_OK) isb_translate_in_float32(ctx);
  isb_check_attributes(ctx);
  isb_message string;
  for (size_t i = 0;
       i < ctx->output_count && isb_proto_next(ctx->reader->file, &node, NODE_OUTPUTS, &string);
       i++) {
    if (string.size == 0) continue;
    if (!ctx->results[i]) {
      FAIL_UNSUPPORTED("output %zu is not supported", i);
    } else if (!is_fresh(ctx, i)) {
      ctx->results[i] = EMIT(identity, ctx->results[i]);
    }
  }
}

// Translates a node whose inputs lack types as if they were floats, only to find out whether it is
// unsupported, so that one message can list all such nodes.
static void probe_support(isb_import_context *ctx, isb_message node) {
  if (size_max(ctx->input_count, ctx->output_count) > ISB_IMPORT_MIN_CAPACITY) return;
  isb_tensor *placeholder = isb_onnx_add_tensor(ctx->reader, ISOBIT_FLOAT32);
  if (!placeholder) {
    ctx->status = ctx->reader->error->status;
    return;
  }
  placeholder->has_dynamic_rank = true;
  isb_tensor *inputs[ISB_IMPORT_MIN_CAPACITY], *results[ISB_IMPORT_MIN_CAPACITY] = {0};
  for (size_t i = 0; i < ISB_IMPORT_MIN_CAPACITY; i++) {
    isb_tensor *input = ctx->inputs[i];
    inputs[i] = input && !input->dtype && !input->unsupported_reason ? placeholder : input;
  }
  isb_import_context probe = *ctx;
  probe.inputs = inputs;
  probe.results = results;
  probe.guesses_types = true;
  const size_t first_node = ctx->reader->graph->node_count;
  translate(&probe, node);
  ctx->reader->graph->node_count = first_node;
  if (probe.status != ISOBIT_ERROR_SHAPE) ctx->status = probe.status;
}

// Adds a node with nothing to run, so that the file's node is described. Unless it `is_constant`,
// its outputs are of no known type.
static isobit_status add_placeholder_node(isb_import_context *ctx, bool is_constant) {
  isb_onnx *reader = ctx->reader;
  isb_heap *heap = &reader->graph->heap;
  isb_node *node = isb_graph_add_node(reader->graph);
  REQUIRE_MEMORY(reader->error, node);
  *node = ctx->source_node;
  if (is_constant) return ISOBIT_OK;
  if (ctx->status == ISOBIT_ERROR_UNSUPPORTED) {
    node->unsupported_reason =
        isb_heap_copy_text(heap, reader->error->message, strlen(reader->error->message));
    REQUIRE_MEMORY(reader->error, node->unsupported_reason);
  }
  node->input_count = ctx->input_count;
  node->output_count = ctx->output_count;
  node->inputs =
      isb_heap_allocate(heap, node->input_count + node->output_count, sizeof(isb_tensor *));
  REQUIRE_MEMORY(reader->error, node->inputs);
  memcpy(node->inputs, ctx->inputs, node->input_count * sizeof(isb_tensor *));
  node->outputs = node->inputs + node->input_count;
  for (size_t i = 0; i < node->output_count; i++) {
    node->outputs[i] = ctx->results[i] = isb_onnx_add_tensor(reader, 0);
    REQUIRE_MEMORY(reader->error, node->outputs[i]);
    node->outputs[i]->producer = node;
  }
  return ISOBIT_OK;
}

static isobit_status define_outputs(isb_import_context *ctx, isb_message node, int32_t *indices) {
  isb_message string;
  for (size_t i = 0;
       i < ctx->output_count && isb_proto_next(ctx->reader->file, &node, NODE_OUTPUTS, &string);
       i++) {
    if (string.size) ISB_TRY(isb_onnx_define(ctx->reader, ctx->graph, string, ctx->results[i]));
    indices[i] = string.size ? (int32_t)ctx->results[i]->source_index : -1;
  }
  return ISOBIT_OK;
}

static isobit_status read_names(isb_import_context *ctx, isb_message node, isb_message domain) {
  isb_onnx *reader = ctx->reader;
  isb_heap *heap = &reader->graph->heap;
  isb_node *source_node = &ctx->source_node;
  source_node->name =
      isb_onnx_copy_string(reader, heap, isb_proto_get_field(reader->file, node, NODE_OPERATOR));
  source_node->label =
      isb_onnx_copy_string(reader, heap, isb_proto_get_field(reader->file, node, NODE_NAME));
  REQUIRE_MEMORY(reader->error, source_node->name && source_node->label);
  if (!*source_node->name)
    return isb_onnx_fail(reader, "node", source_node->label, "names no operator");
  ctx->translation = find_in_domain(reader->file, domain, source_node->name);
  ISB_TRY(isb_onnx_check_opset(reader, domain));
  if (reader->opset == 0 && isb_onnx_is_standard(reader->file, domain))
    return isb_onnx_fail(reader, "node",
                         *source_node->label ? source_node->label : source_node->name,
                         "uses domain ai.onnx, which is missing from opset_import");
  return ISOBIT_OK;
}

isobit_status isb_onnx_node(isb_onnx *reader, isb_onnx_graph *graph, isb_message message) {
  isb_import_context ctx = {
      reader, graph, .opset = reader->opset,
      .source_node = {.subgraph = graph->subgraph, .index = graph->node_index},
      .failed.dtype = ISOBIT_FLOAT32};
  const isb_message domain = isb_proto_get_field(reader->file, message, NODE_DOMAIN);
  int32_t *indices;
  ISB_TRY(read_names(&ctx, message, domain));
  ISB_TRY(start_list(&ctx, message, NODE_OUTPUTS, &ctx.output_count, &ctx.results, &indices));
  ctx.source_node.source_outputs = indices;
  ctx.source_node.source_output_count = ctx.output_count;
  ISB_TRY(read_inputs(&ctx, message));

  const size_t first_node = reader->graph->node_count;
  if (!ctx.translation)
    isb_import_fail(&ctx, ISOBIT_ERROR_UNSUPPORTED, "%s",
                    get_unsupported_reason(reader->file, domain, ctx.source_node.name));
  const bool is_translated = ctx.translation && check_inputs(&ctx) && ctx.status == ISOBIT_OK;
  if (is_translated) {
    translate(&ctx, message);
  } else if (ctx.status == ISOBIT_OK) {
    probe_support(&ctx, message);
  }
  ISB_TRY(isb_file_check(reader->file, reader->error));
  if (ctx.status == ISOBIT_ERROR_SHAPE)
    return isb_add_node_context(&ctx.source_node, ISOBIT_ERROR_FORMAT, reader->error);
  if (ctx.status == ISOBIT_ERROR_UNSUPPORTED) {
    reader->graph->node_count = first_node;
  } else {
    ISB_TRY(ctx.status);
  }
  if (reader->graph->node_count == first_node)
    ISB_TRY(add_placeholder_node(&ctx, is_translated && ctx.status == ISOBIT_OK));
  return define_outputs(&ctx, message, indices);
}
