// Finds a language model's context limit, and which shortcuts leave its logits unchanged.
#include <string.h>

#include "core/api/generator/decoder.h"

extern const isb_operator isb_op_append_cache, isb_op_attention, isb_op_batch_matmul,
    isb_op_block_matmul, isb_op_cast, isb_op_gather, isb_op_measure_range, isb_op_reshape,
    isb_op_rotary_embedding, isb_op_shape, isb_op_slice_axes, isb_op_squeeze, isb_op_sum;

// How the fused programs use a tensor.
typedef struct tensor_usage {
  const isb_node *producer;
  size_t use_count, read_count;  // By any node; and of its data.
  size_t cache_read_count;       // As the keys or values of ATTENTION.
  size_t bounded_read_count;     // Those of them that `seqlens_k` bounds.
  // What changes in it when the attention mask is padded with zeros.
  enum { UNAFFECTED, PADDED_MASK, PADDED_LENGTH } padding_effect;
} tensor_usage;

static isb_tensor *get_input(const isb_node *node, const char *name) {
  return node->inputs[isb_input_named(node->op, name)];
}

static bool is_input(const isb_node *node, size_t index, const char *name) {
  return index == isb_input_named(node->op, name);
}

// Returns false unless the node's result with a padded input is known to be equivalent. Exporters
// derive `seqlens_k` from the mask's sum, and `total_sequence_length` from its shape.
static bool propagate_padding(tensor_usage *usages, const isb_node *node, size_t index) {
  const isb_operator *op = node->op;
  const bool is_mask = usages[node->inputs[index]->index].padding_effect == PADDED_MASK;
  if (op == &isb_op_append_cache || op == &isb_op_rotary_embedding)
    return !is_mask && is_input(node, index, "total_sequence_length");
  if (index != 0 || node->output_count != 1) return false;
  if (op == &isb_op_sum) return is_mask;
  usages[node->outputs[0]->index].padding_effect =
      is_mask && op == &isb_op_cast ? PADDED_MASK : PADDED_LENGTH;
  if (is_mask) return op == &isb_op_cast || op == &isb_op_shape;
  return op == &isb_op_cast || op == &isb_op_gather || op == &isb_op_reshape ||
         op == &isb_op_squeeze;
}

static void record_use(isb_decoder *decoder, tensor_usage *usages, const isb_node *node,
                       size_t index) {
  tensor_usage *usage = &usages[node->inputs[index]->index];
  usage->use_count++;
  usage->read_count += isb_reads_input(node, index);
  if (node->op == &isb_op_attention &&
      (is_input(node, index, "key") || is_input(node, index, "value"))) {
    usage->cache_read_count++;
    usage->bounded_read_count += get_input(node, "seqlens_k") != NULL;
  }
  if (usage->padding_effect != UNAFFECTED && !propagate_padding(usages, node, index))
    decoder->allows_padding = false;
}

static void record_uses(isb_decoder *decoder, tensor_usage *usages, const isb_subgraph *subgraph) {
  const isb_program *program = &subgraph->programs[ISB_FUSED];
  for (size_t i = 0; i < program->node_count; i++) {
    const isb_node *node = program->nodes[i];
    if (node->is_folded) continue;
    decoder->has_dynamic_quantization |= node->op == &isb_op_measure_range;
    for (size_t k = 0; k < node->input_count; k++) {
      if (node->inputs[k]) record_use(decoder, usages, node, k);
    }
    for (size_t k = 0; k < node->output_count; k++) usages[node->outputs[k]->index].producer = node;
    for (size_t k = 0; k < node->subgraph_count; k++)
      record_uses(decoder, usages, node->subgraphs[k]);
  }
  for (size_t i = 0; program->outputs && i < subgraph->output_count; i++) {
    if (!program->outputs[i]) continue;
    tensor_usage *usage = &usages[program->outputs[i]->index];
    usage->use_count++;
    usage->read_count++;
    decoder->allows_padding &= usage->padding_effect == UNAFFECTED;
  }
}

// A cache has a stride between its heads, which only APPEND_CACHE and ATTENTION observe.
static void analyze_cache(isb_decoder *decoder, const tensor_usage *usages, size_t index) {
  const isb_graph *graph = &decoder->session->model->graph;
  isb_decoder_input *input = &decoder->inputs[index];
  const isb_tensor *past = graph->inputs[index].tensor;
  const tensor_usage *present = &usages[graph->outputs[input->present_index].tensor->index];
  const isb_node *append = present->producer;
  input->is_in_place = append && append->op == &isb_op_append_cache &&
                       get_input(append, "past") == past && input->sequence_axis == 2 &&
                       usages[past->index].read_count == 1 && !past->is_output &&
                       present->read_count == present->cache_read_count;
  const isb_tensor *total_length =
      input->is_in_place ? get_input(append, "total_sequence_length") : NULL;
  decoder->allows_padding &= total_length && usages[total_length->index].padding_effect &&
                             usages[past->index].use_count == 1 &&
                             present->use_count == present->bounded_read_count;
}

