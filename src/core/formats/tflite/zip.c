#include "core/formats/tflite/zip.h"

#include <string.h>

#include "core/base/crc32.h"
#include "core/base/size.h"
#include "core/formats/tflite/inflate.h"

// The offsets of the fields in each kind of record.
enum { END_ENTRIES = 10, END_DIRECTORY_SIZE = 12, END_DIRECTORY = 16, END_SIZE = 22 };
enum {
  ENTRY_METHOD = 10,
  ENTRY_CRC32 = 16,
  ENTRY_COMPRESSED_SIZE = 20,
  ENTRY_FILE_SIZE = 24,
  ENTRY_NAME_SIZE = 28,
  ENTRY_EXTRA_SIZE = 30,
  ENTRY_COMMENT_SIZE = 32,
  ENTRY_HEADER = 42,
  ENTRY_SIZE = 46
};
enum { HEADER_NAME_SIZE = 26, HEADER_EXTRA_SIZE = 28, HEADER_SIZE = 30 };
enum { STORED = 0, DEFLATED = 8, SIGNATURE_SIZE = 4, MAX_ENTRIES = 256 };

// An out-of-bounds offset in the archive does not set the file's error flag, but an I/O error does.
static bool read_bytes(isb_file *file, size_t offset, void *buffer, size_t size) {
  if (offset > file->source.file_size || size > file->source.file_size - offset) return false;
  isb_file_read(file, offset, buffer, size);
  return !file->unreadable;
}

static size_t decode_uint(const uint8_t *bytes, size_t size) {
  size_t value = 0;
  while (size-- > 0) value = value << 8 | bytes[size];
  return value;
}

// Offsets are relative to the file's start if the archive was written in place, and to the
// archive's start if it was concatenated. Either way the central directory ends at `end_offset`.
static isb_zip open_directory(isb_file *file, size_t end_offset, const uint8_t *end) {
  const size_t size = decode_uint(end + END_DIRECTORY_SIZE, 4),
               offset = decode_uint(end + END_DIRECTORY, 4);
  if (size > end_offset || offset > end_offset - size) return (isb_zip){0};
  return (isb_zip){file, end_offset - size - offset, end_offset - size,
                   size_min(decode_uint(end + END_ENTRIES, 2), MAX_ENTRIES)};
}

// Finds the end-of-central-directory record in the last 1 KiB, since a comment may follow it.
isb_zip isb_zip_open(isb_file *file) {
  uint8_t tail[1024];
  const size_t size = size_min(sizeof tail, file->source.file_size),
               start = file->source.file_size - size;
  if (size < END_SIZE || !read_bytes(file, start, tail, size)) return (isb_zip){0};
  for (size_t index = size - END_SIZE + 1; index-- > 0;) {
    if (memcmp(tail + index, "PK\5\6", SIGNATURE_SIZE) == 0)
      return open_directory(file, start + index, tail + index);
  }
  return (isb_zip){0};
}

bool isb_zip_next(isb_zip *zip, isb_zip_entry *entry) {
  uint8_t record[ENTRY_SIZE];
  if (zip->entries_left == 0 || !read_bytes(zip->file, zip->next, record, sizeof record) ||
      memcmp(record, "PK\1\2", SIGNATURE_SIZE) != 0) {
    return false;
  }
  *entry = (isb_zip_entry){.header = size_add(zip->origin, decode_uint(record + ENTRY_HEADER, 4)),
                           .packed_size = decode_uint(record + ENTRY_COMPRESSED_SIZE, 4),
                           .size = decode_uint(record + ENTRY_FILE_SIZE, 4),
                           .crc32 = (uint32_t)decode_uint(record + ENTRY_CRC32, 4),
                           .method = (unsigned)decode_uint(record + ENTRY_METHOD, 2)};
  const size_t name = zip->next + ENTRY_SIZE, name_size = decode_uint(record + ENTRY_NAME_SIZE, 2);
  zip->next = name + name_size + decode_uint(record + ENTRY_EXTRA_SIZE, 2) +
              decode_uint(record + ENTRY_COMMENT_SIZE, 2);
  zip->entries_left--;
  return read_bytes(zip->file, name, entry->name, size_min(name_size, ISB_ZIP_MAX_NAME_LENGTH));
}

bool isb_zip_extract(const isb_zip *zip, const isb_zip_entry *entry, uint8_t *scratch,
                     uint8_t *contents) {
  uint8_t header[HEADER_SIZE];
  if (!read_bytes(zip->file, entry->header, header, sizeof header)) return false;
  const size_t start = entry->header + HEADER_SIZE + decode_uint(header + HEADER_NAME_SIZE, 2) +
                       decode_uint(header + HEADER_EXTRA_SIZE, 2);
  const bool is_extracted =
      entry->method == STORED ? read_bytes(zip->file, start, contents, entry->size)
                              : entry->method == DEFLATED &&
                                    read_bytes(zip->file, start, scratch, entry->packed_size) &&
                                    isb_inflate(scratch, entry->packed_size, contents, entry->size);
  return is_extracted && isb_crc32(0, contents, entry->size) == entry->crc32;
}
