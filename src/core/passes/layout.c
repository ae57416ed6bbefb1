// Sinks Transpose nodes below layout-agnostic operators, and removes adjacent inverse pairs. So
// images stay in the layout that convolutions need, whatever their layout in the file.
//
// A consumer of a permuted tensor reads that tensor's source instead, and its own output is
// permuted in turn. Dead-code elimination then removes the permutations that are left without
// consumers.
#include "core/operators/nn/matrices.h"
#include "core/operators/shape/transpose.h"
#include "core/passes/rewrite.h"

extern const isb_operator isb_op_along, isb_op_measure_range, isb_op_reshape;

// What is known of one of the tensors that the graph had before this pass.
typedef struct tensor_layout {
  isb_tensor *source;  // If it is a permutation of another.
  isb_permutation permutation;
  bool has_rank;
  size_t max_rank;
} tensor_layout;

typedef struct layout_pass {
  isb_graph *graph;
  isobit_error *error;
  tensor_layout *layouts;
  isb_loader *loader;
  isb_node *next;  // New nodes are inserted before this one.
} layout_pass;

static bool is_permutation(const isb_list *order) {
  unsigned seen = 0;
  for (size_t i = 0; i < order->count; i++) {
    if ((size_t)order->items[i] < order->count) seen |= 1U << order->items[i];
  }
  return order->count > 0 && seen + 1 == 1U << order->count;
}

static bool is_identity(const isb_list *order) {
  for (size_t i = 0; i < order->count; i++) {
    if ((size_t)order->items[i] != i) return false;
  }
  return true;
}

static tensor_layout *get_layout(const layout_pass *self, const isb_tensor *tensor) {
  return &self->layouts[tensor->index];
}

// Makes a permutation of a permuted tensor into one of that tensor's source.
static void compose_permutations(const layout_pass *self, isb_tensor **input,
                                 isb_permutation *permutation) {
  const tensor_layout *earlier = get_layout(self, *input);
  isb_list *order = &permutation->order;
  if (!earlier->source || earlier->permutation.order.count != order->count) return;
  for (size_t i = 0; i < order->count; i++)
    order->items[i] = earlier->permutation.order.items[order->items[i]];
  permutation->restores_layout |= earlier->permutation.restores_layout;
  *input = earlier->source;
}

// Inserts a permutation that has the source node of `like`.
static isobit_status add_permutation(layout_pass *self, const isb_node *like, isb_tensor *input,
                                     const isb_permutation *permutation, isb_tensor *output,
                                     bool validates_shapes) {
  isb_node *node = isb_graph_copy_node(self->graph, like);
  REQUIRE_MEMORY(self->error, node);
  ISB_TRY(isb_node_start(self->graph, node, &isb_op_permute, 1));
  *(isb_permutation *)node->parameters = *permutation;
  node->inputs[0] = input;
  node->outputs[0] = output;
  node->output_count = 1;
  node->order = NULL;
  node->validates_shapes = validates_shapes;
  return isb_insert_node(self->loader, node, self->next);
}

static isobit_status define_permuted(layout_pass *self, const isb_node *like, isb_tensor *source,
                                     const isb_permutation *permutation, isb_tensor *output) {
  *get_layout(self, output) = (tensor_layout){source, *permutation, true, permutation->order.count};
  // A consumer that bypasses one of the reader's permutations still relies on its rank check.
  return add_permutation(self, like, source, permutation, output, like->op == &isb_op_permute);
}

static isb_tensor *add_tensor_like(const layout_pass *self, const isb_tensor *tensor) {
  isb_tensor *added = isb_graph_add_tensor(self->graph);
  if (added) {
    *added = (isb_tensor){added->index, "", tensor->type_name, .dtype = tensor->dtype};
  }
  return added;
}

// Replaces `*input` with the same values in the layout from before the permutation `order`.
static isobit_status unpermute_input(layout_pass *self, const isb_node *node, const isb_list *order,
                                     isb_tensor **input) {
  isb_permutation inverse = {.order.count = order->count, .broadcasts = node->op->is_elementwise};
  for (size_t i = 0; i < order->count; i++) inverse.order.items[order->items[i]] = (int32_t)i;
  const isb_tensor *original = *input;
  const bool is_single = is_constant(original) ? isb_shape_count(&original->shape) == 1
                                               : get_layout(self, original)->max_rank == 0;
  if (inverse.broadcasts && is_single) return ISOBIT_OK;
  compose_permutations(self, input, &inverse);
  if (*input != original && is_identity(&inverse.order)) return ISOBIT_OK;
  isb_tensor *source = *input;
  *input = add_tensor_like(self, original);
  REQUIRE_MEMORY(self->error, *input);
  return add_permutation(self, node, source, &inverse, *input, false);
}

// How many of a node's first inputs have the axes of its outputs.
static size_t count_operands(const isb_node *node) {
  if (!node->op->is_elementwise && !node->takes_any_order) return 0;
  return node->op->is_elementwise || node->op->repeats_last_input ? node->input_count : 1;
}

// The permutation that a node can be moved before, or NULL.
static const isb_permutation *find_permutation(const layout_pass *self, const isb_node *node) {
  const isb_permutation *found = NULL;
  for (size_t i = 0; !found && i < count_operands(node); i++) {
    const isb_permutation *permutation = &get_layout(self, node->inputs[i])->permutation;
    if (permutation->restores_layout && !is_identity(&permutation->order)) found = permutation;
  }
  for (size_t i = 0; found && node->op->is_elementwise && i < node->input_count; i++) {
    const tensor_layout *operand = get_layout(self, node->inputs[i]);
    if (!operand->has_rank || operand->max_rank > found->order.count) return NULL;
  }
  const size_t tensors = self->graph->tensor_count + node->input_count + node->output_count;
  return tensors <= ISB_MAX_TENSORS ? found : NULL;
}

