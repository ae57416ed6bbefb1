// Batch invariance for dynamically quantized models. docs/onnx.md has the definition.
//
// If no operator mixes rows, a batch is run one row at a time. Each DynamicQuantizeLinear then
// takes its range over the leading box that its input would have without the row's padding.
#ifndef ISB_CORE_BATCH_BATCH_H_
#define ISB_CORE_BATCH_BATCH_H_

#include "core/session/session.h"
#include "isobit/session.h"

#define ISB_NO_AXIS SIZE_MAX

// Each array has an axis, or ISB_NO_AXIS, for each graph input or output.
typedef struct isb_batch_layout {
  size_t *input_batch_axes, *input_sequence_axes;
  // From the analysis at load, or NULL if the graph rejected all its probe shapes. Each batch is
  // analyzed with its own shapes, and uses these only if that gives ISB_ROWS_UNKNOWN, as it does
  // for a batch that is past a limit unless it is split.
  size_t *output_batch_axes;
  size_t mask_index;  // Of the input `attention_mask`, or SIZE_MAX if rows have no padding.
} isb_batch_layout;

// layout.c

// Sets `*result` to NULL where the standard's definition applies: `mode` is OFF, the graph has no
// dynamic quantization, its batch axis is unknown, or its rows may depend on each other.
isobit_status isb_find_batch_layout(isb_graph *graph, isobit_batch_invariance mode,
                                    const isb_batch_layout **result);

// independence.c

typedef enum isb_row_independence {
  ISB_ROWS_INDEPENDENT,
  ISB_ROWS_DEPENDENT,  // Or not provably independent, as with data-dependent shapes.
  ISB_ROWS_UNKNOWN     // The graph rejects the input shapes.
} isb_row_independence;

// Decides whether a batch of `row_count` (above 1) rows gives the concatenated outputs of its rows,
// apart from the ranges of dynamic quantization. If so, sets `output_batch_axes`. The result holds
// for these shapes and this `row_count`. Without `inputs`, it covers both branches of an If that
// an input selects. Fails only if the allocator does.
isobit_status isb_analyze_rows(const isb_graph *graph, const isb_shape *row_shapes,
                               const void *const *inputs, const size_t *input_batch_axes,
                               size_t row_count, isb_row_independence *result,
                               size_t *output_batch_axes, isobit_error *error);

// run.c

// As isb_session_run, with batch invariance unless `layout` is NULL. Sets one of `outputs` for each
// graph output. A batch that is split or padded allocates from `heap`, which then owns the outputs.
isobit_status isb_run_batch(isb_session *session, const isb_batch_layout *layout, isb_heap *heap,
                            const isb_shape *input_shapes, const void *const *inputs,
                            const isb_observer *observer, isobit_value *outputs);

#endif  // ISB_CORE_BATCH_BATCH_H_
