// An operator applies one bound operation to each column range (part) of its rows. Only split and
// concat have more than one part.
#ifndef ISB_CORE_API_OPERATORS_OPERATOR_H_
#define ISB_CORE_API_OPERATORS_OPERATOR_H_

#include "core/api/operators/operation.h"

typedef struct isb_operator_part {
  isb_bound_operation operation;
  isb_rows rows;  // `channels` is set at creation, and the rest by isobit_operator_setup.
} isb_operator_part;

struct isobit_operator {
  bool is_concat;  // If true the full rows are the output; otherwise they are the input.
  bool is_set_up;
  size_t channels, part_count;
  isb_operator_part parts[];
};

// Creates an operator whose first part applies `operation` to all channels. Other parts are zeroed.
isobit_status isb_operator_create(const isb_bound_operation *operation, size_t channels,
                                  size_t part_count, isobit_operator **op, isobit_error *error);

// Fails if `channels` is 0 or overflows the address space.
isobit_status isb_check_channels(const char *name, size_t channels, isobit_error *error);

// Fails if `part` overlaps `full`, unless it is exactly `slice`, its own columns of `full`.
isobit_status isb_check_part(const char *name, bool is_concat, const isb_region *full,
                             const isb_region *slice, const isb_region *part, isobit_error *error);

// The strided copy from `slice` to `part`, or the reverse if `is_concat`.
isb_rows isb_part_rows(bool is_concat, size_t channels, const isb_region *slice,
                       const isb_region *part);

#endif  // ISB_CORE_API_OPERATORS_OPERATOR_H_
