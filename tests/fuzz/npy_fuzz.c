// libFuzzer target: reads any bytes as a .npy file. What is accepted must survive being written
// and read again.
#include <stdlib.h>
#include <string.h>

#include "cli/io/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  npy_layout first, second;
  isobit_error error;
  if (!npy_parse(bytes, size, &first, &error)) return 0;
  const size_t data_size = first.array.count * first.array.type.size;
  if (first.data_offset + data_size != size) abort();

  char header[NPY_MAX_HEADER];
  const size_t header_size = npy_format_header(&first.array, header);
  char *copy = malloc(header_size + data_size);
  if (!copy) return 0;
  memcpy(copy, header, header_size);
  npy_unpack(bytes, &first, copy + header_size);
  if (!npy_parse(copy, header_size + data_size, &second, &error) ||
      second.array.rank != first.array.rank ||
      memcmp(second.array.shape, first.array.shape, first.array.rank * sizeof(size_t)) != 0) {
    abort();
  }
  free(copy);
  return 0;
}
