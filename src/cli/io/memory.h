// Allocations that live until release_since or the end of the program. Running out of memory calls
// `fail`.
#ifndef ISOBIT_CLI_IO_MEMORY_H_
#define ISOBIT_CLI_IO_MEMORY_H_

#include <stddef.h>

// Returns zeroed memory.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
char *format_string(const char *format, ...) ISB_PRINTF_LIKE(1) __attribute__((returns_nonnull));
// Takes ownership of memory from malloc. Returns `memory`, which may be NULL.
void *adopt_allocation(void *memory);
// Frees everything that was allocated or adopted after the mark was taken.
size_t get_allocation_mark(void);
void release_since(size_t mark);

#endif  // ISOBIT_CLI_IO_MEMORY_H_
