#include "cli/image/decode.h"

#include <stdlib.h>
#include <string.h>

#include "cli/image/structure.h"

bool image_has_magic(const void *file, size_t size) {
  return image_detect_format(file, size) != IMAGE_UNKNOWN;
}

void image_release(const isobit_image *image) { free((void *)image->pixels); }

#ifdef ISOBIT_HAVE_STB_IMAGE

#include "cli/image/stb.h"

enum { MAX_PIXELS = 1 << 28 };
static const char truncated[] = "the file is truncated";

static IMAGE_THREAD_LOCAL unsigned char fill_byte;
static IMAGE_THREAD_LOCAL bool corrupt;

void image_note_corruption(void) { corrupt = true; }

void *image_allocate(size_t size) {
  void *memory = malloc(size);
  return memory ? memset(memory, fill_byte, size) : NULL;
}

// A file, followed by an end marker that it may lack. stb_image treats bytes past the end as zeros,
// so the reader flags such reads.
typedef struct reader {
  const char *file, *trailer;
  size_t file_size, trailer_size;
  size_t offset;
  bool read_past_end;
  bool is_16_bit;     // Whether to decode to 16-bit samples.
  int channel_count;  // To decode to, or 0 for the file's own.
} reader;

static size_t count_remaining(const reader *self) {
  return self->file_size + self->trailer_size - self->offset;
}

static int read_bytes(void *user, char *bytes, int requested) {
  reader *self = user;
  const size_t size =
      (size_t)requested < count_remaining(self) ? (size_t)requested : count_remaining(self);
  for (size_t i = 0; i < size; i++) {
    const size_t index = self->offset + i;
    bytes[i] =
        *(index < self->file_size ? self->file + index : self->trailer + (index - self->file_size));
  }
  self->offset += size;
  self->read_past_end |= size == 0 && requested > 0;
  return (int)size;
}

static void skip_bytes(void *user, int count) {
  reader *self = user;
  self->offset += (size_t)count < count_remaining(self) ? (size_t)count : count_remaining(self);
}

static int is_at_end(void *user) { return count_remaining(user) == 0; }

static const stbi_io_callbacks callbacks = {read_bytes, skip_bytes, is_at_end};

static const char *decode(reader in, isobit_image *image) {
  int width = 0, height = 0, channels = 0;
  corrupt = false;
  void *pixels =
      in.is_16_bit
          ? (void *)stbi_load_16_from_callbacks(&callbacks, &in, &width, &height, &channels, 0)
          : stbi_load_from_callbacks(&callbacks, &in, &width, &height, &channels, in.channel_count);
  if (in.channel_count) channels = in.channel_count;
  if (pixels && !in.read_past_end && !corrupt) {
    *image = (isobit_image){pixels, (size_t)width, (size_t)height, (size_t)channels, 0};
    image->stride = image->width * image->channels * (in.is_16_bit ? 2 : 1);
    return NULL;
  }
  free(pixels);
  const char *reason = in.read_past_end ? truncated : corrupt ? NULL : stbi_failure_reason();
  return reason && *reason ? reason : "corrupt";
}

static size_t get_byte_count(const isobit_image *image) { return image->stride * image->height; }

// Some cameras leave out a JPEG's end marker. Such a file is complete if its pixels depend neither
// on the trailing bytes nor on the initial contents of the decoder's allocations.
static bool decode_unterminated_jpeg(const void *file, size_t size, isobit_image *image) {
  if (!image_has_all_scans(file, size)) return false;
  isobit_image attempts[2] = {{0}};
  char trailer[18] = {[16] = '\xFF', [17] = '\xD9'};
  bool is_complete = true;
  for (size_t i = 0; i < 2 && is_complete; i++) {
    fill_byte = i ? 0xAA : 0;
    memset(trailer, fill_byte, sizeof trailer - 2);
    is_complete =
        !decode((reader){file, trailer, size, .trailer_size = sizeof trailer}, &attempts[i]);
  }
  fill_byte = 0;
  is_complete = is_complete && get_byte_count(&attempts[0]) == get_byte_count(&attempts[1]) &&
                memcmp(attempts[0].pixels, attempts[1].pixels, get_byte_count(&attempts[0])) == 0;
  free((void *)attempts[1].pixels);
  if (is_complete) {
    *image = attempts[0];
  } else {
    free((void *)attempts[0].pixels);
  }
  return is_complete;
}

// Whether a file that did not decode lacks only its end marker.
static bool decode_unterminated(reader in, image_format format, isobit_image *image) {
  static const char png_end[] = "\0\0\0\0IEND\xAE\x42\x60\x82";
  if (format == IMAGE_JPEG) return decode_unterminated_jpeg(in.file, in.file_size, image);
  in.trailer = png_end;
  in.trailer_size = sizeof png_end - 1;
  return format == IMAGE_PNG && !decode(in, image);
}

static uint32_t compute_adler32(const uint8_t *bytes, size_t size) {
  enum { MODULUS = 65521, MAX_RUN_WITHOUT_OVERFLOW = 5552 };
  uint32_t low = 1, high = 0;
  for (size_t i = 0; i < size; low %= MODULUS, high %= MODULUS) {
    for (size_t n = 0; n < MAX_RUN_WITHOUT_OVERFLOW && i < size; n++) high += low += bytes[i++];
  }
  return high << 16 | low;
}

