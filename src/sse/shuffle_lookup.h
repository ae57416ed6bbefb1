// Table lookup for every x86 backend, out of byte shuffles of 16 entries.
//
// The backend supplies vu8_load_row (16 bytes, repeated across the vector), vu8_sub, vu8_shuffle
// (pshufb) and vu8_select_by_top_bit.
//
// A shuffle gives 0 for a negative index, and otherwise reads the index's low four bits. With
// i = b % 128, shuffling by i - 16k so reads rows 0 to i / 16 and no others. Each row is stored
// XORed with the one before, which makes the XOR of them all the last row's entry. The two halves
// of the table share these indices.
#ifndef ISB_SSE_SHUFFLE_LOOKUP_H_
#define ISB_SSE_SHUFFLE_LOOKUP_H_

ISB_INLINE void vu8_table_load(vu8_table *table, const uint8_t entries[256]) {
  for (size_t k = 0; k < 16; k++) {
    const vu8 row = vu8_load_row(entries + 16 * k);
    table->rows[k] = k % 8 ? vu8_xor(row, vu8_load_row(entries + 16 * (k - 1))) : row;
  }
}

ISB_INLINE void vu8_lookup(const vu8_table *table, vu8 vectors[VU8_LOOKUPS]) {
  const vu8 bytes = vectors[0];
  vu8 index = vu8_min(bytes, vu8_xor(bytes, vu8_splat(128)));
  vu8 low = vu8_shuffle(table->rows[0], index);
  vu8 high = vu8_shuffle(table->rows[8], index);
  ISB_UNROLL for (int k = 1; k < 8; k++) {
    index = vu8_sub(index, vu8_splat(16));
    low = vu8_xor(low, vu8_shuffle(table->rows[k], index));
    high = vu8_xor(high, vu8_shuffle(table->rows[8 + k], index));
  }
  vectors[0] = vu8_select_by_top_bit(bytes, high, low);
}

#endif  // ISB_SSE_SHUFFLE_LOOKUP_H_
