// Vectors of doubles in AVX-512 (F, BW, DQ and VL).
#ifndef ISB_AVX512_SIMD_F64_H_
#define ISB_AVX512_SIMD_F64_H_

#include "simd.h"

typedef struct vf64 {
  __m512d low, high;
} vf64;

#include "core/kernels/simd_f64_contract.h"

ISB_INLINE vf64 vf64_splat(double value) {
  return (vf64){_mm512_set1_pd(value), _mm512_set1_pd(value)};
}
ISB_INLINE vf64 vf64_from_f32(vf32 a) {
  return (vf64){_mm512_cvtps_pd(_mm512_castps512_ps256(a)),
                _mm512_cvtps_pd(_mm512_extractf32x8_ps(a, 1))};
}
ISB_INLINE vf32 vf32_from_f64(vf64 a) {
  return _mm512_insertf32x8(_mm512_castps256_ps512(_mm512_cvtpd_ps(a.low)), _mm512_cvtpd_ps(a.high),
                            1);
}

ISB_INLINE vf64 vf64_add(vf64 a, vf64 b) {
  return (vf64){_mm512_add_pd(a.low, b.low), _mm512_add_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sub(vf64 a, vf64 b) {
  return (vf64){_mm512_sub_pd(a.low, b.low), _mm512_sub_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_mul(vf64 a, vf64 b) {
  return (vf64){_mm512_mul_pd(a.low, b.low), _mm512_mul_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_div(vf64 a, vf64 b) {
  return (vf64){_mm512_div_pd(a.low, b.low), _mm512_div_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sqrt(vf64 a) { return (vf64){_mm512_sqrt_pd(a.low), _mm512_sqrt_pd(a.high)}; }
ISB_INLINE vf64 vf64_round_even(vf64 a) {
  return (vf64){_mm512_roundscale_pd(a.low, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC),
                _mm512_roundscale_pd(a.high, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
}
ISB_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) { return vf64_add(vf64_mul(a, b), c); }
ISB_INLINE vf64 vf64_select(vmask mask, vf64 a, vf64 b) {
  return (vf64){_mm512_mask_blend_pd((__mmask8)mask, b.low, a.low),
                _mm512_mask_blend_pd((__mmask8)(mask >> 8), b.high, a.high)};
}

ISB_INLINE vf64 vf64_and(vf64 a, vf64 b) {
  return (vf64){_mm512_and_pd(a.low, b.low), _mm512_and_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_xor(vf64 a, vf64 b) {
  return (vf64){_mm512_xor_pd(a.low, b.low), _mm512_xor_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_add_bits(vf64 a, vf64 b) {
  return (vf64){
      _mm512_castsi512_pd(_mm512_add_epi64(_mm512_castpd_si512(a.low), _mm512_castpd_si512(b.low))),
      _mm512_castsi512_pd(
          _mm512_add_epi64(_mm512_castpd_si512(a.high), _mm512_castpd_si512(b.high)))};
}
ISB_INLINE vf64 vf64_shift_left(vf64 a, int count) {
  return (vf64){_mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(a.low), count)),
                _mm512_castsi512_pd(_mm512_slli_epi64(_mm512_castpd_si512(a.high), count))};
}
ISB_INLINE vf64 vf64_shift_right(vf64 a, int count) {
  return (vf64){_mm512_castsi512_pd(_mm512_srli_epi64(_mm512_castpd_si512(a.low), count)),
                _mm512_castsi512_pd(_mm512_srli_epi64(_mm512_castpd_si512(a.high), count))};
}

#endif  // ISB_AVX512_SIMD_F64_H_
