#include "core/api/operators/encoding.h"
#include "core/kernels/reduce/kernels.h"

#include <float.h>
#include <string.h>

#include "core/base/float_env.h"
#include "core/base/size.h"

// Tests the bits, because the caller's flush-to-zero setting makes a subnormal compare equal to
// zero.
static bool is_finite_and_positive(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits > 0 && bits < 0x7F800000;
}

isobit_status isb_check_8bit_dtype(const char *name, const char *owner, isobit_dtype dtype,
                                   isobit_error *error) {
  if (dtype == ISOBIT_INT8 || dtype == ISOBIT_UINT8) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_TYPE, "%s: %s type is %s; it must be int8 or uint8", name,
                  owner, isb_describe_dtype(dtype));
}

isobit_status isb_check_quantization(const char *name, const char *owner, isobit_dtype dtype,
                                     isobit_quantization quantization, isobit_error *error) {
  if (!is_finite_and_positive(quantization.scale)) {
    return isb_fail(error, ISOBIT_ERROR_SCALE,
                    "%s: %s scale is %g; it must be finite and above zero", name, owner,
                    (double)quantization.scale);
  }
  const isb_quantized_range dtype_range = get_dtype_range(dtype);
  if (quantization.zero_point < dtype_range.min || quantization.zero_point > dtype_range.max) {
    return isb_fail(error, ISOBIT_ERROR_ZERO_POINT,
                    "%s: %s zero point is %d; for %s it must be from %d to %d", name, owner,
                    (int)quantization.zero_point, isobit_dtype_name(dtype), (int)dtype_range.min,
                    (int)dtype_range.max);
  }
  return ISOBIT_OK;
}

isobit_status isb_check_encoding(const char *name, const char *owner,
                                 const isobit_encoding *encoding, isb_quantized_range *range,
                                 isobit_error *error) {
  ISB_TRY(isb_require(name, "an encoding", encoding, error));
  const isobit_dtype dtype = encoding->dtype;
  const isb_quantized_range dtype_range = get_dtype_range(dtype);
  *range =
      encoding->clamp ? (isb_quantized_range){dtype, encoding->min, encoding->max} : dtype_range;
  ISB_TRY(isb_check_8bit_dtype(name, owner, dtype, error));
  ISB_TRY(isb_check_quantization(
      name, owner, dtype, (isobit_quantization){encoding->scale, encoding->zero_point}, error));
  if (dtype_range.min <= range->min && range->min <= range->max && range->max <= dtype_range.max)
    return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_BOUNDS,
                  "%s: %s min is %d and max %d; %s needs %d <= min <= max <= %d", name, owner,
                  (int)range->min, (int)range->max, isobit_dtype_name(dtype), (int)dtype_range.min,
                  (int)dtype_range.max);
}

static ISB_NOINLINE void compute_encoding(const isb_bound_operation *operation, bool symmetric,
                                          const float *values, size_t count,
                                          isobit_encoding *encoding) {
  float range[2] = {0, 0};
  isb_reduce_kernels_for(operation->context.backend)->widen_range(values, count, range);
  const double negative_extent = -(double)range[0], positive_extent = range[1];
  const double step =
      symmetric ? (negative_extent > positive_extent ? negative_extent : positive_extent) / 127
                : (negative_extent + positive_extent) / 255;
  // A subnormal scale would be too coarse to cover the values.
  const float scale = step == 0 ? 1 : step < FLT_MIN ? FLT_MIN : (float)step;
  const int32_t zero_offset = symmetric ? 128 : (int32_t)(negative_extent / scale + 0.5);
  const isb_quantized_range dtype_range = get_dtype_range(operation->output_dtype);
  *encoding =
      (isobit_encoding){dtype_range.dtype, scale,          dtype_range.min + zero_offset, false,
                        dtype_range.min,   dtype_range.max};
}

isobit_status isobit_choose_encoding(const isobit_context *context, isobit_dtype dtype,
                                     bool symmetric, const float *values, size_t count,
                                     isobit_encoding *encoding, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(isb_operation_init(&operation, "choose_encoding", context, ISOBIT_FLOAT32, dtype, error));
  ISB_TRY(isb_check_8bit_dtype(operation.name, "the", dtype, error));
  ISB_TRY(isb_require(operation.name, "the encoding", encoding, error));
  const isb_region input = {values, 1, size_mul(count, sizeof *values), 0};
  ISB_TRY(isb_check_region(operation.name, "the input", &input, error));
  const isb_float_env saved_env = isb_float_env_enter();
  compute_encoding(&operation, symmetric, values, count, encoding);
  isb_float_env_leave(saved_env);
  return ISOBIT_OK;
}
