// Byte vectors in AVX-512.
#ifndef ISB_AVX512_SIMD_BYTES_H_
#define ISB_AVX512_SIMD_BYTES_H_

#include "avx512/simd.h"

enum { VU8_LOOKUPS = 1 };
typedef __m512i vu8;
typedef struct vu8_table {
  vu8 rows[16];
} vu8_table;

#include "core/kernels/simd_bytes_contract.h"

ISB_INLINE vu8 vu8_load(const uint8_t *from) { return _mm512_loadu_si512((const void *)from); }
ISB_INLINE void vu8_store(uint8_t *to, vu8 a) { _mm512_storeu_si512((void *)to, a); }
ISB_INLINE vu8 vu8_splat(uint8_t value) { return _mm512_set1_epi8((char)value); }

ISB_INLINE vu8 vu8_xor(vu8 a, vu8 b) { return _mm512_xor_si512(a, b); }
ISB_INLINE vu8 vu8_min(vu8 a, vu8 b) { return _mm512_min_epu8(a, b); }
ISB_INLINE vu8 vu8_max(vu8 a, vu8 b) { return _mm512_max_epu8(a, b); }

// Pack and unpack work within 128-bit lanes, so 4-byte groups are reordered by a separate permute.
ISB_INLINE vu8 vu8_transpose_groups(vu8 a) {
  static const int32_t order[16] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
  return _mm512_permutexvar_epi32(vi32_load(order), a);
}
ISB_INLINE void vu8_widen(vu8 a, vi32 quarters[4]) {
  const __m512i zero = _mm512_setzero_si512();
  a = vu8_transpose_groups(a);
  const __m512i low = _mm512_unpacklo_epi8(a, zero), high = _mm512_unpackhi_epi8(a, zero);
  quarters[0] = _mm512_unpacklo_epi16(low, zero);
  quarters[1] = _mm512_unpackhi_epi16(low, zero);
  quarters[2] = _mm512_unpacklo_epi16(high, zero);
  quarters[3] = _mm512_unpackhi_epi16(high, zero);
}
ISB_INLINE vu8 vu8_narrow(const vi32 quarters[4]) {
  return vu8_transpose_groups(_mm512_packus_epi16(_mm512_packs_epi32(quarters[0], quarters[1]),
                                                  _mm512_packs_epi32(quarters[2], quarters[3])));
}

ISB_INLINE vu8 vu8_load_row(const uint8_t *from) {
  return _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)from));
}
ISB_INLINE vu8 vu8_sub(vu8 a, vu8 b) { return _mm512_sub_epi8(a, b); }
ISB_INLINE vu8 vu8_shuffle(vu8 row, vu8 index) { return _mm512_shuffle_epi8(row, index); }
ISB_INLINE vu8 vu8_select_by_top_bit(vu8 bytes, vu8 set, vu8 clear) {
  return _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes), clear, set);
}

#include "sse/shuffle_lookup.h"

#endif  // ISB_AVX512_SIMD_BYTES_H_
