#include "core/api/image/geometry.h"

#include <string.h>

#include "core/api/region.h"
#include "core/base/error.h"
#include "core/base/size.h"
#include "core/base/text.h"

enum { MAX_SIDE = 65536, MAX_RANK = 4 };
static const char name[] = "image";

static isobit_status check_sides(const char *owner, size_t width, size_t height,
                                 isobit_error *error) {
  if (width - 1 < MAX_SIDE && height - 1 < MAX_SIDE) return ISOBIT_OK;
  return isb_fail(error, width && height ? ISOBIT_ERROR_LIMIT : ISOBIT_ERROR_SHAPE,
                  "%s: the %s is %zu by %zu; each side must be from 1 to %d", name, owner, width,
                  height, MAX_SIDE);
}

isobit_status isb_read_image_options(const isobit_image *image, const isobit_image_options *actual,
                                     isobit_image_options *options, isobit_error *error) {
  ISB_TRY(isb_require(name, "the image", image, error));
  ISB_TRY(isb_require(name, "`options`", actual, error));
  ISB_TRY(isb_read_options(actual, options, sizeof *options, "isobit_image_options", error));
  if ((size_t)options->layout > ISOBIT_LAYOUT_NCHW || (size_t)options->fit > ISOBIT_FIT_AUTO) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT,
                    "%s: layout (%d) must be from 0 to 2, and fit (%d) from 0 to 3", name,
                    (int)options->layout, (int)options->fit);
  }
  if (options->rank > 0) ISB_TRY(isb_require(name, "the shape", options->shape, error));
  ISB_TRY(check_sides("image", image->width, image->height, error));
  isobit_rectangle *crop = &options->crop;
  if (!crop->x && !crop->y && !crop->width && !crop->height) {
    *crop = (isobit_rectangle){0, 0, image->width, image->height};
  }
  if (crop->width && crop->height && size_add(crop->x, crop->width) <= image->width &&
      size_add(crop->y, crop->height) <= image->height) {
    return ISOBIT_OK;
  }
  return isb_fail(error, ISOBIT_ERROR_SHAPE,
                  "%s: the crop is %zu by %zu at (%zu, %zu); it must hold a pixel, and lie within "
                  "the image of %zu by %zu",
                  name, crop->width, crop->height, crop->x, crop->y, image->width, image->height);
}

static bool is_channel_count(size_t size) { return size == 1 || size == 3; }

static isobit_status fail_shape(const isobit_image_options *options, isobit_error *error) {
  char shape[64];
  isb_text text = isb_make_text(shape, sizeof shape);
  for (size_t i = 0; i < options->rank && text.length < sizeof shape; i++) {
    isb_text_append(&text, "%s%zu", i ? ", " : "", options->shape[i]);
  }
  return isb_fail(error, ISOBIT_ERROR_SHAPE,
                  "%s: the tensor is not one image; its shape must be [1, height, width, "
                  "channels] or [1, channels, height, width], with 1 or 3 channels, not [%s]",
                  name, shape);
}

// Audio features and flat vectors have the shape of a long, thin, grey image. So does a line of
// text for OCR, but its short side has at least MIN_TEXT_HEIGHT pixels.
static bool is_feature_shape(const isb_frame *frame) {
  enum { MIN_LENGTH = 32, MAX_IMAGE_RATIO = 3, MIN_TEXT_HEIGHT = 16, MAX_TEXT_RATIO = 32 };
  const size_t short_side = size_min(frame->width, frame->height);
  const size_t long_side = size_max(frame->width, frame->height);
  const size_t max_ratio = short_side < MIN_TEXT_HEIGHT ? MAX_IMAGE_RATIO : MAX_TEXT_RATIO;
  return frame->channels == 1 && long_side >= MIN_LENGTH && long_side > max_ratio * short_side;
}

