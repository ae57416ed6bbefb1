// Cached, bounds-checked reads of an untrusted file through an isobit_source.
//
// A read that is out of bounds, or that the source fails, sets a sticky error flag and yields
// zeros, so a parser can continue and check the flag once.
#ifndef ISB_CORE_BASE_FILE_H_
#define ISB_CORE_BASE_FILE_H_

#include "isobit/model.h"

enum { ISB_PAGE_SIZE = 512, ISB_PAGE_COUNT = 32 };

// Initialize by zeroing all fields but `source`.
typedef struct isb_file {
  isobit_source source;
  bool malformed;   // The contents are invalid, for example an offset is out of bounds.
  bool unreadable;  // `source.read` failed. The flag above is then set too.
  // A direct-mapped page cache for small reads, since calling the source may be slow.
  size_t page_numbers[ISB_PAGE_COUNT];  // Page index + 1, or 0 for an empty slot.
  uint8_t pages[ISB_PAGE_COUNT][ISB_PAGE_SIZE];
} isb_file;

// Returns whether [offset, offset + size) is in bounds, and sets the error flag if not.
bool isb_file_check_range(isb_file *file, uint64_t offset, uint64_t size);
void isb_file_read(isb_file *file, uint64_t offset, void *buffer, size_t size);
// Reads an in-bounds range of another source, such as external data. A failure marks `file`.
void isb_file_read_external(isb_file *file, const isobit_source *source, size_t offset,
                            void *buffer, size_t size);
// Reads an unsigned little-endian integer of up to 8 bytes.
uint64_t isb_file_read_uint(isb_file *file, uint64_t offset, size_t size);

// Fails with ISOBIT_ERROR_FORMAT if an error flag is set.
isobit_status isb_file_check(const isb_file *file, isobit_error *error);

// Makes a source that reads from memory.
isobit_source isb_make_memory_source(const void *bytes, size_t size);

#endif  // ISB_CORE_BASE_FILE_H_
