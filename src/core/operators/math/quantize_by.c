// QUANTIZE_BY and DEQUANTIZE_BY: quantization whose scales and zero points are broadcast inputs.
#include "core/compute/fixed/scalar.h"
#include "core/kernels/convert/kernels.h"
#include "core/operators/math/broadcast.h"

enum { INPUT, SCALES, ZERO_POINTS };

static isb_quantization_span make_span(const isb_operand *operands) {
  return (isb_quantization_span){operands[SCALES].data, operands[ZERO_POINTS].data,
                                 operands[SCALES].stride != 0};
}

// `parameters` is the step.

static void quantize(const void *parameters, const isb_operand *operands, void *output,
                     size_t count) {
  const isb_step *step = parameters;
  const isb_quantization_span span = make_span(operands);
  const isb_quantized_range range = get_dtype_range(step->outputs[0]->dtype);
  isb_convert_kernels_for(step->context->backend)
      ->quantize(&span, &range, true, operands[INPUT].data, output, count);
}

static void dequantize(const void *parameters, const isb_operand *operands, void *output,
                       size_t count) {
  const isb_step *step = parameters;
  const isb_quantization_span span = make_span(operands);
  isb_convert_kernels_for(step->context->backend)
      ->dequantize(&span, step->inputs[INPUT]->dtype, operands[INPUT].data, output, count);
  // The kernel expects finite scales, and leaves the bits of a NaN to the CPU.
  float *y = output;
  for (size_t i = 0; (span.stride || !__builtin_isfinite(*span.scales)) && i < count; i++)
    y[i] = canonical(y[i]);
}

static isobit_status shape_conversion(isb_step *step) {
  ISB_TRY(isb_step_broadcast(
      step, step->inputs[INPUT]->dtype == ISOBIT_FLOAT32 ? quantize : dequantize, step));
  REQUIRE(step->error,
          step->outputs[0]->count == step->inputs[INPUT]->count &&
              step->inputs[SCALES]->count == step->inputs[ZERO_POINTS]->count,
          "scale %s and zero_point %s must have equal sizes, and broadcast to the input's shape %s",
          isb_format_shape(&step->inputs[SCALES]->shape).text,
          isb_format_shape(&step->inputs[ZERO_POINTS]->shape).text,
          isb_format_shape(&step->inputs[INPUT]->shape).text);
  return ISOBIT_OK;
}

const isb_operator isb_op_quantize_by = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}, {"scale", .types = ISB_FLOATS},
                         {"zero_point", .types = ISB_INT32S}),
    .output_types = ISB_8BIT,
    .is_elementwise = true,
    .shape = shape_conversion,
};

const isb_operator isb_op_dequantize_by = {
    .inputs = ISB_INPUTS({"input", .types = ISB_8BIT}, {"scale", .types = ISB_FLOATS},
                         {"zero_point", .types = ISB_INT32S}),
    .output_types = ISB_FLOATS,
    .is_elementwise = true,
    .shape = shape_conversion,
};
