// The last pass: runs each operator's `prepare` hook, and decides which constants runs need.
#include "core/passes/passes.h"

typedef isobit_status node_visitor(isb_loader *loader, isb_node *node);

// Visits the reader's nodes, and then those that passes have made.
static isobit_status visit_nodes(isb_loader *loader, node_visitor *visit) {
  const isb_graph *graph = loader->graph;
  for (size_t i = 0; i < graph->node_count; i++) ISB_TRY(visit(loader, graph->nodes[i]));
  for (isb_node *node = loader->first_node; node; node = node->next) {
    if (node->original && graph->unsupported_count == 0) ISB_TRY(visit(loader, node));
  }
  return ISOBIT_OK;
}

// A copy with the same operator and constants shares what was prepared for its original.
static isobit_status prepare_node(isb_loader *loader, isb_node *node) {
  const isb_node *original = node->original;
  if (!original || original->op != node->op || node->has_new_constants)
    return isb_handle_node_status(loader, node, node->op->prepare(loader, node));
  node->prepared = original->prepared;
  node->consumed = original->consumed;
  return ISOBIT_OK;
}

static isobit_status prepare_early_node(isb_loader *loader, isb_node *node) {
  return is_pending(node) && node->op->prepare && !node->op->prepares_last
             ? prepare_node(loader, node)
             : ISOBIT_OK;
}

static isobit_status prepare_late_node(isb_loader *loader, isb_node *node) {
  return is_pending(node) && node->op->prepares_last ? prepare_node(loader, node) : ISOBIT_OK;
}

// The data that a shape operand is computed from is a shape operand too.
static void mark_shape_operands(const isb_node *node) {
  if (!is_pending(node)) return;
  bool has_marked_output = false;
  for (size_t i = 0; i < node->output_count; i++) {
    if (!node->outputs[i]->is_shape_operand) continue;
    has_marked_output = true;
    for (size_t k = 0; node->op->selects_subgraph && k < node->subgraph_count; k++) {
      if (node->subgraphs[k]->outputs[i]) node->subgraphs[k]->outputs[i]->is_shape_operand = true;
    }
  }
  for (size_t i = 0; i < node->input_count; i++) {
    if (isb_reads_input(node, i))
      node->inputs[i]->is_shape_operand |=
          has_marked_output || isb_input_at(node, i)->role == ISB_SHAPE_OPERAND;
  }
}

// A constant that shape inference may read is loaded now, and any other once the model is known to
// fit the memory limit.
static isobit_status keep_constant(isb_loader *loader, const isb_tensor *tensor) {
  isb_constant *constant = tensor ? tensor->constant : NULL;
  if (!constant) return ISOBIT_OK;
  constant->is_kept = true;
  return tensor->is_shape_operand || constant->size <= ISB_SMALL_CONSTANT
             ? isb_constant_load(loader, constant)
             : ISOBIT_OK;
}

static isobit_status keep_node_constants(isb_loader *loader, isb_node *node) {
  for (size_t i = 0; is_pending(node) && i < node->input_count; i++) {
    if (isb_reads_input(node, i)) ISB_TRY(keep_constant(loader, node->inputs[i]));
  }
  for (size_t i = 0; is_pending(node) && i < node->subgraph_count; i++) {
    for (size_t k = 0; k < node->subgraphs[i]->output_count; k++)
      ISB_TRY(keep_constant(loader, node->subgraphs[i]->outputs[k]));
  }
  const bool is_traced = node->is_folded && !node->subgraph->is_setup && !node->is_untraced;
  for (size_t i = 0; is_traced && i < node->output_count; i++) {
    const isb_constant *result = node->outputs[i]->constant;
    if (node->outputs[i]->is_traced && (!result->restore || result->size <= ISB_SMALL_CONSTANT))
      ISB_TRY(keep_constant(loader, node->outputs[i]));
  }
  return ISOBIT_OK;
}

isobit_status isb_prepare_nodes(isb_loader *loader) {
  const isb_graph *graph = loader->graph;
  ISB_TRY(visit_nodes(loader, prepare_early_node));
  ISB_TRY(visit_nodes(loader, prepare_late_node));
  for (size_t i = graph->node_count; i-- > 0;) mark_shape_operands(graph->nodes[i]);
  for (const isb_node *node = loader->last_node; node; node = node->previous)
    mark_shape_operands(node);
  ISB_TRY(visit_nodes(loader, keep_node_constants));
  for (size_t i = 0; i < graph->output_count; i++)
    ISB_TRY(keep_constant(loader, graph->outputs[i].tensor));
  return ISOBIT_OK;
}
