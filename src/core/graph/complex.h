// complex64 is not a public type. A .tflite model's inner complex64 tensor has the dtype int64,
// whose size is the same, so operators that only move elements need no code for it.
#ifndef ISB_CORE_GRAPH_COMPLEX_H_
#define ISB_CORE_GRAPH_COMPLEX_H_

#include <string.h>

#include "core/graph/graph.h"

#define ISB_COMPLEX_UNSUPPORTED                                                               \
  "complex values are supported only as complex64 from RFFT2D, through reshapes, slices and " \
  "transposes, into COMPLEX_ABS, REAL, IMAG or CAST; use `outputs` to stop before them"

static inline bool isb_is_complex(const isb_tensor *tensor) {
  return tensor && tensor->type_name && strcmp(tensor->type_name, "complex64") == 0;
}

#endif  // ISB_CORE_GRAPH_COMPLEX_H_
