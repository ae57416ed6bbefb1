// Sums and pooling of int8 and uint8 tensors.
#include "core/base/context.h"
#include "core/compute/fixed/fixed.h"
#include "core/kernels/window/kernels.h"

// The minimum number of outputs per thread, when each reads `cost` input values.
static size_t compute_grain(size_t cost) { return size_div_up(1 << 15, size_max(cost, 1)); }

typedef struct sum_job {
  _Alignas(ISB_ALIGNMENT) int32_t header[BLOCK_ROWS * BLOCK_MAX_CHANNELS];
  const isb_window_kernels *kernels;
  isb_patch first;
  int8_t *result;
} sum_job;

static void sum_range(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const sum_job *job = argument;
  isb_patch patch = job->first;
  for (size_t i = begin; i < end; i++) {
    patch.data = job->first.data + i * patch.row_stride;
    job->kernels->sum(&patch, job->header, job->result + i * patch.channels);
  }
}

void isb_fixed_sum(const isobit_context *context, isobit_dtype dtype, int32_t zero_point,
                   const isb_fixed_output *output, const void *input, void *result, size_t outer,
                   size_t reduced, size_t inner) {
  const isb_output_quantization quantization =
      make_output_quantization(output->dtype, output->zero_point, output->min, output->max);
  const isb_fixed_kernels *fixed = isb_fixed_kernels_for(context->backend);
  sum_job job = {.kernels = isb_window_kernels_for(context->backend),
                 .first = {input, dtype == ISOBIT_UINT8, inner, reduced, 1, reduced * inner},
                 .result = result};
  const isb_channel channel = {.bias = (int32_t)(0 - (uint32_t)zero_point * (uint32_t)reduced),
                               .multiplier = output->multiplier};
  isb_pack_header(job.header, fixed->lanes, RESCALE_WIDE, &channel, 1, &quantization);
  isb_parallel_for(context, outer, compute_grain(reduced * inner), sum_range, &job);
  isb_finish_quantized(fixed, &quantization, result, outer * inner);
}

typedef struct pool_job {
  const isb_window_kernels *kernels;
  const isb_fixed_kernels *fixed;
  const isb_pool_spec *spec;
  const uint8_t *input;
  int8_t *result;
} pool_job;

static void pool_rows(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const pool_job *job = argument;
  const isb_pool_spec *spec = job->spec;
  const isb_window_axis *y = &spec->window.y;
  const isb_window_axis *x = &spec->window.x;
  const isb_output_quantization quantization =
      make_output_quantization(spec->dtype, 0, spec->min, spec->max);
  isb_patch patch = {.is_unsigned = quantization.is_unsigned,
                     .channels = spec->channels,
                     .row_stride = x->input * spec->channels};
  for (size_t row = begin; row < end; row++) {
    size_t top;
    patch.rows = window_clip_taps(y, row % y->output, &top);
    const uint8_t *line = job->input + (row / y->output * y->input + top) * patch.row_stride;
    int8_t *result = job->result + row * x->output * spec->channels;
    for (size_t column = 0; column < x->output; column++) {
      size_t left;
      patch.columns = window_clip_taps(x, column, &left);
      patch.data = line + left * spec->channels;
      (spec->average ? job->kernels->average : job->kernels->maximum)(
          &patch, result + column * spec->channels);
    }
    isb_finish_quantized(job->fixed, &quantization, result, x->output * spec->channels);
  }
}

void isb_fixed_pool(const isobit_context *context, const isb_pool_spec *spec, const void *input,
                    void *result) {
  const isb_window *window = &spec->window;
  pool_job job = {isb_window_kernels_for(context->backend), isb_fixed_kernels_for(context->backend),
                  spec, input, result};
  const size_t cost =
      size_mul(window->x.output * spec->channels, size_mul(window->y.taps, window->x.taps));
  isb_parallel_for(context, window->batch * window->y.output, compute_grain(cost), pool_rows, &job);
}
