// Checks this backend's simd_bytes.h against core/kernels/simd_bytes_contract.h.
#include "core/base/backend.h"
#include "simd_bytes.h"
#include "support/operator_checks.h"

#define CHECK_BYTES(vector, expected_at_i)                                                     \
  do {                                                                                         \
    vu8_store(actual, vector);                                                                 \
    for (size_t i = 0; i < VBYTES; i++) {                                                      \
      CHECK(actual[i] == (expected_at_i), "%s: byte %zu is %d, not %d", #vector, i, actual[i], \
            (int)(expected_at_i));                                                             \
    }                                                                                          \
  } while (0)

static void check_arithmetic(void) {
  const uint8_t *a = random_bytes(VBYTES), *b = random_bytes(VBYTES);
  uint8_t *actual = test_buffer(VBYTES);
  CHECK_BYTES(vu8_load(a), a[i]);
  CHECK_BYTES(vu8_splat(a[0]), a[0]);
  CHECK_BYTES(vu8_xor(vu8_load(a), vu8_load(b)), a[i] ^ b[i]);
  CHECK_BYTES(vu8_min(vu8_load(a), vu8_load(b)), a[i] < b[i] ? a[i] : b[i]);
  CHECK_BYTES(vu8_max(vu8_load(a), vu8_load(b)), a[i] > b[i] ? a[i] : b[i]);

  vi32 quarters[4];
  int32_t wide[VBYTES];
  vu8_widen(vu8_load(a), quarters);
  for (size_t k = 0; k < 4; k++) vi32_store(wide + k * VLANES, quarters[k]);
  for (size_t i = 0; i < VBYTES; i++) {
    CHECK(wide[i] == a[i], "vu8_widen: lane %zu is %d, not %d", i, (int)wide[i], a[i]);
    wide[i] = (int32_t)test_random() >> b[i] % 32;
  }
  for (size_t k = 0; k < 4; k++) quarters[k] = vi32_load(wide + k * VLANES);
  CHECK_BYTES(vu8_narrow(quarters), wide[i] < 0 ? 0 : wide[i] > 255 ? 255 : wide[i]);
}

static void check_every_byte_in_every_lane(void) {
  const uint8_t *entries = random_bytes(256);
  uint8_t indices[256 + VU8_LOOKUPS * VBYTES], actual[VBYTES];
  for (size_t i = 0; i < sizeof indices; i++) indices[i] = (uint8_t)(i * 37);
  vu8_table table;
  vu8_table_load(&table, entries);
  for (size_t first = 0; first < 256; first++) {
    vu8 vectors[VU8_LOOKUPS];
    for (size_t k = 0; k < VU8_LOOKUPS; k++) vectors[k] = vu8_load(indices + first + k * VBYTES);
    vu8_lookup(&table, vectors);
    for (size_t k = 0; k < VU8_LOOKUPS; k++)
      CHECK_BYTES(vectors[k], entries[indices[first + k * VBYTES + i]]);
  }
}

void ISB_PER_BACKEND(check_simd_bytes)(void) {
  for (int round = 0; round < 100; round++) check_arithmetic();
  for (int round = 0; round < 4; round++) check_every_byte_in_every_lane();
}
