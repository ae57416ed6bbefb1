// The file refers to tensors by name.
#include <string.h>

#include "core/formats/onnx/reader.h"

static uint64_t hash_name(const char *text) {
  uint64_t hash = 0;
  for (; *text; text++) {
    hash = (hash ^ (uint8_t)*text) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  }
  return hash;
}

// The slot that holds `text`, or the empty one where it belongs.
static isb_name **find_slot(isb_name **tree, const char *text) {
  for (uint64_t hash = hash_name(text); *tree && strcmp((*tree)->text, text) != 0; hash <<= 2)
    tree = &(*tree)->children[hash >> 62];
  return tree;
}

isb_name *isb_onnx_name(isb_onnx *reader, isb_name **tree, isb_message string) {
  isb_heap *heap = &reader->loader->temporary;
  const isb_heap mark = *heap;
  const char *text = isb_onnx_copy_string(reader, heap, string);
  if (!text) return NULL;
  reader->file->malformed |= strlen(text) != string.size;
  isb_name **slot = find_slot(tree, text);
  if (*slot) {
    isb_heap_rewind(heap, &mark);
    return *slot;
  }
  *slot = isb_heap_allocate(heap, 1, sizeof **slot);
  if (*slot) (*slot)->text = text;
  return *slot;
}

isb_name *isb_onnx_find(isb_onnx *reader, isb_onnx_graph *graph, isb_message string) {
  isb_name *own = isb_onnx_name(reader, &graph->names, string);
  for (graph = graph->outer; own && !own->tensor && graph; graph = graph->outer) {
    isb_name *outer = *find_slot(&graph->names, own->text);
    if (outer && outer->tensor) return outer;
  }
  return own;
}

isobit_status isb_onnx_define(isb_onnx *reader, isb_onnx_graph *graph, isb_message string,
                              isb_tensor *tensor) {
  isb_name *name = isb_onnx_name(reader, &graph->names, string);
  REQUIRE_MEMORY(reader->error, name);
  if (name->tensor) return isb_onnx_fail(reader, "tensor", name->text, "is given a value twice");
  name->tensor = tensor;
  isb_onnx_wake(graph, name);
  tensor->is_traced = true;
  tensor->subgraph = graph->subgraph;
  tensor->source_index = graph->tensor_count++;
  if (!graph->outer) reader->graph->main_tensor_count = graph->tensor_count;
  tensor->name = isb_onnx_copy_string(reader, &reader->graph->heap, string);
  REQUIRE_MEMORY(reader->error, tensor->name);
  return ISOBIT_OK;
}

isobit_status isb_onnx_undefined(isb_onnx *reader, const char *noun, const isb_name *name) {
  return isb_onnx_fail(reader, noun, name->text, "is used, but nothing gives it a value");
}

isobit_status isb_onnx_number_tensors(isb_onnx *reader) {
  isb_graph *graph = reader->graph;
  const size_t size = graph->tensor_count * sizeof(isb_tensor *);
  isb_tensor **unordered = isb_heap_allocate(&reader->loader->temporary, 1, size);
  REQUIRE_MEMORY(reader->error, unordered);
  memcpy(unordered, graph->tensors, size);
  for (size_t i = 0, next = graph->main_tensor_count; i < graph->tensor_count; i++) {
    isb_tensor *tensor = unordered[i];
    if (!tensor->name) tensor->name = "";
    tensor->index = tensor->subgraph == &graph->main ? tensor->source_index : next++;
    graph->tensors[tensor->index] = tensor;
  }
  return ISOBIT_OK;
}
