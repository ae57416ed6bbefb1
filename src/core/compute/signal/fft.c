// Lengths with no prime factor above 5 run as Stockham passes. Others use Bluestein's algorithm:
// with chirp[j] = exp(-pi i j^2 / n), X = chirp * convolve(x * chirp, conj(chirp)).
//
// The tables are twiddles[padded_length], and for Bluestein's algorithm then chirp[length] and the
// spectrum of the convolution's filter, [padded_length]. A buffer is two pairs of planes.
#include "core/compute/signal/fft.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/size.h"

isb_phasor isb_compute_phasor(double turns) {
  const int64_t quadrant = (int64_t)(4 * turns + 0.5);
  const double angle = (4 * turns - (double)quadrant) * 0x1.921fb54442d18p0, square = angle * angle;
  // Taylor series. For |angle| <= pi / 4, the first omitted term is below 2^-58.
  double cosine = 1, sine = 1;
  for (int k = 16; k > 0; k -= 2) {
    cosine = 1 - square / (k * (k - 1)) * cosine;
    sine = 1 - square / (k * (k + 1)) * sine;
  }
  sine *= angle;
  const isb_phasor phasor = quadrant & 1 ? (isb_phasor){-sine, cosine} : (isb_phasor){cosine, sine};
  return quadrant & 2 ? (isb_phasor){-phasor.cosine, -phasor.sine} : phasor;
}

// exp(-2 pi i index / period).
static isb_complex compute_twiddle(size_t index, size_t period) {
  const isb_phasor phasor = isb_compute_phasor((double)index / (double)period);
  return (isb_complex){(float)phasor.cosine, (float)-phasor.sine};
}

// The first of 5, 3, 4 and 2 that divides `length`, or 0. In this order the Nyquist bin meets no
// twiddle, so it is exactly real for a real signal.
static size_t choose_radix(size_t length) {
  return length % 5 == 0 ? 5 : length % 3 == 0 ? 3 : length % 4 == 0 ? 4 : length % 2 == 0 ? 2 : 0;
}

isb_fft isb_plan_fft(isobit_backend backend, size_t length) {
  size_t cofactor = length, padded_length = length;
  while (choose_radix(cofactor)) cofactor /= choose_radix(cofactor);
  if (cofactor > 1) {
    for (padded_length = 1; padded_length < 2 * length - 1;) padded_length *= 2;
  }
  return (isb_fft){isb_signal_kernels_for(backend), length, padded_length};
}

static bool uses_bluestein(const isb_fft *fft) { return fft->padded_length != fft->length; }

size_t isb_get_fft_table_size(const isb_fft *fft) {
  const size_t count = uses_bluestein(fft) ? 2 * fft->padded_length + fft->length : fft->length;
  return size_round_up(size_mul(count, sizeof(isb_complex)), ISB_ALIGNMENT);
}

static size_t get_plane_size(const isb_fft *fft, size_t batch) {
  const size_t size = size_mul(fft->padded_length, batch * sizeof(float));
  return size_add(size_round_up(size, ISB_ALIGNMENT), ISB_WIDEST_VECTOR);
}

size_t isb_get_fft_buffer_size(const isb_fft *fft, size_t batch) {
  return size_mul(get_plane_size(fft, batch), 4);
}

isb_complex_planes isb_get_fft_input(const isb_fft *fft, size_t batch, void *buffer) {
  return (isb_complex_planes){buffer, (float *)buffer + get_plane_size(fft, batch) / sizeof(float)};
}

// Each stage reads `current`, writes `spare` and then exchanges them.
typedef struct fft_state {
  const isb_fft *fft;
  size_t batch;
  isb_complex_planes current, spare;
} fft_state;

static fft_state start_fft(const isb_fft *fft, size_t batch, void *buffer) {
  return (fft_state){
      fft, batch, isb_get_fft_input(fft, batch, buffer),
      isb_get_fft_input(fft, batch, (char *)buffer + 2 * get_plane_size(fft, batch))};
}

static void swap_buffers(fft_state *state) {
  const isb_complex_planes written = state->spare;
  state->spare = state->current;
  state->current = written;
}

static void swap_planes(isb_complex_planes *planes) {
  *planes = (isb_complex_planes){planes->imaginary, planes->real};
}

static void run_passes(fft_state *state, const isb_complex *twiddles) {
  for (size_t remaining = state->fft->padded_length, stride = 1; remaining > 1;) {
    const size_t radix = choose_radix(remaining);
    remaining /= radix;  // NOLINT(clang-analyzer-core.DivideZero): padded_length is 5-smooth.
    const isb_fft_pass pass = {radix, remaining, stride * state->batch, twiddles, stride};
    state->fft->kernels->run_fft_pass(&pass, &state->current, &state->spare);
    swap_buffers(state);
    stride *= radix;
  }
}

static void multiply_rows(fft_state *state, const isb_complex *factors, size_t length) {
  state->fft->kernels->multiply_rows(factors, length, state->batch, &state->current, &state->spare);
  swap_buffers(state);
}

static void clear_rows_from(const fft_state *state, size_t first_row) {
  const size_t start = first_row * state->batch,
               size = (state->fft->padded_length * state->batch - start) * sizeof(float);
  memset(state->current.real + start, 0, size);
  memset(state->current.imaginary + start, 0, size);
}

void isb_fill_fft_tables(const isb_fft *fft, void *tables, void *buffer) {
  const size_t length = fft->length, padded_length = fft->padded_length;
  isb_complex *twiddles = tables;
  for (size_t j = 0; j < padded_length; j++) twiddles[j] = compute_twiddle(j, padded_length);
  if (!uses_bluestein(fft)) return;

  isb_complex *chirp = twiddles + padded_length, *filter = chirp + length;
  fft_state state = start_fft(fft, 1, buffer);
  clear_rows_from(&state, 0);
  for (size_t j = 0; j < length; j++) {
    chirp[j] = compute_twiddle((size_t)((uint64_t)j * j % (2 * length)), 2 * length);
    const size_t mirrored = j ? padded_length - j : 0;
    state.current.real[j] = state.current.real[mirrored] = chirp[j].real;
    state.current.imaginary[j] = state.current.imaginary[mirrored] = -chirp[j].imaginary;
  }
  run_passes(&state, twiddles);
  // The filter includes the inverse transform's factor, which is a power of two.
  const float scale = 1 / (float)padded_length;
  for (size_t j = 0; j < padded_length; j++)
    filter[j] = (isb_complex){state.current.real[j] * scale, state.current.imaginary[j] * scale};
}

isb_complex_planes isb_run_fft(const isb_fft *fft, const void *tables, size_t batch, void *buffer) {
  const isb_complex *twiddles = tables;
  fft_state state = start_fft(fft, batch, buffer);
  if (!uses_bluestein(fft)) {
    run_passes(&state, twiddles);
    return state.current;
  }
  const isb_complex *chirp = twiddles + fft->padded_length, *filter = chirp + fft->length;
  multiply_rows(&state, chirp, fft->length);
  clear_rows_from(&state, fft->length);
  run_passes(&state, twiddles);
  multiply_rows(&state, filter, fft->padded_length);
  swap_planes(&state.current);
  run_passes(&state, twiddles);
  swap_planes(&state.current);
  multiply_rows(&state, chirp, fft->length);
  return state.current;
}
