// A bounds-checked FlatBuffers reader, for untrusted files below 2^31 bytes.
//
// An out-of-bounds access sets the file's error flag and yields zero, an absent table or an empty
// vector, so a caller can continue and check the flag once.
//
// An access that leaves the file marks it as malformed and yields zeros, an absent table or an
// empty vector, so a caller can read on and ask once.
#ifndef ISB_CORE_FORMATS_TFLITE_FLATBUFFER_H_
#define ISB_CORE_FORMATS_TFLITE_FLATBUFFER_H_

#include "core/base/file.h"

// A table's file offset. 0 is an absent table, all of whose fields are absent.
typedef size_t isb_flat_table;

typedef struct isb_flat_vector {
  size_t position;  // File offset of the first element.
  size_t count;
} isb_flat_vector;

isb_flat_table isb_flat_root(isb_file *file);

// Fields are numbered in the schema's order. A scalar is zero-extended from `size` bytes.
uint64_t isb_flat_scalar(isb_file *file, isb_flat_table table, unsigned field, size_t size,
                         uint64_t fallback);
isb_flat_table isb_flat_child(isb_file *file, isb_flat_table table, unsigned field);
// A string is a vector of bytes, and a vector of tables has 4-byte elements.
isb_flat_vector isb_flat_list(isb_file *file, isb_flat_table table, unsigned field,
                              size_t element_size);

// Element `index` of a vector of tables. An out-of-range index sets the error flag.
isb_flat_table isb_flat_table_at(isb_file *file, isb_flat_vector tables, size_t index);
// Element `index`, which must exist, of a vector of int32.
int32_t isb_flat_int_at(isb_file *file, isb_flat_vector vector, size_t index);

#endif  // ISB_CORE_FORMATS_TFLITE_FLATBUFFER_H_
