// Byte vectors in AVX2.
#ifndef ISB_AVX2_SIMD_BYTES_H_
#define ISB_AVX2_SIMD_BYTES_H_

#include "avx2/simd.h"

enum { VU8_LOOKUPS = 1 };
typedef __m256i vu8;
typedef struct vu8_table {
  vu8 rows[16];
} vu8_table;

#include "core/kernels/simd_bytes_contract.h"

ISB_INLINE vu8 vu8_load(const uint8_t *from) { return _mm256_loadu_si256((const void *)from); }
ISB_INLINE void vu8_store(uint8_t *to, vu8 a) { _mm256_storeu_si256((void *)to, a); }
ISB_INLINE vu8 vu8_splat(uint8_t value) { return _mm256_set1_epi8((char)value); }

ISB_INLINE vu8 vu8_xor(vu8 a, vu8 b) { return _mm256_xor_si256(a, b); }
ISB_INLINE vu8 vu8_min(vu8 a, vu8 b) { return _mm256_min_epu8(a, b); }
ISB_INLINE vu8 vu8_max(vu8 a, vu8 b) { return _mm256_max_epu8(a, b); }

// Pack and unpack work within 128-bit lanes, so 4-byte groups are reordered by a separate permute.
ISB_INLINE void vu8_widen(vu8 a, vi32 quarters[4]) {
  const __m256i zero = _mm256_setzero_si256();
  a = _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
  const __m256i low = _mm256_unpacklo_epi8(a, zero), high = _mm256_unpackhi_epi8(a, zero);
  quarters[0] = _mm256_unpacklo_epi16(low, zero);
  quarters[1] = _mm256_unpackhi_epi16(low, zero);
  quarters[2] = _mm256_unpacklo_epi16(high, zero);
  quarters[3] = _mm256_unpackhi_epi16(high, zero);
}
ISB_INLINE vu8 vu8_narrow(const vi32 quarters[4]) {
  const __m256i packed = _mm256_packus_epi16(_mm256_packs_epi32(quarters[0], quarters[1]),
                                             _mm256_packs_epi32(quarters[2], quarters[3]));
  return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

ISB_INLINE vu8 vu8_load_row(const uint8_t *from) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)from));
}
ISB_INLINE vu8 vu8_sub(vu8 a, vu8 b) { return _mm256_sub_epi8(a, b); }
ISB_INLINE vu8 vu8_shuffle(vu8 row, vu8 index) { return _mm256_shuffle_epi8(row, index); }
ISB_INLINE vu8 vu8_select_by_top_bit(vu8 bytes, vu8 set, vu8 clear) {
  return _mm256_blendv_epi8(clear, set, bytes);
}

#include "sse/shuffle_lookup.h"

#endif  // ISB_AVX2_SIMD_BYTES_H_
