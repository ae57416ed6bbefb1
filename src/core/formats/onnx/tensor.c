// Reads constants: their types, shapes and data, in every TensorProto encoding.
#include <string.h>

#include "core/formats/onnx/reader.h"

enum {
  TENSOR_DIMS = 1,
  TENSOR_TYPE = 2,
  TENSOR_FLOATS = 4,
  TENSOR_INT32S = 5,
  TENSOR_INT64S = 7,
  TENSOR_RAW = 9,
  TENSOR_DOUBLES = 10,
  TENSOR_IS_EXTERNAL = 14
};
enum { UINT8 = 2, FLOAT16 = 10, FLOAT64 = 11, UINT4 = 21, INT4 = 22 };

#define EXPORT_HINT "; export the model in float32, or quantized to 8 bits"
static const char other_type[] =
    "only float32, float16, int8, uint8, int32, int64 and bool tensors are supported";
static const char narrow_float[] = "bfloat16 and float8 tensors are not supported" EXPORT_HINT;
static const char four_bits[] =
    "4-bit tensors are supported only as int4 or uint4 constants that DequantizeLinear or "
    "GatherBlockQuantized reads";

// In the order of the schema's DataType. Row 0 also covers the types that are not listed.
static const struct {
  const char *name, *unsupported_reason;
  isobit_dtype dtype;
  uint8_t field;  // The typed field that holds the values. 0 if values of this type are not read.
  uint8_t storage;
} types[] = {
    {"unknown", .unsupported_reason = other_type},
    {"float32", .dtype = ISOBIT_FLOAT32, .field = TENSOR_FLOATS},
    {"uint8", .dtype = ISOBIT_UINT8, .field = TENSOR_INT32S},
    {"int8", .dtype = ISOBIT_INT8, .field = TENSOR_INT32S},
    {"uint16", .unsupported_reason = "uint16 tensors are not supported" EXPORT_HINT},
    {"int16", .unsupported_reason = "int16 tensors are not supported" EXPORT_HINT},
    {"int32", .dtype = ISOBIT_INT32, .field = TENSOR_INT32S},
    {"int64", .dtype = ISOBIT_INT64, .field = TENSOR_INT64S},
    {"string", .unsupported_reason = "strings are not supported; tokenize in your own code"},
    {"bool", .dtype = ISOBIT_BOOL, .field = TENSOR_INT32S, .storage = ISB_STORED_AS_BOOL},
    {"float16", .dtype = ISOBIT_FLOAT16, .field = TENSOR_INT32S},
    {"float64", "float64 arithmetic is not supported" EXPORT_HINT, .field = TENSOR_DOUBLES},
    {"uint32", .unsupported_reason = other_type},
    {"uint64", .unsupported_reason = other_type},
    {"complex64", .unsupported_reason = other_type},
    {"complex128", .unsupported_reason = other_type},
    {"bfloat16", .unsupported_reason = narrow_float},
    {"float8", .unsupported_reason = narrow_float},
    {"float8", .unsupported_reason = narrow_float},
    {"float8", .unsupported_reason = narrow_float},
    {"float8", .unsupported_reason = narrow_float},
    {"uint4", .unsupported_reason = four_bits},
    {"int4", .unsupported_reason = four_bits},
    {"float4", .unsupported_reason = four_bits},
};

static size_t get_type_index(int64_t type) {
  return (uint64_t)type < ISB_COUNT_OF(types) ? (size_t)type : 0;
}

isb_tensor *isb_onnx_add_tensor(isb_onnx *reader, isobit_dtype dtype) {
  isb_tensor *tensor = isb_graph_add_tensor(reader->graph);
  if (!tensor) return NULL;
  tensor->dtype = dtype;
  tensor->type_name = dtype ? isobit_dtype_name(dtype) : types[0].name;
  return tensor;
}

void isb_onnx_set_type(isb_tensor *tensor, int64_t type) {
  tensor->dtype = types[get_type_index(type)].dtype;
  tensor->type_name = types[get_type_index(type)].name;
  tensor->unsupported_reason = types[get_type_index(type)].unsupported_reason;
}

// The size in memory. float64 is read as float32.
static size_t get_element_size(const isb_tensor *tensor) {
  return tensor->dtype ? isobit_dtype_size(tensor->dtype) : sizeof(float);
}

