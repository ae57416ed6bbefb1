#include "core/compute/signal/mel.h"

#include "core/compute/signal/fft.h"
#include "core/precise/precise.h"

// Slaney's scale reaches 15 mels at 1 kHz, and then adds 27 for each factor of 6.4.
static const double SLANEY_LOG_STEP = 0.06875177742094912;  // ln(6.4) / 27.

static double compute_log(double x) { return isb_dd_log((dd){x, 0}).high; }
static double compute_exp(double x) { return isb_dd_exp((dd){x, 0}).high; }

double isb_hertz_to_mel(isobit_mel_scale scale, double frequency) {
  if (scale != ISOBIT_MEL_SCALE_SLANEY) return 1127 * compute_log(1 + frequency / 700);
  return frequency < 1000 ? frequency * 3 / 200
                          : 15 + compute_log(frequency / 1000) / SLANEY_LOG_STEP;
}

double isb_mel_to_hertz(isobit_mel_scale scale, double mel) {
  if (scale != ISOBIT_MEL_SCALE_SLANEY) return 700 * (compute_exp(mel / 1127) - 1);
  return mel < 15 ? mel * 200 / 3 : 1000 * compute_exp((mel - 15) * SLANEY_LOG_STEP);
}

static double evaluate_window(isobit_window_function function, double turns) {
  const double cosine = isb_compute_phasor(turns).cosine, hann = 0.5 - 0.5 * cosine;
  switch (function) {
    case ISOBIT_WINDOW_HANN:
      return hann;
    case ISOBIT_WINDOW_HAMMING:
      return 0.54 - 0.46 * cosine;
    case ISOBIT_WINDOW_POVEY:
      return hann > 0 ? compute_exp(0.85 * compute_log(hann)) : 0;
    default:
      return 1;
  }
}

void isb_fill_window(const isobit_mel_options *options, float *window) {
  const size_t length = options->frame_length, period = length - options->symmetric_window;
  for (size_t i = 0; i < length; i++)
    window[i] =
        length > 1 ? (float)evaluate_window(options->window, (double)i / (double)period) : 1;
}

// A frequency, and its coordinate on the axis along which the triangles are linear.
typedef struct filter_corner {
  double frequency, coordinate;
} filter_corner;

static double get_bin_coordinate(const isobit_mel_options *options, size_t bin) {
  const double frequency = (double)bin * options->sample_rate / (double)options->fft_length;
  return options->mel_scale == ISOBIT_MEL_SCALE_KALDI
             ? isb_hertz_to_mel(options->mel_scale, frequency)
             : frequency;
}

void isb_fill_mel_filters(const isobit_mel_options *options, isb_mel_filter *filters,
                          float *weights) {
  const isobit_mel_scale scale = options->mel_scale;
  const double min_mel = isb_hertz_to_mel(scale, options->min_frequency),
               mel_step = (isb_hertz_to_mel(scale, options->max_frequency) - min_mel) /
                          (double)(options->band_count + 1);
  const size_t bin_count = options->fft_length / 2 + 1;
  filter_corner left = {0}, centre = {0}, right = {0};
  for (size_t corner = 0, first_bin = 0; corner < options->band_count + 2; corner++) {
    const double mel = min_mel + (double)corner * mel_step,
                 frequency = isb_mel_to_hertz(scale, mel);
    left = centre;
    centre = right;
    right = (filter_corner){frequency, scale == ISOBIT_MEL_SCALE_KALDI ? mel : frequency};
    if (corner < 2) continue;

    const double peak = options->normalize_filters ? 2 / (right.frequency - left.frequency) : 1;
    while (first_bin < bin_count && get_bin_coordinate(options, first_bin) <= left.coordinate)
      first_bin++;
    isb_mel_filter *filter = &filters[corner - 2];
    *filter = (isb_mel_filter){weights, first_bin, 0};
    for (; first_bin + filter->bin_count < bin_count; filter->bin_count++) {
      const double x = get_bin_coordinate(options, first_bin + filter->bin_count);
      if (x >= right.coordinate) break;
      const double base = x < centre.coordinate ? left.coordinate : right.coordinate;
      *weights++ = (float)((x - base) / (centre.coordinate - base) * peak);
    }
  }
}
