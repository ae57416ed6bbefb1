// Steps that consist of one strided copy from the first input to the output.
#ifndef ISB_CORE_OPERATORS_SHAPE_VIEW_H_
#define ISB_CORE_OPERATORS_SHAPE_VIEW_H_

#include "core/compute/copy.h"
#include "core/graph/operator.h"

// Makes the step such a copy, and returns it after isb_copy_start, or NULL if out of memory.
isb_copy *isb_step_copy(isb_step *step);
// Makes the output a copy of a strided view of the input, which starts at byte `offset` and
// advances `strides[i]` bytes along axis i. A negative stride is passed in two's complement.
isobit_status isb_step_view(isb_step *step, const isb_shape *shape, const size_t *strides,
                            size_t offset);

#endif  // ISB_CORE_OPERATORS_SHAPE_VIEW_H_