static isobit_status add_constant(isb_onnx *reader, isb_storage storage, isb_tensor *tensor) {
  ISB_TRY(isb_check_shape(&tensor->shape, get_element_size(tensor), reader->error));
  tensor->constant = isb_graph_add_constant(reader->graph);
  REQUIRE_MEMORY(reader->error, tensor->constant);
  tensor->constant->storage = storage;
  tensor->constant->size = isb_shape_count(&tensor->shape) * get_element_size(tensor);
  return storage == ISB_NOT_STORED ? isb_constant_load(reader->loader, tensor->constant)
                                   : ISOBIT_OK;
}

static void store_number(const isb_tensor *tensor, int64_t type, size_t index, uint64_t bits) {
  void *data = tensor->constant->data;
  if (type == FLOAT64) {
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    ((float *)data)[index] = wide == wide ? (float)wide : __builtin_nanf("");
  } else if (type == FLOAT16) {
    ((uint16_t *)data)[index] = (uint16_t)bits;
  } else if (type == ISB_ONNX_FLOAT32) {
    ((uint32_t *)data)[index] = (uint32_t)bits;
  } else {
    isb_store_integer(data, tensor->dtype, index, (int64_t)bits);
  }
}

// These functions fail with ISOBIT_ERROR_SHAPE for a malformed tensor. The caller adds its name.

isobit_status isb_onnx_decode(isb_onnx *reader, isb_numbers numbers, int64_t type,
                              isb_tensor *tensor) {
  const size_t count = isb_shape_count(&tensor->shape);
  REQUIRE(reader->error, count <= numbers.rest.size,
          "has %zu bytes, too few for the %zu values of its shape", numbers.rest.size, count);
  ISB_TRY(add_constant(reader, ISB_NOT_STORED, tensor));
  size_t done = 0;
  for (uint64_t bits; isb_proto_next_number(reader->file, &numbers, &bits); done++) {
    REQUIRE(reader->error, done < count, "has more than the %zu values of its shape", count);
    store_number(tensor, type, done, bits);
  }
  REQUIRE(reader->error, done == count, "has %zu values, but its shape needs %zu", done, count);
  return ISOBIT_OK;
}

static isobit_status read_dims(isb_onnx *reader, isb_message message, uint32_t field,
                               isb_shape *shape) {
  isb_numbers dims = {.rest = message, .field = field, .wire = ISB_WIRE_VARINT};
  *shape = (isb_shape){0};
  for (uint64_t dim; isb_proto_next_number(reader->file, &dims, &dim);) {
    REQUIRE(reader->error, (int64_t)dim >= 0, "has a negative dimension (%lld)", (long long)dim);
    isb_shape_append(shape, dim < UINT32_MAX ? (size_t)dim : UINT32_MAX);
  }
  return isb_check_rank(shape->rank, reader->error);
}

// Raw data is not copied here: the constant records its offset in the file.
static isobit_status read_values(isb_onnx *reader, isb_message message, int64_t type,
                                 isb_tensor *tensor) {
  isb_file *file = reader->file;
  const uint32_t field = types[get_type_index(type)].field;
  const bool is_external = isb_proto_get_integer(file, message, TENSOR_IS_EXTERNAL, 0) != 0;
  if (!field || (is_external && type == FLOAT64)) return ISOBIT_OK;
  const isb_message raw = isb_proto_get_field(file, message, TENSOR_RAW);
  if (!is_external && (!raw.size || type == FLOAT64)) {
    const isb_wire wire = type == FLOAT64            ? ISB_WIRE_64_BITS
                          : type == ISB_ONNX_FLOAT32 ? ISB_WIRE_32_BITS
                                                     : ISB_WIRE_VARINT;
    return isb_onnx_decode(
        reader,
        (isb_numbers){.rest = message, .field = raw.size ? TENSOR_RAW : field, .wire = wire}, type,
        tensor);
  }
  ISB_TRY(add_constant(reader, types[get_type_index(type)].storage, tensor));
  const size_t stored_size = tensor->constant->size;
  if (is_external)
    return isb_onnx_locate_external_data(reader, message, stored_size, tensor->constant);
  REQUIRE(reader->error, raw.size == stored_size,
          "has %zu bytes of raw data, but its shape needs %zu", raw.size, stored_size);
  tensor->constant->position = raw.position;
  return ISOBIT_OK;
}

