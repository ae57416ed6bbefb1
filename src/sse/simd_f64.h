// Vectors of doubles in SSE4.1.
#ifndef ISB_SSE_SIMD_F64_H_
#define ISB_SSE_SIMD_F64_H_

#include "simd.h"

typedef struct vf64 {
  __m128d low, high;
} vf64;

#include "core/kernels/simd_f64_contract.h"

ISB_INLINE vf64 vf64_splat(double value) { return (vf64){_mm_set1_pd(value), _mm_set1_pd(value)}; }
ISB_INLINE vf64 vf64_from_f32(vf32 a) {
  return (vf64){_mm_cvtps_pd(a), _mm_cvtps_pd(_mm_movehl_ps(a, a))};
}
ISB_INLINE vf32 vf32_from_f64(vf64 a) {
  return _mm_movelh_ps(_mm_cvtpd_ps(a.low), _mm_cvtpd_ps(a.high));
}

ISB_INLINE vf64 vf64_add(vf64 a, vf64 b) {
  return (vf64){_mm_add_pd(a.low, b.low), _mm_add_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sub(vf64 a, vf64 b) {
  return (vf64){_mm_sub_pd(a.low, b.low), _mm_sub_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_mul(vf64 a, vf64 b) {
  return (vf64){_mm_mul_pd(a.low, b.low), _mm_mul_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_div(vf64 a, vf64 b) {
  return (vf64){_mm_div_pd(a.low, b.low), _mm_div_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sqrt(vf64 a) { return (vf64){_mm_sqrt_pd(a.low), _mm_sqrt_pd(a.high)}; }
ISB_INLINE vf64 vf64_round_even(vf64 a) {
  return (vf64){_mm_round_pd(a.low, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC),
                _mm_round_pd(a.high, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
}
ISB_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) { return vf64_add(vf64_mul(a, b), c); }
ISB_INLINE vf64 vf64_select(vmask mask, vf64 a, vf64 b) {
  return (vf64){_mm_blendv_pd(b.low, a.low, _mm_castps_pd(_mm_unpacklo_ps(mask, mask))),
                _mm_blendv_pd(b.high, a.high, _mm_castps_pd(_mm_unpackhi_ps(mask, mask)))};
}

ISB_INLINE vf64 vf64_and(vf64 a, vf64 b) {
  return (vf64){_mm_and_pd(a.low, b.low), _mm_and_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_xor(vf64 a, vf64 b) {
  return (vf64){_mm_xor_pd(a.low, b.low), _mm_xor_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_add_bits(vf64 a, vf64 b) {
  return (vf64){
      _mm_castsi128_pd(_mm_add_epi64(_mm_castpd_si128(a.low), _mm_castpd_si128(b.low))),
      _mm_castsi128_pd(_mm_add_epi64(_mm_castpd_si128(a.high), _mm_castpd_si128(b.high)))};
}
ISB_INLINE vf64 vf64_shift_left(vf64 a, int count) {
  return (vf64){_mm_castsi128_pd(_mm_slli_epi64(_mm_castpd_si128(a.low), count)),
                _mm_castsi128_pd(_mm_slli_epi64(_mm_castpd_si128(a.high), count))};
}
ISB_INLINE vf64 vf64_shift_right(vf64 a, int count) {
  return (vf64){_mm_castsi128_pd(_mm_srli_epi64(_mm_castpd_si128(a.low), count)),
                _mm_castsi128_pd(_mm_srli_epi64(_mm_castpd_si128(a.high), count))};
}

#endif  // ISB_SSE_SIMD_F64_H_
