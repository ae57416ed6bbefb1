// Top-k with a min-heap of indices, which is sorted in place at the end.
#include "core/compute/rank.h"

#include <string.h>

#include "core/base/size.h"

typedef struct ranking {
  isobit_dtype dtype;
  const void *values;
  size_t *heap;
} ranking;

// An integer that sorts like the value. Floats use their bits, which flush-to-zero does not affect.
static int64_t get_sort_key(const ranking *r, size_t index) {
  switch (r->dtype) {
    case ISOBIT_INT8:
      return ((const int8_t *)r->values)[index];
    case ISOBIT_UINT8:
      return ((const uint8_t *)r->values)[index];
    case ISOBIT_BOOL:
      return ((const uint8_t *)r->values)[index] != 0;
    case ISOBIT_INT32:
      return ((const int32_t *)r->values)[index];
    case ISOBIT_INT64:
      return ((const int64_t *)r->values)[index];
    case ISOBIT_FLOAT16: {
      const int32_t bits = ((const int16_t *)r->values)[index], magnitude = bits & INT16_MAX;
      return magnitude > 0x7C00 ? INT32_MIN : bits < 0 ? -magnitude : magnitude;
    }
    case ISOBIT_FLOAT32: {
      int32_t bits;
      memcpy(&bits, (const char *)r->values + index * sizeof bits, sizeof bits);
      const int32_t magnitude = bits & INT32_MAX;
      return magnitude > 0x7F800000 ? INT32_MIN : bits < 0 ? -magnitude : magnitude;
    }
  }
  return 0;  // There is no default, so that the compiler warns here of a new type.
}

static bool is_worse(const ranking *r, size_t a, size_t b) {
  const int64_t key_a = get_sort_key(r, a), key_b = get_sort_key(r, b);
  return key_a < key_b || (key_a == key_b && a > b);
}

// Puts `index` at `slot` or below it, in a heap of `size`.
static void sift_down(const ranking *r, size_t index, size_t slot, size_t size) {
  for (size_t child = 2 * slot + 1; child < size; slot = child, child = 2 * slot + 1) {
    if (child + 1 < size && is_worse(r, r->heap[child + 1], r->heap[child])) child++;
    if (is_worse(r, index, r->heap[child])) break;
    r->heap[slot] = r->heap[child];
  }
  r->heap[slot] = index;
}

// Inserts the values from index `k` on. Blocks are visited in a scattered order, because in
// sequential order every value of an ascending array would replace the heap's root.
static void insert_remaining(const ranking *r, size_t count, size_t k) {
  enum { BLOCK = 256 };
  const size_t blocks = size_div_up(count - k, BLOCK);
  size_t cycle = 1;
  while (cycle < blocks) cycle *= 2;
  // An odd stride reaches every block of the cycle, and the golden ratio spreads them evenly.
  const size_t stride = (size_t)((uint64_t)cycle * 633 / 1024) | 1;
  int64_t worst = get_sort_key(r, r->heap[0]);
  for (size_t iteration = 0; iteration < cycle; iteration++) {
    const size_t block = iteration * stride % cycle;
    if (block >= blocks) continue;
    const size_t begin = k + block * BLOCK, end = begin + size_min(BLOCK, count - begin);
    for (size_t i = begin; i < end; i++) {
      if (get_sort_key(r, i) < worst || is_worse(r, i, r->heap[0])) continue;
      sift_down(r, i, 0, k);
      worst = get_sort_key(r, r->heap[0]);
    }
  }
}

void isb_top_k(isobit_dtype dtype, const void *values, size_t count, size_t *indices, size_t k) {
  if (k == 0) return;
  const ranking r = {dtype, values, indices};
  for (size_t i = k; i-- > 0;) sift_down(&r, i, i, k);
  insert_remaining(&r, count, k);
  for (size_t size = k - 1; size > 0; size--) {
    const size_t displaced = indices[size];
    indices[size] = indices[0];
    sift_down(&r, displaced, 0, size);
  }
}
