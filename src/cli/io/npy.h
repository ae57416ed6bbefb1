// NumPy's .npy format, versions 1 to 3. This file does no input or output, so it can be fuzzed.
#ifndef ISOBIT_CLI_IO_NPY_H_
#define ISOBIT_CLI_IO_NPY_H_

#include "isobit/base.h"

enum { NPY_MAX_DIMENSIONS = 64, NPY_MAX_HEADER = 1600 };

typedef struct element_type {
  char kind;  // As in NumPy: 'f' float, 'i' signed, 'u' unsigned, 'b' bool.
  uint8_t size;
} element_type;

typedef struct array {
  element_type type;
  size_t rank;
  size_t shape[NPY_MAX_DIMENSIONS];
  size_t count;
  void *data;  // Little-endian, in C order.
} array;

typedef struct npy_layout {
  array array;  // All but its data.
  size_t data_offset;
  bool big_endian, fortran_order;
} npy_layout;

bool npy_has_magic(const void *bytes, size_t size);

// Reads the header, and checks that the file holds exactly the data size that it declares. Sets
// `error` on failure.
bool npy_parse(const void *bytes, size_t size, npy_layout *layout, isobit_error *error);

// Copies the values of a parsed file to `values`, little-endian and in C order.
void npy_unpack(const void *bytes, const npy_layout *layout, void *values);

// Writes the header that goes before an array's data, as NumPy would, and returns its length.
size_t npy_format_header(const array *values, char header[NPY_MAX_HEADER]);

#endif  // ISOBIT_CLI_IO_NPY_H_
