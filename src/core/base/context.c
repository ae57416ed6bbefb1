#include "core/base/context.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/backend.h"
#include "core/base/error.h"
#include "core/base/size.h"

static void *allocate_with_malloc(void *user, size_t size) {
  (void)user;
  return malloc(size);
}

static void release_with_free(void *user, void *memory) {
  (void)user;
  free(memory);
}

isobit_status isb_context_resolve(const isobit_context *requested, isobit_context *context,
                                  isobit_error *error) {
  ISB_TRY(isb_read_options(requested, context, sizeof *context, "isobit_context", error));
  context->size = sizeof *context;
  ISB_TRY(isb_backend_resolve(&context->backend, error));

  isobit_allocator *allocator = &context->allocator;
  if (!allocator->allocate != !allocator->release) {
    return isb_fail(error, ISOBIT_ERROR_NULL,
                    "allocator.%s is NULL; set both allocate and release, or neither",
                    allocator->allocate ? "release" : "allocate");
  }
  if (!allocator->allocate) {
    *allocator = (isobit_allocator){allocate_with_malloc, release_with_free, NULL};
  }

  isobit_parallel *parallel = &context->parallel;
  parallel->threads = parallel->run ? size_min(size_max(parallel->threads, 1), ISB_MAX_THREADS) : 1;
  return ISOBIT_OK;
}

// The byte before an aligned block stores its offset from the pointer that the allocator returned.
void *isb_allocate(const isobit_context *context, size_t size, isobit_error *error) {
  const isobit_allocator *allocator = &context->allocator;
  const size_t padded = size_add(size, ISB_ALIGNMENT);
  unsigned char *block =
      padded <= PTRDIFF_MAX ? allocator->allocate(allocator->user, padded) : NULL;
  if (!block) {
    isb_fail(error, ISOBIT_ERROR_MEMORY, "out of memory: could not allocate %zu bytes", size);
    return NULL;
  }
  const size_t offset = ISB_ALIGNMENT - (uintptr_t)block % ISB_ALIGNMENT;
  block[offset - 1] = (unsigned char)offset;
  return memset(block + offset, 0, size);
}

void isb_release(const isobit_context *context, void *memory) {
  if (!memory) return;
  unsigned char *aligned = memory;
  context->allocator.release(context->allocator.user, aligned - aligned[-1]);
}
