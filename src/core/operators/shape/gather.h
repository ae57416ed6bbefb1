// What the operators that take indices as data share.
#ifndef ISB_CORE_OPERATORS_SHAPE_GATHER_H_
#define ISB_CORE_OPERATORS_SHAPE_GATHER_H_

#include "core/graph/operator.h"

// Resolves an index into an axis of `size`. Fails with ISOBIT_ERROR_DATA if it is out of range.
isobit_status isb_resolve_index(int64_t index, size_t axis, size_t size, bool counts_from_end,
                                size_t *result, isobit_error *error);
// Reads an element of the step's second input as an index into an axis of its first. Fails with
// ISOBIT_ERROR_DATA if it is out of range.
isobit_status isb_read_index(const isb_step *step, size_t element, size_t axis,
                             bool counts_from_end, size_t *result);

#endif  // ISB_CORE_OPERATORS_SHAPE_GATHER_H_
