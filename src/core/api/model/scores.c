// Determines from the graph what a model's outputs hold: probabilities, or a detector's classes.
#include "core/api/model/model.h"
#include "core/graph/operator.h"
#include "isobit/functions.h"

extern const isb_operator isb_op_along, isb_op_average_pool, isb_op_broadcast, isb_op_cast,
    isb_op_concatenate, isb_op_depth_to_space, isb_op_dequantize, isb_op_dequantize_by,
    isb_op_detect, isb_op_exact_softmax, isb_op_expand_dims, isb_op_flatten, isb_op_function,
    isb_op_gather, isb_op_gather_elements, isb_op_gather_nd, isb_op_identity, isb_op_logistic,
    isb_op_max_pool, isb_op_mean, isb_op_permute, isb_op_quantize, isb_op_quantize_by,
    isb_op_reduce_max, isb_op_reduce_min, isb_op_resample, isb_op_reshape, isb_op_resize_bilinear,
    isb_op_resize_nearest, isb_op_reverse, isb_op_slice, isb_op_slice_axes, isb_op_softmax,
    isb_op_space_to_depth, isb_op_split, isb_op_squeeze, isb_op_stack, isb_op_strided_slice,
    isb_op_swap_with_last, isb_op_tile, isb_op_transpose, isb_op_unstack;

// The index of the class ids among the outputs of TFLite_Detection_PostProcess.
enum { DETECTED_CLASSES = 1 };

// Operators that move, select, convert or average the elements of their first input.
static const isb_operator *const range_preserving_operators[] = {
    &isb_op_along,          &isb_op_average_pool,    &isb_op_broadcast,
    &isb_op_cast,           &isb_op_depth_to_space,  &isb_op_dequantize,
    &isb_op_dequantize_by,  &isb_op_expand_dims,     &isb_op_flatten,
    &isb_op_gather,         &isb_op_gather_elements, &isb_op_gather_nd,
    &isb_op_identity,       &isb_op_max_pool,        &isb_op_mean,
    &isb_op_permute,        &isb_op_quantize,        &isb_op_quantize_by,
    &isb_op_reduce_max,     &isb_op_reduce_min,      &isb_op_resample,
    &isb_op_reshape,        &isb_op_resize_bilinear, &isb_op_resize_nearest,
    &isb_op_reverse,        &isb_op_slice,           &isb_op_slice_axes,
    &isb_op_space_to_depth, &isb_op_split,           &isb_op_squeeze,
    &isb_op_strided_slice,  &isb_op_swap_with_last,  &isb_op_tile,
    &isb_op_transpose,      &isb_op_unstack};

static bool is_sigmoid_or_softmax(const isb_node *node) {
  return node->op == &isb_op_logistic || node->op == &isb_op_softmax ||
         node->op == &isb_op_exact_softmax ||
         (node->op == &isb_op_function &&
          isb_node_number(node, "function", -1) == ISOBIT_FUNCTION_SIGMOID);
}

// The number of leading inputs whose range of values the node's outputs keep, or 0.
static size_t count_forwarded_inputs(const isb_node *node) {
  if (node->op == &isb_op_concatenate || node->op == &isb_op_stack) return node->input_count;
  for (size_t i = 0; i < ISB_COUNT_OF(range_preserving_operators); i++) {
    if (node->op == range_preserving_operators[i]) return 1;
  }
  return 0;
}

// `is_probability` is indexed by tensor, and is final for the node's inputs.
static bool outputs_probabilities(const isb_node *node, const bool *is_probability) {
  if (is_sigmoid_or_softmax(node)) return true;
  const size_t forwarded_count = count_forwarded_inputs(node);
  for (size_t i = 0; i < forwarded_count; i++) {
    if (i >= node->input_count || !node->inputs[i] || !is_probability[node->inputs[i]->index])
      return false;
  }
  return forwarded_count > 0;
}

static void forward_branch_outputs(const isb_node *node, bool *is_probability) {
  for (size_t i = 0; i < node->output_count; i++) {
    bool holds_in_all_branches = true;
    for (size_t k = 0; k < node->subgraph_count; k++) {
      const isb_tensor *result = node->subgraphs[k]->outputs[i];
      holds_in_all_branches &= result && is_probability[result->index];
    }
    is_probability[node->outputs[i]->index] = holds_in_all_branches;
  }
}

static void describe_detector(isobit_model *model, const isb_node *node) {
  const double class_count = isb_node_number(node, "num_classes", 0);
  if (node->output_count <= DETECTED_CLASSES || class_count < 1) return;
  for (size_t i = 0; i < model->graph.output_count; i++) {
    if (model->graph.outputs[i].tensor != node->outputs[DETECTED_CLASSES]) continue;
    isobit_tensor_info *output = &model->outputs[i];
    output->class_count = model->tensors[output->index].class_count = (size_t)class_count;
  }
}

isobit_status isb_describe_scores(isobit_model *model) {
  isb_graph *graph = &model->graph;
  bool *is_probability = isb_heap_allocate(&graph->heap, graph->tensor_count, sizeof(bool));
  REQUIRE_MEMORY(graph->budget.error, is_probability);
  for (size_t i = 0; i < graph->node_count; i++) {
    const isb_node *node = graph->nodes[i];
    if (node->op == &isb_op_detect) describe_detector(model, node);
    if (node->op && node->op->selects_subgraph) forward_branch_outputs(node, is_probability);
    if (!outputs_probabilities(node, is_probability)) continue;
    for (size_t k = 0; k < node->output_count; k++) {
      if (node->outputs[k]) is_probability[node->outputs[k]->index] = true;
    }
  }
  for (size_t i = 0; i < graph->output_count; i++) {
    isobit_tensor_info *output = &model->outputs[i];
    // An integer output without a scale cannot be converted back to the range [0, 1].
    output->is_probability = model->tensors[output->index].is_probability =
        is_probability[output->index] && (isb_is_float(output->dtype) || output->scale_count > 0);
  }
  return ISOBIT_OK;
}
