// Reads the zip archive that may be appended to a .tflite file. A malformed archive is not an
// error: it yields no entries or no contents.
#ifndef ISB_CORE_FORMATS_TFLITE_ZIP_H_
#define ISB_CORE_FORMATS_TFLITE_ZIP_H_

#include "core/base/file.h"

enum { ISB_ZIP_MAX_NAME_LENGTH = 255 };

// An iterator over the central directory.
typedef struct isb_zip {
  isb_file *file;
  size_t origin;  // The file offset that the archive's offsets are relative to.
  size_t next, entries_left;
} isb_zip;

typedef struct isb_zip_entry {
  char name[ISB_ZIP_MAX_NAME_LENGTH + 1];  // Truncated if it is longer.
  size_t header, packed_size, size;
  uint32_t crc32;
  unsigned method;
} isb_zip_entry;

// Returns an iterator at the first entry. It is empty if the file has no archive.
isb_zip isb_zip_open(isb_file *file);
// Reads the next entry, or returns false.
bool isb_zip_next(isb_zip *zip, isb_zip_entry *entry);
// Fills `contents` with the entry's `size` bytes, using `packed_size` bytes of `scratch`. Returns
// whether extraction succeeded and the CRC-32 matches.
bool isb_zip_extract(const isb_zip *zip, const isb_zip_entry *entry, uint8_t *scratch,
                     uint8_t *contents);

#endif  // ISB_CORE_FORMATS_TFLITE_ZIP_H_
