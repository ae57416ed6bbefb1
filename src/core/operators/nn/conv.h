// The interface of convolutions to the pass that fuses Pad.
#ifndef ISB_CORE_OPERATORS_NN_CONV_H_
#define ISB_CORE_OPERATORS_NN_CONV_H_

#include "core/operators/shape/pad.h"

extern const isb_operator isb_op_conv, isb_op_depthwise_conv;

// Sets the explicit padding of a convolution that has none.
void isb_conv_add_border(isb_node *node, const isb_border *border);

#endif  // ISB_CORE_OPERATORS_NN_CONV_H_
