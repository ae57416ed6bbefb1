// Reads tensors: their types, shapes, quantization and data.
#include <string.h>

#include "core/formats/tflite/reader.h"
#include "core/graph/complex.h"

enum {
  TENSOR_SHAPE = 0,
  TENSOR_TYPE = 1,
  TENSOR_BUFFER = 2,
  TENSOR_NAME = 3,
  TENSOR_QUANTIZATION = 4,
  TENSOR_IS_VARIABLE = 5,
  TENSOR_SPARSITY = 6,
  TENSOR_SHAPE_SIGNATURE = 7,
  TENSOR_EXTERNAL_BUFFER = 10
};
enum {
  QUANTIZATION_SCALES = 2,
  QUANTIZATION_ZERO_POINTS,
  QUANTIZATION_KIND,
  QUANTIZATION_AXIS = 6
};
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };

#define CONVERT "; convert the model with full integer quantization to int8"
static const char other_type_reason[] =
    "only float32, int8, uint8, int32, int64 and bool tensors are supported; export the model with "
    "those";
static const char narrow_weights_reason[] =
    "weights of fewer than 8 bits are not supported; convert the model with 8-bit weights";
static const char int16_reason[] =
    "int16 tensors are not supported; export the model with float32 or int32 in their place";
static const char half_float_reason[] =
    "arithmetic in 16-bit floats is not supported; convert the model with float16 weights only";

// In the order of the schema's TensorType. The last entry is used for any higher value.
static const struct {
  const char *name, *unsupported_reason;
  isobit_dtype dtype;
  isobit_dtype widened;  // If set, a constant of this unsupported type is converted to it.
  isb_storage storage;
} types[] = {
    {"float32", .dtype = ISOBIT_FLOAT32},
    {"float16", half_float_reason, .widened = ISOBIT_FLOAT32, .storage = ISB_STORED_AS_FLOAT16},
    {"int32", .dtype = ISOBIT_INT32},
    {"uint8", .dtype = ISOBIT_UINT8},
    {"int64", .dtype = ISOBIT_INT64},
    {"string", .unsupported_reason = ISB_NO_STRINGS},
    {"bool", .dtype = ISOBIT_BOOL, .storage = ISB_STORED_AS_BOOL},
    {"int16", .unsupported_reason = int16_reason, .widened = ISOBIT_INT32,
     .storage = ISB_STORED_AS_INT16},
    {"complex64", .unsupported_reason = ISB_COMPLEX_UNSUPPORTED},
    {"int8", .dtype = ISOBIT_INT8},
    {"float64", .unsupported_reason = other_type_reason},
    {"complex128", .unsupported_reason = ISB_COMPLEX_UNSUPPORTED},
    {"uint64", .unsupported_reason = other_type_reason},
    {"resource", .unsupported_reason = other_type_reason},
    {"variant", .unsupported_reason = other_type_reason},
    {"uint32", .unsupported_reason = other_type_reason},
    {"uint16", .unsupported_reason = other_type_reason},
    {"int4", .unsupported_reason = narrow_weights_reason},
    {"bfloat16", .unsupported_reason = half_float_reason},
    {"int2", .unsupported_reason = narrow_weights_reason},
    {"uint4", .unsupported_reason = narrow_weights_reason},
    {"unknown", .unsupported_reason = other_type_reason},
};

// A buffer either contains its data or gives its offset after the FlatBuffer. Offsets 0 and 1 mean
// unset.
isb_flat_vector isb_reader_buffer(isb_reader *reader, size_t index) {
  isb_file *file = reader->file;
  const isb_flat_table buffer = isb_flat_table_at(file, reader->buffers, index);
  const uint64_t offset = isb_flat_scalar(file, buffer, BUFFER_OFFSET, 8, 0);
  if (offset <= 1) return isb_flat_list(file, buffer, BUFFER_DATA, 1);
  const uint64_t size = isb_flat_scalar(file, buffer, BUFFER_SIZE, 8, 0);
  const bool exists = isb_file_check_range(file, offset, size);
  return (isb_flat_vector){exists ? (size_t)offset : 0, exists ? (size_t)size : 0};
}

