#include "core/api/region.h"

#include "core/base/error.h"
#include "core/base/size.h"

static bool is_empty(const isb_region *region) { return region->rows == 0 || region->size == 0; }
static size_t get_start(const isb_region *region) { return (uintptr_t)region->data; }

static size_t get_end(const isb_region *region) {
  return size_add(get_start(region),
                  size_add(size_mul(region->rows - 1, region->stride), region->size));
}

isobit_status isb_require(const char *name, const char *what, const void *pointer,
                          isobit_error *error) {
  if (pointer) return ISOBIT_OK;
  isb_fail(error, ISOBIT_ERROR_NULL, "%s: %s is NULL", name, what);
  return ISOBIT_ERROR_NULL;
}

isobit_status isb_check_region(const char *name, const char *what, const isb_region *region,
                               isobit_error *error) {
  if (is_empty(region)) return ISOBIT_OK;
  if (get_end(region) == SIZE_MAX) {
    return isb_fail(error, ISOBIT_ERROR_OVERFLOW,
                    "%s: the size of %s does not fit the address space", name, what);
  }
  return isb_require(name, what, region->data, error);
}

bool isb_regions_equal(const isb_region *a, const isb_region *b) {
  return a->data == b->data && a->size == b->size && a->rows == b->rows &&
         (a->rows == 1 || a->stride == b->stride);
}

// Whether the rows of `b` lie in the padding between those of `a`, which starts first.
static bool lies_in_gaps(const isb_region *a, const isb_region *b) {
  if (a->rows == 1 || (b->rows > 1 && a->stride != b->stride)) return false;
  const size_t offset = (get_start(b) - get_start(a)) % a->stride;
  return offset >= a->size && b->size <= a->stride - offset;
}

isobit_status isb_check_no_overlap(const char *name, const char *what, const isb_region *a,
                                   const isb_region *b, isobit_error *error) {
  if (is_empty(a) || is_empty(b)) return ISOBIT_OK;
  const isb_region *first = get_start(a) < get_start(b) ? a : b, *second = first == a ? b : a;
  if (get_end(first) <= get_start(second) || lies_in_gaps(first, second)) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_OVERLAP, "%s: %s overlap; use separate arrays", name, what);
}

isobit_status isb_check_arrays(const char *name, const isb_region *input, const isb_region *output,
                               isobit_error *error) {
  ISB_TRY(isb_check_region(name, "the input", input, error));
  ISB_TRY(isb_check_region(name, "the output", output, error));
  if (isb_regions_equal(input, output)) return ISOBIT_OK;
  return isb_check_no_overlap(name, "the input and the output", input, output, error);
}

isobit_status isb_check_two_inputs(const char *name, const isb_region inputs[2],
                                   const isb_region *output, isobit_error *error) {
  for (size_t i = 0; i < 2; i++) {
    ISB_TRY(isb_check_arrays(name, &inputs[i], output, error));
    ISB_TRY(isb_check_no_overlap(name, "the input and the output", &inputs[i], output, error));
  }
  return ISOBIT_OK;
}

isobit_status isb_check_outputs_disjoint(const char *name,
                                         isb_region (*output)(const void *owner, size_t index),
                                         const void *owner, size_t count, isobit_error *error) {
  // Outputs are usually in address order, and one outside the range of the earlier ones needs no
  // pairwise check.
  size_t start = SIZE_MAX, end = 0;
  for (size_t i = 0; i < count; i++) {
    const isb_region region = output(owner, i);
    if (is_empty(&region)) continue;
    const bool within_span = get_start(&region) < end && get_end(&region) > start;
    for (size_t j = 0; within_span && j < i; j++) {
      const isb_region earlier = output(owner, j);
      ISB_TRY(isb_check_no_overlap(name, "two outputs", &earlier, &region, error));
    }
    start = size_min(start, get_start(&region));
    end = size_max(end, get_end(&region));
  }
  return ISOBIT_OK;
}

isobit_status isb_read_axis(const char *name, const isobit_axis *axis, isb_extents *extents,
                            isobit_error *error) {
  *extents = (isb_extents){1, 1, 1, 1};
  ISB_TRY(isb_require(name, "the axis", axis, error));
  const size_t index = (size_t)axis->axis + (axis->axis < 0 ? axis->rank : 0);
  if (index >= axis->rank) {
    return isb_fail(error, ISOBIT_ERROR_AXIS, "%s: a shape of rank %zu has no axis %d", name,
                    axis->rank, (int)axis->axis);
  }
  ISB_TRY(isb_require(name, "the shape", axis->shape, error));
  for (size_t i = 0; i < axis->rank; i++) {
    size_t *extent = i < index ? &extents->outer : i > index ? &extents->inner : &extents->channels;
    *extent = size_mul(*extent, axis->shape[i]);
    extents->count = size_mul(extents->count, axis->shape[i]);
  }
  return ISOBIT_OK;
}

const char *isb_describe_dtype(isobit_dtype dtype) {
  const char *name = isobit_dtype_name(dtype);
  return name ? name : "an unknown type";
}
