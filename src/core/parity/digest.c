#include "core/base/crc32.h"
#include "isobit/parity.h"

uint32_t isobit_digest(uint32_t digest, const void *data, size_t size) {
  return size > 0 ? isb_crc32(digest, data, size) : digest;
}
