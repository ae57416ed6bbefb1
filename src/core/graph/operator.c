#include "core/graph/operator.h"

#include <string.h>

isobit_status isb_check_scales(const isb_tensor *tensor, isobit_error *error) {
  for (size_t i = 0; i < tensor->scale_count; i++) {
    REQUIRE(error, tensor->scales[i] >= 0 && tensor->scales[i] <= 0x1p60F,
            "scale %zu is %g, but must be from 0 to 2^60", i, (double)tensor->scales[i]);
  }
  return ISOBIT_OK;
}

size_t isb_input_count(const isb_operator *op) {
  size_t count = 0;
  while (op->inputs[count].name) count++;
  return count;
}

const isb_input *isb_input_at(const isb_node *node, size_t index) {
  return &node->op->inputs[size_min(index, isb_input_count(node->op) - 1)];
}

bool isb_reads_input(const isb_node *node, size_t index) {
  const bool is_consumed = index < 8 * sizeof node->consumed && node->consumed >> index & 1;
  return node->inputs[index] && !is_consumed && isb_input_at(node, index)->role != ISB_SHAPE_ONLY;
}

bool isb_is_stateful(const isb_node *node) {
  for (const isb_input *input = node->op->inputs; input->name; input++) {
    if (input->role == ISB_STATE) return true;
  }
  return false;
}

size_t isb_input_named(const isb_operator *op, const char *name) {
  for (size_t i = 0; op->inputs[i].name; i++) {
    if (strcmp(op->inputs[i].name, name) == 0) return i;
  }
  return SIZE_MAX;
}

static size_t compute_parameters_size(const isb_operator *op) {
  size_t size = 0;
  for (const isb_parameter *parameter = op->parameters; parameter && parameter->name; parameter++) {
    size = size_max(size, parameter->offset +
                              (parameter->kind == ISB_LIST ? sizeof(isb_list) : sizeof(int32_t)));
  }
  return size;
}

static void store_number(isb_node *node, const isb_parameter *parameter, double value) {
  void *field = (char *)node->parameters + parameter->offset;
  if (parameter->kind == ISB_FLOAT) *(float *)field = (float)value;
  if (parameter->kind == ISB_INTEGER) *(int32_t *)field = (int32_t)value;
}

isobit_status isb_node_copy_parameters(isb_graph *graph, isb_node *node) {
  const size_t size = compute_parameters_size(node->op);
  void *parameters = isb_heap_allocate(&graph->heap, 1, size);
  REQUIRE_MEMORY(graph->budget.error, parameters);
  node->parameters = node->parameters ? memcpy(parameters, node->parameters, size) : parameters;
  return ISOBIT_OK;
}

isobit_status isb_node_start(isb_graph *graph, isb_node *node, const isb_operator *op,
                             size_t input_count) {
  node->op = op;
  node->input_count = size_max(input_count, isb_input_count(op));
  node->inputs = isb_heap_allocate(&graph->heap, node->input_count, sizeof(isb_tensor *));
  REQUIRE_MEMORY(graph->budget.error, node->inputs);
  node->parameters = NULL;
  ISB_TRY(isb_node_copy_parameters(graph, node));
  for (const isb_parameter *parameter = op->parameters; parameter && parameter->name; parameter++) {
    store_number(node, parameter, parameter->initial);
  }
  return ISOBIT_OK;
}

static const isb_parameter *find_parameter(const isb_node *node, const char *name, bool is_list) {
  for (const isb_parameter *parameter = node->op->parameters; parameter && parameter->name;
       parameter++) {
    if ((parameter->kind == ISB_LIST) == is_list && strcmp(parameter->name, name) == 0)
      return parameter;
  }
  return NULL;
}

bool isb_node_set_number(isb_node *node, const char *name, double value) {
  const isb_parameter *parameter = find_parameter(node, name, false);
  if (parameter) store_number(node, parameter, value);
  return parameter != NULL;
}

bool isb_node_set_list(isb_node *node, const char *name, const isb_list *list) {
  const isb_parameter *parameter = find_parameter(node, name, true);
  if (parameter) memcpy((char *)node->parameters + parameter->offset, list, sizeof *list);
  return parameter != NULL;
}

double isb_node_number(const isb_node *node, const char *name, double absent) {
  const isb_parameter *parameter = find_parameter(node, name, false);
  if (!parameter) return absent;
  const void *field = (const char *)node->parameters + parameter->offset;
  return parameter->kind == ISB_FLOAT ? (double)*(const float *)field
                                      : (double)*(const int32_t *)field;
}
