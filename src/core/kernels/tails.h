// Tail handling for element-wise kernels, whose loops then process only full blocks of vectors.
#ifndef ISB_CORE_KERNELS_TAILS_H_
#define ISB_CORE_KERNELS_TAILS_H_

#include <string.h>

#include "core/kernels/kernels.h"
#include "simd_bytes.h"

typedef struct block_arrays {
  void *output;
  size_t output_size;                    // Of an element.
  isb_operand inputs[ISB_MAX_OPERANDS];  // Unused entries are zeroed.
} block_arrays;

// `count` is a multiple of the kernel's block.
typedef void block_loop(const void *parameters, const block_arrays *arrays, size_t count);

typedef vi32 block_copy[4];

static void run_padded(block_loop *loop, size_t block, const void *parameters,
                       const block_arrays *arrays, size_t count) {
  block_copy copies[ISB_MAX_OPERANDS], results;
  block_arrays padded = *arrays;
  padded.output = results;
  for (int i = 0; i < ISB_MAX_OPERANDS; i++) {
    const isb_operand input = arrays->inputs[i];
    if (input.stride == 0) continue;
    ISB_UNROLL for (int k = 0; k < 4; k++) copies[i][k] = vi32_zero();
    padded.inputs[i].data = memcpy(copies[i], input.data, count * input.stride);
  }
  loop(parameters, &padded, block);
  memcpy(arrays->output, results, count * arrays->output_size);
}

// `block` is a power-of-two element count that spans at most four vectors of each array.
static ISB_ONE_COPY void run_blocks(block_loop *loop, size_t block, const void *parameters,
                                    const block_arrays *arrays, size_t count) {
  const size_t aligned_count = count & ~(block - 1);
  if (aligned_count == count) {
    loop(parameters, arrays, count);
    return;
  }
  if (aligned_count == 0) {
    run_padded(loop, block, parameters, arrays, count);
    return;
  }
  // The last block overlaps the one before. In place, it is computed first and stored last.
  const size_t start = count - block;
  block_arrays last = *arrays;
  bool in_place = false;
  for (int i = 0; i < ISB_MAX_OPERANDS; i++) {
    isb_operand *input = &last.inputs[i];
    in_place |= input->data == arrays->output;
    if (input->stride) input->data = (const char *)input->data + start * input->stride;
  }
  char *end_of_output = (char *)arrays->output + start * arrays->output_size;
  block_copy last_block;
  last.output = in_place ? (void *)last_block : end_of_output;
  loop(parameters, &last, block);
  loop(parameters, arrays, aligned_count);
  if (in_place) memcpy(end_of_output, last_block, block * arrays->output_size);
}

// Returns the address of an operand's next `count` elements, and advances past them.
ISB_INLINE const void *advance_operand(isb_operand *operand, size_t count) {
  const char *data = operand->data;
  operand->data = data + count * operand->stride;
  return data;
}

#endif  // ISB_CORE_KERNELS_TAILS_H_
