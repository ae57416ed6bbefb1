// A polyphase resampler with a Kaiser-windowed sinc filter. docs/audio.md defines the arithmetic.
#include <string.h>

#include "core/api/region.h"
#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/float_env.h"
#include "core/base/size.h"
#include "core/compute/signal/fft.h"
#include "core/kernels/reduce/kernels.h"
#include "isobit/audio.h"

// HALF_WIDTH and MAX_PHASES are per sample of the lower rate. With KAISER_BETA, they give about
// 90 dB of attenuation, and a transition band from 0.85 to 1 times the lower Nyquist frequency.
enum { HALF_WIDTH = 40, MAX_PHASES = 512, KAISER_BETA = 9, MAX_DOWNSAMPLING = 1 << 16 };
static const double CUTOFF = 0.4625;  // In cycles per sample of the lower rate.

enum { TAPS_PER_TASK = 1 << 18 };
static const char name[] = "resample";

struct isobit_resampler {
  isobit_context context;
  uint32_t input_rate, output_rate;  // Divided by their greatest common divisor.
  size_t radius, phase_count;
  // [phase_count + 1][2 * radius]. Row p is for an output p / phase_count after an input sample.
  float *filters;
  float *edge_buffers;  // [threads][2 * radius]: zero-padded input near the signal's ends.
};

typedef struct resample_job {
  const isobit_resampler *resampler;
  const float *input;
  size_t input_start, input_count;
  float *output;
  size_t output_start;
} resample_job;

// The modified Bessel function I0(2 sqrt(q)), to 1e-13 for q <= (KAISER_BETA / 2)^2.
static double compute_bessel_i0(double q) {
  double sum = 1;
  for (int k = 20; k > 0; k--) sum = 1 + q / (k * k) * sum;
  return sum;
}

static ISB_NOINLINE void fill_filters(const isobit_resampler *resampler, uint32_t lower_rate) {
  const double scale = (double)lower_rate / resampler->input_rate,
               peak_argument = KAISER_BETA * KAISER_BETA / 4.0,
               gain = scale / compute_bessel_i0(peak_argument);
  float *tap = resampler->filters;
  for (size_t phase = 0; phase <= resampler->phase_count; phase++) {
    const double centre =
        (double)(resampler->radius - 1) + (double)phase / (double)resampler->phase_count;
    for (size_t i = 0; i < 2 * resampler->radius; i++, tap++) {
      const double t = __builtin_fabs((double)i - centre) * scale, u = t / HALF_WIDTH;
      if (u >= 1) continue;
      const double sinc =
          t > 0 ? isb_compute_phasor(CUTOFF * t).sine / (0x1.921fb54442d18p1 * t) : 2 * CUTOFF;
      *tap = (float)(gain * sinc * compute_bessel_i0(peak_argument * (1 - u * u)));
    }
  }
}

// Returns the 2 * radius input samples after index `base - radius`.
static const float *get_input_window(const resample_job *job, size_t worker, uint64_t base) {
  const size_t tap_count = 2 * job->resampler->radius;
  const uint64_t start = base + 1 - job->resampler->radius - job->input_start;  // May wrap below 0.
  if (start < job->input_count && job->input_count - start >= tap_count) return job->input + start;
  float *window = job->resampler->edge_buffers + worker * tap_count;
  for (size_t i = 0; i < tap_count; i++)
    window[i] = start + i < job->input_count ? job->input[start + i] : 0;
  return window;
}

static void resample_range(void *argument, size_t worker, size_t begin, size_t end) {
  const resample_job *job = argument;
  const isobit_resampler *resampler = job->resampler;
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(resampler->context.backend);
  const uint64_t input_rate = resampler->input_rate, output_rate = resampler->output_rate;
  const size_t tap_count = 2 * resampler->radius;
  for (size_t i = begin; i < end; i++) {
    const uint64_t index = (uint64_t)job->output_start + i,
                   offset = index % output_rate * input_rate,
                   phase = offset % output_rate * resampler->phase_count;
    const float *window =
        get_input_window(job, worker, index / output_rate * input_rate + offset / output_rate);
    if (input_rate == output_rate) {
      memcpy(&job->output[i], window, sizeof(float));
      continue;
    }
    const float *filter = resampler->filters + phase / output_rate * tap_count;
    float y = kernels->dot(window, filter, tap_count);
    if (phase % output_rate) {
      const float fraction = (float)((double)(phase % output_rate) / (double)output_rate);
      y += fraction * (kernels->dot(window, filter + tap_count, tap_count) - y);
    }
    job->output[i] = canonical(y);
  }
}

