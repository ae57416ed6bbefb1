// The byte operations of the SIMD abstraction layer, which each backend's simd_bytes.h provides.
//
// A backend defines these, includes this file, and then defines every function declared here:
//
//   vu8          VBYTES unsigned bytes
//   vu8_table    256 bytes, in whatever form the ISA looks them up fastest
//   VU8_LOOKUPS  how many vectors it looks up at once: from 1 to 4
//
// There are no signed bytes. Flipping the top bit of an int8 adds 128 and preserves the order.
#ifndef ISB_CORE_KERNELS_SIMD_BYTES_CONTRACT_H_
#define ISB_CORE_KERNELS_SIMD_BYTES_CONTRACT_H_

enum { VBYTES = 4 * VLANES };

// Memory needs no alignment.
ISB_INLINE vu8 vu8_load(const uint8_t *from);
ISB_INLINE void vu8_store(uint8_t *to, vu8 a);
ISB_INLINE vu8 vu8_splat(uint8_t value);

ISB_INLINE vu8 vu8_xor(vu8 a, vu8 b);
ISB_INLINE vu8 vu8_min(vu8 a, vu8 b);
ISB_INLINE vu8 vu8_max(vu8 a, vu8 b);

// Byte i is lane i % VLANES of quarters[i / VLANES]. Narrowing saturates at 0 and 255.
ISB_INLINE void vu8_widen(vu8 a, vi32 quarters[4]);
ISB_INLINE vu8 vu8_narrow(const vi32 quarters[4]);

// The table may refer to `entries`, which must outlive it.
ISB_INLINE void vu8_table_load(vu8_table *table, const uint8_t entries[256]);
// Replaces each byte b with entries[b].
ISB_INLINE void vu8_lookup(const vu8_table *table, vu8 vectors[VU8_LOOKUPS]);

#endif  // ISB_CORE_KERNELS_SIMD_BYTES_CONTRACT_H_
