// The reader of each supported format, for decode.c.
#ifndef ISOBIT_CLI_AUDIO_READERS_H_
#define ISOBIT_CLI_AUDIO_READERS_H_

#include "cli/audio/decode.h"

// `audio` starts zeroed. The caller releases it, also after a failure.
isobit_status audio_read_wav(const uint8_t *file, size_t size, decoded_audio *audio,
                             isobit_error *error);
isobit_status audio_read_flac(const uint8_t *file, size_t size, decoded_audio *audio,
                              isobit_error *error);

// Fills `*error` and returns `status`.
isobit_status audio_fail(isobit_error *error, isobit_status status, const char *format, ...)
    ISB_PRINTF_LIKE(3);

#endif  // ISOBIT_CLI_AUDIO_READERS_H_
