// IF and WHILE. A subgraph of the file is read once for each operator that calls it.
//
// Only loop-carried values become inputs of a subgraph. Any other argument is captured, so that
// constant weights stay constants, and a variable is passed by reference.
#include "core/operators/control/control.h"

#include "core/formats/tflite/reader.h"
#include "core/operators/math/convert.h"

// Both operators have two subgraphs, whose indices are the first two fields of their options.
enum { SUBGRAPH_COUNT = 2 };

typedef struct control_reader {
  isb_reader *reader;
  const isb_source_subgraph *outer;
  isb_node source_node;  // With the file's inputs and outputs.
  isb_flat_table options;
  isb_tensor *const *arguments;
  size_t argument_count;
  const bool *is_carried;  // By argument. NULL for IF.
  isb_subgraph **subgraphs;
} control_reader;

static void *allocate_pointers(const control_reader *self, size_t count) {
  return isb_heap_allocate(&self->reader->graph->heap, count, sizeof(void *));
}

// Adds a node of the source node, without outputs but with capacity for `output_capacity`.
static isobit_status add_node(const control_reader *self, const isb_operator *op,
                              size_t input_count, size_t output_capacity, isb_node **result) {
  isb_graph *graph = self->reader->graph;
  isb_node *node = *result = isb_graph_add_node(graph);
  REQUIRE_MEMORY(graph->budget.error, node);
  *node = self->source_node;
  node->output_count = 0;
  node->outputs = allocate_pointers(self, output_capacity);
  REQUIRE_MEMORY(graph->budget.error, node->outputs);
  return isb_node_start(graph, node, op, input_count);
}

static isb_flat_table get_callee(const control_reader *self, unsigned field) {
  isb_file *file = self->reader->file;
  return isb_flat_table_at(file, self->reader->subgraphs,
                           (size_t)isb_flat_scalar(file, self->options, field, 4, 0));
}

static isb_flat_vector get_callee_io(const control_reader *self, unsigned field, unsigned list) {
  return isb_flat_list(self->reader->file, get_callee(self, field), list, 4);
}

// An Identity gives a captured argument the quantization parameters that the callee declares.
static isobit_status bind_argument(const control_reader *self, isb_subgraph *subgraph, size_t index,
                                   isb_tensor **parameter) {
  isb_tensor *argument = self->arguments[index];
  if (argument->is_variable) {
    *parameter = argument;
  } else if (self->is_carried && self->is_carried[index]) {
    subgraph->inputs[index] = *parameter;
    (*parameter)->has_dynamic_rank = true;
  } else {
    isb_node *identity;
    ISB_TRY(add_node(self, &isb_op_identity, 1, 1, &identity));
    identity->inputs[0] = argument;
    identity->outputs[identity->output_count++] = *parameter;
    (*parameter)->is_traced = false;
  }
  return ISOBIT_OK;
}

static isobit_status read_subgraph(const control_reader *self, unsigned field, const char *name,
                                   size_t output_count) {
  isb_reader *reader = self->reader;
  isobit_error *error = reader->loader->error;
  const isb_flat_vector inputs = get_callee_io(self, field, SUBGRAPH_INPUTS),
                        outputs = get_callee_io(self, field, SUBGRAPH_OUTPUTS);
  ISB_TRY(isb_file_check(reader->file, error));
  if (inputs.count != self->argument_count || outputs.count != output_count) {
    isb_fail(error, ISOBIT_ERROR_FORMAT,
             "subgraph \"%s\" has %zu inputs and %zu outputs, but must have %zu and %zu", name,
             inputs.count, outputs.count, self->argument_count, output_count);
    return isb_add_node_context(&self->source_node, ISOBIT_ERROR_FORMAT, error);
  }
  isb_source_subgraph callee = {0};
  ISB_TRY(isb_graph_add_subgraph(reader->graph, &self->source_node, name,
                                 self->is_carried ? inputs.count : 0, output_count,
                                 &callee.target));
  self->subgraphs[field] = callee.target;
  ISB_TRY(isb_reader_tensors(reader, get_callee(self, field), &callee));
  for (size_t i = 0; i < inputs.count; i++) {
    const int32_t index = isb_flat_int_at(reader->file, inputs, i);
    ISB_TRY(isb_reader_check_index(reader, &callee, index));
    ISB_TRY(bind_argument(self, callee.target, i, &callee.tensors[index]));
  }
  ISB_TRY(isb_reader_nodes(reader, &callee));
  for (size_t i = 0; i < outputs.count; i++) {
    const int32_t index = isb_flat_int_at(reader->file, outputs, i);
    ISB_TRY(isb_reader_check_index(reader, &callee, index));
    callee.target->outputs[i] = callee.tensors[index];
  }
  return ISOBIT_OK;
}

static isobit_status add_owner(const control_reader *self, const isb_operator *op,
                               size_t input_count, isb_node **node) {
  ISB_TRY(add_node(self, op, input_count, self->source_node.output_count, node));
  (*node)->subgraphs = self->subgraphs;
  (*node)->subgraph_count = SUBGRAPH_COUNT;
  return ISOBIT_OK;
}

