// Each value has a packed type byte, whose low two bits give the byte width of the data it points
// to. Offsets count backwards, and the root is at the end.
#include "core/formats/tflite/flexbuffer.h"

enum { ABSENT, SIGNED, UNSIGNED, FLOAT, INDIRECT_SIGNED = 6, INDIRECT_FLOAT = 8, MAP, BOOL = 26 };
enum { MAX_ENTRIES = 256 };

typedef struct flexbuffer {
  isb_file *file;
  isb_flat_vector bytes;
} flexbuffer;

// `offset` is relative to `flex->bytes`. One that has wrapped around fails the bounds check.
static uint64_t read_uint(const flexbuffer *flex, uint64_t offset, uint64_t width) {
  const size_t size = flex->bytes.count;
  if (width - 1 < 8 && offset < size && width <= size - offset)
    return isb_file_read_uint(flex->file, flex->bytes.position + offset, (size_t)width);
  flex->file->malformed = true;
  return 0;
}

static uint64_t follow_offset(const flexbuffer *flex, uint64_t offset, uint64_t width) {
  return offset - read_uint(flex, offset, width);
}

static uint64_t get_byte_width(uint64_t packed_type) { return 1U << (packed_type & 3); }

static bool is_key(const flexbuffer *flex, uint64_t offset, const char *key) {
  while (read_uint(flex, offset++, 1) == (uint8_t)*key) {
    if (!*key++) return true;
  }
  return false;
}

static double read_number(const flexbuffer *flex, uint64_t offset, uint64_t width,
                          uint64_t packed_type) {
  uint64_t type = packed_type >> 2;
  if (type >= INDIRECT_SIGNED && type <= INDIRECT_FLOAT) {
    offset = follow_offset(flex, offset, width);
    width = get_byte_width(packed_type);
    type -= INDIRECT_SIGNED - SIGNED;
  }
  const union {
    uint64_t bits;
    float f32;
    double f64;
  } value = {read_uint(flex, offset, width)};
  const uint64_t sign = UINT64_C(1) << (8 * width - 1);
  if (type == SIGNED) return (double)(int64_t)((value.bits ^ sign) - sign);
  if (type == UNSIGNED || type == BOOL) return (double)value.bits;
  flex->file->malformed |= type != FLOAT || width < sizeof(float);
  return width == sizeof(float) ? (double)value.f32 : value.f64;
}

// A map's values are preceded by three fields: the offset of its keys, their byte width and their
// count.
bool isb_flex_number(isb_file *file, isb_flat_vector bytes, const char *key, double *number) {
  const flexbuffer flex = {file, bytes};
  const uint64_t end = bytes.count;
  const uint64_t root_width = read_uint(&flex, end - 1, 1), root = read_uint(&flex, end - 2, 1);
  const uint64_t values = follow_offset(&flex, end - 2 - root_width, root_width),
                 width = get_byte_width(root);
  const uint64_t keys = follow_offset(&flex, values - 3 * width, width),
                 key_width = read_uint(&flex, values - 2 * width, width),
                 count = read_uint(&flex, values - width, width);
  file->malformed |= root >> 2 != MAP || count > MAX_ENTRIES;
  for (uint64_t i = 0; i < count && !file->malformed; i++) {
    if (!is_key(&flex, follow_offset(&flex, keys + i * key_width, key_width), key)) continue;
    const uint64_t packed_type = read_uint(&flex, values + count * width + i, 1);
    if (packed_type >> 2 == ABSENT) break;
    *number = read_number(&flex, values + i * width, width, packed_type);
    return true;
  }
  return false;
}
