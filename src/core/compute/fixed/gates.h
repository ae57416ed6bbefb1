// The logistic function and tanh in 16-bit fixed point, as an 8-bit LSTM's reference computes them.
#ifndef ISB_CORE_COMPUTE_FIXED_GATES_H_
#define ISB_CORE_COMPUTE_FIXED_GATES_H_

#include <stdint.h>

// `x` has 15 - integer_bits fraction bits, for 0 to 6 integer bits. Results have 15.
int32_t isb_fixed_logistic(int32_t x, int integer_bits);
int32_t isb_fixed_tanh(int32_t x, int integer_bits);

#endif  // ISB_CORE_COMPUTE_FIXED_GATES_H_
