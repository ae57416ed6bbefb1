// Packs a block-quantized matrix for the GEMM, and shares it between the nodes that use it.
#ifndef ISB_CORE_OPERATORS_BLOCKWISE_PACKING_H_
#define ISB_CORE_OPERATORS_BLOCKWISE_PACKING_H_

#include "core/compute/matmul/weights.h"
#include "core/kernels/block_matmul/kernels.h"
#include "core/operators/blockwise/layout.h"

// It must not move, since `weights` points at `format`.
typedef struct isb_block_packing {
  isb_block_layout layout;
  bool is_row_major;  // Whether the tensor is W[n][k], and not its transpose.
  isb_block_format format;
  isb_packed_weights weights;
  isb_constant *sources[BLOCK_OPERAND];  // Of the first three inputs, if it is packed at load.
  struct isb_block_packing *next;        // The next packing of the same values.
} isb_block_packing;

// Plans the packing of a block matmul, given `packing->layout`. The blocks must lie along K and be
// a multiple of 8 long, or else each row of W must have one scale.
void isb_plan_block_packing(const isb_node *node, isobit_backend backend,
                            isb_block_packing *packing);
size_t isb_get_block_row_buffer_size(const isb_block_packing *packing);
// Packs a tensor that is in memory into `weights`, a copy of `packing->weights` that has memory.
void isb_pack_blocks(const isb_block_packing *packing, const isb_packed_weights *weights,
                     const isb_block_data *data, void *row_buffer);

// The rest requires this: that the node's first three inputs are constants, to be packed at load.
bool isb_has_constant_blocks(const isb_loader *loader, const isb_node *node);
// Finds a packing that suits a block matmul, or adds one, which the loader fills later.
isobit_status isb_share_block_packing(isb_loader *loader, const isb_node *node,
                                      isb_block_packing **shared);
// Returns a packing of the node's tensor, or NULL. With `is_for_matmul` it also has the node's
// orientation and arithmetic.
isb_block_packing *isb_find_block_packing(const isb_node *node, const isb_block_layout *layout,
                                          bool is_for_matmul);

#endif  // ISB_CORE_OPERATORS_BLOCKWISE_PACKING_H_
