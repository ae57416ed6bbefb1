// Copies that reorder, select or repeat elements.
#ifndef ISB_CORE_COMPUTE_COPY_H_
#define ISB_CORE_COMPUTE_COPY_H_

#include "core/compute/walk.h"

// A strided copy: operand 0 is the source, operand 1 the destination. axes[0] is contiguous in
// both.
typedef struct isb_copy {
  isb_walk walk;
  size_t from, to;  // Initial byte offsets.
} isb_copy;

// Start with a copy of one element, add axes from innermost to outermost, then finish.
void isb_copy_start(isb_copy *copy, size_t element_size);
void isb_copy_add(isb_copy *copy, size_t count, size_t from_stride, size_t to_stride);
void isb_copy_finish(isb_copy *copy);

// Builds a copy to a dense array of `shape`, from a source with a byte stride of strides[i] on axis
// i.
void isb_copy_view(isb_copy *copy, size_t element_size, const isb_shape *shape,
                   const size_t *strides);

void isb_copy_run(const isobit_context *context, const isb_copy *copy, const void *from, void *to);

#endif  // ISB_CORE_COMPUTE_COPY_H_
