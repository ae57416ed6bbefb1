// WAV and FLAC files, decoded by miniaudio to the same samples on every target.
//
// This directory needs only libc and miniaudio.h, since it is also the whole of `isobit/audio` and
// of Python's decoder. All functions are thread-safe.
#ifndef ISOBIT_CLI_AUDIO_DECODE_H_
#define ISOBIT_CLI_AUDIO_DECODE_H_

#include "isobit/base.h"

typedef struct decoded_audio {
  float *samples;  // Mono. May be NULL if sample_count is 0.
  size_t sample_count;
  uint32_t sample_rate;
} decoded_audio;

// Whether the file starts with the signature of an audio format, supported or not.
bool audio_has_magic(const void *file, size_t size);

// An n-bit integer sample is divided by 2^(n - 1). Channels are summed in float64 in file order,
// divided by their count and rounded to float32. After a success, call audio_release.
//
// Errors: FORMAT, UNSUPPORTED, LIMIT (more than 2^28 samples per channel), MEMORY.
ISOBIT_API isobit_status audio_decode(const void *file, size_t size, decoded_audio *audio,
                                      isobit_error *error);
ISOBIT_API void audio_release(const decoded_audio *audio);

#endif  // ISOBIT_CLI_AUDIO_DECODE_H_
