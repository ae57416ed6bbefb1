// Nodes should be in topological order, but onnxruntime's quantizer and other tools reorder them.
// So a node is read once its inputs, and the outer values that its subgraphs capture, are defined.
#include "core/formats/onnx/reader.h"

// A name that was undefined when its consumer was first visited.
typedef struct dependency {
  isb_name *name;
  struct dependency *next;
} dependency;

typedef struct isb_unread_node {
  isb_message message;
  size_t index;
  dependency *dependencies;
  struct isb_unread_node *next;
} isb_unread_node;

// The search for the dependencies of one node of `graph`.
typedef struct search {
  isb_onnx *reader;
  isb_onnx_graph *graph;
  isb_unread_node *node;
} search;

// `scope` is the graph that uses the name: the node's own, or a branch within the node.
static isobit_status add_dependency(const search *self, isb_onnx_graph *scope, isb_message string) {
  isb_onnx *reader = self->reader;
  const isb_name *seen = isb_onnx_find(reader, scope, string);
  REQUIRE_MEMORY(reader->error, seen);
  if (seen->tensor || string.size == 0) return ISOBIT_OK;
  isb_name *name = isb_onnx_name(reader, &self->graph->names, string);
  dependency *added = isb_heap_allocate(&reader->loader->temporary, 1, sizeof *added);
  REQUIRE_MEMORY(reader->error, name && added);
  *added = (dependency){name, self->node->dependencies};
  self->node->dependencies = added;
  return ISOBIT_OK;
}

// Gives a placeholder tensor to each name that a subgraph defines itself.
static isobit_status declare_own_names(isb_onnx *reader, isb_onnx_graph *branch, isb_message body) {
  static const struct {
    uint8_t list, name;
  } fields[] = {{GRAPH_NODES, NODE_OUTPUTS},
                {GRAPH_INPUTS, VALUE_NAME},
                {GRAPH_CONSTANTS, TENSOR_NAME},
                {GRAPH_SPARSE_CONSTANTS, TENSOR_NAME}};
  isb_tensor *placeholder = isb_heap_allocate(&reader->loader->temporary, 1, sizeof *placeholder);
  REQUIRE_MEMORY(reader->error, placeholder);
  for (size_t i = 0; i < ISB_COUNT_OF(fields); i++) {
    for (isb_message rest = body, item;
         isb_proto_next(reader->file, &rest, fields[i].list, &item);) {
      if (fields[i].list == GRAPH_SPARSE_CONSTANTS)
        item = isb_proto_get_field(reader->file, item, SPARSE_VALUES);
      for (isb_message string; isb_proto_next(reader->file, &item, fields[i].name, &string);) {
        isb_name *name = isb_onnx_name(reader, &branch->names, string);
        REQUIRE_MEMORY(reader->error, name);
        name->tensor = placeholder;
      }
    }
  }
  return ISOBIT_OK;
}

static isobit_status list_dependencies(const search *self, isb_onnx_graph *scope,
                                       isb_message node) {
  isb_file *file = self->reader->file;
  isb_message rest, item;
  for (rest = node; isb_proto_next(file, &rest, NODE_INPUTS, &item);)
    ISB_TRY(add_dependency(self, scope, item));
  if (!isb_proto_equals(file, isb_proto_get_field(file, node, NODE_OPERATOR), "If"))
    return ISOBIT_OK;
  while (isb_proto_next(file, &node, NODE_ATTRIBUTES, &item)) {
    const isb_message body = isb_proto_get_field(file, item, ATTRIBUTE_GRAPH);
    isb_onnx_graph branch = {scope, .depth = scope->depth + 1};
    ISB_TRY(isb_check_depth(branch.depth, self->reader->error));
    ISB_TRY(declare_own_names(self->reader, &branch, body));
    for (rest = body; isb_proto_next(file, &rest, GRAPH_NODES, &item);)
      ISB_TRY(list_dependencies(self, &branch, item));
    for (rest = body; isb_proto_next(file, &rest, GRAPH_OUTPUTS, &item);)
      ISB_TRY(add_dependency(self, &branch, isb_proto_get_field(file, item, VALUE_NAME)));
  }
  return ISOBIT_OK;
}

void isb_onnx_wake(isb_onnx_graph *graph, isb_name *name) {
  while (name->waiting) {
    isb_unread_node *node = name->waiting;
    name->waiting = node->next;
    node->next = graph->ready;
    graph->ready = node;
  }
}

static isobit_status read_or_wait(isb_onnx *reader, isb_onnx_graph *graph, isb_unread_node *node) {
  while (node->dependencies && node->dependencies->name->tensor)
    node->dependencies = node->dependencies->next;
  if (node->dependencies) {
    node->next = node->dependencies->name->waiting;
    node->dependencies->name->waiting = node;
    return ISOBIT_OK;
  }
  graph->node_index = node->index;
  return isb_onnx_node(reader, graph, node->message);
}

isobit_status isb_onnx_nodes(isb_onnx *reader, isb_onnx_graph *graph, isb_message message) {
  const size_t count = isb_proto_count(reader->file, message, GRAPH_NODES);
  ISB_TRY(isb_graph_check_capacity(reader->graph, count, 0));
  isb_unread_node *nodes = isb_heap_allocate(&reader->loader->temporary, count, sizeof *nodes);
  REQUIRE_MEMORY(reader->error, nodes);
  for (size_t i = 0;
       i < count && isb_proto_next(reader->file, &message, GRAPH_NODES, &nodes[i].message); i++) {
    nodes[i].index = i;
    ISB_TRY(list_dependencies(&(search){reader, graph, &nodes[i]}, graph, nodes[i].message));
    for (graph->ready = &nodes[i]; graph->ready;) {
      isb_unread_node *node = graph->ready;
      graph->ready = node->next;
      ISB_TRY(read_or_wait(reader, graph, node));
    }
  }
  for (size_t i = 0; i < count; i++) {
    if (nodes[i].dependencies)
      return isb_onnx_undefined(reader, "tensor", nodes[i].dependencies->name);
  }
  return isb_file_check(reader->file, reader->error);
}
