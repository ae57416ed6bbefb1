#include "core/graph/step.h"

#include <string.h>

#include "core/base/context.h"
#include "core/base/fixed_point.h"
#include "core/base/text.h"
#include "core/graph/operator.h"

static void store_shape(isb_value *value, const isb_shape *shape) {
  value->shape = *shape;
  value->has_shape = true;
  value->count = isb_shape_count(shape);
  value->size = value->count * isobit_dtype_size(value->dtype);
}

isobit_status isb_value_set_shape(isb_value *value, const isb_shape *shape, isobit_error *error) {
  ISB_TRY(isb_check_shape(shape, isobit_dtype_size(value->dtype), error));
  store_shape(value, shape);
  return ISOBIT_OK;
}

isobit_status isb_step_set_shape(isb_step *step, const isb_shape *shape) {
  return isb_value_set_shape(step->outputs[0], shape, step->error);
}

void *isb_step_state(isb_step *step, size_t size) {
  return step->state = isb_heap_allocate(step->heap, 1, size);
}

size_t isb_step_claim_scratch(isb_step *step, size_t size) {
  const size_t offset = step->scratch_size;
  step->scratch_size = size_round_up(size_add(offset, size), ISB_ALIGNMENT);
  return offset;
}

isobit_status isb_step_map(isb_step *step, isb_step_task *task) {
  step->task = task;
  step->items = step->inputs[0]->count;
  step->grain = ISB_ELEMENT_GRAIN;
  step->in_place = true;
  return isb_step_set_shape(step, &step->inputs[0]->shape);
}

// Only an input outside the arena is actually copied.
static isobit_status copy_unless_shared(const isb_step *step) {
  const isb_value *input = step->inputs[step->aliased], *output = step->outputs[0];
  if (output->data != input->data) memcpy(output->data, input->data, output->size);
  return ISOBIT_OK;
}

void isb_step_alias(isb_step *step) {
  step->run = copy_unless_shared;
  step->is_alias = true;
}

int32_t isb_get_operand_int(const isb_value *operand, size_t index) {
  return (int32_t)clamp_integer(isb_load_integer(operand->data, operand->dtype, index), -INT32_MAX,
                                INT32_MAX);
}

isobit_status isb_read_shape(const isb_value *operand, isb_shape *shape, isobit_error *error) {
  *shape = (isb_shape){.rank = operand->count};
  ISB_TRY(isb_check_rank(shape->rank, error));
  for (size_t i = 0; i < shape->rank; i++) {
    const int32_t dim = isb_get_operand_int(operand, i);
    REQUIRE(error, dim >= 0, "dimension %zu of the shape is %d, but must not be negative", i, dim);
    shape->dims[i] = (size_t)dim;
  }
  return ISOBIT_OK;
}

isobit_status isb_resolve_axis(int32_t axis, size_t rank, size_t *result, isobit_error *error) {
  *result = axis < 0 ? rank + (size_t)axis : (size_t)axis;
  if (*result < rank) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_SHAPE, "axis %d is out of range for rank %zu", axis, rank);
}

isobit_status isb_step_axis(const isb_step *step, int32_t axis, size_t *result) {
  ISB_TRY(isb_resolve_axis(axis, step->inputs[0]->shape.rank, result, step->error));
  if (step->node->order) *result = (size_t)step->node->order->items[*result];
  return ISOBIT_OK;
}

isobit_status isb_read_one_axis(const isb_value *operand, size_t rank, size_t *result,
                                isobit_error *error) {
  *result = 0;
  REQUIRE(error, operand->count == 1, "the axis input must have 1 element, but has %zu",
          operand->count);
  return isb_resolve_axis(isb_get_operand_int(operand, 0), rank, result, error);
}

isb_value isb_make_value(const isb_tensor *tensor) {
  isb_value value = {
      .tensor = tensor, .dtype = tensor->dtype, .quantization = tensor->quantization};
  if (!tensor->constant) return value;
  store_shape(&value, &tensor->shape);
  if (!tensor->is_variable) value.data = tensor->constant->data;
  value.is_known = value.data && (tensor->is_shape_operand || value.size <= ISB_SMALL_CONSTANT);
  return value;
}

