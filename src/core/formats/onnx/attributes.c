// Reads a node's attributes.
#include <string.h>

#include "core/base/fixed_point.h"
#include "core/formats/onnx/import.h"

enum {
  ATTRIBUTE_NAME = 1,
  ATTRIBUTE_FLOAT,
  ATTRIBUTE_INTEGER,
  ATTRIBUTE_STRING,
  ATTRIBUTE_TENSOR,
  ATTRIBUTE_FLOATS = 7,
  ATTRIBUTE_INTEGERS,
  ATTRIBUTE_STRINGS,
  ATTRIBUTE_KIND = 20,
  ATTRIBUTE_SPARSE_TENSOR = 22
};
// The schema's AttributeType.
enum {
  KIND_FLOAT = 1,
  KIND_INTEGER,
  KIND_STRING,
  KIND_TENSOR,
  KIND_GRAPH,
  KIND_FLOATS,
  KIND_INTEGERS,
  KIND_STRINGS,
  KIND_SPARSE_TENSOR = 11
};
enum { ONNX_INT64 = 7, ONNX_STRING = 8 };

isobit_status isb_list_attributes(isb_import_context *ctx, isb_message node) {
  isb_file *file = ctx->reader->file;
  for (isb_message message; isb_proto_next(file, &node, NODE_ATTRIBUTES, &message);) {
    REQUIRE(ctx->reader->error, ctx->attribute_count < ISB_MAX_ATTRIBUTES,
            "the node has more than the maximum of %d attributes", ISB_MAX_ATTRIBUTES);
    ctx->attributes[ctx->attribute_count++] =
        (struct isb_attribute){isb_proto_get_field(file, message, ATTRIBUTE_NAME), message, false};
  }
  return ISOBIT_OK;
}

// `text` is the attribute's name, or its value.
static void fail_unsupported_attribute(isb_import_context *ctx, const char *name,
                                       isb_message text) {
  if (ctx->status != ISOBIT_OK) return;
  isb_onnx *reader = ctx->reader;
  const char *copy = isb_onnx_copy_string(reader, &reader->loader->temporary, text);
  isb_import_check_status(
      ctx, copy ? isb_fail(reader->error, ISOBIT_ERROR_UNSUPPORTED,
                           "the %s `%.*s` is not supported", name, ISB_MAX_QUOTED_LENGTH, copy)
                : reader->error->status);
}

void isb_check_attributes(isb_import_context *ctx) {
  for (size_t i = 0; i < ctx->attribute_count; i++) {
    if (!ctx->attributes[i].is_read)
      fail_unsupported_attribute(ctx, "attribute", ctx->attributes[i].name);
  }
}

isb_message isb_attribute(isb_import_context *ctx, const char *name) {
  for (size_t i = 0; i < ctx->attribute_count; i++) {
    struct isb_attribute *attribute = &ctx->attributes[i];
    if (!isb_proto_equals(ctx->reader->file, attribute->name, name)) continue;
    attribute->is_read = true;
    return attribute->message;
  }
  return (isb_message){0};
}

static int64_t get_kind(isb_import_context *ctx, isb_message attribute) {
  return isb_proto_get_integer(ctx->reader->file, attribute, ATTRIBUTE_KIND, 0);
}

static void reject_kind(isb_import_context *ctx, const char *name, int64_t kind) {
  FAIL_INVALID("attribute `%s` has AttributeType %d, which is not valid for it", name, (int)kind);
}

static isb_message get_typed_attribute(isb_import_context *ctx, const char *name, int64_t kind) {
  const isb_message attribute = isb_attribute(ctx, name);
  if (!attribute.position || get_kind(ctx, attribute) == kind) return attribute;
  reject_kind(ctx, name, get_kind(ctx, attribute));
  return (isb_message){0};
}

static int32_t saturate_to_int32(int64_t value) {
  return (int32_t)clamp_integer(value, -INT32_MAX, INT32_MAX);
}

int32_t isb_get_int_attribute(isb_import_context *ctx, const char *name, int32_t fallback) {
  const isb_message attribute = get_typed_attribute(ctx, name, KIND_INTEGER);
  return saturate_to_int32(isb_proto_get_integer(ctx->reader->file, attribute, ATTRIBUTE_INTEGER,
                                                 attribute.position ? 0 : fallback));
}

