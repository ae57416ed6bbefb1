// pow(x, y) is estimated as exp(y log |x|) in f64. The rare lanes whose estimate is too close to a
// rounding boundary are recomputed in double-double.
#include "core/kernels/power/kernels.h"

#include <float.h>

#include "core/kernels/math/kernel.h"
#include "core/kernels/tails.h"

// log x as 2 atanh(s), to a few ULP of f64. Zero and infinity give huge finite values.
ISB_INLINE vf64 estimate_log(vf32 x) {
  const vf64 wide = vf64_from_f32(x), scale = log_scale64(wide);
  const vf64 s = vf64_div(vf64_sub(wide, scale), vf64_add(wide, scale)), square = vf64_mul(s, s);
  vf64 sum = f64(2.0 / 19);
  ISB_UNROLL for (int k = 17; k > 0; k -= 2) sum = vf64_add(vf64_mul(sum, square), f64(2.0 / k));
  const vf64 logarithm = vf64_add(vf64_mul(log2_of_scale64(scale), f64(LN2)), vf64_mul(s, sum));
  return vf64_select(vf32_eq(x, f32(0)), f64(-0x1p200),
                     vf64_select(vf32_eq(x, f32(INF)), f64(0x1p200), logarithm));
}

// The relative error is below 2^-45 wherever the result is in float32's range.
ISB_INLINE vf64 estimate_exp(vf64 argument) {
  const vf32 narrow = vf32_from_f64(argument), bounded = vf32_clamp(narrow, f32(-110), f32(110));
  const vf64 x = vf64_select(vf32_eq(narrow, bounded), argument, vf64_from_f32(bounded));
  // With the exponent of 2^52, one ULP is 1.
  const vf64 shift = f64(0x1.8p52 + 1023), shifted = vf64_add(vf64_mul(x, f64(1 / LN2)), shift);
  const vf64 remainder = vf64_sub(x, vf64_mul(vf64_sub(shifted, shift), f64(LN2)));
  double coefficient = 1.0 / 479001600;  // One over the factorial of 12.
  vf64 sum = f64(coefficient);
  ISB_UNROLL for (int k = 12; k > 0; k--) sum =
      vf64_add(vf64_mul(sum, remainder), f64(coefficient *= k));
  return vf64_mul(sum, vf64_shift_left(shifted, 52));
}

// Recomputes the lanes of `powers` that are marked with NaN.
static ISB_NOINLINE void recompute_precisely(const float *x, const float *y, float *powers) {
  for (size_t i = 0; i < VLANES; i++) {
    if (powers[i] == powers[i]) continue;
    dd power = isb_dd_exp(
        isb_dd_mul(dd_from_double(y[i]), isb_dd_log(dd_from_double(__builtin_fabsf(x[i])))));
    // A power can be an exact tie, such as 4097^2, which the error of the series must not break.
    if (__builtin_fabs(power.low) < power.high * 0x1p-80) power.low = 0;
    powers[i] = isb_dd_to_float(power);
  }
}

ISB_INLINE vmask is_integer(vf32 x) { return vf32_eq(vf32_trunc(x), x); }

