// Memory between two inaccessible guard pages.
#ifndef ISOBIT_TESTS_SUPPORT_PAGES_H_
#define ISOBIT_TESTS_SUPPORT_PAGES_H_

#include <stddef.h>

size_t test_page_size(void);
// `size` is a multiple of the page size. Returns zeroed memory, or NULL.
void *test_map_between_guards(size_t size);
void test_unmap(void *start, size_t size);

#endif  // ISOBIT_TESTS_SUPPORT_PAGES_H_
