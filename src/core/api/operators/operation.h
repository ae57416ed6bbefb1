// A bound operation is a validated computation with its parameters, but no buffers yet. A single
// call builds one on the stack and runs it; an operator stores it.
#ifndef ISB_CORE_API_OPERATORS_OPERATION_H_
#define ISB_CORE_API_OPERATORS_OPERATION_H_

#include "core/api/region.h"
#include "core/base/error.h"
#include "core/compute/rows.h"
#include "core/kernels/convert/kernels.h"

typedef struct isb_bound_operation isb_bound_operation;

// Computes `count` adjacent elements. `index` is the first one's row * channels + column.
typedef void isb_operation_function(const isb_bound_operation *operation, size_t index,
                                    const void *input, void *output, size_t count);

struct isb_bound_operation {
  const char *name;
  isobit_context context;

  isobit_dtype input_dtype, output_dtype;
  isb_operation_function *apply;  // NULL copies.
  size_t grain;                   // As for isb_parallel_for.

  // The caller's arrays of parameters, each of `borrowed_size` bytes or NULL. Operators copy them.
  const void *borrowed[2];
  size_t borrowed_size;
  size_t channels, inner;  // Element p is in channel p / inner % channels.
  uint32_t fallback;       // Every channel's second parameter, when borrowed[1] is NULL.

  isobit_function function;
  isobit_mode mode;
  bool strict;
  union {
    float bounds[2];
    isb_quantized_range range;
    isb_requantization requantization;
    struct {
      isobit_quantization per_tensor;
      isb_quantized_range range;
      bool ties_to_even;
    } conversion;
  };
};

// Initializes `*operation` as a copy, and resolves its context.
isobit_status isb_operation_init(isb_bound_operation *operation, const char *name,
                                 const isobit_context *context, isobit_dtype input_dtype,
                                 isobit_dtype output_dtype, isobit_error *error);

void isb_operation_run(const isb_bound_operation *operation, const isb_rows *rows);

// Validates two dense arrays, and runs the operation from `input` to `output`.
isobit_status isb_operation_run_dense(const isb_bound_operation *operation, const void *input,
                                      void *output, size_t count, isobit_error *error);

// Takes two 4-byte parameters for each element, at index i * `stride`, which is 0 or 1.
typedef void isb_channel_function(const isb_bound_operation *operation, const void *first,
                                  const void *second, size_t stride, const void *input,
                                  void *output, size_t count);

// The `apply` body of an operation whose borrowed arrays hold per-channel parameters.
void isb_apply_by_channel(isb_channel_function *function, const isb_bound_operation *operation,
                          size_t index, const void *input, void *output, size_t count);

#endif  // ISB_CORE_API_OPERATORS_OPERATION_H_
