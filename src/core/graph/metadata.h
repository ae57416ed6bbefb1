// What a file states about a model, or about an input or output besides its type and shape.
#ifndef ISB_CORE_GRAPH_METADATA_H_
#define ISB_CORE_GRAPH_METADATA_H_

#include <stdbool.h>
#include <stddef.h>

enum { ISB_MAX_LABELS = 1 << 18 };

// ONNX's metadata_props, in file order.
typedef struct isb_model_metadata {
  const char *const *keys, *const *values;
  size_t count;
} isb_model_metadata;

typedef struct isb_tensor_metadata {
  bool has_normalization;
  float mean[3], deviation[3];  // Not validated, so possibly not finite.
  const char *const *labels;
  size_t label_count;
} isb_tensor_metadata;

#endif  // ISB_CORE_GRAPH_METADATA_H_
