// Tests the convolution algorithms against a direct implementation of the definition.
#include <math.h>
#include <string.h>

#include "check.h"
#include "core/base/context.h"
#include "core/compute/conv/conv.h"
#include "support/fixed_reference.h"
#include "support/threaded.h"

// Dense weights are [output][y][x][input of a group], and depthwise ones [y][x][output].
typedef struct conv_spec {
  isb_window window;
  size_t input_channels, output_channels, groups;
  bool depthwise, rounds_in_f64, scales_rows;
  isobit_dtype input_dtype, weight_dtype, output_dtype;
  int32_t input_zero_point, output_zero_point, output_min, output_max;
  const int32_t *weight_zero_points;  // One a channel, or NULL for 0.
  const void *weights, *bias;
  const float *scales;
  float output_scale;
  const isb_conv_algorithm *algorithm_override;
} conv_spec;

static int32_t get_weight_zero_point(const conv_spec *spec, size_t channel) {
  return spec->weight_zero_points ? spec->weight_zero_points[channel] : 0;
}

static size_t random_size(int32_t min, int32_t max) {
  return (size_t)test_random_between(min, max);
}

static size_t count_inputs(const conv_spec *spec) {
  const isb_window *w = &spec->window;
  return w->batch * w->y.input * w->x.input * spec->input_channels;
}

static size_t count_outputs(const conv_spec *spec) {
  const isb_window *w = &spec->window;
  return w->batch * w->y.output * w->x.output * spec->output_channels;
}

static size_t count_filter_channels(const conv_spec *spec) {
  return spec->depthwise ? 1 : spec->input_channels / spec->groups;
}

static int32_t accumulate(const conv_spec *spec, const void *input, size_t index) {
  const isb_window_axis *y = &spec->window.y;
  const isb_window_axis *x = &spec->window.x;
  const size_t outputs = spec->output_channels;
  const size_t channel = index % outputs;
  const size_t pixel = index / outputs;
  const size_t inputs = count_filter_channels(spec);
  const size_t first_input = channel / (outputs / (spec->input_channels / inputs)) * inputs;
  int64_t sum = spec->bias ? ((const int32_t *)spec->bias)[channel] : 0;
  for (size_t tap = 0; tap < y->taps * x->taps; tap++) {
    const long in_y =
        (long)(pixel / x->output % y->output * y->stride + tap / x->taps * y->dilation) -
        (long)y->padding;
    const long in_x =
        (long)(pixel % x->output * x->stride + tap % x->taps * x->dilation) - (long)x->padding;
    if (in_y < 0 || in_y >= (long)y->input || in_x < 0 || in_x >= (long)x->input) continue;
    const size_t pixel_index =
        (pixel / x->output / y->output * y->input + (size_t)in_y) * x->input + (size_t)in_x;
    for (size_t i = 0; i < inputs; i++) {
      const size_t weight = spec->depthwise ? tap * outputs + channel
                                            : (channel * y->taps * x->taps + tap) * inputs + i;
      sum += (int64_t)(load_quantized(input, spec->input_dtype,
                                      pixel_index * spec->input_channels + first_input + i) -
                       spec->input_zero_point) *
             (load_quantized(spec->weights, spec->weight_dtype, weight) -
              get_weight_zero_point(spec, channel));
    }
  }
  return (int32_t)sum;
}

