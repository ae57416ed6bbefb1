// Padding modes, and the query that fuses PAD into a convolution.
#ifndef ISB_CORE_OPERATORS_SHAPE_PAD_H_
#define ISB_CORE_OPERATORS_SHAPE_PAD_H_

#include "core/graph/operator.h"

typedef enum isb_pad_mode {
  ISB_PAD_CONSTANT,
  ISB_PAD_MIRROR,
  ISB_PAD_EDGE,
  ISB_PAD_WRAP
} isb_pad_mode;

extern const isb_operator isb_op_pad;

// Spatial padding of an NHWC image.
typedef struct isb_border {
  int32_t top, bottom, left, right;
} isb_border;

// Whether `node` is a PAD that only zero-pads height and width. If so, sets `*border`.
bool isb_pad_is_border(const isb_node *node, isb_border *border);

#endif  // ISB_CORE_OPERATORS_SHAPE_PAD_H_
