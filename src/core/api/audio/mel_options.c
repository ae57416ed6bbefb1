// The presets of a log-mel spectrogram, and validation of its options.
#include "core/api/audio/mel_options.h"

#include <float.h>

#include "core/api/region.h"
#include "core/base/error.h"
#include "core/base/float_env.h"
#include "core/base/size.h"

enum { PRESET_SAMPLE_RATE = 16000, MAX_FFT_LENGTH = 1 << 20, MAX_BAND_COUNT = 4096 };
static const char name[] = ISB_LOG_MEL_NAME;

static isobit_status check_integer(const char *parameter, size_t value, size_t min, size_t max,
                                   isobit_error *error) {
  if (value >= min && value <= max) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "%s: %s is %zu, but must be from %zu to %zu", name,
                  parameter, value, min, max);
}

static isobit_status check_float(const char *parameter, float value, float min, float max,
                                 isobit_error *error) {
  if (value >= min && value <= max) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "%s: %s is %g, but must be from %g to %g", name,
                  parameter, (double)value, (double)min, (double)max);
}

#define CHECK_INTEGER(field, min, max) \
  ISB_TRY(check_integer(#field, (size_t)options->field, min, max, error))
#define CHECK_FLOAT(field, min, max) ISB_TRY(check_float(#field, options->field, min, max, error))

isobit_status isobit_mel_options_init(isobit_mel_preset preset, uint32_t sample_rate,
                                      isobit_mel_options *options, isobit_error *error) {
  ISB_TRY(isb_require(name, "`options`", options, error));
  ISB_TRY(check_integer("preset", preset, 0, ISOBIT_MEL_PRESET_KALDI, error));
  if (preset != ISOBIT_MEL_PRESET_NONE && sample_rate == 0) sample_rate = PRESET_SAMPLE_RATE;
  if (preset == ISOBIT_MEL_PRESET_WHISPER && sample_rate != PRESET_SAMPLE_RATE) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s: sample_rate is %u, but Whisper needs %d; resample the signal first", name,
                    sample_rate, PRESET_SAMPLE_RATE);
  }
  *options = (isobit_mel_options){.size = sizeof *options,
                                  .sample_rate = sample_rate,
                                  .input_scale = 1,
                                  .power = 2,
                                  .normalize_filters = true,
                                  .log_floor = 1e-10F,
                                  .output_scale = 1};
  if (preset == ISOBIT_MEL_PRESET_NONE) return ISOBIT_OK;
  options->frame_length = sample_rate / 40;  // 25 ms.
  options->hop_length = sample_rate / 100;   // 10 ms.
  options->band_count = 80;
  if (preset == ISOBIT_MEL_PRESET_WHISPER) {
    options->padded_length = (size_t)30 * PRESET_SAMPLE_RATE;
    options->drop_last_frame = true;
    options->log_scale = ISOBIT_LOG_SCALE_LOG10;
    options->dynamic_range = 8;
    options->output_offset = 4;
    options->output_scale = 0.25F;
    return ISOBIT_OK;
  }
  options->padding = ISOBIT_FRAME_PADDING_NONE;
  options->input_scale = 32768;  // Kaldi computes on 16-bit sample values.
  options->remove_dc = true;
  options->preemphasis = 0.97F;
  options->window = ISOBIT_WINDOW_POVEY;
  options->symmetric_window = true;
  for (options->fft_length = 1; options->fft_length < options->frame_length;)
    options->fft_length *= 2;
  options->min_frequency = 20;
  options->mel_scale = ISOBIT_MEL_SCALE_KALDI;
  options->normalize_filters = false;
  options->log_floor = FLT_EPSILON;
  options->frames_first = true;
  return ISOBIT_OK;
}

