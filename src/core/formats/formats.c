// Detects a file's format from its first bytes.
#include "core/formats/formats.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/size.h"

enum { HEADER_SIZE = 8, PREFIX_SIZE = 256 };

// Describes a file that is neither TFLite nor ONNX, for the error message.
static const char *describe_unknown_file(const uint8_t *bytes, size_t size) {
  static const struct {
    const char *start, *description;
  } kinds[] = {
      {"<", "an HTML or XML page, perhaps a server's error page; check the address"},
      {"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"},
      {"{", "JSON, perhaps a server's error or a TensorFlow.js model"},
      {"PK\3\4", "a zip archive, such as a .task or .keras file; extract or convert the model"},
      {"\37\213", "compressed with gzip; decompress it"},
      {"\211HDF", "an HDF5 file; convert the Keras model"},
      {"\223NUMPY", "a NumPy array"},
      {"GGUF", "a GGUF file; export the model to ONNX"},
  };
  if (size == 0) return "empty";
  size_t offset = size >= 3 && memcmp(bytes, "\357\273\277", 3) == 0 ? 3 : 0;  // A byte order mark.
  while (offset < size &&
         (bytes[offset] == ' ' || (bytes[offset] >= '\t' && bytes[offset] <= '\r')))
    offset++;
  for (size_t i = 0; i < ISB_COUNT_OF(kinds); i++) {
    const size_t length = strlen(kinds[i].start);
    if (length <= size - offset && memcmp(bytes + offset, kinds[i].start, length) == 0) {
      return kinds[i].description;
    }
  }
  if (size >= HEADER_SIZE && memcmp(bytes + 4, "ORTM", 4) == 0)
    return "in onnxruntime's own format; use the .onnx file that it was made from";
  return size < HEADER_SIZE ? "truncated: too short even for a header"
                            : "missing the identifier TFL3, and is not an ONNX protobuf";
}

isobit_status isb_read_model(isb_loader *loader, const isobit_model_options *options) {
  const size_t file_size = loader->file.source.file_size, size = size_min(file_size, PREFIX_SIZE);
  uint8_t start[PREFIX_SIZE];
  isb_file_read(&loader->file, 0, start, size);
  const bool is_tflite = size >= HEADER_SIZE && memcmp(start + 4, "TFL3", 4) == 0;
  if (!is_tflite && !isb_is_onnx(&loader->file)) {
    return isb_fail(loader->error, ISOBIT_ERROR_FORMAT,
                    "not a TensorFlow Lite model, nor an ONNX one: the file is %s",
                    describe_unknown_file(start, size));
  }
  if (file_size > INT32_MAX)
    return isb_fail(loader->error, ISOBIT_ERROR_LIMIT,
                    "the file is past the limit of 2 GiB: it has %zu bytes", file_size);
  return (is_tflite ? isb_read_tflite : isb_read_onnx)(loader, options);
}
