// libFuzzer target: decodes any bytes as an audio file. An accepted file must have a valid rate and
// the same samples when it is decoded again.
#include <stdlib.h>
#include <string.h>

#include "cli/audio/decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  decoded_audio first, second;
  isobit_error error;
  if (audio_decode(bytes, size, &first, &error) != ISOBIT_OK) return 0;
  if (first.sample_rate == 0 || first.sample_rate > INT32_MAX ||
      audio_decode(bytes, size, &second, &error) != ISOBIT_OK ||
      second.sample_count != first.sample_count ||
      (first.sample_count > 0 &&
       memcmp(first.samples, second.samples, first.sample_count * sizeof(float)) != 0)) {
    abort();
  }
  audio_release(&first);
  audio_release(&second);
  return 0;
}
