#include "core/compute/copy.h"

#include <string.h>

#include "core/base/context.h"
#include "core/kernels/move/kernels.h"

enum { FROM, TO };

void isb_copy_start(isb_copy *copy, size_t element_size) {
  copy->walk.rank = 1;
  copy->walk.axes[0] = (struct isb_walk_axis){element_size, {1, 1}};
  copy->from = copy->to = 0;
}

void isb_copy_add(isb_copy *copy, size_t count, size_t from_stride, size_t to_stride) {
  isb_walk_add(&copy->walk, (struct isb_walk_axis){count, {from_stride, to_stride}});
}

static bool has_negative_stride(const struct isb_walk_axis *axis) {
  return axis->strides[FROM] > PTRDIFF_MAX;
}

// The kernel iterates over axes[1], so if that axis is short or reversed, swap in a longer one.
void isb_copy_finish(isb_copy *copy) {
  enum { SHORT_LOOP = 16 };
  isb_walk *walk = &copy->walk;
  isb_walk_finish(walk);
  for (size_t i = 2; i < walk->rank; i++) {
    const struct isb_walk_axis rows = walk->axes[1], other = walk->axes[i];
    if (has_negative_stride(&other)) continue;
    if (has_negative_stride(&rows) || (rows.count < SHORT_LOOP && other.count > rows.count)) {
      walk->axes[1] = other;
      walk->axes[i] = rows;
    }
  }
}

void isb_copy_view(isb_copy *copy, size_t element_size, const isb_shape *shape,
                   const size_t *strides) {
  isb_copy_start(copy, element_size);
  size_t dense_stride = element_size;
  for (size_t i = shape->rank; i-- > 0;) {
    isb_copy_add(copy, shape->dims[i], strides[i], dense_stride);
    dense_stride *= shape->dims[i];
  }
  isb_copy_finish(copy);
}

typedef struct copy_job {
  const isb_move_kernels *kernels;
  const isb_copy *copy;
  const char *from;
  char *to;
} copy_job;

static void copy_range(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const copy_job *job = argument;
  const isb_walk *walk = &job->copy->walk;
  const struct isb_walk_axis *rows = &walk->axes[1];
  for (size_t row = begin, count; row < end; row += count) {
    size_t offsets[ISB_MAX_OPERANDS];
    isb_walk_locate(walk, row, offsets);
    count = has_negative_stride(rows) ? 1 : size_min(end - row, rows->count - row % rows->count);
    job->kernels->copy_rows(job->from + (job->copy->from + offsets[FROM]), rows->strides[FROM],
                            job->to + (job->copy->to + offsets[TO]), rows->strides[TO], count,
                            walk->axes[0].count);
  }
}

void isb_copy_run(const isobit_context *context, const isb_copy *copy, const void *from, void *to) {
  enum { MIN_BYTES_PER_THREAD = 1 << 17, ROW_OVERHEAD_BYTES = 16 };
  const size_t size = copy->walk.axes[0].count;
  if (size == 0) return;
  copy_job job = {isb_move_kernels_for(context->backend), copy, from, to};
  isb_parallel_for(context, isb_walk_rows(&copy->walk),
                   MIN_BYTES_PER_THREAD / (size + ROW_OVERHEAD_BYTES), copy_range, &job);
}
