// The fused element-wise operator. It runs several nodes on a tile of a few hundred elements at a
// time, so that intermediate results stay in the L1 cache.
#ifndef ISB_CORE_OPERATORS_MATH_FUSED_ELEMENTWISE_H_
#define ISB_CORE_OPERATORS_MATH_FUSED_ELEMENTWISE_H_

#include "core/graph/operator.h"

enum { ISB_MAX_FUSED_INSTRUCTIONS = 16 };

// The nodes to fuse, in topological order. Only the last one's output is used by other nodes.
typedef struct isb_fusion_group {
  const isb_node *nodes[ISB_MAX_FUSED_INSTRUCTIONS];
  size_t node_count;
  isb_tensor *inputs[ISB_MAX_OPERANDS];  // Their external inputs, except scalar constants.
  size_t input_count;
} isb_fusion_group;

// Returns the number of instructions that `node` needs, or 0 if it cannot be fused.
size_t isb_count_fused_instructions(const isb_node *node);
// Creates the node that replaces `members`.
isobit_status isb_fuse_elementwise(isb_graph *graph, const isb_fusion_group *members,
                                   const isb_node **fused);

#endif  // ISB_CORE_OPERATORS_MATH_FUSED_ELEMENTWISE_H_
