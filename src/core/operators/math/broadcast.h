// Steps that apply an element-wise loop to their broadcast inputs.
#ifndef ISB_CORE_OPERATORS_MATH_BROADCAST_H_
#define ISB_CORE_OPERATORS_MATH_BROADCAST_H_

#include "core/compute/broadcast.h"
#include "core/graph/operator.h"

// Infers the output shape and makes the step run `loop`. `parameters` must outlive the step.
isobit_status isb_step_broadcast(isb_step *step, isb_elementwise_loop *loop,
                                 const void *parameters);
const void *isb_broadcast_parameters(const isb_step *step);
// Runs such a step with `parameters` instead of the stored ones, for those computed at run time.
void isb_run_broadcast(const isb_step *step, const void *parameters);

#endif  // ISB_CORE_OPERATORS_MATH_BROADCAST_H_
