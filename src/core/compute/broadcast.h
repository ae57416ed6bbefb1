// NumPy's broadcasting, as calls to an element-wise loop.
#ifndef ISB_CORE_COMPUTE_BROADCAST_H_
#define ISB_CORE_COMPUTE_BROADCAST_H_

#include "core/compute/walk.h"

typedef struct isb_broadcast {
  isb_walk walk;
  size_t operand_count, sizes[ISB_MAX_OPERANDS], output_size;  // Of elements.
  size_t grain;                                                // As for isb_parallel_for.
  isb_elementwise_loop *loop;
} isb_broadcast;

// One call to the loop covers at most this many bytes of any array.
enum { ISB_BROADCAST_CHUNK = 4096 };

// Computes broadcast->walk from the other fields. Each operand's shape must broadcast to `output`.
void isb_broadcast_plan(isb_broadcast *broadcast, const isb_shape *const *operands,
                        const isb_shape *output);

// `output` may alias an operand of the same shape and element size.
void isb_broadcast_run(const isobit_context *context, const isb_broadcast *broadcast,
                       const void *parameters, const void *const *operands, void *output);

#endif  // ISB_CORE_COMPUTE_BROADCAST_H_
