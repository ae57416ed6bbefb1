// Finds the batch and sequence axes of a graph's inputs from their names.
#include <string.h>

#include "core/batch/batch.h"

extern const isb_operator isb_op_measure_range;

enum { PROBE_ROW_COUNT = 3 };

static bool has_dynamic_quantization(const isb_subgraph *subgraph) {
  const isb_program *program = &subgraph->programs[ISB_FUSED];
  for (size_t i = 0; i < program->node_count; i++) {
    const isb_node *node = program->nodes[i];
    if (node->op == &isb_op_measure_range && !node->is_folded && program->liveness[i] == ISB_LIVE)
      return true;
    for (size_t k = 0; k < node->subgraph_count; k++) {
      if (has_dynamic_quantization(node->subgraphs[k])) return true;
    }
  }
  return false;
}

// Returns NULL for a fixed dimension, and "" for a dynamic one without a name.
static const char *get_dim_name(const isb_tensor *tensor, size_t axis) {
  return tensor->dynamic_dim_names && axis < tensor->shape.rank ? tensor->dynamic_dim_names[axis]
                                                                : NULL;
}

static bool are_same_name(const char *a, const char *b) { return a && b && strcmp(a, b) == 0; }

static bool is_batch_name(const char *name) {
  return are_same_name(name, "batch_size") || are_same_name(name, "batch");
}

static size_t find_input(const isb_graph *graph, const char *name) {
  for (size_t i = 0; i < graph->input_count; i++) {
    if (are_same_name(graph->inputs[i].tensor->name, name)) return i;
  }
  return SIZE_MAX;
}

// Returns the input whose axis 0 defines the batch, or NULL.
static const isb_tensor *find_batched_input(const isb_graph *graph, isobit_batch_invariance mode) {
  const size_t ids_index = find_input(graph, "input_ids");
  // The one axis of unbatched token ids is time.
  if (ids_index != SIZE_MAX && graph->inputs[ids_index].tensor->shape.rank > 1)
    return graph->inputs[ids_index].tensor;
  const isb_tensor *declared = NULL;
  for (size_t i = 0; i < graph->input_count; i++) {
    const isb_tensor *input = graph->inputs[i].tensor;
    if (is_batch_name(get_dim_name(input, 0))) return input;
    if (input->shape.rank > 0 &&
        (!declared || (!get_dim_name(declared, 0) && get_dim_name(input, 0))))
      declared = input;
  }
  return mode == ISOBIT_BATCH_INVARIANCE_ON ? declared : NULL;
}

// Whether a dimension is named as the batch. Two-tower models have names such as text_batch_size.
static bool names_batch(const char *name, const char *batch_name) {
  return name && *name && (are_same_name(name, batch_name) || strstr(name, "batch"));
}

static size_t find_batch_axis(const isb_tensor *input, const isb_tensor *batched_input) {
  const char *batch_name = get_dim_name(batched_input, 0), *first_name = get_dim_name(input, 0);
  if (!batch_name) {
    const bool has_same_size = input->shape.rank > 0 && !first_name &&
                               input->shape.dims[0] == batched_input->shape.dims[0];
    return has_same_size ? 0 : ISB_NO_AXIS;
  }
  for (size_t axis = 0; axis < input->shape.rank; axis++) {
    if (names_batch(get_dim_name(input, axis), batch_name)) return axis;
  }
  // Some exporters generate a different name for every dynamic dimension.
  return first_name && (!*first_name || !is_batch_name(batch_name)) ? 0 : ISB_NO_AXIS;
}

// Whether both are [batch, sequence], with the same dynamic sequence dimension.
static bool have_same_token_shape(const isb_tensor *a, const isb_tensor *b) {
  return a->shape.rank == 2 && b->shape.rank == 2 &&
         are_same_name(get_dim_name(a, 1), get_dim_name(b, 1));
}

static size_t find_sequence_axis(const isb_tensor *input, const isb_tensor *ids) {
  const char *name = get_dim_name(ids, 1);
  if (!*name) return have_same_token_shape(input, ids) ? 1 : ISB_NO_AXIS;
  for (size_t axis = 0; axis < input->shape.rank; axis++) {
    if (are_same_name(get_dim_name(input, axis), name)) return axis;
  }
  return ISB_NO_AXIS;
}

