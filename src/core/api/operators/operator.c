#include "core/api/operators/operator.h"

#include <string.h>

#include "core/api/functions/functions.h"
#include "core/base/context.h"
#include "core/base/size.h"

isobit_status isb_check_channels(const char *name, size_t channels, isobit_error *error) {
  if (channels == 0) {
    return isb_fail(error, ISOBIT_ERROR_CHANNELS, "%s: channels is 0; it must be at least 1", name);
  }
  if (channels > PTRDIFF_MAX / sizeof(int64_t)) {
    return isb_fail(error, ISOBIT_ERROR_OVERFLOW, "%s: %zu channels do not fit the address space",
                    name, channels);
  }
  return ISOBIT_OK;
}

isobit_status isb_operator_create(const isb_bound_operation *operation, size_t channels,
                                  size_t part_count, isobit_operator **op, isobit_error *error) {
  ISB_TRY(isb_require(operation->name, "op", op, error));
  ISB_TRY(isb_check_channels(operation->name, channels, error));
  const size_t size =
      size_add(sizeof(isobit_operator), size_mul(part_count, sizeof(isb_operator_part)));
  isobit_operator *created =
      isb_allocate(&operation->context, size_add(size, 2 * operation->borrowed_size), error);
  if (!created) return ISOBIT_ERROR_MEMORY;
  created->channels = channels;
  created->part_count = part_count;
  created->parts[0] = (isb_operator_part){*operation, {.channels = channels}};
  for (size_t i = 0; i < 2; i++) {
    if (!operation->borrowed[i]) continue;
    char *copy = (char *)created + size + i * operation->borrowed_size;
    created->parts[0].operation.borrowed[i] =
        memcpy(copy, operation->borrowed[i], operation->borrowed_size);
  }
  *op = created;
  return ISOBIT_OK;
}

isobit_status isb_check_part(const char *name, bool is_concat, const isb_region *full,
                             const isb_region *slice, const isb_region *part, isobit_error *error) {
  ISB_TRY(isb_check_region(name, is_concat ? "an input" : "an output", part, error));
  if (isb_regions_equal(slice, part)) return ISOBIT_OK;
  return isb_check_no_overlap(name, "an input and an output", full, part, error);
}

isb_rows isb_part_rows(bool is_concat, size_t channels, const isb_region *slice,
                       const isb_region *part) {
  const isb_region *from = is_concat ? part : slice, *to = is_concat ? slice : part;
  return (isb_rows){from->rows, channels, from->data, from->stride, (void *)to->data, to->stride};
}

typedef struct bound_buffers {
  size_t batch;
  const isobit_input_rows *inputs;
  const isobit_output_rows *outputs;
} bound_buffers;

// Validates the dtype and stride of input or output `index`, and sets `*region` to its memory.
static isobit_status read_buffer(const isb_bound_operation *operation, const bound_buffers *buffers,
                                 bool is_output, size_t index, size_t channels, isb_region *region,
                                 isobit_error *error) {
  const char *side = is_output ? "output" : "input";
  const isobit_dtype expected_dtype = is_output ? operation->output_dtype : operation->input_dtype;
  const isobit_input_rows buffer =
      is_output ? (isobit_input_rows){buffers->outputs[index].dtype, buffers->outputs[index].data,
                                      buffers->outputs[index].stride}
                : buffers->inputs[index];
  const size_t size = isobit_dtype_size(expected_dtype);
  *region =
      (isb_region){buffer.data, buffers->batch, channels * size, size_mul(buffer.stride, size)};
  if (buffer.dtype != expected_dtype) {
    return isb_fail(error, ISOBIT_ERROR_TYPE,
                    "%s: %s %zu is %s, but the operator was created for %s", operation->name, side,
                    index, isb_describe_dtype(buffer.dtype), isobit_dtype_name(expected_dtype));
  }
  if (buffer.stride < channels) {
    return isb_fail(error, ISOBIT_ERROR_STRIDE,
                    "%s: the stride of %s %zu is %zu, which is below its %zu channels",
                    operation->name, side, index, buffer.stride, channels);
  }
  return ISOBIT_OK;
}

static isb_region get_part_output(const void *op, size_t index) {
  const isb_operator_part *part = &((const isobit_operator *)op)->parts[index];
  const isb_rows *rows = &part->rows;
  return (isb_region){rows->output, rows->batch,
                      rows->channels * isobit_dtype_size(part->operation.output_dtype),
                      rows->output_stride};
}

isobit_status isobit_operator_setup(isobit_operator *op, size_t batch,
                                    const isobit_input_rows *inputs,
                                    const isobit_output_rows *outputs, isobit_error *error) {
  ISB_TRY(isb_require("setup", "op", op, error));
  op->is_set_up = false;
  const isb_bound_operation *first = &op->parts[0].operation;
  const char *name = first->name;
  ISB_TRY(isb_require(name, "inputs", inputs, error));
  ISB_TRY(isb_require(name, "outputs", outputs, error));
  const bound_buffers buffers = {batch, inputs, outputs};
  isb_region full;
  ISB_TRY(read_buffer(first, &buffers, op->is_concat, 0, op->channels, &full, error));
  ISB_TRY(isb_check_region(name, op->is_concat ? "the output" : "the input", &full, error));

  isb_region slice = full;
  for (size_t i = 0; i < op->part_count; i++) {
    isb_operator_part *part = &op->parts[i];
    const size_t channels = part->rows.channels;
    isb_region buffer;
    ISB_TRY(read_buffer(&part->operation, &buffers, !op->is_concat, i, channels, &buffer, error));
    slice.size = channels * (full.size / op->channels);
    ISB_TRY(isb_check_part(name, op->is_concat, &full, &slice, &buffer, error));
    part->rows = isb_part_rows(op->is_concat, channels, &slice, &buffer);
    if (batch > 0) slice.data = (const char *)slice.data + slice.size;
  }
  if (!op->is_concat)
    ISB_TRY(isb_check_outputs_disjoint(name, get_part_output, op, op->part_count, error));
  op->is_set_up = true;
  return ISOBIT_OK;
}

static isobit_status check_domain(const isb_bound_operation *operation, const isb_rows *rows,
                                  isobit_error *error) {
  const bool dense = rows->input_stride == rows->channels * sizeof(float);
  const size_t rows_per_call = dense ? rows->batch : 1;
  for (size_t row = 0; row < rows->batch; row += rows_per_call) {
    const void *values = (const char *)rows->input + row * rows->input_stride;
    ISB_TRY(isb_check_domain(operation->context.backend, operation->function, values,
                             rows_per_call * rows->channels, row * rows->channels, error));
  }
  return ISOBIT_OK;
}

isobit_status isobit_operator_run(isobit_operator *op, isobit_error *error) {
  ISB_TRY(isb_require("run", "op", op, error));
  const isb_operator_part *first = &op->parts[0];
  if (!op->is_set_up) {
    return isb_fail(error, ISOBIT_ERROR_NOT_SET_UP,
                    "%s: the operator has no buffers; call isobit_operator_setup first",
                    first->operation.name);
  }
  if (first->operation.strict) ISB_TRY(check_domain(&first->operation, &first->rows, error));
  for (size_t i = 0; i < op->part_count; i++)
    isb_operation_run(&op->parts[i].operation, &op->parts[i].rows);
  return ISOBIT_OK;
}

void isobit_operator_destroy(isobit_operator *op) {
  if (!op) return;
  const isobit_context context = op->parts[0].operation.context;
  isb_release(&context, op);
}
