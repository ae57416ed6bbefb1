// Images to tensors, and top-k. The golden data pins their bits; this tries their properties.
#include "isobit/image.h"

#include <math.h>
#include <string.h>

#include "support/operator_checks.h"

static isobit_image_options raw_tensor(const size_t *shape, size_t rank) {
  return (isobit_image_options){sizeof(isobit_image_options), ISOBIT_UINT8, .shape = shape,
                                .rank = rank};
}

// A triangle over pixel centres, as wide as a pixel of the coarser image.
static double triangle(size_t i, size_t from, size_t o, size_t to) {
  const double ratio = (double)from / (double)to;
  return fmax(0, 1 - fabs((double)i + 0.5 - ((double)o + 0.5) * ratio) / fmax(ratio, 1));
}

static double naive_pixel(const isobit_image *image, const size_t shape[3], size_t y, size_t x,
                          size_t c) {
  double sum = 0, total = 0;
  for (size_t row = 0; row < image->height; row++) {
    const double down = triangle(row, image->height, y, shape[0]);
    for (size_t column = 0; down > 0 && column < image->width; column++) {
      const uint8_t *p = image->pixels + row * image->stride + column * image->channels;
      const double weight = down * triangle(column, image->width, x, shape[1]);
      const double alpha = image->channels % 2 ? 1 : p[image->channels - 1] / 255.0;
      double rgb[3];  // Composited over white.
      for (size_t k = 0; k < 3; k++) {
        rgb[k] = round(p[image->channels < 3 ? 0 : k] * alpha + 255 * (1 - alpha));
      }
      sum += weight * (shape[2] == 3 ? rgb[c] : 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]);
      total += weight;
    }
  }
  return sum / total;
}

TEST_EACH_BACKEND(resizing_rounds_the_true_filter_to_the_nearest_level) {
  for (int round = 0; round < 60; round++) {
    isobit_image image = {NULL, random_size(1, 30), random_size(1, 20), random_size(1, 4), 0};
    image.stride = image.width * image.channels + random_size(0, 3);
    image.pixels = random_bytes((image.height - 1) * image.stride + image.width * image.channels);
    const size_t shape[] = {random_size(1, 9), random_size(1, 12), round % 2 ? 3 : 1},
                 count = shape[0] * shape[1] * shape[2];
    const isobit_image_options options = raw_tensor(shape, 3);
    uint8_t *actual = random_bytes(count);
    CHECK_OK(isobit_image_to_tensor(context, &image, actual, count, &options, &test_error));
    for (size_t i = 0; i < count; i++) {
      const double expected = naive_pixel(&image, shape, i / shape[2] / shape[1],
                                          i / shape[2] % shape[1], i % shape[2]);
      CHECK(fabs(actual[i] - expected) < 0.501, "round %d: element %zu is %d, not %g", round, i,
            actual[i], expected);
    }
  }
}

TEST_EACH_BACKEND(fine_stripes_shrink_to_grey_even_from_the_longest_side) {
  enum { LONG = 65536 };
  uint8_t *stripes = test_buffer(LONG), actual[3];
  for (size_t i = 0; i < LONG; i++) stripes[i] = i % 2 ? 254 : 0;
  const isobit_image_options options = raw_tensor((size_t[]){1, 3}, 2);
  CHECK_OK(isobit_image_to_tensor(context, &(isobit_image){stripes, LONG, 1, 1, 0}, actual, 3,
                                  &options, &test_error));
  CHECK_SAME(ISOBIT_UINT8, actual, ((uint8_t[]){127, 127, 127}), 3);
}

TEST_EACH_BACKEND(an_opaque_image_of_the_right_size_is_only_rearranged) {
  uint8_t *rgba = random_bytes(4 * 3 * 4);
  for (size_t pixel = 0; pixel < 12; pixel++) rgba[4 * pixel + 3] = 255;
  const isobit_image image = {rgba, 3, 4, 4, 0};
  isobit_image_options options = raw_tensor((size_t[]){1, 3, 4, 3}, 4);
  options.layout = ISOBIT_LAYOUT_NCHW;
  options.dtype = ISOBIT_FLOAT32;
  options.normalization = ISOBIT_NORMALIZATION_CUSTOM;
  for (int c = 0; c < 3; c++) {
    options.mean[c] = (float)c;
    options.deviation[c] = (float)c + 3;
  }
  float actual[36], expected[36];
  for (size_t i = 0; i < 36; i++) {
    const size_t c = i / 12, pixel = i % 12;
    expected[i] = ((float)rgba[4 * pixel + c] - options.mean[c]) / options.deviation[c];
  }
  CHECK_OK(isobit_image_to_tensor(context, &image, actual, 36, &options, &test_error));
  CHECK_SAME(ISOBIT_FLOAT32, actual, expected, 36);
}

