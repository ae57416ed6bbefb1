// QUANTIZE, DEQUANTIZE and CAST.
#include "core/operators/math/convert.h"

#include "core/compute/fixed/scalar.h"
#include "core/kernels/convert/kernels.h"
#include "core/operators/math/table.h"

static const isb_convert_kernels *get_kernels(const isb_step *step) {
  return isb_convert_kernels_for(step->context->backend);
}

static void quantize(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_value *output = step->outputs[0];
  const isb_quantization_span span = {&output->quantization.scale, &output->quantization.zero_point,
                                      0};
  const isb_quantized_range type_range = get_dtype_range(output->dtype);
  get_kernels(step)->quantize(&span, &type_range, false,
                              (const float *)step->inputs[0]->data + begin,
                              (uint8_t *)output->data + begin, end - begin);
}

static isobit_status prepare_quantize(isb_loader *loader, isb_node *node) {
  const isb_tensor *input = node->inputs[0], *output = node->outputs[0];
  if (isb_is_float(input->dtype)) return ISOBIT_OK;
  const isb_fixed_output fixed =
      isb_fixed_output_for(output->dtype, output->quantization, -ISB_UNBOUNDED, ISB_UNBOUNDED,
                           (double)input->quantization.scale / output->quantization.scale);
  const isb_quantized_range type_range = get_dtype_range(input->dtype);
  uint8_t table[256];
  for (int32_t value = type_range.min; value <= type_range.max; value++) {
    table[(uint8_t)value] = isb_fixed_requantize(
        &fixed, isb_multiply(value - input->quantization.zero_point, fixed.multiplier));
  }
  return isb_prepare_table(loader, node, table);
}

static isobit_status shape_quantize(isb_step *step) {
  return step->prepared ? isb_shape_table(step) : isb_step_map(step, quantize);
}

static void dequantize_with(const isb_step *step, isobit_quantization quantization, size_t begin,
                            size_t end) {
  const isb_value *input = step->inputs[0];
  get_kernels(step)->dequantize(
      &(isb_quantization_span){&quantization.scale, &quantization.zero_point, 0}, input->dtype,
      (const uint8_t *)input->data + begin, (float *)step->outputs[0]->data + begin, end - begin);
}

static void dequantize(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  dequantize_with(step, step->inputs[0]->quantization, begin, end);
}

static void dequantize_channels(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_value *input = step->inputs[0];
  const size_t inner =
      isb_shape_product(&input->shape, input->tensor->scale_axis + 1, input->shape.rank);
  for (size_t index = begin, next; index < end; index = next) {
    next = size_min(index - index % inner + inner, end);
    dequantize_with(
        step, isb_channel_quantization(input->tensor, index / inner % input->tensor->scale_count),
        index, next);
  }
}

static isobit_status shape_identity(isb_step *step) {
  isb_step_alias(step);
  return isb_step_set_shape(step, &step->inputs[0]->shape);
}

const isb_operator isb_op_identity = {.inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
                                      .shape = shape_identity};

static isobit_status check_dequantize(isb_node *node, isobit_error *error) {
  const isb_tensor *input = node->inputs[0];
  if (input->dtype == ISOBIT_FLOAT32) {  // The reader has already converted it from float16.
    node->op = &isb_op_identity;
    return ISOBIT_OK;
  }
  if (input->scale_count == 0)
    REFUSE(error, "the %s input has no scale and zero point; it needs at least one",
           input->type_name);
  node->is_untraced = input->scale_count > 1;
  return isb_check_scales(input, error);
}

static isobit_status shape_dequantize(isb_step *step) {
  const isb_value *input = step->inputs[0];
  const isb_tensor *tensor = input->tensor;

  if (tensor->scale_count == 1) return isb_step_map(step, dequantize);
  REQUIRE(step->error,
          tensor->scale_axis < input->shape.rank &&
              input->shape.dims[tensor->scale_axis] == tensor->scale_count,
          "the input has %zu scales, which must equal the size of its quantized axis %zu",
          tensor->scale_count, tensor->scale_axis);
  return isb_step_map(step, dequantize_channels);
}

typedef struct cast_parameters {
  int32_t nan_is_zero;  // Otherwise NaN becomes the largest integer.
} cast_parameters;

