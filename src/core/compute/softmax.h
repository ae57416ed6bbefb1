// The library's softmax of floats.
#ifndef ISB_CORE_COMPUTE_SOFTMAX_H_
#define ISB_CORE_COMPUTE_SOFTMAX_H_

#include "isobit/functions.h"

// Covers `count` elements, a whole number of rows of `length`, on one thread. `y` may be `x`.
void isb_softmax_rows(isobit_backend backend, isobit_mode mode, const float *x, float *y,
                      size_t count, size_t length);

#endif  // ISB_CORE_COMPUTE_SOFTMAX_H_
