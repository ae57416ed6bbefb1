#include "core/compute/softmax.h"

#include "core/kernels/math/kernels.h"
#include "core/kernels/reduce/kernels.h"

// Rows are taken in groups of about this many elements, which stay in cache through the three
// passes and keep the exponential's vectors full.
enum { GROUP = 2048 };

void isb_softmax_rows(isobit_backend backend, isobit_mode mode, const float *x, float *y,
                      size_t count, size_t length) {
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(backend);
  const size_t group = size_round_up(GROUP, length);
  for (size_t first = 0; first < count; first += group) {
    const size_t end = size_min(first + group, count);
    for (size_t i = first; i < end; i += length) kernels->subtract_max(x + i, y + i, length);
    isb_math_kernels_for(backend)->unary(ISOBIT_FUNCTION_EXP, mode, y + first, y + first,
                                         end - first);
    for (size_t i = first; i < end; i += length) kernels->divide_by_sum(y + i, length);
  }
}
