// Runs a batch one row at a time, and concatenates the rows' outputs.
#include <string.h>

#include "core/batch/batch.h"
#include "core/session/memory.h"

// A shape and its data for each graph input.
typedef struct input_list {
  isb_shape *shapes;
  const void **data;
  uint8_t **buffers;  // For the inputs that are slices of the caller's.
} input_list;

typedef struct batch_run {
  isb_session *session;
  const isb_graph *graph;
  const isb_batch_layout *layout;
  isb_heap *heap;
  const void *const *unsplit_inputs;
  input_list row, unpadded;
  isb_shape *unpadded_shapes;  // See isb_step.
  const size_t *output_batch_axes;
  size_t row_count, row_index;
  size_t
      finished_row_count;  // Including those of an earlier attempt, which are not reported again.
  bool has_failed_run;     // isb_session_run failed, after its own retries.
  const isb_observer *observer;
} batch_run;

// A row-major array as [outer_count][size of `axis`][inner_size bytes].
typedef struct axis_view {
  size_t outer_count, inner_size;
} axis_view;

static axis_view view_along(const isb_shape *shape, size_t axis, isobit_dtype dtype) {
  return (axis_view){isb_shape_product(shape, 0, axis),
                     isb_shape_product(shape, axis + 1, shape->rank) * isobit_dtype_size(dtype)};
}

static void copy_strided(uint8_t *to, size_t to_stride, const uint8_t *from, size_t from_stride,
                         size_t count, size_t size) {
  for (size_t i = 0; size > 0 && i < count; i++)
    memcpy(to + i * to_stride, from + i * from_stride, size);
}

// Sets input `index` of `slice` to the range [start, start + length) of `whole`'s along `axis`.
static void slice_input(const batch_run *run, const input_list *whole, size_t index, size_t axis,
                        size_t start, size_t length, input_list *slice) {
  const isb_shape *shape = &whole->shapes[index];
  slice->shapes[index] = *shape;
  slice->data[index] = whole->data[index];
  if (axis == ISB_NO_AXIS || shape->dims[axis] <= length) return;
  const axis_view view = view_along(shape, axis, run->graph->inputs[index].tensor->dtype);
  const size_t size = length * view.inner_size;
  if (view.outer_count > 0 && size > 0) {
    copy_strided(slice->buffers[index], size,
                 (const uint8_t *)whole->data[index] + start * view.inner_size,
                 shape->dims[axis] * view.inner_size, view.outer_count, size);
  }
  slice->shapes[index].dims[axis] = length;
  slice->data[index] = slice->buffers[index];
}

// Allocates a list that can hold any slice along `axes` of inputs of at most these shapes.
static isobit_status allocate_slices(const batch_run *run, const isb_shape *shapes,
                                     const size_t *axes, size_t length, input_list *list) {
  const size_t count = run->graph->input_count;
  list->shapes = isb_heap_allocate(run->heap, count, sizeof *list->shapes);
  list->data = isb_heap_allocate(run->heap, count, sizeof *list->data);
  list->buffers = isb_heap_allocate(run->heap, count, sizeof *list->buffers);
  REQUIRE_MEMORY(&run->session->error, list->shapes && list->data && list->buffers);
  for (size_t i = 0; i < count; i++) {
    list->shapes[i] = shapes[i];
    if (axes[i] == ISB_NO_AXIS) continue;
    list->shapes[i].dims[axes[i]] = size_min(length, shapes[i].dims[axes[i]]);
    list->buffers[i] = isb_heap_allocate(run->heap, isb_shape_count(&list->shapes[i]),
                                         isobit_dtype_size(run->graph->inputs[i].tensor->dtype));
    REQUIRE_MEMORY(&run->session->error, list->buffers[i]);
  }
  return ISOBIT_OK;
}

// Returns the length of a row without the trailing zeros of its mask, or 0 if it has no padding.
// A row of padding alone has no tokens to take a range from, so it counts as unpadded.
static size_t find_unpadded_length(const batch_run *run, const input_list *row) {
  const size_t index = run->layout->mask_index;
  if (index == SIZE_MAX) return 0;
  const isobit_dtype dtype = run->graph->inputs[index].tensor->dtype;
  const size_t element_size = isobit_dtype_size(dtype), length = row->shapes[index].dims[1];
  const uint8_t *mask = row->data[index];
  size_t size = isb_shape_count(&row->shapes[index]) * element_size;
  while (size > 0 && mask[size - 1] == 0) size--;
  const size_t unpadded_length = size_div_up(size, element_size);
  return unpadded_length < length ? unpadded_length : 0;
}

static void save_range_shapes(const isb_subplan *subplan, isb_shape *shapes) {
  for (size_t i = 0; i < subplan->inferred_count; i++) {
    const isb_step *step = &subplan->steps[i];
    if (!subplan->records[i].runs) continue;
    if (step->reads_unpadded_shapes) shapes[step->node->outputs[0]->index] = step->inputs[0]->shape;
    if (step->selected_call) save_range_shapes((const isb_subplan *)step->selected_call, shapes);
  }
}

