// The FFT against a float64 DFT, and the audio features against tests/golden/audio.txt, whose
// results tests/python/test_audio.py compares with float64 references.
#include "isobit/audio.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "check.h"
#include "core/compute/signal/fft.h"
#include "isobit/parity.h"

enum { SIGNAL_LENGTH = 20000 };

// A sawtooth plus noise, the same in the Python and JavaScript tests.
static float *make_test_signal(size_t length) {
  float *signal = test_buffer(length * sizeof(float));
  for (uint32_t i = 0; i < length; i++)
    signal[i] = ((float)(i * 331 % 16384 + (i * i * 2654435761U >> 20)) - 10240) / 32768;
  return signal;
}

// Transforms x[length] as signal `index` of a batch whose other signals are random.
static isb_complex *run_fft(isobit_backend backend, const isb_complex *x, size_t length,
                            size_t batch, size_t index) {
  const isb_fft fft = isb_plan_fft(backend, length);
  void *tables = test_aligned_buffer(isb_get_fft_table_size(&fft)),
       *buffer = test_aligned_buffer(isb_get_fft_buffer_size(&fft, batch));
  isb_fill_fft_tables(&fft, tables, buffer);
  test_random_bytes(buffer, isb_get_fft_buffer_size(&fft, batch));
  isb_complex_planes planes = isb_get_fft_input(&fft, batch, buffer);
  for (size_t i = 0; i < length; i++) {
    planes.real[i * batch + index] = x[i].real;
    planes.imaginary[i * batch + index] = x[i].imaginary;
  }
  planes = isb_run_fft(&fft, tables, batch, buffer);
  isb_complex *y = test_buffer(length * sizeof *y);
  for (size_t i = 0; i < length; i++)
    y[i] = (isb_complex){planes.real[i * batch + index], planes.imaginary[i * batch + index]};
  return y;
}

// Compares every `step`th bin.
static void check_fft_error(isobit_backend backend, size_t length, size_t step) {
  const isb_complex *x = (void *)make_test_signal(2 * length),
                    *y = run_fft(backend, x, length, 1, 0);
  isb_phasor *roots = test_buffer(length * sizeof *roots);
  for (size_t j = 0; j < length; j++) {
    const double angle = -2 * acos(-1) * (double)j / (double)length;
    roots[j] = (isb_phasor){cos(angle), sin(angle)};
  }
  double error = 0, norm = 0;
  for (size_t k = 0; k < length; k += step) {
    double real = 0, imaginary = 0;
    for (size_t j = 0, index = 0; j < length; j++, index = (index + k) % length) {
      real += x[j].real * roots[index].cosine - x[j].imaginary * roots[index].sine;
      imaginary += x[j].real * roots[index].sine + x[j].imaginary * roots[index].cosine;
    }
    error += pow(y[k].real - real, 2) + pow(y[k].imaginary - imaginary, 2);
    norm += real * real + imaginary * imaginary;
  }
  CHECK(sqrt(error / norm) < 1e-6, "length %zu: relative error %g", length, sqrt(error / norm));
  test_release_buffers();
}

TEST(the_fft_is_within_1e_6_of_a_float64_dft) {
  for (size_t length = 1; length <= 512; length++) check_fft_error(context->backend, length, 1);
  check_fft_error(context->backend, 4099, 7);
}

TEST_EACH_BACKEND(the_fft_has_the_same_bits_in_any_batch) {
  for (size_t length = 1; length <= 125; length++) {
    const isb_complex *x = (void *)make_test_signal(2 * length);
    const size_t batch = 2 + length % 19;
    const void *alone = run_fft(isobit_backend_best(), x, length, 1, 0),
               *batched = run_fft(context->backend, x, length, batch, test_random() % batch);
    CHECK(memcmp(alone, batched, length * sizeof *x) == 0, "length %zu, batch %zu", length, batch);
    test_release_buffers();
  }
}

static void check_checksum(const char *name, const float *values, size_t count) {
  char line[64];
  size_t size;
  snprintf(line, sizeof line, "%s %08x", name, isobit_digest(0, values, count * sizeof(float)));
  CHECK(strstr(test_read_file("tests/golden/audio.txt", &size), line), "unexpected %s", line);
}

static void check_spectrogram(const isobit_context *context, const char *name,
                              const isobit_mel_options *options) {
  size_t shape[2];
  CHECK_OK(isobit_get_log_mel_shape(SIGNAL_LENGTH, options, shape, &test_error));
  const size_t count = shape[0] * shape[1];
  float *output = test_buffer(count * sizeof(float));
  CHECK_OK(isobit_log_mel_spectrogram(context, make_test_signal(SIGNAL_LENGTH), SIGNAL_LENGTH,
                                      output, count, options, &test_error));
  check_checksum(name, output, count);
}

TEST_EACH_BACKEND(spectrograms_have_the_committed_checksums) {
  isobit_mel_options options;
  CHECK_OK(isobit_mel_options_init(ISOBIT_MEL_PRESET_WHISPER, 0, &options, &test_error));
  check_spectrogram(context, "whisper", &options);
  options.band_count = 128;
  check_spectrogram(context, "whisper128", &options);
  CHECK_OK(isobit_mel_options_init(ISOBIT_MEL_PRESET_KALDI, 0, &options, &test_error));
  check_spectrogram(context, "kaldi", &options);
  CHECK_OK(isobit_mel_options_init(ISOBIT_MEL_PRESET_NONE, 22050, &options, &test_error));
  options.frame_length = 401;
  options.hop_length = 200;
  options.band_count = 40;
  check_spectrogram(context, "prime_frame", &options);
}

static void check_resampling(const isobit_context *context, const char *name, uint32_t input_rate,
                             uint32_t output_rate) {
  const size_t count = isobit_get_resampled_length(SIGNAL_LENGTH, input_rate, output_rate);
  float *output = test_buffer(count * sizeof(float));
  CHECK_OK(isobit_resample(context, make_test_signal(SIGNAL_LENGTH), SIGNAL_LENGTH, input_rate,
                           output, count, output_rate, &test_error));
  check_checksum(name, output, count);
}

TEST_EACH_BACKEND(resampling_has_the_committed_checksums) {
  check_resampling(context, "downsample", 44100, 16000);
  check_resampling(context, "upsample", 16000, 44101);
}

TEST(invalid_arguments_are_named) {
  float *x = make_test_signal(8), y[4];
  CHECK_FAILS(isobit_resample(context, x, 8, 0, y, 4, 1, &test_error), ISOBIT_ERROR_ARGUMENT,
              "input_rate (0)");
  CHECK_FAILS(isobit_resample(context, x, 8, 2, y, 3, 1, &test_error), ISOBIT_ERROR_SHAPE,
              "output_count is 3, but must be 4");
  CHECK_FAILS(isobit_resample(context, x, 8, 2, x + 1, 4, 1, &test_error), ISOBIT_ERROR_OVERLAP,
              "`input` and `output`");
  CHECK_FAILS(isobit_log_mel_spectrogram(context, x, 8, y, 4, NULL, &test_error), ISOBIT_ERROR_NULL,
              "`options`");
}
