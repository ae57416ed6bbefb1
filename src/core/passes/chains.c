// Fuses groups of float element-wise nodes into one operator each.
//
// A group grows backwards from its last node. The fused operator computes every member for each of
// its output elements, so a node whose own output is likely to be smaller does not join.
#include "core/operators/math/fused_elementwise.h"
#include "core/passes/rewrite.h"

extern const isb_operator isb_op_function, isb_op_mean, isb_op_measure_range, isb_op_reduce_max,
    isb_op_sum;

typedef struct tensor_info {
  size_t order;     // The 1-based list index of its producer, or 0 if that cannot be fused.
  bool is_reduced;  // It depends on reductions and constants alone, so it is likely to be small.
} tensor_info;

static void analyze_node(tensor_info *infos, const isb_node *node, size_t order) {
  bool is_reduced = true;
  for (size_t i = 0; i < node->input_count; i++) {
    if (!isb_reads_input(node, i)) continue;
    is_reduced &= infos[node->inputs[i]->index].is_reduced || is_constant(node->inputs[i]);
  }
  const isb_operator *op = node->op;
  is_reduced |= op == &isb_op_mean || op == &isb_op_sum || op == &isb_op_reduce_max ||
                op == &isb_op_measure_range;
  is_reduced &= node->subgraph_count == 0;
  const bool is_fusible =
      node->liveness == ISB_LIVE && !is_reduced && isb_count_fused_instructions(node);
  for (size_t i = 0; i < node->output_count; i++)
    infos[node->outputs[i]->index] = (tensor_info){is_fusible ? order : 0, is_reduced};
}

// Adds a first member, unless the group would have too many instructions or inputs.
static void prepend_member(isb_fusion_group *members, const isb_node *node) {
  isb_fusion_group grown = {{node}, .node_count = members->node_count + 1};
  size_t instruction_count = isb_count_fused_instructions(node);
  for (size_t i = 0; i < members->node_count; i++)
    instruction_count += isb_count_fused_instructions(members->nodes[i]);
  if (instruction_count > ISB_MAX_FUSED_INSTRUCTIONS) return;
  for (size_t i = 0; i < members->node_count; i++) grown.nodes[i + 1] = members->nodes[i];
  for (size_t i = 0; i < members->input_count + node->input_count; i++) {
    isb_tensor *input =
        i < members->input_count ? members->inputs[i] : node->inputs[i - members->input_count];
    bool is_listed = input == node->outputs[0] || is_single_constant(input);
    for (size_t k = 0; k < grown.input_count; k++) is_listed |= grown.inputs[k] == input;
    if (is_listed) continue;
    if (grown.input_count == ISB_MAX_OPERANDS) return;
    grown.inputs[grown.input_count++] = input;
  }
  *members = grown;
}

static const isb_node *get_fusible_producer(const tensor_info *infos, const isb_tensor *tensor) {
  return infos[tensor->index].order ? tensor->producer : NULL;
}

// Whether a tensor is `origin` or an element-wise result of it, and so is at least as large.
static bool derives_from(const tensor_info *infos, const isb_tensor *tensor,
                         const isb_tensor *origin) {
  for (size_t steps = 0; tensor != origin && steps < ISB_MAX_FUSED_INSTRUCTIONS; steps++) {
    const isb_node *node = get_fusible_producer(infos, tensor);
    if (!node) return false;
    const bool skips_constant = is_constant(node->inputs[0]) && node->input_count > 1;
    tensor = node->inputs[skips_constant ? 1 : 0];
  }
  return tensor == origin;
}

// A node may join if only members read it, in the same subgraph. A function such as erf costs too
// much to repeat, so it stays out if broadcasting with another input could make the output larger.
static bool can_join(const tensor_info *infos, const isb_fusion_group *members,
                     const isb_node *node) {
  const isb_tensor *output = node->outputs[0];
  size_t readers = 0;
  for (size_t i = 0; i < members->node_count; i++) {
    for (size_t k = 0; k < members->nodes[i]->input_count; k++)
      readers += members->nodes[i]->inputs[k] == output;
  }
  for (size_t i = 0; node->op == &isb_op_function && i < members->input_count; i++) {
    const isb_tensor *other = members->inputs[i];
    if (!is_constant(other) && !derives_from(infos, output, other)) return false;
  }
  return readers == isb_count_reads(output, readers + 1) &&
         node->subgraph == members->nodes[0]->subgraph;
}

// Adds producers in reverse order, so that all readers of a tensor have joined before its producer.
static void grow_group(const tensor_info *infos, isb_fusion_group *members, size_t before) {
  while (true) {
    const isb_tensor *latest = NULL;
    for (size_t i = 0, found = 0; i < members->input_count; i++) {
      const size_t producer = infos[members->inputs[i]->index].order;
      if (producer <= found || producer >= before) continue;
      found = producer;
      latest = members->inputs[i];
    }
    if (!latest) return;
    before = infos[latest->index].order;
    const isb_node *node = get_fusible_producer(infos, latest);
    if (can_join(infos, members, node)) prepend_member(members, node);
  }
}

isobit_status isb_fuse_chains(isb_loader *loader) {
  isb_graph *graph = loader->graph;
  tensor_info *infos = isb_heap_allocate(&loader->temporary, graph->tensor_count, sizeof *infos);
  REQUIRE_MEMORY(loader->error, infos);
  size_t order = 0;
  for (const isb_node *node = loader->first_node; node; node = node->next)
    analyze_node(infos, node, ++order);
  for (isb_node *last = loader->last_node; last; last = last->previous) {
    if (last->output_count != 1 || !get_fusible_producer(infos, last->outputs[0])) continue;
    isb_fusion_group members = {0};
    prepend_member(&members, last);
    grow_group(infos, &members, infos[last->outputs[0]->index].order);
    if (members.node_count < 2) continue;
    const isb_node *fused;
    ISB_TRY(isb_fuse_elementwise(graph, &members, &fused));
    ISB_TRY(isb_replace_node(loader, last, (isb_node *)fused));
    for (size_t i = 0; i < members.node_count; i++)
      infos[members.nodes[i]->outputs[0]->index].order = 0;
  }
  return ISOBIT_OK;
}