static isb_packed_weights pack_weights(const isobit_context *context, const conv_spec *spec) {
  const size_t taps_y = spec->window.y.taps, taps_x = spec->window.x.taps,
               columns = spec->output_channels;
  const size_t k = spec->depthwise ? isb_get_depthwise_k(taps_y, taps_x)
                                   : taps_y * taps_x * count_filter_channels(spec);
  bool has_zero_points = false;
  for (size_t c = 0; c < columns; c++)
    has_zero_points |=
        get_weight_zero_point(spec, c) != (spec->weight_dtype == ISOBIT_UINT8 ? 128 : 0);
  const isb_matmul_kernels *kernels = isb_matmul_kernels_for(context->backend);
  const isb_weight_format *format = has_zero_points   ? kernels->i16dot_asymmetric
                                    : spec->depthwise ? kernels->i16dot
                                                      : kernels->get_fastest_symmetric();
  if (format->overflow_fallback) format = format->overflow_fallback;
  isb_packed_weights weights = isb_plan_weights(&(isb_weights_spec){
      format, columns, k, spec->weight_dtype, .always_expands = spec->depthwise});
  weights.memory = test_aligned_buffer(weights.size);
  const uint8_t *values = spec->weights;
  uint8_t *column = test_buffer(k), *unpacked = test_buffer(k);
  for (size_t c = 0; c < columns; c++) {
    memset(column, get_weight_zero_point(spec, c), k);
    for (size_t tap = 0; spec->depthwise && tap < taps_y * taps_x; tap++)
      column[isb_get_depthwise_tap_index(taps_y, taps_x, tap)] = values[tap * columns + c];
    if (!spec->depthwise) memcpy(column, values + c * k, k);
    isb_pack_weight_row(&weights, c,
                        &(isb_weight_row){column, .zero_point = get_weight_zero_point(spec, c)});
    isb_read_weight_row(&weights, c, 0, k, unpacked);
    CHECK(memcmp(column, unpacked, k) == 0, "column %zu does not unpack to itself", c);
  }
  return weights;
}

static float get_input_scale(const conv_spec *spec, size_t row) {
  return spec->scales_rows ? 0.37F + (float)row : 0.37F;
}

// For a float output, the input's quantization arrives with the run.
static void *run_conv(const isobit_context *context, const conv_spec *spec, const void *input) {
  const isb_packed_weights weights = pack_weights(context, spec);
  const bool to_floats = spec->output_dtype == ISOBIT_FLOAT32;
  const size_t rows = window_pixels(&spec->window);
  isobit_quantization *dynamic = test_buffer(rows * sizeof *dynamic);
  for (size_t i = 0; i < rows; i++)
    dynamic[i] = (isobit_quantization){get_input_scale(spec, i), spec->input_zero_point};
  const isb_epilogue_spec epilogue_spec = {
      .input_dtype = spec->input_dtype,
      .output_dtype = spec->output_dtype,
      .input =
          to_floats ? (isobit_quantization){0} : (isobit_quantization){1, spec->input_zero_point},
      .output = {spec->output_scale, spec->output_zero_point},
      .min = (float)(spec->output_min - spec->output_zero_point) * spec->output_scale,
      .max = (float)(spec->output_max - spec->output_zero_point) * spec->output_scale,
      .channels = spec->output_channels,
      .scales = spec->scales,
      .scale_count = spec->output_channels,
      .biases = spec->bias,
      .rounds_in_f64 = spec->rounds_in_f64};
  isb_epilogue epilogue = isb_plan_epilogue(&weights, &epilogue_spec);
  epilogue.memory = test_aligned_buffer(epilogue.size);
  isb_pack_epilogue(&epilogue, &weights);
  const isb_gemm gemm =
      isb_make_conv_gemm(&weights, &epilogue, &spec->window, spec->input_channels);
  const isb_conv_algorithm *algorithm = spec->algorithm_override ? spec->algorithm_override
                                        : spec->depthwise        ? &isb_depthwise
                                                                 : isb_select_conv_algorithm(&gemm);
  const isb_gemm_buffers buffers = {
      .input =
          memcpy(test_buffer(count_inputs(spec) + ISB_OVERREAD_BYTES), input, count_inputs(spec)),
      .output = test_buffer(count_outputs(spec) * isobit_dtype_size(spec->output_dtype)),
      .scratch = test_aligned_buffer(algorithm->get_scratch_size(context, &gemm)),
      .scaling = {.quantizations = to_floats ? dynamic : NULL,
                  .stride = to_floats && spec->scales_rows}};
  algorithm->run(context, &gemm, &buffers);
  return buffers.output;
}