static isobit_status read_shape(isb_reader *reader, isb_flat_table table, size_t index,
                                isb_tensor *tensor) {
  isb_file *file = reader->file;
  const isb_flat_vector dims = isb_flat_list(file, table, TENSOR_SHAPE, 4),
                        signature = isb_flat_list(file, table, TENSOR_SHAPE_SIGNATURE, 4);
  const char **dynamic_names = NULL;
  tensor->shape.rank = dims.count;  // A rank above the limit fails when the tensor is used.
  for (size_t i = 0; i < size_min(dims.count, ISB_MAX_RANK); i++) {
    const int32_t dim = isb_flat_int_at(file, dims, i);
    if (dim < -1)
      return isb_reader_fail(reader, "tensor", index,
                             "has a negative size: shape[%zu] is %d, but must be >= -1", i, dim);
    tensor->shape.dims[i] = dim < 0 ? 1 : (size_t)dim;
    if ((i < signature.count ? isb_flat_int_at(file, signature, i) : dim) >= 0) continue;
    if (!dynamic_names)
      tensor->dynamic_dim_names = dynamic_names =
          isb_heap_allocate(&reader->graph->heap, ISB_MAX_RANK, sizeof *dynamic_names);
    REQUIRE_MEMORY(reader->loader->error, dynamic_names);
    dynamic_names[i] = "";
  }
  return ISOBIT_OK;
}

static isobit_status read_zero_points(isb_reader *reader, isb_flat_vector stored, size_t index,
                                      isb_tensor *tensor) {
  const isb_quantized_range range = get_dtype_range(tensor->dtype);
  const bool is_8bit = isb_is_type(tensor->dtype, ISB_8BIT);
  const size_t count =
      is_8bit && stored.count == tensor->scale_count ? stored.count : size_min(stored.count, 1);
  int32_t *zero_points = NULL;
  for (size_t i = 0; i < count; i++) {
    const int64_t zero_point = (int64_t)isb_file_read_uint(
        reader->file, stored.position + i * sizeof(int64_t), sizeof(int64_t));
    if (is_8bit && (zero_point < range.min || zero_point > range.max))
      return isb_reader_fail(reader, "tensor", index,
                             "has a zero point outside its type: %lld is not in [%d, %d]",
                             (long long)zero_point, range.min, range.max);
    if (i == 0) tensor->quantization.zero_point = (int32_t)zero_point;
    if (!zero_points && i > 0 && zero_point != tensor->quantization.zero_point) {
      tensor->zero_points = zero_points =
          isb_heap_allocate(&reader->graph->heap, count, sizeof *zero_points);
      REQUIRE_MEMORY(reader->loader->error, zero_points);
      isb_fill(zero_points, i, &tensor->quantization.zero_point, sizeof *zero_points);
    }
    if (zero_points) zero_points[i] = (int32_t)zero_point;
  }
  return ISOBIT_OK;
}

static isobit_status read_quantization(isb_reader *reader, isb_flat_table table, size_t index,
                                       isb_tensor *tensor) {
  isb_file *file = reader->file;
  if (isb_flat_scalar(file, table, QUANTIZATION_KIND, 1, 0))
    tensor->unsupported_reason = "blockwise or custom quantization is not supported" CONVERT;
  const isb_flat_vector scales = isb_flat_list(file, table, QUANTIZATION_SCALES, 4),
                        stored = isb_flat_list(file, table, QUANTIZATION_ZERO_POINTS, 8);
  if (scales.count == 0) return ISOBIT_OK;
  if (tensor->unsupported_reason == int16_reason)
    tensor->unsupported_reason = "int16 activations (a 16x8 model) are not supported" CONVERT;
  tensor->scale_count = scales.count;
  tensor->scale_axis = (size_t)isb_flat_scalar(file, table, QUANTIZATION_AXIS, 4, 0);
  tensor->scales = &tensor->quantization.scale;
  isb_file_read(file, scales.position, &tensor->quantization.scale, sizeof(float));
  if (scales.count > 1 && isb_is_type(tensor->dtype, ISB_8BIT)) {
    float *all_scales = isb_heap_allocate(&reader->graph->heap, scales.count, sizeof *all_scales);
    REQUIRE_MEMORY(reader->loader->error, all_scales);
    isb_file_read(file, scales.position, all_scales, scales.count * sizeof *all_scales);
    tensor->scales = all_scales;
  }
  return read_zero_points(reader, stored, index, tensor);
}

