// Applies a function to an array: a branch-free pass over each chunk, then a fallback for the lanes
// that the pass left unresolved. A lane's result depends only on its own input.
//
// Passes are small functions, called often, with no calls inside. That is what V8 needs to move
// them to its optimising compiler and to keep their constants in registers.
#ifndef ISB_CORE_KERNELS_MATH_EVALUATE_H_
#define ISB_CORE_KERNELS_MATH_EVALUATE_H_

#include "core/base/size.h"
#include "core/kernels/math/kernel.h"
#include "isobit/functions.h"

// f32 kernels interleave WAYS vectors to hide instruction latency. An f64 vector already takes two
// registers, so most f64 kernels process one at a time.
enum { WAYS = VLANES > 1 ? 2 : 1, STEP = WAYS * VLANES, CHUNK = 512 };

// State for the fallback. The inputs are saved because an in-place pass overwrites them.
typedef struct chunk_state {
  _Alignas(64) float x[CHUNK];
  int32_t resolved[CHUNK];
} chunk_state;

// Processes `count` values, a positive multiple of STEP up to CHUNK. True if all are resolved.
typedef bool chunk_pass(const float *x, float *y, size_t count, chunk_state *state);

typedef struct function_impl {
  chunk_pass *passes[2];  // By isobit_mode.
  dd (*precise)(dd x);
  const function_limits *limits;
} function_impl;

ISB_INLINE vmask all_lanes(void) { return vi32_eq(vi32_zero(), vi32_zero()); }

// The body of a pass, `ways` vectors at a time. V8 hoists constants only out of a loop that is
// certain to run.
ISB_INLINE bool run_kernel_on_chunk(lane_result (*kernel)(vf32), size_t ways, const float *x,
                                    float *y, size_t count, chunk_state *state) {
  vi32 resolved = vi32_zero();  // Negated count. An AND of masks would compile to a slower select.
  const float *const end = x + count;
  float *saved = state->x;
  int32_t *masks = state->resolved;
  do {
    lane_result results[WAYS];
    ISB_UNROLL
    for (size_t k = 0; k < ways; k++) {
      const vf32 input = vf32_load(x + k * VLANES);
      vf32_store(saved + k * VLANES, input);
      results[k] = kernel(input);
    }
    ISB_UNROLL
    for (size_t k = 0; k < ways; k++) {
      const vi32 mask = vi32_from_mask(results[k].resolved);
      vi32_store(masks + k * VLANES, mask);
      vf32_store(y + k * VLANES, results[k].value);
      resolved = vi32_add(resolved, mask);
    }
    x += ways * VLANES, y += ways * VLANES, saved += ways * VLANES, masks += ways * VLANES;
  } while (x != end);
  return !vmask_any(vi32_gt(resolved, vi32_splat(-(int32_t)(count / VLANES))));
}

ISB_INLINE bool map_chunk(vf32 (*kernel)(vf32), const float *x, float *y, size_t count) {
  const float *const end = x + count;
  do {
    ISB_UNROLL
    for (size_t k = 0; k < STEP; k += VLANES) vf32_store(y + k, kernel(vf32_load(x + k)));
    x += STEP, y += STEP;
  } while (x != end);
  return true;
}

ISB_INLINE vmask get_unresolved(const chunk_state *state, size_t i) {
  return vi32_eq(vi32_load(state->resolved + i), vi32_zero());
}

ISB_INLINE bool any_unresolved_in_step(const chunk_state *state, size_t i) {
  return vmask_any(vmask_or(get_unresolved(state, i), get_unresolved(state, i + STEP - VLANES)));
}

// Resolves NaNs and inputs at or beyond the function's limits. True if no lane remains unresolved.
static ISB_NOINLINE bool resolve_limits(const function_limits *e, float *y, size_t count,
                                        chunk_state *state) {
  const vf32 low = f32(e->low), high = f32(e->high);
  const vf32 at_low = f32(e->at_low), at_high = f32(e->at_high);
  const vf32 domain_min = e->beyond == SATURATES ? f32(-INF) : low;
  const vf32 domain_max = e->beyond == SATURATES ? f32(INF) : high;
  vmask any_remaining = vmask_not(all_lanes());
  size_t i = 0;
  do {
    const vf32 x = vf32_load(state->x + i);
    const vmask pending = get_unresolved(state, i), above_low = vf32_gt(x, low);
    const vmask defined = vmask_and(vf32_ge(x, domain_min), vf32_le(x, domain_max));
    const vf32 limit_value =
        vf32_select(defined, vf32_select(above_low, at_high, at_low), f32(NOT_A_NUMBER));
    const vmask remaining = vmask_and(pending, vmask_and(above_low, vf32_lt(x, high)));
    vf32_store(y + i, vf32_select(pending, limit_value, vf32_load(y + i)));
    vi32_store(state->resolved + i, vi32_from_mask(vmask_not(remaining)));
    any_remaining = vmask_or(any_remaining, remaining);
    i += VLANES;
  } while (i != count);
  return !vmask_any(any_remaining);
}

static ISB_NOINLINE void evaluate_exact(const function_impl *r, const float *x, float *y,
                                        size_t count) {
  chunk_state state;
  if (r->passes[ISOBIT_MODE_EXACT](x, y, count, &state)) return;
  if (resolve_limits(r->limits, y, count, &state)) return;
  for (size_t i = 0; i < count; i++) {
    if (!state.resolved[i]) y[i] = isb_dd_to_float(r->precise(dd_from_double(state.x[i])));
  }
}

static ISB_NOINLINE void evaluate_fast(const function_impl *r, const float *x, float *y,
                                       size_t count) {
  chunk_state state;
  if (r->passes[ISOBIT_MODE_FAST](x, y, count, &state)) return;
  if (resolve_limits(r->limits, y, count, &state)) return;
  // Recompute each run of STEP-sized groups that has unresolved lanes with the exact kernel.
  for (size_t i = 0; i < count; i += STEP) {
    size_t end = i;
    while (end < count && any_unresolved_in_step(&state, end)) end += STEP;
    if (end > i) evaluate_exact(r, state.x + i, state.x + i, end - i);
    for (; i < end; i += VLANES) {
      vf32_store(y + i,
                 vf32_select(get_unresolved(&state, i), vf32_load(state.x + i), vf32_load(y + i)));
    }
  }
}

static void evaluate(const function_impl *r, isobit_mode mode, const float *x, float *y,
                     size_t count) {
  void (*const chunk)(const function_impl *, const float *, float *, size_t) =
      mode == ISOBIT_MODE_FAST ? evaluate_fast : evaluate_exact;
  const size_t tail = count % STEP, aligned_count = count - tail;
  for (size_t i = 0; i < aligned_count; i += CHUNK)
    chunk(r, x + i, y + i, size_min(CHUNK, aligned_count - i));
  if (tail == 0) return;
  // Padding lanes repeat an input, so that they trigger no additional fallback.
  float lanes[STEP];
  for (size_t i = 0; i < STEP; i++) lanes[i] = x[aligned_count + (i < tail ? i : 0)];
  chunk(r, lanes, lanes, STEP);
  __builtin_memcpy(y + aligned_count, lanes, tail * sizeof *y);
}

#endif  // ISB_CORE_KERNELS_MATH_EVALUATE_H_
