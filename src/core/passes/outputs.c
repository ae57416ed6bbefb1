// The `outputs` load option.
#include <string.h>

#include "core/passes/passes.h"

static isobit_status find_output(const isb_graph *graph, const char *name, isb_graph_io *output,
                                 isobit_error *error) {
  if (!name) return isb_fail(error, ISOBIT_ERROR_NULL, "a name in `outputs` is NULL");
  for (size_t i = 0; i < graph->output_count; i++) {
    *output = graph->outputs[i];
    if (output->name && strcmp(output->name, name) == 0) return ISOBIT_OK;
  }
  *output = (isb_graph_io){0};
  for (size_t i = 0; *name && i < graph->main_tensor_count; i++) {
    if (strcmp(graph->tensors[i]->name, name) != 0) continue;
    if (output->tensor) {
      return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "tensors %zu and %zu are both named \"%s\"",
                      output->tensor->index, i, name);
    }
    output->tensor = graph->tensors[i];
  }
  if (output->tensor) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                  "the model has no output or tensor named \"%s\"; `isobit info` lists them", name);
}

// A node that uses a needed variable may be the one that writes it.
static bool is_needed(const isb_node *node, const bool *needed) {
  for (size_t i = 0; i < node->output_count; i++) {
    if (needed[node->outputs[i]->index]) return true;
  }
  for (size_t i = 0; i < node->input_count; i++) {
    if (node->inputs[i] && node->inputs[i]->is_variable && needed[node->inputs[i]->index])
      return true;
  }
  for (size_t i = 0; i < node->subgraph_count; i++) {
    if (node->subgraphs[i]->has_needed_node) return true;
  }
  return false;
}

static bool selects_unneeded_output(const isb_node *owner, size_t index, const bool *needed) {
  return owner->op && owner->op->selects_subgraph && !needed[owner->outputs[index]->index];
}

// Returns whether it needed another variable or subgraph, whose writers or owner may come later.
static bool keep_node(const isb_node *node, bool *needed) {
  bool has_changed = !node->subgraph->has_needed_node;
  node->subgraph->has_needed_node = true;
  for (size_t i = 0; i < node->input_count; i++) {
    const isb_tensor *input = node->inputs[i];
    if (!input) continue;
    has_changed |= input->is_variable && !needed[input->index];
    needed[input->index] = true;
  }
  for (size_t i = 0; i < node->subgraph_count; i++) {
    for (size_t k = 0; k < node->subgraphs[i]->output_count; k++) {
      const isb_tensor *output = node->subgraphs[i]->outputs[k];
      if (output && !selects_unneeded_output(node, k, needed)) needed[output->index] = true;
    }
  }
  return has_changed;
}

static void drop_unneeded_nodes(const isb_graph *graph, bool *needed) {
  for (bool has_changed = true; has_changed;) {
    has_changed = false;
    for (size_t i = graph->node_count; i-- > 0;) {
      isb_node *node = graph->nodes[i];
      node->is_dropped = !is_needed(node, needed);
      if (!node->is_dropped) has_changed |= keep_node(node, needed);
    }
  }
  for (size_t i = 0; i < graph->node_count; i++) {
    const isb_node *node = graph->nodes[i];
    for (size_t k = 0; node->subgraph_count > 0 && k < node->output_count; k++) {
      node->outputs[k]->is_traced &= needed[node->outputs[k]->index];
      for (size_t j = 0; selects_unneeded_output(node, k, needed) && j < node->subgraph_count; j++)
        node->subgraphs[j]->outputs[k] = NULL;
    }
  }
}

isobit_status isb_choose_outputs(isb_loader *loader, const char *const *names, size_t count) {
  isb_graph *graph = loader->graph;
  if (count > ISB_MAX_GRAPH_IO)
    return isb_fail(loader->error, ISOBIT_ERROR_LIMIT,
                    "`outputs` has %zu names, and the limit is %d", count, ISB_MAX_GRAPH_IO);
  isb_graph_io *outputs = isb_heap_allocate(&graph->heap, count, sizeof *outputs);
  REQUIRE_MEMORY(loader->error, outputs);
  bool *needed = isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof *needed);
  REQUIRE_MEMORY(loader->error, needed);
  for (size_t i = 0; i < count; i++) {
    ISB_TRY(find_output(graph, names[i], &outputs[i], loader->error));
    needed[outputs[i].tensor->index] = true;
  }
  graph->outputs = outputs;
  graph->output_count = count;
  drop_unneeded_nodes(graph, needed);
  // The inputs stay, except unneeded ones of a type that no caller could pass.
  size_t kept = 0;
  for (size_t i = 0; i < graph->input_count; i++) {
    const isb_tensor *input = graph->inputs[i].tensor;
    if (needed[input->index] || !input->unsupported_reason)
      graph->inputs[kept++] = graph->inputs[i];
  }
  graph->input_count = kept;
  return ISOBIT_OK;
}