// The same weights with the int32 and float32 epilogues.
static void check_wide_outputs(const isobit_context *context, conv_spec spec, const void *input) {
  spec.output_dtype = ISOBIT_INT32;
  const int32_t *sums = run_conv(context, &spec, input);
  for (size_t i = 0; i < count_outputs(&spec); i++) {
    CHECK(sums[i] == accumulate(&spec, input, i), "sum %zu is %d, not %d", i, sums[i],
          accumulate(&spec, input, i));
  }
  spec.output_dtype = ISOBIT_FLOAT32;
  spec.bias = NULL;
  const float *floats = run_conv(context, &spec, input);
  const float min = (float)(spec.output_min - spec.output_zero_point) * spec.output_scale,
              max = (float)(spec.output_max - spec.output_zero_point) * spec.output_scale;
  for (size_t i = 0; i < count_outputs(&spec); i++) {
    const float scale =
        spec.scales[i % spec.output_channels] * get_input_scale(&spec, i / spec.output_channels);
    const float expected = fminf(fmaxf((float)accumulate(&spec, input, i) * scale, min), max);
    CHECK(floats[i] == expected, "output %zu is %a, not %a", i, floats[i], expected);
  }
}

static void check_conv(const isobit_context *context, const conv_spec *spec, const void *input) {
  const void *output = run_conv(context, spec, input);
  for (size_t i = 0; i < count_outputs(spec); i++) {
    const int32_t sum = accumulate(spec, input, i);
    const double scale = (double)spec->scales[i % spec->output_channels] / spec->output_scale;
    const double scaled = spec->rounds_in_f64 ? round(sum * scale)
                                              : reference_scale(sum, reference_multiplier(scale));
    const int32_t expected =
        (int32_t)fmin(fmax(scaled + spec->output_zero_point, spec->output_min), spec->output_max);
    const int32_t actual = load_quantized(output, spec->output_dtype, i);
    CHECK(actual == expected,
          "%s %zux%zu, %zu to %zu channels, output %zu: sum %d times %a gave %d, not %d",
          spec->depthwise ? "depthwise" : "dense", spec->window.y.taps, spec->window.x.taps,
          spec->input_channels, spec->output_channels, i, sum, scale, actual, expected);
  }
}

static isb_window_axis random_axis(size_t taps, size_t dilation) {
  isb_window_axis axis = {.input = random_size(1, 9),
                          .taps = taps,
                          .stride = random_size(1, 5) / 2 + random_size(0, 1),
                          .dilation = dilation};
  if (axis.stride == 0) axis.stride = 1;
  const size_t span = (taps - 1) * dilation + 1;
  axis.padding = random_size(0, (int32_t)span / 2);
  const size_t padded = axis.input + axis.padding + random_size(0, (int32_t)span / 2);
  axis.output = padded > span ? (padded - span) / axis.stride + 1 : 1;
  return axis;
}

// Fills in types, zero points, weights and scales that suit the shape.
static void randomize(conv_spec *spec) {
  const isobit_dtype dtype = random_dtype();
  spec->input_dtype = spec->output_dtype = dtype;
  spec->weight_dtype = random_size(0, 5) ? dtype : random_dtype();
  spec->output_scale = (float)random_scale(0, 0);
  spec->input_zero_point = random_quantized_value(dtype);
  int32_t *zero_points = test_buffer(spec->output_channels * sizeof *zero_points);
  const bool is_symmetric = random_size(0, 1);
  for (size_t i = 0; i < spec->output_channels; i++)
    zero_points[i] = is_symmetric ? get_dtype_min(spec->weight_dtype) + 128
                                  : random_quantized_value(spec->weight_dtype);
  spec->weight_zero_points = zero_points;
  const isb_fixed_output output = random_output(dtype, 1);
  spec->output_zero_point = output.zero_point;
  spec->output_min = output.min;
  spec->output_max = output.max;
  const size_t k = spec->window.y.taps * spec->window.x.taps * count_filter_channels(spec);
  spec->weights = random_quantized_array(k * spec->output_channels);
  int32_t *bias = test_buffer(spec->output_channels * sizeof *bias);
  float *scales = test_buffer(spec->output_channels * sizeof *scales);
  const bool has_odd_channels = random_size(0, 3) == 0;
  for (size_t i = 0; i < spec->output_channels; i++) {
    const bool odd = has_odd_channels && random_size(0, 7) == 0;
    bias[i] = odd ? (int32_t)test_random() >> random_size(0, 12) : test_random_between(-5000, 5000);
    scales[i] = odd ? random_size(0, 7) ? random_scale(-34, 12) : 0
                    : random_scale(-9, -6) / sqrt((double)k);
  }
  spec->bias = random_size(0, 7) ? bias : NULL;
  spec->scales = scales;
}

