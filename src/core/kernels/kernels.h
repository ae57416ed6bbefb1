// Types and rules common to all kernel families.
//
// A kernel checks nothing, and needs IEEE's default environment, which isb_parallel_for sets. It
// takes any count, and writes no byte outside its output. Float results have canonical NaNs.
// Element-wise kernels may run in place when input and output elements have one size.
//
// A kernel reads only its inputs, with one exception: images, which are always a model's tensors,
// may be read for ISB_OVERREAD_BYTES bytes past their end. Those bytes change no result.
#ifndef ISB_CORE_KERNELS_KERNELS_H_
#define ISB_CORE_KERNELS_KERNELS_H_

#include "core/base/backend.h"
#include "core/base/types.h"
#include "core/base/window.h"

enum { ISB_OVERREAD_BYTES = 64, ISB_WIDEST_VECTOR = 64, ISB_CACHE_LINE = 64, ISB_MAX_OPERANDS = 4 };

// An input of an element-wise loop.
typedef struct isb_operand {
  const void *data;
  // Bytes between elements. 0 means a broadcast scalar: `data` then holds ISB_WIDEST_VECTOR bytes
  // of copies of it.
  size_t stride;
} isb_operand;

// Computes `count` elements, each from the matching elements of the operands.
typedef void isb_elementwise_loop(const void *parameters, const isb_operand *operands, void *output,
                                  size_t count);

// A batch of NHWC images read through a sliding window. Float images are treated as bytes with a
// zero point of 0.
typedef struct isb_images {
  const uint8_t *data;
  const isb_window *window;
  size_t pixel_stride;  // Bytes between pixels.
  size_t channels;      // How many of a pixel's bytes are read.
  bool is_unsigned;
  int32_t zero_point;  // The value of padding.
} isb_images;

#endif  // ISB_CORE_KERNELS_KERNELS_H_