TEST_EACH_BACKEND(a_contained_image_is_centred_on_the_background) {
  uint8_t white[32], actual[48];
  memset(white, 255, sizeof white);
  isobit_image_options options = raw_tensor((size_t[]){1, 4, 4, 1}, 4);
  options.fit = ISOBIT_FIT_CONTAIN;
  options.background = (uint8_t[]){114, 114, 114};
  CHECK_OK(isobit_image_to_tensor(context, &(isobit_image){white, 8, 4, 1, 0}, actual, 16, &options,
                                  &test_error));
  for (size_t i = 0; i < 16; i++)
    CHECK(actual[i] == (i < 4 || i >= 12 ? 114 : 255), "wide, %zu", i);

  options.shape = (size_t[]){1, 3, 4, 4};
  options.background = (uint8_t[]){1, 2, 3};
  CHECK_OK(isobit_image_to_tensor(context, &(isobit_image){white, 4, 8, 1, 0}, actual, 48, &options,
                                  &test_error));
  for (size_t i = 0; i < 48; i++) {
    CHECK(actual[i] == (i % 4 == 0 || i % 4 == 3 ? 1 + i / 16 : 255), "tall, %zu", i);
  }
}

TEST_EACH_BACKEND(the_background_shows_through_alpha_before_resizing) {
  static const uint8_t background[] = {255, 100, 0};
  for (size_t channels = 2; channels <= 4; channels += 2) {
    const uint8_t *clear = random_bytes(7 * 5 * channels);
    uint8_t flat[7 * 5 * 3], actual[18], expected[18];
    for (size_t i = 0; i < sizeof flat; i++) {
      const uint8_t *pixel = clear + i / 3 * channels;
      const double alpha = pixel[channels - 1] / 255.0, value = pixel[channels == 4 ? i % 3 : 0];
      flat[i] = (uint8_t)lround(value * alpha + background[i % 3] * (1 - alpha));
    }
    isobit_image_options options = raw_tensor((size_t[]){2, 3, 3}, 3);
    CHECK_OK(isobit_image_to_tensor(context, &(isobit_image){flat, 7, 5, 3, 0}, expected, 18,
                                    &options, &test_error));
    options.background = background;
    CHECK_OK(isobit_image_to_tensor(context, &(isobit_image){clear, 7, 5, channels, 0}, actual, 18,
                                    &options, &test_error));
    CHECK_SAME(ISOBIT_UINT8, actual, expected, 18);
  }
}

TEST(a_crop_takes_only_its_rectangle) {
  const isobit_image image = {(uint8_t[]){1, 2, 3, 4, 5, 6, 7, 8, 9}, 3, 3, 1, 0};
  isobit_image_options options = raw_tensor((size_t[]){1, 2}, 2);
  options.crop = (isobit_rectangle){1, 2, 2, 1};
  uint8_t actual[9];
  CHECK_OK(isobit_image_to_tensor(context, &image, actual, 2, &options, &test_error));
  CHECK_SAME(ISOBIT_UINT8, actual, ((uint8_t[]){8, 9}), 2);
}

TEST(a_placement_has_the_source_and_target_rectangles) {
  static const isobit_image_placement expected[] = {
      [ISOBIT_FIT_STRETCH] = {{10, 20, 400, 100}, {0, 0, 80, 40}, 80, 40},
      [ISOBIT_FIT_CROP] = {{110, 20, 200, 100}, {0, 0, 80, 40}, 80, 40},
      [ISOBIT_FIT_CONTAIN] = {{10, 20, 400, 100}, {0, 10, 80, 20}, 80, 40}};
  isobit_image_options options = raw_tensor((size_t[]){1, 40, 80, 3}, 4);
  options.crop = (isobit_rectangle){10, 20, 400, 100};
  for (size_t fit = 0; fit < ISB_COUNT_OF(expected); fit++) {
    options.fit = (isobit_image_fit)fit;
    isobit_image_placement actual;
    CHECK_OK(
        isobit_image_place(&(isobit_image){NULL, 640, 480, 3, 0}, &options, &actual, &test_error));
    CHECK(memcmp(&actual, &expected[fit], sizeof actual) == 0, "fit %zu", fit);
  }
}

