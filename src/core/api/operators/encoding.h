// Validation of isobit_encoding, for the operations that read or write quantized values.
#ifndef ISB_CORE_API_OPERATORS_ENCODING_H_
#define ISB_CORE_API_OPERATORS_ENCODING_H_

#include "core/api/operators/operation.h"

// In messages, `owner` comes before "scale" and the like: "the", "the input's", "part 2's".
isobit_status isb_check_8bit_dtype(const char *name, const char *owner, isobit_dtype dtype,
                                   isobit_error *error);
isobit_status isb_check_quantization(const char *name, const char *owner, isobit_dtype dtype,
                                     isobit_quantization quantization, isobit_error *error);
// Also sets `*range` to the output's clamping range.
isobit_status isb_check_encoding(const char *name, const char *owner,
                                 const isobit_encoding *encoding, isb_quantized_range *range,
                                 isobit_error *error);

// Configures an initialized operation to requantize.
isobit_status isb_operation_requantize(isb_bound_operation *operation, const char *from_owner,
                                       const isobit_encoding *from, const char *to_owner,
                                       const isobit_encoding *to, isobit_error *error);

// The `apply` function that clamps int8 or uint8 to `operation->range`.
isb_operation_function isb_apply_clamp_8bit;

#endif  // ISB_CORE_API_OPERATORS_ENCODING_H_
