#include "core/graph/graph.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/size.h"
#include "core/base/text.h"

void isb_graph_open(isb_graph *graph, const isobit_context *context, size_t memory_limit,
                    isobit_error *error) {
  *graph = (isb_graph){.context = *context, .signature = "", .main.path_prefix = ""};
  graph->budget = (isb_budget){.context = &graph->context,
                               .error = error,
                               .limit = memory_limit,
                               .ceiling = size_max(memory_limit, ISB_MIN_LOAD_CEILING),
                               .is_partial = true};
  graph->heap.budget = &graph->budget;
}

void isb_graph_close(isb_graph *graph) {
  for (const isb_constant *constant = graph->constants; constant; constant = constant->next) {
    if (constant->owns_data) isb_release(&graph->context, constant->data);
  }
  isb_heap_clear(&graph->heap);
}

isobit_status isb_graph_check_capacity(const isb_graph *graph, size_t nodes, size_t tensors) {
  nodes = size_add(nodes, graph->node_count);
  tensors = size_add(tensors, graph->tensor_count);
  if (nodes <= ISB_MAX_NODES && tensors <= ISB_MAX_TENSORS) return ISOBIT_OK;
  return isb_fail(graph->budget.error, ISOBIT_ERROR_LIMIT,
                  "the model has %zu operators and %zu tensors, and the limits are %d and %d",
                  nodes, tensors, ISB_MAX_NODES, ISB_MAX_TENSORS);
}

isobit_status isb_fail_io_limit(isobit_error *error) {
  return isb_fail(error, ISOBIT_ERROR_LIMIT, "the model exceeds the limit of %d inputs or outputs",
                  ISB_MAX_GRAPH_IO);
}

// Makes an array of `count` pointers hold one more. It doubles whenever `count` is a power of two.
static void *reserve_pointer(isb_graph *graph, void *list, size_t count) {
  if (count & (count - 1)) return list;
  void *grown = isb_heap_allocate(&graph->heap, size_max(2 * count, 1), sizeof(void *));
  return grown && count ? memcpy(grown, list, count * sizeof(void *)) : grown;
}

isb_tensor *isb_graph_add_tensor(isb_graph *graph) {
  if (isb_graph_check_capacity(graph, 0, 1) != ISOBIT_OK) return NULL;
  isb_tensor **tensors = reserve_pointer(graph, graph->tensors, graph->tensor_count);
  isb_tensor *tensor = tensors ? isb_heap_allocate(&graph->heap, 1, sizeof *tensor) : NULL;
  if (!tensor) return NULL;
  tensor->index = graph->tensor_count++;
  graph->tensors = tensors;
  return tensors[tensor->index] = tensor;
}

isb_node *isb_graph_add_node(isb_graph *graph) {
  if (isb_graph_check_capacity(graph, 1, 0) != ISOBIT_OK) return NULL;
  isb_node **nodes = reserve_pointer(graph, graph->nodes, graph->node_count);
  isb_node *node = nodes ? isb_heap_allocate(&graph->heap, 1, sizeof *node) : NULL;
  if (!node) return NULL;
  graph->nodes = nodes;
  return nodes[graph->node_count++] = node;
}

isb_node *isb_graph_copy_node(isb_graph *graph, const isb_node *node) {
  isb_node *copy = isb_heap_allocate(&graph->heap, 1, sizeof *copy);
  isb_tensor **tensors =
      isb_heap_allocate(&graph->heap, node->input_count + node->output_count, sizeof(isb_tensor *));
  if (!copy || !tensors) return NULL;
  *copy = *node;
  if (!copy->original) copy->original = node;
  copy->inputs = memcpy(tensors, node->inputs, node->input_count * sizeof(isb_tensor *));
  copy->outputs =
      memcpy(tensors + node->input_count, node->outputs, node->output_count * sizeof(isb_tensor *));
  return copy;
}

isobit_status isb_check_depth(size_t depth, isobit_error *error) {
  if (depth <= ISB_MAX_SUBGRAPH_DEPTH) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_LIMIT, "subgraphs are nested %zu deep, and the limit is %d",
                  depth, ISB_MAX_SUBGRAPH_DEPTH);
}

isobit_status isb_graph_add_subgraph(isb_graph *graph, const isb_node *owner, const char *name,
                                     size_t input_count, size_t output_count,
                                     isb_subgraph **result) {
  isb_subgraph *parent = owner->subgraph;
  ISB_TRY(isb_check_depth(parent->depth + 1, graph->budget.error));
  const size_t prefix_size = strlen(parent->path_prefix) + sizeof "100000//" + strlen(name);
  char *prefix = isb_heap_allocate(&graph->heap, prefix_size, 1);
  isb_tensor **tensors =
      isb_heap_allocate(&graph->heap, input_count + output_count, sizeof(isb_tensor *));
  *result = isb_heap_allocate(&graph->heap, 1, sizeof **result);
  REQUIRE_MEMORY(graph->budget.error, prefix && tensors && *result);
  isb_text text = isb_make_text(prefix, prefix_size);
  isb_text_append(&text, "%s%zu/%s/", parent->path_prefix, owner->index, name);
  **result = (isb_subgraph){.parent = parent,
                            .owner_index = owner->index,
                            .depth = parent->depth + 1,
                            .name = name,
                            .path_prefix = prefix,
                            .inputs = tensors,
                            .outputs = tensors + input_count,
                            .input_count = input_count,
                            .output_count = output_count};
  return ISOBIT_OK;
}

isb_constant *isb_graph_add_constant(isb_graph *graph) {
  isb_constant *constant = isb_heap_allocate(&graph->heap, 1, sizeof *constant);
  if (!constant) return NULL;
  constant->next = graph->constants;
  return graph->constants = constant;
}

isobit_status isb_graph_mark_unsupported(isb_graph *graph, isb_node *node) {
  const isobit_error *error = graph->budget.error;
  node->unsupported_reason =
      isb_heap_copy_text(&graph->heap, error->message, strlen(error->message));
  REQUIRE_MEMORY(error, node->unsupported_reason);
  graph->unsupported_count++;
  return ISOBIT_OK;
}

void isb_node_print(isb_text *text, const isb_node *node, bool with_label) {
  isb_text_append(text, "%soperator %s%zu (%.*s", node->subgraph->is_setup ? "set-up " : "",
                  node->subgraph->path_prefix, node->index, ISB_MAX_QUOTED_LENGTH, node->name);
  if (with_label && node->label && *node->label)
    isb_text_append(text, " \"%.*s\"", ISB_MAX_QUOTED_LENGTH, node->label);
  isb_text_append(text, ")");
}

isobit_status isb_add_node_context(const isb_node *node, isobit_status status,
                                   isobit_error *error) {
  const isobit_error cause = *error;
  isb_text text = isb_make_text(error->message, sizeof error->message);
  isb_node_print(&text, node, true);
  isb_text_append(&text, ": %s", cause.message);
  return error->status = status;
}
