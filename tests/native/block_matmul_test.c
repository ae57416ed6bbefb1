// The block-quantized weight formats, through the GEMM driver, against their definition.
#include <math.h>
#include <string.h>

#include "check.h"
#include "core/compute/matmul/gemm.h"
#include "core/kernels/block_matmul/kernels.h"
#include "support/operator_checks.h"
#include "support/threaded.h"

// The reference implementation, on the unpacked operands.

static int32_t get_weight(const isb_block_format_spec *spec, const isb_weight_row *row, size_t i) {
  const uint8_t *bytes = row->values;
  return spec->bits == 8 ? bytes[i] : bytes[i / 2] >> i % 2 * 4 & 15;
}

static float dequantize_weight(const isb_block_format_spec *spec, const isb_weight_row *row,
                               size_t i) {
  const float *scales = row->block_scales, *zero_points = row->block_zero_points;
  const size_t block = i / spec->block_size;
  return ((float)get_weight(spec, row, i) - zero_points[block]) * scales[block];
}

static float compute_dot(const isb_block_format_spec *spec, const float *x,
                         const isb_weight_row *row, size_t k) {
  float sum = 0;
  if (!spec->quantizes_lhs) {
    for (size_t i = 0; i < k; i++) sum += x[i] * dequantize_weight(spec, row, i);
    return sum;
  }
  const float *scales = row->block_scales, *zero_points = row->block_zero_points;
  for (size_t b = 0; b * spec->block_size < k; b++) {
    const size_t begin = b * spec->block_size, end = size_min(begin + spec->block_size, k);
    float max = 0;
    for (size_t i = begin; i < end; i++) max = fmaxf(max, fabsf(x[i]));
    int32_t dot = 0;
    for (size_t i = begin; i < end; i++)
      dot +=
          (int32_t)rintf(x[i] / (max / 127)) * (get_weight(spec, row, i) - (int32_t)zero_points[b]);
    sum += (float)dot * (max / 127 * scales[b]);
  }
  return sum;
}

