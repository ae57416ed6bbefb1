#include "cli/image/structure.h"

#include <stdint.h>
#include <string.h>

typedef struct view {
  const unsigned char *bytes;
  size_t size;
  bool big_endian;
} view;

// An unsigned number of `width` bytes, or 0 past the end.
static uint32_t read_integer(const view *data, uint64_t offset, size_t width) {
  uint32_t value = 0;
  for (size_t i = 0; i < width && offset + width <= data->size; i++) {
    value = value << 8 | data->bytes[offset + (data->big_endian ? i : width - 1 - i)];
  }
  return value;
}

static bool has_text_at(const view *data, size_t offset, const char *text) {
  return offset + strlen(text) <= data->size &&
         memcmp(data->bytes + offset, text, strlen(text)) == 0;
}

// HEIC and AVIF start with an ftyp box, whose brands tell them apart.
static image_format detect_heif_format(const view *file) {
  enum { FIRST_BRAND = 8, MAX_BOX_SIZE = 64 };
  image_format format = IMAGE_UNKNOWN;
  for (size_t cursor = FIRST_BRAND; cursor < read_integer(file, 0, 4) && cursor < MAX_BOX_SIZE;
       cursor += 4) {
    if (has_text_at(file, cursor, "avif") || has_text_at(file, cursor, "avis")) return IMAGE_AVIF;
    if (has_text_at(file, cursor, "hei") || has_text_at(file, cursor, "hev") ||
        has_text_at(file, cursor, "mif1") || has_text_at(file, cursor, "msf1")) {
      format = IMAGE_HEIC;
    }
  }
  return format;
}

image_format image_detect_format(const void *file, size_t size) {
  const view data_view = {file, size, true};
  if (has_text_at(&data_view, 0, "\x89PNG")) return IMAGE_PNG;
  if (has_text_at(&data_view, 0, "\xFF\xD8\xFF")) return IMAGE_JPEG;
  if (has_text_at(&data_view, 0, "BM")) return IMAGE_BMP;
  if (has_text_at(&data_view, 0, "GIF8")) return IMAGE_GIF;
  if (has_text_at(&data_view, 0, "RIFF") && has_text_at(&data_view, 8, "WEBP")) return IMAGE_WEBP;
  if (has_text_at(&data_view, 4, "ftyp")) return detect_heif_format(&data_view);
  // A byte order, then version 42, or 43 for BigTIFF.
  const view tiff = {file, size, has_text_at(&data_view, 0, "MM")};
  const bool has_byte_order = tiff.big_endian || has_text_at(&data_view, 0, "II");
  return has_byte_order && (read_integer(&tiff, 2, 2) | 1) == 43 ? IMAGE_TIFF : IMAGE_UNKNOWN;
}

bool image_is_bmp_rgb(const void *bmp, size_t size) {
  enum { HEADER_SIZE_OFFSET = 14, MIN_HEADER_SIZE = 40, COMPRESSION_OFFSET = 30 };
  const view data_view = {bmp, size, false};
  return read_integer(&data_view, HEADER_SIZE_OFFSET, 4) >= MIN_HEADER_SIZE &&
         read_integer(&data_view, COMPRESSION_OFFSET, 4) == 0;
}

enum {
  FIRST_FRAME = 0xC0,
  PROGRESSIVE_FRAME = 0xC2,
  START_OF_SCAN = 0xDA,
  APP1 = 0xE1,
  APP14 = 0xEE
};

// Finds a JPEG's next segment from `*cursor` on, and returns its marker, or 0 at the end. Fill
// bytes, stray bytes, markers without a length and a scan's data are skipped.
static unsigned read_next_segment(const view *jpeg, size_t *cursor, view *contents) {
  for (; *cursor + 4 <= jpeg->size; ++*cursor) {
    const unsigned marker = jpeg->bytes[*cursor + 1];
    const bool has_length = marker >= 0xC0 && marker < 0xFF && (marker < 0xD0 || marker > 0xD9);
    if (jpeg->bytes[*cursor] != 0xFF || !has_length) continue;
    const size_t length = read_integer(jpeg, *cursor + 2, 2);
    if (length < 2 || length > jpeg->size - *cursor - 2) return 0;
    *contents = (view){jpeg->bytes + *cursor + 4, length - 2, true};
    *cursor += 2 + length;
    return marker;
  }
  return 0;
}

