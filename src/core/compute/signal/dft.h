// DFTs of many strided signals, for the operators of models.
#ifndef ISB_CORE_COMPUTE_SIGNAL_DFT_H_
#define ISB_CORE_COMPUTE_SIGNAL_DFT_H_

#include "core/compute/signal/fft.h"

// Element j of signal (outer, inner) is at outer * outer_stride + inner * inner_stride + j *
// stride, in floats. A complex element's imaginary part follows its real part.
typedef struct isb_signal_layout {
  size_t length, stride, outer_stride, inner_stride;
  bool is_complex;  // If not, an input's imaginary parts are +0 and an output's are dropped.
} isb_signal_layout;

typedef struct isb_dft {
  isb_fft fft;
  size_t outer_count, inner_count;
  // The input is truncated or padded with zeros to the FFT's length. The output is no longer.
  isb_signal_layout input, output;
  bool is_inverse;    // The result is divided by the FFT's length.
  bool is_hermitian;  // The input is bins [0, length / 2] of a real signal's spectrum.
} isb_dft;

size_t isb_get_dft_scratch_size(const isobit_context *context, const isb_dft *dft);

// `y` may be `x` if the layouts are equal. Needs IEEE's default environment.
void isb_run_dft(const isobit_context *context, const isb_dft *dft, const float *x, float *y,
                 void *scratch);

#endif  // ISB_CORE_COMPUTE_SIGNAL_DFT_H_
