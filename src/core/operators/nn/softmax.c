// SOFTMAX and LOG_SOFTMAX along the last axis.
#include <float.h>
#include <string.h>
#include "core/compute/fixed/scalar.h"
#include "core/graph/operator.h"
#include "core/kernels/math/kernels.h"
#include "core/kernels/reduce/kernels.h"
#include "core/operators/nn/rows.h"

typedef struct softmax_parameters {
  float beta;
} softmax_parameters;

// exp(-beta * scale * d) for each distance d from a row's maximum quantized value.
typedef struct exp_table {
  int32_t precise[256];  // Times 2^31.
  int32_t coarse[256];   // Times 2^19, for summing.
  uint8_t pairs[511][2];
  isb_multiplier slope;
  int32_t radius;  // Larger distances give 0.
} exp_table;

static void fill_table(exp_table *table, double slope) {
  const double scaled = slope * 0x1p26;
  const isb_multiplier multiplier = isb_compute_multiplier(scaled < INT32_MAX ? scaled : INT32_MAX);
  // A larger distance would overflow the exponent's five integer bits.
  const int32_t radius = (31 << 26) >> (multiplier.exponent > 0 ? multiplier.exponent : 0);
  table->slope = multiplier;
  table->radius = radius;
  for (int32_t distance = 0; distance < 256 && distance <= radius; distance++) {
    table->precise[distance] = isb_fixed_exp(isb_multiply(-distance, multiplier));
    table->coarse[distance] = rounding_shift_right(table->precise[distance], 12);
  }
}

// Returns the sum of a row's exponentials, times 2^19. Sets `top` to its maximum, XORed with
// `flip`.
static int32_t sum_row(const exp_table *table, int flip, const uint8_t *x, size_t length,
                       int *top) {
  int largest = 0;
  for (size_t i = 0; i < length; i++) largest = (x[i] ^ flip) > largest ? x[i] ^ flip : largest;
  int64_t sum = 0;
  for (size_t i = 0; i < length; i++) sum += table->coarse[largest - (x[i] ^ flip)];
  *top = largest;
  return sum < INT32_MAX ? (int32_t)sum : INT32_MAX;
}

static void softmax_row(const exp_table *table, int flip, const uint8_t *x, uint8_t *y,
                        size_t length) {
  int largest, exponent;
  const int32_t reciprocal =
      isb_fixed_reciprocal(sum_row(table, flip, x, length, &largest), &exponent);
  // Rescales from Q31 to 1/256, and by the sum's exponent. A shift above 31 gives 0.
  const int shift = 23 + exponent - 19;
  const int64_t half = INT64_C(1) << (shift - 1);
  for (size_t i = 0; i < length; i++) {
    const int32_t probability =
        rounding_doubling_high_mul(reciprocal, table->precise[largest - (x[i] ^ flip)]);
    const int64_t quantized = (probability + half) >> shift;
    y[i] = (uint8_t)((quantized < 255 ? quantized : 255) ^ flip);
  }
}

// A row of length 2 depends only on its difference, so the 511 results are precomputed.
static void fill_pairs(exp_table *table, int flip) {
  for (int difference = -255; difference <= 255; difference++) {
    const int first = difference > 0 ? difference : 0;
    const uint8_t row[] = {(uint8_t)(first ^ flip), (uint8_t)((first - difference) ^ flip)};
    softmax_row(table, flip, row, table->pairs[255 + difference], 2);
  }
}

static void softmax_quantized(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const exp_table *table = step->prepared;
  const size_t length = get_row_length(step);
  const int flip = get_sign_flip(step->outputs[0]->dtype);
  const uint8_t *x = step->inputs[0]->data;
  uint8_t *y = step->outputs[0]->data;
  for (size_t offset = begin * length; offset < end * length; offset += length) {
    if (length == 2) {
      memcpy(y + offset, table->pairs[255 + (x[offset] ^ flip) - (x[offset + 1] ^ flip)], 2);
    } else {
      softmax_row(table, flip, x + offset, y + offset, length);
    }
  }
}

