#include "core/graph/loader.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/kernels/kernels.h"

struct isb_deferred {
  size_t size;
  uint8_t **memory;
  isb_filler *fill;
  void *argument;
  struct isb_deferred *next;
};

void isb_loader_open(isb_loader *loader, isb_graph *graph, const isobit_source *source) {
  *loader = (isb_loader){.graph = graph,
                         .error = graph->budget.error,
                         .file.source = *source,
                         .heap = &graph->heap,
                         .temporary_budget = graph->budget};
  // Folding holds a weight twice, where the model will hold it once.
  loader->temporary_budget.ceiling = size_mul(graph->budget.ceiling, 2);
  loader->temporary.budget = &loader->temporary_budget;
  loader->next_deferred = &loader->first_deferred;
}

void isb_loader_close(isb_loader *loader) { isb_heap_clear(&loader->temporary); }

isobit_status isb_loader_defer(isb_loader *loader, size_t size, uint8_t **memory, isb_filler *fill,
                               void *argument) {
  struct isb_deferred *deferred = isb_heap_allocate(&loader->temporary, 1, sizeof *deferred);
  REQUIRE_MEMORY(loader->error, deferred);
  *deferred = (struct isb_deferred){size, memory, fill, argument, NULL};
  *loader->next_deferred = deferred;
  loader->next_deferred = &deferred->next;
  loader->deferred_size = size_add(loader->deferred_size, size_add(size, ISB_ALIGNMENT));
  return ISOBIT_OK;
}

static size_t get_block_size(const isb_constant *constant) {
  return size_add(constant->size, ISB_OVERREAD_BYTES);
}

static bool is_large(const isb_constant *constant) { return constant->size > ISB_SMALL_CONSTANT; }

size_t isb_loader_pending(const isb_loader *loader) {
  size_t size = loader->deferred_size;
  for (const isb_constant *constant = loader->graph->constants; constant;
       constant = constant->next) {
    if (constant->is_kept && is_large(constant)) size = size_add(size, get_block_size(constant));
  }
  return size;
}

static void release_data(isb_loader *loader, isb_constant *constant) {
  if (!constant->owns_data) return;
  isb_budget_release(&loader->temporary_budget, constant->data, get_block_size(constant));
  constant->data = NULL;
  constant->owns_data = false;
}

isobit_status isb_loader_finish(isb_loader *loader) {
  isb_graph *graph = loader->graph;
  loader->is_finishing = true;
  for (const struct isb_deferred *next = loader->first_deferred; next; next = next->next) {
    *next->memory = isb_heap_allocate_aligned(&graph->heap, next->size);
    REQUIRE_MEMORY(loader->error, *next->memory);
    const isb_heap mark = loader->temporary;
    ISB_TRY(next->fill(loader, next->argument));
    isb_heap_rewind(&loader->temporary, &mark);
  }
  for (isb_constant *constant = graph->constants; constant; constant = constant->next) {
    const bool is_source = constant->dequantized && constant->dequantized->is_kept;
    if (!constant->is_kept && !is_source) release_data(loader, constant);
  }
  for (isb_constant *constant = graph->constants; constant; constant = constant->next) {
    if (!constant->is_kept || !is_large(constant)) continue;
    ISB_TRY(isb_constant_load(loader, constant));
    graph->budget.used += get_block_size(constant);
  }
  for (isb_constant *constant = graph->constants; constant; constant = constant->next) {
    if (!constant->is_kept) release_data(loader, constant);
  }
  return isb_file_check(&loader->file, loader->error);
}

uint32_t isb_widen_float16(uint16_t half) {
  enum { EXPONENT = 0x7C00, FRACTION = 0x03FF, WIDER_FRACTION = 13, BIAS_DIFFERENCE = 127 - 15 };
  const uint32_t sign = (uint32_t)(half >> 15) << 31,
                 rest = (uint32_t)(half & (EXPONENT | FRACTION)) << WIDER_FRACTION;
  if ((half & EXPONENT) == EXPONENT) return sign | rest | 0x7F800000;
  if (half & EXPONENT) return sign | (rest + ((uint32_t)BIAS_DIFFERENCE << 23));
  const float subnormal = (float)(half & FRACTION) * 0x1p-24F;
  uint32_t bits;
  memcpy(&bits, &subnormal, sizeof bits);
  return sign | bits;
}

static void read_stored(isb_file *file, const isb_constant *constant, size_t offset, void *buffer,
                        size_t size) {
  if (constant->source) {
    isb_file_read_external(file, constant->source, constant->position + offset, buffer, size);
  } else {
    isb_file_read(file, constant->position + offset, buffer, size);
  }
}

