// int16 vectors in plain C.
#ifndef ISB_SCALAR_SIMD_I16_H_
#define ISB_SCALAR_SIMD_I16_H_

#include "simd.h"

typedef struct vi16 {
  int32_t low, high;
} vi16;
typedef struct vpair {
  int32_t first, second;
} vpair;
enum { PLANAR_PAIRS = false };

#include "core/kernels/simd_i16_contract.h"

ISB_INLINE int32_t saturate(int32_t a, int32_t max) { return vi32_min(vi32_max(a, -max - 1), max); }

ISB_INLINE vi16 vi16_load_i8(const void *from) {
  const int8_t *bytes = from;
  return (vi16){bytes[0], bytes[1]};
}
ISB_INLINE vi16 vi16_load_u8(const void *from) {
  const uint8_t *bytes = from;
  return (vi16){bytes[0], bytes[1]};
}
ISB_INLINE void vi16_store(int16_t *to, vi16 a) {
  to[0] = (int16_t)a.low;
  to[1] = (int16_t)a.high;
}
ISB_INLINE void vi16_store_i8(int8_t *to, vi16 a) {
  to[0] = (int8_t)saturate(a.low, INT8_MAX);
  to[1] = (int8_t)saturate(a.high, INT8_MAX);
}
ISB_INLINE vi16 vi16_splat(int16_t value) { return (vi16){value, value}; }
ISB_INLINE vi16 vi16_narrow(vi32 low, vi32 high) {
  return (vi16){saturate(low, INT16_MAX), saturate(high, INT16_MAX)};
}
ISB_INLINE vi16 vi16_add(vi16 a, vi16 b) { return vi16_narrow(a.low + b.low, a.high + b.high); }
ISB_INLINE vi16 vi16_sub(vi16 a, vi16 b) { return vi16_narrow(a.low - b.low, a.high - b.high); }
ISB_INLINE vi16 vi16_min(vi16 a, vi16 b) {
  return (vi16){vi32_min(a.low, b.low), vi32_min(a.high, b.high)};
}
ISB_INLINE vi16 vi16_max(vi16 a, vi16 b) {
  return (vi16){vi32_max(a.low, b.low), vi32_max(a.high, b.high)};
}
ISB_INLINE vi16 vi16_xor(vi16 a, vi16 b) { return (vi16){a.low ^ b.low, a.high ^ b.high}; }

ISB_INLINE vpair vpair_low(vi16 first, vi16 second) { return (vpair){first.low, second.low}; }
ISB_INLINE vpair vpair_high(vi16 first, vi16 second) { return (vpair){first.high, second.high}; }
ISB_INLINE vpair vpair_load(const void *from) {
  const int16_t *pair = from;
  return (vpair){pair[0], pair[1]};
}
ISB_INLINE vpair vpair_as_stored(vi16 a) { return (vpair){a.low, a.high}; }
ISB_INLINE vpair vpair_from_halves(vi32 a) { return (vpair){(int16_t)a, a >> 16}; }
ISB_INLINE vi32 vi32_shift_halves_right(vi32 a, int count) {
  return (int32_t)(((uint32_t)(a >> count) & 0xFFFF0000) | (uint16_t)((int16_t)a >> count));
}
ISB_INLINE vpair vpair_splat(const void *from) { return vpair_load(from); }

ISB_INLINE vi32 vi32_dot(vi32 sum, vpair a, vpair b) {
  return vi32_add(sum, vi32_add(a.first * b.first, a.second * b.second));
}
ISB_INLINE vi32 vi32_high_product(vi32 a, vi32 b) {
  return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

#endif  // ISB_SCALAR_SIMD_I16_H_
