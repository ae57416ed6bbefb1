// An allocator that tracks usage, and fails after `allowed` allocations.
#ifndef ISOBIT_TESTS_SUPPORT_COUNTED_HEAP_H_
#define ISOBIT_TESTS_SUPPORT_COUNTED_HEAP_H_

#include "isobit/base.h"

typedef struct test_heap {
  size_t allowed, allocated, released;  // Blocks.
  size_t held, peak;                    // Bytes.
} test_heap;

isobit_context context_with_heap(const isobit_context *context, test_heap *heap);

#endif  // ISOBIT_TESTS_SUPPORT_COUNTED_HEAP_H_
