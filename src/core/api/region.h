// Validation of a caller's buffers and shapes. Each message starts with `name`, the operation's
// name.
#ifndef ISB_CORE_API_REGION_H_
#define ISB_CORE_API_REGION_H_

#include "isobit/operators.h"

// `rows` runs of `size` bytes, `stride` bytes apart.
typedef struct isb_region {
  const void *data;
  size_t rows, size, stride;
} isb_region;

// Fails if `pointer` is NULL. `what` names it in the message.
isobit_status isb_require(const char *name, const char *what, const void *pointer,
                          isobit_error *error);

// Fails if a non-empty region is NULL or does not fit the address space.
isobit_status isb_check_region(const char *name, const char *what, const isb_region *region,
                               isobit_error *error);

// These two take checked regions.
bool isb_regions_equal(const isb_region *a, const isb_region *b);
// Fails if the regions overlap. Interleaved strided regions are accepted only with equal strides.
isobit_status isb_check_no_overlap(const char *name, const char *what, const isb_region *a,
                                   const isb_region *b, isobit_error *error);

// Checks the two dense arrays of an element-wise call. The output may be the input itself.
isobit_status isb_check_arrays(const char *name, const isb_region *input, const isb_region *output,
                               isobit_error *error);

// Checks two inputs, which may overlap each other, and an output that overlaps neither.
isobit_status isb_check_two_inputs(const char *name, const isb_region inputs[2],
                                   const isb_region *output, isobit_error *error);

// isb_check_no_overlap for each pair of `count` outputs.
isobit_status isb_check_outputs_disjoint(const char *name,
                                         isb_region (*output)(const void *owner, size_t index),
                                         const void *owner, size_t count, isobit_error *error);

// An array seen as [outer][channels][inner]. Products saturate at SIZE_MAX.
typedef struct isb_extents {
  size_t outer, channels, inner, count;
} isb_extents;

isobit_status isb_read_axis(const char *name, const isobit_axis *axis, isb_extents *extents,
                            isobit_error *error);

// The type's name, or "an unknown type".
const char *isb_describe_dtype(isobit_dtype dtype);

#endif  // ISB_CORE_API_REGION_H_
