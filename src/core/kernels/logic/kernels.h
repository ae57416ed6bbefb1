// Element-wise comparison and selection.
#ifndef ISB_CORE_KERNELS_LOGIC_KERNELS_H_
#define ISB_CORE_KERNELS_LOGIC_KERNELS_H_

#include "core/kernels/kernels.h"

// A comparison is the bit set of the outcomes for which it is true.
typedef unsigned isb_outcomes;
enum { ISB_LESS = 1, ISB_EQUAL = 2, ISB_GREATER = 4, ISB_UNORDERED = 8 };

typedef struct isb_logic_kernels {
  // These write bools. `parameters` points to an isb_outcomes.
  isb_elementwise_loop *compare_floats, *compare_int32;
  // operands[2] ? operands[0] : operands[1], for bool conditions and 4-byte elements of any dtype.
  isb_elementwise_loop *select_words;
} isb_logic_kernels;

ISB_KERNEL_FAMILY(logic)

#endif  // ISB_CORE_KERNELS_LOGIC_KERNELS_H_
