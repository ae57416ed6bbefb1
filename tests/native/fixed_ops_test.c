// Element-wise arithmetic, sums and pooling against loops written straight from their definitions.
#include <stdlib.h>
#include <string.h>

#include "core/compute/broadcast.h"
#include "support/fixed_reference.h"

static size_t random_between(int32_t min, int32_t max) {
  return (size_t)test_random_between(min, max);
}

static int32_t clamped(int64_t x, int32_t min, int32_t max) {
  return x < min ? min : x > max ? max : (int32_t)x;
}

static int32_t requantize_reference(const isb_fixed_output *output, int32_t x) {
  return clamped((int64_t)reference_scale(x, output->multiplier) + output->zero_point, output->min,
                 output->max);
}

static int32_t binary_reference(const isb_fixed_binary_spec *spec, int32_t a, int32_t b) {
  a -= spec->a_zero_point;
  b -= spec->b_zero_point;
  if (spec->operation == ISB_FIXED_MUL) return requantize_reference(&spec->output, a * b);
  a = reference_scale(a * (1 << 20), spec->a_multiplier);
  b = reference_scale(b * (1 << 20), spec->b_multiplier);
  return requantize_reference(&spec->output, spec->operation == ISB_FIXED_ADD ? a + b : a - b);
}

// A third have scales in simple ratios, which make many results exact ties.
static isb_fixed_binary_spec random_binary(void) {
  const isobit_dtype dtype = random_dtype();
  const int32_t spread = random_between(0, 5) ? 1 : 9;
  const bool simple = random_between(0, 2) == 0;
  double scales[3];
  for (size_t i = 0; i < 3; i++)
    scales[i] = simple ? (double)random_between(1, 4) : random_scale(-spread, spread);
  const double common = 2 * fmax(scales[0], scales[1]);
  isb_fixed_binary_spec spec = {.operation = (isb_fixed_operation)random_between(0, 2)};
  spec.a_zero_point = random_quantized_value(dtype);
  spec.b_zero_point = random_quantized_value(dtype);
  spec.a_multiplier = reference_multiplier(scales[0] / common);
  spec.b_multiplier = reference_multiplier(scales[1] / common);
  spec.output =
      random_output(dtype, spec.operation == ISB_FIXED_MUL ? scales[0] * scales[1] / scales[2] / 128
                                                           : common / scales[2] / (1 << 20));
  return spec;
}

// Element (row, column) is data[row * row_stride + column * column_stride].
typedef struct operand {
  const void *data;
  size_t row_stride, column_stride;
} operand;

static void run_binary(const isobit_context *context, const isb_fixed_binary_spec *spec, operand a,
                       operand b, void *result, size_t rows, size_t columns) {
  const isb_shape a_shape = {2, {a.row_stride ? rows : 1, a.column_stride ? columns : 1}};
  const isb_shape b_shape = {2, {b.row_stride ? rows : 1, b.column_stride ? columns : 1}};
  isb_broadcast broadcast = {
      .operand_count = 2, .sizes = {1, 1}, .output_size = 1, .loop = isb_fixed_binary_loop};
  isb_broadcast_plan(&broadcast, (const isb_shape *[]){&a_shape, &b_shape},
                     &(isb_shape){2, {rows, columns}});
  isb_fixed_binary binary;
  isb_fixed_binary_start(&binary, context->backend, spec);
  isb_broadcast_run(context, &broadcast, &binary, (const void *[]){a.data, b.data}, result);
}

static void check_binary(const isobit_context *context, const isb_fixed_binary_spec *spec,
                         operand a, operand b, size_t rows, size_t columns) {
  const isobit_dtype dtype = spec->output.dtype;
  void *result = test_buffer(rows * columns);
  const bool in_place = a.column_stride == 1 && a.row_stride == columns && random_between(0, 1);
  operand first = a;
  if (in_place) first.data = memcpy(result, a.data, rows * columns);
  run_binary(context, spec, first, b, result, rows, columns);
  for (size_t i = 0; i < rows * columns; i++) {
    const int32_t x =
        load_quantized(a.data, dtype, i / columns * a.row_stride + i % columns * a.column_stride);
    const int32_t y =
        load_quantized(b.data, dtype, i / columns * b.row_stride + i % columns * b.column_stride);
    CHECK(load_quantized(result, dtype, i) == binary_reference(spec, x, y),
          "operation %d of %d and %d at %zu gave %d, not %d", spec->operation, x, y, i,
          load_quantized(result, dtype, i), binary_reference(spec, x, y));
  }
  test_release_buffers();
}

TEST_EACH_BACKEND(arithmetic_is_exact_for_every_pair_of_inputs) {
  uint8_t values[256];
  for (size_t i = 0; i < 256; i++) values[i] = (uint8_t)i;
  for (int iteration = 0; iteration < 90; iteration++) {
    const isb_fixed_binary_spec spec = random_binary();
    check_binary(context, &spec, (operand){values, 0, 1}, (operand){values, 1, 0}, 256, 256);
  }
}

static operand random_operand(size_t rows, size_t columns) {
  const size_t column_stride = random_between(0, 2) > 0;
  const size_t row_size = column_stride ? columns : 1;
  const size_t row_stride = random_between(0, 2) ? row_size : 0;
  return (operand){random_quantized_array((rows - 1) * row_stride + row_size), row_stride,
                   column_stride};
}

