// Copying without arithmetic.
#ifndef ISB_CORE_KERNELS_MOVE_KERNELS_H_
#define ISB_CORE_KERNELS_MOVE_KERNELS_H_

#include "core/kernels/kernels.h"

typedef struct isb_move_kernels {
  // Copies `rows` runs of `size` bytes, quickly however short they are. Strides are in bytes.
  void (*copy_rows)(const void *input, size_t input_stride, void *output, size_t output_stride,
                    size_t rows, size_t size);
  // Writes each of `count` elements of `size` bytes `times` times in a row.
  void (*repeat_elements)(const void *input, size_t size, size_t count, size_t times, void *output);
  // output[c * output_stride + r] = input[r * input_stride + c], for each row r and column c of
  // 32-bit words. They need no alignment.
  void (*transpose_words)(const void *input, size_t input_stride, void *output,
                          size_t output_stride, size_t rows, size_t columns);
} isb_move_kernels;

ISB_KERNEL_FAMILY(move)

#endif  // ISB_CORE_KERNELS_MOVE_KERNELS_H_
