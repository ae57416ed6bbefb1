// Proves that no operator mixes the rows of a batch, without running the graph.
//
// Shapes are inferred in lockstep for one row and for a batch. A tensor's batch axis is the one
// that grows by the factor `row_count`. An operator that reduces, slices or pairs up rows shows in
// those shapes, and coupling.c knows the operators that mix rows without changing a shape.
#include <string.h>

#include "core/base/float_env.h"
#include "core/batch/batch.h"
#include "core/batch/coupling.h"

extern const isb_operator isb_op_add, isb_op_broadcast, isb_op_cast, isb_op_concatenate,
    isb_op_gather, isb_op_gather_elements, isb_op_measure_range, isb_op_mul, isb_op_permute,
    isb_op_range, isb_op_slice_axes, isb_op_sub, isb_op_tile, isb_op_zeros_like;

// A graph whose two plans need more memory than this is not analyzed.
enum { MAX_ANALYSIS_MEMORY = 1 << 28 };

typedef enum dependence {
  INVARIANT,   // Has no batch axis, and the same value for any batch.
  ROW_SCALAR,  // Has no batch axis, and is computed from a row's quantization range.
  UNIFORM,     // Has a batch axis, along which it is constant.
  PER_ROW,     // Each row depends on that row of the inputs alone.
  ROW_INDEX,   // Integers computed from Range(row_count), with which exporters index into each row.
  BATCH_SIZE,  // Has no batch axis, and is computed from `row_count`, as a shape is.
  MIXED
} dependence;

typedef struct tensor_facts {
  dependence dependence;
  // A batch axis may be merged with others, as [outer][row][inner]. `size` is outer * inner.
  size_t axis, size, inner;
  size_t index_stride;  // For ROW_INDEX: the difference between the values of consecutive rows.
} tensor_facts;

typedef struct analysis {
  isb_plan row_plan, batch_plan;
  size_t row_count;
  tensor_facts *facts;  // By tensor index.
} analysis;

static const tensor_facts mixed = {.dependence = MIXED};

static bool is_unbatched(dependence kind) { return kind <= ROW_SCALAR; }
static bool has_distinct_rows(dependence kind) { return kind == PER_ROW || kind == ROW_INDEX; }

static tensor_facts *get_facts(const analysis *self, const isb_value *value) {
  return &self->facts[value->tensor->index];
}

// Classifies by shapes alone: INVARIANT, UNIFORM with the rows outermost in their axis, or MIXED.
static tensor_facts compare_shapes(const analysis *self, const isb_tensor *tensor) {
  const isb_shape *row = &plan_value(&self->row_plan, tensor)->shape,
                  *batch = &plan_value(&self->batch_plan, tensor)->shape;
  tensor_facts facts = {.dependence = INVARIANT};
  if (row->rank != batch->rank) return mixed;
  for (size_t axis = 0; axis < row->rank; axis++) {
    const size_t size = row->dims[axis];
    if (batch->dims[axis] == size) continue;
    if (facts.dependence == UNIFORM || batch->dims[axis] != size_mul(size, self->row_count))
      return mixed;
    facts = (tensor_facts){UNIFORM, axis, .size = size, .inner = size};
  }
  return facts;
}

// A reshape keeps the number of consecutive elements that belong to one row.
static tensor_facts reshape_rows(const isb_step *step, tensor_facts input, tensor_facts output) {
  const isb_shape *from = &step->inputs[step->aliased]->shape, *to = &step->outputs[0]->shape;
  const size_t run_length = input.inner * isb_shape_product(from, input.axis + 1, from->rank),
               trailing_count = isb_shape_product(to, output.axis + 1, to->rank);
  output.inner = run_length / trailing_count;
  output.dependence = input.dependence;
  return run_length % trailing_count == 0 && output.size % output.inner == 0 ? output : mixed;
}

// Whether the step makes rows out of inputs that have none, and these rows are all equal.
static bool repeats_input(const isb_operator *op) {
  return op == &isb_op_broadcast || op == &isb_op_tile || op == &isb_op_zeros_like;
}

