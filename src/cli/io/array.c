#include "cli/io/array.h"

#include <string.h>

#include "cli/io/console.h"
#include "cli/io/outputs.h"

array parse_array(const file *source) {
  npy_layout layout;
  if (!npy_parse(source->bytes, source->size, &layout, &library_error)) {
    fail("%s: %s", source->path, library_error.message);
  }
  array values = layout.array;
  if (layout.big_endian || layout.fortran_order || layout.data_offset % values.type.size != 0) {
    values.data = allocate(values.count, values.type.size);
    npy_unpack(source->bytes, &layout, values.data);
  } else {
    values.data = source->bytes + layout.data_offset;
  }
  return values;
}

array read_array(const char *path) {
  const file source = read_file(path, NO_SIZE_LIMIT);
  return parse_array(&source);
}

void stage_array(const char *path, const array *values) {
  char header[NPY_MAX_HEADER];
  stage_output(path, header, npy_format_header(values, header), values->data,
               values->count * values->type.size);
}

array make_array(isobit_dtype dtype, const size_t *shape, size_t rank, void *data) {
  array values = {.type = get_element_type(dtype), .rank = rank, .count = 1};
  for (size_t i = 0; i < rank; i++) values.count *= values.shape[i] = shape[i];
  values.data = data ? data : allocate(values.count, values.type.size);
  return values;
}

// NumPy's code for a kind is the first letter of its name.
element_type get_element_type(isobit_dtype dtype) {
  return (element_type){isobit_dtype_name(dtype)[0], (uint8_t)isobit_dtype_size(dtype)};
}

isobit_dtype get_array_dtype(const array *values) {
  for (isobit_dtype dtype = ISOBIT_FLOAT32; isobit_dtype_name(dtype); dtype++) {
    const element_type type = get_element_type(dtype);
    if (type.kind == values->type.kind && type.size == values->type.size) return dtype;
  }
  return 0;
}

const char *format_type_name(element_type type) {
  if (type.kind == 'b') return "bool";
  const char *kind = type.kind == 'f' ? "float" : type.kind == 'i' ? "int" : "uint";
  return format_string("%s%d", kind, 8 * type.size);
}

const char *format_sizes(const size_t *sizes, size_t count) {
  const char *text = "";
  for (size_t i = 0; i < count; i++) text = format_string("%s%s%zu", text, i ? ", " : "", sizes[i]);
  return format_string("[%s]", text);
}

const char *describe_array(const array *values) {
  return format_string("%s %s", format_type_name(values->type),
                       format_sizes(values->shape, values->rank));
}

static size_t get_extent_from_end(const array *values, size_t distance) {
  return distance < values->rank ? values->shape[values->rank - 1 - distance] : 1;
}

bool are_shapes_equivalent(const array *a, const array *b) {
  for (size_t i = 0; i < a->rank || i < b->rank; i++) {
    if (get_extent_from_end(a, i) != get_extent_from_end(b, i)) return false;
  }
  return true;
}

void require_dtype(const array *values, isobit_dtype dtype, const char *path,
                   const char *consumer) {
  if (get_array_dtype(values) == dtype) return;
  const char *name = isobit_dtype_name(dtype);
  fail("%s holds %s, but %s takes %s; convert it with x.astype(np.%s)", path,
       format_type_name(values->type), consumer, name, name);
}
