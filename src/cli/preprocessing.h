// Converts an image to a model's input, with settings from the options or from a record.
#ifndef ISOBIT_CLI_PREPROCESSING_H_
#define ISOBIT_CLI_PREPROCESSING_H_

#include "cli/io/array.h"
#include "cli/options.h"
#include "isobit/image.h"
#include "isobit/model.h"

#define PREPROCESSING_OPTIONS                                                                    \
  OPTION_NORMALIZE, OPTION_FIT, OPTION_CROP, OPTION_BACKGROUND, OPTION_SIZE, OPTION_MULTIPLE_OF, \
      OPTION_SAMPLE_RATE

// The unparsed values of those options. NULL means the default.
typedef struct preprocessing {
  const char *normalize, *fit, *crop, *background, *size, *multiple_of, *sample_rate;
  bool is_recorded;  // It comes from a record, so plausibility checks are skipped.
  // That record has format 1 or 2: see image_decode. Alpha then needs `background`.
  bool is_legacy;
} preprocessing;

preprocessing read_preprocessing(const arguments *parsed);

// A record's `preprocessing` line:
// "NORMALIZE FIT [crop=X,Y,W,H] [background=R,G,B] [size=WxH] [multiple-of=N] [sample-rate=HZ]".
const char *format_preprocessing_line(preprocessing settings);
preprocessing parse_preprocessing_line(const char *line, uint32_t record_format);

// As --normalize takes it.
const char *format_normalization(const isobit_normalization_info *info);
// "metadata", "quantization", or "type" for unquantized integers.
const char *get_basis_name(isobit_normalization_basis basis);

// The preprocessing that was applied to an image.
typedef struct image_report {
  size_t width, height;
  preprocessing applied;  // With the normalization and the fit resolved.
  const char *basis;      // Of the normalization: "given", or a get_basis_name.
  isobit_image_placement placement;
  bool channels_first;
} image_report;

// `image_index` counts the images before this one. With `uses_image_size`, dynamic dimensions are
// resolved for the image; otherwise the tensor's default shape is used.
array convert_image(const isobit_context *context, const file *source, size_t image_index,
                    const isobit_tensor_info *tensor, preprocessing settings, bool uses_image_size,
                    image_report *report);

#endif  // ISOBIT_CLI_PREPROCESSING_H_
