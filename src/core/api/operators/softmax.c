#include "core/compute/softmax.h"
#include "core/api/functions/functions.h"
#include "core/api/operators/operator.h"
#include "core/base/size.h"

// The grain is a whole number of rows, so `count` is too.
static void apply(const isb_bound_operation *operation, size_t index, const void *input,
                  void *output, size_t count) {
  (void)index;
  isb_softmax_rows(operation->context.backend, operation->mode, input, output, count,
                   operation->channels);
}

static isobit_status prepare(isb_bound_operation *operation, const isobit_context *context,
                             isobit_mode mode, size_t channels, isobit_error *error) {
  ISB_TRY(isb_operation_init(operation, "softmax", context, ISOBIT_FLOAT32, ISOBIT_FLOAT32, error));
  ISB_TRY(isb_check_function(ISOBIT_FUNCTION_EXP, mode, error));
  ISB_TRY(isb_check_channels(operation->name, channels, error));
  operation->apply = apply;
  operation->grain = size_round_up(isb_function_grain(ISOBIT_FUNCTION_EXP), channels);
  operation->mode = mode;
  operation->channels = channels;
  return ISOBIT_OK;
}

isobit_status isobit_softmax(const isobit_context *context, isobit_mode mode, const float *input,
                             float *output, size_t batch, size_t channels, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare(&operation, context, mode, channels, error));
  return isb_operation_run_dense(&operation, input, output, size_mul(batch, channels), error);
}

isobit_status isobit_create_softmax(const isobit_context *context, isobit_mode mode,
                                    size_t channels, isobit_operator **op, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare(&operation, context, mode, channels, error));
  return isb_operator_create(&operation, channels, 1, op, error);
}
