#include "core/base/shape.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/size.h"
#include "core/base/text.h"
#include "core/base/types.h"

isobit_status isb_check_rank(size_t rank, isobit_error *error) {
  if (rank <= ISB_MAX_RANK) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_LIMIT, "a tensor has %zu dimensions, and the limit is %d",
                  rank, ISB_MAX_RANK);
}

isobit_status isb_check_shape(const isb_shape *shape, size_t element_size, isobit_error *error) {
  ISB_TRY(isb_check_rank(shape->rank, error));
  // Dimensions of 0 count as 1, so that no partial product of the dimensions can overflow.
  size_t bound = size_max(element_size, 1);
  for (size_t i = 0; i < shape->rank; i++) bound = size_mul(bound, size_max(shape->dims[i], 1));
  if (bound <= ISB_MAX_TENSOR_BYTES) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_LIMIT,
                  "a tensor of shape %s with %zu-byte elements is past the limit of 2 GiB",
                  isb_format_shape(shape).text, element_size);
}

size_t isb_shape_product(const isb_shape *shape, size_t begin, size_t end) {
  size_t product = 1;
  for (size_t i = begin; i < end; i++) product = size_mul(product, shape->dims[i]);
  return product;
}

bool isb_shape_equal(const isb_shape *a, const isb_shape *b) {
  return a->rank == b->rank && memcmp(a->dims, b->dims, a->rank * sizeof a->dims[0]) == 0;
}

void isb_shape_append(isb_shape *shape, size_t dim) {
  if (shape->rank < ISB_MAX_RANK) shape->dims[shape->rank] = dim;
  shape->rank++;
}

isb_shape isb_shape_splice(const isb_shape *shape, size_t begin, size_t end,
                           const isb_shape *middle) {
  isb_shape result = *shape;
  result.rank = begin;
  for (size_t i = 0; middle && i < middle->rank; i++) isb_shape_append(&result, middle->dims[i]);
  for (size_t i = end; i < shape->rank; i++) isb_shape_append(&result, shape->dims[i]);
  return result;
}

bool isb_shape_broadcast(isb_shape *shape, const isb_shape *other) {
  isb_shape result = {.rank = size_max(shape->rank, other->rank)};
  for (size_t offset = 1; offset <= result.rank; offset++) {
    const size_t a = isb_dim_from_end(shape, offset), b = isb_dim_from_end(other, offset);
    if (a != b && a != 1 && b != 1) return false;
    result.dims[result.rank - offset] = a == 1 ? b : a;
  }
  *shape = result;
  return true;
}

void isb_shape_strides(const isb_shape *shape, size_t element_size, size_t strides[ISB_MAX_RANK]) {
  for (size_t i = shape->rank; i-- > 0;) {
    strides[i] = element_size;
    element_size *= shape->dims[i];
  }
}

void isb_shape_print(isb_text *text, const isb_shape *shape) {
  isb_text_append(text, "[");
  for (size_t i = 0; i < size_min(shape->rank, ISB_MAX_RANK); i++) {
    isb_text_append(text, i ? ",%zu" : "%zu", shape->dims[i]);
  }
  isb_text_append(text, "]");
}

isb_list_text isb_format_shape(const isb_shape *shape) {
  isb_list_text result;
  isb_text text = isb_make_text(result.text, sizeof result.text);
  isb_shape_print(&text, shape);
  return result;
}

isb_list_text isb_format_integers(const void *data, isobit_dtype dtype, size_t count) {
  isb_list_text result;
  isb_text text = isb_make_text(result.text, sizeof result.text);
  isb_text_append(&text, "[");
  for (size_t i = 0; i < size_min(count, ISB_MAX_RANK); i++) {
    isb_text_append(&text, i ? ",%lld" : "%lld", (long long)isb_load_integer(data, dtype, i));
  }
  isb_text_append(&text, count > ISB_MAX_RANK ? ",...]" : "]");
  return result;
}
