#include "support/operator_kinds.h"

static const isobit_unary_options fast = {sizeof fast, .mode = ISOBIT_MODE_FAST};

operator_sample sample_operator(operator_kind kind, size_t channels) {
  const isobit_dtype floats = ISOBIT_FLOAT32, int8 = ISOBIT_INT8, uint8 = ISOBIT_UINT8;
  const isobit_dtype types[KIND_COUNT][2] = {[KIND_FLOAT_UNARY] = {floats, floats},
                                             [KIND_INT32_UNARY] = {ISOBIT_INT32, ISOBIT_INT32},
                                             [KIND_LOGICAL_NOT] = {uint8, uint8},
                                             [KIND_FLOAT_CLAMP] = {floats, floats},
                                             [KIND_BYTE_CLAMP] = {int8, int8},
                                             [KIND_QUANTIZE] = {floats, uint8},
                                             [KIND_CHANNEL_QUANTIZE] = {floats, int8},
                                             [KIND_DEQUANTIZE] = {int8, floats},
                                             [KIND_CHANNEL_DEQUANTIZE] = {uint8, floats},
                                             [KIND_REQUANTIZE] = {int8, uint8},
                                             [KIND_COPY] = {int8, int8},
                                             [KIND_LOOKUP] = {uint8, int8},
                                             [KIND_SCALE] = {floats, floats},
                                             [KIND_SOFTMAX] = {floats, floats}};
  const isobit_dtype input = types[kind][0], output = types[kind][1];
  operator_sample sample = {kind,
                            channels,
                            input,
                            output,
                            .from = {input, 0.05F, .zero_point = 9},
                            .to = {output, 0.07F, .zero_point = 100},
                            .table = {input, output, {0}}};
  if (kind == KIND_COPY) sample.to = sample.from;
  test_random_bytes(sample.table.bytes, sizeof sample.table.bytes);
  sample.biases = random_floats(channels);
  sample.scales = test_buffer(channels * sizeof(float));
  for (size_t c = 0; c < channels; c++) sample.scales[c] = (float)random_size(1, 1000) / 4096;
  return sample;
}

void *sample_input(const operator_sample *sample, size_t count) {
  if (sample->input_dtype != ISOBIT_FLOAT32)
    return random_bytes(count * isobit_dtype_size(sample->input_dtype));
  float *values = random_floats(count);
  // One NaN would make a whole row of softmax NaN.
  for (size_t i = 0; sample->kind == KIND_SOFTMAX && i < count; i++)
    values[i] = values[i] < 100 ? values[i] : 1;
  return values;
}

static isobit_quantize_options channel_options(const operator_sample *s, const isobit_axis *axis) {
  const bool per_channel = s->kind == KIND_CHANNEL_QUANTIZE || s->kind == KIND_CHANNEL_DEQUANTIZE;
  return (isobit_quantize_options){sizeof(isobit_quantize_options), ISOBIT_ROUND_EVEN,
                                   per_channel ? s->scales : NULL, NULL, axis};
}

isobit_status sample_create(const operator_sample *s, const isobit_context *context,
                            isobit_operator **op, isobit_error *error) {
  const isobit_quantize_options options = channel_options(s, NULL);
  const size_t n = s->channels;
  switch (s->kind) {
    case KIND_FLOAT_UNARY:
      return isobit_create_unary(context, ISOBIT_FUNCTION_GELU, s->input_dtype, n, &fast, op,
                                 error);
    case KIND_INT32_UNARY:
      return isobit_create_unary(context, ISOBIT_FUNCTION_SQUARE, s->input_dtype, n, NULL, op,
                                 error);
    case KIND_LOGICAL_NOT:
      return isobit_create_unary(context, ISOBIT_FUNCTION_LOGICAL_NOT, s->input_dtype, n, NULL, op,
                                 error);
    case KIND_FLOAT_CLAMP:
    case KIND_BYTE_CLAMP:
      return isobit_create_clamp(context, s->input_dtype, -3, 6, n, op, error);
    case KIND_QUANTIZE:
    case KIND_CHANNEL_QUANTIZE:
      return isobit_create_quantize(context, &s->to, n, &options, op, error);
    case KIND_DEQUANTIZE:
    case KIND_CHANNEL_DEQUANTIZE:
      return isobit_create_dequantize(context, &s->from, n, &options, op, error);
    case KIND_REQUANTIZE:
    case KIND_COPY:
      return isobit_create_requantize(context, &s->from, &s->to, n, op, error);
    case KIND_LOOKUP:
      return isobit_create_lookup(context, &s->table, n, op, error);
    case KIND_SCALE:
      return isobit_create_scale(context, s->scales, s->biases, n, op, error);
    default:
      return isobit_create_softmax(context, ISOBIT_MODE_FAST, n, op, error);
  }
}

isobit_status sample_call(const operator_sample *s, const isobit_context *context, const void *x,
                          void *y, size_t batch, isobit_error *error) {
  const isobit_axis axis = {(size_t[]){batch, s->channels}, 2, -1};
  const isobit_quantize_options options = channel_options(s, &axis);
  const size_t n = batch * s->channels;
  switch (s->kind) {
    case KIND_FLOAT_UNARY:
      return isobit_unary(context, ISOBIT_FUNCTION_GELU, x, y, n, &fast, error);
    case KIND_INT32_UNARY:
      return isobit_unary_integer(context, ISOBIT_FUNCTION_SQUARE, s->input_dtype, x, y, n, error);
    case KIND_LOGICAL_NOT:
      return isobit_unary_integer(context, ISOBIT_FUNCTION_LOGICAL_NOT, s->input_dtype, x, y, n,
                                  error);
    case KIND_FLOAT_CLAMP:
      return isobit_clamp(context, x, y, n, -3, 6, error);
    case KIND_BYTE_CLAMP:
      return isobit_clamp_integer(context, s->input_dtype, x, y, n, -3, 6, error);
    case KIND_QUANTIZE:
    case KIND_CHANNEL_QUANTIZE:
      return isobit_quantize(context, &s->to, x, y, n, &options, error);
    case KIND_DEQUANTIZE:
    case KIND_CHANNEL_DEQUANTIZE:
      return isobit_dequantize(context, &s->from, x, y, n, &options, error);
    case KIND_REQUANTIZE:
    case KIND_COPY:
      return isobit_requantize(context, &s->from, &s->to, x, y, n, error);
    case KIND_LOOKUP:
      return isobit_lookup(context, &s->table, x, y, n, error);
    case KIND_SCALE:
      return isobit_scale(context, &axis, s->scales, s->biases, x, y, error);
    default:
      return isobit_softmax(context, ISOBIT_MODE_FAST, x, y, batch, s->channels, error);
  }
}

isobit_status sample_setup(const operator_sample *sample, isobit_operator *op, size_t batch,
                           const void *input, size_t input_stride, void *output,
                           size_t output_stride, isobit_error *error) {
  return isobit_operator_setup(
      op, batch, &(isobit_input_rows){sample->input_dtype, input, input_stride},
      &(isobit_output_rows){sample->output_dtype, output, output_stride}, error);
}
