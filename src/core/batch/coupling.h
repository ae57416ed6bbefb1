// Which axes an operator works along.
#ifndef ISB_CORE_BATCH_COUPLING_H_
#define ISB_CORE_BATCH_COUPLING_H_

#include "core/graph/operator.h"

// Whether an inferred step may move or combine the elements of input `index` along `axis` while
// keeping that axis's size. Reductions, slices and the like need not say so: their shapes show it.
bool isb_couples_axis(const isb_step *step, size_t index, size_t axis);

// Whether input 1 of the operator holds indices into the coupled axes of input 0.
bool isb_is_indexing(const isb_operator *op);

#endif  // ISB_CORE_BATCH_COUPLING_H_
