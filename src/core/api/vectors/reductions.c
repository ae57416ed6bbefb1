#include "core/api/region.h"
#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/float_env.h"
#include "core/compute/reduction.h"
#include "core/kernels/reduce/kernels.h"
#include "isobit/vectors.h"

typedef struct axis_call {
  const char *name;
  bool needs_nonempty_axis, keeps_axis;
  isobit_context context;
  isb_extents extents;
  const float *input;
} axis_call;

// Every output has elements of 4 bytes.
static isobit_status check_call(axis_call *call, const isobit_context *context,
                                const isobit_axis *axis, const void *output, isobit_error *error) {
  const isb_extents *extents = &call->extents;
  ISB_TRY(isb_context_resolve(context, &call->context, error));
  ISB_TRY(isb_read_axis(call->name, axis, &call->extents, error));
  if (call->needs_nonempty_axis && extents->channels == 0) {
    return isb_fail(error, ISOBIT_ERROR_SHAPE,
                    "%s: the reduced axis has size 0; it needs at least one value", call->name);
  }
  const size_t results =
      call->keeps_axis ? extents->count : size_mul(extents->outer, extents->inner);
  const isb_region from = {call->input, 1, size_mul(extents->count, sizeof(float)), 0};
  const isb_region to = {output, 1, size_mul(results, sizeof(float)), 0};
  ISB_TRY(isb_check_arrays(call->name, &from, &to, error));
  if (!call->input) call->input = output;  // It is empty, but C forbids even adding 0 to NULL.
  if (call->keeps_axis) return ISOBIT_OK;
  return isb_check_no_overlap(call->name, "the input and the output", &from, &to, error);
}

isobit_status isobit_reduce(const isobit_context *context, isobit_reduction reduction,
                            const isobit_axis *axis, const float *input, float *output,
                            isobit_error *error) {
  static const struct {
    const char *name;
    isb_axis_reduction *run;
  } reductions[] = {
      {"sum", isb_sum_axis}, {"mean", isb_mean_axis}, {"min", isb_min_axis}, {"max", isb_max_axis}};
  const size_t index = (size_t)reduction - ISOBIT_REDUCTION_SUM;
  if (index >= ISB_COUNT_OF(reductions))
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "reduction is %d; it must be an isobit_reduction from 1 to %zu", (int)reduction,
                    ISB_COUNT_OF(reductions));
  axis_call call = {.name = reductions[index].name,
                    .needs_nonempty_axis = reduction >= ISOBIT_REDUCTION_MIN,
                    .input = input};
  ISB_TRY(check_call(&call, context, axis, output, error));
  reductions[index].run(&call.context, call.input, call.extents.outer, call.extents.channels,
                        call.extents.inner, output);
  return ISOBIT_OK;
}

isobit_status isobit_arg_max(const isobit_context *context, const isobit_axis *axis,
                             const float *input, int32_t *indices, isobit_error *error) {
  axis_call call = {.name = "arg_max", .needs_nonempty_axis = true, .input = input};
  ISB_TRY(check_call(&call, context, axis, indices, error));
  if (call.extents.channels > INT32_MAX) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT, "%s: an axis of size %zu is too long for int32",
                    call.name, call.extents.channels);
  }
  isb_arg_max_axis(&call.context, call.input, call.extents.outer, call.extents.channels,
                   call.extents.inner, indices);
  return ISOBIT_OK;
}

isobit_status isobit_normalize(const isobit_context *context, const isobit_axis *axis,
                               const float *input, float *output, isobit_error *error) {
  axis_call call = {.name = "normalize", .keeps_axis = true, .input = input};
  ISB_TRY(check_call(&call, context, axis, output, error));
  if (call.extents.count == 0) return ISOBIT_OK;
  isb_normalize_axis(&call.context, input, call.extents.outer, call.extents.channels,
                     call.extents.inner, output);
  return ISOBIT_OK;
}

isobit_status isobit_accumulate(const isobit_context *context, const float *a, const float *b,
                                size_t count, float partial_sums[16], isobit_error *error) {
  isobit_context resolved;
  ISB_TRY(isb_context_resolve(context, &resolved, error));
  const size_t size = size_mul(count, sizeof *a);
  const isb_region inputs[] = {{a, 1, size, 0}, {b ? b : a, 1, size, 0}};
  ISB_TRY(isb_check_two_inputs(
      "accumulate", inputs, &(isb_region){partial_sums, 1, 16 * sizeof *partial_sums, 0}, error));
  const isb_float_env saved_env = isb_float_env_enter();
  isb_reduce_kernels_for(resolved.backend)->accumulate(a, b, count, partial_sums);
  isb_float_env_leave(saved_env);
  return ISOBIT_OK;
}
