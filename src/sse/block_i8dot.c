// 4-bit weights on SSSE3's PMADDUBSW, which adds two uint8 x int8 products per int16 lane.
#include "core/kernels/block_matmul/layout.h"

// A word adds four products to each int16, and 16 * 15 * 127 is below 2^15.
enum { MAX_PARTIAL_WORDS = 4 };

ISB_INLINE vi32 accumulate_dot(vi32 partial, vi32 inputs, vi32 weights) {
  partial = _mm_add_epi16(partial, _mm_maddubs_epi16(weights, inputs));
  // Without this, gcc computes all products of a tile before it adds any, and spills a sum.
  __asm__("" : "+x"(partial));
  return partial;
}
ISB_INLINE vi32 add_partial(vi32 sum, vi32 partial) {
  return vi32_dot(sum, partial, vi16_splat(1));
}

#include "core/kernels/block_matmul/i8dot.h"
