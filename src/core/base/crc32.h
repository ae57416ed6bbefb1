#ifndef ISB_CORE_BASE_CRC32_H_
#define ISB_CORE_BASE_CRC32_H_

#include <stddef.h>
#include <stdint.h>

// Updates `crc` (initially 0) with `size` more bytes, like zlib's crc32.
uint32_t isb_crc32(uint32_t crc, const void *data, size_t size);

#endif  // ISB_CORE_BASE_CRC32_H_
