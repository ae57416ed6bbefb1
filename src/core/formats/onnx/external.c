// External data: weights in separate files, which the caller's `open_external` opens.
#include "core/formats/onnx/reader.h"

enum { TENSOR_EXTERNAL_DATA = 13 };
enum { ENTRY_KEY = 1, ENTRY_VALUE };

static isb_message find_entry(isb_file *file, isb_message tensor, const char *key) {
  for (isb_message entry; isb_proto_next(file, &tensor, TENSOR_EXTERNAL_DATA, &entry);) {
    if (isb_proto_equals(file, isb_proto_get_field(file, entry, ENTRY_KEY), key))
      return isb_proto_get_field(file, entry, ENTRY_VALUE);
  }
  return (isb_message){0};
}

// Returns SIZE_MAX for a number that is too large or malformed.
static size_t parse_decimal(isb_file *file, isb_message digits) {
  size_t value = 0;
  for (size_t i = 0; i < digits.size && value < SIZE_MAX; i++) {
    const size_t digit = (size_t)isb_file_read_uint(file, digits.position + i, 1) - '0';
    value = digit > 9 ? SIZE_MAX : size_add(size_mul(value, 10), digit);
  }
  return value;
}

static isobit_status open_file(isb_onnx *reader, isb_name *name) {
  const isobit_model_options *options = reader->options;
  isobit_source *source = isb_heap_allocate(&reader->loader->temporary, 1, sizeof *source);
  REQUIRE_MEMORY(reader->error, source);
  ISB_TRY(isb_file_check(reader->file, reader->error));
  if (!options->open_external || !options->open_external(options->user, name->text, source) ||
      !source->read) {
    return isb_fail(reader->error, ISOBIT_ERROR_ARGUMENT,
                    "the model keeps weights in the file \"%.*s\", which is missing; give it as "
                    "external data",
                    ISB_MAX_QUOTED_LENGTH, name->text);
  }
  name->source = source;
  return ISOBIT_OK;
}

isobit_status isb_onnx_locate_external_data(isb_onnx *reader, isb_message tensor, size_t size,
                                            isb_constant *constant) {
  isb_file *file = reader->file;
  const isb_message location = find_entry(file, tensor, "location");
  const size_t length = parse_decimal(file, find_entry(file, tensor, "length"));
  constant->position = parse_decimal(file, find_entry(file, tensor, "offset"));
  REQUIRE(reader->error, location.size > 0 && constant->position < SIZE_MAX,
          "has external data without a `location`, or with an invalid `offset`");
  REQUIRE(reader->error, length == 0 || length == size,
          "has external data of length %zu, but its shape needs %zu bytes", length, size);
  isb_name *name = isb_onnx_name(reader, &reader->files, location);
  REQUIRE_MEMORY(reader->error, name);
  if (!name->source) ISB_TRY(open_file(reader, name));
  constant->source = name->source;
  const size_t end = size_add(constant->position, size);
  if (end <= name->source->file_size) return ISOBIT_OK;
  return isb_fail(reader->error, ISOBIT_ERROR_FORMAT,
                  "the external data \"%.*s\" is truncated or belongs to another model: it has %zu "
                  "bytes, and the model needs at least %zu",
                  ISB_MAX_QUOTED_LENGTH, name->text, name->source->file_size, end);
}
