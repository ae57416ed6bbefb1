// The log-mel spectrogram. Each SIMD lane computes one frame. docs/audio.md defines the arithmetic.
#include <string.h>

#include "core/api/audio/mel_options.h"
#include "core/api/region.h"
#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/float_env.h"
#include "core/base/size.h"
#include "core/compute/signal/fft.h"
#include "core/compute/signal/mel.h"
#include "core/kernels/math/kernels.h"
#include "core/kernels/reduce/kernels.h"

enum { FRAMES_PER_TASK = 64 };
static const char name[] = ISB_LOG_MEL_NAME;

typedef struct spectrogram {
  isobit_context context;
  isobit_mel_options options;
  const float *samples;
  size_t sample_count, frame_count;
  float *output;
  isb_fft fft;
  void *fft_tables;
  float *window;
  isb_mel_filter *filters;
  // Each worker has an FFT buffer, followed by band energies as [band_count][lane_count].
  char *worker_memory;
  size_t fft_buffer_size, worker_size;
} spectrogram;

// The padded signal's sample at any index.
static float get_padded_sample(const spectrogram *s, int64_t index) {
  const int64_t last = (int64_t)s->options.padded_length - 1;
  if (s->options.padding == ISOBIT_FRAME_PADDING_REFLECT && (index < 0 || index > last)) {
    index = last ? (index < 0 ? -index : index) % (2 * last) : 0;
    if (index > last) index = 2 * last - index;
  }
  return (uint64_t)index < s->sample_count ? s->samples[index] : 0;
}

static ISB_NOINLINE void load_frame(const spectrogram *s, size_t frame, float *lane,
                                    size_t stride) {
  const size_t length = s->options.frame_length, fft_length = s->options.fft_length;
  int64_t start = (int64_t)frame * (int64_t)s->options.hop_length;
  // As in PyTorch and librosa, the window is centred within the centred FFT frame.
  if (s->options.padding != ISOBIT_FRAME_PADDING_NONE)
    start -= (int64_t)(fft_length / 2 - (fft_length - length) / 2);
  if (start >= 0 && (uint64_t)start + length <= s->sample_count) {
    const float *samples = s->samples + start;
    for (size_t i = 0; i < length; i++) lane[i * stride] = samples[i];
  } else {
    for (size_t i = 0; i < length; i++) lane[i * stride] = get_padded_sample(s, start + (int64_t)i);
  }
}

// Writes the natural logarithms of up to lane_count frames.
static ISB_NOINLINE void compute_frames(const spectrogram *s, char *memory, size_t first_frame) {
  const isobit_mel_options *options = &s->options;
  const isb_signal_kernels *kernels = s->fft.kernels;
  const size_t lane_count = kernels->lane_count, band_count = options->band_count,
               count = size_min(lane_count, s->frame_count - first_frame);
  const isb_complex_planes input = isb_get_fft_input(&s->fft, lane_count, memory);
  memset(input.real, 0, options->fft_length * lane_count * sizeof(float));
  memset(input.imaginary, 0, options->fft_length * lane_count * sizeof(float));
  for (size_t i = 0; i < count; i++) load_frame(s, first_frame + i, input.real + i, lane_count);
  kernels->window_frames(
      &(isb_frame_parameters){s->window, options->frame_length, options->input_scale,
                              options->preemphasis, options->remove_dc},
      input.real);
  const isb_complex_planes spectra = isb_run_fft(&s->fft, s->fft_tables, lane_count, memory);
  kernels->compute_power(&spectra, options->fft_length / 2 + 1, options->power == 1);
  float *bands = (float *)(void *)(memory + s->fft_buffer_size);
  kernels->apply_filters(s->filters, band_count, spectra.real, options->log_offset,
                         options->log_floor, bands);
  isb_math_kernels_for(s->context.backend)
      ->unary(ISOBIT_FUNCTION_LOG, ISOBIT_MODE_EXACT, bands, bands, band_count * lane_count);
  const size_t frame_stride = options->frames_first ? band_count : 1,
               band_stride = options->frames_first ? 1 : s->frame_count;
  for (size_t band = 0; band < band_count; band++) {
    for (size_t i = 0; i < count; i++)
      s->output[band * band_stride + (first_frame + i) * frame_stride] =
          bands[band * lane_count + i];
  }
}