float isb_get_float_attribute(isb_import_context *ctx, const char *name, float fallback) {
  isb_numbers numbers = {get_typed_attribute(ctx, name, KIND_FLOAT), ATTRIBUTE_FLOAT,
                         .wire = ISB_WIRE_32_BITS};
  if (!numbers.rest.position) return fallback;
  uint64_t bits = 0;
  isb_proto_next_number(ctx->reader->file, &numbers, &bits);
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

isb_tensor *isb_emit_float_attribute(isb_import_context *ctx, const char *name, float fallback) {
  return isb_emit_float(ctx, isb_get_float_attribute(ctx, name, fallback));
}

isb_message isb_get_graph_attribute(isb_import_context *ctx, const char *name) {
  return isb_proto_get_field(ctx->reader->file, get_typed_attribute(ctx, name, KIND_GRAPH),
                             ATTRIBUTE_GRAPH);
}

isobit_dtype isb_get_type_attribute(isb_import_context *ctx, const char *name) {
  isb_tensor like = {0};
  const int32_t type = isb_get_int_attribute(ctx, name, 0);
  if (type) isb_onnx_set_type(&like, type);
  if (like.unsupported_reason) FAIL_UNSUPPORTED("%s", like.unsupported_reason);
  return like.dtype;
}

isb_message isb_get_string_attribute(isb_import_context *ctx, const char *name) {
  return isb_proto_get_field(ctx->reader->file, get_typed_attribute(ctx, name, KIND_STRING),
                             ATTRIBUTE_STRING);
}

int32_t isb_get_enum_attribute(isb_import_context *ctx, const char *name,
                               const char *const *choices) {
  isb_file *file = ctx->reader->file;
  const isb_message value = isb_get_string_attribute(ctx, name);
  for (int32_t i = 0; choices[i]; i++) {
    if (value.size == 0 || isb_proto_equals(file, value, choices[i])) return i;
  }
  fail_unsupported_attribute(ctx, name, value);
  return 0;
}

bool isb_has_default_strings(isb_import_context *ctx, const char *name, const char *const *defaults,
                             size_t count) {
  isb_file *file = ctx->reader->file;
  isb_message rest = get_typed_attribute(ctx, name, KIND_STRINGS), value;
  for (size_t i = 0; isb_proto_next(file, &rest, ATTRIBUTE_STRINGS, &value); i++) {
    if (!isb_proto_equals(file, value, defaults[i % count])) return false;
  }
  return true;
}

isb_list isb_get_ints_attribute(isb_import_context *ctx, const char *name) {
  isb_numbers numbers = {get_typed_attribute(ctx, name, KIND_INTEGERS), ATTRIBUTE_INTEGERS,
                         .wire = ISB_WIRE_VARINT};
  isb_list list = {0};
  for (uint64_t bits; isb_proto_next_number(ctx->reader->file, &numbers, &bits);) {
    if (list.count == ISB_MAX_RANK) {
      FAIL_INVALID("attribute `%s` has more than the maximum of %d values", name, ISB_MAX_RANK);
      break;
    }
    list.items[list.count++] = saturate_to_int32((int64_t)bits);
  }
  return list;
}

static isobit_status read_numbers(isb_onnx *reader, isb_message attribute, int64_t kind,
                                  isb_tensor *tensor) {
  const bool has_floats = kind == KIND_FLOAT || kind == KIND_FLOATS,
             is_list = kind == KIND_FLOATS || kind == KIND_INTEGERS;
  const isb_numbers numbers = {attribute,
                               has_floats ? (is_list ? ATTRIBUTE_FLOATS : ATTRIBUTE_FLOAT)
                                          : (is_list ? ATTRIBUTE_INTEGERS : ATTRIBUTE_INTEGER),
                               .wire = has_floats ? ISB_WIRE_32_BITS : ISB_WIRE_VARINT};
  const int64_t type = has_floats ? ISB_ONNX_FLOAT32 : ONNX_INT64;
  isb_onnx_set_type(tensor, type);
  tensor->shape.rank = is_list;
  isb_numbers counted = numbers;
  for (uint64_t bits; isb_proto_next_number(reader->file, &counted, &bits);)
    tensor->shape.dims[0]++;
  // Some writers omit a scalar that is 0.
  if (!is_list && tensor->shape.dims[0] == 0) return isb_loader_add_zeros(reader->loader, tensor);
  return isb_onnx_decode(reader, numbers, type, tensor);
}

isb_tensor *isb_get_tensor_attribute(isb_import_context *ctx, const char *name) {
  isb_onnx *reader = ctx->reader;
  const isb_message attribute = isb_attribute(ctx, name);
  if (!attribute.position) return NULL;
  isb_tensor *tensor = ctx->status == ISOBIT_OK ? isb_onnx_add_tensor(reader, 0) : NULL;
  const int64_t kind = get_kind(ctx, attribute);
  isb_message unused;
  if (!tensor) {
    isb_import_check_status(ctx, reader->error->status);
  } else if (kind == KIND_TENSOR) {
    const isb_message value = isb_proto_get_field(reader->file, attribute, ATTRIBUTE_TENSOR);
    isb_import_check_status(ctx, isb_onnx_read_constant(reader, value, tensor, &unused));
  } else if (kind == KIND_SPARSE_TENSOR) {
    const isb_message value = isb_proto_get_field(reader->file, attribute, ATTRIBUTE_SPARSE_TENSOR);
    isb_import_check_status(ctx, isb_onnx_read_sparse_constant(reader, value, tensor, &unused));
  } else if (kind == KIND_STRING || kind == KIND_STRINGS) {
    isb_onnx_set_type(tensor, ONNX_STRING);
  } else if (kind == KIND_FLOAT || kind == KIND_INTEGER || kind == KIND_FLOATS ||
             kind == KIND_INTEGERS) {
    isb_import_check_status(ctx, read_numbers(reader, attribute, kind, tensor));
  } else {
    reject_kind(ctx, name, kind);
  }
  return ctx->status == ISOBIT_OK ? tensor : &ctx->failed;
}

isb_tensor *isb_get_input_or_attribute(isb_import_context *ctx, size_t index, const char *name) {
  return ctx->inputs[index] ? ctx->inputs[index] : isb_get_tensor_attribute(ctx, name);
}
