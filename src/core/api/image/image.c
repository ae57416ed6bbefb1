// Image to tensor. After resizing, 8-bit samples are normalized and quantized by one lookup table
// per channel, and 16-bit samples are normalized directly.
#include "isobit/image.h"

#include <string.h>

#include "core/api/image/geometry.h"
#include "core/api/image/normalization.h"
#include "core/api/image/resize.h"
#include "core/api/operators/encoding.h"
#include "core/base/context.h"
#include "core/base/float_env.h"
#include "core/base/size.h"

enum { LEVELS = 256 };
static const char name[] = "image";

typedef struct tensor {
  isb_frame frame;
  isobit_rectangle filled;  // By the image. The rest is padding.
  size_t element_size;
  char *data;
  const float *mean, *deviation;  // Three each.
  // What each level of each channel becomes: 256 elements of the tensor's type.
  union level_table {
    float floats[LEVELS];
    int32_t integers[LEVELS];
    uint16_t float16s[LEVELS];
    uint8_t bytes[LEVELS];
  } tables[3];
  const isb_convert_kernels *kernels;
} tensor;

// Fills in the stride.
static isobit_status check_image(isobit_image *image, size_t bit_depth, isobit_error *error) {
  if (bit_depth != 8 && bit_depth != 16) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "%s: bit_depth is %zu; it must be 8 or 16", name,
                    bit_depth);
  }
  if (image->channels < 1 || image->channels > 4) {
    return isb_fail(error, ISOBIT_ERROR_CHANNELS,
                    "%s: the image has %zu channels; it must have from 1 to 4", name,
                    image->channels);
  }
  const size_t row = image->width * image->channels * bit_depth / 8;
  if (image->stride == 0) image->stride = row;
  if (image->stride >= row) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_STRIDE, "%s: the stride is %zu, but a row has %zu bytes",
                  name, image->stride, row);
}

// Model cards print means and deviations for pixels from 0 to 1. Taken as pixel values, those would
// saturate every input.
static isobit_status check_units(const isobit_image_options *options, size_t channels,
                                 isobit_error *error) {
  for (size_t c = 0; c < channels; c++) {
    if (!isb_is_for_unit_pixels(options->mean[c], options->deviation[c])) return ISOBIT_OK;
  }
  return isb_fail(error, ISOBIT_ERROR_SCALE,
                  "%s: the mean %g and deviation %g are for pixels from 0 to 1, but pixels go to "
                  "255; multiply each mean and deviation by 255",
                  name, (double)options->mean[0], (double)options->deviation[0]);
}

// Also resolves the default normalization and bit depth.
static isobit_status check_options(isobit_image_options *options, isobit_error *error) {
  const isobit_dtype dtype = options->dtype;
  if (!isobit_normalization_name(options->normalization)) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s: normalization is %d; it must be from 0 to %d", name,
                    (int)options->normalization, ISOBIT_NORMALIZATION_CUSTOM);
  }
  if (options->normalization == ISOBIT_NORMALIZATION_AUTO) {
    options->normalization = isobit_normalization_for(dtype, options->quantization);
  }
  if (options->normalization == ISOBIT_NORMALIZATION_AUTO) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s: the model does not show how to normalize pixels for this %s input; pass "
                    "`normalization` as raw (0 to 255), unit (0 to 1), signed (-1 to 1), imagenet, "
                    "or a mean and deviation",
                    name, isb_describe_dtype(dtype));
  }
  if (options->bit_depth == 0) options->bit_depth = 8;
  const bool raw = options->normalization == ISOBIT_NORMALIZATION_RAW;
  if (isb_is_quantized(dtype) && !raw && options->quantization.scale == 0) {
    return isb_fail(error, ISOBIT_ERROR_SCALE,
                    "%s: the %s input is not quantized (its scale is 0), so its normalization must "
                    "be raw, not %s",
                    name, isb_describe_dtype(dtype),
                    isobit_normalization_name(options->normalization));
  }
  if (isb_is_quantized(dtype)) {
    return raw ? ISOBIT_OK
               : isb_check_quantization(name, "the tensor's", dtype, options->quantization, error);
  }
  if (isb_is_float(dtype) || (dtype == ISOBIT_INT32 && raw)) return ISOBIT_OK;
  return isb_fail(
      error, ISOBIT_ERROR_TYPE,
      "%s: the tensor is %s; it must be float32, float16, int8 or uint8, or int32 for raw pixels",
      name, isb_describe_dtype(dtype));
}

