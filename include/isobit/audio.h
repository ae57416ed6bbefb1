// Audio features with the same bits on every target: resampling and log-mel spectrograms.
// docs/audio.md has examples, and defines the arithmetic.
//
// Signals are mono float32, nominally in [-1, 1]. Rates are in Hz, from 1 to 2^31 - 1.
#ifndef ISOBIT_AUDIO_H_
#define ISOBIT_AUDIO_H_

#include "isobit/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// ceil(input_count * output_rate / input_rate). SIZE_MAX if that overflows, or input_rate is 0.
ISOBIT_API size_t isobit_get_resampled_length(size_t input_count, uint32_t input_rate,
                                              uint32_t output_rate);

// Band-limited resampling with no delay: output[i] is the signal at time i / output_rate, and the
// signal is zero outside `input`. The error is below 1e-3 up to 0.85 of the lower Nyquist
// frequency, and aliasing is below -80 dB. Equal rates copy the input. `output_count` must be
// isobit_get_resampled_length's. Working memory depends only on the rates. Thread-safe.
//
// Errors: NULL, ARGUMENT, LIMIT (input_rate / output_rate is above 65,536), SHAPE, OVERFLOW,
// OVERLAP, MEMORY.
ISOBIT_API isobit_status isobit_resample(const isobit_context *context, const float *input,
                                         size_t input_count, uint32_t input_rate, float *output,
                                         size_t output_count, uint32_t output_rate,
                                         isobit_error *error);

// isobit_resample in chunks, with the same bits. Use a resampler from one thread at a time.
typedef struct isobit_resampler isobit_resampler;

// Errors: NULL, ARGUMENT, LIMIT, MEMORY.
ISOBIT_API isobit_status isobit_resampler_create(const isobit_context *context, uint32_t input_rate,
                                                 uint32_t output_rate, isobit_resampler **resampler,
                                                 isobit_error *error);
// Accepts NULL.
ISOBIT_API void isobit_resampler_destroy(isobit_resampler *resampler);

// Output sample i depends only on the input samples whose index is within this distance of
// floor(i * input_rate / output_rate).
ISOBIT_API size_t isobit_resampler_get_radius(const isobit_resampler *resampler);

// Computes `output_count` output samples from index `output_start` on. `input` holds the input
// samples from index `input_start` on, and all others count as zero.
//
// Errors: NULL, OVERFLOW, OVERLAP.
ISOBIT_API isobit_status isobit_resampler_run(isobit_resampler *resampler, const float *input,
                                              size_t input_start, size_t input_count, float *output,
                                              size_t output_start, size_t output_count,
                                              isobit_error *error);

typedef enum isobit_mel_preset {
  // Hann window, reflect padding, normalized Slaney filters, power 2, ln(max(x, 1e-10)). The caller
  // sets sample_rate, frame_length, hop_length and band_count.
  ISOBIT_MEL_PRESET_NONE = 0,
  ISOBIT_MEL_PRESET_WHISPER = 1,  // [80, 3000] from up to 30 s at 16 kHz. large-v3 has 128 bands.
  ISOBIT_MEL_PRESET_KALDI = 2     // [frames, 80]: compute-fbank-feats with no dither.
} isobit_mel_preset;

typedef enum isobit_window_function {
  ISOBIT_WINDOW_HANN = 0,
  ISOBIT_WINDOW_HAMMING = 1,
  ISOBIT_WINDOW_POVEY = 2,  // Hann to the power 0.85.
  ISOBIT_WINDOW_RECTANGULAR = 3
} isobit_window_function;

// With padding, frame t is centred on sample t * hop_length. Without, it starts there.
typedef enum isobit_frame_padding {
  ISOBIT_FRAME_PADDING_REFLECT = 0,
  ISOBIT_FRAME_PADDING_ZEROS = 1,
  ISOBIT_FRAME_PADDING_NONE = 2
} isobit_frame_padding;

typedef enum isobit_mel_scale {
  ISOBIT_MEL_SCALE_SLANEY = 0,  // Linear below 1 kHz and logarithmic above.
  ISOBIT_MEL_SCALE_HTK = 1,     // 1127 ln(1 + f / 700), with triangles that are linear in Hz.
  ISOBIT_MEL_SCALE_KALDI = 2    // The same, with triangles that are linear in mels.
} isobit_mel_scale;

typedef enum isobit_log_scale {
  ISOBIT_LOG_SCALE_LN = 0,
  ISOBIT_LOG_SCALE_LOG10 = 1,
  ISOBIT_LOG_SCALE_DECIBELS = 2  // 10 log10 of a power, or 20 log10 of a magnitude.
} isobit_log_scale;

// The fields are in the order of the computation. Start from isobit_mel_options_init.
typedef struct isobit_mel_options {
  size_t size;  // sizeof(isobit_mel_options).
  uint32_t sample_rate;
  size_t padded_length;  // Unless 0, a shorter signal is padded with zeros and a longer one fails.
  size_t frame_length, hop_length;  // In samples.
  isobit_frame_padding padding;
  bool drop_last_frame;
  float input_scale;  // Multiplies each sample.
  bool remove_dc;     // Subtracts each frame's mean.
  float preemphasis;  // x[i] - preemphasis * x[i - 1] within a frame, where x[-1] is x[0].
  isobit_window_function window;
  bool symmetric_window;               // The period is frame_length - 1 instead of frame_length.
  size_t fft_length;                   // From frame_length to 2^20. 0 means frame_length.
  uint32_t power;                      // 1 for magnitudes, 2 for their squares.
  size_t band_count;                   // From 1 to 4,096.
  float min_frequency, max_frequency;  // In Hz. A max_frequency of 0 means sample_rate / 2.
  isobit_mel_scale mel_scale;
  bool normalize_filters;       // Gives each triangle an area of 1 in Hz, instead of a peak of 1.
  float log_offset, log_floor;  // log(max(x + log_offset, log_floor)).
  isobit_log_scale log_scale;
  float dynamic_range;  // Unless 0, raises each logarithm to at least the largest minus this.
  float output_offset, output_scale;  // (logarithm + output_offset) * output_scale.
  bool frames_first;                  // The shape is [frames, bands] instead of [bands, frames].
} isobit_mel_options;

// Fills `options` with a preset's parameters. A `sample_rate` of 0 means the preset's, 16,000.
// Kaldi's frames are 25 ms at any rate, and Whisper accepts no other rate.
//
// Errors: NULL, ARGUMENT.
ISOBIT_API isobit_status isobit_mel_options_init(isobit_mel_preset preset, uint32_t sample_rate,
                                                 isobit_mel_options *options, isobit_error *error);

// The spectrogram's shape. A signal that is too short for one frame gives 0 frames.
//
// Errors: NULL, ARGUMENT, LIMIT.
ISOBIT_API isobit_status isobit_get_log_mel_shape(size_t sample_count,
                                                  const isobit_mel_options *options,
                                                  size_t shape[2], isobit_error *error);

// `output_count` must be the product of isobit_get_log_mel_shape's dimensions. Thread-safe.
//
// Errors: NULL, ARGUMENT, LIMIT, SHAPE, OVERFLOW, OVERLAP, MEMORY.
ISOBIT_API isobit_status isobit_log_mel_spectrogram(const isobit_context *context,
                                                    const float *samples, size_t sample_count,
                                                    float *output, size_t output_count,
                                                    const isobit_mel_options *options,
                                                    isobit_error *error);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_AUDIO_H_