static void check_random(const isobit_context *context, conv_spec spec) {
  randomize(&spec);
  const void *input = random_quantized_array(count_inputs(&spec));
  check_conv(context, &spec, input);
  if (random_size(0, 5) == 0) check_wide_outputs(context, spec, input);
  test_release_buffers();
}

static isb_window random_window(void) {
  return (isb_window){random_size(1, 2), random_axis(random_size(1, 5), random_size(2, 4) / 2),
                      random_axis(random_size(1, 5), random_size(2, 4) / 2)};
}

static conv_spec make_fully_connected(size_t rows, size_t inputs, size_t outputs) {
  const isb_window_axis point = {1, 1, 1, 1, 1, 0};
  return (conv_spec){.window = {rows, point, point},
                     .input_channels = inputs,
                     .output_channels = outputs,
                     .groups = 1,
                     .input_dtype = ISOBIT_INT8,
                     .weight_dtype = ISOBIT_INT8,
                     .output_dtype = ISOBIT_INT8,
                     .output_scale = 1,
                     .output_min = -128,
                     .output_max = 127};
}

TEST_EACH_BACKEND(dense_convolutions_of_odd_shapes) {
  for (int i = 0; i < 200; i++) {
    const size_t groups = random_size(0, 4) ? 1 : random_size(2, 3);
    check_random(context, (conv_spec){.window = random_window(),
                                      .groups = groups,
                                      .input_channels = groups * random_size(1, 19),
                                      .output_channels = groups * random_size(1, 40)});
  }
}

TEST_EACH_BACKEND(dense_3x3_convolutions_of_many_channels) {
  for (int i = 0; i < 30; i++) {
    const isb_window_axis y = {random_size(4, 9), random_size(4, 9), 3, 1, 1, random_size(0, 1)};
    const isb_window_axis x = {random_size(4, 9), random_size(4, 9), 3, 1, 1, random_size(0, 1)};
    check_random(context,
                 (conv_spec){.window = {random_size(1, 2), y, x},
                             .groups = 1,
                             .input_channels = i % 10 ? random_size(16, 40) : random_size(80, 100),
                             .output_channels = random_size(16, 40)});
  }
}

TEST_EACH_BACKEND(fully_connected_layers_under_both_roundings) {
  for (int i = 0; i < 120; i++) {
    conv_spec spec = make_fully_connected(random_size(1, i % 8 ? 9 : 70),
                                          i % 15 ? random_size(1, 70) : random_size(1200, 3000),
                                          random_size(1, 70));
    spec.rounds_in_f64 = random_size(0, 1);
    check_random(context, spec);
  }
}

TEST_EACH_BACKEND(large_k_with_several_m_blocks) {
  check_random(context, make_fully_connected(70, 5300, 33));
  const isb_window_axis axis = {5, 3, 3, 2, 1, 1};
  check_random(
      context,
      (conv_spec){
          .window = {1, axis, axis}, .groups = 2, .input_channels = 620, .output_channels = 38});
}