static void find_input_axes(const isb_graph *graph, const isb_tensor *batched_input,
                            isb_batch_layout *layout) {
  const size_t mask_index = find_input(graph, "attention_mask");
  const bool has_padding = mask_index != SIZE_MAX &&
                           are_same_name(batched_input->name, "input_ids") &&
                           have_same_token_shape(graph->inputs[mask_index].tensor, batched_input) &&
                           find_batch_axis(graph->inputs[mask_index].tensor, batched_input) == 0;
  layout->mask_index = has_padding ? mask_index : SIZE_MAX;
  for (size_t i = 0; i < graph->input_count; i++) {
    const isb_tensor *input = graph->inputs[i].tensor;
    layout->input_batch_axes[i] = find_batch_axis(input, batched_input);
    layout->input_sequence_axes[i] =
        has_padding ? find_sequence_axis(input, batched_input) : ISB_NO_AXIS;
  }
}

// Sets the shapes of one row, with `size` for the other dynamic dimensions. A decoder's caches are
// empty, so that its mask has the length of its token ids.
static void make_probe_shapes(const isb_graph *graph, const isb_batch_layout *layout, size_t size,
                              isb_shape *shapes) {
  for (size_t i = 0; i < graph->input_count; i++) {
    const isb_tensor *input = graph->inputs[i].tensor;
    const bool is_cache = strncmp(input->name, "past", strlen("past")) == 0;
    shapes[i] = input->shape;
    for (size_t axis = 0; axis < input->shape.rank; axis++) {
      if (get_dim_name(input, axis)) shapes[i].dims[axis] = is_cache ? 0 : size;
    }
    if (layout->input_batch_axes[i] != ISB_NO_AXIS) shapes[i].dims[layout->input_batch_axes[i]] = 1;
  }
}

// Whether the file declares an output with two batch dimensions, such as a similarity matrix.
static bool declares_pairwise_output(const isb_graph *graph, const char *batch_name) {
  for (size_t i = 0; i < graph->output_count; i++) {
    const isb_tensor *output = graph->outputs[i].tensor;
    size_t batch_axis_count = 0;
    for (size_t axis = 0; axis < output->shape.rank; axis++)
      batch_axis_count += names_batch(get_dim_name(output, axis), batch_name);
    if (batch_axis_count > 1) return true;
  }
  return false;
}

// Analyzes the graph with the first probe size that it accepts. 64 precedes 4, since slices and
// pooling may turn a small input into empty tensors, whose rows cannot be told apart.
static isobit_status probe_rows(const isb_graph *graph, const isb_tensor *batched_input,
                                const isb_batch_layout *layout, isb_shape *shapes,
                                isb_row_independence *result) {
  static const size_t probe_sizes[] = {64, 4, 1024};
  const char *batch_name = get_dim_name(batched_input, 0);
  const size_t row_count = batch_name ? PROBE_ROW_COUNT : batched_input->shape.dims[0];
  *result = ISB_ROWS_UNKNOWN;
  if (row_count <= 1) return ISOBIT_OK;
  for (size_t i = 0; i < ISB_COUNT_OF(probe_sizes); i++) {
    make_probe_shapes(graph, layout, probe_sizes[i], shapes);
    ISB_TRY(isb_analyze_rows(graph, shapes, NULL, layout->input_batch_axes, row_count, result,
                             layout->output_batch_axes, graph->budget.error));
    if (*result != ISB_ROWS_UNKNOWN) return ISOBIT_OK;
  }
  // A graph with a fixed batch size usually has that size in its constants, and cannot run one row.
  if (!batch_name || declares_pairwise_output(graph, batch_name)) *result = ISB_ROWS_DEPENDENT;
  return ISOBIT_OK;
}

isobit_status isb_find_batch_layout(isb_graph *graph, isobit_batch_invariance mode,
                                    const isb_batch_layout **result) {
  *result = NULL;
  if (mode == ISOBIT_BATCH_INVARIANCE_OFF || !has_dynamic_quantization(&graph->main))
    return ISOBIT_OK;
  const isb_tensor *batched_input = find_batched_input(graph, mode);
  if (!batched_input) return ISOBIT_OK;
  isb_heap *heap = &graph->heap;
  isb_batch_layout *layout = isb_heap_allocate(heap, 1, sizeof *layout);
  size_t *axes =
      isb_heap_allocate(heap, 2 * graph->input_count + graph->output_count, sizeof *axes);
  isb_shape *shapes = isb_heap_allocate(heap, graph->input_count, sizeof *shapes);
  REQUIRE_MEMORY(graph->budget.error, layout && axes && shapes);
  *layout = (isb_batch_layout){.input_batch_axes = axes,
                               .input_sequence_axes = axes + graph->input_count,
                               .output_batch_axes = axes + 2 * graph->input_count};
  find_input_axes(graph, batched_input, layout);
  isb_row_independence independence;
  ISB_TRY(probe_rows(graph, batched_input, layout, shapes, &independence));
  if (independence == ISB_ROWS_UNKNOWN) layout->output_batch_axes = NULL;
  if (independence != ISB_ROWS_DEPENDENT) *result = layout;
  return ISOBIT_OK;
}
