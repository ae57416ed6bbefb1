#include "cli/io/npy.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, LENGTH_OFFSET = MAGIC_SIZE + 2, HEADER_ALIGNMENT = 64 };

// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
typedef struct cursor {
  const char *next, *end;
} cursor;

ISB_PRINTF_LIKE(2) static bool set_format_error(isobit_error *error, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  error->status = ISOBIT_ERROR_FORMAT;
  return false;
}

static bool set_header_error(isobit_error *error, const char *part) {
  return set_format_error(error, "the .npy header is corrupt: cannot read its %s", part);
}

static void skip_space(cursor *text) {
  while (text->next < text->end && *text->next && strchr(" \t\r\n", *text->next)) text->next++;
}

static bool accept_token(cursor *text, const char *token) {
  skip_space(text);
  const size_t length = strlen(token);
  if ((size_t)(text->end - text->next) < length || memcmp(text->next, token, length) != 0)
    return false;
  text->next += length;
  return true;
}

enum { MAX_STRING_LENGTH = 24 };

static bool parse_string(cursor *text, char string[MAX_STRING_LENGTH]) {
  if (!accept_token(text, "'") && !accept_token(text, "\"")) return false;
  const char *close = memchr(text->next, text->next[-1], (size_t)(text->end - text->next));
  if (!close || close - text->next >= MAX_STRING_LENGTH) return false;
  memset(string, 0, MAX_STRING_LENGTH);
  memcpy(string, text->next, (size_t)(close - text->next));
  text->next = close + 1;
  return true;
}

static bool parse_type(cursor *text, npy_layout *layout, isobit_error *error) {
  if (accept_token(text, "[")) {
    return set_format_error(
        error, "it holds a structured array; save one field: np.save(path, x['field'])");
  }
  char name[MAX_STRING_LENGTH];
  if (!parse_string(text, name)) return set_header_error(error, "descr");
  const char *code = name + (name[0] && strchr("<>|=", name[0]));
  static const char *const known[] = {"f2", "f4", "f8", "i1", "i2", "i4",
                                      "i8", "u1", "u2", "u4", "u8", "b1"};
  for (size_t i = 0; i < ISB_COUNT_OF(known); i++) {
    if (strcmp(code, known[i]) != 0) continue;
    layout->array.type = (element_type){code[0], (uint8_t)(code[1] - '0')};
    layout->big_endian = name[0] == '>';
    return true;
  }
  return set_format_error(
      error,
      "its dtype is '%s'%s, but floats or integers are expected; convert it with "
      "x.astype(np.float32)",
      name,
      code[0] == 'O'   ? " (pickled objects)"
      : code[0] == 'c' ? " (complex)"
                       : "");
}

static bool parse_extent(cursor *text, size_t *extent) {
  skip_space(text);
  const char *start = text->next;
  for (*extent = 0; text->next < text->end && *text->next >= '0' && *text->next <= '9';
       text->next++) {
    const bool fits = *extent < SIZE_MAX / 10 - 1;
    *extent = fits ? *extent * 10 + (size_t)(*text->next - '0') : SIZE_MAX;
  }
  if (text->next == start) return false;
  accept_token(text, "L");  // Python 2's long integers.
  return true;
}

static bool parse_shape(cursor *text, array *values, isobit_error *error) {
  if (!accept_token(text, "(")) return set_header_error(error, "shape");
  for (values->rank = 0; !accept_token(text, ")");) {
    if (values->rank == NPY_MAX_DIMENSIONS) {
      return set_format_error(error, "it has more than %d dimensions", NPY_MAX_DIMENSIONS);
    }
    if (!parse_extent(text, &values->shape[values->rank++]))
      return set_header_error(error, "shape");
    if (accept_token(text, ")")) break;
    if (!accept_token(text, ",")) return set_header_error(error, "shape");
  }
  return true;
}

static bool parse_dictionary(cursor *text, npy_layout *layout, isobit_error *error) {
  bool has_type = false, has_order = false, has_shape = false;
  if (!accept_token(text, "{")) return set_header_error(error, "dictionary");
  while (!accept_token(text, "}")) {
    char key[MAX_STRING_LENGTH];
    if (!parse_string(text, key) || !accept_token(text, ":"))
      return set_header_error(error, "keys");
    if (strcmp(key, "descr") == 0) {
      if (!parse_type(text, layout, error)) return false;
      has_type = true;
    } else if (strcmp(key, "shape") == 0) {
      if (!parse_shape(text, &layout->array, error)) return false;
      has_shape = true;
    } else if (strcmp(key, "fortran_order") == 0) {
      layout->fortran_order = accept_token(text, "True");
      if (!layout->fortran_order && !accept_token(text, "False"))
        return set_header_error(error, key);
      has_order = true;
    } else {
      return set_header_error(error, "keys");
    }
    accept_token(text, ",");
  }
  if (!has_type) return set_header_error(error, "descr");
  if (!has_shape) return set_header_error(error, "shape");
  return has_order || set_header_error(error, "fortran_order");
}

static bool check_data_size(array *values, size_t actual_size, isobit_error *error) {
  size_t expected_size = values->type.size;
  bool empty = false, overflows = false;
  for (size_t i = 0; i < values->rank; i++) {
    if (values->shape[i] == 0) {
      empty = true;
    } else {
      overflows |= __builtin_mul_overflow(expected_size, values->shape[i], &expected_size);
    }
  }
  if (overflows || expected_size > PTRDIFF_MAX) {
    return set_format_error(
        error, "its header promises more data than memory can hold; the file has %zu bytes",
        actual_size);
  }
  if (empty) expected_size = 0;
  values->count = expected_size / values->type.size;
  if (expected_size == actual_size) return true;
  return set_format_error(
      error, "its header promises %zu bytes of data, but the file holds %zu; %s", expected_size,
      actual_size,
      expected_size > actual_size ? "it is truncated or corrupt" : "save one array to a file");
}

