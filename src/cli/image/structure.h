// Parses an image file's signature, segments and chunks, without decoding pixels.
#ifndef ISOBIT_CLI_IMAGE_STRUCTURE_H_
#define ISOBIT_CLI_IMAGE_STRUCTURE_H_

#include <stdbool.h>
#include <stddef.h>

typedef enum image_format {
  IMAGE_UNKNOWN,
  IMAGE_PNG,
  IMAGE_JPEG,
  IMAGE_BMP,
  IMAGE_GIF,
  IMAGE_WEBP,
  IMAGE_HEIC,
  IMAGE_AVIF,
  IMAGE_TIFF,
  IMAGE_FORMAT_COUNT
} image_format;

// From the signature in the first 64 bytes.
image_format image_detect_format(const void *file, size_t size);

// The Exif orientation of a JPEG or PNG, from 1 to 8, or 1 if it has no valid one. With
// `reads_xmp`, XMP's tiff:Orientation applies where Exif has none, as in Pillow.
unsigned image_find_orientation(const void *file, size_t size, bool reads_xmp);

// Checks each complete chunk that affects the pixels.
bool image_has_valid_png_crcs(const void *png, size_t size);
// Concatenates the IDAT chunks in `stream`, which holds `size` bytes, and returns their length.
size_t image_copy_png_stream(const void *png, size_t size, unsigned char *stream);

// Whether a JPEG has four components, but no Adobe marker that says CMYK or YCCK.
bool image_has_unmarked_cmyk(const void *jpeg, size_t size);

// Whether a BMP is BI_RGB, in which the fourth byte of a pixel is padding and not alpha.
bool image_is_bmp_rgb(const void *bmp, size_t size);

// Whether the scans that a JPEG starts would give every coefficient in full.
bool image_has_all_scans(const void *jpeg, size_t size);

#endif  // ISOBIT_CLI_IMAGE_STRUCTURE_H_