TEST(dynamic_dimensions_take_the_size_of_the_image) {
  static const struct {
    size_t stored[4];
    const char *open[4];
    size_t expected[4];
    isobit_image_layout layout;
  } cases[] = {{{1, 1, 1, 1}, {"", "", "", NULL}, {1, 6, 3, 1}, ISOBIT_LAYOUT_NHWC},
               {{1, 3, 1, 1}, {NULL, NULL, "h", "w"}, {1, 3, 6, 3}, ISOBIT_LAYOUT_NCHW},
               {{4, 1, 1, 1}, {"", "", "", ""}, {1, 6, 3, 3}, ISOBIT_LAYOUT_NHWC},
               {{1, 32, 1, 3}, {NULL, NULL, "", NULL}, {1, 32, 16, 3}, ISOBIT_LAYOUT_NHWC},
               {{1, 8, 9, 3}, {NULL}, {1, 8, 9, 3}, ISOBIT_LAYOUT_NHWC}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    const isobit_image_options options = raw_tensor(cases[i].stored, 4);
    size_t shape[4];
    isobit_image_layout layout;
    CHECK_OK(isobit_image_shape(&(isobit_image){NULL, 3, 6, 4, 0}, &options, cases[i].open, shape,
                                &layout, &test_error));
    CHECK(memcmp(shape, cases[i].expected, sizeof shape) == 0 && layout == cases[i].layout,
          "case %zu: [%zu, %zu, %zu, %zu]", i, shape[0], shape[1], shape[2], shape[3]);
  }
}

TEST(the_default_normalization_suits_public_models) {
  static const struct {
    const char *model;
    isobit_dtype dtype;
    isobit_quantization quantization;
    isobit_normalization expected;
  } cases[] = {
      {"MobileNet v2", ISOBIT_UINT8, {0.007843138F, 127}, ISOBIT_NORMALIZATION_RAW},
      {"MobileNet v2 from PyTorch",
       ISOBIT_INT8,
       {0.018631116F, -14},
       ISOBIT_NORMALIZATION_IMAGENET},
      {"MLPerf visual wake words", ISOBIT_INT8, {0.003921569F, -128}, ISOBIT_NORMALIZATION_RAW},
      {"MoveNet", ISOBIT_UINT8, {0, 0}, ISOBIT_NORMALIZATION_RAW},
      {"a spectrogram", ISOBIT_INT8, {0.1017F, -128}, ISOBIT_NORMALIZATION_AUTO},
      {"a float model", ISOBIT_FLOAT32, {0, 0}, ISOBIT_NORMALIZATION_AUTO}};
  for (size_t i = 0; i < ISB_COUNT_OF(cases); i++) {
    const isobit_normalization actual =
        isobit_normalization_for(cases[i].dtype, cases[i].quantization);
    CHECK(actual == cases[i].expected, "%s actual %s", cases[i].model,
          isobit_normalization_name(actual));
  }
}

