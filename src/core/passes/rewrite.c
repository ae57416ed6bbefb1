#include "core/passes/rewrite.h"

static void link_use(isb_use *use, isb_tensor *tensor) {
  use->next = tensor->uses;
  use->link = &tensor->uses;
  if (use->next) use->next->link = &use->next;
  tensor->uses = use;
}

static void unlink_use(const isb_use *use) {
  *use->link = use->next;
  if (use->next) use->next->link = use->link;
}

isobit_status isb_insert_node(isb_loader *loader, isb_node *node, isb_node *next) {
  node->uses = isb_heap_allocate(&loader->temporary, node->input_count, sizeof(isb_use));
  REQUIRE_MEMORY(loader->error, node->uses);
  for (size_t i = 0; i < node->input_count; i++) {
    node->uses[i] = (isb_use){.node = node, .index = i};
    if (node->inputs[i]) link_use(&node->uses[i], node->inputs[i]);
  }
  for (size_t i = 0; i < node->output_count; i++) {
    node->outputs[i]->producer = node;
    node->outputs[i]->subgraph = node->subgraph;
  }
  node->next = next;
  node->previous = next ? next->previous : loader->last_node;
  *(node->previous ? &node->previous->next : &loader->first_node) = node;
  *(next ? &next->previous : &loader->last_node) = node;
  return ISOBIT_OK;
}

void isb_remove_node(isb_loader *loader, isb_node *node) {
  for (size_t i = 0; i < node->input_count; i++) {
    if (node->inputs[i]) unlink_use(&node->uses[i]);
  }
  *(node->previous ? &node->previous->next : &loader->first_node) = node->next;
  *(node->next ? &node->next->previous : &loader->last_node) = node->previous;
}

isobit_status isb_replace_node(isb_loader *loader, isb_node *node, isb_node *replacement) {
  isb_remove_node(loader, node);
  return isb_insert_node(loader, replacement, node->next);
}

isobit_status isb_replace_uses(isb_loader *loader, isb_tensor *tensor, isb_tensor *replacement) {
  while (tensor->uses) {
    isb_node *consumer = tensor->uses->node;
    const size_t index = tensor->uses->index;
    if (!consumer->original) {
      isb_node *copy = isb_graph_copy_node(loader->graph, consumer);
      REQUIRE_MEMORY(loader->error, copy);
      ISB_TRY(isb_replace_node(loader, consumer, copy));
      consumer = copy;
    }
    unlink_use(&consumer->uses[index]);
    consumer->inputs[index] = replacement;
    link_use(&consumer->uses[index], replacement);
  }
  return ISOBIT_OK;
}

static bool is_read(const isb_use *use) {
  return isb_needs_input_data(use->node, use->node->liveness, use->index);
}

size_t isb_count_reads(const isb_tensor *tensor, size_t limit) {
  size_t count = tensor->is_output ? limit : 0;
  for (const isb_use *use = tensor->uses; use && count < limit; use = use->next)
    count += is_read(use);
  return count;
}

isb_node *isb_find_only_reader(const isb_tensor *tensor) {
  if (isb_count_reads(tensor, 2) != 1) return NULL;
  const isb_use *use = tensor->uses;
  while (!is_read(use)) use = use->next;
  return use->node;
}

isobit_status isb_build_node_list(isb_loader *loader) {
  const isb_graph *graph = loader->graph;
  for (size_t i = 0; i < graph->node_count; i++) {
    isb_node *node = graph->nodes[i];
    if (!node->subgraph->is_setup && !node->is_dropped && (node->op || node->unsupported_reason))
      ISB_TRY(isb_insert_node(loader, node, NULL));
  }
  return ISOBIT_OK;
}
