// One backend's table of float32 functions.
#include "core/kernels/math/kernels.h"

#include "core/kernels/math/erf.h"
#include "core/kernels/math/evaluate.h"
#include "core/kernels/math/exp.h"
#include "core/kernels/math/function_list.h"
#include "core/kernels/math/gelu.h"
#include "core/kernels/math/hardswish.h"
#include "core/kernels/math/hyperbolic.h"
#include "core/kernels/math/inverse_hyperbolic.h"
#include "core/kernels/math/inverse_trigonometric.h"
#include "core/kernels/math/log.h"
#include "core/kernels/math/plain.h"
#include "core/kernels/math/rsqrt.h"
#include "core/kernels/math/sigmoid.h"
#include "core/kernels/math/softplus.h"
#include "core/kernels/math/trigonometric.h"

#define PLAIN_PASS(name, NAME)                                                          \
  static bool name##_pass(const float *x, float *y, size_t count, chunk_state *state) { \
    (void)state;                                                                        \
    return map_chunk(name##_plain, x, y, count);                                        \
  }
#define PASS(kernel, ways)                                                                \
  static bool kernel##_pass(const float *x, float *y, size_t count, chunk_state *state) { \
    return run_kernel_on_chunk(kernel, ways, x, y, count, state);                         \
  }
// These common exact kernels are short enough for two vectors to fit in the registers.
#define FITS_TWO_WAYS(function)                                                  \
  ((function) == ISOBIT_FUNCTION_EXP || (function) == ISOBIT_FUNCTION_SIGMOID || \
   (function) == ISOBIT_FUNCTION_SILU || (function) == ISOBIT_FUNCTION_TANH)
#define MODAL_PASSES(name, NAME) \
  PASS(name##_exact, FITS_TWO_WAYS(ISOBIT_FUNCTION_##NAME) ? WAYS : 1) PASS(name##_fast, WAYS)
ISB_EACH_FUNCTION(PLAIN_PASS, MODAL_PASSES)

#define PLAIN_ENTRY(name, NAME) [ISOBIT_FUNCTION_##NAME] = {{name##_pass, name##_pass}, NULL, NULL},
#define MODAL_ENTRY(name, NAME) \
  [ISOBIT_FUNCTION_##           \
      NAME] = {{name##_exact_pass, name##_fast_pass}, name##_precise, &name##_limits},
static const function_impl implementations[] = {ISB_EACH_FUNCTION(PLAIN_ENTRY, MODAL_ENTRY)};

static void unary(isobit_function function, isobit_mode mode, const float *x, float *y,
                  size_t count) {
  evaluate(&implementations[function], mode, x, y, count);
}

ISB_INLINE vmask finite_lanes(vf32 x) { return vf32_lt(vf32_abs(x), f32(INF)); }

// The interval [low, high] without `poles`. An unused pole is NaN.
typedef struct domain {
  float low, high, poles[2];
} domain;

ISB_INLINE bool any_outside_domain(domain d, vf32 x) {
  const vmask beyond = vmask_or(vf32_lt(x, f32(d.low)), vf32_gt(x, f32(d.high)));
  const vmask pole = vmask_or(vf32_eq(x, f32(d.poles[0])), vf32_eq(x, f32(d.poles[1])));
  return vmask_any(vmask_and(finite_lanes(x), vmask_or(beyond, pole)));
}

static size_t find_outside_domain(domain d, const float *x, size_t count) {
  size_t i = 0;
  while (i + VLANES <= count && !any_outside_domain(d, vf32_load(x + i))) i += VLANES;
  while (i < count && !any_outside_domain(d, f32(x[i]))) i++;
  return i;
}

static size_t find_domain_error(isobit_function function, const float *x, size_t count) {
  const function_limits *e = implementations[function].limits;
  domain d = {-INF, INF, {NOT_A_NUMBER, NOT_A_NUMBER}};
  if (function == ISOBIT_FUNCTION_SQRT) {
    d.low = 0;
  } else if (function == ISOBIT_FUNCTION_RECIPROCAL) {
    d.poles[0] = 0;
  } else if (e && e->beyond == UNDEFINED) {
    d.low = e->low;
    d.high = e->high;
    if (__builtin_isinf(e->at_low)) d.poles[0] = e->low;
    if (__builtin_isinf(e->at_high)) d.poles[1] = e->high;
  } else {
    return count;
  }
  return find_outside_domain(d, x, count);
}

static void clamp(const float *x, float *y, size_t count, float min, float max) {
  const vf32 low = f32(min), high = f32(max);
  const size_t tail = count % VLANES, aligned_count = count - tail;
  for (size_t i = 0; i < aligned_count; i += VLANES)
    vf32_store(y + i, vf32_clamp(vf32_load(x + i), low, high));
  if (tail == 0) return;
  vf32_store_partial(y + aligned_count,
                     vf32_clamp(vf32_load_partial(x + aligned_count, tail), low, high), tail);
}

ISB_INLINE void store_finite(uint8_t *y, vf32 x) {
  vi32_store_bytes(y, vi32_shift_right_unsigned(vi32_from_mask(finite_lanes(x)), 31));
}

static void is_finite(const float *x, uint8_t *y, size_t count) {
  const size_t tail = count % VLANES, aligned_count = count - tail;
  for (size_t i = 0; i < aligned_count; i += VLANES) store_finite(y + i, vf32_load(x + i));
  if (tail == 0) return;
  uint8_t bytes[VLANES];
  store_finite(bytes, vf32_load_partial(x + aligned_count, tail));
  __builtin_memcpy(y + aligned_count, bytes, tail);
}

const isb_math_kernels ISB_KERNEL_TABLE(math) = {unary, find_domain_error, clamp, is_finite};
