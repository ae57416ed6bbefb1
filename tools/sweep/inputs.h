// Sets of float32 inputs, and digests of a function's results on them.
#ifndef ISOBIT_TOOLS_SWEEP_INPUTS_H_
#define ISOBIT_TOOLS_SWEEP_INPUTS_H_

#include <string.h>

#include "isobit/functions.h"

// The floats whose bits are first + i * stride modulo 2^32, for each i below `count`.
typedef struct input_set {
  uint32_t first, stride, count;
} input_set;

// Inputs are handled this many at a time. A set's count is a multiple of it.
enum { BATCH = 2048, DIGEST_LANES = 16 };

typedef union batch {
  _Alignas(64) float values[BATCH];
  uint32_t bits[BATCH];
} batch;

static inline void fill_batch(batch *x, input_set set, uint32_t offset) {
  uint32_t bits = set.first + offset * set.stride;
  for (size_t i = 0; i < BATCH; i++, bits += set.stride) x->bits[i] = bits;
}

// Result i is mixed into lane i % 16, so that compilers vectorise the loop; at the end the lanes
// are mixed into one. Each step is a bijection, so one changed result always changes the digest.
typedef struct digest {
  uint32_t lanes[DIGEST_LANES];
} digest;

static inline uint32_t digest_mix(uint32_t state, uint32_t word) {
  const uint32_t product = (state + word + 1) * 0x9E3779B1U;
  return product ^ product >> 15;
}

static inline void digest_add(digest *d, const batch *y) {
  digest local = *d;
  for (size_t i = 0; i < BATCH; i += DIGEST_LANES) {
    for (size_t j = 0; j < DIGEST_LANES; j++)
      local.lanes[j] = digest_mix(local.lanes[j], y->bits[i + j]);
  }
  *d = local;
}

static inline uint32_t digest_end(const digest *d) {
  uint32_t state = 0;
  for (size_t j = 0; j < DIGEST_LANES; j++) state = digest_mix(state, d->lanes[j]);
  return state;
}

typedef struct subject {
  isobit_context context;
  isobit_function function;
} subject;

// Both must be known to be good: a failure leaves `y` as it was, which no digest survives.
static inline void compute_batch(const subject *s, isobit_mode mode, const batch *x, batch *y) {
  const isobit_unary_options options = {.size = sizeof options, .mode = mode};
  isobit_unary(&s->context, s->function, x->values, y->values, BATCH, &options, NULL);
}

static inline uint32_t digest_of(const subject *s, isobit_mode mode, input_set set) {
  static batch x, y;
  digest d = {{0}};
  for (uint32_t offset = 0; offset < set.count; offset += BATCH) {
    fill_batch(&x, set, offset);
    compute_batch(s, mode, &x, &y);
    digest_add(&d, &y);
  }
  return digest_end(&d);
}

#endif  // ISOBIT_TOOLS_SWEEP_INPUTS_H_
