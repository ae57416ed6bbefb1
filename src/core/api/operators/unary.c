// The unary functions and clamp: on integers, and as operators on any type.
#include "core/api/functions/functions.h"
#include "core/api/operators/encoding.h"
#include "core/api/operators/operator.h"
#include "core/base/float_env.h"
#include "core/kernels/elementwise/kernels.h"

static void apply_float(const isb_bound_operation *operation, size_t index, const void *input,
                        void *output, size_t count) {
  (void)index;
  isb_math_kernels_for(operation->context.backend)
      ->unary(operation->function, operation->mode, input, output, count);
}

static void apply_integer(const isb_bound_operation *operation, size_t index, const void *input,
                          void *output, size_t count) {
  (void)index;
  if (operation->input_dtype == ISOBIT_INT32) {
    isb_elementwise_kernels_for(operation->context.backend)
        ->unary_int32(operation->function, input, output, count);
  } else {
    isb_elementwise_kernels_for(operation->context.backend)
        ->logical_not_bytes(input, output, count);
  }
}

static isobit_status prepare_unary(isb_bound_operation *operation, const isobit_context *context,
                                   isobit_function function, isobit_mode mode, isobit_dtype dtype,
                                   isobit_error *error) {
  ISB_TRY(isb_check_function(function, mode, error));
  ISB_TRY(
      isb_operation_init(operation, isobit_function_name(function), context, dtype, dtype, error));
  operation->function = function;
  operation->apply = apply_integer;
  const bool takes_int32 = function == ISOBIT_FUNCTION_ABS || function == ISOBIT_FUNCTION_NEG ||
                           function == ISOBIT_FUNCTION_SQUARE || function == ISOBIT_FUNCTION_SIGN;
  const bool takes_bytes = function == ISOBIT_FUNCTION_LOGICAL_NOT;
  const bool is_byte = isb_is_type(dtype, ISB_8BIT);
  if (dtype == ISOBIT_FLOAT32 || (is_byte ? takes_bytes : dtype == ISOBIT_INT32 && takes_int32))
    return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_TYPE, "%s does not take %s, only float32%s%s",
                  operation->name, isb_describe_dtype(dtype),
                  takes_int32   ? " and int32"
                  : takes_bytes ? ", int8 and uint8"
                                : "",
                  is_byte ? "; for quantized values, make a quantized unary operator" : "");
}

static isobit_status reject_float32(const isb_bound_operation *operation, const char *instead,
                                    isobit_error *error) {
  if (operation->input_dtype != ISOBIT_FLOAT32) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_TYPE, "%s: for float32, call %s", operation->name, instead);
}

isobit_status isobit_unary_integer(const isobit_context *context, isobit_function function,
                                   isobit_dtype dtype, const void *input, void *output,
                                   size_t count, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare_unary(&operation, context, function, ISOBIT_MODE_EXACT, dtype, error));
  ISB_TRY(reject_float32(&operation, "isobit_unary", error));
  return isb_operation_run_dense(&operation, input, output, count, error);
}

isobit_status isobit_create_unary(const isobit_context *context, isobit_function function,
                                  isobit_dtype dtype, size_t channels,
                                  const isobit_unary_options *options, isobit_operator **op,
                                  isobit_error *error) {
  isobit_unary_options resolved_options;
  ISB_TRY(isb_read_options(options, &resolved_options, sizeof resolved_options,
                           "isobit_unary_options", error));
  isb_bound_operation operation;
  ISB_TRY(prepare_unary(&operation, context, function, resolved_options.mode, dtype, error));
  if (dtype == ISOBIT_FLOAT32) {
    operation.apply = apply_float;
    operation.grain = isb_function_grain(function);
    operation.mode = resolved_options.mode;
    operation.strict = resolved_options.strict;
  }
  return isb_operator_create(&operation, channels, 1, op, error);
}

static void apply_clamp_float(const isb_bound_operation *operation, size_t index, const void *input,
                              void *output, size_t count) {
  (void)index;
  isb_math_kernels_for(operation->context.backend)
      ->clamp(input, output, count, operation->bounds[0], operation->bounds[1]);
}