// Combines the facts of the inputs whose data the step reads.
static tensor_facts merge_inputs(const analysis *self, const isb_step *step, bool is_reshape) {
  const isb_node *node = step->node;
  const bool indexes_rows =
      isb_is_indexing(node->op) && get_facts(self, step->inputs[1])->dependence == ROW_INDEX;
  tensor_facts merged = {.dependence = INVARIANT};
  for (size_t i = 0; i < node->input_count; i++) {
    if (!isb_reads_input(node, i) || (is_reshape && i != step->aliased)) continue;
    tensor_facts input = *get_facts(self, step->inputs[i]);
    if (input.dependence == MIXED) return mixed;
    if (isb_input_at(node, i)->role == ISB_SHAPE_OPERAND) continue;
    if (input.dependence == BATCH_SIZE) return mixed;
    const bool is_coupled =
        !is_unbatched(input.dependence) && !is_reshape && isb_couples_axis(step, i, input.axis);
    // Row indices must index the batch axis, and nothing else may work along it.
    if (is_coupled != (indexes_rows && i == 0)) return mixed;
    if (is_coupled &&
        (input.inner != input.size || get_facts(self, step->inputs[1])->index_stride != input.size))
      return mixed;
    if (is_coupled && node->op == &isb_op_gather) continue;
    if (indexes_rows && i == 1) input.dependence = PER_ROW;
    if (has_distinct_rows(merged.dependence) && has_distinct_rows(input.dependence) &&
        (merged.size != input.size || merged.inner != input.inner))
      return mixed;
    if (input.dependence > merged.dependence) merged = input;
  }
  return merged;
}

// Returns the `index_stride` of a step's ROW_INDEX output, or 0 unless the output is
// row * index_stride + offset. A negative offset would wrap around to another row.
static size_t compute_index_stride(const analysis *self, const isb_step *step, bool is_reshape) {
  const isb_operator *op = step->node->op;
  const isb_value *output = step->outputs[0];
  if (!isb_is_type(output->dtype, ISB_INDICES)) return 0;
  for (size_t i = 0; output->is_known && i < output->count; i++) {
    if (isb_get_operand_int(output, i) < 0) return 0;
  }
  if (op == &isb_op_range) {
    const bool is_iota = get_facts(self, step->inputs[0])->dependence == INVARIANT &&
                         get_facts(self, step->inputs[2])->dependence == INVARIANT &&
                         isb_get_operand_int(step->inputs[2], 0) > 0;
    return is_iota ? size_mul(output->count, (size_t)isb_get_operand_int(step->inputs[2], 0)) : 0;
  }
  size_t index = SIZE_MAX;
  for (size_t i = 0; i < step->node->input_count; i++) {
    if (!isb_reads_input(step->node, i) ||
        get_facts(self, step->inputs[i])->dependence != ROW_INDEX)
      continue;
    if (index != SIZE_MAX) return 0;
    index = i;
  }
  const size_t stride = get_facts(self, step->inputs[index])->index_stride;
  if (op == &isb_op_mul) {
    const isb_value *factor = step->inputs[1 - index];
    const bool is_scaling =
        factor->is_known && factor->count == 1 && isb_get_operand_int(factor, 0) > 0;
    return is_scaling ? size_mul(stride, (size_t)isb_get_operand_int(factor, 0)) : 0;
  }
  const bool keeps_stride = is_reshape || repeats_input(op) || op == &isb_op_add ||
                            (op == &isb_op_sub && index == 0) || op == &isb_op_cast ||
                            op == &isb_op_concatenate || op == &isb_op_permute ||
                            op == &isb_op_slice_axes;
  return keeps_stride ? stride : 0;
}

static tensor_facts classify_output(const analysis *self, const isb_step *step, size_t index,
                                    bool is_reshape) {
  const isb_operator *op = step->node->op;
  const isb_value *row = step->outputs[index], *batch = plan_value(&self->batch_plan, row->tensor);
  tensor_facts output = compare_shapes(self, row->tensor);
  if (output.dependence == MIXED || row->count == 0) return output;
  if (output.dependence == INVARIANT && row->is_known && batch->is_known) {
    if (memcmp(row->data, batch->data, row->size) != 0) output.dependence = BATCH_SIZE;
    return output;
  }
  const tensor_facts inputs = merge_inputs(self, step, is_reshape);
  if (inputs.dependence == MIXED) return mixed;
  if (op == &isb_op_measure_range && inputs.dependence != INVARIANT)
    return (tensor_facts){.dependence = ROW_SCALAR};
  if (output.dependence == INVARIANT) return is_unbatched(inputs.dependence) ? inputs : mixed;
  // GatherElements reads row i of its table for row i of its indices, unless it indexes that axis.
  if (op == &isb_op_gather_elements && is_unbatched(get_facts(self, step->inputs[0])->dependence) &&
      !isb_couples_axis(step, 0, output.axis))
    return mixed;
  if (op == &isb_op_range) {
    output.dependence = ROW_INDEX;
  } else if (!has_distinct_rows(inputs.dependence)) {
    const bool keeps_rows =
        inputs.dependence == UNIFORM && (is_reshape || inputs.size == output.size);
    return keeps_rows || repeats_input(op) ? output : mixed;
  } else if (is_reshape) {
    output = reshape_rows(step, inputs, output);
  } else if (inputs.size == output.size) {
    output.dependence = inputs.dependence;
    output.inner = inputs.inner;
  } else {
    return mixed;
  }
  if (output.dependence != ROW_INDEX) return output;
  output.index_stride = compute_index_stride(self, step, is_reshape);
  return output.index_stride > 0 ? output : mixed;
}

