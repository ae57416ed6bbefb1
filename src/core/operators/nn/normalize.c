// L2_NORMALIZE along the last axis.
#include "core/compute/fixed/scalar.h"
#include "core/graph/operator.h"
#include "core/kernels/reduce/kernels.h"
#include "core/operators/nn/rows.h"

static void normalize_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const size_t length = get_row_length(step);
  for (size_t row = begin; row < end; row++) {
    const float *x = (const float *)step->inputs[0]->data + row * length;
    float *y = (float *)step->outputs[0]->data + row * length, sum = 0;
    for (size_t i = 0; i < length; i++) sum += x[i] * x[i];
    const float root = __builtin_sqrtf(sum), norm = root < 1e-6F ? 1e-6F : root;
    isb_reduce_kernels_for(step->context->backend)->divide_floats(x, norm, y, length);
  }
}

// 1 / sqrt(sum). From 2^27 on, LiteRT's reference kernel drops low bits, which leaves a quarter of
// the sum.
static isb_multiplier compute_rsqrt(int64_t sum) {
  int halvings = 0;
  for (; sum >= 1 << 29; sum /= 4) halvings++;
  if (sum >= 1 << 27) {
    sum = clamp_integer((sum + 2) / 4, 0, (1 << 27) - 1);
    halvings++;
  }
  isb_multiplier root = isb_fixed_rsqrt(sum > 1 ? (int32_t)sum : 1);
  root.exponent -= halvings;
  return root;
}

static void normalize_quantized(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_value *input = step->inputs[0];
  const size_t length = get_row_length(step);
  const int flip = get_sign_flip(input->dtype), zero_point = input->quantization.zero_point + flip;
  const uint8_t *x = input->data;
  uint8_t *y = step->outputs[0]->data;
  for (size_t row = begin * length; row < end * length; row += length) {
    int64_t sum = 0;
    for (size_t i = row; i < row + length; i++) {
      const int32_t value = (x[i] ^ flip) - zero_point;
      sum += (int64_t)value * value;
    }
    // LiteRT scales by 128 before the multiplication for uint8, and in the shift for int8.
    isb_multiplier root = compute_rsqrt(sum);
    const int32_t factor = input->dtype == ISOBIT_UINT8 ? 128 : 1;
    if (input->dtype == ISOBIT_INT8) root.exponent += 7;
    for (size_t i = row; i < row + length; i++) {
      const int32_t scaled = isb_multiply(((x[i] ^ flip) - zero_point) * factor, root);
      y[i] = (uint8_t)(clamp_integer(128 + scaled, 0, UINT8_MAX) ^ flip);
    }
  }
}

static isobit_status check(isb_node *node, isobit_error *error) {
  const isb_tensor *output = node->outputs[0];
  if (output->dtype != ISOBIT_FLOAT32 &&
      (output->quantization.scale != 0x1p-7F ||
       output->quantization.zero_point != get_dtype_min(output->dtype) + 128))
    REFUSE(error,
           "the output has scale %g and zero point %d, but needs scale 1/128 and zero point %d",
           (double)output->quantization.scale, (int)output->quantization.zero_point,
           (int)get_dtype_min(output->dtype) + 128);
  return ISOBIT_OK;
}

static isobit_status shape_normalize(isb_step *step) {
  return isb_step_map_rows(step, normalize_floats, normalize_quantized);
}

const isb_operator isb_op_l2_normalize = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT}),
    .needs_scales = true,
    .check = check,
    .shape = shape_normalize,
};
