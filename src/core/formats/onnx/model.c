// Reads the ModelProto: its opset imports and its graph.
#include "core/base/fixed_point.h"
#include "core/formats/formats.h"
#include "core/formats/onnx/reader.h"

enum { MODEL_GRAPH = 7, MODEL_OPSETS = 8 };
enum { OPSET_DOMAIN = 1, OPSET_VERSION };
enum { NEWEST_MICROSOFT_OPSET = 1 };

isobit_status isb_onnx_fail(isb_onnx *reader, const char *noun, const char *name,
                            const char *problem) {
  ISB_TRY(isb_file_check(reader->file, reader->error));
  return isb_fail(reader->error, ISOBIT_ERROR_FORMAT, "the model is corrupt: %s \"%.*s\" %s", noun,
                  ISB_MAX_QUOTED_LENGTH, name, problem);
}

const char *isb_onnx_copy_string(isb_onnx *reader, isb_heap *heap, isb_message string) {
  char *copy = isb_heap_allocate(heap, string.size + 1, 1);
  if (copy) isb_file_read(reader->file, string.position, copy, string.size);
  return copy;
}

bool isb_onnx_is_standard(isb_file *file, isb_message domain) {
  return domain.size == 0 || isb_proto_equals(file, domain, "ai.onnx");
}

static bool is_microsoft(isb_file *file, isb_message domain) {
  return isb_proto_equals(file, domain, "com.microsoft");
}

// Returns the imported version of the domain that `is_domain` matches, or 0.
static int32_t find_opset(isb_file *file, isb_message model,
                          bool (*is_domain)(isb_file *, isb_message)) {
  int64_t version = 0;
  for (isb_message opset; isb_proto_next(file, &model, MODEL_OPSETS, &opset);) {
    if (is_domain(file, isb_proto_get_field(file, opset, OPSET_DOMAIN)))
      version = isb_proto_get_integer(file, opset, OPSET_VERSION, 0);
  }
  return (int32_t)clamp_integer(version, 0, INT32_MAX);
}

isobit_status isb_onnx_check_opset(isb_onnx *reader, isb_message domain) {
  const bool is_standard = isb_onnx_is_standard(reader->file, domain);
  if (!is_standard && !is_microsoft(reader->file, domain)) return ISOBIT_OK;
  const int32_t version = is_standard ? reader->opset : reader->microsoft_opset,
                newest = is_standard ? ISB_NEWEST_OPSET : NEWEST_MICROSOFT_OPSET;
  if (version <= newest) return ISOBIT_OK;
  REFUSE(reader->error,
         "the model uses opset %d of %s, but the newest supported one is %d; export it with an "
         "older opset",
         version, is_standard ? "ai.onnx" : "com.microsoft", newest);
}

static isb_message get_root_message(const isb_file *file) {
  return (isb_message){0, file->source.file_size};
}

// ONNX has no magic number. Writers usually put ir_version first, but need not.
bool isb_is_onnx(isb_file *file) {
  enum { VERSION_TAG = 1 << 3 | ISB_WIRE_VARINT };
  if (file->source.file_size > 0 && isb_file_read_uint(file, 0, 1) == VERSION_TAG) return true;
  const bool has_graph =
      isb_proto_get_field(file, get_root_message(file), MODEL_GRAPH).position != 0 &&
      isb_proto_count(file, get_root_message(file), MODEL_OPSETS) > 0;
  file->malformed = file->unreadable;
  return has_graph;
}

isobit_status isb_read_onnx(isb_loader *loader, const isobit_model_options *options) {
  isb_file *file = &loader->file;
  isb_graph *graph = loader->graph;
  const isb_message model = get_root_message(file),
                    body = isb_proto_get_field(file, model, MODEL_GRAPH);
  isb_onnx reader = {loader,
                     graph,
                     file,
                     loader->error,
                     options,
                     .opset = find_opset(file, model, isb_onnx_is_standard),
                     .microsoft_opset = find_opset(file, model, is_microsoft)};
  graph->format = "onnx";
  graph->has_no_stored_sizes = graph->omits_folded_weights = true;
  const bool is_complete = body.position != 0 && isb_proto_count(file, model, MODEL_OPSETS) > 0;
  ISB_TRY(isb_file_check(file, reader.error));
  if (!is_complete) {
    return isb_fail(reader.error, ISOBIT_ERROR_FORMAT,
                    "the file is truncated, or is a protocol buffer other than an ONNX model: it "
                    "has no %s",
                    body.position ? "opset_import" : "graph");
  }
  if (options->signature) {
    return isb_fail(reader.error, ISOBIT_ERROR_ARGUMENT,
                    "the model has no signature named \"%s\"; ONNX models have none",
                    options->signature);
  }
  ISB_TRY(isb_onnx_main_graph(&reader, body));
  ISB_TRY(isb_onnx_read_metadata(&reader, model));
  return isb_onnx_number_tensors(&reader);
}
