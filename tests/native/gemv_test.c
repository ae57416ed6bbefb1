// Tests the float32 GEMV against sums in GEMM order.
#include <math.h>

#include "core/base/context.h"
#include "core/compute/matmul/gemm.h"
#include "support/float_bits.h"
#include "support/operator_checks.h"
#include "support/threaded.h"

// A window of several taps has its first in the padding.
typedef struct row_spec {
  size_t taps, groups, group_channels, columns;
  float *(*values)(size_t count);
  float bound;  // Of the results' magnitude.
} row_spec;

typedef struct operands {
  const float *input, *matrix, *biases;
} operands;

static float *make_finite_floats(size_t count) {
  float *values = test_buffer(count * sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = (float)test_random_between(-9999, 9999) / 997;
  return values;
}

static float compute_expected(const row_spec *spec, const operands *inputs, size_t column) {
  const size_t channels = spec->group_channels, padding = spec->taps > 1;
  const float *input = inputs->input + column / (spec->columns / spec->groups) * channels,
              *weight = inputs->matrix + column * spec->taps * channels;
  float sum = 0;
  for (size_t tap = 0; tap < spec->taps; tap++) {
    for (size_t i = 0; i < channels; i++)
      sum += (tap < padding ? 0 : input[(tap - padding) * spec->groups * channels + i]) * *weight++;
  }
  sum += inputs->biases[column];
  return isnan(sum)                 ? float_from_bits(0x7FC00000)
         : fabsf(sum) > spec->bound ? copysignf(spec->bound, sum)
                                    : sum;
}

static void check_row(const isobit_context *context, row_spec spec) {
  const size_t k = spec.taps * spec.group_channels, columns = spec.columns, padding = spec.taps > 1,
               count = k * spec.groups, size = count * sizeof(float);
  const operands inputs = {memcpy(test_buffer(size + ISB_OVERREAD_BYTES), spec.values(count), size),
                           spec.values(columns * k), spec.values(columns)};
  isb_packed_weights weights = isb_plan_weights(&(isb_weights_spec){
      isb_matmul_kernels_for(context->backend)->float32, columns, k, .dtype = ISOBIT_FLOAT32});
  weights.memory = test_aligned_buffer(weights.size);
  for (size_t c = 0; c < columns; c++)
    isb_pack_weight_row(&weights, c, &(isb_weight_row){.values = inputs.matrix + c * k});
  isb_epilogue epilogue =
      isb_plan_epilogue(&weights, &(isb_epilogue_spec){.input_dtype = ISOBIT_FLOAT32,
                                                       .output_dtype = ISOBIT_FLOAT32,
                                                       .min = -spec.bound,
                                                       .max = spec.bound,
                                                       .channels = columns,
                                                       .biases = inputs.biases});
  epilogue.memory = test_aligned_buffer(epilogue.size);
  isb_pack_epilogue(&epilogue, &weights);
  const isb_window window = {
      1, {1, 1, 1, 1, 1, 0}, {spec.taps - padding, 1, spec.taps, 1, 1, padding}};
  const isb_gemm gemm =
      isb_make_conv_gemm(&weights, &epilogue, &window, spec.groups * spec.group_channels);
  float *output = test_buffer(columns * sizeof *output),
        *expected = test_buffer(columns * sizeof *expected);
  void *scratch = test_aligned_buffer(isb_get_gemm_scratch_size(context, &gemm));
  isb_run_gemm(context, &gemm,
               &(isb_gemm_buffers){.input = inputs.input, .output = output, .scratch = scratch});
  for (size_t c = 0; c < columns; c++) expected[c] = compute_expected(&spec, &inputs, c);
  CHECK_SAME(ISOBIT_FLOAT32, output, expected, columns);
  test_release_buffers();
}

TEST_EACH_BACKEND(any_number_of_columns) {
  for (size_t columns = 1; columns <= 130; columns++)
    check_row(context, (row_spec){1, 1, 7, columns, make_finite_floats, INFINITY});
}

TEST_EACH_BACKEND(padded_windows_groups_and_large_k) {
  check_row(context, (row_spec){3, 1, 5, 70, make_finite_floats, INFINITY});
  check_row(context, (row_spec){3, 2, 40, 70, make_finite_floats, INFINITY});
  check_row(context, (row_spec){3, 1, 700, 70, make_finite_floats, INFINITY});
}

TEST_EACH_BACKEND(special_values_and_bounds) {
  for (size_t i = 0; i < 40; i++)
    check_row(context, (row_spec){1, 1, 1 + i % 3, 70, random_floats, i % 2 ? 6 : INFINITY});
}

TEST_EACH_BACKEND(threads_share_the_columns) {
  const row_spec spec = {1, 1, 900, 577, make_finite_floats, INFINITY};
  size_t max_tasks = 0;
  isobit_context shared = *context;
  shared.parallel = (isobit_parallel){run_backwards, &max_tasks, 3};
  check_row(&shared, spec);
  CHECK(max_tasks == 3, "the work went to %zu tasks", max_tasks);
  isobit_thread_pool *pool;
  shared = with_threads(context, 3, &pool);
  check_row(&shared, spec);
  isobit_thread_pool_destroy(pool);
}