// Makes the outer subgraph use `variable` wherever it names output `index`.
static void return_variable(const control_reader *self, size_t index, isb_tensor *variable) {
  self->outer->tensors[self->source_node.source_outputs[index]] = variable;
}

static isobit_status read_if(control_reader *self) {
  const isb_node *source = &self->source_node;
  if (source->input_count == 0)
    return isb_reader_fail(self->reader, "operator", source->index, "has no condition");
  self->arguments++;
  self->argument_count--;
  ISB_TRY(read_subgraph(self, ISB_THEN, "then", source->output_count));
  ISB_TRY(read_subgraph(self, ISB_ELSE, "else", source->output_count));
  isb_subgraph *then_branch = self->subgraphs[ISB_THEN], *else_branch = self->subgraphs[ISB_ELSE];
  isb_node *node;
  ISB_TRY(add_owner(self, &isb_op_if, 1, &node));
  node->inputs[0] = source->inputs[0];
  for (size_t i = 0; i < source->output_count; i++) {
    if (then_branch->outputs[i]->is_variable &&
        then_branch->outputs[i] == else_branch->outputs[i]) {
      return_variable(self, i, then_branch->outputs[i]);
      continue;
    }
    then_branch->outputs[node->output_count] = then_branch->outputs[i];
    else_branch->outputs[node->output_count] = else_branch->outputs[i];
    node->outputs[node->output_count++] = source->outputs[i];
  }
  then_branch->output_count = else_branch->output_count = node->output_count;
  return ISOBIT_OK;
}

static isobit_status find_carried_values(control_reader *self) {
  isb_file *file = self->reader->file;
  const isb_flat_vector inputs = get_callee_io(self, ISB_LOOP_BODY, SUBGRAPH_INPUTS),
                        outputs = get_callee_io(self, ISB_LOOP_BODY, SUBGRAPH_OUTPUTS);
  bool *is_carried =
      isb_heap_allocate(&self->reader->loader->temporary, self->argument_count, sizeof(bool));
  REQUIRE_MEMORY(self->reader->loader->error, is_carried);
  for (size_t i = 0; i < size_min(self->argument_count, size_min(inputs.count, outputs.count)); i++)
    is_carried[i] = isb_flat_int_at(file, inputs, i) != isb_flat_int_at(file, outputs, i);
  self->is_carried = is_carried;
  return ISOBIT_OK;
}

static isobit_status read_while(control_reader *self) {
  const isb_node *source = &self->source_node;
  if (source->output_count != source->input_count) {
    isb_fail(self->reader->loader->error, ISOBIT_ERROR_FORMAT,
             "it has %zu outputs, but must have one for each of its %zu inputs",
             source->output_count, source->input_count);
    return isb_add_node_context(source, ISOBIT_ERROR_FORMAT, self->reader->loader->error);
  }
  ISB_TRY(find_carried_values(self));
  ISB_TRY(read_subgraph(self, ISB_LOOP_CONDITION, "cond", 1));
  ISB_TRY(read_subgraph(self, ISB_LOOP_BODY, "body", source->output_count));
  isb_subgraph *condition = self->subgraphs[ISB_LOOP_CONDITION],
               *body = self->subgraphs[ISB_LOOP_BODY];
  isb_node *node;
  ISB_TRY(add_owner(self, &isb_op_while, source->input_count, &node));
  for (size_t i = 0; i < source->input_count; i++) {
    if (source->inputs[i]->is_variable && body->outputs[i] == source->inputs[i]) {
      return_variable(self, i, source->inputs[i]);
      continue;
    }
    const size_t index = node->output_count++;
    condition->inputs[index] = condition->inputs[i];
    body->inputs[index] = body->inputs[i];
    body->outputs[index] = self->is_carried[i] ? body->outputs[i] : NULL;
    node->inputs[index] = source->inputs[i];
    node->outputs[index] = source->outputs[i];
  }
  condition->input_count = body->input_count = body->output_count = node->output_count;
  return ISOBIT_OK;
}

isobit_status isb_reader_control(isb_reader *reader, const isb_source_subgraph *subgraph,
                                 uint32_t builtin, isb_flat_table options, isb_node *node) {
  if (node->subgraph->is_setup) {
    node->unsupported_reason = "an initial value must be a constant";
    return ISOBIT_OK;
  }
  control_reader self = {reader,  subgraph,     *node,
                         options, node->inputs, .argument_count = node->input_count};
  self.subgraphs = allocate_pointers(&self, SUBGRAPH_COUNT);
  REQUIRE_MEMORY(reader->loader->error, self.subgraphs);
  for (size_t i = 0; i < node->input_count; i++) {
    if (node->inputs[i]) continue;
    isb_fail(reader->loader->error, ISOBIT_ERROR_FORMAT, "required input %zu is missing", i);
    return isb_add_node_context(node, ISOBIT_ERROR_FORMAT, reader->loader->error);
  }
  // The owner must follow its nested nodes, so `node` remains as an empty placeholder.
  node->input_count = node->output_count = 0;
  return builtin == BUILTIN_IF ? read_if(&self) : read_while(&self);
}
