// Liveness analysis, and the passes that remove nodes: dead-code and Identity elimination.
#include "core/operators/math/convert.h"
#include "core/passes/rewrite.h"

static void raise_liveness(isb_tensor *tensor, isb_liveness liveness) {
  if (tensor && tensor->liveness < liveness) tensor->liveness = liveness;
}

bool isb_uses_subgraph_output(const isb_node *owner, size_t index) {
  return !is_pending(owner) || !owner->op->selects_subgraph ||
         owner->outputs[index]->liveness != ISB_DEAD;
}

bool isb_needs_input_data(const isb_node *node, isb_liveness liveness, size_t index) {
  return liveness != ISB_DEAD && is_pending(node) && isb_reads_input(node, index) &&
         (liveness == ISB_LIVE || isb_input_at(node, index)->role == ISB_SHAPE_OPERAND);
}

// A subgraph may write variables, so its owner is always live.
static void analyze_node(isb_node *node) {
  node->liveness = ISB_DEAD;
  if (!is_pending(node)) return;
  if (node->validates_shapes) node->liveness = ISB_SHAPE_LIVE;
  if (node->subgraph_count > 0 || isb_is_stateful(node)) node->liveness = ISB_LIVE;
  for (size_t i = 0; i < node->output_count; i++) {
    if (node->liveness < node->outputs[i]->liveness) node->liveness = node->outputs[i]->liveness;
  }
  for (size_t i = 0; node->liveness != ISB_DEAD && i < node->input_count; i++) {
    raise_liveness(node->inputs[i],
                   isb_needs_input_data(node, node->liveness, i) ? ISB_LIVE : ISB_SHAPE_LIVE);
  }
  for (size_t i = 0; i < node->subgraph_count; i++) {
    for (size_t k = 0; k < node->subgraphs[i]->output_count; k++) {
      if (isb_uses_subgraph_output(node, k))
        raise_liveness(node->subgraphs[i]->outputs[k], ISB_LIVE);
    }
  }
}

void isb_analyze_liveness(const isb_loader *loader) {
  const isb_graph *graph = loader->graph;
  for (size_t i = 0; i < graph->tensor_count; i++) graph->tensors[i]->liveness = ISB_DEAD;
  for (size_t i = 0; i < graph->output_count; i++) graph->outputs[i].tensor->liveness = ISB_LIVE;
  for (isb_node *node = loader->last_node; node; node = node->previous) analyze_node(node);
}

isobit_status isb_eliminate_dead_code(isb_loader *loader) {
  isb_analyze_liveness(loader);
  for (isb_node *node = loader->first_node; node; node = node->next) {
    if (node->liveness == ISB_DEAD) isb_remove_node(loader, node);
  }
  return ISOBIT_OK;
}

// Consumers take quantization parameters from their inputs, so those must be equal too.
static bool is_removable_identity(const isb_node *node) {
  if (node->op != &isb_op_identity) return false;
  const isb_tensor *input = node->inputs[0], *output = node->outputs[0];
  return !output->is_output && input->scale_count <= 1 &&
         input->scale_count == output->scale_count &&
         input->quantization.scale == output->quantization.scale &&
         input->quantization.zero_point == output->quantization.zero_point;
}

isobit_status isb_eliminate_identities(isb_loader *loader) {
  for (isb_node *node = loader->first_node; node; node = node->next) {
    if (!is_removable_identity(node)) continue;
    ISB_TRY(isb_replace_uses(loader, node->outputs[0], node->inputs[0]));
    isb_remove_node(loader, node);
  }
  return ISOBIT_OK;
}