static ISB_NOINLINE isobit_status fill_table(const isobit_image_options *options, size_t channel,
                                             tensor *t, isobit_error *error) {
  const float mean = t->mean[channel], deviation = t->deviation[channel];
  union level_table *table = &t->tables[channel];
  if (!__builtin_isfinite(mean) || !__builtin_isfinite(deviation) || deviation <= 0) {
    return isb_fail(error, ISOBIT_ERROR_SCALE,
                    "%s: channel %zu has mean %g and deviation %g; both must be finite, and the "
                    "deviation above zero",
                    name, channel, (double)mean, (double)deviation);
  }
  union level_table wide;
  for (int32_t level = 0; level < LEVELS; level++) {
    if (options->dtype == ISOBIT_INT32) {
      wide.integers[level] = level;
    } else {
      wide.floats[level] = ((float)level - mean) / deviation;
    }
  }
  *table = wide;
  if (options->dtype == ISOBIT_FLOAT16)
    t->kernels->narrow_to_float16(wide.floats, table->float16s, LEVELS);
  if (!isb_is_quantized(options->dtype)) return ISOBIT_OK;
  const isb_quantized_range all = get_dtype_range(options->dtype);
  const isobit_quantization used = options->normalization == ISOBIT_NORMALIZATION_RAW
                                       ? (isobit_quantization){1, all.min}
                                       : options->quantization;
  t->kernels->quantize(&(isb_quantization_span){&used.scale, &used.zero_point, 0}, &all, false,
                       wide.floats, table->bytes, LEVELS);
  return ISOBIT_OK;
}

static char *get_element(const tensor *t, size_t x, size_t y, size_t channel) {
  const isb_frame *frame = &t->frame;
  const size_t index = frame->planar ? (channel * frame->height + y) * frame->width + x
                                     : (y * frame->width + x) * frame->channels + channel;
  return t->data + index * t->element_size;
}

// Writes 8-bit pixels that lie `step` samples apart, from column `x` of row `y` on.
static void write_pixels(const tensor *t, size_t x, size_t y, size_t count, const uint16_t *pixels,
                         size_t step) {
  const size_t stride = t->frame.planar ? 1 : t->frame.channels;
  for (size_t c = 0; c < t->frame.channels; c++) {
    const union level_table *table = &t->tables[c];
    char *row = get_element(t, x, y, c);
    if (t->element_size == 1) {
      for (size_t i = 0; i < count; i++) row[i * stride] = (char)table->bytes[pixels[i * step + c]];
    } else if (t->element_size == 2) {
      for (size_t i = 0; i < count; i++) {
        memcpy(row + 2 * i * stride, &table->float16s[pixels[i * step + c]], 2);
      }
    } else {
      for (size_t i = 0; i < count; i++) {
        memcpy(row + 4 * i * stride, &table->floats[pixels[i * step + c]], 4);
      }
    }
  }
}

static void write_row(const void *argument, size_t y, const uint16_t *pixels) {
  const tensor *t = argument;
  write_pixels(t, t->filled.x, t->filled.y + y, t->filled.width, pixels, 4);
}

// A sample v is the pixel value v / 257. The mean and deviation are scaled instead, so that `unit`
// is exactly v / 65535. The tensor is float32 or float16.
static void write_16_bit_row(const void *argument, size_t y, const uint16_t *pixels) {
  const tensor *t = argument;
  const size_t stride = t->frame.planar ? 1 : t->frame.channels;
  for (size_t c = 0; c < t->frame.channels; c++) {
    const float mean = t->mean[c] * 257, deviation = t->deviation[c] * 257;
    char *row = get_element(t, t->filled.x, t->filled.y + y, c);
    for (size_t i = 0; i < t->filled.width; i++) {
      const float value = canonical(((float)pixels[4 * i + c] - mean) / deviation);
      if (t->element_size == sizeof value) {
        memcpy(row + i * stride * sizeof value, &value, sizeof value);
      } else {
        t->kernels->narrow_to_float16(&value, (uint16_t *)(void *)row + i * stride, 1);
      }
    }
  }
}