// None is 0. Extreme ones are all equal, so each quantizes to 127.
static float *make_floats(size_t count, bool is_extreme) {
  float *values = test_buffer(count * sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = is_extreme ? 3 : ((float)test_random_between(-999, 999) + 0.5F) / 97;
  return values;
}

static isb_weight_row make_row(const isb_block_format_spec *spec, size_t k_blocks, bool is_extreme,
                               uint8_t *values, const float *scales, float *zero_points) {
  const size_t size = k_blocks * spec->block_size * spec->bits / 8;
  test_random_bytes(values, size);
  if (is_extreme) memset(values, UINT8_MAX, size);
  for (size_t i = 0; i < k_blocks; i++) {
    if (spec->zero_points == ISB_DEFAULT_ZERO_POINTS)
      zero_points[i] = (float)(1 << (spec->bits - 1));
    if (spec->zero_points == ISB_INTEGER_ZERO_POINTS)
      zero_points[i] = (float)(test_random() % (1U << spec->bits));
  }
  return (isb_weight_row){values, 0, scales, zero_points};
}

static void check_gemm(const isobit_context *context, const isb_block_format_spec *spec,
                       const size_t shape[3], bool is_extreme) {
  const size_t m = shape[0], n = shape[1], k = shape[2];
  isb_block_format format;
  isb_block_matmul_kernels_for(context->backend)->init_format(spec, &format);
  isb_packed_weights weights =
      isb_plan_weights(&(isb_weights_spec){&format.base, n, k, .dtype = ISOBIT_FLOAT32});
  weights.memory = test_aligned_buffer(weights.size);
  const size_t k_blocks = weights.k_blocks, row_size = k_blocks * spec->block_size;
  uint8_t *values = test_buffer(n * row_size);
  float *scales = make_floats(n * k_blocks, false), *zero_points = make_floats(n * k_blocks, false),
        *biases = make_floats(n, false);
  isb_weight_row *rows = test_buffer(n * sizeof *rows);
  for (size_t j = 0; j < n; j++) {
    rows[j] = make_row(spec, k_blocks, is_extreme, values + j * row_size, scales + j * k_blocks,
                       zero_points + j * k_blocks);
    isb_pack_weight_row(&weights, j, &rows[j]);
  }
  float *dequantized = test_buffer(k * sizeof(float));
  isb_read_weight_row(&weights, n - 1, 0, k, dequantized);
  for (size_t i = 0; i < k; i++)
    CHECK(dequantized[i] == dequantize_weight(spec, &rows[n - 1], i), "weight %zu is %a", i,
          dequantized[i]);

  isb_epilogue epilogue = isb_plan_epilogue(
      &weights, &(isb_epilogue_spec){ISOBIT_FLOAT32, ISOBIT_FLOAT32, .min = -INFINITY,
                                     .max = INFINITY, .channels = n, .biases = biases});
  epilogue.memory = test_aligned_buffer(epilogue.size);
  isb_pack_epilogue(&epilogue, &weights);
  isb_gemm gemm = isb_make_matrix_gemm(&weights, &epilogue, m);
  gemm.input_stride += 3;
  gemm.output_stride += 5;
  const size_t count = m * gemm.output_stride;
  const float *input = make_floats(m * gemm.input_stride, is_extreme);
  float *output = make_floats(count, false);
  float *expected = memcpy(test_buffer(count * sizeof(float)), output, count * sizeof(float));
  isb_run_gemm(context, &gemm,
               &(isb_gemm_buffers){
                   input, output,
                   .scratch = test_aligned_buffer(isb_get_gemm_scratch_size(context, &gemm))});
  for (size_t i = 0; i < m; i++) {
    for (size_t j = 0; j < n; j++) {
      expected[i * gemm.output_stride + j] =
          compute_dot(spec, input + i * gemm.input_stride, &rows[j], k) + biases[j];
    }
  }
  CHECK_SAME(ISOBIT_FLOAT32, output, expected, count);
  test_release_buffers();
}

// The shapes cover the GEMV, partial tiles, panels, K blocks and words, several K slices and M
// blocks, and a cached expansion.
static void check_shapes(const isobit_context *context, const isb_block_format_spec *spec) {
  static const size_t shapes[][3] = {{1, 1, 1},   {1, 70, 2100}, {2, 3, 16},
                                     {5, 37, 51}, {5, 33, 2100}, {70, 9, 33}};
  size_t max_tasks = 0;
  isobit_context threaded = *context;
  threaded.parallel = (isobit_parallel){run_backwards, &max_tasks, 3};
  for (size_t i = 0; i < ISB_COUNT_OF(shapes); i++) check_gemm(context, spec, shapes[i], false);
  check_gemm(&threaded, spec, (size_t[]){6, 130, 700}, false);
  CHECK(max_tasks == 3, "the work went to %zu tasks", max_tasks);
  // The largest products, which would overflow a partial sum that is too long.
  check_gemm(context, spec, (size_t[]){5, 3, 1024}, true);
}

static void check_formats(const isobit_context *context, bool quantizes_lhs,
                          const size_t block_sizes[4]) {
  const size_t kind_count = quantizes_lhs ? ISB_FLOAT_ZERO_POINTS : ISB_FLOAT_ZERO_POINTS + 1;
  for (size_t bits = 4; bits <= 8; bits += 4) {
    for (size_t i = 0; i < 4 * kind_count; i++) {
      check_shapes(context, &(isb_block_format_spec){bits, block_sizes[i % 4],
                                                     (isb_zero_point_kind)(i / 4), quantizes_lhs});
    }
  }
}

TEST_EACH_BACKEND(a_quantized_lhs_gives_exact_block_sums) {
  check_formats(context, true, (size_t[]){16, 32, 64, ISB_MAX_QUANTIZED_BLOCK_SIZE});
}

TEST_EACH_BACKEND(a_float_lhs_gives_the_gemm_of_the_dequantized_weights) {
  check_formats(context, false, (size_t[]){8, 32, 40, ISB_MAX_FLOAT_BLOCK_SIZE});
}