static void ignore_value(void *user, const isb_node *node, const isb_value *value,
                         size_t iteration) {
  (void)user, (void)node, (void)value, (void)iteration;
}

// Sets `run->unpadded_shapes` for the current row. They need only shape inference, unless the run
// selects a branch. If the graph rejects the shorter row, ranges cover the padded one.
static isobit_status infer_unpadded_shapes(batch_run *run, size_t length) {
  isb_session *session = run->session;
  const isb_graph *graph = run->graph;
  if (!run->unpadded_shapes) {
    ISB_TRY(allocate_slices(run, run->row.shapes, run->layout->input_sequence_axes, SIZE_MAX,
                            &run->unpadded));
    run->unpadded_shapes = isb_heap_allocate(run->heap, graph->tensor_count, sizeof(isb_shape));
    REQUIRE_MEMORY(&session->error, run->unpadded_shapes);
  }
  memset(run->unpadded_shapes, 0, graph->tensor_count * sizeof(isb_shape));
  for (size_t i = 0; i < graph->input_count; i++)
    slice_input(run, &run->row, i, run->layout->input_sequence_axes[i], 0, length, &run->unpadded);
  const isb_observer observer = {.on_value = run->observer->on_value ? ignore_value : NULL};
  const isb_variant variant = observer.on_value ? ISB_UNFUSED : ISB_FUSED;
  const isb_plan *plan = &session->plans[variant];
  isobit_status status = isb_session_plan(session, variant, run->unpadded.shapes);
  if (status != ISOBIT_OK || !has_static_shapes(plan->main))
    status = isb_session_run(session, run->unpadded.shapes, run->unpadded.data, &observer, &plan);
  if (status == ISOBIT_OK) save_range_shapes(plan->main, run->unpadded_shapes);
  return status == ISOBIT_ERROR_SHAPE ? ISOBIT_OK : status;
}

static void forward_step(void *user, const isb_node *node, bool finished) {
  const batch_run *run = user;
  if (run->row_index >= run->finished_row_count)
    run->observer->on_step(run->observer->user, node, finished);
}

// A graph whose rows are split has no loops, so a node's iteration is its row.
static void forward_value(void *user, const isb_node *node, const isb_value *value,
                          size_t iteration) {
  const batch_run *run = user;
  if (run->row_index >= run->finished_row_count)
    run->observer->on_value(run->observer->user, node, value, iteration + run->row_index);
}

static isobit_status run_row(batch_run *run, const isb_plan **plan) {
  isb_session *session = run->session;
  const size_t length = run->layout ? find_unpadded_length(run, &run->row) : 0;
  if (length > 0) ISB_TRY(infer_unpadded_shapes(run, length));
  const isb_observer observer = {run->observer->on_step ? forward_step : NULL,
                                 run->observer->on_value ? forward_value : NULL, run};
  session->unpadded_shapes = length > 0 ? run->unpadded_shapes : NULL;
  const isobit_status status =
      isb_session_run(session, run->row.shapes, run->row.data, &observer, plan);
  session->unpadded_shapes = NULL;
  run->has_failed_run = status != ISOBIT_OK;
  run->finished_row_count = size_max(run->finished_row_count, run->row_index + 1);
  return status;
}

// Runs `run->row` as it is, and returns views of the arena.
static isobit_status run_unsplit(batch_run *run, isobit_value *outputs) {
  const isb_plan *plan;
  ISB_TRY(run_row(run, &plan));
  for (size_t i = 0; i < run->graph->output_count; i++) {
    const isb_value *output = plan_value(plan, run->graph->outputs[i].tensor);
    outputs[i] =
        (isobit_value){output->dtype, output->data, output->shape.rank, output->shape.dims};
  }
  return ISOBIT_OK;
}

// Copies the current row's result into the batch's output, which the first row allocates.
static isobit_status store_output(const batch_run *run, const isb_value *result, size_t axis,
                                  isobit_value *output) {
  isobit_error *error = &run->session->error;
  isb_shape shape = result->shape;
  const bool is_batched = axis < shape.rank;
  if (is_batched) shape.dims[axis] = size_mul(shape.dims[axis], run->row_count);
  if (run->row_index == 0) {
    ISB_TRY(isb_check_shape(&shape, isobit_dtype_size(result->dtype), error));
    size_t *dims = isb_heap_allocate(run->heap, 1, sizeof shape.dims);
    void *data =
        isb_heap_allocate(run->heap, isb_shape_count(&shape), isobit_dtype_size(result->dtype));
    REQUIRE_MEMORY(error, dims && data);
    *output = (isobit_value){result->dtype, data, shape.rank,
                             memcpy(dims, shape.dims, sizeof shape.dims)};
  }
  REQUIRE(error,
          shape.rank == output->rank &&
              memcmp(shape.dims, output->shape, shape.rank * sizeof *shape.dims) == 0,
          "row %zu gives output %s the shape %s, unlike row 0; disable batch invariance",
          run->row_index, result->tensor->name, isb_format_shape(&result->shape).text);
  if (result->size == 0) return ISOBIT_OK;
  const size_t outer_count = is_batched ? isb_shape_product(&shape, 0, axis) : 1,
               size = result->size / outer_count;
  copy_strided((uint8_t *)output->data + (is_batched ? run->row_index * size : 0),
               run->row_count * size, result->data, size, outer_count, size);
  return ISOBIT_OK;
}

