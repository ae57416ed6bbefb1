// The forward complex FFT of any length, in O(n log n). docs/audio.md defines its arithmetic.
//
// For the unscaled inverse, swap the real and imaginary planes of both the input and the result.
// All functions that compute need IEEE's default environment.
#ifndef ISB_CORE_COMPUTE_SIGNAL_FFT_H_
#define ISB_CORE_COMPUTE_SIGNAL_FFT_H_

#include "core/kernels/signal/kernels.h"

enum { ISB_MAX_FFT_LENGTH = 1 << 26 };

typedef struct isb_fft {
  const isb_signal_kernels *kernels;
  size_t length;
  // The length of the Stockham passes. It differs from `length` under Bluestein's algorithm.
  size_t padded_length;
} isb_fft;

typedef struct isb_phasor {
  double cosine, sine;
} isb_phasor;

// cos and sin of 2 pi turns, for 0 <= turns < 2^50. Exact at multiples of a quarter turn.
isb_phasor isb_compute_phasor(double turns);

// `length` is from 1 to ISB_MAX_FFT_LENGTH.
isb_fft isb_plan_fft(isobit_backend backend, size_t length);

// In bytes. Both are multiples of ISB_ALIGNMENT, or SIZE_MAX on overflow.
size_t isb_get_fft_table_size(const isb_fft *fft);
size_t isb_get_fft_buffer_size(const isb_fft *fft, size_t batch);

// Fills the tables, which all batches and threads share. Overwrites `buffer`, of any batch.
void isb_fill_fft_tables(const isb_fft *fft, void *tables, void *buffer);

// Where the caller writes the signals before isb_run_fft, as [length][batch].
isb_complex_planes isb_get_fft_input(const isb_fft *fft, size_t batch, void *buffer);

// Returns the spectra, as [length][batch] inside `buffer`. NaNs are not canonical.
isb_complex_planes isb_run_fft(const isb_fft *fft, const void *tables, size_t batch, void *buffer);

#endif  // ISB_CORE_COMPUTE_SIGNAL_FFT_H_
