// The single-call float32 functions: validate, then run the backend's kernel on the context's
// threads.
#include "core/api/functions/functions.h"

#include "core/api/region.h"
#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/float_env.h"
#include "core/base/size.h"

typedef struct call_args {
  const char *name;
  const float *input;
  void *output;
  size_t count, output_size;
  isobit_function function;
  isobit_mode mode;
  float min, max;
  isobit_context context;
} call_args;

// Checks the arrays and resolves the context.
static isobit_status validate_call(call_args *c, const isobit_context *context,
                                   isobit_error *error) {
  ISB_TRY(isb_context_resolve(context, &c->context, error));
  const isb_region input = {c->input, 1, size_mul(c->count, sizeof(float)), 0};
  const isb_region output = {c->output, 1, size_mul(c->count, c->output_size), 0};
  return isb_check_arrays(c->name, &input, &output, error);
}

static isobit_status run_task(call_args *c, isb_range_task task) {
  isb_parallel_for(&c->context, c->count, isb_function_grain(c->function), task, c);
  return ISOBIT_OK;
}

static void unary_task(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const call_args *c = argument;
  isb_math_kernels_for(c->context.backend)
      ->unary(c->function, c->mode, c->input + begin, (float *)c->output + begin, end - begin);
}

static void clamp_task(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const call_args *c = argument;
  isb_math_kernels_for(c->context.backend)
      ->clamp(c->input + begin, (float *)c->output + begin, end - begin, c->min, c->max);
}

static void is_finite_task(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const call_args *c = argument;
  isb_math_kernels_for(c->context.backend)
      ->is_finite(c->input + begin, (uint8_t *)c->output + begin, end - begin);
}

isobit_status isb_check_domain(isobit_backend backend, isobit_function function, const float *x,
                               size_t count, size_t first_index, isobit_error *error) {
  isobit_status status = ISOBIT_OK;
  const isb_float_env saved_env = isb_float_env_enter();
  const size_t bad_index = isb_math_kernels_for(backend)->find_domain_error(function, x, count);
  if (bad_index < count) {
    status =
        isb_fail(error, ISOBIT_ERROR_DOMAIN,
                 "%s: the input at index %zu is %g, which is outside the function's "
                 "domain; correct it, or drop `strict` to get NaN or infinity",
                 isobit_function_name(function), first_index + bad_index, (double)x[bad_index]);
  }
  isb_float_env_leave(saved_env);
  return status;
}

// Whether a small call is valid and has default-like options, so that it can skip the full
// validation, whose copies of the options and context would take longer than the work.
static bool is_fast_path_call(isobit_function function, const float *input, const float *output,
                              size_t count, const isobit_unary_options *options) {
  enum { MAX_COUNT = 16384 };
  const uintptr_t from = (uintptr_t)input, to = (uintptr_t)output;
  const uintptr_t distance = from < to ? to - from : from - to;
  if (count - 1 >= MAX_COUNT || !input || !output) return false;
  if (distance != 0 && distance < count * sizeof *input) return false;
  if (options && (options->size != sizeof *options || options->strict)) return false;
  return isb_check_function(function, options ? options->mode : ISOBIT_MODE_EXACT, NULL) ==
         ISOBIT_OK;
}

isobit_status isobit_unary(const isobit_context *context, isobit_function function,
                           const float *input, float *output, size_t count,
                           const isobit_unary_options *options, isobit_error *error) {
  if (!context && is_fast_path_call(function, input, output, count, options)) {
    const isb_float_env saved_env = isb_float_env_enter();
    isb_math_kernels_for(isobit_backend_best())
        ->unary(function, options ? options->mode : ISOBIT_MODE_EXACT, input, output, count);
    isb_float_env_leave(saved_env);
    return ISOBIT_OK;
  }
  isobit_unary_options resolved_options = {0};
  ISB_TRY(isb_read_options(options, &resolved_options, sizeof resolved_options,
                           "isobit_unary_options", error));
  ISB_TRY(isb_check_function(function, resolved_options.mode, error));
  call_args c = {
      isobit_function_name(function), input, output, count, sizeof *output, .function = function,
      .mode = resolved_options.mode};
  ISB_TRY(validate_call(&c, context, error));
  if (resolved_options.strict) {
    ISB_TRY(isb_check_domain(c.context.backend, function, input, count, 0, error));
  }
  return run_task(&c, unary_task);
}

// Not inlined, so that it runs in the default float environment: flush-to-zero and traps affect
// comparisons too.
static ISB_NOINLINE isobit_status check_bounds(const call_args *c, isobit_error *error) {
  if (c->min != c->min || c->max != c->max) {
    return isb_fail(error, ISOBIT_ERROR_NAN_BOUND, "clamp: %s is NaN; use an infinity for no bound",
                    c->min != c->min ? "min" : "max");
  }
  if (c->min > c->max) {
    return isb_fail(error, ISOBIT_ERROR_BOUNDS, "clamp: min %g is above max %g", (double)c->min,
                    (double)c->max);
  }
  return ISOBIT_OK;
}

isobit_status isobit_clamp(const isobit_context *context, const float *input, float *output,
                           size_t count, float min, float max, isobit_error *error) {
  call_args c = {"clamp", input, output, count, sizeof *output, .min = min, .max = max};
  const isb_float_env saved_env = isb_float_env_enter();
  const isobit_status bounds = check_bounds(&c, error);
  isb_float_env_leave(saved_env);
  ISB_TRY(bounds);
  ISB_TRY(validate_call(&c, context, error));
  return run_task(&c, clamp_task);
}

isobit_status isobit_is_finite(const isobit_context *context, const float *input, uint8_t *output,
                               size_t count, isobit_error *error) {
  call_args c = {"is_finite", input, output, count, .output_size = sizeof *output};
  ISB_TRY(validate_call(&c, context, error));
  return run_task(&c, is_finite_task);
}