size_t isobit_get_resampled_length(size_t input_count, uint32_t input_rate, uint32_t output_rate) {
  if (input_rate == 0) return SIZE_MAX;
  const uint64_t remainder = (uint64_t)(input_count % input_rate) * output_rate;
  return size_add(size_mul(input_count / input_rate, output_rate),
                  (size_t)((remainder + input_rate - 1) / input_rate));
}

isobit_status isobit_resampler_create(const isobit_context *context, uint32_t input_rate,
                                      uint32_t output_rate, isobit_resampler **resampler,
                                      isobit_error *error) {
  isobit_resampler plan;
  ISB_TRY(isb_context_resolve(context, &plan.context, error));
  ISB_TRY(isb_require(name, "`resampler`", resampler, error));
  if (input_rate - 1 >= INT32_MAX || output_rate - 1 >= INT32_MAX) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s: input_rate (%u) and output_rate (%u) must be from 1 to %d", name,
                    input_rate, output_rate, INT32_MAX);
  }
  if (input_rate > (uint64_t)output_rate * MAX_DOWNSAMPLING) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT,
                    "%s: input_rate (%u) must be at most %d times output_rate (%u)", name,
                    input_rate, MAX_DOWNSAMPLING, output_rate);
  }
  uint32_t divisor = input_rate;
  for (uint32_t other = output_rate; other;) {
    const uint32_t remainder = divisor % other;
    divisor = other;
    other = remainder;
  }
  plan.input_rate = input_rate / divisor;
  plan.output_rate = output_rate / divisor;
  const uint32_t lower_rate = (uint32_t)size_min(plan.input_rate, plan.output_rate);
  plan.radius = input_rate == output_rate
                    ? 1
                    : isobit_get_resampled_length(HALF_WIDTH, lower_rate, plan.input_rate);
  plan.phase_count = size_min(plan.output_rate,
                              isobit_get_resampled_length(MAX_PHASES, plan.input_rate, lower_rate));
  const size_t row_count = plan.phase_count + 1 + plan.context.parallel.threads,
               header_size = size_round_up(sizeof plan, ISB_ALIGNMENT);
  isobit_resampler *created = isb_allocate(
      &plan.context, size_add(header_size, size_mul(row_count, 2 * plan.radius * sizeof(float))),
      error);
  if (!created) return ISOBIT_ERROR_MEMORY;
  plan.filters = (float *)(void *)((char *)created + header_size);
  plan.edge_buffers = plan.filters + (plan.phase_count + 1) * 2 * plan.radius;
  *created = plan;
  const isb_float_env saved = isb_float_env_enter();
  fill_filters(created, lower_rate);
  isb_float_env_leave(saved);
  *resampler = created;
  return ISOBIT_OK;
}

void isobit_resampler_destroy(isobit_resampler *resampler) {
  if (!resampler) return;
  const isobit_context context = resampler->context;
  isb_release(&context, resampler);
}

size_t isobit_resampler_get_radius(const isobit_resampler *resampler) { return resampler->radius; }

isobit_status isobit_resampler_run(isobit_resampler *resampler, const float *input,
                                   size_t input_start, size_t input_count, float *output,
                                   size_t output_start, size_t output_count, isobit_error *error) {
  ISB_TRY(isb_require(name, "`resampler`", resampler, error));
  const isb_region source = {input, 1, size_mul(input_count, sizeof(float)), 0},
                   destination = {output, 1, size_mul(output_count, sizeof(float)), 0};
  ISB_TRY(isb_check_region(name, "`input`", &source, error));
  ISB_TRY(isb_check_region(name, "`output`", &destination, error));
  ISB_TRY(isb_check_no_overlap(name, "`input` and `output`", &source, &destination, error));
  resample_job job = {resampler, input, input_start, input_count, output, output_start};
  isb_parallel_for(&resampler->context, output_count, TAPS_PER_TASK / (2 * resampler->radius),
                   resample_range, &job);
  return ISOBIT_OK;
}

isobit_status isobit_resample(const isobit_context *context, const float *input, size_t input_count,
                              uint32_t input_rate, float *output, size_t output_count,
                              uint32_t output_rate, isobit_error *error) {
  isobit_resampler *resampler = NULL;
  ISB_TRY(isobit_resampler_create(context, input_rate, output_rate, &resampler, error));
  const size_t expected_count = isobit_get_resampled_length(input_count, input_rate, output_rate);
  const isobit_status status =
      output_count == expected_count
          ? isobit_resampler_run(resampler, input, 0, input_count, output, 0, output_count, error)
          : isb_fail(error, ISOBIT_ERROR_SHAPE, "%s: output_count is %zu, but must be %zu", name,
                     output_count, expected_count);
  isobit_resampler_destroy(resampler);
  return status;
}
