#include "cli/preprocessing.h"

#include <stdlib.h>
#include <string.h>

#include "cli/image/decode.h"
#include "cli/io/console.h"
#include "cli/io/json.h"
#include "cli/models.h"

static const char *get_normalization_name(int value) {
  return value < ISOBIT_NORMALIZATION_CUSTOM
             ? isobit_normalization_name((isobit_normalization)value)
             : NULL;
}

static const char *get_fit_name(int value) {
  static const char *const names[] = {"stretch", "crop", "contain"};
  return (size_t)value < ISB_COUNT_OF(names) ? names[value] : NULL;
}

// Reads one number, or three separated by commas. Returns what follows, or NULL.
static const char *parse_channels(const char *text, float values[3]) {
  for (size_t i = 0; i < 3; i++) {
    char *end;
    values[i] = (float)strtod(text, &end);
    if (end == text) return NULL;
    if (*end != ',') {
      if (i == 0) values[1] = values[2] = values[0];
      return i == 1 ? NULL : end;
    }
    text = end + 1;
  }
  return NULL;
}

static void parse_normalization(const char *text, isobit_image_options *options) {
  const int named = text ? find_name(text, get_normalization_name, 0) : 0;
  options->normalization = named < 0 ? ISOBIT_NORMALIZATION_CUSTOM : named;
  if (named >= 0) return;
  const char *rest = parse_channels(text, options->mean);
  rest = rest && *rest == ':' ? parse_channels(rest + 1, options->deviation) : NULL;
  if (rest && !*rest && !strchr(text, ' ')) return;
  fail(
      "--normalize cannot be '%s'; choose from %s, or give MEAN:STD in pixel values, such as "
      "127.5:127.5 or 124,116,104:58,57,57",
      text, list_names(get_normalization_name, 0));
}

// Reads up to four whole numbers separated by commas. Returns how many, or 0 for any other text.
static size_t parse_integers(const char *text, size_t max_value, size_t values[4]) {
  for (size_t i = 0; i < 4; i++) {
    const size_t digits = strspn(text, "0123456789");
    values[i] = strtoul(text, NULL, 10);
    if (digits == 0 || values[i] > max_value) return 0;
    if (text[digits] != ',') return text[digits] ? 0 : i + 1;
    text += digits + 1;
  }
  return 0;
}

static isobit_rectangle parse_crop(const char *text) {
  size_t n[4] = {0};
  if (text && (parse_integers(text, INT32_MAX, n) != 4 || n[2] == 0 || n[3] == 0)) {
    fail("--crop cannot be '%s'; give X,Y,WIDTH,HEIGHT in pixels, such as 0,40,640,400", text);
  }
  return (isobit_rectangle){n[0], n[1], n[2], n[3]};
}

static const uint8_t *parse_background(const char *text) {
  if (!text) return NULL;
  const char *levels = strcmp(text, "white") == 0 ? "255" : strcmp(text, "black") == 0 ? "0" : text;
  size_t n[4] = {0};
  const size_t count = parse_integers(levels, UINT8_MAX, n);
  if (count != 1 && count != 3) {
    fail("--background cannot be '%s'; give white, black, a grey from 0 to 255, or R,G,B", text);
  }
  uint8_t *colour = allocate(3, 1);
  for (size_t c = 0; c < 3; c++) colour[c] = (uint8_t)n[c % count];
  return colour;
}

static void parse_size(const char *text, isobit_image_options *options) {
  if (!text) return;
  char *list = format_string("%s", text), *separator = strchr(list, 'x');
  if (separator) *separator = ',';
  size_t n[4] = {0};
  if (!separator || parse_integers(list, INT32_MAX, n) != 2 || n[0] == 0 || n[1] == 0) {
    fail("--size cannot be '%s'; give WIDTHxHEIGHT in pixels, such as 640x480", text);
  }
  options->width = n[0];
  options->height = n[1];
}

static size_t parse_multiple(const char *text) {
  size_t n[4] = {0};
  if (text && (parse_integers(text, INT32_MAX, n) != 1 || n[0] == 0)) {
    fail("--multiple-of cannot be '%s'; give a positive integer, such as 32", text);
  }
  return n[0];
}