bool npy_has_magic(const void *bytes, size_t size) {
  return size >= MAGIC_SIZE && memcmp(bytes, magic, MAGIC_SIZE) == 0;
}

static bool explain_other_format(const void *bytes, size_t size, isobit_error *error) {
  if (size == 0) return set_format_error(error, "the file is empty; a .npy file is expected");
  cursor start = {bytes, (const char *)bytes + size};
  if (accept_token(&start, "PK\3\4")) {
    return set_format_error(error, "it is a zip archive such as .npz; save one array with np.save");
  }
  if (accept_token(&start, "version https://git-lfs")) {
    return set_format_error(error, "it is a Git LFS pointer; fetch the file with `git lfs pull`");
  }
  return set_format_error(error, "not a .npy file; write one with np.save");
}

bool npy_parse(const void *bytes, size_t size, npy_layout *layout, isobit_error *error) {
  if (!npy_has_magic(bytes, size)) return explain_other_format(bytes, size, error);
  const unsigned char *file = bytes;
  const unsigned version = size > MAGIC_SIZE ? file[MAGIC_SIZE] : 1;
  if (version < 1 || version > 3) {
    return set_format_error(error, "it is .npy version %u; versions 1 to 3 can be read", version);
  }
  const size_t length_size = version == 1 ? 2 : 4;
  const size_t header_offset = LENGTH_OFFSET + length_size;
  uint32_t length = 0;
  if (size >= header_offset) memcpy(&length, file + LENGTH_OFFSET, length_size);
  if (size < header_offset || length > size - header_offset) {
    return set_format_error(error, "the file is truncated: it ends inside its .npy header");
  }
  *layout = (npy_layout){.data_offset = header_offset + length};
  cursor text = {(const char *)bytes + header_offset, (const char *)bytes + layout->data_offset};
  return parse_dictionary(&text, layout, error) &&
         check_data_size(&layout->array, size - layout->data_offset, error);
}

// Walks the file, whose first index moves fastest, and keeps the matching C offset.
static void transpose_to_c_order(const unsigned char *source, const array *values,
                                 unsigned char *destination) {
  const size_t size = values->type.size;
  size_t stride[NPY_MAX_DIMENSIONS], index[NPY_MAX_DIMENSIONS] = {0};
  for (size_t axis = values->rank, step = size; axis-- > 0; step *= values->shape[axis]) {
    stride[axis] = step;
  }
  for (size_t i = 0, offset = 0; i < values->count; i++) {
    memcpy(destination + offset, source + i * size, size);
    for (size_t axis = 0; axis < values->rank; axis++) {
      offset += stride[axis];
      if (++index[axis] < values->shape[axis]) break;
      offset -= stride[axis] * index[axis];
      index[axis] = 0;
    }
  }
}

static void reverse_bytes(unsigned char *bytes, size_t size) {
  for (size_t i = 0; i < size / 2; i++) {
    const unsigned char byte = bytes[i];
    bytes[i] = bytes[size - 1 - i];
    bytes[size - 1 - i] = byte;
  }
}

void npy_unpack(const void *bytes, const npy_layout *layout, void *values) {
  const unsigned char *source = (const unsigned char *)bytes + layout->data_offset;
  const size_t count = layout->array.count, size = layout->array.type.size;
  if (layout->fortran_order) {
    transpose_to_c_order(source, &layout->array, values);
  } else {
    memcpy(values, source, count * size);
  }
  if (!layout->big_endian) return;
  for (size_t i = 0; i < count; i++) reverse_bytes((unsigned char *)values + i * size, size);
}

size_t npy_format_header(const array *values, char header[NPY_MAX_HEADER]) {
  enum { TEXT_OFFSET = LENGTH_OFFSET + 2, GROWTH_DIGITS = 21 };
  char *next = header + TEXT_OFFSET;
  const char *end = header + NPY_MAX_HEADER;
  next +=
      snprintf(next, (size_t)(end - next), "{'descr': '%c%c%d', 'fortran_order': False, 'shape': (",
               values->type.size == 1 ? '|' : '<', values->type.kind, values->type.size);
  for (size_t i = 0; i < values->rank; i++) {
    next += snprintf(next, (size_t)(end - next), "%s%zu", i ? ", " : "", values->shape[i]);
  }
  next += snprintf(next, (size_t)(end - next), "%s), }", values->rank == 1 ? "," : "");

  // NumPy pads the header so that the first extent can grow. Doing the same makes the files compare
  // equal.
  size_t length = (size_t)(next - header) + 1;
  if (values->rank > 0)
    length += GROWTH_DIGITS - (size_t)snprintf(NULL, 0, "%zu", values->shape[0]);
  length += HEADER_ALIGNMENT - length % HEADER_ALIGNMENT;
  memset(next, ' ', (size_t)(header + length - next));
  header[length - 1] = '\n';

  const uint16_t text_length = (uint16_t)(length - TEXT_OFFSET);
  memcpy(header, magic, MAGIC_SIZE);
  header[MAGIC_SIZE] = 1;
  header[MAGIC_SIZE + 1] = 0;
  memcpy(header + LENGTH_OFFSET, &text_length, sizeof text_length);
  return length;
}