static isobit_status sink_permutation(layout_pass *self, const isb_node *node,
                                      const isb_permutation *permutation) {
  isb_node *moved = isb_graph_copy_node(self->graph, node);
  isb_list *order = isb_heap_allocate(&self->graph->heap, 1, sizeof *order);
  REQUIRE_MEMORY(self->error, moved && order);
  *order = permutation->order;
  moved->order = order;
  for (size_t i = 0; i < count_operands(node); i++)
    ISB_TRY(unpermute_input(self, node, order, &moved->inputs[i]));
  for (size_t i = 0; i < node->output_count; i++) {
    moved->outputs[i] = add_tensor_like(self, node->outputs[i]);
    REQUIRE_MEMORY(self->error, moved->outputs[i]);
  }
  ISB_TRY(isb_insert_node(self->loader, moved, self->next));
  for (size_t i = 0; i < node->output_count; i++)
    ISB_TRY(define_permuted(self, node, moved->outputs[i], permutation, node->outputs[i]));
  return ISOBIT_OK;
}

// Broadcasting needs to know that no operand has more axes than the permutation.
static void bound_rank(const layout_pass *self, const isb_node *node) {
  tensor_layout bound = {.has_rank = node->op->is_elementwise || node->op == &isb_op_measure_range};
  for (size_t i = 0; node->op->is_elementwise && i < node->input_count; i++) {
    bound.has_rank &= get_layout(self, node->inputs[i])->has_rank;
    bound.max_rank = size_max(bound.max_rank, get_layout(self, node->inputs[i])->max_rank);
  }
  const isb_tensor *other = node->input_count > 1 ? node->inputs[1] : NULL;
  if (node->op == &isb_op_along && other)
    bound = (tensor_layout){.has_rank = get_layout(self, other)->has_rank,
                            get_layout(self, other)->max_rank};
  if (node->op == &isb_op_reshape && other && is_constant(other))
    bound = (tensor_layout){.has_rank = true, isb_shape_count(&other->shape)};
  for (size_t i = 0; i < node->output_count; i++) *get_layout(self, node->outputs[i]) = bound;
}

static bool multiplies_activations(const isb_node *node) {
  return node->op == &isb_op_batch_matmul && !isb_has_packable_weights(node) &&
         node->inputs[0]->dtype == ISOBIT_FLOAT32 && node->inputs[1]->dtype == ISOBIT_FLOAT32 &&
         !node->inputs[2] && isb_node_number(node, "transposes_input", 0) == 0;
}

// Such a MatMul reads its operands through their permutations. The exception is a permutation that
// moves the left operand's last axis, as each of its rows must be contiguous.
static isobit_status insert_strided_matmul(layout_pass *self, const isb_node *node) {
  isb_node *strided = isb_graph_copy_node(self->graph, node);
  REQUIRE_MEMORY(self->error, strided);
  ISB_TRY(isb_node_start(self->graph, strided, &isb_op_strided_matmul, 0));
  isb_strided_parameters *parameters = strided->parameters;
  parameters->transposes_weights = isb_node_number(node, "transposes_weights", 0) != 0;
  for (size_t i = 0; i < ISB_COUNT_OF(parameters->orders); i++) {
    const tensor_layout *operand = get_layout(self, node->inputs[i]);
    const isb_list *order = &operand->permutation.order;
    const bool is_fused =
        operand->source && (i > 0 || (size_t)order->items[order->count - 1] == order->count - 1);
    strided->inputs[i] = is_fused ? operand->source : node->inputs[i];
    if (is_fused) parameters->orders[i] = *order;
  }
  return isb_insert_node(self->loader, strided, self->next);
}

static isobit_status rewrite_node(layout_pass *self, isb_node *node) {
  self->next = node->next;
  if (node->op == &isb_op_permute &&
      is_permutation(&((const isb_permutation *)node->parameters)->order)) {
    isb_permutation permutation = *(const isb_permutation *)node->parameters;
    isb_tensor *source = node->inputs[0];
    compose_permutations(self, &source, &permutation);
    isb_remove_node(self->loader, node);
    return define_permuted(self, node, source, &permutation, node->outputs[0]);
  }
  if (multiplies_activations(node)) {
    isb_remove_node(self->loader, node);
    return insert_strided_matmul(self, node);
  }
  const isb_permutation *permutation = find_permutation(self, node);
  if (permutation) {
    isb_remove_node(self->loader, node);
    return sink_permutation(self, node, permutation);
  }
  bound_rank(self, node);
  if (node->op != &isb_op_measure_range || !get_layout(self, node->inputs[0])->source)
    return ISOBIT_OK;
  isb_node *copy = isb_graph_copy_node(self->graph, node);
  REQUIRE_MEMORY(self->error, copy);
  copy->inputs[0] = get_layout(self, node->inputs[0])->source;
  return isb_replace_node(self->loader, node, copy);
}

isobit_status isb_sink_transposes(isb_loader *loader) {
  isb_graph *graph = loader->graph;
  layout_pass self = {
      graph, loader->error,
      isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof(tensor_layout)),
      .loader = loader};
  REQUIRE_MEMORY(loader->error, self.layouts);
  for (size_t i = 0; i < graph->tensor_count; i++) {
    const isb_tensor *tensor = graph->tensors[i];
    if (tensor->constant || !tensor->producer)
      self.layouts[i] = (tensor_layout){.has_rank = !tensor->has_dynamic_rank, tensor->shape.rank};
  }
  for (isb_node *node = loader->first_node; node; node = self.next)
    ISB_TRY(rewrite_node(&self, node));
  return ISOBIT_OK;
}