// The narrow elements are read into the buffer's second half, and widened from the front.
static void read_widened(isb_loader *loader, const isb_constant *constant, size_t offset,
                         char *buffer, size_t size) {
  char *narrow = buffer + size / 2;
  if (constant->quantized) {
    isb_constant_read(loader, constant->quantized->constant, offset / 2, narrow, size / 2);
  } else {
    read_stored(&loader->file, constant, offset / 2, narrow, size / 2);
  }
  for (size_t i = 0; i < size / sizeof(uint32_t); i++) {
    uint16_t element;
    memcpy(&element, narrow + i * sizeof element, sizeof element);
    const uint32_t wide = constant->storage == ISB_STORED_AS_INT16 ? (uint32_t)(int16_t)element
                                                                   : isb_widen_float16(element);
    memcpy(buffer + i * sizeof wide, &wide, sizeof wide);
  }
}

// The quantized values are read into the buffer's last quarter, and widened from the front.
static void read_dequantized(isb_loader *loader, const isb_tensor *quantized, size_t first,
                             float *floats, size_t count) {
  const uint8_t *bytes = (const uint8_t *)(floats + count) - count,
                flip = get_sign_flip(quantized->dtype);
  isb_constant_read(loader, quantized->constant, first, (void *)bytes, count);
  const int32_t zero = quantized->quantization.zero_point + flip;
  const float scale = quantized->quantization.scale;
  for (size_t i = 0; i < count; i++) floats[i] = (float)((bytes[i] ^ flip) - zero) * scale;
}

void isb_constant_read(isb_loader *loader, const isb_constant *constant, size_t offset,
                       void *buffer, size_t size) {
  if (constant->data) {
    memcpy(buffer, (const char *)constant->data + offset, size);
  } else if (constant->storage == ISB_STORED_AS_QUANTIZED) {
    read_dequantized(loader, constant->quantized, offset / sizeof(float), buffer,
                     size / sizeof(float));
  } else if (constant->storage == ISB_STORED_AS_INT16 ||
             constant->storage == ISB_STORED_AS_FLOAT16) {
    read_widened(loader, constant, offset, buffer, size);
  } else {
    read_stored(&loader->file, constant, offset, buffer, size);
    uint8_t *bytes = buffer;
    for (size_t i = 0; constant->storage == ISB_STORED_AS_BOOL && i < size; i++)
      bytes[i] = bytes[i] != 0;
  }
}

isobit_status isb_constant_load(isb_loader *loader, isb_constant *constant) {
  if (constant->data) return ISOBIT_OK;
  // The graph's heap must not grow once its size has been reported.
  const bool owns_data = is_large(constant) || loader->is_finishing;
  void *data = owns_data ? isb_budget_allocate(&loader->temporary_budget, get_block_size(constant))
                         : isb_heap_allocate(&loader->graph->heap, 1, get_block_size(constant));
  REQUIRE_MEMORY(loader->error, data);
  if (constant->storage != ISB_NOT_STORED)
    isb_constant_read(loader, constant, 0, data, constant->size);
  constant->data = data;
  constant->owns_data = owns_data;
  return ISOBIT_OK;
}

void isb_constant_unload(isb_loader *loader, isb_constant *constant) {
  if (!constant->is_kept && constant->storage != ISB_NOT_STORED) release_data(loader, constant);
}

isobit_status isb_loader_add_converted(isb_loader *loader, const isb_tensor *source,
                                       isobit_quantization quantization, isb_tensor *floats) {
  isb_constant **shared = &source->constant->dequantized;
  floats->shape = source->shape;
  ISB_TRY(isb_check_shape(&floats->shape, sizeof(float), loader->error));
  if (!*shared || (*shared)->quantized->quantization.scale != quantization.scale ||
      (*shared)->quantized->quantization.zero_point != quantization.zero_point) {
    isb_tensor *scaled = isb_heap_allocate(&loader->graph->heap, 1, sizeof *scaled);
    *shared = isb_graph_add_constant(loader->graph);
    REQUIRE_MEMORY(loader->error, scaled && *shared);
    *scaled = *source;
    scaled->quantization = quantization;
    (*shared)->storage =
        source->dtype == ISOBIT_FLOAT16 ? ISB_STORED_AS_FLOAT16 : ISB_STORED_AS_QUANTIZED;
    (*shared)->quantized = scaled;
    (*shared)->size = isb_shape_count(&floats->shape) * sizeof(float);
  }
  floats->constant = *shared;
  return ISOBIT_OK;
}

isobit_status isb_loader_add_zeros(isb_loader *loader, isb_tensor *tensor) {
  const size_t element_size = isobit_dtype_size(tensor->dtype);
  ISB_TRY(isb_check_shape(&tensor->shape, element_size, loader->error));
  tensor->constant = isb_graph_add_constant(loader->graph);
  REQUIRE_MEMORY(loader->error, tensor->constant);
  tensor->constant->storage = ISB_NOT_STORED;
  tensor->constant->size = isb_shape_count(&tensor->shape) * element_size;
  return isb_constant_load(loader, tensor->constant);
}
