// PERMUTE's parameters, for the layout pass, which sinks and cancels permutations.
#ifndef ISB_CORE_OPERATORS_SHAPE_TRANSPOSE_H_
#define ISB_CORE_OPERATORS_SHAPE_TRANSPOSE_H_

#include "core/graph/operator.h"

typedef struct isb_permutation {
  // Output axis i is input axis order.items[i]. An empty list reverses the axes. A list of negative
  // axes may be shorter than the rank, and then permutes only the trailing axes.
  isb_list order;
  // The node only converts back from the layout that its producer needs, so the layout pass may
  // sink it below its consumers.
  int32_t restores_layout;
  int32_t broadcasts;  // An input of lower rank is extended with leading axes of size 1.
} isb_permutation;

extern const isb_operator isb_op_permute;

#endif  // ISB_CORE_OPERATORS_SHAPE_TRANSPOSE_H_