// Converters give equal tensors one buffer, and then they share one constant.
static isobit_status read_data(isb_reader *reader, size_t buffer, isb_flat_table sparsity,
                               size_t type, size_t index, isb_tensor *tensor) {
  if (buffer >= reader->buffers.count)
    return isb_reader_fail(reader, "tensor", index,
                           "refers to buffer %zu, but the model has %zu buffers", buffer,
                           reader->buffers.count);
  const isb_flat_vector data = isb_reader_buffer(reader, buffer);
  if (data.count == 0 && !sparsity) return ISOBIT_OK;
  const bool widens = types[type].widened && tensor->scale_count == 0 &&
                      tensor->unsupported_reason == types[type].unsupported_reason;
  if (widens) {
    tensor->dtype = types[type].widened;
    tensor->unsupported_reason = NULL;
  }
  if (tensor->unsupported_reason) return ISOBIT_OK;
  const isb_storage storage = types[type].storage;
  const size_t size = widens ? size_mul(data.count, 2) : data.count;
  if (sparsity)
    return isb_reader_densify(
        reader, sparsity,
        &(isb_constant){.storage = storage, .position = data.position, .size = size}, tensor);
  ISB_TRY(isb_check_rank(tensor->shape.rank, reader->loader->error));
  if (size != size_mul(isb_shape_count(&tensor->shape), isobit_dtype_size(tensor->dtype))) {
    return isb_reader_fail(reader, "tensor", index,
                           "has data that does not fit its shape: %zu bytes for %s%s", data.count,
                           tensor->type_name, isb_format_shape(&tensor->shape).text);
  }
  isb_constant **shared = &reader->constants[buffer];
  if (!*shared || (*shared)->storage != storage) {
    *shared = isb_graph_add_constant(reader->graph);
    REQUIRE_MEMORY(reader->loader->error, *shared);
    (*shared)->storage = storage;
    (*shared)->position = data.position;
    (*shared)->size = size;
  }
  tensor->constant = *shared;
  return ISOBIT_OK;
}

// A variable tensor starts at zero, or at its zero point. An LSTM's int16 cell state is stored as
// int32.
static isobit_status init_variable(isb_reader *reader, size_t type, isb_tensor *tensor) {
  if (types[type].storage == ISB_STORED_AS_INT16) {
    tensor->dtype = types[type].widened;
    tensor->unsupported_reason = NULL;
  }
  if (tensor->unsupported_reason) return ISOBIT_OK;
  ISB_TRY(isb_loader_add_zeros(reader->loader, tensor));
  if (isb_is_type(tensor->dtype, ISB_8BIT))
    memset(tensor->constant->data, tensor->quantization.zero_point, tensor->constant->size);
  tensor->is_variable = true;
  reader->graph->variable_count++;
  return ISOBIT_OK;
}

isobit_status isb_reader_tensor(isb_reader *reader, isb_flat_table table, size_t index,
                                isb_tensor *tensor) {
  isb_file *file = reader->file;
  const size_t type =
      size_min((size_t)isb_flat_scalar(file, table, TENSOR_TYPE, 1, 0), ISB_COUNT_OF(types) - 1);
  tensor->type_name = types[type].name;
  tensor->dtype = types[type].dtype;
  tensor->unsupported_reason = types[type].unsupported_reason;
  tensor->name = isb_reader_string(reader, table, TENSOR_NAME);
  REQUIRE_MEMORY(reader->loader->error, tensor->name);
  ISB_TRY(read_shape(reader, table, index, tensor));
  ISB_TRY(
      read_quantization(reader, isb_flat_child(file, table, TENSOR_QUANTIZATION), index, tensor));
  if (isb_flat_scalar(file, table, TENSOR_EXTERNAL_BUFFER, 4, 0)) {
    tensor->unsupported_reason =
        "weights in another file are not supported; convert the model into one file";
  } else if (isb_flat_scalar(file, table, TENSOR_IS_VARIABLE, 1, 0)) {
    return init_variable(reader, type, tensor);
  }
  const size_t buffer = (size_t)isb_flat_scalar(file, table, TENSOR_BUFFER, 4, 0);
  return buffer ? read_data(reader, buffer, isb_flat_child(file, table, TENSOR_SPARSITY), type,
                            index, tensor)
                : ISOBIT_OK;
}
