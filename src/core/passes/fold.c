// Constant folding: evaluates the nodes whose inputs are all constants.
#include "core/operators/math/convert.h"
#include "core/passes/passes.h"

extern const isb_operator isb_op_cast;

// The work limit that keeps loading fast: this many operations, plus a few for each byte of the
// file. The nodes beyond it are evaluated in every run instead.
enum { MAX_FOLDING_WORK = 1 << 27, WORK_PER_FILE_BYTE = 4 };

static isobit_status prepare_for_evaluation(isb_loader *loader, isb_node *node) {
  if (!node->op->prepare) return ISOBIT_OK;
  loader->heap = &loader->temporary;
  loader->is_load_time_evaluation = true;
  const isobit_status status = node->op->prepare(loader, node);
  loader->heap = &loader->graph->heap;
  loader->is_load_time_evaluation = false;
  return status;
}

isobit_status isb_init_load_time_step(isb_loader *loader, isb_node *node, isb_step *step) {
  ISB_TRY(prepare_for_evaluation(loader, node));
  isb_heap *heap = &loader->temporary;
  const size_t count = node->input_count + node->output_count;
  isb_value *values = isb_heap_allocate(heap, count, sizeof *values);
  REQUIRE_MEMORY(loader->error, values);
  isb_value **links = isb_heap_allocate(heap, count, sizeof(isb_value *));
  REQUIRE_MEMORY(loader->error, links);
  for (size_t i = 0; i < count; i++) {
    const isb_tensor *tensor =
        i < node->input_count ? node->inputs[i] : node->outputs[i - node->input_count];
    if (!tensor) continue;
    values[i] = isb_make_value(tensor);
    values[i].is_known = values[i].data != NULL;
    links[i] = &values[i];
  }
  *step = (isb_step){.node = node,
                     .inputs = links,
                     .outputs = links + node->input_count,
                     .context = &loader->graph->context,
                     .error = loader->error};
  return ISOBIT_OK;
}

static bool can_fold(const isb_node *node) {
  for (size_t i = 0; i < node->input_count; i++) {
    if (node->inputs[i] && !is_constant(node->inputs[i])) return false;
  }
  return node->output_count > 0 && node->subgraph_count == 0;
}

static void share_constant(isb_node *node, const isb_shape *shape) {
  node->outputs[0]->constant = node->inputs[0]->constant;
  node->outputs[0]->shape = *shape;
  node->is_folded = true;
}

static isobit_status try_folding(isb_loader *loader, isb_node *node, uint64_t *remaining_work) {
  isb_node copy = *node;
  for (size_t i = 0; i < node->input_count; i++) {
    if (!isb_reads_input(node, i)) continue;
    isb_constant *constant = node->inputs[i]->constant;
    const uint64_t cost = constant->data ? 0 : constant->size / sizeof(float);
    if (cost > *remaining_work) return ISOBIT_OK;
    *remaining_work -= cost;
    ISB_TRY(isb_constant_load(loader, constant));
  }
  isb_step step;
  ISB_TRY(isb_init_load_time_step(loader, &copy, &step));
  const uint64_t inference_work = isb_estimate_inference_work(&step);
  if (inference_work > *remaining_work) return ISOBIT_OK;
  *remaining_work -= inference_work;
  ISB_TRY(isb_step_shape(&step, &loader->temporary));
  if (step.is_alias && step.outputs[0]->size == node->inputs[0]->constant->size) {
    share_constant(node, &step.outputs[0]->shape);
    return ISOBIT_OK;
  }
  if (step.work > *remaining_work) return ISOBIT_OK;
  *remaining_work -= step.work;
  for (size_t i = 0; i < node->output_count; i++) {
    isb_constant *result = isb_graph_add_constant(loader->graph);
    REQUIRE_MEMORY(loader->error, result);
    result->storage = ISB_NOT_STORED;
    result->size = step.outputs[i]->size;
    ISB_TRY(isb_constant_load(loader, result));
    step.outputs[i]->data = result->data;
  }
  ISB_TRY(isb_step_evaluate(&step, &loader->temporary));
  // The results are the graph's latest constants.
  isb_constant *result = loader->graph->constants;
  for (size_t i = node->output_count; i-- > 0; result = result->next) {
    node->outputs[i]->constant = result;
    node->outputs[i]->shape = step.outputs[i]->shape;
  }
  node->is_folded = true;
  return ISOBIT_OK;
}