// stb_image ignores the Adler-32 that ends a PNG's zlib stream, so this inflates the stream again.
// Padding may follow the checksum, so it is searched for from the end.
static const char *check_png_stream(const void *file, size_t size) {
  uint8_t *stream = malloc(size);
  if (!stream) return "out of memory";
  size_t end = image_copy_png_stream(file, size, stream);
  int inflated_size = 0;
  char *inflated = stbi_zlib_decode_malloc((const char *)stream, (int)end, &inflated_size);
  const char *reason =
      inflated ? "it is corrupt: the Adler-32 checksum of its data is wrong" : "corrupt";
  const uint32_t checksum =
      inflated ? compute_adler32((uint8_t *)inflated, (size_t)inflated_size) : 0;
  const uint8_t expected[] = {(uint8_t)(checksum >> 24), (uint8_t)(checksum >> 16),
                              (uint8_t)(checksum >> 8), (uint8_t)checksum};
  for (; inflated && reason && end >= sizeof expected; end--) {
    if (memcmp(stream + end - sizeof expected, expected, sizeof expected) == 0) reason = NULL;
  }
  free(inflated);
  free(stream);
  return reason;
}

// Applies an Exif orientation from 2 to 8. Frees the stored pixels.
static const char *apply_orientation(isobit_image stored, unsigned orientation,
                                     isobit_image *upright) {
  const bool transposed = orientation >= 5;
  const bool from_right = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool from_bottom =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const size_t pixel_size = stored.stride / stored.width;
  uint8_t *const pixels = malloc(get_byte_count(&stored));
  *upright = (isobit_image){pixels, transposed ? stored.height : stored.width,
                            transposed ? stored.width : stored.height, stored.channels, 0};
  upright->stride = upright->width * pixel_size;
  for (size_t y = 0; pixels && y < upright->height; y++) {
    for (size_t x = 0; x < upright->width; x++) {
      size_t column = transposed ? y : x, row = transposed ? x : y;
      if (from_right) column = stored.width - 1 - column;
      if (from_bottom) row = stored.height - 1 - row;
      memcpy(pixels + (y * upright->width + x) * pixel_size,
             stored.pixels + (row * stored.width + column) * pixel_size, pixel_size);
    }
  }
  free((void *)stored.pixels);
  return pixels ? NULL : "out of memory";
}

#define UNSUPPORTED(name) "the " name " format is not supported; convert it to PNG or JPEG"

// The reason to refuse a file before decoding it, or NULL.
static const char *check_file(const void *file, size_t size, image_format format, bool is_legacy) {
  static const char *const format_errors[IMAGE_FORMAT_COUNT] = {
      [IMAGE_UNKNOWN] = "it is not a PNG, JPEG, BMP or GIF file",
      [IMAGE_WEBP] = UNSUPPORTED("WebP"),
      [IMAGE_HEIC] = UNSUPPORTED("HEIC"),
      [IMAGE_AVIF] = UNSUPPORTED("AVIF"),
      [IMAGE_TIFF] = UNSUPPORTED("TIFF")};
  if (format_errors[format]) return format_errors[format];
  if (size > INT32_MAX) return "the file is larger than 2 GiB";
  int width = 0, height = 0, channels = 0;
  stbi_info_from_callbacks(&callbacks, &(reader){.file = file, .file_size = size}, &width, &height,
                           &channels);
  // A bitmap that is stored top row first has a negative height.
  if (llabs((long long)width * height) > MAX_PIXELS) {
    return "it has more than 2^28 pixels; shrink it first";
  }
  if (is_legacy) return NULL;
  if (format == IMAGE_PNG && !image_has_valid_png_crcs(file, size)) {
    return "it is corrupt: the CRC-32 checksum of a chunk is wrong";
  }
  if (format == IMAGE_JPEG && image_has_unmarked_cmyk(file, size)) {
    return "it is a CMYK JPEG with no Adobe marker, so its colours are ambiguous; convert it to "
           "RGB";
  }
  return NULL;
}

const char *image_decode(const void *file, size_t size, bool is_legacy, isobit_image *image,
                         size_t *bit_depth) {
  const image_format format = image_detect_format(file, size);
  const char *reason = check_file(file, size, format, is_legacy);
  if (reason) return reason;
  const bool is_png = format == IMAGE_PNG && !is_legacy;
  const reader in = {
      .file = file,
      .file_size = size,
      .is_16_bit = is_png && stbi_is_16_bit_from_memory(file, (int)size),
      .channel_count = format == IMAGE_BMP && !is_legacy && image_is_bmp_rgb(file, size) ? 3 : 0};
  reason = decode(in, image);
  if (reason && !decode_unterminated(in, format, image)) return reason;
  reason = is_png ? check_png_stream(file, size) : NULL;
  if (reason) {
    image_release(image);
    return reason;
  }
  *bit_depth = in.is_16_bit ? 16 : 8;
  const unsigned orientation = image_find_orientation(file, size, !is_legacy);
  return orientation == 1 ? NULL : apply_orientation(*image, orientation, image);
}

#else

const char *image_decode(const void *file, size_t size, bool is_legacy, isobit_image *image,
                         size_t *bit_depth) {
  (void)is_legacy;
  (void)bit_depth;
  (void)file;
  (void)size;
  (void)image;
  return "this isobit was built without stb_image.h; install it (Debian and Ubuntu: libstb-dev) "
         "and build again";
}

#endif
