// Raising to a power. The operands are the bases and the exponents.
#ifndef ISB_CORE_KERNELS_POWER_KERNELS_H_
#define ISB_CORE_KERNELS_POWER_KERNELS_H_

#include "core/kernels/kernels.h"

typedef struct isb_power_kernels {
  // `parameters` points to a uint32_t. If it is 0, this is a correctly rounded powf. Otherwise it
  // is the exponent, applied by square-and-multiply from its top bit, with each product clamped to
  // ±FLT_MAX.
  isb_elementwise_loop *floats;
  // Of int32, wrapping around. No exponent is negative.
  isb_elementwise_loop *integers;
} isb_power_kernels;

ISB_KERNEL_FAMILY(power)

#endif  // ISB_CORE_KERNELS_POWER_KERNELS_H_