// Returns the node's only input that is not a constant, or NULL.
static const isb_tensor *find_only_activation(const isb_node *node) {
  const isb_tensor *found = NULL;
  for (size_t i = 0; i < node->input_count; i++) {
    const isb_tensor *input = node->inputs[i];
    if (!input || is_constant(input)) continue;
    if (found) return NULL;
    found = input;
  }
  return found;
}

// Whether each constant input is the same for all rows that it is broadcast to.
static bool has_row_constants(const isb_node *node) {
  for (size_t i = 0; i < node->input_count; i++) {
    const isb_tensor *input = node->inputs[i];
    if (input && is_constant(input) && isb_dim_from_end(&input->shape, 2) != 1) return false;
  }
  return true;
}

// Finds the matmul from which the logits follow row by row, with no other consumer on the way.
static const isb_node *find_head(const tensor_usage *usages, const isb_tensor *logits) {
  for (const isb_tensor *tensor = logits;;) {
    const tensor_usage *usage = &usages[tensor->index];
    const isb_node *node = usage->producer;
    const bool is_private =
        tensor == logits ? usage->use_count == 0 : usage->use_count == 1 && !tensor->is_output;
    if (!node || !is_private || !(tensor = find_only_activation(node))) return NULL;
    if (node->op == &isb_op_batch_matmul || node->op == &isb_op_block_matmul) {
      const bool has_token_rows =
          tensor == get_input(node, "input") && !isb_node_number(node, "transposes_input", 0);
      return has_token_rows ? node : NULL;
    }
    if (!node->op->is_elementwise || !has_row_constants(node)) return NULL;
  }
}

static bool is_position_input(const isb_decoder *decoder, const isb_tensor *tensor) {
  const isb_graph *graph = &decoder->session->model->graph;
  for (size_t i = 0; i < graph->input_count; i++) {
    if (graph->inputs[i].tensor == tensor) return decoder->inputs[i].role == ISB_ROLE_POSITIONS;
  }
  return false;
}

// Returns the table with a row for each position that the node reads, or NULL.
static const isb_tensor *find_position_table(const isb_decoder *decoder, const isb_node *node) {
  if (node->op == &isb_op_rotary_embedding) return get_input(node, "cos_cache");
  if (node->op != &isb_op_gather && node->op != &isb_op_slice_axes) return NULL;
  const char *name = node->inputs[0]->name;
  const bool is_named =
      name && (strstr(name, "embed_positions.weight") || strstr(name, "wpe.weight"));
  return is_named || is_position_input(decoder, node->inputs[1]) ? node->inputs[0] : NULL;
}

static size_t find_max_length(const isb_decoder *decoder) {
  const isb_graph *graph = &decoder->session->model->graph;
  size_t max_length = INT32_MAX;
  for (size_t i = 0; i < graph->node_count; i++) {
    const isb_node *node = graph->nodes[i];
    const isb_tensor *table = node->is_dropped ? NULL : find_position_table(decoder, node);
    if (table && is_constant(table) && table->shape.rank == 2)
      max_length = size_min(max_length, table->shape.dims[0]);
  }
  return max_length;
}

isobit_status isb_analyze_decoder(isb_decoder *decoder) {
  const isb_graph *graph = &decoder->session->model->graph;
  isb_heap heap = {.budget = &decoder->session->core.budget};
  tensor_usage *usages = isb_heap_allocate(&heap, graph->tensor_count, sizeof *usages);
  REQUIRE_MEMORY(get_decoder_error(decoder), usages);
  for (size_t i = 0; i < graph->input_count; i++) {
    if (decoder->inputs[i].role == ISB_ROLE_MASK)
      usages[graph->inputs[i].tensor->index].padding_effect = PADDED_MASK;
  }
  decoder->allows_padding = true;
  record_uses(decoder, usages, &graph->main);
  for (size_t i = 0; i < graph->input_count; i++) {
    if (decoder->inputs[i].role == ISB_ROLE_PAST) analyze_cache(decoder, usages, i);
  }
  const isb_node *head = find_head(usages, graph->outputs[decoder->logits_index].tensor);
  const isb_program *program = &graph->main.programs[ISB_FUSED];
  decoder->head_index = SIZE_MAX;
  for (size_t i = 0; i < program->node_count; i++) {
    if (program->nodes[i] == head) decoder->head_index = i;
  }
  if (head) decoder->head_input_index = isb_input_named(head->op, "input");
  decoder->max_length = find_max_length(decoder);
  isb_heap_clear(&heap);
  return ISOBIT_OK;
}