static void write_padding(const tensor *t, const uint8_t *background) {
  uint16_t colour[3] = {0};
  for (size_t c = 0; background && c < 3; c++) colour[c] = background[c];
  if (t->frame.channels == 1) {
    colour[0] = (uint16_t)((299 * colour[0] + 587 * colour[1] + 114 * colour[2] + 500) / 1000);
  }
  for (size_t y = 0; y < t->frame.height; y++) {
    const bool beside_image = y >= t->filled.y && y < t->filled.y + t->filled.height;
    const size_t right = t->filled.x + (beside_image ? t->filled.width : 0);
    write_pixels(t, 0, y, t->filled.x, colour, 0);
    write_pixels(t, right, y, t->frame.width - right, colour, 0);
  }
}

isobit_status isobit_image_to_tensor(const isobit_context *context, const isobit_image *image,
                                     void *output, size_t count,
                                     const isobit_image_options *options, isobit_error *error) {
  isobit_context resolved;
  isobit_image_options settings;
  ISB_TRY(isb_context_resolve(context, &resolved, error));
  ISB_TRY(isb_read_image_options(image, options, &settings, error));
  ISB_TRY(check_options(&settings, error));
  isobit_image source = *image;
  ISB_TRY(check_image(&source, settings.bit_depth, error));
  const size_t sample_size = settings.bit_depth / 8, pixel_size = sample_size * source.channels;
  tensor t = {.element_size = isobit_dtype_size(settings.dtype),
              .data = output,
              .kernels = isb_convert_kernels_for(resolved.backend)};
  const bool is_custom = settings.normalization == ISOBIT_NORMALIZATION_CUSTOM;
  t.mean = is_custom ? settings.mean : isb_normalization_presets[settings.normalization][0];
  t.deviation =
      is_custom ? settings.deviation : isb_normalization_presets[settings.normalization][1];
  ISB_TRY(isb_read_frame(&settings, &t.frame, error));
  const size_t channels = t.frame.channels;
  if (is_custom && !settings.trust_mean) {
    ISB_TRY(check_units(&settings, channels, error));
  }
  const size_t expected_count = size_mul(t.frame.width * channels, t.frame.height);
  if (count != expected_count) {
    return isb_fail(error, ISOBIT_ERROR_SHAPE,
                    "%s: the shape holds %zu elements, but the output has %zu", name,
                    expected_count, count);
  }
  const isb_region from = {source.pixels, source.height, source.width * pixel_size, source.stride};
  const isb_region to = {output, 1, size_mul(count, t.element_size), 0};
  ISB_TRY(isb_check_region(name, "`pixels`", &from, error));
  ISB_TRY(isb_check_region(name, "the output", &to, error));
  ISB_TRY(isb_check_no_overlap(name, "the pixels and the output", &from, &to, error));

  for (size_t c = 0; c < channels; c++) {
    const isb_float_env callers = isb_float_env_enter();
    const isobit_status status = fill_table(&settings, c, &t, error);
    isb_float_env_leave(callers);
    ISB_TRY(status);
  }
  const isobit_image_placement placement = isb_compute_placement(&settings, &t.frame);
  t.filled = placement.to;
  source.pixels += placement.from.y * source.stride + placement.from.x * pixel_size;
  source.width = placement.from.width;
  source.height = placement.from.height;
  const bool keeps_16_bits = sample_size == 2 && isb_is_float(settings.dtype);
  const isb_resize_parameters resize = {.image = source,
                                        .sample_size = sample_size,
                                        .keeps_16_bits = keeps_16_bits,
                                        .background = settings.background,
                                        .width = t.filled.width,
                                        .height = t.filled.height,
                                        .channels = channels,
                                        .sink = keeps_16_bits ? write_16_bit_row : write_row,
                                        .argument = &t};
  ISB_TRY(isb_resize(&resolved, &resize, error));
  write_padding(&t, settings.background);
  return ISOBIT_OK;
}
