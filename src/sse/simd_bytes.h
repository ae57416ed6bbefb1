// Byte vectors in SSE4.1.
#ifndef ISB_SSE_SIMD_BYTES_H_
#define ISB_SSE_SIMD_BYTES_H_

#include "sse/simd.h"

enum { VU8_LOOKUPS = 1 };
typedef __m128i vu8;
typedef struct vu8_table {
  vu8 rows[16];
} vu8_table;

#include "core/kernels/simd_bytes_contract.h"

ISB_INLINE vu8 vu8_load(const uint8_t *from) { return _mm_loadu_si128((const void *)from); }
ISB_INLINE void vu8_store(uint8_t *to, vu8 a) { _mm_storeu_si128((void *)to, a); }
ISB_INLINE vu8 vu8_splat(uint8_t value) { return _mm_set1_epi8((char)value); }

ISB_INLINE vu8 vu8_xor(vu8 a, vu8 b) { return _mm_xor_si128(a, b); }
ISB_INLINE vu8 vu8_min(vu8 a, vu8 b) { return _mm_min_epu8(a, b); }
ISB_INLINE vu8 vu8_max(vu8 a, vu8 b) { return _mm_max_epu8(a, b); }

ISB_INLINE void vu8_widen(vu8 a, vi32 quarters[4]) {
  const __m128i zero = _mm_setzero_si128();
  const __m128i low = _mm_unpacklo_epi8(a, zero), high = _mm_unpackhi_epi8(a, zero);
  quarters[0] = _mm_unpacklo_epi16(low, zero);
  quarters[1] = _mm_unpackhi_epi16(low, zero);
  quarters[2] = _mm_unpacklo_epi16(high, zero);
  quarters[3] = _mm_unpackhi_epi16(high, zero);
}
ISB_INLINE vu8 vu8_narrow(const vi32 quarters[4]) {
  return _mm_packus_epi16(_mm_packs_epi32(quarters[0], quarters[1]),
                          _mm_packs_epi32(quarters[2], quarters[3]));
}

ISB_INLINE vu8 vu8_load_row(const uint8_t *from) { return vu8_load(from); }
ISB_INLINE vu8 vu8_sub(vu8 a, vu8 b) { return _mm_sub_epi8(a, b); }
ISB_INLINE vu8 vu8_shuffle(vu8 row, vu8 index) { return _mm_shuffle_epi8(row, index); }
ISB_INLINE vu8 vu8_select_by_top_bit(vu8 bytes, vu8 set, vu8 clear) {
  return _mm_blendv_epi8(clear, set, bytes);
}

#include "sse/shuffle_lookup.h"

#endif  // ISB_SSE_SIMD_BYTES_H_
