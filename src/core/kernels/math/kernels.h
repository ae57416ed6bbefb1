// The float32 functions' kernels, one table per backend.
//
// Kernels check nothing, and must run in IEEE's default environment (core/base/float_env.h).
#ifndef ISB_CORE_KERNELS_MATH_KERNELS_H_
#define ISB_CORE_KERNELS_MATH_KERNELS_H_

#include "core/base/backend.h"
#include "isobit/functions.h"

typedef struct isb_math_kernels {
  // y[i] = function(x[i]) for any count. `y` is `x` or does not overlap it.
  void (*unary)(isobit_function function, isobit_mode mode, const float *x, float *y, size_t count);
  // The first index that `strict` rejects, or `count` if there is none.
  size_t (*find_domain_error)(isobit_function function, const float *x, size_t count);
  void (*clamp)(const float *x, float *y, size_t count, float min, float max);
  void (*is_finite)(const float *x, uint8_t *y, size_t count);
} isb_math_kernels;

ISB_KERNEL_FAMILY(math)

#endif  // ISB_CORE_KERNELS_MATH_KERNELS_H_
