// A strided loop nest over several arrays, used by all copies and broadcasts.
#ifndef ISB_CORE_COMPUTE_WALK_H_
#define ISB_CORE_COMPUTE_WALK_H_

#include "core/base/shape.h"
#include "core/kernels/kernels.h"

// Axes are innermost first. Strides are in bytes, and a negative one is stored modulo SIZE_MAX + 1.
typedef struct isb_walk {
  size_t rank;
  struct isb_walk_axis {
    size_t count, strides[ISB_MAX_OPERANDS];
  } axes[2 * ISB_MAX_RANK + 1];
} isb_walk;

// Adds an outer loop, or merges it into the outermost one if their strides are contiguous.
void isb_walk_add(isb_walk *walk, struct isb_walk_axis axis);
// Pads with single-iteration loops to rank 2, which the functions below require.
void isb_walk_finish(isb_walk *walk);
// The number of rows (runs of the innermost loop), and each array's byte offset at row `row`.
size_t isb_walk_rows(const isb_walk *walk);
void isb_walk_locate(const isb_walk *walk, size_t row, size_t offsets[ISB_MAX_OPERANDS]);

#endif  // ISB_CORE_COMPUTE_WALK_H_
