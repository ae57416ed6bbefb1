#include "core/kernels/binary/kernels.h"

#include "core/kernels/tails.h"

#define FLOAT_LOOP(name, expression)                                                   \
  static void name(const void *parameters, const block_arrays *arrays, size_t count) { \
    const isb_float_binary *params = parameters;                                       \
    const vf32 min = vf32_splat(params->min), max = vf32_splat(params->max);           \
    isb_operand first = arrays->inputs[0], second = arrays->inputs[1];                 \
    float *y = arrays->output;                                                         \
    ISB_NO_UNROLL for (size_t i = 0; i < count; i += VLANES) {                         \
      const vf32 a = vf32_load(advance_operand(&first, VLANES)),                       \
                 b = vf32_load(advance_operand(&second, VLANES));                      \
      vf32_store(y + i, vf32_canonical(vf32_clamp(expression, min, max)));             \
    }                                                                                  \
  }
FLOAT_LOOP(add, vf32_add(a, b))
FLOAT_LOOP(subtract, vf32_sub(a, b))
FLOAT_LOOP(multiply, vf32_mul(a, b))
FLOAT_LOOP(divide, vf32_div(a, b))
FLOAT_LOOP(squared_difference, vf32_mul(vf32_sub(a, b), vf32_sub(a, b)))
FLOAT_LOOP(prelu, vf32_select(vf32_ge(a, vf32_zero()), a, vf32_mul(a, b)))
FLOAT_LOOP(maximum, vf32_max(a, b))
FLOAT_LOOP(minimum, vf32_min(a, b))
FLOAT_LOOP(ieee_maximum, vf32_ieee_max(a, b))
FLOAT_LOOP(ieee_minimum, vf32_ieee_min(a, b))

static void binary_f32(const void *parameters, const isb_operand *operands, void *output,
                       size_t count) {
  static block_loop *const loops[ISB_BINARY_COUNT] = {[ISB_ADD] = add,
                                                      [ISB_SUB] = subtract,
                                                      [ISB_MUL] = multiply,
                                                      [ISB_DIV] = divide,
                                                      [ISB_SQUARED_DIFFERENCE] = squared_difference,
                                                      [ISB_PRELU] = prelu,
                                                      [ISB_MAXIMUM] = maximum,
                                                      [ISB_MINIMUM] = minimum,
                                                      [ISB_IEEE_MAXIMUM] = ieee_maximum,
                                                      [ISB_IEEE_MINIMUM] = ieee_minimum};
  run_blocks(loops[((const isb_float_binary *)parameters)->operation], VLANES, parameters,
             &(block_arrays){output, sizeof(float), {operands[0], operands[1]}}, count);
}

static void max_u8_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const vu8 flip = vu8_splat(*(const uint8_t *)parameters);
  isb_operand a = arrays->inputs[0], b = arrays->inputs[1];
  uint8_t *y = arrays->output;
  for (size_t i = 0; i < count; i += VBYTES) {
    const vu8 maximum_bytes = vu8_max(vu8_xor(vu8_load(advance_operand(&a, VBYTES)), flip),
                                      vu8_xor(vu8_load(advance_operand(&b, VBYTES)), flip));
    vu8_store(y + i, vu8_xor(maximum_bytes, flip));
  }
}

static void max_u8(const void *parameters, const isb_operand *operands, void *output,
                   size_t count) {
  run_blocks(max_u8_blocks, VBYTES, parameters,
             &(block_arrays){output, 1, {operands[0], operands[1]}}, count);
}

static void replace_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const isb_quantized_range *threshold = parameters;
  const vu8 flip = vu8_splat(get_sign_flip(threshold->dtype));
  const vi32 bound = vi32_splat(threshold->min + get_sign_flip(threshold->dtype));
  const uint8_t *keys = arrays->inputs[0].data, *replacements = arrays->inputs[1].data,
                *previous = arrays->inputs[2].data;
  uint8_t *output = arrays->output;
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 lanes[4];
    vu8_widen(vu8_xor(vu8_load(keys + i), flip), lanes);
    ISB_UNROLL
    for (int k = 0; k < 4; k++) {
      lanes[k] = vi32_and(vi32_from_mask(vi32_lt(lanes[k], bound)), vi32_splat(0xFF));
    }
    // With a byte of all ones or all zeros, a minimum is an AND.
    const vu8 replacement = vu8_load(replacements + i);
    const vu8 change = vu8_min(vu8_xor(vu8_load(previous + i), replacement), vu8_narrow(lanes));
    vu8_store(output + i, vu8_xor(replacement, change));
  }
}

static void select_by_threshold(const uint8_t *keys, isobit_dtype dtype, int32_t min_key,
                                const uint8_t *replacements, uint8_t *output, size_t count) {
  run_blocks(replace_blocks, VBYTES, &(isb_quantized_range){.dtype = dtype, .min = min_key},
             &(block_arrays){output, 1, {{keys, 1}, {replacements, 1}, {output, 1}}}, count);
}

const isb_binary_kernels ISB_KERNEL_TABLE(binary) = {
    .floats = binary_f32,
    .max_u8 = max_u8,
    .select_by_threshold = select_by_threshold,
};