// Symmetric weights may use the CPU's int8 dot product, which runs only on the GEMM driver.
static void check_selection(const isobit_context *context, const conv_spec *spec,
                            const isb_conv_algorithm *expected) {
  const isb_packed_weights weights = pack_weights(context, spec);
  const isb_gemm gemm = isb_make_conv_gemm(&weights, NULL, &spec->window, spec->input_channels);
  CHECK(isb_select_conv_algorithm(&gemm) == (weights.format->kr == 4 ? &isb_im2col : expected),
        "m = %zu, n = %zu, k = %zu selects another algorithm", gemm.m, gemm.n, gemm.k);
}

TEST_EACH_BACKEND(winograd_is_selected_for_dense_3x3_at_stride_1) {
  static const struct {
    size_t channels, stride;
    const isb_conv_algorithm *expected;
  } cases[] = {{16, 1, &isb_winograd},
               {64, 1, &isb_winograd},
               {14, 1, &isb_im2col},
               {17, 1, &isb_im2col},
               {16, 2, &isb_im2col}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    const isb_window_axis axis = {8, 8 / cases[i].stride, 3, cases[i].stride, 1, 1};
    conv_spec spec = {.window = {1, axis, axis},
                      .groups = 1,
                      .input_channels = cases[i].channels,
                      .output_channels = 32};
    do {
      randomize(&spec);
    } while (get_weight_zero_point(&spec, 0) == get_dtype_min(spec.weight_dtype) + 128);
    check_selection(context, &spec, cases[i].expected);
    check_conv(context, &spec, random_quantized_array(count_inputs(&spec)));
  }
}

static isb_window_axis random_transposed_axis(void) {
  const size_t input = random_size(1, 3), taps = random_size(1, 8);
  return (isb_window_axis){input, input + taps - 1 + random_size(0, 1), taps, 1, 1, taps - 1};
}

TEST_EACH_BACKEND(clipped_windows_equal_padded_ones) {
  for (int i = 0; i < 60; i++) {
    const size_t groups = random_size(1, 2);
    check_random(context, (conv_spec){.window = {random_size(1, 2), random_transposed_axis(),
                                                 random_transposed_axis()},
                                      .groups = groups,
                                      .input_channels = groups * random_size(1, 7),
                                      .output_channels = groups * random_size(1, 37),
                                      .algorithm_override = &isb_clipped_conv});
  }
}

static void check_strassen(const isobit_context *context, size_t rows, size_t k, size_t panel_count,
                           isobit_dtype dtype, bool is_symmetric) {
  const size_t nr = 2 * isb_fixed_kernels_for(context->backend)->lanes;
  conv_spec spec = make_fully_connected(rows, k, panel_count * nr);
  do {
    randomize(&spec);
  } while (spec.input_dtype != dtype || (get_weight_zero_point(&spec, 0) ==
                                         get_dtype_min(spec.weight_dtype) + 128) != is_symmetric);
  spec.scales_rows = dtype == ISOBIT_INT8;
  check_selection(context, &spec, &isb_strassen);
  const void *input = random_quantized_array(count_inputs(&spec));
  check_conv(context, &spec, input);
  if (k < 200) check_wide_outputs(context, spec, input);
  test_release_buffers();
}

TEST_EACH_BACKEND(strassen_is_selected_for_large_matrices) {
  check_strassen(context, 65, 192, 18, ISOBIT_INT8, false);
  check_strassen(context, 131, 256, 16, ISOBIT_INT8, false);
  check_strassen(context, 66, 192, 16, ISOBIT_UINT8, false);
  check_strassen(context, 131, 192, 16, ISOBIT_INT8, true);
  check_strassen(context, 70, 256, 16, ISOBIT_UINT8, true);
}

// The first k just fits mc = 128, the second does not, and the last is the maximum.
TEST_EACH_BACKEND(strassen_reduces_mc_for_large_k) {
  check_strassen(context, 128, 1536, 16, ISOBIT_UINT8, false);
  check_strassen(context, 128, 1600, 16, ISOBIT_INT8, false);
  check_strassen(context, 64, 4096, 16, ISOBIT_INT8, false);
}