static void apply_clamp_int32(const isb_bound_operation *operation, size_t index, const void *input,
                              void *output, size_t count) {
  (void)index;
  isb_elementwise_kernels_for(operation->context.backend)
      ->clamp_int32(operation->range.min, operation->range.max, input, output, count);
}

// Leaves `*bound` at the dtype's limit if `value` is `unbounded`, the infinity on that side.
static isobit_status read_bound(double value, double unbounded,
                                const isb_quantized_range *dtype_range, int32_t *bound,
                                isobit_error *error) {
  if (value == unbounded) return ISOBIT_OK;
  if (value >= dtype_range->min && value <= dtype_range->max && (int32_t)value == value) {
    *bound = (int32_t)value;
    return ISOBIT_OK;
  }
  return isb_fail(error, ISOBIT_ERROR_BOUNDS,
                  "clamp: %s is %g; for %s it must be an integer from %d to %d",
                  unbounded < 0 ? "min" : "max", value, isobit_dtype_name(dtype_range->dtype),
                  (int)dtype_range->min, (int)dtype_range->max);
}

static ISB_NOINLINE isobit_status set_bounds(isb_bound_operation *operation, double min, double max,
                                             isobit_error *error) {
  // With a count of 0, this only validates the bounds.
  ISB_TRY(isobit_clamp(NULL, NULL, NULL, 0, (float)min, (float)max, error));
  const isobit_dtype dtype = operation->input_dtype;
  if (dtype == ISOBIT_FLOAT32) {
    operation->bounds[0] = (float)min;
    operation->bounds[1] = (float)max;
    return ISOBIT_OK;
  }
  if (dtype != ISOBIT_INT32 && !isb_is_type(dtype, ISB_8BIT)) {
    return isb_fail(error, ISOBIT_ERROR_TYPE,
                    "clamp does not take %s, only float32, int32, int8 and uint8",
                    isb_describe_dtype(dtype));
  }
  const isb_quantized_range dtype_range = dtype == ISOBIT_INT32
                                              ? (isb_quantized_range){dtype, INT32_MIN, INT32_MAX}
                                              : get_dtype_range(dtype);
  operation->apply = dtype == ISOBIT_INT32 ? apply_clamp_int32 : isb_apply_clamp_8bit;
  operation->range = dtype_range;
  ISB_TRY(read_bound(min, -__builtin_inf(), &dtype_range, &operation->range.min, error));
  ISB_TRY(read_bound(max, __builtin_inf(), &dtype_range, &operation->range.max, error));
  if (operation->range.min <= operation->range.max) return ISOBIT_OK;
  // As floats, large int32 bounds may have been equal.
  return isb_fail(error, ISOBIT_ERROR_BOUNDS, "clamp: min %d is above max %d",
                  (int)operation->range.min, (int)operation->range.max);
}

static isobit_status prepare_clamp(isb_bound_operation *operation, const isobit_context *context,
                                   isobit_dtype dtype, double min, double max,
                                   isobit_error *error) {
  ISB_TRY(isb_operation_init(operation, "clamp", context, dtype, dtype, error));
  const isb_float_env saved_env = isb_float_env_enter();
  const isobit_status status = set_bounds(operation, min, max, error);
  isb_float_env_leave(saved_env);
  return status;
}

isobit_status isobit_clamp_integer(const isobit_context *context, isobit_dtype dtype,
                                   const void *input, void *output, size_t count, double min,
                                   double max, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare_clamp(&operation, context, dtype, min, max, error));
  ISB_TRY(reject_float32(&operation, "isobit_clamp", error));
  return isb_operation_run_dense(&operation, input, output, count, error);
}

isobit_status isobit_create_clamp(const isobit_context *context, isobit_dtype dtype, double min,
                                  double max, size_t channels, isobit_operator **op,
                                  isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare_clamp(&operation, context, dtype, min, max, error));
  if (dtype == ISOBIT_FLOAT32) operation.apply = apply_clamp_float;
  return isb_operator_create(&operation, channels, 1, op, error);
}