static const char exif_prefix[] = "Exif\0";

static bool has_exif_prefix(const view *data) {
  return data->size >= sizeof exif_prefix &&
         memcmp(data->bytes, exif_prefix, sizeof exif_prefix) == 0;
}

enum { PNG_SIGNATURE_SIZE = 8, CHUNK_TYPE_SIZE = 4 };

// A chunk is a length, a type, data and a CRC. `chunk` receives the type and data, which the CRC
// covers and follows. Returns false at IEND or at an incomplete chunk.
static bool read_next_chunk(const view *png, size_t *cursor, view *chunk) {
  enum { OVERHEAD = 12 };
  const size_t length = read_integer(png, *cursor, 4);
  if (*cursor + OVERHEAD > png->size || length > png->size - *cursor - OVERHEAD) return false;
  *chunk = (view){png->bytes + *cursor + 4, CHUNK_TYPE_SIZE + length, true};
  *cursor += OVERHEAD + length;
  return !has_text_at(chunk, 0, "IEND");
}

static view get_chunk_data(view chunk) {
  return (view){chunk.bytes + CHUNK_TYPE_SIZE, chunk.size - CHUNK_TYPE_SIZE, true};
}

bool image_has_valid_png_crcs(const void *png, size_t size) {
  uint32_t table[256];
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320 : 0);
    table[byte] = crc;
  }
  const view data_view = {png, size, true};
  view chunk;
  for (size_t cursor = PNG_SIGNATURE_SIZE; read_next_chunk(&data_view, &cursor, &chunk);) {
    const bool is_ancillary = chunk.bytes[0] & 0x20;
    if (is_ancillary && !has_text_at(&chunk, 0, "tRNS") && !has_text_at(&chunk, 0, "eXIf"))
      continue;
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < chunk.size; i++) crc = crc >> 8 ^ table[(crc ^ chunk.bytes[i]) & 0xFF];
    if (~crc != read_integer(&data_view, cursor - 4, 4)) return false;
  }
  return true;
}

size_t image_copy_png_stream(const void *png, size_t size, unsigned char *stream) {
  const view data_view = {png, size, true};
  view chunk;
  size_t length = 0;
  for (size_t cursor = PNG_SIGNATURE_SIZE; read_next_chunk(&data_view, &cursor, &chunk);) {
    if (!has_text_at(&chunk, 0, "IDAT")) continue;
    const view data = get_chunk_data(chunk);
    memcpy(stream + length, data.bytes, data.size);
    length += data.size;
  }
  return length;
}

// The first block of each kind. An absent one has NULL bytes.
typedef struct metadata_blocks {
  view exif, xmp;
} metadata_blocks;

static metadata_blocks find_jpeg_metadata(const view *jpeg) {
  metadata_blocks found = {0};
  view contents;
  size_t cursor = 0;
  for (unsigned marker;
       (marker = read_next_segment(jpeg, &cursor, &contents)) && marker != START_OF_SCAN;) {
    if (marker != APP1) continue;
    if (!found.exif.bytes && has_exif_prefix(&contents)) found.exif = contents;
    if (!found.xmp.bytes && has_text_at(&contents, 0, "http://ns.adobe.com/xap/1.0/"))
      found.xmp = contents;
  }
  return found;
}

static metadata_blocks find_png_metadata(const view *png) {
  metadata_blocks found = {0};
  view chunk;
  for (size_t cursor = PNG_SIGNATURE_SIZE; read_next_chunk(png, &cursor, &chunk);) {
    if (!found.exif.bytes && has_text_at(&chunk, 0, "eXIf")) found.exif = get_chunk_data(chunk);
    if (!found.xmp.bytes && has_text_at(&chunk, 0, "iTXtXML:com.adobe.xmp")) found.xmp = chunk;
  }
  return found;
}

// The property is an attribute or an element. Returns 0 if there is no valid orientation.
static unsigned parse_xmp_orientation(const view *xmp) {
  static const char *const prefixes[] = {"tiff:Orientation=\"", "tiff:Orientation>"};
  for (size_t cursor = 0; cursor < xmp->size; cursor++) {
    for (size_t i = 0; i < 2; i++) {
      if (!has_text_at(xmp, cursor, prefixes[i])) continue;
      const uint32_t digit = read_integer(xmp, cursor + strlen(prefixes[i]), 1);
      if (digit >= '1' && digit <= '8') return digit - '0';
    }
  }
  return 0;
}

