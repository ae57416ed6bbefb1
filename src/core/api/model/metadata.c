// Describes a model's metadata, the normalization of its inputs and the labels of its outputs.
#include <string.h>

#include "core/api/image/normalization.h"
#include "core/api/model/model.h"

static bool preserves_values(const char *operator_name) {
  static const char *const names[] = {"RESHAPE", "TRANSPOSE", "EXPAND_DIMS", "SQUEEZE",
                                      "PAD",     "Reshape",   "Transpose",   "Unsqueeze",
                                      "Squeeze", "Pad",       "Identity",    "Flatten"};
  for (size_t i = 0; i < ISB_COUNT_OF(names); i++) {
    if (strcmp(operator_name, names[i]) == 0) return true;
  }
  return false;
}

// The first quantize node that takes the values of this tensor, possibly rearranged; or NULL.
static const isobit_layer_info *find_quantize_node(const isobit_model *model, size_t tensor) {
  enum { MAX_NODE_VISITS = 1 << 22 };  // Over all inputs.
  const size_t node_limit = MAX_NODE_VISITS / model->graph.input_count;
  size_t rearranged = tensor;
  const isobit_layer_info *node;
  for (size_t i = 0; i < node_limit && (node = isobit_model_layer(model, i)); i++) {
    if (node->input_count == 0 || node->output_count == 0) continue;
    if ((size_t)node->inputs[0] != tensor && (size_t)node->inputs[0] != rearranged) continue;
    if (strcmp(node->name, "QUANTIZE") == 0 || strcmp(node->name, "QuantizeLinear") == 0)
      return node;
    if (preserves_values(node->name)) rearranged = (size_t)node->outputs[0];
  }
  return NULL;
}

// The value of a node's operand if that is one constant element of `dtype`, and otherwise NULL.
static const void *get_scalar_operand(const isobit_model *model, const isobit_layer_info *node,
                                      size_t operand, isobit_dtype dtype) {
  if (!isobit_model_tensor(model, (size_t)node->inputs[operand])) return NULL;
  const isb_tensor *tensor = model->graph.tensors[node->inputs[operand]];
  return is_single_constant(tensor) && tensor->dtype == dtype ? tensor->constant->data : NULL;
}

// QUANTIZE has its scale and zero point on its output, and QuantizeLinear has them as operands.
static void read_quantize_node(const isobit_model *model, const isobit_layer_info *node,
                               isb_input_evidence *evidence) {
  const isobit_tensor_info *output = isobit_model_tensor(model, (size_t)node->outputs[0]);
  if (!output || !isb_is_quantized(output->dtype)) return;
  evidence->quantized_dtype = output->dtype;
  evidence->quantization = output->quantization;
  if (node->input_count < 2) return;
  const float *scale = get_scalar_operand(model, node, 1, ISOBIT_FLOAT32);
  const uint8_t *zero_point = node->input_count > 2 && node->inputs[2] >= 0
                                  ? get_scalar_operand(model, node, 2, output->dtype)
                                  : (const uint8_t *)"";
  if (!scale || !zero_point) return;
  evidence->quantization = (isobit_quantization){
      *scale, (*zero_point ^ get_sign_flip(output->dtype)) + get_dtype_min(output->dtype)};
}

static isobit_normalization_info choose_normalization(const isobit_model *model,
                                                      const isobit_tensor_info *input,
                                                      const isb_tensor_metadata *metadata) {
  isb_input_evidence evidence = {input->dtype, input->dtype, .quantization = input->quantization};
  const isobit_layer_info *node =
      isb_is_float(input->dtype) ? find_quantize_node(model, input->index) : NULL;
  if (node) read_quantize_node(model, node, &evidence);
  if (metadata && metadata->has_normalization) {
    evidence.mean = metadata->mean;
    evidence.deviation = metadata->deviation;
  }
  return isb_choose_normalization(&evidence);
}

isobit_status isb_describe_metadata(isobit_model *model) {
  isb_graph *graph = &model->graph;
  model->info.metadata_keys = graph->metadata.keys;
  model->info.metadata_values = graph->metadata.values;
  model->info.metadata_count = graph->metadata.count;
  isobit_normalization_info *normalizations =
      isb_heap_allocate(&graph->heap, graph->input_count, sizeof *normalizations);
  if (!normalizations) return graph->budget.error->status;
  for (size_t i = 0; i < graph->input_count; i++) {
    isobit_tensor_info *input = &model->inputs[i];
    normalizations[i] = choose_normalization(model, input, graph->inputs[i].tensor->metadata);
    input->normalization = model->tensors[input->index].normalization = &normalizations[i];
  }
  for (size_t i = 0; i < graph->output_count; i++) {
    const isb_tensor_metadata *metadata = graph->outputs[i].tensor->metadata;
    if (!metadata) continue;
    isobit_tensor_info *output = &model->outputs[i], *tensor = &model->tensors[output->index];
    output->labels = tensor->labels = metadata->labels;
    output->label_count = tensor->label_count = metadata->label_count;
  }
  return isb_describe_scores(model);
}
