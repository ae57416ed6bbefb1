// Turning an audio file into a model's waveform input, as the options or a record say.
#ifndef ISOBIT_CLI_WAVEFORM_H_
#define ISOBIT_CLI_WAVEFORM_H_

#include "cli/preprocessing.h"

// Whether the file has the signature of an audio format, supported or not.
bool is_audio_file(const file *source);

// Decodes the file, and resamples it to `settings.sample_rate`. For an input of fixed length, a
// shorter signal is padded with zeros, and a longer one is an error unless `how.fit` is "crop".
array convert_waveform(const isobit_context *context, const file *source,
                       const isobit_tensor_info *tensor, preprocessing settings);

// For when no input is an audio file.
void reject_audio_options(preprocessing settings);

#endif  // ISOBIT_CLI_WAVEFORM_H_
