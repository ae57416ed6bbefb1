#include "cli/io/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/io/console.h"

static struct {
  void **blocks;
  size_t count, capacity;
} owned;

void *adopt_allocation(void *memory) {
  if (!memory) return NULL;
  if (owned.count == owned.capacity) {
    owned.capacity = 2 * owned.capacity + 64;
    void **grown = realloc(owned.blocks, owned.capacity * sizeof *grown);
    if (!grown) fail("out of memory");
    owned.blocks = grown;
  }
  return owned.blocks[owned.count++] = memory;
}

size_t get_allocation_mark(void) { return owned.count; }

void release_since(size_t mark) {
  while (owned.count > mark) free(owned.blocks[--owned.count]);
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) fail("out of memory: could not allocate %zu values of %zu bytes", count, size);
  return adopt_allocation(memory);
}

char *format_string(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *string = allocate(size, 1);
  va_start(arguments, format);
  vsnprintf(string, size, format, arguments);
  va_end(arguments);
  return string;
}
