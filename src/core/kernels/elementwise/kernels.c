#include "core/kernels/elementwise/kernels.h"

#include "core/kernels/tails.h"

static void logical_not_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  (void)parameters;
  const uint8_t *input = arrays->inputs[0].data;
  uint8_t *output = arrays->output;
  const vu8 one = vu8_splat(1);
  for (size_t i = 0; i < count; i += VBYTES) {
    vu8_store(output + i, vu8_xor(vu8_min(vu8_load(input + i), one), one));
  }
}

static void logical_not_bytes(const void *input, void *output, size_t count) {
  run_blocks(logical_not_blocks, VBYTES, NULL, &(block_arrays){output, 1, {{input, 1}}}, count);
}

static void clamp_int32_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const int32_t *bounds = parameters, *input = arrays->inputs[0].data;
  int32_t *output = arrays->output;
  const vi32 min = vi32_splat(bounds[0]), max = vi32_splat(bounds[1]);
  for (size_t i = 0; i < count; i += VLANES) {
    vi32_store(output + i, vi32_min(vi32_max(vi32_load(input + i), min), max));
  }
}

static void clamp_int32(int32_t min, int32_t max, const int32_t *input, int32_t *output,
                        size_t count) {
  const int32_t bounds[] = {min, max};
  run_blocks(clamp_int32_blocks, VLANES, bounds, &(block_arrays){output, 4, {{input, 4}}}, count);
}

static void unary_int32_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const isobit_function function = *(const isobit_function *)parameters;
  const int32_t *x = arrays->inputs[0].data;
  int32_t *y = arrays->output;
  if (function == ISOBIT_FUNCTION_ABS) {
    for (size_t i = 0; i < count; i += VLANES) vi32_store(y + i, vi32_abs(vi32_load(x + i)));
  } else if (function == ISOBIT_FUNCTION_NEG) {
    for (size_t i = 0; i < count; i += VLANES)
      vi32_store(y + i, vi32_sub(vi32_zero(), vi32_load(x + i)));
  } else if (function == ISOBIT_FUNCTION_SQUARE) {
    for (size_t i = 0; i < count; i += VLANES)
      vi32_store(y + i, vi32_mul(vi32_load(x + i), vi32_load(x + i)));
  } else {
    clamp_int32_blocks((const int32_t[]){-1, 1}, arrays, count);
  }
}

static void unary_int32(isobit_function function, const int32_t *input, int32_t *output,
                        size_t count) {
  run_blocks(unary_int32_blocks, VLANES, &function, &(block_arrays){output, 4, {{input, 4}}},
             count);
}

// `parameters` holds a scalar factor and bias, used where inputs[1] or inputs[2] is NULL.
static void scale_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const float *scalars = parameters, *input = arrays->inputs[0].data;
  const float *factors = arrays->inputs[1].data, *biases = arrays->inputs[2].data;
  float *output = arrays->output;
  const vf32 scalar_factor = vf32_splat(scalars[0]), scalar_bias = vf32_splat(scalars[1]);
  for (size_t i = 0; i < count; i += VLANES) {
    const vf32 factor = factors ? vf32_load(factors + i) : scalar_factor;
    const vf32 bias = biases ? vf32_load(biases + i) : scalar_bias;
    vf32_store(output + i, vf32_canonical(vf32_add(vf32_mul(vf32_load(input + i), factor), bias)));
  }
}

static void scale(const float *factors, const float *biases, size_t stride, const float *input,
                  float *output, size_t count) {
  if (count == 0) return;
  const float scalars[] = {factors[0], biases ? biases[0] : -0.0F};  // x + -0 is x, even for -0.
  block_arrays arrays = {output, 4, {{input, 4}}};
  if (stride) arrays.inputs[1] = (isb_operand){factors, 4};
  if (stride && biases) arrays.inputs[2] = (isb_operand){biases, 4};
  run_blocks(scale_blocks, VLANES, scalars, &arrays, count);
}

static void weighted_bytes_blocks(const void *parameters, const block_arrays *arrays,
                                  size_t count) {
  const vf32 weight = vf32_splat(*(const float *)parameters);
  const uint8_t *bytes = arrays->inputs[0].data;
  const float *previous = arrays->inputs[1].data;
  float *updated = arrays->output;
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 values[4];
    vu8_widen(vu8_load(bytes + i), values);
    ISB_UNROLL for (size_t k = 0; k < 4; k++) {
      const size_t index = i + k * VLANES;
      vf32_store(updated + index,
                 vf32_add(vf32_load(previous + index), vf32_mul(weight, vf32_from_i32(values[k]))));
    }
  }
}

static void add_weighted_bytes(float weight, const uint8_t *bytes, float *sums, size_t count) {
  run_blocks(weighted_bytes_blocks, VBYTES, &weight,
             &(block_arrays){sums, 4, {{bytes, 1}, {sums, 4}}}, count);
}

const isb_elementwise_kernels ISB_KERNEL_TABLE(elementwise) = {
    .logical_not_bytes = logical_not_bytes,
    .unary_int32 = unary_int32,
    .clamp_int32 = clamp_int32,
    .scale = scale,
    .add_weighted_bytes = add_weighted_bytes,
};
