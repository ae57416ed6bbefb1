#include "core/base/types.h"

#include <string.h>

#include "core/base/size.h"

#define TRAITS(dtype, name, type, kind, min, max) [dtype] = {name, sizeof(type), kind, min, max},
const isb_dtype_traits isb_dtypes[] = {ISB_EACH_DTYPE(TRAITS)};

const char *isobit_dtype_name(isobit_dtype dtype) {
  return (size_t)dtype < ISB_COUNT_OF(isb_dtypes) ? isb_dtypes[dtype].name : NULL;
}

size_t isobit_dtype_size(isobit_dtype dtype) {
  return (size_t)dtype < ISB_COUNT_OF(isb_dtypes) ? isb_dtypes[dtype].size : 0;
}

// Loads and stores are switches, since a function pointer per type would cost an indirect call for
// each element.
#define LOAD_CASE(dtype, name, type, kind, min, max) \
  case dtype:                                        \
    if ((kind) == ISB_KIND_FLOAT) break;             \
    return (int64_t)((const type *)data)[index];

#define STORE_CASE(dtype, name, type, kind, min, max)                             \
  case dtype:                                                                     \
    if ((kind) == ISB_KIND_FLOAT) break;                                          \
    ((type *)data)[index] = (type)((kind) == ISB_KIND_BOOL ? value != 0 : value); \
    return;

int64_t isb_load_integer(const void *data, isobit_dtype dtype, size_t index) {
  switch (dtype) { ISB_EACH_DTYPE(LOAD_CASE) }
  __builtin_unreachable();
}

void isb_store_integer(void *data, isobit_dtype dtype, size_t index, int64_t value) {
  switch (dtype) { ISB_EACH_DTYPE(STORE_CASE) }
  __builtin_unreachable();
}

void isb_fill(void *data, size_t count, const void *element, size_t size) {
  if (count == 0) return;
  if (size == 1) {
    memset(data, *(const uint8_t *)element, count);
    return;
  }
  memcpy(data, element, size);
  for (size_t done = size, total = count * size; done < total; done *= 2) {
    memcpy((char *)data + done, data, size_min(done, total - done));
  }
}
