// Splits the node list into a program for each subgraph, with its captures and tensor lifetimes.
#include "core/passes/passes.h"

extern const isb_operator isb_op_reshape, isb_op_strided_matmul;

typedef struct emitter {
  isb_loader *loader;
  isb_variant variant;
  const isb_node **last_uses;        // By tensor index.
  const isb_subgraph **captured_by;  // By tensor index: the latest subgraph to capture it.
  isb_tensor **captures;             // Those of the current subgraph.
} emitter;

static isobit_status distribute_nodes(isb_loader *loader, isb_variant variant) {
  isb_heap *heap = &loader->graph->heap;
  for (const isb_node *node = loader->first_node; node; node = node->next)
    node->subgraph->programs[variant].node_count++;
  for (const isb_node *node = loader->first_node; node; node = node->next) {
    isb_program *program = &node->subgraph->programs[variant];
    if (!program->nodes) {
      program->nodes = isb_heap_allocate(heap, program->node_count, sizeof(isb_node *));
      program->liveness = isb_heap_allocate(heap, program->node_count, sizeof(isb_liveness));
      REQUIRE_MEMORY(loader->error, program->nodes && program->liveness);
      program->node_count = 0;
    }
    program->liveness[program->node_count] = node->liveness;
    program->nodes[program->node_count++] = node;
  }
  return ISOBIT_OK;
}

// Extends a tensor's lifetime to `node`, or to the subgraph's end if that is NULL. A tensor of an
// outer subgraph becomes a capture instead. Constants and variables need neither.
static void record_read(const emitter *self, isb_subgraph *subgraph, const isb_node *node,
                        isb_tensor *tensor) {
  if (!tensor || tensor->constant || tensor->is_variable) return;
  if (tensor->subgraph == subgraph) {
    self->last_uses[tensor->index] = node;
  } else if (self->captured_by[tensor->index] != subgraph) {
    self->captured_by[tensor->index] = subgraph;
    self->captures[subgraph->programs[self->variant].capture_count++] = tensor;
  }
}

static void record_node(const emitter *self, const isb_node *node, isb_liveness liveness) {
  for (size_t i = 0; i < node->input_count; i++) {
    if (isb_needs_input_data(node, self->variant == ISB_UNFUSED ? ISB_LIVE : liveness, i))
      record_read(self, node->subgraph, node, node->inputs[i]);
  }
  for (size_t i = 0; i < node->subgraph_count; i++) {
    const isb_program *nested = &node->subgraphs[i]->programs[self->variant];
    for (size_t k = 0; k < nested->capture_count; k++)
      record_read(self, node->subgraph, node, nested->captures[k]);
  }
  for (size_t i = 0; i < node->output_count; i++) self->last_uses[node->outputs[i]->index] = node;
}

// `owner` is NULL for the main graph.
static isobit_status complete_program(const emitter *self, const isb_node *owner,
                                      isb_subgraph *subgraph) {
  isb_graph *graph = self->loader->graph;
  isb_program *program = &subgraph->programs[self->variant];
  for (size_t i = 0; i < program->node_count; i++) {
    const isb_node *node = program->nodes[i];
    for (size_t k = 0; k < node->subgraph_count; k++)
      ISB_TRY(complete_program(self, node, node->subgraphs[k]));
  }
  for (size_t i = 0; i < program->node_count; i++)
    record_node(self, program->nodes[i], program->liveness[i]);
  if (!owner) {
    for (size_t i = 0; i < graph->output_count; i++)
      self->last_uses[graph->outputs[i].tensor->index] = NULL;
    return ISOBIT_OK;
  }
  program->outputs = isb_heap_allocate(&graph->heap, subgraph->output_count, sizeof(isb_tensor *));
  REQUIRE_MEMORY(self->loader->error, program->outputs);
  for (size_t i = 0; i < subgraph->output_count; i++) {
    if (self->variant == ISB_UNFUSED || isb_uses_subgraph_output(owner, i))
      program->outputs[i] = subgraph->outputs[i];
    record_read(self, subgraph, NULL, program->outputs[i]);
  }
  program->captures = isb_heap_allocate(&graph->heap, program->capture_count, sizeof(isb_tensor *));
  REQUIRE_MEMORY(self->loader->error, program->captures);
  for (size_t i = 0; i < program->capture_count; i++) program->captures[i] = self->captures[i];
  return ISOBIT_OK;
}

static isobit_status emit_programs(isb_loader *loader, isb_variant variant) {
  isb_graph *graph = loader->graph;
  isb_analyze_liveness(loader);
  ISB_TRY(distribute_nodes(loader, variant));
  const isb_heap mark = loader->temporary;
  const emitter self = {
      loader, variant, isb_heap_allocate(&graph->heap, graph->tensor_count, sizeof(isb_node *)),
      isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof(isb_subgraph *)),
      isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof(isb_tensor *))};
  REQUIRE_MEMORY(loader->error, self.last_uses && self.captured_by && self.captures);
  graph->last_uses[variant] = self.last_uses;
  ISB_TRY(complete_program(&self, NULL, &graph->main));
  isb_heap_rewind(&loader->temporary, &mark);
  return ISOBIT_OK;
}

// Attention's key and value inputs are large, and copying them into the arena takes longer than
// reading them. STRIDED_MATMUL needs no alignment or over-read padding and writes to no input, so a
// graph input that only it reads, directly or through RESHAPE, stays in the caller's memory.
static isobit_status find_borrowed_tensors(isb_loader *loader) {
  isb_graph *graph = loader->graph;
  bool *needs_arena = isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof(bool));
  REQUIRE_MEMORY(loader->error, needs_arena);
  for (size_t i = 0; i < graph->tensor_count; i++) needs_arena[i] = graph->tensors[i]->is_output;
  for (const isb_node *node = loader->last_node; node; node = node->previous) {
    for (size_t i = 0; node->op != &isb_op_strided_matmul && i < node->input_count; i++) {
      if (!isb_needs_input_data(node, node->liveness, i)) continue;
      const bool is_reshaped = node->op == &isb_op_reshape && i == 0;
      needs_arena[node->inputs[i]->index] |= !is_reshaped || needs_arena[node->outputs[0]->index];
    }
  }
  for (size_t i = 0; i < graph->input_count; i++) {
    isb_tensor *input = graph->inputs[i].tensor;
    input->is_borrowed = !needs_arena[input->index] && !input->is_variable;
  }
  for (const isb_node *node = loader->first_node; node; node = node->next) {
    if (node->liveness == ISB_LIVE && node->op == &isb_op_reshape)
      node->outputs[0]->is_borrowed = node->inputs[0]->is_borrowed;
  }
  return ISOBIT_OK;
}

isobit_status isb_emit_unfused_programs(isb_loader *loader) {
  return emit_programs(loader, ISB_UNFUSED);
}

isobit_status isb_emit_fused_programs(isb_loader *loader) {
  ISB_TRY(emit_programs(loader, ISB_FUSED));
  return find_borrowed_tensors(loader);
}
