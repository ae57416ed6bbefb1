// Shape checks for the scales, zero points and biases of quantized weights.
#ifndef ISB_CORE_OPERATORS_NN_CHANNEL_VECTOR_H_
#define ISB_CORE_OPERATORS_NN_CHANNEL_VECTOR_H_

#include "core/graph/operator.h"

// Requires `vector` to have one element, or one for each index of `weights` along `axis`, which is
// 0, -1 or -2. For -1 they must lie along the vector's last axis too: [K, 1] is not per column.
isobit_status isb_check_channel_vector(const isb_shape *vector, const isb_shape *weights,
                                       int32_t axis, isobit_error *error);

// Passes its first input through after that check, for shapes that are unknown at import.
extern const isb_operator isb_op_channel_vector;

#endif  // ISB_CORE_OPERATORS_NN_CHANNEL_VECTOR_H_