TEST_EACH_BACKEND(arithmetic_broadcasts_and_has_tails) {
  for (int iteration = 0; iteration < 400; iteration++) {
    const isb_fixed_binary_spec spec = random_binary();
    const size_t rows = random_between(1, 50);
    const size_t columns = random_between(1, 100);
    const operand a = random_operand(rows, columns);
    check_binary(context, &spec, a, random_operand(rows, columns), rows, columns);
  }
}

TEST_EACH_BACKEND(a_product_is_rescaled_by_any_multiplier) {
  for (int iteration = 0; iteration < 400; iteration++) {
    const isobit_dtype dtype = random_dtype();
    const int32_t zero_point = random_quantized_value(dtype);
    const double scale = iteration % 4 ? random_scale(-3, 2) : random_scale(-20, 28);
    const isb_fixed_output output = random_output(dtype, scale);
    const size_t count = random_between(1, 600);
    const void *input = random_quantized_array(count);
    void *result = test_buffer(count);
    const isb_fixed_binary_spec spec = {
        .operation = ISB_FIXED_MUL, .a_zero_point = zero_point, .output = output};
    run_binary(context, &spec, (operand){input, 0, 1}, (operand){&(uint8_t){1}, 0, 0}, result, 1,
               count);
    for (size_t i = 0; i < count; i++) {
      const int32_t x = load_quantized(input, dtype, i) - zero_point;
      CHECK(load_quantized(result, output.dtype, i) == requantize_reference(&output, x),
            "%d times %a gave %d, not %d", x, scale, load_quantized(result, output.dtype, i),
            requantize_reference(&output, x));
    }
  }
}

TEST_EACH_BACKEND(sums_over_any_axis) {
  for (int iteration = 0; iteration < 300; iteration++) {
    const isobit_dtype dtype = random_dtype();
    const int32_t zero_point = random_quantized_value(dtype);
    const size_t outer = random_between(1, 3);
    const size_t reduced = random_between(1, 100);
    const size_t inner = iteration % 3 ? random_between(1, 70) : 1;
    const isb_fixed_output output = random_output(dtype, random_scale(-1, 0) / (double)reduced);
    const void *input = random_quantized_array(outer * reduced * inner);
    void *result = test_buffer(outer * inner);
    isb_fixed_sum(context, dtype, zero_point, &output, input, result, outer, reduced, inner);
    for (size_t i = 0; i < outer * inner; i++) {
      int32_t sum = 0;
      for (size_t j = 0; j < reduced; j++)
        sum += load_quantized(input, dtype, (i / inner * reduced + j) * inner + i % inner) -
               zero_point;
      CHECK(load_quantized(result, dtype, i) == requantize_reference(&output, sum),
            "%zux%zux%zu at %zu gave %d, not %d", outer, reduced, inner, i,
            load_quantized(result, dtype, i), requantize_reference(&output, sum));
    }
  }
}

static isb_window_axis same_padded_axis(void) {
  isb_window_axis axis = {.input = random_between(1, 9), .dilation = 1};
  axis.taps = random_between(1, 5);
  axis.stride = random_between(1, 3);
  axis.output = (axis.input + axis.stride - 1) / axis.stride;
  const size_t extent = (axis.output - 1) * axis.stride + axis.taps;
  axis.padding = extent > axis.input ? (extent - axis.input) / 2 : 0;
  return axis;
}

static int32_t pool_reference(const isb_pool_spec *spec, const void *input, size_t index) {
  const isb_window_axis *y = &spec->window.y;
  const isb_window_axis *x = &spec->window.x;
  const size_t pixel = index / spec->channels;
  int32_t sum = 0;
  int32_t count = 0;
  int32_t largest = INT32_MIN;
  for (size_t at = 0; at < y->input * x->input; at++) {
    if (at / x->input + y->padding - pixel / x->output % y->output * y->stride >= y->taps) continue;
    if (at % x->input + x->padding - pixel % x->output * x->stride >= x->taps) continue;
    const size_t image = pixel / x->output / y->output;
    const int32_t value = load_quantized(
        input, spec->dtype,
        (image * y->input * x->input + at) * spec->channels + index % spec->channels);
    sum += value;
    count++;
    if (value > largest) largest = value;
  }
  return clamped(spec->average ? lround((double)sum / count) : largest, spec->min, spec->max);
}

TEST_EACH_BACKEND(pooling_leaves_the_padding_out) {
  for (int iteration = 0; iteration < 200; iteration++) {
    const isb_fixed_output range = random_output(random_dtype(), 1);
    const isb_pool_spec spec = {{2, same_padded_axis(), same_padded_axis()},
                                random_between(1, 40),
                                range.dtype,
                                iteration % 2,
                                range.min,
                                range.max};
    const isb_window *w = &spec.window;
    const size_t count = w->batch * w->y.output * w->x.output * spec.channels;
    const void *input = random_quantized_array(w->batch * w->y.input * w->x.input * spec.channels);
    void *result = test_buffer(count);
    isb_fixed_pool(context, &spec, input, result);
    for (size_t i = 0; i < count; i++) {
      CHECK(load_quantized(result, spec.dtype, i) == pool_reference(&spec, input, i),
            "trial %d at %zu gave %d, not %d", iteration, i, load_quantized(result, spec.dtype, i),
            pool_reference(&spec, input, i));
    }
  }
}
