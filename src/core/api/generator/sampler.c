// Weights are integers, so their sums are exact in any order. Only top-k and top-p need a sort.
#include "core/api/generator/sampler.h"

#include <float.h>

#include "core/base/error.h"
#include "core/base/float_env.h"
#include "core/base/size.h"
#include "core/compute/rank.h"
#include "core/kernels/math/kernels.h"

enum { MIN_SORTED_COUNT = 64, SORTED_COUNT_GROWTH = 8 };

#define MINUS_INFINITY (-__builtin_inff())

typedef struct candidates {
  size_t count;
  size_t *order;  // Token ids by descending logit, as far as they have been sorted.
  float *logits, *exponentials;
} candidates;

static ISB_NOINLINE isobit_status check_options(const isobit_sampling_options *options,
                                                isobit_error *error) {
  if (!(options->temperature >= 0 && options->temperature <= FLT_MAX)) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "temperature is %g, but must be finite and not negative",
                    (double)options->temperature);
  }
  if (options->top_p >= 0 && options->top_p <= 1) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "top-p is %g, but must be from 0 to 1",
                  (double)options->top_p);
}

isobit_status isb_read_sampling_options(const isobit_sampling_options *requested,
                                        isobit_sampling_options *options, isobit_error *error) {
  ISB_TRY(isb_read_options(requested, options, sizeof *options, "isobit_sampling_options", error));
  const isb_float_env caller_env = isb_float_env_enter();
  const isobit_status status = check_options(options, error);
  isb_float_env_leave(caller_env);
  return status;
}

// Output number seed * 2^32 + index of SplitMix64 from state 0, as a double in [0, 1).
static double compute_uniform(uint32_t seed, size_t index) {
  uint64_t x = (((uint64_t)seed << 32) + index + 1) * UINT64_C(0x9E3779B97F4A7C15);
  x = (x ^ x >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  x = (x ^ x >> 27) * UINT64_C(0x94D049BB133111EB);
  return (double)((x ^ x >> 31) >> 11) * 0x1p-53;
}

static uint64_t get_weight(const candidates *all, size_t token) {
  return (uint64_t)(int64_t)(all->exponentials[token] * 0x1p32f);
}

static uint64_t sum_weights(const candidates *all) {
  uint64_t sum = 0;
  for (size_t token = 0; token < all->count; token++) sum += get_weight(all, token);
  return sum;
}

// Zeroes the weights of all tokens that sort after `last`.
static void discard_after(const candidates *all, size_t last) {
  const float threshold = all->logits[last];
  for (size_t token = 0; token < all->count; token++) {
    if (all->logits[token] < threshold || (all->logits[token] == threshold && token > last))
      all->exponentials[token] = 0;
  }
}

static void apply_top_k(const candidates *all, size_t top_k) {
  isb_top_k(ISOBIT_FLOAT32, all->logits, all->count, all->order, top_k);
  discard_after(all, all->order[top_k - 1]);
}

// The prefix is usually short, so longer ones are sorted only on demand. The loop ends because
// `target` is at most the sum of all weights.
static void apply_top_p(const candidates *all, float top_p) {
  const double target = (double)top_p * (double)sum_weights(all);
  uint64_t sum = 0;
  for (size_t i = 0, sorted_count = 0;; i++) {
    if (i == sorted_count) {
      sorted_count =
          size_min(size_max(size_mul(i, SORTED_COUNT_GROWTH), MIN_SORTED_COUNT), all->count);
      isb_top_k(ISOBIT_FLOAT32, all->logits, all->count, all->order, sorted_count);
    }
    sum += get_weight(all, all->order[i]);
    if ((double)sum < target) continue;
    discard_after(all, all->order[i]);
    return;
  }
}

// The largest logit has the weight 2^32, and the rounded product of a positive sum and a `uniform`
// below 1 is below that sum. So some token is selected.
static size_t draw_token(const candidates *all, double uniform) {
  const double target = uniform * (double)sum_weights(all);
  size_t token = 0;
  for (uint64_t sum = get_weight(all, 0); (double)sum <= target;) sum += get_weight(all, ++token);
  return token;
}

static ISB_NOINLINE isobit_status sample_token(isb_budget *budget, isb_buffer *scratch,
                                               const float *logits, size_t count,
                                               const isobit_sampling_options *options, size_t index,
                                               int32_t *token) {
  float max = MINUS_INFINITY;
  size_t max_token = count;
  for (size_t i = 0; i < count; i++) {
    if (logits[i] > max) max = logits[max_token = i];
  }
  if (max_token == count) {
    return isb_fail(budget->error, ISOBIT_ERROR_DATA,
                    "cannot sample token %zu: all %zu logits are NaN or -infinity", index, count);
  }
  if (options->temperature == 0) {
    *token = (int32_t)max_token;
    return ISOBIT_OK;
  }
  ISB_TRY(
      isb_buffer_grow(budget, scratch, size_mul(count, sizeof(size_t) + 2 * sizeof(float)), false));
  float *floats = (void *)(scratch->data + count * sizeof(size_t));
  const candidates all = {count, (void *)scratch->data, floats, floats + count};
  for (size_t i = 0; i < count; i++) {
    // Adding +0 makes the two zeros sort as equal.
    const float logit = all.logits[i] = logits[i] == logits[i] ? logits[i] + 0.0f : MINUS_INFINITY;
    all.exponentials[i] = logit == max ? 0 : (logit - max) / options->temperature;
  }
  isb_math_kernels_for(budget->context->backend)
      ->unary(ISOBIT_FUNCTION_EXP, ISOBIT_MODE_EXACT, all.exponentials, all.exponentials, count);
  if (options->top_k > 0 && options->top_k < count) apply_top_k(&all, options->top_k);
  if (options->top_p > 0 && options->top_p < 1) apply_top_p(&all, options->top_p);
  *token = (int32_t)draw_token(&all, compute_uniform(options->seed, index));
  return ISOBIT_OK;
}

isobit_status isb_sample_token(isb_budget *budget, isb_buffer *scratch, const float *logits,
                               size_t count, const isobit_sampling_options *options, size_t index,
                               int32_t *token) {
  const isb_float_env caller_env = isb_float_env_enter();
  const isobit_status status = sample_token(budget, scratch, logits, count, options, index, token);
  isb_float_env_leave(caller_env);
  return status;
}