static void softmax_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const size_t length = get_row_length(step), count = (end - begin) * length;
  const float *x = (const float *)step->inputs[0]->data + begin * length;
  float *y = (float *)step->outputs[0]->data + begin * length;
  const float beta = ((const softmax_parameters *)step->parameters)->beta;
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(step->context->backend);
  for (size_t row = 0; row < count; row += length) kernels->subtract_max(x + row, y + row, length);
  for (size_t i = 0; beta != 1 && i < count; i++) y[i] *= beta;
  isb_math_kernels_for(step->context->backend)
      ->unary(ISOBIT_FUNCTION_EXP, ISOBIT_MODE_EXACT, y, y, count);
  float sums[32];
  for (size_t first = begin; first < end; first += ISB_COUNT_OF(sums)) {
    const size_t rows = size_min(end - first, ISB_COUNT_OF(sums));
    kernels->sum_rows(y, rows, length, sums);
    for (size_t i = 0; i < rows; i++, y += length) kernels->divide_floats(y, sums[i], y, length);
  }
}

static isobit_status prepare(isb_loader *loader, isb_node *node) {
  const isb_tensor *input = node->inputs[0], *output = node->outputs[0];
  if (input->dtype == ISOBIT_FLOAT32) return ISOBIT_OK;
  const float beta = ((const softmax_parameters *)node->parameters)->beta,
              error = output->quantization.scale * 256 - 1;
  // For uint8, LiteRT ignores the output's quantization parameters.
  const bool has_standard_output =
      output->dtype == ISOBIT_UINT8 ||
      (output->quantization.zero_point == -128 && error >= -0.001F && error <= 0.001F);
  if (!has_standard_output || beta < 0)
    REFUSE(loader->error,
           "the output has scale %g and zero point %d, and beta is %g, but it needs scale 1/256, "
           "zero point -128 and beta >= 0",
           (double)output->quantization.scale, (int)output->quantization.zero_point, (double)beta);
  exp_table *table = node->prepared = isb_heap_allocate(loader->heap, 1, sizeof *table);
  REQUIRE_MEMORY(loader->error, table);
  fill_table(table, (double)beta * input->quantization.scale);
  fill_pairs(table, get_sign_flip(input->dtype));
  return ISOBIT_OK;
}

static isobit_status shape_softmax(isb_step *step) {
  return isb_step_map_rows(step, softmax_floats, softmax_quantized);
}

const isb_operator isb_op_softmax = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(softmax_parameters, beta, 1)),
    .needs_scales = true,
    .prepare = prepare,
    .shape = shape_softmax,
};

// The logarithm in Q5 of a sum of at least 1 in Q12, by LiteRT's algorithm: factor out a power of
// sqrt(2), and approximate the rest around 2^(-1/4) with a rational function in Q0.
static int32_t fixed_log(int32_t sum) {
  enum { LOG_2 = 1488522236, CENTER = 1805811301, ROOT_HALF = 1518500250, QUARTER_Q6 = 1 << 23 };
  enum { CUBIC = 117049297, SQUARE = 127690142, CONSTANT = 1057819769, LINEAR = 638450708 };
  int32_t (*const multiply)(int32_t, int32_t) = rounding_doubling_high_mul;
  const int headroom = __builtin_clz((uint32_t)sum) - 1,
            scaled_headroom = __builtin_clz((uint32_t)multiply(sum, ROOT_HALF)) - 1;
  const int32_t r_a = saturating_shift_left(multiply(sum << headroom, ROOT_HALF), 1),
                r_b = saturating_shift_left(sum, scaled_headroom), r = r_a < r_b ? r_a : r_b;
  const int32_t power_a = (11 - headroom) * (1 << 25) + QUARTER_Q6,
                power_b = (12 - scaled_headroom) * (1 << 25) - QUARTER_Q6;
  const int32_t p = (int32_t)(((int64_t)r + CENTER + 1) / 2), q = 2 * (r - CENTER),
                q2 = multiply(q, q);
  const int32_t top = multiply(q, r) + multiply(multiply(q, q2), CUBIC);
  const int32_t bottom_less_one =
      multiply(p, CONSTANT + q + multiply(SQUARE, q2)) + multiply(LINEAR, q);
  int exponent;
  const int32_t reciprocal =
      isb_fixed_reciprocal((int32_t)((INT32_MAX + (int64_t)bottom_less_one + 1) / 2), &exponent);
  return saturating_shift_left(multiply(power_a > power_b ? power_a : power_b, LOG_2) +
                                   multiply(rounding_shift_right(top, 6), reciprocal),
                               1);
}

