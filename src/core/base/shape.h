// Tensor shapes.
#ifndef ISB_CORE_BASE_SHAPE_H_
#define ISB_CORE_BASE_SHAPE_H_

#include "isobit/base.h"

enum { ISB_MAX_RANK = 8, ISB_MAX_TENSOR_BYTES = INT32_MAX /* bytes */ };

// `rank` may exceed ISB_MAX_RANK: the extra dimensions are not stored, and isb_check_shape fails.
typedef struct isb_shape {
  size_t rank;
  size_t dims[ISB_MAX_RANK];
} isb_shape;

// Each fails with ISOBIT_ERROR_LIMIT. In a checked shape, no product of dimensions overflows.
isobit_status isb_check_rank(size_t rank, isobit_error *error);
isobit_status isb_check_shape(const isb_shape *shape, size_t element_size, isobit_error *error);

// The product of dimensions [begin, end), saturated.
size_t isb_shape_product(const isb_shape *shape, size_t begin, size_t end);
static inline size_t isb_shape_count(const isb_shape *shape) {
  return isb_shape_product(shape, 0, shape->rank);
}
bool isb_shape_equal(const isb_shape *a, const isb_shape *b);
void isb_shape_append(isb_shape *shape, size_t dim);
// The shape with dimensions [begin, end) replaced by those of `middle`, which may be NULL.
isb_shape isb_shape_splice(const isb_shape *shape, size_t begin, size_t end,
                           const isb_shape *middle);

// Returns dims[rank - offset], or 1 if `offset` exceeds the rank, as in broadcasting.
static inline size_t isb_dim_from_end(const isb_shape *shape, size_t offset) {
  return offset <= shape->rank ? shape->dims[shape->rank - offset] : 1;
}

// Broadcasts `shape` with `other` by NumPy's rules. Returns false, leaving `shape` unchanged, if
// they are incompatible.
bool isb_shape_broadcast(isb_shape *shape, const isb_shape *other);

// Computes the byte strides of a contiguous row-major array.
void isb_shape_strides(const isb_shape *shape, size_t element_size, size_t strides[ISB_MAX_RANK]);

// Appends the shape as "[1,2,3]".
struct isb_text;
void isb_shape_print(struct isb_text *text, const isb_shape *shape);

// A list formatted as "[1,2,3]", for a "%s" argument. The text lives until the end of the full
// expression, so do not store the pointer:
//
//   isb_fail(error, status, "shape %s must be square", isb_format_shape(&shape).text);
typedef struct isb_list_text {
  char text[ISB_MAX_RANK * sizeof "-9223372036854775808" + sizeof "[...]"];
} isb_list_text;

isb_list_text isb_format_shape(const isb_shape *shape);
// Formats `count` integers of type `dtype`. Those after the first ISB_MAX_RANK become "...".
isb_list_text isb_format_integers(const void *data, isobit_dtype dtype, size_t count);

#endif  // ISB_CORE_BASE_SHAPE_H_