static isobit_status check_auto_fit(const isobit_image_options *options, const isb_frame *frame,
                                    isobit_error *error) {
  if (options->fit != ISOBIT_FIT_AUTO || options->width || options->height) return ISOBIT_OK;
  // The tensor's aspect ratio is wide / tall times the image's.
  const uint64_t wide = (uint64_t)frame->width * options->crop.height;
  const uint64_t tall = (uint64_t)frame->height * options->crop.width;
  const bool is_distorted = frame->width > frame->height ? wide > 2 * tall : tall > 2 * wide;
  if (!is_distorted || !is_feature_shape(frame)) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_SHAPE,
                  "%s: a one-channel input of %zu by %zu does not look like one for an image of "
                  "%zu by %zu; pass an array, or set `fit` to stretch, crop or contain",
                  name, frame->width, frame->height, options->crop.width, options->crop.height);
}

isobit_status isb_read_frame(const isobit_image_options *options, isb_frame *frame,
                             isobit_error *error) {
  const size_t *shape = options->shape;
  size_t rank = options->rank;
  if (rank == MAX_RANK && shape[0] == 1) {
    shape++;
    rank--;
  }
  frame->planar =
      rank == 3 && (options->layout == ISOBIT_LAYOUT_AUTO ? !is_channel_count(shape[2])
                                                          : options->layout == ISOBIT_LAYOUT_NCHW);
  frame->channels = rank == 2 ? 1 : rank == 3 ? shape[frame->planar ? 0 : 2] : 0;
  if (!is_channel_count(frame->channels)) return fail_shape(options, error);
  frame->height = shape[frame->planar];
  frame->width = shape[frame->planar + 1];
  ISB_TRY(check_sides("tensor", frame->width, frame->height, error));
  return check_auto_fit(options, frame, error);
}

static size_t scale_side(size_t side, size_t numerator, size_t denominator) {
  const uint64_t scaled = ((uint64_t)side * numerator + denominator / 2) / denominator;
  return scaled == 0 ? 1 : scaled > UINT32_MAX ? UINT32_MAX : (size_t)scaled;
}

// The largest central part of `outer` that has the proportions of `aspect`.
static isobit_rectangle fit_centered(isobit_rectangle outer, isobit_rectangle aspect) {
  const bool too_wide =
      (uint64_t)outer.width * aspect.height > (uint64_t)outer.height * aspect.width;
  const size_t width =
      too_wide ? scale_side(outer.height, aspect.width, aspect.height) : outer.width;
  const size_t height =
      too_wide ? outer.height : scale_side(outer.width, aspect.height, aspect.width);
  return (isobit_rectangle){outer.x + (outer.width - width) / 2,
                            outer.y + (outer.height - height) / 2, width, height};
}

isobit_image_placement isb_compute_placement(const isobit_image_options *options,
                                             const isb_frame *frame) {
  const isobit_rectangle from = options->crop, to = {0, 0, frame->width, frame->height};
  return (isobit_image_placement){options->fit == ISOBIT_FIT_CROP ? fit_centered(from, to) : from,
                                  options->fit == ISOBIT_FIT_CONTAIN ? fit_centered(to, from) : to,
                                  frame->width, frame->height};
}

isobit_status isobit_image_place(const isobit_image *image, const isobit_image_options *options,
                                 isobit_image_placement *placement, isobit_error *error) {
  isobit_image_options resolved;
  isb_frame frame = {0};
  ISB_TRY(isb_read_image_options(image, options, &resolved, error));
  ISB_TRY(isb_require(name, "`placement`", placement, error));
  ISB_TRY(isb_read_frame(&resolved, &frame, error));
  *placement = isb_compute_placement(&resolved, &frame);
  return ISOBIT_OK;
}

// Takes the three dimensions after the batch. A dynamic one's stored size says nothing about the
// layout.
static bool has_channels_first(const size_t sizes[3], const bool is_dynamic[3]) {
  return is_dynamic[2] ? !is_dynamic[0] && is_channel_count(sizes[0]) : !is_channel_count(sizes[2]);
}