// Slashes separate the normalizations of a model's images. The last applies to any that follow.
static const char *get_nth_normalization(const char *list, size_t image_index) {
  if (!list) return NULL;
  for (; image_index > 0 && strchr(list, '/'); image_index--) list = strchr(list, '/') + 1;
  return format_string("%.*s", (int)strcspn(list, "/"), list);
}

static isobit_image_options parse_preprocessing(preprocessing settings) {
  const int fit = settings.fit ? find_name(settings.fit, get_fit_name, 0) : 0;
  if (fit < 0)
    fail("--fit cannot be '%s'; choose from %s", settings.fit, list_names(get_fit_name, 0));
  isobit_image_options options = {.size = sizeof options,
                                  .fit = fit,
                                  .crop = parse_crop(settings.crop),
                                  .background = parse_background(settings.background),
                                  .trust_mean = settings.is_recorded,
                                  .multiple_of = parse_multiple(settings.multiple_of)};
  parse_size(settings.size, &options);
  parse_normalization(settings.normalize, &options);
  return options;
}

preprocessing read_preprocessing(const arguments *parsed) {
  return (preprocessing){parsed->values[OPTION_NORMALIZE],
                         parsed->values[OPTION_FIT],
                         parsed->values[OPTION_CROP],
                         parsed->values[OPTION_BACKGROUND],
                         parsed->values[OPTION_SIZE],
                         .multiple_of = parsed->values[OPTION_MULTIPLE_OF],
                         .sample_rate = parsed->values[OPTION_SAMPLE_RATE]};
}

static const char *format_field(const char *key, const char *value) {
  return value ? format_string(" %s=%s", key, value) : "";
}

const char *format_preprocessing_line(preprocessing settings) {
  return format_string(
      "%s %s%s%s%s%s%s", settings.normalize, settings.fit, format_field("crop", settings.crop),
      format_field("background", settings.background), format_field("size", settings.size),
      format_field("multiple-of", settings.multiple_of),
      format_field("sample-rate", settings.sample_rate));
}

// A program that makes a record may put words of its own after the first two.
preprocessing parse_preprocessing_line(const char *line, uint32_t record_format) {
  preprocessing settings = {.is_recorded = true, .is_legacy = record_format < 3};
  for (char *word = strtok(format_string("%s", line), " \t"); word; word = strtok(NULL, " \t")) {
    if (!settings.normalize) {
      settings.normalize = word;
    } else if (!settings.fit) {
      settings.fit = word;
    } else if (strncmp(word, "crop=", strlen("crop=")) == 0) {
      settings.crop = strchr(word, '=') + 1;
    } else if (strncmp(word, "background=", strlen("background=")) == 0) {
      settings.background = strchr(word, '=') + 1;
    } else if (!settings.is_legacy && strncmp(word, "size=", strlen("size=")) == 0) {
      settings.size = strchr(word, '=') + 1;
    } else if (!settings.is_legacy && strncmp(word, "multiple-of=", strlen("multiple-of=")) == 0) {
      settings.multiple_of = strchr(word, '=') + 1;
    } else if (strncmp(word, "sample-rate=", strlen("sample-rate=")) == 0) {
      settings.sample_rate = strchr(word, '=') + 1;
    }
  }
  return settings;
}

static const char *format_channels(const float values[3]) {
  const char *first = format_number(values[0], true);
  if (values[0] == values[1] && values[0] == values[2]) return first;
  return format_string("%s,%s,%s", first, format_number(values[1], true),
                       format_number(values[2], true));
}

const char *format_normalization(const isobit_normalization_info *info) {
  if (info->normalization != ISOBIT_NORMALIZATION_CUSTOM) {
    return isobit_normalization_name(info->normalization);
  }
  return format_string("%s:%s", format_channels(info->mean), format_channels(info->deviation));
}

const char *get_basis_name(isobit_normalization_basis basis) {
  if (basis == ISOBIT_BASIS_METADATA) return "metadata";
  return basis == ISOBIT_BASIS_QUANTIZATION ? "quantization" : "type";
}

