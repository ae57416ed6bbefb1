// A model's memory: heaps that are freed whole and buffers that grow, all under one limit.
#ifndef ISB_CORE_BASE_HEAP_H_
#define ISB_CORE_BASE_HEAP_H_

#include "isobit/base.h"

typedef struct isb_budget {
  const isobit_context *context;
  isobit_error *error;  // Every failure is reported here.
  size_t used, peak, limit;
  // Allocation fails above this. During loading it may exceed `limit`, so that the error can state
  // the model's full requirement.
  size_t ceiling;
  bool is_partial;    // Loading has not yet computed the full requirement.
  bool is_exhausted;  // Set when an allocation or a check fails.
} isb_budget;

// Fails with ISOBIT_ERROR_LIMIT unless `size` more bytes fit under the ceiling.
isobit_status isb_budget_check(isb_budget *budget, size_t size);

// Zeroed memory aligned to ISB_ALIGNMENT, or NULL. Releasing takes the same size, and accepts NULL.
void *isb_budget_allocate(isb_budget *budget, size_t size);
void isb_budget_release(isb_budget *budget, void *memory, size_t size);

// Returns from the calling function if an allocation failed.
#define REQUIRE_MEMORY(error, pointer)      \
  do {                                      \
    if (!(pointer)) return (error)->status; \
  } while (0)

// A copy of a heap is a mark that it can be rewound to.
typedef struct isb_heap {
  isb_budget *budget;
  struct isb_heap_block *blocks;
  unsigned char *next;  // The unused end of the latest shared block.
  size_t available;
} isb_heap;

// Zeroed memory for an array, aligned for any type; or NULL.
void *isb_heap_allocate(isb_heap *heap, size_t count, size_t size);
// The same, aligned to ISB_ALIGNMENT.
void *isb_heap_allocate_aligned(isb_heap *heap, size_t size);
// A null-terminated copy of `length` bytes, or NULL.
char *isb_heap_copy_text(isb_heap *heap, const char *text, size_t length);
// Frees all that was allocated since the mark.
void isb_heap_rewind(isb_heap *heap, const isb_heap *mark);
// Frees everything. The heap can then be used again.
void isb_heap_clear(isb_heap *heap);

typedef struct isb_buffer {
  unsigned char *data;
  size_t size;
} isb_buffer;

// Makes a buffer hold at least `size` bytes. Without `preserves_contents` the old block is freed
// first, so that the two are never held at once.
isobit_status isb_buffer_grow(isb_budget *budget, isb_buffer *buffer, size_t size,
                              bool preserves_contents);
void isb_buffer_release(isb_budget *budget, isb_buffer *buffer);

#endif  // ISB_CORE_BASE_HEAP_H_