// Each array holds the height, then the width.
static isobit_status resolve_sides(size_t sides[2], const bool is_dynamic[2],
                                   const isobit_image_options *options, isobit_error *error) {
  static const char *const side_names[] = {"height", "width"};
  const size_t requested[] = {options->height, options->width};
  const size_t image[] = {options->crop.height, options->crop.width};
  const size_t multiple = size_max(options->multiple_of, 1);
  if (multiple > MAX_SIDE || requested[0] > MAX_SIDE || requested[1] > MAX_SIDE) {
    return isb_fail(error, ISOBIT_ERROR_LIMIT,
                    "%s: the requested width (%zu), height (%zu) and multiple (%zu) must each be "
                    "at most %d",
                    name, requested[1], requested[0], multiple, MAX_SIDE);
  }
  size_t known[2];
  for (size_t i = 0; i < 2; i++) {
    known[i] = is_dynamic[i] ? requested[i] : sides[i];
    if (requested[i] && requested[i] != known[i]) {
      return isb_fail(error, ISOBIT_ERROR_SHAPE,
                      "%s: the requested %s is %zu, but the input's is fixed at %zu", name,
                      side_names[i], requested[i], sides[i]);
    }
    if (!is_dynamic[0] && !is_dynamic[1] && sides[i] % multiple != 0) {
      return isb_fail(error, ISOBIT_ERROR_SHAPE,
                      "%s: the input's %s is fixed at %zu, which is not a multiple of %zu", name,
                      side_names[i], sides[i], multiple);
    }
  }
  for (size_t i = 0; i < 2; i++) {
    if (!is_dynamic[i]) continue;
    const size_t side = known[i]       ? known[i]
                        : known[1 - i] ? scale_side(known[1 - i], image[i], image[1 - i])
                                       : image[i];
    sides[i] = size_mul(scale_side(side, 1, multiple), multiple);
  }
  return ISOBIT_OK;
}

isobit_status isobit_image_shape(const isobit_image *image, const isobit_image_options *options,
                                 const char *const *open_names, size_t shape[4],
                                 isobit_image_layout *layout, isobit_error *error) {
  isobit_image_options resolved;
  ISB_TRY(isb_read_image_options(image, options, &resolved, error));
  ISB_TRY(isb_require(name, "`shape`", shape, error));
  ISB_TRY(isb_require(name, "`layout`", layout, error));
  const size_t rank = resolved.rank;
  if (rank < 2 || rank > MAX_RANK) return fail_shape(&resolved, error);
  size_t sizes[MAX_RANK] = {0};
  bool is_dynamic[MAX_RANK] = {0};
  for (size_t i = 0; i < rank; i++) {
    sizes[i] = resolved.shape[i];
    is_dynamic[i] = open_names && open_names[i];
  }
  // Of three dimensions, the first is a batch if the last cannot be channels.
  if (is_dynamic[0] &&
      (rank == MAX_RANK || (rank == 3 && !is_dynamic[2] && !is_channel_count(sizes[2])))) {
    sizes[0] = 1;
    is_dynamic[0] = false;
  }
  size_t height_axis = 0;
  if (rank > 2) {
    const size_t first = rank - 3;
    const bool planar = resolved.layout == ISOBIT_LAYOUT_AUTO
                            ? has_channels_first(sizes + first, is_dynamic + first)
                            : resolved.layout == ISOBIT_LAYOUT_NCHW;
    const size_t channel_axis = planar ? first : first + 2;
    if (is_dynamic[channel_axis]) sizes[channel_axis] = image->channels < 3 ? 1 : 3;
    height_axis = first + planar;
    resolved.layout = planar ? ISOBIT_LAYOUT_NCHW : ISOBIT_LAYOUT_NHWC;
  }
  ISB_TRY(resolve_sides(sizes + height_axis, is_dynamic + height_axis, &resolved, error));
  resolved.shape = sizes;
  ISB_TRY(isb_read_frame(&resolved, &(isb_frame){0}, error));
  memcpy(shape, sizes, rank * sizeof *sizes);
  *layout = resolved.layout;
  return ISOBIT_OK;
}
