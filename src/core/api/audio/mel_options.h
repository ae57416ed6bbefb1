#ifndef ISB_CORE_API_AUDIO_MEL_OPTIONS_H_
#define ISB_CORE_API_AUDIO_MEL_OPTIONS_H_

#include "isobit/audio.h"

// The operation's name in error messages.
#define ISB_LOG_MEL_NAME "log-mel spectrogram"

// Validates `requested`, copies it to `options` with fft_length, max_frequency and padded_length
// resolved, and counts the frames.
isobit_status isb_read_mel_options(const isobit_mel_options *requested, size_t sample_count,
                                   isobit_mel_options *options, size_t *frame_count,
                                   isobit_error *error);

#endif  // ISB_CORE_API_AUDIO_MEL_OPTIONS_H_
