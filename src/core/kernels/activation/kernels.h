// The element-wise arithmetic that activation operators apply before and after a math function.
#ifndef ISB_CORE_KERNELS_ACTIVATION_KERNELS_H_
#define ISB_CORE_KERNELS_ACTIVATION_KERNELS_H_

#include "core/kernels/kernels.h"

// Each formula is an expression in x, the activation's input, and t, the intermediate result.
typedef enum isb_formula {
  ISB_FORMULA_NONE,
  ISB_FORMULA_CANONICAL,
  ISB_FORMULA_CLAMP,
  ISB_FORMULA_CLAMP_NAN_TO_MIN,
  ISB_FORMULA_LEAKY,
  ISB_FORMULA_HARD_SWISH,
  ISB_FORMULA_SIGN,
  ISB_FORMULA_SIGN_NAN_TO_ZERO,
  ISB_FORMULA_RECIPROCAL,
  ISB_FORMULA_AFTER_ROUND,
  ISB_FORMULA_AFTER_ELU,
  ISB_FORMULA_BEFORE_LOGISTIC,
  ISB_FORMULA_AFTER_LOGISTIC,
  ISB_FORMULA_BEFORE_GELU,
  ISB_FORMULA_AFTER_GELU,
  ISB_FORMULA_BEFORE_GELU_TANH,
  ISB_FORMULA_AFTER_GELU_TANH
} isb_formula;

typedef struct isb_formula_constants {
  float min, max, slope;
} isb_formula_constants;

typedef struct isb_activation_kernels {
  void (*formula)(isb_formula formula, const isb_formula_constants *constants, const float *x,
                  const float *t, float *y, size_t count);
} isb_activation_kernels;

ISB_KERNEL_FAMILY(activation)

#endif  // ISB_CORE_KERNELS_ACTIVATION_KERNELS_H_
