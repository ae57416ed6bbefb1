// Label files in the zip archive appended to a model.
#ifndef ISB_CORE_FORMATS_TFLITE_METADATA_LABELS_H_
#define ISB_CORE_FORMATS_TFLITE_METADATA_LABELS_H_

#include "core/base/heap.h"
#include "core/formats/tflite/zip.h"
#include "core/graph/metadata.h"

// Reads the lines of the file called `name` or, for NULL, of the first "*label*.txt". A file that
// is missing or malformed gives no labels. Returns false only if memory ran out.
bool isb_read_labels(const isb_zip *archive, const char *name, isb_heap *kept, isb_heap *temporary,
                     isb_tensor_metadata *metadata);

#endif  // ISB_CORE_FORMATS_TFLITE_METADATA_LABELS_H_
