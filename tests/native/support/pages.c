#define _DEFAULT_SOURCE  // NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS.
#include "support/pages.h"

#ifdef _WIN32

#include <windows.h>

size_t test_page_size(void) { return 4096; }

void *test_map_between_guards(size_t size) {
  const size_t page = test_page_size();
  char *guard = VirtualAlloc(NULL, size + 2 * page, MEM_RESERVE, PAGE_NOACCESS);
  if (!guard) return NULL;
  return size ? VirtualAlloc(guard + page, size, MEM_COMMIT, PAGE_READWRITE) : guard + page;
}

void test_unmap(void *start, size_t size) {
  (void)size;
  VirtualFree((char *)start - test_page_size(), 0, MEM_RELEASE);
}

#else

#include <sys/mman.h>
#include <unistd.h>

size_t test_page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

void *test_map_between_guards(size_t size) {
  const size_t page = test_page_size();
  char *guard =
      mmap(NULL, size + 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (guard == MAP_FAILED) return NULL;
  mprotect(guard, page, PROT_NONE);
  mprotect(guard + page + size, page, PROT_NONE);
  return guard + page;
}

void test_unmap(void *start, size_t size) {
  munmap((char *)start - test_page_size(), size + 2 * test_page_size());
}

#endif
