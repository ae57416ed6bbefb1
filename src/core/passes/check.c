// Checks the order of the nodes, and each node against its operator's descriptor, without shapes.
#include "core/graph/complex.h"
#include "core/passes/passes.h"

// What has happened to a tensor so far, in the order of the nodes.
typedef enum history { UNTOUCHED, READ_AS_CONSTANT, WRITTEN } history;

isobit_status isb_handle_node_status(isb_loader *loader, isb_node *node, isobit_status status) {
  if (status == ISOBIT_ERROR_UNSUPPORTED) status = isb_graph_mark_unsupported(loader->graph, node);
  if (status == ISOBIT_OK) return status;
  return isb_add_node_context(node, status == ISOBIT_ERROR_SHAPE ? ISOBIT_ERROR_FORMAT : status,
                              loader->error);
}

// The bound keeps every product of two scales finite.
static isobit_status check_scale(const isb_tensor *tensor, isobit_error *error) {
  if (!isb_is_type(tensor->dtype, ISB_8BIT)) return ISOBIT_OK;
  if (tensor->scale_count != 1)
    REFUSE(error, "%s values need one scale and zero point for the whole tensor",
           tensor->type_name);
  const float scale = tensor->quantization.scale;
  if (scale > 0 && scale <= 0x1p60F) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_FORMAT,
                  "tensor %zu has a scale of %g, which is not above 0 and at most 2^60",
                  tensor->index, (double)scale);
}

static isobit_status check_input(const isb_node *node, size_t index, isobit_error *error) {
  const isb_input *expected = isb_input_at(node, index);
  const isb_tensor *input = node->inputs[index], *first = node->inputs[0];
  if (!input) {
    if (expected->is_optional) return ISOBIT_OK;
    return isb_fail(error, ISOBIT_ERROR_SHAPE, "its input `%s` is missing", expected->name);
  }
  if (input->unsupported_reason) REFUSE(error, "%s", input->unsupported_reason);
  if (input->is_variable != (expected->role == ISB_STATE)) {
    REFUSE(error, "`%s` %s be a variable", expected->name, input->is_variable ? "cannot" : "must");
  }
  if (input->is_variable) return ISOBIT_OK;
  if (!expected->types && input->dtype != first->dtype)
    REFUSE(error, "%s with %s is not supported", first->type_name, input->type_name);
  if (expected->types && !isb_is_type(input->dtype, expected->types))
    REFUSE(error, "%s %s is not supported", input->type_name, expected->name);
  // An input of its own type, such as weights, is the operator's to check.
  const bool is_operand = index == 0 || !expected->types;
  return node->op->needs_scales && is_operand ? check_scale(input, error) : ISOBIT_OK;
}

static isobit_status check_output(const isb_node *node, const isb_tensor *output,
                                  isobit_error *error) {
  const isb_operator *op = node->op;
  const isb_tensor *input = node->inputs[0];
  if (output->unsupported_reason) REFUSE(error, "%s", output->unsupported_reason);
  if (output->is_variable) REFUSE(error, "an output cannot be a variable");
  if (op->output_types ? !isb_is_type(output->dtype, op->output_types)
                       : output->dtype != input->dtype) {
    REFUSE(error, "%s input with %s output is not supported", input->type_name, output->type_name);
  }
  return op->needs_scales ? check_scale(output, error) : ISOBIT_OK;
}

static isobit_status check_node(isb_node *node, isobit_error *error) {
  const isb_operator *op = node->op;
  const size_t outputs = node->output_count;
  REQUIRE(error, op->repeats_last_input || node->input_count == isb_input_count(op),
          "it has %zu inputs, but takes at most %zu", node->input_count, isb_input_count(op));
  const size_t min_outputs = op->outputs == ISB_ONE_OUTPUT || op->outputs == ISB_SOME_OUTPUTS;
  const bool allows_more = op->outputs == ISB_SOME_OUTPUTS || op->outputs == ISB_ANY_OUTPUTS;
  REQUIRE(error, allows_more ? outputs >= min_outputs : outputs == min_outputs,
          "it has %zu outputs, but must have %s%zu", outputs, allows_more ? "at least " : "",
          min_outputs);
  for (size_t i = 0; i < node->input_count; i++) ISB_TRY(check_input(node, i, error));
  for (size_t i = 0; i < outputs; i++) ISB_TRY(check_output(node, node->outputs[i], error));
  return op->check ? op->check(node, error) : ISOBIT_OK;
}

// A tensor's stored data counts only if no node writes it. A file cannot store an empty constant's
// data, so a tensor that is read unwritten and is declared empty counts as one.
static isobit_status claim_value(isb_loader *loader, isb_tensor *tensor, history *histories,
                                 bool *has_value) {
  *has_value = histories[tensor->index] != UNTOUCHED || tensor->unsupported_reason;
  if (*has_value) return ISOBIT_OK;
  const bool is_empty = tensor->shape.rank <= ISB_MAX_RANK && isb_shape_count(&tensor->shape) == 0;
  if (is_empty && !tensor->constant) {
    tensor->constant = isb_graph_add_constant(loader->graph);
    REQUIRE_MEMORY(loader->error, tensor->constant);
  }
  *has_value = tensor->constant || tensor->is_variable;
  histories[tensor->index] = READ_AS_CONSTANT;
  return ISOBIT_OK;
}

