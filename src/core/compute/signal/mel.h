// The tables of a mel spectrogram, computed in float64 and rounded once. All functions need IEEE's
// default environment.
#ifndef ISB_CORE_COMPUTE_SIGNAL_MEL_H_
#define ISB_CORE_COMPUTE_SIGNAL_MEL_H_

#include "core/kernels/signal/kernels.h"
#include "isobit/audio.h"

// Both take a finite value that is at least 0.
double isb_hertz_to_mel(isobit_mel_scale scale, double frequency);
double isb_mel_to_hertz(isobit_mel_scale scale, double mel);

// These take validated options, with fft_length and max_frequency resolved.
void isb_fill_window(const isobit_mel_options *options, float *window);
// Fills filters[band_count], which point into `weights`. A bin is in at most two filters, so
// `weights` has two elements for each of the fft_length / 2 + 1 bins.
void isb_fill_mel_filters(const isobit_mel_options *options, isb_mel_filter *filters,
                          float *weights);

#endif  // ISB_CORE_COMPUTE_SIGNAL_MEL_H_
