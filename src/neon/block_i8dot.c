// 4-bit weights on Armv8.2's SDOT, which adds four int8 x int8 products per int32 lane.
#include "core/kernels/block_matmul/layout.h"

enum { MAX_PARTIAL_WORDS = ISB_MAX_QUANTIZED_BLOCK_SIZE };

ISB_INLINE vi32 accumulate_dot(vi32 partial, vi32 inputs, vi32 weights) {
  return vdotq_s32(partial, vreinterpretq_s8_s32(weights), vreinterpretq_s8_s32(inputs));
}
ISB_INLINE vi32 add_partial(vi32 sum, vi32 partial) { return vi32_add(sum, partial); }

#include "core/kernels/block_matmul/i8dot.h"
