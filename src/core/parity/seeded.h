// The PRNG for seeded inputs. Records store only the seed, so this sequence can never change.
#ifndef ISB_CORE_PARITY_SEEDED_H_
#define ISB_CORE_PARITY_SEEDED_H_

#include "isobit/base.h"

// A Weyl sequence through MurmurHash3's finalizer. `*state` starts as the seed.
static inline uint32_t seeded_next(uint32_t *state) {
  uint32_t x = *state += 0x9E3779B9U;
  x = (x ^ x >> 16) * 0x85EBCA6BU;
  x = (x ^ x >> 13) * 0xC2B2AE35U;
  return x ^ x >> 16;
}

// Draws one number per element. int8 and uint8 are uniform over the type, and floats over [-1, 1).
// Bools are 0 or 1, and so are wider integers, since models use them as indices.
void isb_seeded_fill(uint32_t *state, isobit_dtype dtype, void *values, size_t count);

#endif  // ISB_CORE_PARITY_SEEDED_H_
