#include "core/base/crc32.h"

#include <string.h>

#define POLYNOMIAL 0xEDB88320U

// Below this, building tables would cost more than it saves.
enum { MIN_SIZE_FOR_TABLES = 256, SLICES = 8 };

static uint32_t shift_byte(uint32_t crc) {
  for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
  return crc;
}

// tables[k][b] is the remainder of byte b followed by k zero bytes. It is linear in b, so eight
// entries determine the rest. Building them for each call keeps 8 kB out of the binary.
static void fill_tables(uint32_t tables[SLICES][256]) {
  for (int k = 0; k < SLICES; k++) {
    tables[k][0] = 0;
    for (uint32_t bit = 1; bit < 256; bit *= 2) {
      const uint32_t entry = shift_byte(k ? tables[k - 1][bit] : bit);
      for (uint32_t low = 0; low < bit; low++) tables[k][bit + low] = entry ^ tables[k][low];
    }
  }
}

uint32_t isb_crc32(uint32_t crc, const void *data, size_t size) {
  const uint8_t *bytes = data;
  size_t done = 0;
  crc = ~crc;
  if (size >= MIN_SIZE_FOR_TABLES) {
    uint32_t tables[SLICES][256];
    fill_tables(tables);
    for (; size - done >= SLICES; done += SLICES) {
      uint64_t word;
      memcpy(&word, bytes + done, sizeof word);
      word ^= crc;
      crc = 0;
      ISB_UNROLL
      for (int k = 0; k < SLICES; k++) crc ^= tables[SLICES - 1 - k][word >> 8 * k & 0xFF];
    }
  }
  for (; done < size; done++) crc = shift_byte(crc ^ bytes[done]);
  return ~crc;
}