// An item is lane_count frames.
static void compute_range(void *argument, size_t worker, size_t begin, size_t end) {
  const spectrogram *s = argument;
  for (size_t i = begin; i < end; i++)
    compute_frames(s, s->worker_memory + worker * s->worker_size, i * s->fft.kernels->lane_count);
}

static ISB_NOINLINE void rescale_output(const spectrogram *s, size_t count) {
  const isobit_mel_options *options = &s->options;
  const float ln10 = 2.30258509F;
  const float divisor = options->log_scale == ISOBIT_LOG_SCALE_LN ? 1
                        : options->log_scale == ISOBIT_LOG_SCALE_LOG10
                            ? ln10
                            : ln10 * (float)options->power / 20;
  isb_log_rescaling rescaling = {divisor, -__builtin_inff(), options->output_offset,
                                 options->output_scale};
  if (options->dynamic_range > 0) {
    // A NaN maximum disables the clamp.
    const float max =
        isb_reduce_kernels_for(s->context.backend)->extreme(ISB_REDUCE_MAX, s->output, count);
    rescaling.min = max / divisor - options->dynamic_range;
  }
  s->fft.kernels->rescale_logs(&rescaling, s->output, count);
}

static isobit_status compute_spectrogram(spectrogram *s, size_t output_count, isobit_error *error) {
  const isobit_mel_options *options = &s->options;
  s->fft = isb_plan_fft(s->context.backend, options->fft_length);
  const size_t lane_count = s->fft.kernels->lane_count;
  s->fft_buffer_size = isb_get_fft_buffer_size(&s->fft, lane_count);
  s->worker_size = s->fft_buffer_size +
                   size_round_up(options->band_count * lane_count * sizeof(float), ISB_ALIGNMENT);
  const size_t workers_size = size_mul(s->worker_size, s->context.parallel.threads),
               table_size = isb_get_fft_table_size(&s->fft),
               filters_size = options->band_count * sizeof(isb_mel_filter),
               floats_size = (options->frame_length + options->fft_length + 2) * sizeof(float);
  s->worker_memory = isb_allocate(
      &s->context, size_add(workers_size, table_size + filters_size + floats_size), error);
  if (!s->worker_memory) return ISOBIT_ERROR_MEMORY;
  s->fft_tables = s->worker_memory + workers_size;
  s->filters = (void *)(s->worker_memory + workers_size + table_size);
  s->window = (void *)(s->filters + options->band_count);

  const isb_float_env saved = isb_float_env_enter();
  isb_fill_fft_tables(&s->fft, s->fft_tables, s->worker_memory);
  isb_fill_window(options, s->window);
  isb_fill_mel_filters(options, s->filters, s->window + options->frame_length);
  isb_parallel_for(&s->context, size_div_up(s->frame_count, lane_count),
                   FRAMES_PER_TASK / lane_count, compute_range, s);
  rescale_output(s, output_count);
  isb_float_env_leave(saved);
  isb_release(&s->context, s->worker_memory);
  return ISOBIT_OK;
}

isobit_status isobit_log_mel_spectrogram(const isobit_context *context, const float *samples,
                                         size_t sample_count, float *output, size_t output_count,
                                         const isobit_mel_options *options, isobit_error *error) {
  spectrogram s = {.samples = samples, .sample_count = sample_count, .output = output};
  ISB_TRY(isb_context_resolve(context, &s.context, error));
  ISB_TRY(isb_read_mel_options(options, sample_count, &s.options, &s.frame_count, error));
  if (output_count != size_mul(s.frame_count, s.options.band_count)) {
    return isb_fail(error, ISOBIT_ERROR_SHAPE,
                    "%s: output_count is %zu, but must be %zu frames times %zu bands", name,
                    output_count, s.frame_count, s.options.band_count);
  }
  const isb_region source = {samples, 1, size_mul(sample_count, sizeof(float)), 0},
                   destination = {output, 1, size_mul(output_count, sizeof(float)), 0};
  ISB_TRY(isb_check_region(name, "`samples`", &source, error));
  ISB_TRY(isb_check_region(name, "`output`", &destination, error));
  ISB_TRY(isb_check_no_overlap(name, "`samples` and `output`", &source, &destination, error));
  return output_count ? compute_spectrogram(&s, output_count, error) : ISOBIT_OK;
}
