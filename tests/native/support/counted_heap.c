#include "support/counted_heap.h"

#include <stddef.h>
#include <stdlib.h>

typedef union block_header {
  size_t size;
  max_align_t alignment;
} block_header;

static void *allocate(void *user, size_t size) {
  test_heap *heap = user;
  block_header *block = heap->allocated < heap->allowed ? malloc(sizeof *block + size) : NULL;
  if (!block) return NULL;
  block->size = size;
  heap->allocated++;
  heap->held += size;
  if (heap->held > heap->peak) heap->peak = heap->held;
  return block + 1;
}

static void release(void *user, void *memory) {
  test_heap *heap = user;
  block_header *block = (block_header *)memory - 1;
  heap->released++;
  heap->held -= block->size;
  free(block);
}

isobit_context context_with_heap(const isobit_context *context, test_heap *heap) {
  isobit_context counted = *context;
  counted.allocator = (isobit_allocator){allocate, release, heap};
  return counted;
}