static void log_softmax_quantized(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const exp_table *table = step->prepared;
  const size_t length = get_row_length(step);
  const int flip = get_sign_flip(step->outputs[0]->dtype);
  for (size_t row = begin; row < end; row++) {
    const uint8_t *x = (const uint8_t *)step->inputs[0]->data + row * length;
    uint8_t *y = (uint8_t *)step->outputs[0]->data + row * length;
    int largest;
    const int32_t logarithm = fixed_log(sum_row(table, flip, x, length, &largest));
    for (size_t i = 0; i < length; i++) {
      const int distance = largest - (x[i] ^ flip);
      const int64_t result = (int64_t)isb_multiply(-distance, table->slope) - logarithm;
      const bool is_lowest = distance > table->radius || result < INT32_MIN;
      const int32_t quantized = is_lowest ? 0 : 255 + rounding_shift_right((int32_t)result, 22);
      y[i] = (uint8_t)(clamp_integer(quantized, 0, UINT8_MAX) ^ flip);
    }
  }
}

static void log_softmax_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const size_t length = get_row_length(step);
  const isb_math_kernels *math = isb_math_kernels_for(step->context->backend);
  for (size_t row = begin; row < end; row++) {
    const float *x = (const float *)step->inputs[0]->data + row * length;
    float *y = (float *)step->outputs[0]->data + row * length, largest = -FLT_MAX, sum = 0;
    for (size_t i = 0; i < length; i++) largest = largest < x[i] ? x[i] : largest;
    for (size_t i = 0; i < length; i++) y[i] = x[i] - largest;
    math->unary(ISOBIT_FUNCTION_EXP, ISOBIT_MODE_EXACT, y, y, length);
    for (size_t i = 0; i < length; i++) sum += y[i];
    math->unary(ISOBIT_FUNCTION_LOG, ISOBIT_MODE_EXACT, &sum, &sum, 1);
    for (size_t i = 0; i < length; i++) y[i] = canonical(x[i] - largest - sum);
  }
}

static isobit_status prepare_log(isb_loader *loader, isb_node *node) {
  const isb_tensor *input = node->inputs[0], *output = node->outputs[0];
  if (input->dtype == ISOBIT_FLOAT32) return ISOBIT_OK;
  if (output->quantization.scale != 0x1p-4F ||
      output->quantization.zero_point != get_dtype_range(output->dtype).max)
    REFUSE(loader->error,
           "the output has scale %g and zero point %d, but needs scale 1/16 and zero point %d",
           (double)output->quantization.scale, (int)output->quantization.zero_point,
           (int)get_dtype_range(output->dtype).max);
  exp_table *table = node->prepared = isb_heap_allocate(loader->heap, 1, sizeof *table);
  REQUIRE_MEMORY(loader->error, table);
  fill_table(table, input->quantization.scale);
  return ISOBIT_OK;
}

static isobit_status shape_log_softmax(isb_step *step) {
  return isb_step_map_rows(step, log_softmax_floats, log_softmax_quantized);
}

const isb_operator isb_op_log_softmax = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT}),
    .needs_scales = true,
    .prepare = prepare_log,
    .shape = shape_log_softmax,
};
