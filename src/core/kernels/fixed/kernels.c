// Element-wise ADD, SUB and MUL on int8 and uint8.
#include "core/kernels/fixed/kernels.h"

#include "core/kernels/fixed/rescale.h"
#include "core/kernels/tails.h"

ISB_INLINE vi16 load_next(isb_operand *operand, bool is_unsigned) {
  return load_quantized(advance_operand(operand, BLOCK), is_unsigned);
}

ISB_INLINE pairs subtract_zero_point(vi16 values, int32_t zero_point) {
  return make_pairs(vi16_sub(values, vi16_splat((int16_t)zero_point)), vi16_splat(0));
}

ISB_INLINE sums rescale_operand(const uint8_t *values, bool is_unsigned, int32_t zero_point,
                                const int32_t *header) {
  const rescaler r = rescaler_load(header);
  const sums x =
      sums_dot(sums_splat(0), subtract_zero_point(load_quantized(values, is_unsigned), zero_point),
               pairs_splat(1, 0));
  return (sums){rescale_lanes(vi32_shift_left(x.low, ADD_LEFT_SHIFT), &r, false, RESCALE_WIDE),
                rescale_lanes(vi32_shift_left(x.high, ADD_LEFT_SHIFT), &r, true, RESCALE_WIDE)};
}

// Computes one block with the reference kernel's exact sequence of roundings.
static ISB_NOINLINE void add_exact(const isb_fixed_parameters *p, const uint8_t *a,
                                   const uint8_t *b, int8_t *output) {
  const sums x = rescale_operand(a, p->is_unsigned, p->a_zero_point, p->a_rescaling);
  const sums y = rescale_operand(b, p->is_unsigned, p->b_zero_point, p->b_rescaling);
  const vi32 sign = vi32_splat(p->b_sign);
  const sums total = {vi32_add(x.low, vi32_mul(y.low, sign)),
                      vi32_add(x.high, vi32_mul(y.high, sign))};
  store_rescaled(&total, p->output, &(isb_block_output){output, .channels = BLOCK, .count = 1});
}

// Adds using the linear estimate, up to the first block with a lane within p->margin of a rounding
// boundary. Returns the number of elements written.
ISB_INLINE size_t add_estimated(const isb_fixed_parameters *p, isb_operand a, isb_operand b,
                                int8_t *output, size_t count, bool is_unsigned) {
  const pairs high = pairs_splat(p->high[0], p->high[1]);
  const pairs low = pairs_splat(p->low[0], p->low[1]);
  const vi32 offset = vi32_splat(p->offset);
  const vi32 margin = vi32_splat(p->margin);
  const int bits = p->fraction_bits;
  const vi32 fraction = vi32_splat((1 << bits) - 1);
  size_t done = 0;
  ISB_NO_UNROLL for (; done < count; done += BLOCK) {
    const pairs values = make_pairs(load_next(&a, is_unsigned), load_next(&b, is_unsigned));
    const sums coarse = sums_dot(sums_splat(0), values, high);
    const sums fine = sums_dot((sums){offset, offset}, values, low);
    const sums t = {vi32_add(vi32_shift_left(coarse.low, 8), fine.low),
                    vi32_add(vi32_shift_left(coarse.high, 8), fine.high)};
    if (vmask_any(vi32_lt(vi32_min(vi32_and(t.low, fraction), vi32_and(t.high, fraction)), margin)))
      break;
    vi16_store_i8(output + done,
                  vi16_narrow(vi32_shift_right(t.low, bits), vi32_shift_right(t.high, bits)));
  }
  return done;
}

static void add_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const isb_fixed_parameters *p = parameters;
  isb_operand a = arrays->inputs[0], b = arrays->inputs[1];
  int8_t *output = arrays->output;
  for (size_t index = 0; index < count; index += BLOCK) {
    const size_t done_count = p->is_unsigned
                                  ? add_estimated(p, a, b, output + index, count - index, true)
                                  : add_estimated(p, a, b, output + index, count - index, false);
    index += done_count;
    advance_operand(&a, done_count);
    advance_operand(&b, done_count);
    if (index < count)
      add_exact(p, advance_operand(&a, BLOCK), advance_operand(&b, BLOCK), output + index);
  }
}

static void add(const void *parameters, const isb_operand *operands, void *output, size_t count) {
  run_blocks(add_blocks, BLOCK, parameters, &(block_arrays){output, 1, {operands[0], operands[1]}},
             count);
}

ISB_INLINE void multiply_rescaled(const isb_fixed_parameters *params, isb_operand a, isb_operand b,
                                  int8_t *output, size_t count, isb_rescaling kind) {
  const isb_fixed_parameters p = *params;
  const rescaler r = rescaler_load(p.output);
  ISB_NO_UNROLL for (size_t index = 0; index < count; index += BLOCK) {
    const pairs x = subtract_zero_point(load_next(&a, p.is_unsigned), p.a_zero_point);
    const pairs y = subtract_zero_point(load_next(&b, p.is_unsigned), p.b_zero_point);
    vi16_store_i8(output + index, rescale(sums_dot(sums_splat(0), x, y), &r, kind));
  }
}

static void multiply_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  const isb_fixed_parameters *p = parameters;
  if (get_rescaling(p->output) == RESCALE_WIDE) {
    multiply_rescaled(p, arrays->inputs[0], arrays->inputs[1], arrays->output, count, RESCALE_WIDE);
  } else {
    multiply_rescaled(p, arrays->inputs[0], arrays->inputs[1], arrays->output, count,
                      RESCALE_SIGNED);
  }
}

static void multiply(const void *parameters, const isb_operand *operands, void *output,
                     size_t count) {
  run_blocks(multiply_blocks, BLOCK, parameters,
             &(block_arrays){output, 1, {operands[0], operands[1]}}, count);
}

static void finish(const int8_t *input, int8_t *output, size_t count, int32_t min, int32_t max,
                   int32_t flip) {
  const vi16 lower = vi16_splat((int16_t)min);
  const vi16 upper = vi16_splat((int16_t)max);
  const vi16 flipped = vi16_splat((int16_t)flip);
  size_t index = 0;
  for (; index + BLOCK <= count; index += BLOCK) {
    vi16_store_i8(output + index,
                  vi16_xor(vi16_min(vi16_max(vi16_load_i8(input + index), lower), upper), flipped));
  }
  for (; index < count; index++)
    output[index] = (int8_t)((input[index] < min   ? min
                              : input[index] > max ? max
                                                   : input[index]) ^
                             flip);
}

const isb_fixed_kernels ISB_KERNEL_TABLE(fixed) = {VLANES, add, multiply, finish};
