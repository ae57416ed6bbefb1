#include "core/base/file.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/size.h"

bool isb_file_check_range(isb_file *file, uint64_t offset, uint64_t size) {
  const bool is_in_bounds =
      offset <= file->source.file_size && size <= file->source.file_size - offset;
  file->malformed |= !is_in_bounds;
  return is_in_bounds;
}

void isb_file_read_external(isb_file *file, const isobit_source *source, size_t offset,
                            void *buffer, size_t size) {
  if (size == 0 || (!file->unreadable && source->read(source->user, offset, buffer, size))) return;
  file->malformed = file->unreadable = true;
  memset(buffer, 0, size);
}

static void read_uncached(isb_file *file, size_t offset, void *buffer, size_t size) {
  isb_file_read_external(file, &file->source, offset, buffer, size);
}

static const uint8_t *load_page(isb_file *file, size_t page) {
  const size_t slot = page % ISB_PAGE_COUNT, start = page * ISB_PAGE_SIZE;
  if (file->page_numbers[slot] != page + 1) {
    read_uncached(file, start, file->pages[slot],
                  size_min(ISB_PAGE_SIZE, file->source.file_size - start));
    file->page_numbers[slot] = page + 1;
  }
  return file->pages[slot];
}

void isb_file_read(isb_file *file, uint64_t offset, void *buffer, size_t size) {
  if (!isb_file_check_range(file, offset, size)) {
    memset(buffer, 0, size);
  } else if (size >= ISB_PAGE_SIZE) {
    read_uncached(file, (size_t)offset, buffer, size);
  } else {
    for (size_t done = 0, count; done < size; done += count) {
      const size_t start = (size_t)offset + done, page_offset = start % ISB_PAGE_SIZE;
      count = size_min(size - done, ISB_PAGE_SIZE - page_offset);
      memcpy((char *)buffer + done, load_page(file, start / ISB_PAGE_SIZE) + page_offset, count);
    }
  }
}

uint64_t isb_file_read_uint(isb_file *file, uint64_t offset, size_t size) {
  uint64_t value = 0;
  isb_file_read(file, offset, &value, size);
  return value;
}

isobit_status isb_file_check(const isb_file *file, isobit_error *error) {
  if (file->unreadable) return isb_fail(error, ISOBIT_ERROR_FORMAT, "the model could not be read");
  if (!file->malformed) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_FORMAT,
                  "the model is truncated or corrupt: it refers to data outside its %zu bytes; "
                  "download or convert it again",
                  file->source.file_size);
}

static bool read_memory(void *bytes, size_t offset, void *buffer, size_t size) {
  memcpy(buffer, (const char *)bytes + offset, size);
  return true;
}

isobit_source isb_make_memory_source(const void *bytes, size_t size) {
  return (isobit_source){read_memory, (void *)bytes, size};
}
