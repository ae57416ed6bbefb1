// The layout that all block formats share. One K block of a panel is:
//
//   scales       nr float32
//   zero points  none; nr float32; or nr int16, with columns i and VLANES + i in 32-bit lane i
//   words        word_count rows of nr uint32
//
// A word is 32 bits of one column's weights, in the order of the file. So each lane is one column,
// and no kernel needs a shuffle or a horizontal sum.
#ifndef ISB_CORE_KERNELS_BLOCK_MATMUL_LAYOUT_H_
#define ISB_CORE_KERNELS_BLOCK_MATMUL_LAYOUT_H_

#include "core/kernels/block_matmul/kernels.h"
#include "core/kernels/fixed/float_block.h"

#define BLOCK_MATMUL(name) ISB_PER_BACKEND(isb_block_matmul_##name)

enum {
  ROW_BYTES = BLOCK * sizeof(int32_t),
  // A GEMV reads its weights from main memory, where hardware prefetchers stop at each page. The
  // packed weights are followed by this much padding.
  PREFETCH_DISTANCE = 2048
};

// Each completes a format that has its layout: the LHS, the expansion and the microkernels.
void BLOCK_MATMUL(use_floats)(isb_block_format *format);
void BLOCK_MATMUL(use_i16dot_4bit)(isb_block_format *format);
void BLOCK_MATMUL(use_i16dot_8bit)(isb_block_format *format);
void BLOCK_MATMUL(use_i8dot_4bit)(isb_block_format *format);  // Only with CPU_HAS_NIBBLE_DOT.

// Quantizes `count` <= block_size floats, padded with zeros to `block_size`. Returns the scale.
float BLOCK_MATMUL(quantize_block)(const float *x, size_t count, size_t block_size,
                                   int32_t *quantized);

ISB_INLINE const isb_block_format *as_block_format(const isb_weight_format *format) {
  return (const isb_block_format *)format;
}

ISB_INLINE sums load_row(const int8_t *row) { return sums_load((const void *)row); }

// Requires ISB_INTEGER_ZERO_POINTS.
ISB_INLINE sums load_integer_zero_points(const int8_t *block) {
  const vi32 both = vi32_load((const void *)(block + ROW_BYTES));
  return (sums){vi32_and(both, vi32_splat(UINT16_MAX)), vi32_shift_right_unsigned(both, 16)};
}

// Call once for each row of words. WebAssembly's prefetch is a load, which would stall the kernel.
ISB_INLINE void prefetch_weights(const int8_t *words) {
#ifdef __wasm__
  (void)words;
#else
  ISB_PREFETCH(words + PREFETCH_DISTANCE);
#endif
}

#endif  // ISB_CORE_KERNELS_BLOCK_MATMUL_LAYOUT_H_