static void truncate_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_value *output = step->outputs[0];
  const int32_t max_value = (int32_t)isb_dtypes[output->dtype].max;
  const int32_t nan_result =
      ((const cast_parameters *)step->parameters)->nan_is_zero ? 0 : max_value;
  get_kernels(step)->integers_from_floats(
      output->dtype, nan_result, (const float *)step->inputs[0]->data + begin,
      (char *)output->data + begin * isobit_dtype_size(output->dtype), end - begin);
}

static void floats_to_int64(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const float *x = step->inputs[0]->data;
  const int64_t nan_result =
      ((const cast_parameters *)step->parameters)->nan_is_zero ? 0 : INT64_MAX;
  for (size_t i = begin; i < end; i++) {
    const bool is_in_range = x[i] >= -0x1p63F && x[i] < 0x1p63F;
    const int64_t saturated = x[i] > 0 ? INT64_MAX : x[i] < 0 ? INT64_MIN : nan_result;
    ((int64_t *)step->outputs[0]->data)[i] = is_in_range ? (int64_t)x[i] : saturated;
  }
}

static void floats_to_bools(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const float *x = step->inputs[0]->data;
  uint8_t *y = step->outputs[0]->data;
  for (size_t i = begin; i < end; i++) y[i] = x[i] != 0;
}

static void bytes_to_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  dequantize_with(step, (isobit_quantization){1, 0}, begin, end);
}

static void int32_to_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  get_kernels(step)->floats_from_int32((const int32_t *)step->inputs[0]->data + begin,
                                       (float *)step->outputs[0]->data + begin, end - begin);
}

static void int64_to_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const int64_t *x = step->inputs[0]->data;
  for (size_t i = begin; i < end; i++) ((float *)step->outputs[0]->data)[i] = (float)x[i];
}

static void cast_integers(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_value *input = step->inputs[0], *output = step->outputs[0];
  for (size_t i = begin; i < end; i++)
    isb_store_integer(output->data, output->dtype, i,
                      isb_load_integer(input->data, input->dtype, i));
}

static void widen_float16(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  get_kernels(step)->widen_float16((const uint16_t *)step->inputs[0]->data + begin,
                                   (float *)step->outputs[0]->data + begin, end - begin);
}

static void narrow_to_float16(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  get_kernels(step)->narrow_to_float16((const float *)step->inputs[0]->data + begin,
                                       (uint16_t *)step->outputs[0]->data + begin, end - begin);
}

// A reader casts float16 only to and from float32.
static isb_step_task *choose_cast(isobit_dtype from, isobit_dtype to) {
  if (from == ISOBIT_FLOAT16) return widen_float16;
  if (to == ISOBIT_FLOAT16) return narrow_to_float16;
  if (from == ISOBIT_FLOAT32)
    return to == ISOBIT_INT64  ? floats_to_int64
           : to == ISOBIT_BOOL ? floats_to_bools
                               : truncate_floats;
  if (!isb_is_float(to)) return cast_integers;
  return from == ISOBIT_INT64   ? int64_to_floats
         : from == ISOBIT_INT32 ? int32_to_floats
                                : bytes_to_floats;
}

static isobit_status shape_cast(isb_step *step) {
  const isobit_dtype from = step->inputs[0]->dtype, to = step->outputs[0]->dtype;
  const bool keeps_bytes =
      from == to || (isb_is_type(from, ISB_8BIT | ISB_BOOLS) && isb_is_type(to, ISB_8BIT));
  return keeps_bytes ? shape_identity(step) : isb_step_map(step, choose_cast(from, to));
}

const isb_operator isb_op_quantize = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT}),
    .output_types = ISB_8BIT,
    .needs_scales = true,
    .is_elementwise = true,
    .prepare = prepare_quantize,
    .shape = shape_quantize,
};

const isb_operator isb_op_dequantize = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT}),
    .output_types = ISB_FLOATS,
    .is_elementwise = true,
    .check = check_dequantize,
    .shape = shape_dequantize,
};

const isb_operator isb_op_cast = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(cast_parameters, nan_is_zero, 0)),
    .output_types = ISB_ANY_TYPE,
    .is_elementwise = true,
    .shape = shape_cast,
};
