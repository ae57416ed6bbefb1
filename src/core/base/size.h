// Arithmetic on sizes.
#ifndef ISB_CORE_BASE_SIZE_H_
#define ISB_CORE_BASE_SIZE_H_

#include <stddef.h>
#include <stdint.h>

// Sums and products saturate at SIZE_MAX, which no allocation or limit accepts, so a whole
// expression needs one check at its end.
static inline size_t size_add(size_t a, size_t b) {
  size_t sum;
  return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t size_mul(size_t a, size_t b) {
  size_t product;
  return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t size_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t size_max(size_t a, size_t b) { return a > b ? a : b; }
static inline size_t size_div_up(size_t a, size_t b) { return a / b + (a % b != 0); }
static inline size_t size_round_up(size_t a, size_t b) { return size_mul(size_div_up(a, b), b); }

#endif  // ISB_CORE_BASE_SIZE_H_