uint64_t isb_estimate_inference_work(const isb_step *step) {
  enum { NEGLIGIBLE_COUNT = 1024 };
  const isb_node *node = step->node;
  if (node->op->estimate_inference_work) return node->op->estimate_inference_work(step);
  uint64_t work = 0;
  for (size_t i = 0; i < node->input_count; i++) {
    const isb_value *input = step->inputs[i];
    if (input && input->count > NEGLIGIBLE_COUNT &&
        isb_input_at(node, i)->role == ISB_SHAPE_OPERAND)
      work += input->count;
  }
  return work;
}

isobit_status isb_step_shape(isb_step *step, isb_heap *heap) {
  const isb_node *node = step->node;
  *step = (isb_step){node,
                     node->parameters,
                     node->prepared,
                     step->inputs,
                     step->outputs,
                     step->context,
                     step->error,
                     heap,
                     .control = step->control,
                     .run = node->op->run};
  const isobit_status status = node->op->shape(step);
  step->heap = NULL;
  if (status != ISOBIT_OK || step->control) return status;
  uint64_t read = 0, written = 0;
  for (size_t i = 0; i < node->input_count; i++) {
    if (isb_reads_input(node, i) && isb_input_at(node, i)->role != ISB_SHAPE_OPERAND)
      read += step->inputs[i]->count;
  }
  for (size_t i = 0; i < node->output_count; i++) written += step->outputs[i]->count;
  if (written == 0 && node->output_count > 0) {
    step->task = NULL;
    step->run = NULL;
    step->work = step->scratch_size = 0;
  } else if (step->work == 0) {
    step->work = read > written ? read : written;
  }
  return ISOBIT_OK;
}

static void run_task(void *step, size_t worker, size_t begin, size_t end) {
  ((const isb_step *)step)->task(step, worker, begin, end);
}

isobit_status isb_step_run(const isb_step *step) {
  if (step->task) isb_parallel_for(step->context, step->items, step->grain, run_task, (void *)step);
  return step->run ? step->run(step) : ISOBIT_OK;
}

isobit_status isb_step_evaluate(isb_step *step, isb_heap *heap) {
  for (size_t i = 0; i < step->node->output_count; i++) {
    isb_value *output = step->outputs[i];
    if (!output->data) output->data = isb_heap_allocate(heap, 1, output->size + ISB_OVERREAD_BYTES);
    REQUIRE_MEMORY(step->error, output->data);
    output->is_known = true;
  }
  const isb_heap mark = *heap;
  if (step->scratch_size > 0) {
    step->scratch = isb_heap_allocate_aligned(heap, step->scratch_size);
    REQUIRE_MEMORY(step->error, step->scratch);
  }
  const isobit_status status = isb_step_run(step);
  isb_heap_rewind(heap, &mark);
  return status;
}

// Undoes any reordering of an input's axes by the reader.
static isb_shape get_file_layout_shape(const isb_value *input) {
  const isb_list *order = input->tensor->file_order;
  if (!order) return input->shape;
  isb_shape shape = {0};
  for (size_t i = 0; i < order->count; i++)
    isb_shape_append(&shape, input->shape.dims[order->items[i]]);
  return shape;
}

void isb_step_explain(const isb_step *step) {
  enum { MAX_LISTED = 6 };
  const isb_node *node = step->node;
  isb_text text = {step->error->message, sizeof step->error->message, strlen(step->error->message)};
  const char *separator = "; it is given ";
  for (size_t i = 0; i < size_min(node->input_count, MAX_LISTED); i++) {
    const isb_value *input = step->inputs[i];
    if (!input || !input->has_shape) continue;
    isb_text_append(&text, "%s%s", separator, input->tensor->type_name);
    const isb_shape shape = get_file_layout_shape(input);
    isb_shape_print(&text, &shape);
    separator = ", ";
  }
}
