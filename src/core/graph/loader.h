// The state that exists only during loading: the file, temporary memory and the passes' node list.
//
// Nothing large is allocated or packed until the whole model is known to fit the memory limit.
// Until then an operator only declares what it will need, with isb_loader_defer.
#ifndef ISB_CORE_GRAPH_LOADER_H_
#define ISB_CORE_GRAPH_LOADER_H_

#include "core/base/file.h"
#include "core/graph/graph.h"

typedef struct isb_loader isb_loader;

// Initializes memory that isb_loader_defer reserved.
typedef isobit_status isb_filler(isb_loader *loader, void *argument);

struct isb_loader {
  isb_graph *graph;
  isobit_error *error;
  isb_file file;
  isb_heap *heap;                // For what `prepare` makes. Usually the graph's.
  bool is_load_time_evaluation;  // The node runs only once, so its weights are not worth packing.
  bool is_finishing;             // The model's memory requirement is final.
  isb_node *first_node, *last_node;  // See passes/rewrite.h.

  isb_budget temporary_budget;
  isb_heap temporary;
  struct isb_deferred *first_deferred, **next_deferred;
  size_t deferred_size;
};

// The loader must not move afterwards.
void isb_loader_open(isb_loader *loader, isb_graph *graph, const isobit_source *source);
void isb_loader_close(isb_loader *loader);

// Reserves `size` bytes. Once they exist, `*memory` is pointed at them and `fill` is called, in
// the order of these calls.
isobit_status isb_loader_defer(isb_loader *loader, size_t size, uint8_t **memory, isb_filler *fill,
                               void *argument);

// The bytes that isb_loader_finish will add to the graph.
size_t isb_loader_pending(const isb_loader *loader);
// Does what was deferred, reads the constants that are kept, and frees the others.
isobit_status isb_loader_finish(isb_loader *loader);

// Copies bytes [offset, offset + size) of a constant, a whole number of elements.
void isb_constant_read(isb_loader *loader, const isb_constant *constant, size_t offset,
                       void *buffer, size_t size);
// Gives a constant its `data`: the file's values, or zeros if it is not stored.
isobit_status isb_constant_load(isb_loader *loader, isb_constant *constant);
// Frees that again, if nothing keeps it and the file still has it.
void isb_constant_unload(isb_loader *loader, isb_constant *constant);

// Gives a tensor a constant of zeros, in memory.
isobit_status isb_loader_add_zeros(isb_loader *loader, isb_tensor *tensor);
// Makes `floats` the float32 form of a float16 or 8-bit constant, which is converted when it is
// read. All such tensors share one constant, and thus its packings.
isobit_status isb_loader_add_converted(isb_loader *loader, const isb_tensor *source,
                                       isobit_quantization quantization, isb_tensor *floats);
// The bits of the float32 that equals a float16.
uint32_t isb_widen_float16(uint16_t half);

// Constants up to this size live in the graph's heap, and a kept one is read at once.
enum { ISB_SMALL_CONSTANT = 1024 };

#endif  // ISB_CORE_GRAPH_LOADER_H_
