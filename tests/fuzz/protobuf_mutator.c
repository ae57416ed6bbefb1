#include "protobuf_mutator.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/compiler.h"
#include "core/parity/seeded.h"

enum { VARINT = 0, FIXED_64 = 1, BYTES = 2, FIXED_32 = 5, MAX_VARINT = 10 };

// Offsets in its message. `number` is a varint's value, or the length of the bytes.
typedef struct field {
  size_t start, after_key, end;
  uint64_t key, number;
} field;

static bool read_varint(const uint8_t *message, size_t size, size_t *at, uint64_t *value) {
  *value = 0;
  for (int shift = 0; shift < 64 && *at < size; shift += 7) {
    *value |= (uint64_t)(message[*at] & 127) << shift;
    if (message[(*at)++] < 128) return true;
  }
  return false;
}

static size_t write_varint(uint8_t *bytes, uint64_t value) {
  size_t size = 0;
  for (; value > 127; value >>= 7) bytes[size++] = (uint8_t)(value | 128);
  bytes[size] = (uint8_t)value;
  return size + 1;
}

static bool read_field(const uint8_t *message, size_t size, size_t at, field *found) {
  *found = (field){.start = at};
  if (!read_varint(message, size, &at, &found->key) || found->key < 8) return false;
  found->after_key = at;
  const uint64_t wire = found->key % 8;
  const bool is_fixed = wire == FIXED_32 || wire == FIXED_64;
  if (!is_fixed && wire != VARINT && wire != BYTES) return false;
  if (!is_fixed && !read_varint(message, size, &at, &found->number)) return false;
  const uint64_t rest = wire == BYTES      ? found->number
                        : wire == VARINT   ? 0
                        : wire == FIXED_32 ? 4
                                           : 8;
  found->end = at + rest;
  return rest <= size - at;
}

// A larger field is likelier, but not in proportion, or weights would get most edits.
static bool pick_field(const uint8_t *message, size_t size, uint32_t *seed, field *picked) {
  enum { MAX_WEIGHT = 64 };
  size_t total = 0;
  field next = {0};
  while (next.end < size) {
    if (!read_field(message, size, next.end, &next)) return false;
    const size_t weight = next.end - next.start < MAX_WEIGHT ? next.end - next.start : MAX_WEIGHT;
    total += weight;
    if (seeded_next(seed) % total < weight) *picked = next;
  }
  return total > 0;
}

static uint64_t edit_number(uint64_t number, uint32_t choice) {
  static const int64_t telling[] = {0,         1,         2,         3,         -1,       -2,
                                    64,        1000,      0x8000,    0x10000,   1 << 30,  INT32_MAX,
                                    INT32_MIN, 1LL << 31, 1LL << 32, INT64_MAX, INT64_MIN};
  const uint32_t which = choice / 2;
  return choice % 2 ? (uint64_t)telling[which % ISB_COUNT_OF(telling)] : number + which % 7 - 3;
}

// Writes what is to stand in the field's place: nothing, the field twice, or an edit of it.
// NOLINTNEXTLINE(misc-no-recursion): each level is smaller, and the input is short.
static size_t edit_field(const uint8_t *message, const field *old, uint8_t *edit, size_t capacity,
                         uint32_t seed) {
  const size_t size = old->end - old->start, key_size = old->after_key - old->start;
  const uint32_t choice = seeded_next(&seed) % 24;
  memcpy(edit, message + old->start, size);
  if (choice == 0) return 0;
  if (choice == 1) {
    memcpy(edit + size, edit, size);
    return 2 * size;
  }
  uint8_t *value = edit + key_size;
  if (old->key % 8 == VARINT)
    return key_size + write_varint(value, edit_number(old->number, seeded_next(&seed)));
  if (old->key % 8 != BYTES)
    return key_size + LLVMFuzzerMutate(value, size - key_size, size - key_size);
  uint8_t *contents = memcpy(value + MAX_VARINT, message + old->end - old->number, old->number);
  const size_t length = mutate_protobuf(contents, old->number, capacity, seed);
  const size_t length_size = write_varint(value, length);
  memmove(value + length_size, contents, length);
  return key_size + length_size + length;
}

// NOLINTNEXTLINE(misc-no-recursion)
size_t mutate_protobuf(uint8_t *message, size_t size, size_t capacity, uint32_t seed) {
  field old = {0};
  if (!pick_field(message, size, &seed, &old)) {
    // Weights and names are mostly edited within their size, which is what keeps them valid.
    return LLVMFuzzerMutate(message, size, size > 0 && seeded_next(&seed) % 4 ? size : capacity);
  }
  uint8_t *edit = malloc(2 * (capacity + MAX_VARINT));
  const size_t edit_size = edit_field(message, &old, edit, capacity, seed);
  const size_t new_size = size - (old.end - old.start) + edit_size;
  if (new_size <= capacity) {
    memmove(message + old.start + edit_size, message + old.end, size - old.end);
    memcpy(message + old.start, edit, edit_size);
  }
  free(edit);
  return new_size <= capacity ? new_size : size;
}
