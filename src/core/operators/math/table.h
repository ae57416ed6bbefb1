// Steps that map 8-bit values through a 256-entry lookup table. A table that equals an XOR, a clamp
// or the identity uses a cheaper loop.
#ifndef ISB_CORE_OPERATORS_MATH_TABLE_H_
#define ISB_CORE_OPERATORS_MATH_TABLE_H_

#include "core/graph/operator.h"

// Replaces a sequence of 8-bit element-wise nodes. Only the shapes of inputs 1 and up are used.
extern const isb_operator isb_op_table;

// For an operator's `prepare` and `shape`. The table is indexed by the first input's bytes.
isobit_status isb_prepare_table(isb_loader *loader, isb_node *node, const uint8_t table[256]);
isobit_status isb_shape_table(isb_step *step);

#endif  // ISB_CORE_OPERATORS_MATH_TABLE_H_