TEST_EACH_BACKEND(int64_sums_do_not_wrap) {
  enum { ROWS = 2, K = 140001, COLUMNS = 3 };
  for (int i = 0; i < 4; i++) {
    conv_spec spec = make_fully_connected(ROWS, K, COLUMNS);
    spec.input_dtype = i % 2 ? ISOBIT_UINT8 : ISOBIT_INT8;
    spec.input_zero_point = get_dtype_min(spec.input_dtype);
    spec.weight_zero_points = i < 2 ? NULL : (const int32_t[COLUMNS]){127, 3, 100};
    spec.weights = memset(test_buffer((size_t)K * COLUMNS), -128, (size_t)K * COLUMNS);
    spec.output_dtype = ISOBIT_FLOAT32;
    spec.scales = (const float[COLUMNS]){1, 1, 1};
    spec.algorithm_override = &isb_int64_gemm;
    const void *input =
        memset(test_buffer(count_inputs(&spec)), spec.input_zero_point + 255, count_inputs(&spec));
    const float *sums = run_conv(context, &spec, input);
    for (size_t j = 0; j < count_outputs(&spec); j++) {
      const float expected =
          (float)((int64_t)K * 255 * (-128 - get_weight_zero_point(&spec, j % COLUMNS)));
      CHECK(sums[j] == expected, "sum %zu is %a, not %a", j, sums[j], expected);
    }
    test_release_buffers();
  }
}

TEST_EACH_BACKEND(a_zero_sum_times_an_infinite_scale_is_the_one_nan) {
  enum { ROWS = 5, CHANNELS = 64 };
  const int8_t zeros[CHANNELS] = {0};
  for (size_t infinite = 0; infinite < CHANNELS; infinite += 7) {
    float scales[CHANNELS];
    for (size_t i = 0; i < CHANNELS; i++) scales[i] = i == infinite ? INFINITY : 1;
    conv_spec spec = make_fully_connected(ROWS, 1, CHANNELS);
    spec.output_dtype = ISOBIT_FLOAT32;
    spec.weights = zeros;
    spec.scales = scales;
    const uint32_t *bits = run_conv(context, &spec, zeros);
    for (size_t i = 0; i < count_outputs(&spec); i++) {
      CHECK(bits[i] == (i % CHANNELS == infinite ? 0x7FC00000 : 0), "output %zu is %08x", i,
            bits[i]);
    }
  }
}

TEST_EACH_BACKEND(depthwise_convolutions_of_odd_shapes) {
  for (int i = 0; i < 200; i++) {
    const size_t channels = random_size(1, 40);
    check_random(context, (conv_spec){.window = random_window(),
                                      .depthwise = true,
                                      .input_channels = channels,
                                      .output_channels =
                                          channels * (random_size(0, 2) ? 1 : random_size(2, 3))});
  }
}

TEST_EACH_BACKEND(depthwise_3x3_with_any_padding_and_stride) {
  for (int i = 0; i < 400; i++) {
    const size_t channels = random_size(2, 70);
    check_random(context,
                 (conv_spec){.window = {random_size(1, 2), random_axis(3, random_size(1, 2)),
                                        random_axis(3, 1)},
                             .depthwise = true,
                             .input_channels = channels,
                             .output_channels = channels});
  }
}