static isobit_status run_rows(batch_run *run, const input_list *batch, isobit_value *outputs) {
  const isb_graph *graph = run->graph;
  for (; run->row_index < run->row_count; run->row_index++) {
    for (size_t i = 0; i < graph->input_count; i++)
      slice_input(run, batch, i, run->layout->input_batch_axes[i], run->row_index, 1, &run->row);
    const isb_plan *plan;
    ISB_TRY(run_row(run, &plan));
    for (size_t i = 0; i < graph->output_count; i++) {
      ISB_TRY(store_output(run, plan_value(plan, graph->outputs[i].tensor),
                           run->output_batch_axes[i], &outputs[i]));
    }
  }
  return ISOBIT_OK;
}

// An input with one row is broadcast to the others' batch size.
static isobit_status count_rows(batch_run *run, const isb_shape *shapes) {
  const isb_graph *graph = run->graph;
  const char *first_name = NULL;
  run->row_count = 1;
  for (size_t i = 0; i < graph->input_count; i++) {
    const size_t axis = run->layout->input_batch_axes[i];
    if (axis == ISB_NO_AXIS || shapes[i].dims[axis] == 1) continue;
    REQUIRE(&run->session->error, !first_name || shapes[i].dims[axis] == run->row_count,
            "input %s has a batch size of %zu on axis %zu, but input %s has %zu; make them equal, "
            "or disable batch invariance",
            graph->inputs[i].tensor->name, shapes[i].dims[axis], axis, first_name, run->row_count);
    if (!first_name) first_name = graph->inputs[i].tensor->name;
    run->row_count = shapes[i].dims[axis];
  }
  return ISOBIT_OK;
}

// Sets `run->output_batch_axes`, or leaves it NULL if the rows of this batch cannot be split. The
// analysis at load does not suffice: a slice or a branch may mix rows only at some sizes.
static isobit_status analyze_batch(batch_run *run) {
  isobit_error *error = &run->session->error;
  size_t *axes = isb_heap_allocate(run->heap, run->graph->output_count, sizeof *axes);
  REQUIRE_MEMORY(error, axes);
  isb_row_independence independence;
  ISB_TRY(isb_analyze_rows(run->graph, run->row.shapes, run->unsplit_inputs,
                           run->layout->input_batch_axes, run->row_count, &independence, axes,
                           error));
  if (independence == ISB_ROWS_INDEPENDENT) run->output_batch_axes = axes;
  if (independence == ISB_ROWS_UNKNOWN) run->output_batch_axes = run->layout->output_batch_axes;
  return ISOBIT_OK;
}

static isobit_status attempt_batch(batch_run *run, isobit_value *outputs) {
  const input_list batch = run->row;
  if (!run->layout) return run_unsplit(run, outputs);
  ISB_TRY(count_rows(run, batch.shapes));
  if (run->row_count > 1) {
    ISB_TRY(allocate_slices(run, batch.shapes, run->layout->input_batch_axes, 1, &run->row));
    ISB_TRY(analyze_batch(run));
    if (run->output_batch_axes) return run_rows(run, &batch, outputs);
    run->row = batch;
    run->layout = NULL;
  }
  return run_unsplit(run, outputs);
}

// If an allocation from `heap` fails, the batch is repeated without the memory of earlier runs.
static isobit_status run_with_retry(batch_run initial, isobit_value *outputs) {
  isb_session *session = initial.session;
  batch_run run = initial;
  session->budget.is_exhausted = false;
  const isobit_status status = attempt_batch(&run, outputs);
  if (status == ISOBIT_OK || !session->budget.is_exhausted || run.has_failed_run) return status;
  isb_heap_clear(run.heap);
  isb_session_free_working_memory(session, ISB_VARIANT_COUNT);
  isb_buffer_release(&session->budget, &session->staging);
  initial.finished_row_count = run.finished_row_count;
  return attempt_batch(&initial, outputs);
}

isobit_status isb_run_batch(isb_session *session, const isb_batch_layout *layout, isb_heap *heap,
                            const isb_shape *input_shapes, const void *const *inputs,
                            const isb_observer *observer, isobit_value *outputs) {
  // A row's inputs are copies, so its run would take the staging buffer for unused, and free it
  // when memory runs out. Detach it while it holds inputs of the batch.
  const isb_buffer staging = session->staging;
  bool has_staged_input = false;
  for (size_t i = 0; i < session->graph->input_count; i++)
    has_staged_input |= (uintptr_t)inputs[i] - (uintptr_t)staging.data < staging.size;
  if (has_staged_input) session->staging = (isb_buffer){0};
  const input_list batch = {.shapes = (isb_shape *)input_shapes, .data = (const void **)inputs};
  const isobit_status status =
      run_with_retry((batch_run){session, session->graph, layout, heap, inputs, .row = batch,
                                 .observer = observer},
                     outputs);
  if (has_staged_input) session->staging = staging;
  return status;
}
