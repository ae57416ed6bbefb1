// FFT passes and the stages of a mel spectrogram.
//
// Signals are interleaved: element i of signal b is at [i * batch + b]. Lanes never interact, so a
// result depends on neither the batch nor the vector width.
#ifndef ISB_CORE_KERNELS_SIGNAL_KERNELS_H_
#define ISB_CORE_KERNELS_SIGNAL_KERNELS_H_

#include "core/kernels/kernels.h"

typedef struct isb_complex {
  float real, imaginary;
} isb_complex;

// Split complex arrays. Kernels may read and overwrite ISB_WIDEST_VECTOR bytes past each plane.
typedef struct isb_complex_planes {
  float *real, *imaginary;
} isb_complex_planes;

// One pass of a Stockham FFT, from x[radix][group_count][run_length] to
// y[group_count][radix][run_length]: y[p][k] = DFT(x[.][p])[k] * twiddles[p * k * twiddle_stride].
typedef struct isb_fft_pass {
  size_t radix;  // 2, 3, 4 or 5.
  size_t group_count, run_length;
  const isb_complex *twiddles;
  size_t twiddle_stride;
} isb_fft_pass;

typedef struct isb_frame_parameters {
  const float *window;
  size_t length;
  float scale, preemphasis;
  bool remove_dc;
} isb_frame_parameters;

// One triangular filter: the weights of bins [first_bin, first_bin + bin_count).
typedef struct isb_mel_filter {
  const float *weights;
  size_t first_bin, bin_count;
} isb_mel_filter;

// y = (max(x / divisor, min) + offset) * scale.
typedef struct isb_log_rescaling {
  float divisor, min, offset, scale;
} isb_log_rescaling;

typedef struct isb_signal_kernels {
  size_t lane_count;
  // These two are out of place, and leave NaNs non-canonical.
  void (*run_fft_pass)(const isb_fft_pass *pass, const isb_complex_planes *x,
                       const isb_complex_planes *y);
  // y[i][b] = x[i][b] * factors[i], for i < length and b < batch.
  void (*multiply_rows)(const isb_complex *factors, size_t length, size_t batch,
                        const isb_complex_planes *x, const isb_complex_planes *y);
  // The next three take a batch of `lane_count`.
  // In place: scales, subtracts the mean, applies pre-emphasis and multiplies by the window.
  void (*window_frames)(const isb_frame_parameters *parameters, float *frames);
  // Replaces x->real with real^2 + imaginary^2, or with its square root.
  void (*compute_power)(const isb_complex_planes *x, size_t bin_count, bool take_root);
  // y[band] = max(weighted sum of `power` in GEMM order + offset, min).
  void (*apply_filters)(const isb_mel_filter *filters, size_t band_count, const float *power,
                        float offset, float min, float *y);
  // In place.
  void (*rescale_logs)(const isb_log_rescaling *rescaling, float *x, size_t count);
  // y[i] = sqrt(x[2 i]^2 + x[2 i + 1]^2) in float64, which cannot overflow, rounded to float32.
  void (*compute_magnitudes)(const float *x, float *y, size_t count);
} isb_signal_kernels;

ISB_KERNEL_FAMILY(signal)

#endif  // ISB_CORE_KERNELS_SIGNAL_KERNELS_H_
