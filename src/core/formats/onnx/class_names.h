// The `names` entry of an ONNX model's metadata: class names as a Python literal or as JSON.
#ifndef ISB_CORE_FORMATS_ONNX_CLASS_NAMES_H_
#define ISB_CORE_FORMATS_ONNX_CLASS_NAMES_H_

#include "core/base/heap.h"
#include "core/graph/metadata.h"

// Sets `labels` and `label_count` from a list of strings, or from a dict of class ids and strings:
//
//   ['ant', 'bee']    {0: 'ant', 1: "bee"}    {"0": "ant", "1": "b\u00e9e"}
//
// Ids are below 2^18 and in any order, and a missing id gets "". Any other text, or a repeated id,
// leaves `metadata` unchanged. Returns false only if an allocation failed.
bool isb_parse_class_names(const char *text, isb_heap *heap, isb_tensor_metadata *metadata);

#endif  // ISB_CORE_FORMATS_ONNX_CLASS_NAMES_H_
