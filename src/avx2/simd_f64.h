// Vectors of doubles in AVX2.
#ifndef ISB_AVX2_SIMD_F64_H_
#define ISB_AVX2_SIMD_F64_H_

#include "simd.h"

typedef struct vf64 {
  __m256d low, high;
} vf64;

#include "core/kernels/simd_f64_contract.h"

ISB_INLINE vf64 vf64_splat(double value) {
  return (vf64){_mm256_set1_pd(value), _mm256_set1_pd(value)};
}
ISB_INLINE vf64 vf64_from_f32(vf32 a) {
  return (vf64){_mm256_cvtps_pd(_mm256_castps256_ps128(a)),
                _mm256_cvtps_pd(_mm256_extractf128_ps(a, 1))};
}
ISB_INLINE vf32 vf32_from_f64(vf64 a) {
  return _mm256_set_m128(_mm256_cvtpd_ps(a.high), _mm256_cvtpd_ps(a.low));
}

ISB_INLINE vf64 vf64_add(vf64 a, vf64 b) {
  return (vf64){_mm256_add_pd(a.low, b.low), _mm256_add_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sub(vf64 a, vf64 b) {
  return (vf64){_mm256_sub_pd(a.low, b.low), _mm256_sub_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_mul(vf64 a, vf64 b) {
  return (vf64){_mm256_mul_pd(a.low, b.low), _mm256_mul_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_div(vf64 a, vf64 b) {
  return (vf64){_mm256_div_pd(a.low, b.low), _mm256_div_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_sqrt(vf64 a) { return (vf64){_mm256_sqrt_pd(a.low), _mm256_sqrt_pd(a.high)}; }
ISB_INLINE vf64 vf64_round_even(vf64 a) {
  return (vf64){_mm256_round_pd(a.low, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC),
                _mm256_round_pd(a.high, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC)};
}
ISB_INLINE vf64 vf64_mul_add(vf64 a, vf64 b, vf64 c) {
  return (vf64){_mm256_fmadd_pd(a.low, b.low, c.low), _mm256_fmadd_pd(a.high, b.high, c.high)};
}
ISB_INLINE vf64 vf64_select(vmask mask, vf64 a, vf64 b) {
  const __m256i low = _mm256_cvtepi32_epi64(_mm256_castsi256_si128(vf32_bits(mask)));
  const __m256i high = _mm256_cvtepi32_epi64(_mm256_extracti128_si256(vf32_bits(mask), 1));
  return (vf64){_mm256_blendv_pd(b.low, a.low, _mm256_castsi256_pd(low)),
                _mm256_blendv_pd(b.high, a.high, _mm256_castsi256_pd(high))};
}

ISB_INLINE vf64 vf64_and(vf64 a, vf64 b) {
  return (vf64){_mm256_and_pd(a.low, b.low), _mm256_and_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_xor(vf64 a, vf64 b) {
  return (vf64){_mm256_xor_pd(a.low, b.low), _mm256_xor_pd(a.high, b.high)};
}
ISB_INLINE vf64 vf64_add_bits(vf64 a, vf64 b) {
  return (vf64){
      _mm256_castsi256_pd(_mm256_add_epi64(_mm256_castpd_si256(a.low), _mm256_castpd_si256(b.low))),
      _mm256_castsi256_pd(
          _mm256_add_epi64(_mm256_castpd_si256(a.high), _mm256_castpd_si256(b.high)))};
}
ISB_INLINE vf64 vf64_shift_left(vf64 a, int count) {
  return (vf64){_mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(a.low), count)),
                _mm256_castsi256_pd(_mm256_slli_epi64(_mm256_castpd_si256(a.high), count))};
}
ISB_INLINE vf64 vf64_shift_right(vf64 a, int count) {
  return (vf64){_mm256_castsi256_pd(_mm256_srli_epi64(_mm256_castpd_si256(a.low), count)),
                _mm256_castsi256_pd(_mm256_srli_epi64(_mm256_castpd_si256(a.high), count))};
}

#endif  // ISB_AVX2_SIMD_F64_H_
