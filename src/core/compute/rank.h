// Top-k selection.
#ifndef ISB_CORE_COMPUTE_RANK_H_
#define ISB_CORE_COMPUTE_RANK_H_

#include "isobit/base.h"

// Writes the indices of the `k` largest of `count` values, in descending order of value. Ties keep
// index order, and NaN sorts last. k <= count.
void isb_top_k(isobit_dtype dtype, const void *values, size_t count, size_t *indices, size_t k);

#endif  // ISB_CORE_COMPUTE_RANK_H_
