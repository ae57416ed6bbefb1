#include "core/api/operators/encoding.h"
#include "core/api/operators/operator.h"
#include "core/base/float_env.h"

void isb_apply_clamp_8bit(const isb_bound_operation *operation, size_t index, const void *input,
                          void *output, size_t count) {
  (void)index;
  isb_convert_kernels_for(operation->context.backend)
      ->clamp_quantized(&operation->range, input, output, count);
}

static void apply_requantize(const isb_bound_operation *operation, size_t index, const void *input,
                             void *output, size_t count) {
  (void)index;
  isb_convert_kernels_for(operation->context.backend)
      ->requantize(&operation->requantization, input, output, count);
}

static ISB_NOINLINE isobit_status choose_function(isb_bound_operation *operation,
                                                  const isobit_encoding *from,
                                                  const isobit_encoding *to,
                                                  isb_quantized_range range, isobit_error *error) {
  if (from->dtype == to->dtype && from->scale == to->scale && from->zero_point == to->zero_point) {
    operation->range = range;
    operation->apply = range.max - range.min < UINT8_MAX ? isb_apply_clamp_8bit : NULL;
    return ISOBIT_OK;
  }
  const float scale = from->scale / to->scale, bias = (float)-from->zero_point * scale;
  operation->requantization = (isb_requantization){from->dtype, scale, bias, to->zero_point, range};
  operation->apply = apply_requantize;
  if (__builtin_isfinite(bias)) return ISOBIT_OK;  // An infinite scale makes it infinite or NaN.
  return isb_fail(error, ISOBIT_ERROR_SCALE,
                  "%s: input scale %g divided by output scale %g overflows float32",
                  operation->name, (double)from->scale, (double)to->scale);
}

isobit_status isb_operation_requantize(isb_bound_operation *operation, const char *from_owner,
                                       const isobit_encoding *from, const char *to_owner,
                                       const isobit_encoding *to, isobit_error *error) {
  isb_quantized_range range;
  ISB_TRY(isb_check_encoding(operation->name, from_owner, from, &range, error));
  ISB_TRY(isb_check_encoding(operation->name, to_owner, to, &range, error));
  operation->input_dtype = from->dtype;
  operation->output_dtype = to->dtype;
  const isb_float_env saved_env = isb_float_env_enter();
  const isobit_status status = choose_function(operation, from, to, range, error);
  isb_float_env_leave(saved_env);
  return status;
}

static isobit_status prepare(isb_bound_operation *operation, const isobit_context *context,
                             const isobit_encoding *from, const isobit_encoding *to,
                             isobit_error *error) {
  ISB_TRY(isb_operation_init(operation, "requantize", context, ISOBIT_INT8, ISOBIT_INT8, error));
  return isb_operation_requantize(operation, "the input's", from, "the output's", to, error);
}

isobit_status isobit_requantize(const isobit_context *context, const isobit_encoding *from,
                                const isobit_encoding *to, const void *input, void *output,
                                size_t count, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare(&operation, context, from, to, error));
  return isb_operation_run_dense(&operation, input, output, count, error);
}

isobit_status isobit_create_requantize(const isobit_context *context, const isobit_encoding *from,
                                       const isobit_encoding *to, size_t channels,
                                       isobit_operator **op, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare(&operation, context, from, to, error));
  return isb_operator_create(&operation, channels, 1, op, error);
}