// What "auto" means in a record of format 1 or 2: a guess from the type alone.
static isobit_normalization get_legacy_normalization(const isobit_tensor_info *tensor) {
  const isobit_normalization inferred =
      isobit_normalization_for(tensor->dtype, tensor->quantization);
  if (inferred != ISOBIT_NORMALIZATION_AUTO) return inferred;
  return get_element_type(tensor->dtype).kind == 'f' ? ISOBIT_NORMALIZATION_SIGNED
                                                     : ISOBIT_NORMALIZATION_RAW;
}

static void choose_normalization(const char *subject, const isobit_tensor_info *tensor,
                                 isobit_image_options *options, image_report *report) {
  isobit_normalization_info info = *tensor->normalization;
  if (report->applied.is_legacy && (report->applied.normalize || !info.normalization)) {
    info.normalization = get_legacy_normalization(tensor);
  }
  if (info.normalization == ISOBIT_NORMALIZATION_AUTO) {
    const char *reason =
        info.basis == ISOBIT_BASIS_UNUSUAL_RANGE
            ? format_string(" (its quantized range, %.4g to %.4g, is unusual for an image)",
                            (double)info.least, (double)info.greatest)
            : "";
    fail(
        "%s: the model does not show its normalization%s; pass --normalize with raw (0 to 255), "
        "unit (0 to 1), signed (-1 to 1), imagenet or MEAN:STD",
        subject, reason);
  }
  options->normalization = info.normalization;
  memcpy(options->mean, info.mean, sizeof info.mean);
  memcpy(options->deviation, info.deviation, sizeof info.deviation);
  report->applied.normalize = format_normalization(&info);
  report->basis = get_basis_name(info.basis);
}

// Removes the alpha channel of an 8-bit image in place.
static void drop_alpha(isobit_image *image) {
  if (image->channels % 2 != 0) return;
  uint8_t *pixels = (uint8_t *)image->pixels;
  const size_t colours = --image->channels;
  for (size_t i = 0; i < image->width * image->height; i++) {
    memmove(pixels + i * colours, pixels + i * (colours + 1), colours);
  }
  image->stride = 0;
}

array convert_image(const isobit_context *context, const file *source, size_t image_index,
                    const isobit_tensor_info *tensor, preprocessing settings, bool uses_image_size,
                    image_report *report) {
  settings.normalize = get_nth_normalization(settings.normalize, image_index);
  isobit_image_options options = parse_preprocessing(settings);
  options.dtype = tensor->dtype;
  options.quantization = tensor->quantization;
  options.shape = tensor->shape;
  options.rank = tensor->rank;
  const bool has_default_fit = !settings.is_recorded && !settings.fit;
  settings.fit = get_fit_name((int)options.fit);
  if (has_default_fit) options.fit = ISOBIT_FIT_AUTO;

  isobit_image image;
  const char *reason =
      image_decode(source->bytes, source->size, settings.is_legacy, &image, &options.bit_depth);
  if (reason) fail("%s: cannot decode the image: %s", source->path, reason);
  adopt_allocation((void *)image.pixels);
  if (settings.is_legacy && !settings.background) drop_alpha(&image);
  *report = (image_report){image.width, image.height, settings, .basis = "given"};

  const char *subject =
      format_string("%s as an input of %s", source->path, describe_tensor(tensor));
  size_t shape[4];
  require_ok(isobit_image_shape(&image, &options, uses_image_size ? tensor->open_names : NULL,
                                shape, &options.layout, &library_error),
             subject);
  options.shape = shape;
  report->channels_first = options.layout == ISOBIT_LAYOUT_NCHW;
  require_ok(isobit_image_place(&image, &options, &report->placement, &library_error), subject);
  const array values = make_array(tensor->dtype, shape, tensor->rank, NULL);
  if (options.normalization == ISOBIT_NORMALIZATION_AUTO)
    choose_normalization(subject, tensor, &options, report);
  require_ok(
      isobit_image_to_tensor(context, &image, values.data, values.count, &options, &library_error),
      subject);
  return values;
}
