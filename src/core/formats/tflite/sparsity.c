// Densifies sparse constants at load.
//
// The stored values are the leaves of a tree with one level for each dimension, followed by one for
// each block dimension. A dense level has every child, and a compressed (CSR) level lists them.
//
// The stored values are the leaves of a tree with a level for each dimension, and then one for each
// dimension of a block. A dense level has every child, and a compressed one lists them.
#include "core/formats/tflite/reader.h"

enum { SPARSITY_ORDER, SPARSITY_BLOCK_MAP, SPARSITY_LEVELS };
enum {
  LEVEL_FORMAT,
  LEVEL_DENSE_SIZE,
  LEVEL_SEGMENTS_TYPE,
  LEVEL_SEGMENTS,
  LEVEL_INDICES_TYPE,
  LEVEL_INDICES
};
enum { MAX_LEVELS = 2 * ISB_MAX_RANK };

typedef struct index_list {
  isb_flat_vector items;
  size_t item_size;
} index_list;

typedef struct level {
  bool is_compressed;
  size_t size, stride;  // The maximum child count, and the byte stride in the dense tensor.
  index_list segments, indices;
} level;

typedef struct densifier {
  isb_reader *reader;
  const isb_constant *values;
  size_t element_size, level_count;
  level levels[MAX_LEVELS];
  char *dense;
} densifier;

// SparseIndexVector types 1, 2 and 3 are int32, uint16 and uint8.
static index_list read_list(isb_file *file, isb_flat_table table, unsigned type_field) {
  const uint64_t type = isb_flat_scalar(file, table, type_field, 1, 0);
  const size_t size = type == 1 ? 4 : type == 2 ? 2 : 1;
  return (index_list){isb_flat_list(file, isb_flat_child(file, table, type_field + 1), 0, size),
                      size};
}

// Returns SIZE_MAX if `index` is out of range.
static size_t get_item(isb_file *file, const index_list *list, size_t index) {
  return index < list->items.count
             ? (size_t)isb_file_read_uint(file, list->items.position + index * list->item_size,
                                          list->item_size)
             : SIZE_MAX;
}

// Child indices must strictly increase, which bounds the leaves visited by the dense element count.
static bool scatter(const densifier *self, size_t depth, size_t node, size_t offset) {
  isb_file *file = self->reader->file;
  if (depth == self->level_count) {
    if (node >= self->values->size / self->element_size) return false;
    isb_constant_read(self->reader->loader, self->values, node * self->element_size,
                      self->dense + offset, self->element_size);
    return true;
  }
  const level *current = &self->levels[depth];
  const size_t begin = current->is_compressed ? get_item(file, &current->segments, node)
                                              : size_mul(node, current->size);
  const size_t end = current->is_compressed ? get_item(file, &current->segments, node + 1)
                                            : size_add(begin, current->size);
  for (size_t child = begin, min_index = 0; child < end; child++) {
    const size_t index =
        current->is_compressed ? get_item(file, &current->indices, child) : child - begin;
    if (index < min_index || index >= current->size ||
        !scatter(self, depth + 1, child, offset + index * current->stride))
      return false;
    min_index = index + 1;
  }
  return begin <= end && end != SIZE_MAX;
}

// In the traversal order, the value rank + i denotes the block dimension of axis block_map[i].
static bool read_levels(densifier *self, isb_flat_table sparsity, const isb_shape *shape) {
  isb_file *file = self->reader->file;
  const isb_flat_vector order = isb_flat_list(file, sparsity, SPARSITY_ORDER, 4),
                        block_map = isb_flat_list(file, sparsity, SPARSITY_BLOCK_MAP, 4);
  const isb_flat_vector levels = isb_flat_list(file, sparsity, SPARSITY_LEVELS, 4);
  self->level_count = order.count;
  if (order.count > MAX_LEVELS || levels.count != order.count ||
      order.count != shape->rank + block_map.count)
    return false;
  isb_shape remaining = *shape;
  size_t strides[ISB_MAX_RANK];
  isb_shape_strides(shape, self->element_size, strides);
  for (size_t i = order.count; i-- > 0;) {
    const isb_flat_table table = isb_flat_table_at(file, levels, i);
    const size_t entry = (uint32_t)isb_flat_int_at(file, order, i);
    if (entry >= order.count) return false;
    const bool is_block = entry >= shape->rank;
    const size_t axis =
        is_block ? (uint32_t)isb_flat_int_at(file, block_map, entry - shape->rank) : entry;
    if (axis >= shape->rank) return false;
    const size_t size = is_block ? (size_t)isb_flat_scalar(file, table, LEVEL_DENSE_SIZE, 4, 0)
                                 : remaining.dims[axis];
    if (size == 0 || remaining.dims[axis] % size != 0) return false;
    self->levels[i] = (level){isb_flat_scalar(file, table, LEVEL_FORMAT, 1, 0) != 0, size,
                              strides[axis], read_list(file, table, LEVEL_SEGMENTS_TYPE),
                              read_list(file, table, LEVEL_INDICES_TYPE)};
    remaining.dims[axis] /= size;
    strides[axis] *= size;
  }
  return isb_shape_count(&remaining) == 1;
}

isobit_status isb_reader_densify(isb_reader *reader, isb_flat_table sparsity,
                                 const isb_constant *values, isb_tensor *tensor) {
  ISB_TRY(isb_loader_add_zeros(reader->loader, tensor));
  densifier self = {.reader = reader,
                    .values = values,
                    .element_size = isobit_dtype_size(tensor->dtype),
                    .dense = tensor->constant->data};
  if (read_levels(&self, sparsity, &tensor->shape) && scatter(&self, 0, 0, 0)) return ISOBIT_OK;
  return isb_reader_fail(
      reader, "tensor", tensor->index,
      "has sparse data that does not fit its shape %s (%zu values in %zu levels)",
      isb_format_shape(&tensor->shape).text, values->size / self.element_size, self.level_count);
}
