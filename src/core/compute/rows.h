// Applies an element-wise function to strided rows.
#ifndef ISB_CORE_COMPUTE_ROWS_H_
#define ISB_CORE_COMPUTE_ROWS_H_

#include "isobit/base.h"

// Strides are in bytes.
typedef struct isb_rows {
  size_t batch, channels;
  const void *input;
  size_t input_stride;
  void *output;
  size_t output_stride;
} isb_rows;

// Computes `count` adjacent elements. `index` is the first one's row * channels + column.
typedef void isb_row_function(const void *parameters, size_t index, const void *input, void *output,
                              size_t count);

typedef struct isb_row_map {
  isb_row_function *apply;  // NULL copies.
  const void *parameters;
  size_t input_size, output_size;  // Of an element: at most 4 bytes, unless it copies.
  size_t grain;                    // As for isb_parallel_for.
} isb_row_map;

// The grain of a function that runs at nearly the speed of a copy.
enum { ISB_COPY_GRAIN = 1 << 16 };

void isb_map_rows(const isobit_context *context, const isb_row_map *map, const isb_rows *rows);

// The sizes of the parts of a split axis.
typedef struct isb_split_sizes {
  const ptrdiff_t *sizes;  // One may be -1, for the rest. NULL means equal parts.
  size_t rest;             // The size inferred for -1, or the size of each equal part.
} isb_split_sizes;

// Fails with ISOBIT_ERROR_SIZES, in a message that starts with `name`.
isobit_status isb_compute_split(const char *name, size_t axis_size, const ptrdiff_t *sizes,
                                size_t count, isb_split_sizes *division, isobit_error *error);

static inline size_t isb_get_part_size(const isb_split_sizes *division, size_t index) {
  return division->sizes && division->sizes[index] >= 0 ? (size_t)division->sizes[index]
                                                        : division->rest;
}

#endif  // ISB_CORE_COMPUTE_ROWS_H_
