// GEMM on VNNI's VPDPBUSD, which adds four uint8 x int8 products per lane without saturating.
#include "core/kernels/fixed/channels.h"
#include "core/kernels/matmul/loops.h"

typedef uint8_t lhs_value;
typedef __m512i vdot;
enum { LHS_CHUNK = 32, PACKS_LHS_AS_UINT8 = true, OVERFLOWS_ON_MIN_PAIR = false };

ISB_INLINE void pack_lhs_chunk(lhs_value *to, const uint8_t *from, bool is_unsigned) {
  const __m256i flip = _mm256_set1_epi8(is_unsigned ? 0 : INT8_MIN);
  _mm256_storeu_si256((void *)to, _mm256_xor_si256(_mm256_loadu_si256((const void *)from), flip));
}
ISB_INLINE vdot vdot_splat(const void *from) { return vpair_splat(from); }
ISB_INLINE vdot vdot_load(const void *from) { return vpair_load(from); }
ISB_INLINE vi32 vdot_accumulate(vi32 sum, vdot a, vdot b) { return _mm512_dpbusd_epi32(sum, a, b); }

#include "core/kernels/matmul/gemm_i8dot.h"
