// Reads and writes arrays, and formats their types and shapes.
#ifndef ISOBIT_CLI_IO_ARRAY_H_
#define ISOBIT_CLI_IO_ARRAY_H_

#include "cli/io/files.h"
#include "cli/io/npy.h"

array parse_array(const file *source);
array read_array(const char *path);
// Stages the array as a .npy file.
void stage_array(const char *path, const array *values);

// A view of `data`, or new zeroed values if that is NULL.
array make_array(isobit_dtype dtype, const size_t *shape, size_t rank, void *data);

element_type get_element_type(isobit_dtype dtype);
// Returns the library's dtype for the array, or 0 if there is none.
isobit_dtype get_array_dtype(const array *values);
// "float32".
const char *format_type_name(element_type type);
// "[1, 224, 224, 3]".
const char *format_sizes(const size_t *sizes, size_t count);
// "uint8 [1, 224, 224, 3]".
const char *describe_array(const array *values);

// Whether the shapes are equal except for leading dimensions of 1, such as a batch dimension.
bool are_shapes_equivalent(const array *a, const array *b);

// Fails unless the array has this type. `consumer` is what needs it, such as "exp".
void require_dtype(const array *values, isobit_dtype dtype, const char *path, const char *consumer);

#endif  // ISOBIT_CLI_IO_ARRAY_H_
