// quantize and dequantize, per tensor and per channel.
#include "core/api/operators/encoding.h"
#include "core/api/operators/operator.h"
#include "core/base/size.h"
#include "core/base/text.h"

typedef enum direction { QUANTIZE, DEQUANTIZE } direction;

static void convert(const isb_bound_operation *operation, const void *scales,
                    const void *zero_points, size_t stride, const void *input, void *output,
                    size_t count) {
  const isb_quantization_span span = {scales, zero_points, stride};
  if (operation->input_dtype == ISOBIT_FLOAT32) {
    isb_convert_kernels_for(operation->context.backend)
        ->quantize(&span, &operation->conversion.range, operation->conversion.ties_to_even, input,
                   output, count);
  } else {
    isb_convert_kernels_for(operation->context.backend)
        ->dequantize(&span, operation->input_dtype, input, output, count);
  }
}

static void apply(const isb_bound_operation *operation, size_t index, const void *input,
                  void *output, size_t count) {
  const isobit_quantization *per_tensor = &operation->conversion.per_tensor;
  if (operation->borrowed[0]) {
    isb_apply_by_channel(convert, operation, index, input, output, count);
  } else {
    convert(operation, &per_tensor->scale, &per_tensor->zero_point, 0, input, output, count);
  }
}

// Initializes everything except the per-channel fields, which set_channels fills.
static isobit_status prepare(isb_bound_operation *operation, direction conversion_direction,
                             const isobit_context *context, const isobit_encoding *encoding,
                             const isobit_quantize_options *user_options,
                             isobit_quantize_options *options, isobit_error *error) {
  const char *name = conversion_direction == QUANTIZE ? "quantize" : "dequantize";
  ISB_TRY(
      isb_read_options(user_options, options, sizeof *options, "isobit_quantize_options", error));
  ISB_TRY(isb_require(name, "the encoding", encoding, error));
  ISB_TRY(isb_operation_init(
      operation, name, context, conversion_direction == QUANTIZE ? ISOBIT_FLOAT32 : encoding->dtype,
      conversion_direction == QUANTIZE ? encoding->dtype : ISOBIT_FLOAT32, error));
  if (options->rounding != ISOBIT_ROUND_AWAY && options->rounding != ISOBIT_ROUND_EVEN) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s: rounding is %d; it must be away (0) or even (1)", name,
                    (int)options->rounding);
  }
  isobit_encoding effective = *encoding;
  if (options->scales) effective.scale = 1;
  if (options->zero_points) {
    ISB_TRY(isb_require(name, "`scales`, which `zero_points` needs,", options->scales, error));
    effective.zero_point = 0;
  }
  operation->apply = apply;
  operation->borrowed[0] = options->scales;
  operation->borrowed[1] = options->zero_points;
  operation->fallback = (uint32_t)effective.zero_point;
  operation->conversion.per_tensor = (isobit_quantization){effective.scale, effective.zero_point};
  operation->conversion.ties_to_even = options->rounding == ISOBIT_ROUND_EVEN;
  return isb_check_encoding(name, "the", &effective, &operation->conversion.range, error);
}

static isobit_status set_channels(isb_bound_operation *operation, size_t channels, size_t inner,
                                  isobit_error *error) {
  const float *scales = operation->borrowed[0];
  const int32_t *zero_points = operation->borrowed[1];
  const isobit_dtype dtype = operation->conversion.range.dtype;
  operation->channels = channels;
  operation->inner = inner;
  operation->borrowed_size = size_mul(channels, sizeof *scales);
  ISB_TRY(isb_check_region(operation->name, "`scales`",
                           &(isb_region){scales, 1, operation->borrowed_size, 0}, error));
  for (size_t c = 0; c < channels; c++) {
    const isobit_quantization channel = {scales[c], zero_points ? zero_points[c] : 0};
    if (isb_check_quantization(operation->name, "", dtype, channel, NULL) == ISOBIT_OK) continue;
    char owner[32];
    isb_text text = isb_make_text(owner, sizeof owner);
    isb_text_append(&text, "channel %zu's", c);
    return isb_check_quantization(operation->name, owner, dtype, channel, error);
  }
  return ISOBIT_OK;
}

static isobit_status run_once(direction conversion_direction, const isobit_context *context,
                              const isobit_encoding *encoding, const void *input, void *output,
                              size_t count, const isobit_quantize_options *user_options,
                              isobit_error *error) {
  isb_bound_operation operation;
  isobit_quantize_options options;
  ISB_TRY(
      prepare(&operation, conversion_direction, context, encoding, user_options, &options, error));
  if (options.scales) {
    isb_extents extents;
    ISB_TRY(isb_read_axis(operation.name, options.axis, &extents, error));
    if (extents.count != count) {
      return isb_fail(error, ISOBIT_ERROR_SHAPE,
                      "%s: the shape holds %zu elements, but there are %zu", operation.name,
                      extents.count, count);
    }
    ISB_TRY(set_channels(&operation, extents.channels, extents.inner, error));
  }
  return isb_operation_run_dense(&operation, input, output, count, error);
}

static isobit_status create(direction conversion_direction, const isobit_context *context,
                            const isobit_encoding *encoding, size_t channels,
                            const isobit_quantize_options *user_options, isobit_operator **op,
                            isobit_error *error) {
  isb_bound_operation operation;
  isobit_quantize_options options;
  ISB_TRY(
      prepare(&operation, conversion_direction, context, encoding, user_options, &options, error));
  if (options.axis) {
    return isb_fail(error, ISOBIT_ERROR_AXIS,
                    "%s: options.axis must be NULL for an operator, whose channel axis is the last",
                    operation.name);
  }
  if (options.scales) ISB_TRY(set_channels(&operation, channels, 1, error));
  return isb_operator_create(&operation, channels, 1, op, error);
}

isobit_status isobit_quantize(const isobit_context *context, const isobit_encoding *encoding,
                              const float *input, void *output, size_t count,
                              const isobit_quantize_options *options, isobit_error *error) {
  return run_once(QUANTIZE, context, encoding, input, output, count, options, error);
}

isobit_status isobit_dequantize(const isobit_context *context, const isobit_encoding *encoding,
                                const void *input, float *output, size_t count,
                                const isobit_quantize_options *options, isobit_error *error) {
  return run_once(DEQUANTIZE, context, encoding, input, output, count, options, error);
}

isobit_status isobit_create_quantize(const isobit_context *context, const isobit_encoding *encoding,
                                     size_t channels, const isobit_quantize_options *options,
                                     isobit_operator **op, isobit_error *error) {
  return create(QUANTIZE, context, encoding, channels, options, op, error);
}

isobit_status isobit_create_dequantize(const isobit_context *context,
                                       const isobit_encoding *encoding, size_t channels,
                                       const isobit_quantize_options *options, isobit_operator **op,
                                       isobit_error *error) {
  return create(DEQUANTIZE, context, encoding, channels, options, op, error);
}