static isb_row_independence analyze_subplan(analysis *self, isb_subplan *row, isb_subplan *batch);

// The facts of an If's output that holds either `a` or `b`.
static tensor_facts merge_branches(tensor_facts a, tensor_facts b) {
  const bool have_same_rows = a.axis == b.axis && (a.inner == a.size) == (b.inner == b.size);
  if (!have_same_rows || is_unbatched(a.dependence) != is_unbatched(b.dependence)) return mixed;
  return a.dependence > b.dependence ? a : b;
}

// Gives an If's outputs the results of a branch. An empty result is a placeholder, and yields to
// the other branch's.
static void take_branch_outputs(analysis *self, const isb_step *row, const isb_step *batch,
                                size_t branch) {
  for (size_t i = 0; i < row->node->output_count; i++) {
    const isb_value *results[] = {row->control->calls[branch]->outputs[i],
                                  batch->control->calls[branch]->outputs[i]};
    isb_value *outputs[] = {row->outputs[i], batch->outputs[i]};
    if (!results[0] || !results[0]->has_shape) continue;
    tensor_facts *facts = get_facts(self, outputs[0]);
    if (outputs[0]->has_shape && outputs[0]->count > 0) {
      if (results[0]->count > 0) *facts = merge_branches(*facts, *get_facts(self, results[0]));
      continue;
    }
    *facts = *get_facts(self, results[0]);
    for (size_t k = 0; k < 2; k++) {
      isb_value_set_shape(outputs[k], &results[k]->shape, NULL);
      outputs[k]->data = results[k]->data;
      outputs[k]->is_known = results[k]->is_known && row->inputs[0]->is_known;
    }
  }
}

// Analyzes the branch that the shapes select, or both if the run does.
static isb_row_independence analyze_branches(analysis *self, isb_subplan *row, isb_subplan *batch,
                                             size_t index) {
  const isb_step *row_step = &row->steps[index], *batch_step = &batch->steps[index];
  const isb_node *node = row_step->node;
  if (!node->op->selects_subgraph || get_facts(self, row_step->inputs[0])->dependence != INVARIANT)
    return ISB_ROWS_DEPENDENT;
  const bool is_selected = row_step->inputs[0]->is_known;
  if (is_selected && isb_infer_step(row, index) != ISOBIT_OK) return ISB_ROWS_UNKNOWN;
  for (size_t i = 0; i < node->subgraph_count; i++) {
    isb_subplan *branch = get_subplan(row_step, i);
    if (is_selected && row_step->selected_call != &branch->call) continue;
    const isb_row_independence result = analyze_subplan(self, branch, get_subplan(batch_step, i));
    if (result != ISB_ROWS_INDEPENDENT) return result;
    take_branch_outputs(self, row_step, batch_step, i);
  }
  return ISB_ROWS_INDEPENDENT;
}

// Returns ISB_ROWS_INDEPENDENT if every live tensor got its facts, which may be MIXED.
static isb_row_independence analyze_subplan(analysis *self, isb_subplan *row, isb_subplan *batch) {
  for (size_t i = 0; i < row->program->node_count; i++) {
    const isb_step *step = &row->steps[i];
    if (step->node->is_folded || row->program->liveness[i] == ISB_DEAD) continue;
    if (step->control) {
      const isb_row_independence result = analyze_branches(self, row, batch, i);
      if (result != ISB_ROWS_INDEPENDENT) return result;
      continue;
    }
    if (!isb_can_infer_early(row, i) || !isb_can_infer_early(batch, i)) return ISB_ROWS_DEPENDENT;
    if (isb_infer_step(row, i) != ISOBIT_OK || isb_infer_step(batch, i) != ISOBIT_OK)
      return ISB_ROWS_UNKNOWN;
    // For one row, a transpose or a slice along the batch axis aliases its input too.
    const bool is_reshape = step->is_alias && batch->steps[i].is_alias;
    for (size_t k = 0; k < step->node->output_count; k++)
      *get_facts(self, step->outputs[k]) = classify_output(self, step, k, is_reshape);
  }
  return ISB_ROWS_INDEPENDENT;
}