static void pow_f32_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  (void)parameters;
  isb_operand bases = arrays->inputs[0], exponents = arrays->inputs[1];
  ISB_NO_UNROLL for (size_t i = 0; i < count; i += VLANES) {
    const float *x_lanes = advance_operand(&bases, VLANES),
                *y_lanes = advance_operand(&exponents, VLANES);
    const vf32 x = vf32_load(x_lanes), y = vf32_load(y_lanes);
    const vmask is_one = vmask_or(vf32_eq(x, f32(1)), vf32_eq(y, f32(0)));
    const vmask is_root_of_negative =
        vmask_and(vmask_and(vf32_lt(x, f32(0)), vf32_gt(x, f32(-INF))), vmask_not(is_integer(y)));
    const vmask is_undefined = vmask_and(
        vmask_not(is_one), vmask_or(is_root_of_negative, vmask_or(vf32_is_nan(x), vf32_is_nan(y))));
    const vmask is_trivial = vmask_or(vmask_or(is_one, is_undefined), vf32_eq(x, f32(-1)));
    const vf64 exponent = vf64_mul(vf64_from_f32(y), estimate_log(vf32_abs(x)));
    const vf64 estimate = estimate_exp(vf64_select(is_trivial, f64(0), exponent));
    vf32 power = vf32_from_f64(vf64_mul(estimate, f64(1 - 0x1p-41)));
    const vmask is_uncertain = vf32_ne(power, vf32_from_f64(vf64_mul(estimate, f64(1 + 0x1p-41))));
    if (ISB_UNLIKELY(vmask_any(is_uncertain))) {
      float powers[VLANES];
      vf32_store(powers, vf32_select(is_uncertain, f32(NOT_A_NUMBER), power));
      recompute_precisely(x_lanes, y_lanes, powers);
      power = vf32_load(powers);
    }
    const vmask is_odd = vmask_and(is_integer(y), vmask_not(is_integer(vf32_mul(y, f32(0.5F)))));
    power = vf32_or(power, vf32_keep(is_odd, vf32_sign_bit(x)));
    vf32_store((float *)arrays->output + i,
               vf32_select(is_undefined, vf32_splat_bits(0x7FC00000), power));
  }
}

ISB_INLINE vf32 finite_product(vf32 a, vf32 b) {
  return vf32_clamp(vf32_mul(a, b), f32(-FLT_MAX), f32(FLT_MAX));
}

static void pow_by_squaring_blocks(const void *parameters, const block_arrays *arrays,
                                   size_t count) {
  const uint32_t exponent = *(const uint32_t *)parameters;
  const int highest = 31 - __builtin_clz(exponent);
  isb_operand bases = arrays->inputs[0];
  ISB_NO_UNROLL for (size_t i = 0; i < count; i += VLANES) {
    const vf32 x = vf32_load(advance_operand(&bases, VLANES));
    vf32 power = x;
    for (int bit = highest; bit-- > 0;) {
      power = finite_product(power, power);
      if (exponent >> bit & 1) power = finite_product(x, power);
    }
    vf32_store((float *)arrays->output + i, vf32_canonical(power));
  }
}

static void pow_f32(const void *parameters, const isb_operand *operands, void *output,
                    size_t count) {
  run_blocks(*(const uint32_t *)parameters ? pow_by_squaring_blocks : pow_f32_blocks, VLANES,
             parameters, &(block_arrays){output, sizeof(float), {operands[0], operands[1]}}, count);
}

static void pow_i32_blocks(const void *parameters, const block_arrays *arrays, size_t count) {
  (void)parameters;
  isb_operand bases = arrays->inputs[0], exponents = arrays->inputs[1];
  const vi32 one = vi32_splat(1);
  ISB_NO_UNROLL for (size_t i = 0; i < count; i += VLANES) {
    vi32 x = vi32_load(advance_operand(&bases, VLANES)),
         y = vi32_load(advance_operand(&exponents, VLANES)), power = one;
    for (; vmask_any(vi32_gt(y, vi32_zero())); y = vi32_shift_right(y, 1), x = vi32_mul(x, x))
      power = vi32_select(vi32_eq(vi32_and(y, one), one), vi32_mul(power, x), power);
    vi32_store((int32_t *)arrays->output + i, power);
  }
}

static void pow_i32(const void *parameters, const isb_operand *operands, void *output,
                    size_t count) {
  run_blocks(pow_i32_blocks, VLANES, parameters,
             &(block_arrays){output, sizeof(int32_t), {operands[0], operands[1]}}, count);
}

const isb_power_kernels ISB_KERNEL_TABLE(power) = {pow_f32, pow_i32};
