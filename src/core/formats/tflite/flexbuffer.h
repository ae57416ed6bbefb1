// Reads numbers from a FlexBuffer map, the form that most custom operators' options take.
#ifndef ISB_CORE_FORMATS_TFLITE_FLEXBUFFER_H_
#define ISB_CORE_FORMATS_TFLITE_FLEXBUFFER_H_

#include "core/formats/tflite/flatbuffer.h"

// Looks up `key` in the map in `bytes`, and returns whether it is present. A bool reads as 0 or 1.
// Sets the file's error flag if `bytes` is not a map of at most 256 entries, an offset is out of
// bounds, or the value is not a number.
bool isb_flex_number(isb_file *file, isb_flat_vector bytes, const char *key, double *number);

#endif  // ISB_CORE_FORMATS_TFLITE_FLEXBUFFER_H_