// Returns 0 if there is no valid orientation.
static unsigned parse_tiff_orientation(const view *tiff) {
  enum { ORIENTATION_TAG = 0x112, ENTRY_SIZE = 12, VALUE_OFFSET = 8, LONG_TYPE = 4 };
  const uint64_t directory = read_integer(tiff, 4, 4);
  for (uint64_t i = 0; i < read_integer(tiff, directory, 2); i++) {
    const uint64_t entry = directory + 2 + i * ENTRY_SIZE;
    if (read_integer(tiff, entry, 2) != ORIENTATION_TAG) continue;
    const size_t width = read_integer(tiff, entry + 2, 2) == LONG_TYPE ? 4 : 2;
    const uint32_t orientation = read_integer(tiff, entry + VALUE_OFFSET, width);
    if (orientation >= 1 && orientation <= 8) return orientation;
  }
  return 0;
}

unsigned image_find_orientation(const void *file, size_t size, bool reads_xmp) {
  const view data_view = {file, size, true};
  const image_format format = image_detect_format(file, size);
  if (format != IMAGE_JPEG && format != IMAGE_PNG) return 1;
  const metadata_blocks blocks =
      format == IMAGE_JPEG ? find_jpeg_metadata(&data_view) : find_png_metadata(&data_view);
  view tiff = blocks.exif;
  if (has_exif_prefix(&tiff)) {
    tiff.bytes += sizeof exif_prefix;
    tiff.size -= sizeof exif_prefix;
  }
  tiff.big_endian = read_integer(&tiff, 0, 1) == 'M';
  unsigned orientation = parse_tiff_orientation(&tiff);
  if (!orientation && reads_xmp) orientation = parse_xmp_orientation(&blocks.xmp);
  return orientation ? orientation : 1;
}

bool image_has_unmarked_cmyk(const void *jpeg, size_t size) {
  enum { COMPONENT_COUNT_OFFSET = 5, TRANSFORM_OFFSET = 11, CMYK = 0, YCCK = 2 };
  const view data_view = {jpeg, size, true};
  view contents;
  size_t cursor = 0;
  bool has_four_components = false, is_marked = false;
  for (unsigned marker;
       (marker = read_next_segment(&data_view, &cursor, &contents)) && marker != START_OF_SCAN;) {
    if (marker >= FIRST_FRAME && marker <= PROGRESSIVE_FRAME) {
      has_four_components = read_integer(&contents, COMPONENT_COUNT_OFFSET, 1) == 4;
    } else if (marker == APP14 && has_text_at(&contents, 0, "Adobe")) {
      const uint32_t transform = read_integer(&contents, TRANSFORM_OFFSET, 1);
      is_marked = contents.size > TRANSFORM_OFFSET && (transform == CMYK || transform == YCCK);
    }
  }
  return has_four_components && !is_marked;
}

bool image_has_all_scans(const void *jpeg, size_t size) {
  enum { COEFFICIENTS = 64 };
  const view data_view = {jpeg, size, true};
  view contents;
  size_t cursor = 0;
  int64_t missing = 0;
  bool progressive = false;
  for (unsigned marker; (marker = read_next_segment(&data_view, &cursor, &contents));) {
    if (marker >= FIRST_FRAME && marker <= PROGRESSIVE_FRAME) {
      missing = COEFFICIENTS * (int64_t)read_integer(&contents, 5, 1);
      progressive = marker == PROGRESSIVE_FRAME;
    } else if (marker == START_OF_SCAN) {
      // A scan's header ends with its first and last coefficient, and the lowest bit that it gives.
      const int64_t channels = read_integer(&contents, 0, 1);
      const uint64_t tail = 1 + 2 * (uint64_t)channels;
      const int64_t first = read_integer(&contents, tail, 1),
                    last = read_integer(&contents, tail + 1, 1);
      const bool gives_last_bit = (read_integer(&contents, tail + 2, 1) & 0xF) == 0;
      if (gives_last_bit) missing -= channels * (progressive ? last - first + 1 : COEFFICIENTS);
    }
  }
  return missing <= 0;
}
