// What operators and models share with isobit_unary.
#ifndef ISB_CORE_API_FUNCTIONS_FUNCTIONS_H_
#define ISB_CORE_API_FUNCTIONS_FUNCTIONS_H_

#include "core/kernels/math/kernels.h"

// Fails if `function` or `mode` is not a valid enumerator.
isobit_status isb_check_function(isobit_function function, isobit_mode mode, isobit_error *error);

// The `strict` check of x[0..count), in any float environment. For an invalid x[i], the message
// reports index first_index + i.
isobit_status isb_check_domain(isobit_backend backend, isobit_function function, const float *x,
                               size_t count, size_t first_index, isobit_error *error);

// The minimum number of elements per thread.
size_t isb_function_grain(isobit_function function);

#endif  // ISB_CORE_API_FUNCTIONS_FUNCTIONS_H_
