#include "core/operators/shape/view.h"

static isobit_status run_copy(const isb_step *step) {
  isb_copy_run(step->context, step->state, step->inputs[0]->data, step->outputs[0]->data);
  return ISOBIT_OK;
}

isb_copy *isb_step_copy(isb_step *step) {
  isb_copy *copy = isb_step_state(step, sizeof *copy);
  if (copy) isb_copy_start(copy, isobit_dtype_size(step->inputs[0]->dtype));
  step->run = run_copy;
  return copy;
}

isobit_status isb_step_view(isb_step *step, const isb_shape *shape, const size_t *strides,
                            size_t offset) {
  ISB_TRY(isb_step_set_shape(step, shape));
  isb_copy *copy = isb_step_copy(step);
  REQUIRE_MEMORY(step->error, copy);
  isb_copy_view(copy, isobit_dtype_size(step->inputs[0]->dtype), shape, strides);
  copy->from = offset;
  if (copy->walk.axes[0].count == step->inputs[0]->size && isb_walk_rows(&copy->walk) == 1)
    isb_step_alias(step);
  return ISOBIT_OK;
}
