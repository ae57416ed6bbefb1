// Checks that many operators share, so that each message is in the binary once. All but the last
// fail with ISOBIT_ERROR_SHAPE. Messages name an input as the operator's descriptor does.
#ifndef ISB_CORE_OPERATORS_CHECKS_H_
#define ISB_CORE_OPERATORS_CHECKS_H_

#include "core/graph/operator.h"

// Requires input `index` to have `expected` elements, unless it is omitted.
isobit_status isb_check_element_count(const isb_step *step, size_t index, size_t expected);
// Requires the rank of input `index` to be in [min, max].
isobit_status isb_check_input_rank(const isb_step *step, size_t index, size_t min, size_t max);
// Requires input `index` to have the `expected` shape.
isobit_status isb_check_input_shape(const isb_step *step, size_t index, const isb_shape *expected);
// Broadcasts `shape` with `other`, which must be compatible.
isobit_status isb_check_broadcast(isb_shape *shape, const isb_shape *other, isobit_error *error);
// Adds `axis` to the bit set `axes`, which must not contain it yet.
isobit_status isb_add_unique_axis(unsigned *axes, size_t axis, isobit_error *error);

// Fails with ISOBIT_ERROR_UNSUPPORTED if `input` and `output` have different quantization
// parameters. `name` is the input's.
isobit_status isb_check_same_quantization(const char *name, const isb_tensor *input,
                                          const isb_tensor *output, isobit_error *error);

#endif  // ISB_CORE_OPERATORS_CHECKS_H_
