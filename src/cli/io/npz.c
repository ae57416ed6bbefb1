#include "cli/io/npz.h"

#include <string.h>

#include "cli/io/console.h"
#include "core/formats/tflite/zip.h"

// DEFLATE expands its input by at most this factor.
enum { MAX_COMPRESSION_RATIO = 1032 };

static isb_zip open_archive(const file *archive) {
  isb_file *reader = allocate(1, sizeof *reader);
  reader->source = isb_make_memory_source(archive->bytes, archive->size);
  return isb_zip_open(reader);
}

bool npz_has_magic(const file *archive) {
  return archive->size >= 4 &&
         (memcmp(archive->bytes, "PK\3\4", 4) == 0 || memcmp(archive->bytes, "PK\5\6", 4) == 0);
}

const char **npz_list_arrays(const file *archive) {
  isb_zip zip = open_archive(archive);
  const char **names = allocate(zip.entries_left + 1, sizeof *names);
  isb_zip_entry entry;
  for (size_t i = 0; isb_zip_next(&zip, &entry); i++) {
    if (has_extension(entry.name, ".npy")) *strrchr(entry.name, '.') = '\0';
    names[i] = format_string("%s", entry.name);
  }
  if (!names[0]) fail("%s is not a .npz file with arrays: it is empty or truncated", archive->path);
  return names;
}

file npz_extract_array(const file *archive, size_t index) {
  isb_zip zip = open_archive(archive);
  isb_zip_entry entry = {0};
  for (size_t i = 0; i <= index; i++) isb_zip_next(&zip, &entry);
  const char *path = format_string("%s: %s", archive->path, entry.name);
  if (entry.size >= INT32_MAX) fail("%s has 2 GiB or more; save it as a .npy file", path);
  if (entry.packed_size > archive->size || entry.size / MAX_COMPRESSION_RATIO > entry.packed_size)
    fail("%s is corrupt: %zu bytes are stored as %zu", path, entry.size, entry.packed_size);
  const file contents = {path, allocate(entry.size + 1, 1), entry.size};
  if (!isb_zip_extract(&zip, &entry, allocate(entry.packed_size, 1), (uint8_t *)contents.bytes))
    fail("%s is corrupt, or is neither stored nor deflated", path);
  return contents;
}