TEST(bad_images_and_tensors_are_refused) {
  static const uint8_t pixels[12] = {9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9};
  const isobit_image good_image = {pixels, 2, 2, 3, 0};
  const isobit_image_options good = raw_tensor((size_t[]){1, 2, 2, 3}, 4);
  uint8_t output[12] = {0};
  test_heap heap = {.allowed = 0};
  const isobit_context starved = context_with_heap(context, &heap);
#define REFUSED(mistake, status, message_part)                                               \
  do {                                                                                       \
    isobit_image image = good_image;                                                         \
    isobit_image_options options = good;                                                     \
    (void)(mistake);                                                                         \
    CHECK_FAILS(isobit_image_to_tensor(&starved, &image, output, 12, &options, &test_error), \
                ISOBIT_ERROR_##status, message_part);                                        \
  } while (0)
  REFUSED(0, MEMORY, "out of memory");
  REFUSED(image.pixels = NULL, NULL, "`pixels`");
  REFUSED(image.pixels = output, OVERLAP, "overlap");
  REFUSED(image.width = 0, SHAPE, "image is 0 by 2");
  REFUSED(image.height = 65537, LIMIT, "65536");
  REFUSED(image.channels = 5, CHANNELS, "5 channels");
  REFUSED(image.stride = 5, STRIDE, "a row has 6 bytes");
  REFUSED(image.stride = SIZE_MAX, OVERFLOW, "address space");
  REFUSED(options.shape = ((size_t[]){2, 1, 2, 3}), SHAPE, "not one image");
  REFUSED(options.shape = ((size_t[]){1, 2, 3, 2}), SHAPE, "not one image");
  REFUSED(options.shape = ((size_t[]){1, 3, 3, 3}), SHAPE,
          "holds 27 elements, but the output has 12");
  REFUSED(options.bit_depth = 12, ARGUMENT, "bit_depth is 12");
  REFUSED((options.dtype = ISOBIT_FLOAT32, options.normalization = ISOBIT_NORMALIZATION_AUTO),
          ARGUMENT, "pass `normalization`");
  REFUSED(options.rank = 0, SHAPE, "not one image");
  REFUSED(options.dtype = ISOBIT_INT64, TYPE, "int64");
  REFUSED(options.fit = (isobit_image_fit)4, ARGUMENT, "fit");
  REFUSED(options.normalization = ISOBIT_NORMALIZATION_UNIT, SCALE, "must be raw, not unit");
  REFUSED((options.quantization.scale = 1, options.normalization = ISOBIT_NORMALIZATION_CUSTOM),
          SCALE, "deviation 0");
  REFUSED(options.dtype = (isobit_dtype)6, TYPE, "must be float32");
  REFUSED(options.crop = ((isobit_rectangle){1, 0, 2, 2}), SHAPE, "crop");
  REFUSED(options.crop = ((isobit_rectangle){0, SIZE_MAX, 1, 2}), SHAPE, "crop");
  REFUSED(options.crop = ((isobit_rectangle){1, 1, 0, 0}), SHAPE, "crop");
  REFUSED((options.dtype = ISOBIT_FLOAT32, options.normalization = ISOBIT_NORMALIZATION_CUSTOM,
           memcpy(options.mean, (float[]){0.485F, 0.456F, 0.406F}, sizeof options.mean),
           memcpy(options.deviation, (float[]){0.229F, 0.224F, 0.225F}, sizeof options.mean)),
          SCALE, "by 255");
  CHECK_SAME(ISOBIT_UINT8, output, ((uint8_t[12]){0}), 12);
}

TEST(a_trusted_mean_is_taken_as_it_is) {
  const isobit_image image = {(uint8_t[]){0, 255}, 2, 1, 1, 0};
  const isobit_image_options options = {.size = sizeof options,
                                        .dtype = ISOBIT_FLOAT32,
                                        .shape = (size_t[]){1, 2},
                                        .rank = 2,
                                        .normalization = ISOBIT_NORMALIZATION_CUSTOM,
                                        .mean = {0.5F},
                                        .deviation = {0.25F},
                                        .trust_mean = true};
  float output[2];
  CHECK_OK(isobit_image_to_tensor(context, &image, output, 2, &options, &test_error));
  CHECK_SAME(ISOBIT_FLOAT32, output, ((float[]){-2, 1018}), 2);
}

static double value_at(isobit_dtype dtype, const void *values, size_t i) {
  if (dtype == ISOBIT_INT8) return ((const int8_t *)values)[i];
  if (dtype == ISOBIT_UINT8) return ((const uint8_t *)values)[i];
  if (dtype == ISOBIT_INT32) return ((const int32_t *)values)[i];
  return dtype == ISOBIT_INT64 ? (double)((const int64_t *)values)[i] : ((const float *)values)[i];
}

TEST(top_k_orders_values_by_rank) {
  for (int round = 0; round < 200; round++) {
    const isobit_dtype dtype = (isobit_dtype)random_size(ISOBIT_FLOAT32, ISOBIT_INT64);
    const size_t count = random_size(0, 90), k = round % 4 ? random_size(0, count) : count;
    const void *values = dtype == ISOBIT_FLOAT32 ? random_floats(count)
                                                 : random_bytes(count * isobit_dtype_size(dtype));
    size_t *indices = test_buffer(k * sizeof *indices);
    CHECK_OK(isobit_top_k(dtype, values, count, indices, k, &test_error));
    for (size_t place = 0; place < k; place++) {
      const double mine = value_at(dtype, values, indices[place]);
      size_t ahead = 0;
      for (size_t i = 0; i < count; i++) {
        const double other = value_at(dtype, values, i);
        const bool tied = other == mine || (isnan(other) && isnan(mine));
        ahead += tied ? i < indices[place] : other > mine || isnan(mine);
      }
      CHECK(ahead == place, "round %d: index %zu has place %zu, not %zu", round, indices[place],
            place, ahead);
    }
  }
  size_t index = 7;
  CHECK_FAILS(isobit_top_k(ISOBIT_INT8, "a", 1, &index, 2, &test_error), ISOBIT_ERROR_SHAPE,
              "k is 2");
  CHECK_FAILS(isobit_top_k(ISOBIT_INT8, NULL, 1, &index, 1, &test_error), ISOBIT_ERROR_NULL,
              "input");
  CHECK_FAILS(isobit_top_k((isobit_dtype)0, "a", 1, &index, 1, &test_error), ISOBIT_ERROR_TYPE,
              "type 0");
  CHECK(index == 7, "a failure wrote an index");
}
