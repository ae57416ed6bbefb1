// Each expression rounds as the reference kernel's does.
#include "core/kernels/activation/kernels.h"

#include "core/kernels/tails.h"

// The reference computes logistic(x) as exp(x) below LOGISTIC_LOW, and as 1 above LOGISTIC_HIGH.
#define LOGISTIC_LOW (-9.0F)
#define LOGISTIC_HIGH 0x1.09e79ep4F
#define SQRT_HALF 0x1.6a09e6p-1F
#define SQRT_TWO_OVER_PI 0x1.988454p-1F

ISB_INLINE vf32 sign_or_zero(vf32 x) {
  const vf32 one = vf32_splat(1);
  return vf32_sub(vf32_keep(vf32_gt(x, vf32_zero()), one), vf32_keep(vf32_lt(x, vf32_zero()), one));
}

ISB_INLINE vf32 evaluate(isb_formula formula, const isb_formula_constants *constants, vf32 x,
                         vf32 t) {
  const vf32 zero = vf32_zero(), half = vf32_splat(0.5F), one = vf32_splat(1), six = vf32_splat(6);
  switch (formula) {
    case ISB_FORMULA_CLAMP:
      return vf32_clamp(x, vf32_splat(constants->min), vf32_splat(constants->max));
    case ISB_FORMULA_CLAMP_NAN_TO_MIN:
      return vf32_min(vf32_max(x, vf32_splat(constants->min)), vf32_splat(constants->max));
    case ISB_FORMULA_LEAKY:
      return vf32_select(vf32_gt(x, zero), x, vf32_mul(x, vf32_splat(constants->slope)));
    case ISB_FORMULA_HARD_SWISH:
      return vf32_div(vf32_mul(x, vf32_clamp(vf32_add(x, vf32_splat(3)), zero, six)), six);
    case ISB_FORMULA_SIGN:
      return vf32_select(vf32_is_nan(x), x, sign_or_zero(x));
    case ISB_FORMULA_SIGN_NAN_TO_ZERO:
      return sign_or_zero(x);
    case ISB_FORMULA_RECIPROCAL:
      return vf32_div(one, t);
    case ISB_FORMULA_AFTER_ROUND:  // A negative fraction rounds to +0.
      return vf32_select(vf32_eq(x, zero), x, vf32_add(t, zero));
    case ISB_FORMULA_AFTER_ELU:
      return vf32_select(vf32_lt(x, zero), t, x);
    case ISB_FORMULA_BEFORE_LOGISTIC:
      return vf32_select(vf32_lt(x, vf32_splat(LOGISTIC_LOW)), x, vf32_neg(x));
    case ISB_FORMULA_AFTER_LOGISTIC:
      t = vf32_select(vf32_lt(x, vf32_splat(LOGISTIC_LOW)), t, vf32_div(one, vf32_add(one, t)));
      return vf32_select(vf32_gt(x, vf32_splat(LOGISTIC_HIGH)), one, t);
    case ISB_FORMULA_BEFORE_GELU:
      return vf32_mul(x, vf32_splat(-SQRT_HALF));
    case ISB_FORMULA_AFTER_GELU:
      return vf32_mul(vf32_mul(half, x), t);
    case ISB_FORMULA_BEFORE_GELU_TANH:
      t = vf32_mul(vf32_mul(vf32_mul(vf32_splat(0.044715F), x), x), x);
      return vf32_mul(vf32_splat(SQRT_TWO_OVER_PI), vf32_add(x, t));
    case ISB_FORMULA_AFTER_GELU_TANH:
      return vf32_mul(vf32_mul(half, x), vf32_add(one, t));
    default:
      return t;
  }
}

// One specialized loop per formula, so that the switch in `evaluate` is resolved at compile time.
// clang-format off
#define EACH_FORMULA(X)                                                                      \
  X(CANONICAL) X(CLAMP) X(CLAMP_NAN_TO_MIN) X(LEAKY) X(HARD_SWISH) X(SIGN)                   \
  X(SIGN_NAN_TO_ZERO) X(RECIPROCAL) X(AFTER_ROUND) X(AFTER_ELU) X(BEFORE_LOGISTIC)           \
  X(AFTER_LOGISTIC) X(BEFORE_GELU) X(AFTER_GELU) X(BEFORE_GELU_TANH) X(AFTER_GELU_TANH)
// clang-format on
#define LOOP(NAME)                                                                            \
  static void loop_##NAME(const void *parameters, const block_arrays *arrays, size_t count) { \
    const isb_formula_constants constants = *(const isb_formula_constants *)parameters;       \
    const float *x = arrays->inputs[0].data, *t = arrays->inputs[1].data;                     \
    float *y = arrays->output;                                                                \
    ISB_NO_UNROLL for (size_t i = 0; i < count; i += VLANES) {                                \
      const vf32 result =                                                                     \
          evaluate(ISB_FORMULA_##NAME, &constants, vf32_load(x + i), vf32_load(t + i));       \
      vf32_store(y + i, vf32_canonical(result));                                              \
    }                                                                                         \
  }
EACH_FORMULA(LOOP)

static void apply_formula(isb_formula formula, const isb_formula_constants *constants,
                          const float *x, const float *t, float *y, size_t count) {
#define ROW(NAME) [ISB_FORMULA_##NAME] = loop_##NAME,
  static block_loop *const loops[] = {EACH_FORMULA(ROW)};
  run_blocks(loops[formula], VLANES, constants, &(block_arrays){y, 4, {{x, 4}, {t, 4}}}, count);
}

const isb_activation_kernels ISB_KERNEL_TABLE(activation) = {apply_formula};
