// Shape-preserving operators that process each row along the last axis.
#ifndef ISB_CORE_OPERATORS_NN_ROWS_H_
#define ISB_CORE_OPERATORS_NN_ROWS_H_

#include "core/graph/operator.h"

static inline size_t get_row_length(const isb_step *step) {
  return isb_dim_from_end(&step->inputs[0]->shape, 1);
}

// Sets the output shape, and a task over rows that depends on the input's type.
static inline isobit_status isb_step_map_rows(isb_step *step, isb_step_task *float_task,
                                              isb_step_task *quantized_task) {
  const isb_value *input = step->inputs[0];
  REQUIRE(step->error, input->shape.rank > 0, "the input has rank 0, but needs at least 1 axis");
  const size_t length = size_max(get_row_length(step), 1);
  step->task = input->dtype == ISOBIT_FLOAT32 ? float_task : quantized_task;
  step->items = input->count / length;
  step->grain = ISB_ELEMENT_GRAIN / 4 / length;
  return isb_step_set_shape(step, &input->shape);
}

#endif  // ISB_CORE_OPERATORS_NN_ROWS_H_
