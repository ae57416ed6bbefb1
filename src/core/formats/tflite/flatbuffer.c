#include "core/formats/tflite/flatbuffer.h"

// Returns the target of the relative offset stored at `address`, or 0 if it is out of bounds.
// Tables and vectors both have a 4-byte header.
static size_t follow_offset(isb_file *file, size_t address) {
  const uint64_t target = address + isb_file_read_uint(file, address, 4);
  file->malformed |= target == address;
  return isb_file_check_range(file, target, 4) ? (size_t)target : 0;
}

// Returns the file offset of `field`, or 0 if it is absent. A table starts with the signed distance
// back to its vtable: the vtable's size, the table's size, and then the field offsets.
static size_t find_field(isb_file *file, isb_flat_table table, unsigned field) {
  if (!table) return 0;
  const uint64_t vtable = (uint64_t)((int64_t)table - (int32_t)isb_file_read_uint(file, table, 4));
  const uint64_t size = isb_file_read_uint(file, vtable, 2), entry = 4 + 2 * (uint64_t)field;
  if (!isb_file_check_range(file, vtable, size) || entry + 2 > size) return 0;
  const size_t offset = (size_t)isb_file_read_uint(file, vtable + entry, 2);
  return offset ? table + offset : 0;
}

isb_flat_table isb_flat_root(isb_file *file) { return follow_offset(file, 0); }

uint64_t isb_flat_scalar(isb_file *file, isb_flat_table table, unsigned field, size_t size,
                         uint64_t fallback) {
  const size_t address = find_field(file, table, field);
  return address ? isb_file_read_uint(file, address, size) : fallback;
}

isb_flat_table isb_flat_child(isb_file *file, isb_flat_table table, unsigned field) {
  const size_t address = find_field(file, table, field);
  return address ? follow_offset(file, address) : 0;
}

isb_flat_vector isb_flat_list(isb_file *file, isb_flat_table table, unsigned field,
                              size_t element_size) {
  const size_t address = isb_flat_child(file, table, field);
  const uint64_t count = address ? isb_file_read_uint(file, address, 4) : 0;
  return (isb_flat_vector){
      address + 4,
      isb_file_check_range(file, address + 4, count * element_size) ? (size_t)count : 0};
}

isb_flat_table isb_flat_table_at(isb_file *file, isb_flat_vector tables, size_t index) {
  if (index < tables.count) return follow_offset(file, tables.position + 4 * index);
  file->malformed = true;
  return 0;
}

int32_t isb_flat_int_at(isb_file *file, isb_flat_vector vector, size_t index) {
  return (int32_t)isb_file_read_uint(file, vector.position + index * sizeof(int32_t),
                                     sizeof(int32_t));
}
