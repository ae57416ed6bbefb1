// Byte vectors in plain C, four bytes wide.
#ifndef ISB_SCALAR_SIMD_BYTES_H_
#define ISB_SCALAR_SIMD_BYTES_H_

#include "scalar/simd.h"

enum { VU8_LOOKUPS = 1 };
typedef struct vu8 {
  uint8_t lanes[4];
} vu8;
typedef const uint8_t *vu8_table;

#include "core/kernels/simd_bytes_contract.h"

ISB_INLINE vu8 vu8_load(const uint8_t *from) { return (vu8){{from[0], from[1], from[2], from[3]}}; }
ISB_INLINE void vu8_store(uint8_t *to, vu8 a) {
  ISB_UNROLL for (int i = 0; i < 4; i++) to[i] = a.lanes[i];
}
ISB_INLINE vu8 vu8_splat(uint8_t value) { return (vu8){{value, value, value, value}}; }

ISB_INLINE vu8 vu8_xor(vu8 a, vu8 b) {
  ISB_UNROLL for (int i = 0; i < 4; i++) a.lanes[i] ^= b.lanes[i];
  return a;
}
ISB_INLINE vu8 vu8_min(vu8 a, vu8 b) {
  ISB_UNROLL for (int i = 0; i < 4; i++) a.lanes[i] = (uint8_t)vi32_min(a.lanes[i], b.lanes[i]);
  return a;
}
ISB_INLINE vu8 vu8_max(vu8 a, vu8 b) {
  ISB_UNROLL for (int i = 0; i < 4; i++) a.lanes[i] = (uint8_t)vi32_max(a.lanes[i], b.lanes[i]);
  return a;
}

ISB_INLINE void vu8_widen(vu8 a, vi32 quarters[4]) {
  ISB_UNROLL for (int i = 0; i < 4; i++) quarters[i] = a.lanes[i];
}
ISB_INLINE vu8 vu8_narrow(const vi32 quarters[4]) {
  vu8 a;
  ISB_UNROLL for (int i = 0; i < 4; i++) a.lanes[i] =
      (uint8_t)vi32_min(vi32_max(quarters[i], 0), 255);
  return a;
}

ISB_INLINE void vu8_table_load(vu8_table *table, const uint8_t entries[256]) { *table = entries; }
ISB_INLINE void vu8_lookup(const vu8_table *table, vu8 vectors[VU8_LOOKUPS]) {
  ISB_UNROLL for (int i = 0; i < 4; i++) vectors->lanes[i] = (*table)[vectors->lanes[i]];
}

#endif  // ISB_SCALAR_SIMD_BYTES_H_
