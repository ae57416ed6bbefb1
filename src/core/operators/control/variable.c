// The state of streaming models. A variable takes its type from the first node that writes it.
#include <string.h>

#include "core/graph/operator.h"

enum { VARIABLE, VALUE };

static isobit_status check_read(isb_node *node, isobit_error *error) {
  const isb_tensor *variable = node->inputs[VARIABLE];
  if (!variable->dtype) REFUSE(error, "the variable has no value yet; give it an initial one");
  if (node->subgraph->is_setup) REFUSE(error, "an initial value must be a constant");
  REQUIRE(error, variable->dtype == node->outputs[0]->dtype,
          "the variable is %s, but the output is %s", variable->type_name,
          node->outputs[0]->type_name);
  return ISOBIT_OK;
}

static isobit_status shape_read(isb_step *step) {
  return isb_step_set_shape(step, &step->inputs[VARIABLE]->shape);
}

static isobit_status read_state(const isb_step *step) {
  memcpy(step->outputs[0]->data, step->inputs[VARIABLE]->data, step->outputs[0]->size);
  return ISOBIT_OK;
}

static isobit_status check_assign(isb_node *node, isobit_error *error) {
  isb_tensor *variable = node->inputs[VARIABLE];
  const isb_tensor *value = node->inputs[VALUE];
  if (variable->dtype && variable->dtype != value->dtype)
    REFUSE(error, "a variable that changes its type or shape is not supported (%s to %s)",
           variable->type_name, value->type_name);
  if (!variable->dtype && node->subgraph->parent)
    REFUSE(error, "the variable has no value yet; give it an initial one");
  variable->dtype = value->dtype;
  variable->type_name = value->type_name;
  return ISOBIT_OK;
}

// A node of the set-up subgraph takes effect here, and never runs.
static isobit_status prepare_assign(isb_loader *loader, isb_node *node) {
  if (!node->subgraph->is_setup) return ISOBIT_OK;
  isb_tensor *variable = node->inputs[VARIABLE];
  const isb_tensor *value = node->inputs[VALUE];
  if (!is_constant(value)) REFUSE(loader->error, "an initial value must be a constant");
  variable->constant = value->constant;
  variable->shape = value->shape;
  return ISOBIT_OK;
}

// A variable without an initial value is always written before it is read, and lives in the plan.
static isobit_status shape_assign(isb_step *step) {
  isb_value *variable = step->inputs[VARIABLE];
  const isb_value *value = step->inputs[VALUE];
  if (variable->tensor->constant || (variable->data && variable->writer != step)) {
    if (!isb_shape_equal(&value->shape, &variable->shape))
      REFUSE(step->error, "a variable that changes its type or shape is not supported (%s to %s)",
             isb_format_shape(&variable->shape).text, isb_format_shape(&value->shape).text);
    return ISOBIT_OK;
  }
  variable->writer = step;
  variable->data = isb_step_state(step, value->size + ISB_OVERREAD_BYTES);
  REQUIRE_MEMORY(step->error, variable->data);
  return isb_value_set_shape(variable, &value->shape, step->error);
}

static isobit_status write_state(const isb_step *step) {
  memcpy(step->inputs[VARIABLE]->data, step->inputs[VALUE]->data, step->inputs[VALUE]->size);
  return ISOBIT_OK;
}

const isb_operator isb_op_read_variable = {
    .inputs = ISB_INPUTS({"variable", .types = ISB_ANY_TYPE, .role = ISB_STATE}),
    .output_types = ISB_ANY_TYPE,
    .check = check_read,
    .shape = shape_read,
    .run = read_state,
};

const isb_operator isb_op_assign_variable = {
    .inputs = ISB_INPUTS({"variable", .types = ISB_ANY_TYPE, .role = ISB_STATE},
                         {"value", .types = ISB_ANY_TYPE}),
    .outputs = ISB_NO_OUTPUT,
    .check = check_assign,
    .prepare = prepare_assign,
    .shape = shape_assign,
    .run = write_state,
};