// Each channel's bias is at a rounding boundary, and the rows step across it.
TEST_EACH_BACKEND(rescaling_is_exact_on_both_sides_of_every_step) {
  enum { CHANNELS = 256 };
  static const int8_t input[] = {-2, -1, 0, 1};
  int8_t weights[CHANNELS];
  int32_t bias[CHANNELS];
  float scales[CHANNELS];
  memset(weights, 1, sizeof weights);
  for (int iteration = 0; iteration < 600; iteration++) {
    conv_spec spec = make_fully_connected(sizeof input, 1, CHANNELS);
    spec.output_zero_point = iteration % 3 ? random_quantized_value(ISOBIT_INT8) : -128;
    const int exponent = iteration % 20 - 17;
    // A quotient of floats fills the multiplier's 31 bits.
    spec.output_scale = iteration % 7 ? (float)random_scale(0, 0) : 1;
    for (int i = 0; i < CHANNELS; i++) {
      scales[i] =
          (float)((random_size(0, 15) ? random_scale(exponent, exponent) : ldexp(1, exponent)) *
                  spec.output_scale);
      const double step = i - 128 - spec.output_zero_point - 0.5;
      bias[i] = (int32_t)ceil((step - copysign(ldexp(1, exponent), step)) / scales[i] *
                              spec.output_scale);
    }
    spec.weights = weights;
    spec.bias = bias;
    spec.scales = scales;
    check_conv(context, &spec, input);
    test_release_buffers();
  }
}

// The bias cancels the expected sum, so at a scale of 1 any other sum shows in the output.
static void check_sum_of_64(const isobit_context *context, int input, int zero_point, int weight,
                            int32_t expected) {
  int8_t inputs[5 * 64];
  int8_t weights[64];
  memset(inputs, input, sizeof inputs);
  memset(weights, weight, sizeof weights);
  for (size_t rows = 1; rows <= 5; rows += 4) {
    conv_spec spec = make_fully_connected(rows, 64, 1);
    spec.input_zero_point = zero_point;
    spec.weights = weights;
    spec.bias = &(int32_t){-expected};
    spec.scales = &(float){1};
    const int8_t *values = run_conv(context, &spec, inputs);
    for (size_t i = 0; i < rows; i++)
      CHECK(values[i] == 0, "the sum is %d off %d", values[i], expected);
  }
}

TEST_EACH_BACKEND(products_do_not_saturate_in_16_bits) {
  check_sum_of_64(context, 127, -128, 127, 2072640);
  check_sum_of_64(context, -128, 0, -128, 1048576);
}

// 5 * 0.25 is 1.25, but rounds to 1.5 and then to 2.
TEST_EACH_BACKEND(rounding_does_not_depend_on_the_channel_count) {
  static const size_t counts[] = {3, 4, 5, 17};
  int8_t weights[17];
  float scales[17];
  memset(weights, 1, sizeof weights);
  for (size_t i = 0; i < 17; i++) scales[i] = 0.25;
  for (size_t i = 0; i < ISB_COUNT_OF(counts); i++) {
    conv_spec spec = make_fully_connected(1, 1, counts[i]);
    spec.weights = weights;
    spec.scales = scales;
    const int8_t *values = run_conv(context, &spec, &(int8_t){5});
    for (size_t c = 0; c < counts[i]; c++)
      CHECK(values[c] == 2, "channel %zu of %zu gave %d", c, counts[i], values[c]);
  }
}

TEST(thread_count_changes_no_result) {
  static const size_t thread_counts[] = {2, 3, 7};
  for (size_t i = 0; i < ISB_COUNT_OF(thread_counts); i++) {
    size_t max_tasks = 0;
    isobit_context shared = *context;
    shared.parallel = (isobit_parallel){run_backwards, &max_tasks, thread_counts[i]};
    check_random(&shared, make_fully_connected(9, 300, 251));
    check_random(&shared, make_fully_connected(301, 40, 41));
    if (i == 1) check_strassen(&shared, 131, 192, 16, ISOBIT_INT8, false);
    for (size_t taps = 3; taps <= 5; taps += 2) {
      const isb_window_axis axis = {19, 19, taps, 1, 1, taps / 2};
      const isb_window window = {2, axis, axis};
      check_random(
          &shared,
          (conv_spec){
              .window = window, .input_channels = 43, .output_channels = 43, .depthwise = true});
      check_random(
          &shared,
          (conv_spec){.window = window, .input_channels = 18, .output_channels = 19, .groups = 1});
    }
    CHECK(max_tasks == thread_counts[i], "the work went to %zu tasks", max_tasks);
  }
}
