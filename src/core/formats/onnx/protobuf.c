#include "core/formats/onnx/protobuf.h"

#include <string.h>

#include "core/base/size.h"

enum { MAX_VARINT_BYTES = 10 };

static isb_message consume_bytes(isb_file *file, isb_message *rest, uint64_t size) {
  file->malformed |= size > rest->size;
  const isb_message taken = {rest->position, file->malformed ? 0 : (size_t)size};
  *rest = (isb_message){rest->position + taken.size, file->malformed ? 0 : rest->size - taken.size};
  return taken;
}

static uint64_t consume_number(isb_file *file, isb_message *rest, isb_wire wire) {
  if (wire != ISB_WIRE_VARINT) {
    const isb_message bytes = consume_bytes(file, rest, wire == ISB_WIRE_32_BITS ? 4 : 8);
    return isb_file_read_uint(file, bytes.position, bytes.size);
  }
  uint8_t bytes[MAX_VARINT_BYTES];
  const size_t available = size_min(rest->size, MAX_VARINT_BYTES);
  isb_file_read(file, rest->position, bytes, available);
  uint64_t value = 0;
  for (size_t i = 0; i < available; i++) {
    value |= (uint64_t)(bytes[i] & 0x7F) << 7 * i;
    if (bytes[i] & 0x80) continue;
    consume_bytes(file, rest, i + 1);
    return value;
  }
  file->malformed = true;
  return 0;
}

// Finds the next field numbered `field`. For a numeric field, `value` is its encoded bytes.
static bool find_next_field(isb_file *file, isb_message *rest, uint32_t field, isb_wire *wire,
                            isb_message *value) {
  while (rest->size > 0 && !file->malformed) {
    const uint64_t tag = consume_number(file, rest, ISB_WIRE_VARINT);
    *wire = (isb_wire)(tag & 7);
    if (*wire == ISB_WIRE_BYTES) {
      const uint64_t size = consume_number(file, rest, ISB_WIRE_VARINT);
      *value = consume_bytes(file, rest, size);
    } else {
      const size_t start = rest->position;
      consume_number(file, rest, *wire);
      *value = (isb_message){start, rest->position - start};
      file->malformed |= *wire > ISB_WIRE_64_BITS && *wire != ISB_WIRE_32_BITS;
    }
    file->malformed |= tag >> 3 == 0;
    if (tag >> 3 == field) return !file->malformed;
  }
  return false;
}

bool isb_proto_next(isb_file *file, isb_message *rest, uint32_t field, isb_message *found) {
  isb_wire wire;
  if (!find_next_field(file, rest, field, &wire, found)) return false;
  file->malformed |= wire != ISB_WIRE_BYTES;
  return !file->malformed;
}

isb_message isb_proto_get_field(isb_file *file, isb_message message, uint32_t field) {
  isb_message last = {0};
  for (isb_message found; isb_proto_next(file, &message, field, &found);) last = found;
  return last;
}

size_t isb_proto_count(isb_file *file, isb_message message, uint32_t field) {
  size_t count = 0;
  for (isb_message found; isb_proto_next(file, &message, field, &found);) count++;
  return count;
}

bool isb_proto_next_number(isb_file *file, isb_numbers *numbers, uint64_t *bits) {
  while (numbers->packed.size == 0) {
    isb_wire wire;
    if (!find_next_field(file, &numbers->rest, numbers->field, &wire, &numbers->packed))
      return false;
    file->malformed |= wire != numbers->wire && wire != ISB_WIRE_BYTES;
  }
  *bits = consume_number(file, &numbers->packed, numbers->wire);
  return !file->malformed;
}

int64_t isb_proto_get_integer(isb_file *file, isb_message message, uint32_t field,
                              int64_t fallback) {
  isb_numbers numbers = {.rest = message, .field = field, .wire = ISB_WIRE_VARINT};
  int64_t last = fallback;
  for (uint64_t bits; isb_proto_next_number(file, &numbers, &bits);) last = (int64_t)bits;
  return last;
}

bool isb_proto_equals(isb_file *file, isb_message string, const char *text) {
  char start[64];
  if (string.size != strlen(text) || string.size > sizeof start) return false;
  isb_file_read(file, string.position, start, string.size);
  return memcmp(start, text, string.size) == 0;
}
