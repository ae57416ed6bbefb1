#include "core/base/heap.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/base/size.h"

enum { SHARED_BLOCK = 8192, MAX_SHARED = 2048, ITEM_ALIGNMENT = 16 };

// The header of each block, whose contents start ISB_ALIGNMENT bytes in.
struct isb_heap_block {
  struct isb_heap_block *next;
  size_t size;
};

isobit_status isb_budget_check(isb_budget *budget, size_t size) {
  const size_t total = size_add(budget->used, size);
  if (total <= budget->ceiling && total < SIZE_MAX) return ISOBIT_OK;
  budget->is_exhausted = true;
  return isb_fail(
      budget->error, ISOBIT_ERROR_LIMIT,
      "the model needs at least %zu bytes of memory, and the limit is %zu; raise "
      "the memory limit or use smaller inputs%s",
      total, budget->limit,
      budget->is_partial ? ". Loading stopped there, so allow several times as much" : "");
}

void *isb_budget_allocate(isb_budget *budget, size_t size) {
  if (isb_budget_check(budget, size) != ISOBIT_OK) return NULL;
  void *memory = isb_allocate(budget->context, size, budget->error);
  budget->is_exhausted |= !memory;
  if (memory) budget->used += size;
  budget->peak = size_max(budget->peak, budget->used);
  return memory;
}

void isb_budget_release(isb_budget *budget, void *memory, size_t size) {
  if (memory) budget->used -= size;
  isb_release(budget->context, memory);
}

void *isb_heap_allocate_aligned(isb_heap *heap, size_t size) {
  size = size_add(size, ISB_ALIGNMENT);
  struct isb_heap_block *block = isb_budget_allocate(heap->budget, size);
  if (!block) return NULL;
  *block = (struct isb_heap_block){heap->blocks, size};
  heap->blocks = block;
  return (unsigned char *)block + ISB_ALIGNMENT;
}

void *isb_heap_allocate(isb_heap *heap, size_t count, size_t size) {
  size = size_round_up(size_max(size_mul(count, size), 1), ITEM_ALIGNMENT);
  if (size > MAX_SHARED) return isb_heap_allocate_aligned(heap, size);
  if (size > heap->available) {
    unsigned char *block = isb_heap_allocate_aligned(heap, SHARED_BLOCK);
    if (!block) return NULL;
    heap->next = block;
    heap->available = SHARED_BLOCK;
  }
  heap->available -= size;
  heap->next += size;
  return memset(heap->next - size, 0, size);
}

char *isb_heap_copy_text(isb_heap *heap, const char *text, size_t length) {
  char *copy = isb_heap_allocate(heap, length + 1, 1);
  return copy ? memcpy(copy, text, length) : NULL;
}

void isb_heap_rewind(isb_heap *heap, const isb_heap *mark) {
  while (heap->blocks != mark->blocks) {
    struct isb_heap_block *block = heap->blocks;
    heap->blocks = block->next;
    isb_budget_release(heap->budget, block, block->size);
  }
  *heap = *mark;
}

void isb_heap_clear(isb_heap *heap) { isb_heap_rewind(heap, &(isb_heap){.budget = heap->budget}); }

isobit_status isb_buffer_grow(isb_budget *budget, isb_buffer *buffer, size_t size,
                              bool preserves_contents) {
  if (size <= buffer->size) return ISOBIT_OK;
  ISB_TRY(isb_budget_check(budget, size == SIZE_MAX ? size : size - buffer->size));
  if (!preserves_contents) isb_buffer_release(budget, buffer);
  unsigned char *data = isb_budget_allocate(budget, size);
  REQUIRE_MEMORY(budget->error, data);
  if (buffer->size > 0) memcpy(data, buffer->data, buffer->size);
  isb_buffer_release(budget, buffer);
  *buffer = (isb_buffer){data, size};
  return ISOBIT_OK;
}

void isb_buffer_release(isb_budget *budget, isb_buffer *buffer) {
  isb_budget_release(budget, buffer->data, buffer->size);
  *buffer = (isb_buffer){0};
}
