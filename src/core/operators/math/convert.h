// The identity operator, which constant folding handles without a copy.
#ifndef ISB_CORE_OPERATORS_MATH_CONVERT_H_
#define ISB_CORE_OPERATORS_MATH_CONVERT_H_

#include "core/graph/operator.h"

// Also replaces a conversion that was applied when its constant input was read.
extern const isb_operator isb_op_identity;

#endif  // ISB_CORE_OPERATORS_MATH_CONVERT_H_
