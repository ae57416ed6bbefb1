// libFuzzer target: parses any bytes as an image file's signature, segments, chunks, Exif and XMP.
#include <stdint.h>
#include <stdlib.h>

#include "cli/image/structure.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  if (image_detect_format(bytes, size) >= IMAGE_FORMAT_COUNT) abort();
  const unsigned from_exif = image_find_orientation(bytes, size, false);
  const unsigned with_xmp = image_find_orientation(bytes, size, true);
  if (with_xmp < 1 || with_xmp > 8 || (from_exif != 1 && from_exif != with_xmp)) abort();
  image_has_all_scans(bytes, size);
  image_has_unmarked_cmyk(bytes, size);
  image_has_valid_png_crcs(bytes, size);
  image_is_bmp_rgb(bytes, size);
  uint8_t *stream = malloc(size);
  if (stream && image_copy_png_stream(bytes, size, stream) > size) abort();
  free(stream);
  return 0;
}