static isobit_status check_subgraph_outputs(isb_loader *loader, const isb_subgraph *subgraph,
                                            history *histories) {
  for (size_t i = 0; i < subgraph->output_count; i++) {
    bool has_value;
    if (!subgraph->outputs[i]) continue;
    subgraph->outputs[i]->is_output = true;
    ISB_TRY(claim_value(loader, subgraph->outputs[i], histories, &has_value));
    if (has_value) continue;
    return isb_fail(loader->error, ISOBIT_ERROR_FORMAT,
                    "no operator computes output %zu of subgraph \"%s\"", i, subgraph->name);
  }
  return ISOBIT_OK;
}

static isobit_status check_order(isb_loader *loader, isb_node *node, history *histories) {
  for (size_t i = 0; i < node->input_count; i++) {
    isb_tensor *input = node->inputs[i];
    bool has_value = true;
    if (input) ISB_TRY(claim_value(loader, input, histories, &has_value));
    if (has_value || node->unsupported_reason) continue;
    return isb_fail(loader->error, ISOBIT_ERROR_FORMAT,
                    "it reads tensor %zu, which has no value yet", input->index);
  }
  for (size_t i = 0; i < node->subgraph_count; i++)
    ISB_TRY(check_subgraph_outputs(loader, node->subgraphs[i], histories));
  for (size_t i = 0; i < node->output_count; i++) {
    isb_tensor *output = node->outputs[i];
    if (histories[output->index] != UNTOUCHED) {
      return isb_fail(loader->error, ISOBIT_ERROR_FORMAT,
                      "it writes tensor %zu, which already has a value", output->index);
    }
    histories[output->index] = WRITTEN;
    output->producer = node;
    output->constant = NULL;
  }
  return ISOBIT_OK;
}

static isobit_status check_graph_io(const isb_tensor *tensor, const char *kind, size_t index,
                                    isobit_error *error) {
  if (tensor->unsupported_reason)
    REFUSE(error, "%s %zu: %s", kind, index, tensor->unsupported_reason);
  if (isb_is_complex(tensor)) REFUSE(error, "%s %zu: %s", kind, index, ISB_COMPLEX_UNSUPPORTED);
  if (tensor->is_variable) REFUSE(error, "%s %zu: a variable cannot be one", kind, index);
  return ISOBIT_OK;
}

static isobit_status check_inputs_and_outputs(isb_loader *loader, history *histories) {
  const isb_graph *graph = loader->graph;
  for (size_t i = 0; i < graph->input_count; i++)
    ISB_TRY(check_graph_io(graph->inputs[i].tensor, "input", i, loader->error));
  for (size_t i = 0; i < graph->output_count; i++) {
    bool has_value;
    ISB_TRY(check_graph_io(graph->outputs[i].tensor, "output", i, loader->error));
    ISB_TRY(claim_value(loader, graph->outputs[i].tensor, histories, &has_value));
    if (!has_value)
      return isb_fail(loader->error, ISOBIT_ERROR_FORMAT, "no operator computes output %zu", i);
  }
  return ISOBIT_OK;
}

static isobit_status define_input(const isb_subgraph *subgraph, size_t index, isb_tensor *input,
                                  history *histories, isobit_error *error) {
  if (!input) return ISOBIT_OK;
  if (histories[input->index] == WRITTEN) {
    return isb_fail(error, ISOBIT_ERROR_FORMAT, "the model lists input %s%zu twice",
                    subgraph->path_prefix, index);
  }
  histories[input->index] = WRITTEN;
  input->constant = NULL;
  input->subgraph = subgraph;
  return ISOBIT_OK;
}

static isobit_status define_inputs(const isb_graph *graph, history *histories,
                                   isobit_error *error) {
  for (size_t i = 0; i < graph->input_count; i++)
    ISB_TRY(define_input(&graph->main, i, graph->inputs[i].tensor, histories, error));
  for (size_t i = 0; i < graph->node_count; i++) {
    for (size_t j = 0; j < graph->nodes[i]->subgraph_count; j++) {
      const isb_subgraph *subgraph = graph->nodes[i]->subgraphs[j];
      for (size_t k = 0; k < subgraph->input_count; k++)
        ISB_TRY(define_input(subgraph, k, subgraph->inputs[k], histories, error));
    }
  }
  return ISOBIT_OK;
}

isobit_status isb_check_nodes(isb_loader *loader) {
  isb_graph *graph = loader->graph;
  history *histories =
      isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof *histories);
  REQUIRE_MEMORY(loader->error, histories);
  ISB_TRY(define_inputs(graph, histories, loader->error));
  for (size_t i = 0; i < graph->output_count; i++) graph->outputs[i].tensor->is_output = true;
  const isb_node *last_unsupported = NULL;
  for (size_t i = 0; i < graph->node_count; i++) {
    isb_node *node = graph->nodes[i];
    if (node->is_dropped) node->unsupported_reason = NULL;
    if (node->is_dropped) continue;
    graph->unsupported_count += node->unsupported_reason != NULL;
    ISB_TRY(isb_handle_node_status(loader, node, check_order(loader, node, histories)));
    if (is_pending(node))
      ISB_TRY(isb_handle_node_status(loader, node, check_node(node, loader->error)));
    if (!node->unsupported_reason) continue;
    node->repeats_unsupported_reason =
        last_unsupported && last_unsupported->source_outputs == node->source_outputs;
    graph->unsupported_count -= node->repeats_unsupported_reason;
    last_unsupported = node;
  }
  if (graph->unsupported_count == 0) ISB_TRY(check_inputs_and_outputs(loader, histories));
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const isb_tensor *tensor = graph->tensors[i];
    if (tensor->constant)
      ISB_TRY(isb_check_shape(&tensor->shape, isobit_dtype_size(tensor->dtype), loader->error));
  }
  return ISOBIT_OK;
}
