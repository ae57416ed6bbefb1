// 8-bit weights with a quantized LHS, on the int16 dot product.
enum { BITS = 8 };

#include "core/kernels/block_matmul/i16dot.h"

void BLOCK_MATMUL(use_i16dot_8bit)(isb_block_format *format) { use_microkernels(format); }
