// The module of `isobit/audio`: the CLI's decoder, and storage for its result.
#include "cli/audio/decode.h"

static decoded_audio audio;
static isobit_error error;

isobit_status js_decode_audio(const void *file, size_t size) {
  return audio_decode(file, size, &audio, &error);
}

const isobit_error *js_error(void) { return &error; }

const float *js_get_samples(void) { return audio.samples; }

size_t js_get_sample_count(void) { return audio.sample_count; }

uint32_t js_get_sample_rate(void) { return audio.sample_rate; }