static isobit_status start_analysis(analysis *self, const isb_graph *graph, isb_budget *budget,
                                    const isb_shape *row_shapes, const size_t *input_batch_axes) {
  ISB_TRY(isb_plan_open(&self->row_plan, graph, ISB_UNFUSED, budget));
  ISB_TRY(isb_plan_open(&self->batch_plan, graph, ISB_UNFUSED, budget));
  isb_heap *heap = &self->batch_plan.heap;
  self->facts = isb_heap_allocate(heap, graph->tensor_count, sizeof *self->facts);
  isb_shape *batch_shapes = isb_heap_allocate(heap, graph->input_count, sizeof *batch_shapes);
  REQUIRE_MEMORY(budget->error, self->facts && batch_shapes);
  for (size_t i = 0; i < graph->input_count; i++) {
    const size_t axis = input_batch_axes[i];
    batch_shapes[i] = row_shapes[i];
    if (axis == ISB_NO_AXIS) continue;
    batch_shapes[i].dims[axis] = self->row_count;
    self->facts[graph->inputs[i].tensor->index] =
        (tensor_facts){PER_ROW, axis, .size = 1, .inner = 1};
  }
  ISB_TRY(isb_plan_restart(&self->row_plan, row_shapes));
  return isb_plan_restart(&self->batch_plan, batch_shapes);
}

// Makes the shape operands that all rows share known. A merged decoder is then analyzed only in the
// branch that `use_cache_branch` selects: the other may reject the shapes of the KV cache.
static isobit_status bind_shape_operands(analysis *self, const void *const *inputs) {
  const isb_graph *graph = self->row_plan.graph;
  isb_heap *heap = &self->row_plan.heap;
  for (size_t i = 0; inputs && i < graph->input_count; i++) {
    const isb_tensor *tensor = graph->inputs[i].tensor;
    isb_value *row = plan_value(&self->row_plan, tensor),
              *batch = plan_value(&self->batch_plan, tensor);
    if (!tensor->is_shape_operand || get_facts(self, row)->dependence != INVARIANT) continue;
    uint8_t *data = isb_heap_allocate(heap, 1, size_add(row->size, ISB_OVERREAD_BYTES));
    REQUIRE_MEMORY(heap->budget->error, data);
    const uint8_t *bytes = inputs[i];
    for (size_t k = 0; k < row->size; k++)
      data[k] = row->dtype == ISOBIT_BOOL ? bytes[k] != 0 : bytes[k];
    row->data = batch->data = data;
    row->is_known = batch->is_known = true;
  }
  return ISOBIT_OK;
}

// The rows of an output can be concatenated only if they are outermost in their axis.
static bool find_output_axes(const analysis *self, size_t *output_batch_axes) {
  const isb_graph *graph = self->row_plan.graph;
  for (size_t i = 0; i < graph->output_count; i++) {
    const tensor_facts *facts = &self->facts[graph->outputs[i].tensor->index];
    if (facts->dependence > PER_ROW || facts->dependence == ROW_SCALAR ||
        facts->inner != facts->size)
      return false;
    output_batch_axes[i] = facts->dependence == INVARIANT ? ISB_NO_AXIS : facts->axis;
  }
  return true;
}

isobit_status isb_analyze_rows(const isb_graph *graph, const isb_shape *row_shapes,
                               const void *const *inputs, const size_t *input_batch_axes,
                               size_t row_count, isb_row_independence *result,
                               size_t *output_batch_axes, isobit_error *error) {
  // The plans are temporary, and the result must not depend on the model's memory limit.
  isobit_error analysis_error = {0};
  isb_budget budget = {.context = &graph->context,
                       .error = &analysis_error,
                       .limit = MAX_ANALYSIS_MEMORY,
                       .ceiling = MAX_ANALYSIS_MEMORY};
  analysis self = {.row_count = row_count};
  *result = ISB_ROWS_UNKNOWN;
  const isb_float_env caller_env = isb_float_env_enter();
  if (start_analysis(&self, graph, &budget, row_shapes, input_batch_axes) == ISOBIT_OK &&
      bind_shape_operands(&self, inputs) == ISOBIT_OK)
    *result = analyze_subplan(&self, self.row_plan.main, self.batch_plan.main);
  isb_float_env_leave(caller_env);
  if (*result == ISB_ROWS_INDEPENDENT && !find_output_axes(&self, output_batch_axes))
    *result = ISB_ROWS_DEPENDENT;
  isb_plan_close(&self.row_plan);
  isb_plan_close(&self.batch_plan);
  if (analysis_error.status != ISOBIT_ERROR_MEMORY) return ISOBIT_OK;
  *error = analysis_error;
  return ISOBIT_ERROR_MEMORY;
}