// Traces also omit what is folded from an untraced node.
static bool follows_untraced(const isb_node *node) {
  for (size_t i = 0; i < node->input_count; i++) {
    const isb_node *producer = node->inputs[i] ? node->inputs[i]->producer : NULL;
    if (producer && producer->is_untraced) return true;
  }
  return false;
}

static bool has_weights(isb_tensor *const *tensors, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (tensors[i] && tensors[i]->constant->size > ISB_SMALL_CONSTANT) return true;
  }
  return false;
}

typedef struct usage {
  bool is_fixed;    // It depends on constants alone.
  bool is_weights;  // And one of those is large.
  bool is_read;
} usage;

// A reader may give a MatMul its weights from before the nodes that transpose or dequantize them.
// Those nodes are then unused, and folding them would waste time and memory.
static isobit_status drop_unread_weights(isb_loader *loader) {
  const isb_graph *graph = loader->graph;
  usage *usages = isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof *usages);
  REQUIRE_MEMORY(loader->error, usages);
  for (size_t i = 0; i < graph->tensor_count; i++) {
    if (is_constant(graph->tensors[i]))
      usages[i] = (usage){true, has_weights(&graph->tensors[i], 1), false};
  }
  for (size_t i = 0; i < graph->node_count; i++) {
    const isb_node *node = graph->nodes[i];
    if (!is_pending(node) || node->output_count != 1 || node->subgraph_count > 0) continue;
    usage *output = &usages[node->outputs[0]->index];
    output->is_fixed = true;
    for (size_t k = 0; k < node->input_count; k++) {
      if (!node->inputs[k]) continue;
      output->is_fixed &= usages[node->inputs[k]->index].is_fixed;
      output->is_weights |= usages[node->inputs[k]->index].is_weights;
    }
    output->is_weights &= output->is_fixed;
  }
  for (size_t i = graph->node_count; i-- > 0;) {
    isb_node *node = graph->nodes[i];
    const usage *output = node->output_count == 1 ? &usages[node->outputs[0]->index] : NULL;
    node->is_dropped |=
        output && output->is_weights && !output->is_read && !node->outputs[0]->is_output;
    for (size_t k = 0; !node->is_dropped && k < node->input_count; k++) {
      if (node->inputs[k]) usages[node->inputs[k]->index].is_read = true;
    }
  }
  return ISOBIT_OK;
}

static isobit_status fold_node(isb_loader *loader, isb_node *node, uint64_t *remaining_work) {
  // Weights stay in the file, so that no wide copy of float16 ones need ever exist.
  if (node->op == &isb_op_identity) {
    share_constant(node, &node->inputs[0]->shape);
    node->is_untraced = true;
    return ISOBIT_OK;
  }
  if (node->op == &isb_op_cast && node->inputs[0]->dtype == ISOBIT_FLOAT16) {
    node->is_folded = true;
    return isb_loader_add_converted(loader, node->inputs[0], (isobit_quantization){0},
                                    node->outputs[0]);
  }
  const isb_heap mark = loader->temporary;
  const isobit_status status = try_folding(loader, node, remaining_work);
  isb_heap_rewind(&loader->temporary, &mark);
  node->is_untraced = node->is_folded && (node->is_untraced || follows_untraced(node));
  for (size_t k = 0; k < node->input_count; k++) {
    if (node->inputs[k]) isb_constant_unload(loader, node->inputs[k]->constant);
  }
  // Any other failure recurs when the node is prepared, inferred or run.
  return status == ISOBIT_ERROR_MEMORY ? status : ISOBIT_OK;
}

isobit_status isb_fold_constants(isb_loader *loader) {
  const isb_graph *graph = loader->graph;
  uint64_t remaining_work =
      MAX_FOLDING_WORK + (uint64_t)loader->file.source.file_size * WORK_PER_FILE_BYTE;
  if (graph->omits_folded_weights) ISB_TRY(drop_unread_weights(loader));
  for (size_t i = 0; i < graph->node_count; i++) {
    isb_node *node = graph->nodes[i];
    if (!is_pending(node) || !can_fold(node)) {
      node->is_untraced = false;
    } else {
      ISB_TRY(fold_node(loader, node, &remaining_work));
      if (graph->omits_folded_weights)
        node->is_untraced = node->is_folded && has_weights(node->outputs, node->output_count);
    }
  }
  return ISOBIT_OK;
}
