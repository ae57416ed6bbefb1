// Image preprocessing for a model's input, mapping boxes back to the image, and top-k classes.
// docs/images.md has examples.
//
// These functions keep no state and may be called from any thread.
#ifndef ISOBIT_IMAGE_H_
#define ISOBIT_IMAGE_H_

#include "isobit/base.h"

#ifdef __cplusplus
extern "C" {
#endif

// Rows of pixels, top first. A sample is a byte, unless the options' `bit_depth` is 16.
typedef struct isobit_image {
  const uint8_t *pixels;
  size_t width, height;  // From 1 to 65,536.
  size_t channels;       // 1 (grey), 2 (grey, alpha), 3 (RGB) or 4 (RGBA).
  size_t stride;         // Bytes from one row to the next; 0 means no padding.
} isobit_image;

// What a pixel value p from 0 to 255 becomes. Except under RAW, that number is then quantized.
// For a 16-bit sample v, p is v / 257 in a float tensor, and v >> 8 in an integer one.
typedef enum isobit_normalization {
  ISOBIT_NORMALIZATION_AUTO = 0,      // isobit_normalization_for decides, or else it is an error.
  ISOBIT_NORMALIZATION_RAW = 1,       // The element is p itself, or p - 128 for int8.
  ISOBIT_NORMALIZATION_UNIT = 2,      // p / 255, from 0 to 1.
  ISOBIT_NORMALIZATION_SIGNED = 3,    // (p - 127.5) / 127.5, from -1 to 1.
  ISOBIT_NORMALIZATION_IMAGENET = 4,  // ImageNet's mean and deviation, as PyTorch models expect.
  ISOBIT_NORMALIZATION_CUSTOM = 5     // (p - mean[channel]) / deviation[channel].
} isobit_normalization;

// "auto", "raw", "unit", "signed", "imagenet" or "custom". NULL past the last.
ISOBIT_API const char *isobit_normalization_name(isobit_normalization normalization);

// What the type and quantization show: IMAGENET for a quantized range of about -2.1 to 2.6, and RAW
// for another usual pixel range or for unquantized integers. Otherwise, as for float32, it is AUTO.
// For a model's input, prefer the `normalization` of its isobit_tensor_info, which uses more.
ISOBIT_API isobit_normalization isobit_normalization_for(isobit_dtype dtype,
                                                         isobit_quantization quantization);

typedef enum isobit_normalization_basis {
  ISOBIT_BASIS_GUESS = 0,          // None: RAW for unquantized integers, and otherwise AUTO.
  ISOBIT_BASIS_UNUSUAL_RANGE = 1,  // The quantized range is not a usual pixel range, so AUTO.
  ISOBIT_BASIS_QUANTIZATION = 2,   // The quantized range, from `least` to `greatest`.
  ISOBIT_BASIS_METADATA = 3        // TFLite's mean and deviation, or an Ultralytics export.
} isobit_normalization_basis;

// The normalization of a model's input. Copy the first three fields into isobit_image_options.
typedef struct isobit_normalization_info {
  isobit_normalization normalization;  // AUTO if the model shows none: the caller must choose.
  float mean[3], deviation[3];         // Under CUSTOM.
  isobit_normalization_basis basis;
  float least, greatest;  // The quantized range of the input or of its first quantize node, or 0.
} isobit_normalization_info;

typedef enum isobit_image_layout {
  ISOBIT_LAYOUT_AUTO = 0,  // NHWC if the last dimension is 1 or 3, and otherwise NCHW.
  ISOBIT_LAYOUT_NHWC = 1,
  ISOBIT_LAYOUT_NCHW = 2
} isobit_image_layout;

typedef enum isobit_image_fit {
  ISOBIT_FIT_STRETCH = 0,  // The whole image, whatever that does to its proportions.
  ISOBIT_FIT_CROP = 1,     // The largest central part that has the tensor's proportions.
  ISOBIT_FIT_CONTAIN = 2,  // The whole image in its proportions, centred on the background.
  // STRETCH, but a SHAPE error if the tensor looks like audio features or a flat vector and the
  // image has another aspect ratio. It is the default of the CLI and the packages.
  ISOBIT_FIT_AUTO = 3
} isobit_image_fit;

// In pixels, from the top left corner.
typedef struct isobit_rectangle {
  size_t x, y, width, height;
} isobit_rectangle;

typedef struct isobit_image_options {
  size_t size;  // sizeof(isobit_image_options).
  // The tensor, as the model describes it.
  isobit_dtype dtype;                // float32, float16, int8, uint8 or int32.
  isobit_quantization quantization;  // Used for int8 and uint8, except under RAW.
  // [1, height, width, channels] or [1, channels, height, width], with 1 or 3 channels. The batch
  // may be left out, and the channel of a grey image too: [1, height, width], [height, width].
  const size_t *shape;
  size_t rank;
  isobit_image_layout layout;
  isobit_image_fit fit;
  isobit_normalization normalization;
  float mean[3], deviation[3];  // Under CUSTOM, in pixel values. A grey tensor uses the first.
  isobit_rectangle crop;        // The part of the image to use, before `fit`. Zeros mean all.
  // Red, green and blue, to show through transparent pixels and around a contained image. With
  // NULL, transparent pixels are composited over white and the padding is black.
  const uint8_t *background;
  // A mean and deviation that look meant for pixels from 0 to 1 are an error, unless this is set.
  bool trust_mean;
  size_t bit_depth;  // Of the image's samples: 8, or 16 in native byte order. 0 means 8.
  // For isobit_image_shape: the size of a dynamic width and height, and a number whose nearest
  // positive multiple each is then rounded to. 0 leaves each unset.
  size_t width, height, multiple_of;
} isobit_image_options;

// Resizes, normalises and quantizes an image, with the same bits on every target.
//
// The filter is bilinear, widened when shrinking so that every pixel counts. An image of the right
// size is not filtered. Colour becomes grey by BT.601's weights, and grey is repeated for colour.
// `count` is the number of elements in `output`, which must be the shape's. Allocates a few rows.
//
// Errors: NULL, ARGUMENT (also for AUTO where the type and quantization show no normalization),
// TYPE, SHAPE, CHANNELS, STRIDE, LIMIT, OVERFLOW, OVERLAP, SCALE (also for
// a mean and deviation that are plainly meant for pixels from 0 to 1), ZERO_POINT, MEMORY.
ISOBIT_API isobit_status isobit_image_to_tensor(const isobit_context *context,
                                                const isobit_image *image, void *output,
                                                size_t count, const isobit_image_options *options,
                                                isobit_error *error);

// The part `from` of the image fills the part `to` of the tensor. So a coordinate x in the tensor's
// pixels is at from.x + (x - to.x) * from.width / to.width in the image, and likewise for y.
typedef struct isobit_image_placement {
  isobit_rectangle from, to;
  size_t width, height;  // Of the whole tensor, for models whose boxes go from 0 to 1.
} isobit_image_placement;

// Says where isobit_image_to_tensor puts the image. Reads only the image's width and height,
// and the options' shape, layout, fit and crop.
//
// Errors: NULL, ARGUMENT, SHAPE, LIMIT.
ISOBIT_API isobit_status isobit_image_place(const isobit_image *image,
                                            const isobit_image_options *options,
                                            isobit_image_placement *placement, isobit_error *error);

// Resolves an input's dynamic dimensions for an image. `open_names` is from the input's
// isobit_tensor_info. A dynamic height and width are the options' `height` and `width`, or else
// those of the image or of `crop`. If only one is known, the other keeps the image's aspect ratio.
// Dynamic channels become 1 or 3, and a dynamic batch 1. `layout` receives the layout, since a
// shape alone can be ambiguous. Put `shape` and `layout` in the options.
//
// Errors: NULL, ARGUMENT, SHAPE, LIMIT.
ISOBIT_API isobit_status isobit_image_shape(const isobit_image *image,
                                            const isobit_image_options *options,
                                            const char *const *open_names, size_t shape[4],
                                            isobit_image_layout *layout, isobit_error *error);

// Writes the indices of the `k` largest of `count` values of any type, largest first. Of equal
// values the earlier comes first, and NaNs come last.
//
// Errors: NULL, TYPE, SHAPE (`k` is above `count`), OVERFLOW, OVERLAP.
ISOBIT_API isobit_status isobit_top_k(isobit_dtype dtype, const void *values, size_t count,
                                      size_t *indices, size_t k, isobit_error *error);

#ifdef __cplusplus
}
#endif

#endif  // ISOBIT_IMAGE_H_
