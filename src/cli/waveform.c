#include "cli/waveform.h"

#include <stdlib.h>
#include <string.h>

#include "cli/audio/decode.h"
#include "cli/image/decode.h"
#include "cli/io/console.h"
#include "cli/models.h"
#include "isobit/audio.h"

enum { MAX_WAVEFORM_LENGTH = 1 << 28 };

// HEIC and AVIF images share MP4's signature.
bool is_audio_file(const file *source) {
  return audio_has_magic(source->bytes, source->size) &&
         !image_has_magic(source->bytes, source->size);
}

// The only axis of a fixed size above 1, or else the last dynamic axis.
static size_t find_time_axis(const file *source, const isobit_tensor_info *tensor) {
  size_t axis = SIZE_MAX, fixed_count = 0;
  for (size_t i = 0; i < tensor->rank; i++) {
    const bool is_fixed = !is_dynamic_axis(tensor, i) && tensor->shape[i] != 1;
    fixed_count += is_fixed;
    if (is_fixed || (is_dynamic_axis(tensor, i) && fixed_count == 0)) axis = i;
    // [batch, 80, frames] is a spectrogram.
    if (is_dynamic_axis(tensor, i) && fixed_count > 0) fixed_count++;
  }
  if (tensor->dtype == ISOBIT_FLOAT32 && axis != SIZE_MAX && fixed_count <= 1) return axis;
  fail(
      "%s is audio, but input %s takes %s, which is not a float32 mono waveform; for features, "
      "save the result of Python's isobit.log_mel_spectrogram as a .npy file",
      source->path, get_public_name(tensor), describe_tensor(tensor));
}

static uint32_t parse_sample_rate(const char *text) {
  const size_t digit_count = strspn(text, "0123456789");
  const unsigned long long rate = digit_count <= 10 ? strtoull(text, NULL, 10) : 0;
  if (text[digit_count] || rate < 1 || rate > INT32_MAX)
    fail("--sample-rate takes an integer from 1 to %d, in Hz, not '%s'", INT32_MAX, text);
  return (uint32_t)rate;
}

array convert_waveform(const isobit_context *context, const file *source,
                       const isobit_tensor_info *tensor, preprocessing settings) {
  decoded_audio audio;
  require_ok(audio_decode(source->bytes, source->size, &audio, &library_error), source->path);
  if (audio.samples) adopt_allocation(audio.samples);
  const size_t axis = find_time_axis(source, tensor);
  if (!settings.sample_rate) {
    fail("%s is audio at %u Hz; add --sample-rate HZ with the rate that the model was trained on",
         source->path, audio.sample_rate);
  }
  if (settings.fit && !settings.is_recorded && strcmp(settings.fit, "crop") != 0 &&
      strcmp(settings.fit, "contain") != 0)
    fail("--fit takes contain or crop for audio, not '%s'", settings.fit);
  const uint32_t rate = parse_sample_rate(settings.sample_rate);
  size_t length = isobit_get_resampled_length(audio.sample_count, audio.sample_rate, rate);
  size_t *shape = allocate(tensor->rank, sizeof *shape);
  for (size_t i = 0; i < tensor->rank; i++) shape[i] = 1;
  shape[axis] = is_dynamic_axis(tensor, axis) ? length : tensor->shape[axis];
  if (length > shape[axis] && !(settings.fit && strcmp(settings.fit, "crop") == 0)) {
    fail("%s has %zu samples at %u Hz, but input %s takes %zu; add --fit crop to use the first %zu",
         source->path, length, rate, get_public_name(tensor), shape[axis], shape[axis]);
  }
  if (length > shape[axis]) length = shape[axis];
  if (length > MAX_WAVEFORM_LENGTH) {
    fail("%s has %zu samples at %u Hz, but the limit is %d", source->path, length, rate,
         MAX_WAVEFORM_LENGTH);
  }

  const array values = make_array(ISOBIT_FLOAT32, shape, tensor->rank, NULL);
  isobit_resampler *resampler = NULL;
  require_ok(isobit_resampler_create(context, audio.sample_rate, rate, &resampler, &library_error),
             source->path);
  const isobit_status status = isobit_resampler_run(resampler, audio.samples, 0, audio.sample_count,
                                                    values.data, 0, length, &library_error);
  isobit_resampler_destroy(resampler);
  require_ok(status, source->path);
  return values;
}

void reject_audio_options(preprocessing settings) {
  if (settings.sample_rate && !settings.is_recorded)
    fail("--sample-rate applies to audio files, but no input is one");
}
