#include "core/compute/broadcast.h"

#include <string.h>

#include "core/base/context.h"
#include "core/kernels/move/kernels.h"

void isb_broadcast_plan(isb_broadcast *broadcast, const isb_shape *const *operands,
                        const isb_shape *output) {
  size_t strides[ISB_MAX_OPERANDS];
  memcpy(strides, broadcast->sizes, sizeof strides);
  broadcast->walk.rank = 0;
  for (size_t from_end = 1; from_end <= output->rank; from_end++) {
    struct isb_walk_axis axis = {.count = isb_dim_from_end(output, from_end)};
    for (size_t i = 0; i < broadcast->operand_count; i++) {
      const size_t dim = isb_dim_from_end(operands[i], from_end);
      axis.strides[i] = dim == 1 ? 0 : strides[i];
      strides[i] *= dim;
    }
    isb_walk_add(&broadcast->walk, axis);
  }
  isb_walk_finish(&broadcast->walk);
}

typedef struct broadcast_job {
  const isb_move_kernels *kernels;
  const isb_broadcast *broadcast;
  const void *parameters;
  const void *const *operands;
  char *output;
  size_t chunk;  // In elements.
} broadcast_job;

// A broadcast operand expanded into contiguous elements. `from` and `rows` are the cache key.
typedef struct expanded_operand {
  _Alignas(ISB_ALIGNMENT) char bytes[ISB_BROADCAST_CHUNK];
  const char *from;
  size_t rows;
} expanded_operand;

// Returns `rows` rows of an operand, starting at `from`, as one contiguous row.
static isb_operand join_rows(const broadcast_job *job, size_t operand, const char *from,
                             size_t rows, expanded_operand *buffer) {
  const struct isb_walk_axis *axes = job->broadcast->walk.axes;
  const size_t size = job->broadcast->sizes[operand], columns = axes[0].count;
  const size_t stride = axes[0].strides[operand], row_stride = axes[1].strides[operand];
  const bool is_one_row = rows == 1 || row_stride == columns * stride;
  if (is_one_row && stride) return (isb_operand){from, stride};
  const bool is_cached = buffer->from == from && buffer->rows >= rows;
  if (!is_cached && is_one_row) {
    job->kernels->repeat_elements(from, size, 1, ISB_WIDEST_VECTOR / size, buffer->bytes);
  } else if (!is_cached && stride == 0) {
    job->kernels->repeat_elements(from, size, rows, columns, buffer->bytes);
  } else if (!is_cached) {
    job->kernels->copy_rows(from, row_stride, buffer->bytes, columns * size, rows, columns * size);
  }
  if (!is_cached) buffer->rows = rows;
  buffer->from = row_stride == 0 ? from : NULL;  // Only then can later calls reuse it.
  return (isb_operand){buffer->bytes, is_one_row ? 0 : size};
}

// Short rows would waste most of each vector, so several are computed as one.
static void run_range(void *argument, size_t worker, size_t begin, size_t end) {
  enum { MAX_SHORT_ROW = 255 };
  (void)worker;
  const broadcast_job *job = argument;
  const isb_broadcast *broadcast = job->broadcast;
  const struct isb_walk_axis *axes = broadcast->walk.axes;
  const size_t columns = axes[0].count;
  expanded_operand buffers[ISB_MAX_OPERANDS];
  for (size_t i = 0; i < ISB_MAX_OPERANDS; i++) buffers[i].from = NULL;
  for (size_t index = begin, count; index < end; index += count) {
    const size_t row = index / columns, column = index % columns,
                 capacity = size_min(end - index, job->chunk);
    size_t rows = 1;
    if (column == 0 && columns <= size_min(MAX_SHORT_ROW, capacity)) {
      rows = size_min(capacity / columns, axes[1].count - row % axes[1].count);
      // With a multiple of 4 rows, most channel counts fill whole vector blocks.
      if (rows > 4) rows -= rows % 4;
    }
    count = size_min(rows * columns - column, capacity);
    size_t offsets[ISB_MAX_OPERANDS];
    isb_walk_locate(&broadcast->walk, row, offsets);
    isb_operand operands[ISB_MAX_OPERANDS];
    for (size_t i = 0; i < broadcast->operand_count; i++) {
      const char *from = (const char *)job->operands[i] + offsets[i] + column * axes[0].strides[i];
      operands[i] = join_rows(job, i, from, rows, &buffers[i]);
    }
    broadcast->loop(job->parameters, operands, job->output + index * broadcast->output_size, count);
  }
}

void isb_broadcast_run(const isobit_context *context, const isb_broadcast *broadcast,
                       const void *parameters, const void *const *operands, void *output) {
  size_t max_element_size = broadcast->output_size;
  for (size_t i = 0; i < broadcast->operand_count; i++)
    max_element_size = size_max(max_element_size, broadcast->sizes[i]);
  broadcast_job job = {
      isb_move_kernels_for(context->backend), broadcast, parameters, operands, output,
      ISB_BROADCAST_CHUNK / max_element_size};
  const size_t count = broadcast->walk.axes[0].count * isb_walk_rows(&broadcast->walk);
  isb_parallel_for(context, count, broadcast->grain, run_range, &job);
}