static isobit_status read_dense(isb_onnx *reader, isb_message message, isb_tensor *tensor) {
  const int64_t type = isb_proto_get_integer(reader->file, message, TENSOR_TYPE, 0);
  isb_onnx_set_type(tensor, type);
  ISB_TRY(read_dims(reader, message, TENSOR_DIMS, &tensor->shape));
  if (type != UINT4 && type != INT4) return read_values(reader, message, type, tensor);
  // In every encoding, a byte holds two values.
  ISB_TRY(isb_check_shape(&tensor->shape, 1, reader->error));
  isb_tensor *bytes = tensor->packed_bytes = isb_onnx_add_tensor(reader, ISOBIT_UINT8);
  REQUIRE_MEMORY(reader->error, bytes);
  bytes->shape = (isb_shape){1, {size_div_up(isb_shape_count(&tensor->shape), 2)}};
  return read_values(reader, message, UINT8, bytes);
}

// Expands a sparse tensor. Each value has a flat index, or one index per axis.
static isobit_status scatter_values(isb_onnx *reader, const isb_tensor *values,
                                    const isb_tensor *indices, const isb_tensor *tensor) {
  const size_t count = isb_shape_count(&values->shape), size = get_element_size(tensor);
  const isb_shape flat = {1, {isb_shape_count(&tensor->shape)}};
  const isb_shape *axes = indices->shape.rank == 2 ? &tensor->shape : &flat;
  REQUIRE(reader->error,
          indices->dtype == ISOBIT_INT64 &&
              isb_shape_count(&indices->shape) == size_mul(count, axes->rank),
          "has sparse indices %s%s, but needs %zu int64 indices for each of its %zu values",
          indices->type_name, isb_format_shape(&indices->shape).text, axes->rank, count);
  for (size_t i = 0; i < count; i++) {
    int64_t index[ISB_MAX_RANK];
    isb_constant_read(reader->loader, indices->constant, i * axes->rank * sizeof *index, index,
                      axes->rank * sizeof *index);
    size_t offset = 0;
    for (size_t k = 0; k < axes->rank; k++) {
      REQUIRE(reader->error, (uint64_t)index[k] < axes->dims[k],
              "has the sparse index %lld, outside [0, %zu)", (long long)index[k], axes->dims[k]);
      offset = offset * axes->dims[k] + (size_t)index[k];
    }
    isb_constant_read(reader->loader, values->constant, i * size,
                      (char *)tensor->constant->data + offset * size, size);
  }
  return ISOBIT_OK;
}

static isobit_status read_sparse(isb_onnx *reader, isb_message message, isb_tensor *tensor) {
  isb_tensor indices = {0};
  ISB_TRY(read_dense(reader, isb_proto_get_field(reader->file, message, SPARSE_INDICES), &indices));
  ISB_TRY(read_dense(reader, isb_proto_get_field(reader->file, message, SPARSE_VALUES), tensor));
  const isb_tensor values = *tensor;
  ISB_TRY(read_dims(reader, message, SPARSE_DIMS, &tensor->shape));
  tensor->packed_bytes = NULL;  // A sparse 4-bit tensor is unsupported.
  if (!values.constant) return ISOBIT_OK;
  ISB_TRY(add_constant(reader, ISB_NOT_STORED, tensor));
  return scatter_values(reader, &values, &indices, tensor);
}

static isobit_status add_tensor_context(isb_onnx *reader, isb_message name, isobit_status status) {
  if (status != ISOBIT_ERROR_SHAPE) return status;
  const isobit_error cause = *reader->error;
  const char *text = isb_onnx_copy_string(reader, &reader->loader->temporary, name);
  REQUIRE_MEMORY(reader->error, text);
  return isb_onnx_fail(reader, "tensor", text, cause.message);
}

isobit_status isb_onnx_read_constant(isb_onnx *reader, isb_message message, isb_tensor *tensor,
                                     isb_message *name) {
  *name = isb_proto_get_field(reader->file, message, TENSOR_NAME);
  return add_tensor_context(reader, *name, read_dense(reader, message, tensor));
}

isobit_status isb_onnx_read_sparse_constant(isb_onnx *reader, isb_message message,
                                            isb_tensor *tensor, isb_message *name) {
  *name = isb_proto_get_field(
      reader->file, isb_proto_get_field(reader->file, message, SPARSE_VALUES), TENSOR_NAME);
  return add_tensor_context(reader, *name, read_sparse(reader, message, tensor));
}