static ISB_NOINLINE isobit_status resolve_options(isobit_mel_options *options,
                                                  isobit_error *error) {
  CHECK_INTEGER(sample_rate, 1, INT32_MAX);
  CHECK_INTEGER(padded_length, 0, INT32_MAX);
  CHECK_INTEGER(frame_length, 1, MAX_FFT_LENGTH);
  CHECK_INTEGER(hop_length, 1, INT32_MAX);
  CHECK_INTEGER(padding, 0, ISOBIT_FRAME_PADDING_NONE);
  CHECK_FLOAT(input_scale, -FLT_MAX, FLT_MAX);
  CHECK_FLOAT(preemphasis, 0, 1);
  CHECK_INTEGER(window, 0, ISOBIT_WINDOW_RECTANGULAR);
  if (options->fft_length == 0) options->fft_length = options->frame_length;
  CHECK_INTEGER(fft_length, options->frame_length, MAX_FFT_LENGTH);
  CHECK_INTEGER(power, 1, 2);
  CHECK_INTEGER(band_count, 1, MAX_BAND_COUNT);
  const float nyquist = (float)options->sample_rate / 2;
  if (options->max_frequency == 0) options->max_frequency = nyquist;
  CHECK_FLOAT(max_frequency, 0, nyquist);
  if (!(options->min_frequency >= 0 && options->min_frequency < options->max_frequency)) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s: min_frequency (%g) must be at least 0 and below max_frequency (%g)", name,
                    (double)options->min_frequency, (double)options->max_frequency);
  }
  CHECK_INTEGER(mel_scale, 0, ISOBIT_MEL_SCALE_KALDI);
  CHECK_FLOAT(log_offset, 0, FLT_MAX);
  CHECK_FLOAT(log_floor, 0, FLT_MAX);
  CHECK_INTEGER(log_scale, 0, ISOBIT_LOG_SCALE_DECIBELS);
  CHECK_FLOAT(dynamic_range, 0, FLT_MAX);
  CHECK_FLOAT(output_offset, -FLT_MAX, FLT_MAX);
  CHECK_FLOAT(output_scale, -FLT_MAX, FLT_MAX);
  return ISOBIT_OK;
}

static size_t count_frames(const isobit_mel_options *options) {
  const size_t length = options->padded_length;
  // Padding adds fft_length / 2 samples at each end, so it leaves one sample of an odd FFT
  // unpadded.
  const size_t min_length = options->padding == ISOBIT_FRAME_PADDING_NONE ? options->frame_length
                                                                          : options->fft_length % 2;
  if (length == 0 || length < min_length) return 0;
  return size_add((length - min_length) / options->hop_length, !options->drop_last_frame);
}

isobit_status isb_read_mel_options(const isobit_mel_options *requested, size_t sample_count,
                                   isobit_mel_options *options, size_t *frame_count,
                                   isobit_error *error) {
  ISB_TRY(isb_require(name, "`options`", requested, error));
  ISB_TRY(isb_read_options(requested, options, sizeof *options, "isobit_mel_options", error));
  const isb_float_env saved = isb_float_env_enter();
  const isobit_status status = resolve_options(options, error);
  isb_float_env_leave(saved);
  ISB_TRY(status);
  if (options->padded_length == 0) options->padded_length = sample_count;
  if (sample_count > options->padded_length) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT,
                    "%s: the signal has %zu samples, but padded_length allows %zu (%g seconds at "
                    "%u Hz); split it into chunks",
                    name, sample_count, options->padded_length,
                    (double)options->padded_length / options->sample_rate, options->sample_rate);
  }
  *frame_count = count_frames(options);
  return ISOBIT_OK;
}

isobit_status isobit_get_log_mel_shape(size_t sample_count, const isobit_mel_options *options,
                                       size_t shape[2], isobit_error *error) {
  isobit_mel_options resolved;
  size_t frame_count = 0;
  ISB_TRY(isb_require(name, "`shape`", shape, error));
  ISB_TRY(isb_read_mel_options(options, sample_count, &resolved, &frame_count, error));
  shape[resolved.frames_first] = resolved.band_count;
  shape[!resolved.frames_first] = frame_count;
  return ISOBIT_OK;
}
