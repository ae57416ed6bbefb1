// The definitions that quantized.h needs for the int16 dot product. The including file defines
// BITS.
//
// Each int16 half of a word holds STEPS weights q[0], q[1], ... With r = 2^BITS, shifting it right
// by j * BITS gives h[j] = q[j] + r * h[j + 1]. So the sum of qa[j] * q[j] equals the sum of
// (qa[j] - r * qa[j - 1]) * h[j], and the weights need no mask. The factor is at most 127 * 257 in
// magnitude. The halves are signed, so their top bit is flipped, and h[STEPS - 1] is q - r / 2.
#ifndef ISB_CORE_KERNELS_BLOCK_MATMUL_I16DOT_H_
#define ISB_CORE_KERNELS_BLOCK_MATMUL_I16DOT_H_

#include "core/kernels/block_matmul/layout.h"

#define WORD_FLIP 0x80008000
enum {
  STEPS = 16 / BITS,
  MAX_PARTIAL_WORDS = ISB_MAX_QUANTIZED_BLOCK_SIZE,  // Partial sums wrap, and the total is exact.
  SPECIALIZES_USUAL_BLOCK = false
};

ISB_INLINE int32_t pack_lhs_word(const int32_t *qa, int32_t *steps) {
  // Both halves are computed at once: 2^15 keeps the low one from borrowing from the high one.
  uint32_t previous = 0;
  ISB_UNROLL for (size_t j = 0; j < STEPS; j++) {
    const uint32_t both = (uint32_t)qa[j] + ((uint32_t)qa[STEPS + j] << 16);
    steps[j] = (int32_t)((both - (previous << BITS) + 0x8000) ^ 0x8000);
    previous = both;
  }
  return (qa[STEPS - 1] + qa[2 * STEPS - 1]) * (1 << (BITS - 1));
}

ISB_INLINE vi32 unpack_step(vi32 words, int step) {
  return step ? vi32_shift_halves_right(words, step * BITS) : words;
}
ISB_INLINE vi32 accumulate_dot(vi32 partial, vi32 inputs, vi32 weights) {
  return vi32_dot(partial, vpair_from_halves(inputs), vpair_from_halves(weights));
}
ISB_INLINE vi32 add_partial(vi32 sum, vi32 partial) { return vi32_add(sum, partial); }

#include "core/kernels/block_matmul/quantized.h"

#endif  // ISB_CORE_KERNELS_BLOCK_MATMUL_I16DOT_H_
