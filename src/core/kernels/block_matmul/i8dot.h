// The definitions that quantized.h needs for 4-bit weights on a dot product of bytes. A backend's
// block_i8dot.c defines MAX_PARTIAL_WORDS, accumulate_dot and add_partial. Its inputs are in
// [-127, 127], and its weights in [0, 15].
#ifndef ISB_CORE_KERNELS_BLOCK_MATMUL_I8DOT_H_
#define ISB_CORE_KERNELS_BLOCK_MATMUL_I8DOT_H_

enum { BITS = 4, STEPS = 2, WORD_FLIP = 0, SPECIALIZES_USUAL_BLOCK = true };

// Step 0 has the low nibbles of a word, which are its even weights, and step 1 the odd ones.
ISB_INLINE int32_t pack_lhs_word(const int32_t *qa, int32_t *steps) {
  int8_t *bytes = (int8_t *)steps;
  ISB_UNROLL for (size_t i = 0; i < 8; i++) bytes[i % 2 * 4 + i / 2] = (int8_t)qa[i];
  return 0;
}

ISB_INLINE vi32 unpack_step(vi32 words, int step) {
  return vi32_and(step ? vi32_shift_right_unsigned(words, BITS) : words, vi32_splat(0x0F0F0F0F));
}

#include "core/kernels/block_matmul/quantized.h"

void BLOCK_MATMUL(use_i8dot_4bit)(isb_block_format *format) { use_microkernels(format); }

#endif  // ISB_CORE_KERNELS_BLOCK_MATMUL_I8DOT_H_
