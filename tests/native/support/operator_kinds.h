// One of each kind of operator with one input and one output, for tests that try them all.
#ifndef ISOBIT_TESTS_SUPPORT_OPERATOR_KINDS_H_
#define ISOBIT_TESTS_SUPPORT_OPERATOR_KINDS_H_

#include "support/operator_checks.h"

typedef enum operator_kind {
  KIND_FLOAT_UNARY,
  KIND_INT32_UNARY,
  KIND_LOGICAL_NOT,
  KIND_FLOAT_CLAMP,
  KIND_BYTE_CLAMP,
  KIND_QUANTIZE,
  KIND_CHANNEL_QUANTIZE,
  KIND_DEQUANTIZE,
  KIND_CHANNEL_DEQUANTIZE,
  KIND_REQUANTIZE,
  KIND_COPY,
  KIND_LOOKUP,
  KIND_SCALE,
  KIND_SOFTMAX,
  KIND_COUNT
} operator_kind;

// A kind with seeded parameters.
typedef struct operator_sample {
  operator_kind kind;
  size_t channels;
  isobit_dtype input_dtype, output_dtype;
  isobit_encoding from, to;
  isobit_table table;
  float *scales, *biases;
} operator_sample;

operator_sample sample_operator(operator_kind kind, size_t channels);
void *sample_input(const operator_sample *sample, size_t count);

isobit_status sample_create(const operator_sample *s, const isobit_context *context,
                            isobit_operator **op, isobit_error *error);
// The equivalent one-shot call, on contiguous rows.
isobit_status sample_call(const operator_sample *s, const isobit_context *context, const void *x,
                          void *y, size_t batch, isobit_error *error);
isobit_status sample_setup(const operator_sample *sample, isobit_operator *op, size_t batch,
                           const void *input, size_t input_stride, void *output,
                           size_t output_stride, isobit_error *error);

#endif  // ISOBIT_TESTS_SUPPORT_OPERATOR_KINDS_H_
