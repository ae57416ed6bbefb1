#include "core/kernels/logic/kernels.h"

#include "core/kernels/tails.h"

ISB_INLINE vmask is_less(vi32 a, vi32 b, bool as_floats) {
  return as_floats ? vf32_lt(vf32_from_bits(a), vf32_from_bits(b)) : vi32_lt(a, b);
}

ISB_INLINE void compare(const void *parameters, const block_arrays *arrays, size_t count,
                        bool as_floats) {
  const isb_outcomes outcomes = *(const isb_outcomes *)parameters;
  // A comparison that is true for NaN is computed as the negation of one that is false for NaN.
  const bool is_negated = outcomes & ISB_UNORDERED;
  const isb_outcomes ordered = is_negated ? ~outcomes : outcomes;
  const vi32 if_less = vi32_splat((ordered & ISB_LESS) != 0),
             if_equal = vi32_splat((ordered & ISB_EQUAL) != 0),
             if_greater = vi32_splat((ordered & ISB_GREATER) != 0);
  isb_operand first = arrays->inputs[0], second = arrays->inputs[1];
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 lanes[4];
    ISB_UNROLL for (int k = 0; k < 4; k++) {
      const vi32 a = vi32_load(advance_operand(&first, VLANES)),
                 b = vi32_load(advance_operand(&second, VLANES));
      const vmask is_equal =
          as_floats ? vf32_eq(vf32_from_bits(a), vf32_from_bits(b)) : vi32_eq(a, b);
      lanes[k] = vi32_or(vi32_or(vi32_and(vi32_from_mask(is_less(a, b, as_floats)), if_less),
                                 vi32_and(vi32_from_mask(is_equal), if_equal)),
                         vi32_and(vi32_from_mask(is_less(b, a, as_floats)), if_greater));
    }
    vu8_store((uint8_t *)arrays->output + i, vu8_xor(vu8_narrow(lanes), vu8_splat(is_negated)));
  }
}

static void compare_float_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  compare(parameters, arrays, count, true);
}

static void compare_int32_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  compare(parameters, arrays, count, false);
}

static void compare_int32(const void *parameters, const isb_operand *operands, void *output,
                          size_t count) {
  run_blocks(compare_int32_blocks, VBYTES, parameters,
             &(block_arrays){output, 1, {operands[0], operands[1]}}, count);
}

static void compare_floats(const void *parameters, const isb_operand *operands, void *output,
                           size_t count) {
  run_blocks(compare_float_blocks, VBYTES, parameters,
             &(block_arrays){output, 1, {operands[0], operands[1]}}, count);
}

static void select_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  (void)parameters;
  isb_operand first = arrays->inputs[0], second = arrays->inputs[1], bools = arrays->inputs[2];
  int32_t *y = arrays->output;
  for (size_t i = 0; i < count; i += VBYTES) {
    vi32 lanes[4];
    vu8_widen(vu8_load(advance_operand(&bools, VBYTES)), lanes);
    ISB_UNROLL for (size_t k = 0; k < 4; k++) {
      const vi32 a = vi32_load(advance_operand(&first, VLANES)),
                 b = vi32_load(advance_operand(&second, VLANES));
      vi32_store(y + i + k * VLANES, vi32_select(vi32_eq(lanes[k], vi32_zero()), b, a));
    }
  }
}

static void select_words(const void *parameters, const isb_operand *operands, void *output,
                         size_t count) {
  run_blocks(select_blocks, VBYTES, parameters,
             &(block_arrays){output, sizeof(int32_t), {operands[0], operands[1], operands[2]}},
             count);
}

const isb_logic_kernels ISB_KERNEL_TABLE(logic) = {
    .compare_floats = compare_floats,
    .compare_int32 = compare_int32,
    .select_words = select_words,
};
