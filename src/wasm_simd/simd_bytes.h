// Byte vectors in WebAssembly SIMD128.
#ifndef ISB_WASM_SIMD_SIMD_BYTES_H_
#define ISB_WASM_SIMD_SIMD_BYTES_H_

#include "wasm_simd/simd.h"

enum { VU8_LOOKUPS = 4 };
typedef v128_t vu8;
typedef struct vu8_table {
  const uint8_t *entries;
  vu8 row_size;
} vu8_table;

#include "core/kernels/simd_bytes_contract.h"

ISB_INLINE vu8 vu8_load(const uint8_t *from) { return wasm_v128_load(from); }
ISB_INLINE void vu8_store(uint8_t *to, vu8 a) { wasm_v128_store(to, a); }
ISB_INLINE vu8 vu8_splat(uint8_t value) { return wasm_i8x16_splat((int8_t)value); }

ISB_INLINE vu8 vu8_xor(vu8 a, vu8 b) { return wasm_v128_xor(a, b); }
ISB_INLINE vu8 vu8_min(vu8 a, vu8 b) { return wasm_u8x16_min(a, b); }
ISB_INLINE vu8 vu8_max(vu8 a, vu8 b) { return wasm_u8x16_max(a, b); }

ISB_INLINE void vu8_widen(vu8 a, vi32 quarters[4]) {
  const v128_t low = wasm_u16x8_extend_low_u8x16(a), high = wasm_u16x8_extend_high_u8x16(a);
  quarters[0] = wasm_u32x4_extend_low_u16x8(low);
  quarters[1] = wasm_u32x4_extend_high_u16x8(low);
  quarters[2] = wasm_u32x4_extend_low_u16x8(high);
  quarters[3] = wasm_u32x4_extend_high_u16x8(high);
}
ISB_INLINE vu8 vu8_narrow(const vi32 quarters[4]) {
  return wasm_u8x16_narrow_i16x8(wasm_i16x8_narrow_i32x4(quarters[0], quarters[1]),
                                 wasm_i16x8_narrow_i32x4(quarters[2], quarters[3]));
}

ISB_INLINE void vu8_table_load(vu8_table *table, const uint8_t entries[256]) {
  // V8 would rebuild a visible constant at each use.
  const volatile uint8_t row_size = 16;
  *table = (vu8_table){entries, vu8_splat(row_size)};
}
// A swizzle gives 0 for an index outside its row of 16 entries. The loop is unrolled only by 3,
// because V8 otherwise loads every row first and spills them. In this form it matches the best
// scalar loop on x86, where a swizzle is two instructions; on ARM it is one.
ISB_INLINE void vu8_lookup(const vu8_table *table, vu8 vectors[VU8_LOOKUPS]) {
  vu8 index[VU8_LOOKUPS];
  ISB_UNROLL for (int i = 0; i < VU8_LOOKUPS; i++) {
    index[i] = vectors[i];
    vectors[i] = wasm_i8x16_swizzle(vu8_load(table->entries), index[i]);
  }
#pragma clang loop unroll_count(3)
  for (const uint8_t *entry = table->entries + 16; entry != table->entries + 256; entry += 16) {
    const vu8 row = vu8_load(entry);
    ISB_UNROLL for (int i = 0; i < VU8_LOOKUPS; i++) {
      index[i] = wasm_i8x16_sub(index[i], table->row_size);
      vectors[i] = wasm_v128_or(vectors[i], wasm_i8x16_swizzle(row, index[i]));
    }
  }
}

#endif  // ISB_WASM_SIMD_SIMD_BYTES_H_
