// PNG, JPEG, BMP and GIF files, decoded by stb_image to the same pixels on every target.
//
// This directory needs only libc and stb_image.h, since it is also the whole of `isobit/image` and
// of Python's decoder.
#ifndef ISOBIT_CLI_IMAGE_DECODE_H_
#define ISOBIT_CLI_IMAGE_DECODE_H_

#include "isobit/image.h"

// Whether the file starts with the signature of an image format, supported or not.
bool image_has_magic(const void *file, size_t size);

// Decodes to the file's own 1 to 4 channels and a `bit_depth` of 8 or 16, and applies its Exif
// orientation. Returns NULL, or else the reason for failing. Free the pixels with image_release.
//
// `is_legacy` gives the pixels of a record in format 1 or 2: 8 bits, no orientation from XMP, and
// no validation of PNG checksums or JPEG colour spaces.
//
// Only the shared library may be called from several threads at once.
ISOBIT_API const char *image_decode(const void *file, size_t size, bool is_legacy,
                                    isobit_image *image, size_t *bit_depth);
ISOBIT_API void image_release(const isobit_image *image);

#endif  // ISOBIT_CLI_IMAGE_DECODE_H_
