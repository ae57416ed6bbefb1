#include "core/api/operators/operator.h"
#include "core/base/size.h"
#include "core/kernels/elementwise/kernels.h"

static void scale(const isb_bound_operation *operation, const void *factors, const void *biases,
                  size_t stride, const void *input, void *output, size_t count) {
  isb_elementwise_kernels_for(operation->context.backend)
      ->scale(factors, biases, stride, input, output, count);
}

static void apply(const isb_bound_operation *operation, size_t index, const void *input,
                  void *output, size_t count) {
  isb_apply_by_channel(scale, operation, index, input, output, count);
}

static isobit_status prepare(isb_bound_operation *operation, const isobit_context *context,
                             const float *factors, const float *biases, size_t channels,
                             size_t inner, isobit_error *error) {
  ISB_TRY(isb_operation_init(operation, "scale", context, ISOBIT_FLOAT32, ISOBIT_FLOAT32, error));
  operation->apply = apply;
  operation->borrowed[0] = factors;
  operation->borrowed[1] = biases;
  operation->borrowed_size = size_mul(channels, sizeof *factors);
  operation->fallback = 0x80000000;  // Adding -0 changes nothing, not even -0.
  operation->channels = channels;
  operation->inner = inner;
  return isb_check_region(operation->name, "`factors`",
                          &(isb_region){factors, 1, operation->borrowed_size, 0}, error);
}

isobit_status isobit_scale(const isobit_context *context, const isobit_axis *axis,
                           const float *factors, const float *biases, const float *input,
                           float *output, isobit_error *error) {
  isb_extents extents;
  isb_bound_operation operation;
  ISB_TRY(isb_read_axis("scale", axis, &extents, error));
  ISB_TRY(prepare(&operation, context, factors, biases, extents.channels, extents.inner, error));
  return isb_operation_run_dense(&operation, input, output, extents.count, error);
}

isobit_status isobit_create_scale(const isobit_context *context, const float *factors,
                                  const float *biases, size_t channels, isobit_operator **op,
                                  isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare(&operation, context, factors, biases, channels, 1, error));
  return isb_operator_create(&operation, channels, 1, op, error);
}
