#include "core/compute/reduction.h"

#include <float.h>

#include "core/base/context.h"
#include "core/kernels/binary/kernels.h"
#include "core/kernels/reduce/kernels.h"

// The minimum number of terms per thread.
enum { TERM_GRAIN = 1 << 14 };

typedef struct axis_job axis_job;

// Computes `columns` outputs, starting at output `index`, whose first term is at `x`.
typedef void strip_function(const axis_job *job, const float *x, size_t index, size_t columns);

struct axis_job {
  strip_function *strip;
  isb_reduction reduction;
  isobit_backend backend;
  const float *x;
  size_t length, inner;
  void *y;
};

static void reduce_into(const axis_job *job, const float *x, float *y, size_t columns) {
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(job->backend);
  if (job->inner > 1) {
    kernels->reduce_columns(job->reduction, x, job->length, job->inner, y, columns);
  } else if (job->reduction == ISB_SUM) {
    *y = kernels->sum(x, job->length);
  } else if (job->reduction == ISB_SUM_OF_SQUARES) {
    *y = kernels->dot(x, x, job->length);
  } else {
    *y = kernels->extreme(job->reduction, x, job->length);
  }
}

static void reduce_strip(const axis_job *job, const float *x, size_t index, size_t columns) {
  reduce_into(job, x, (float *)job->y + index, columns);
}

static void mean_strip(const axis_job *job, const float *x, size_t index, size_t columns) {
  float *y = (float *)job->y + index;
  reduce_into(job, x, y, columns);
  isb_reduce_kernels_for(job->backend)->divide_floats(y, (float)job->length, y, columns);
}

static void arg_max_strip(const axis_job *job, const float *x, size_t index, size_t columns) {
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(job->backend);
  int32_t *y = (int32_t *)job->y + index;
  float maxima[ISB_MAX_COLUMNS];
  reduce_into(job, x, maxima, columns);
  if (job->inner > 1) {
    kernels->find_in_columns(x, job->length, job->inner, maxima, y, columns);
  } else {
    *y = (int32_t)kernels->find(x, job->length, *maxima);
  }
}

// Returns a power of two that brings a vector's sum of squares into the normal range, for any
// length below 2^31; or 1 if `square_sum` is there already, or is NaN.
static float get_prescale(float square_sum) {
  if (square_sum > FLT_MAX) return 0x1p-80F;
  return square_sum < FLT_MIN ? 0x1p100F : 1;
}

static void normalize_strip(const axis_job *job, const float *x, size_t index, size_t columns) {
  static const isb_float_binary divide = {ISB_DIV, -__builtin_inff(), __builtin_inff()};
  (void)index;
  float *y = (float *)job->y + (x - job->x), norms[ISB_MAX_COLUMNS];
  reduce_into(job, x, norms, columns);
  bool needs_prescale = false;
  for (size_t i = 0; i < columns; i++) needs_prescale |= get_prescale(norms[i]) != 1;
  if (needs_prescale) {
    for (size_t row = 0; row < job->length; row++) {
      for (size_t i = 0; i < columns; i++)
        y[row * job->inner + i] = x[row * job->inner + i] * get_prescale(norms[i]);
    }
    x = y;
    reduce_into(job, x, norms, columns);
  }
  for (size_t i = 0; i < columns; i++) norms[i] = norms[i] == 0 ? 1 : __builtin_sqrtf(norms[i]);
  if (job->inner == 1) {
    isb_reduce_kernels_for(job->backend)->divide_floats(x, *norms, y, job->length);
    return;
  }
  for (size_t row = 0; row < job->length; row++) {
    const isb_operand operands[] = {{x + row * job->inner, sizeof *x}, {norms, sizeof *norms}};
    isb_binary_kernels_for(job->backend)->floats(&divide, operands, y + row * job->inner, columns);
  }
}

// [begin, end) is a range of output elements.
static void run_strips(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const axis_job *job = argument;
  for (size_t index = begin, columns; index < end; index += columns) {
    const size_t column = job->inner > 1 ? index % job->inner : 0;
    columns = size_min(size_min(job->inner - column, end - index), ISB_MAX_COLUMNS);
    job->strip(job, job->x + (index - column) * job->length + column, index, columns);
  }
}

static size_t results_per_grain(size_t length) {
  return size_div_up(TERM_GRAIN, size_max(length, 1));
}

static void run_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                     size_t inner, void *y, strip_function *strip, isb_reduction reduction) {
  axis_job job = {strip, reduction, context->backend, x, length, inner, y};
  // A thread takes whole rows if they are narrow, and otherwise enough columns to fill its vectors.
  const size_t columns = size_min(size_max(inner, 1), ISB_MAX_COLUMNS / 2);
  isb_parallel_for(context, outer * inner, size_round_up(results_per_grain(length), columns),
                   run_strips, &job);
}

void isb_sum_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                  size_t inner, float *y) {
  run_axis(context, x, outer, length, inner, y, reduce_strip, ISB_SUM);
}

void isb_mean_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                   size_t inner, float *y) {
  run_axis(context, x, outer, length, inner, y, mean_strip, ISB_SUM);
}

void isb_min_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                  size_t inner, float *y) {
  run_axis(context, x, outer, length, inner, y, reduce_strip, ISB_REDUCE_MIN);
}

void isb_max_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                  size_t inner, float *y) {
  run_axis(context, x, outer, length, inner, y, reduce_strip, ISB_REDUCE_MAX);
}

void isb_arg_max_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                      size_t inner, int32_t *y) {
  run_axis(context, x, outer, length, inner, y, arg_max_strip, ISB_REDUCE_MAX);
}

void isb_normalize_axis(const isobit_context *context, const float *x, size_t outer, size_t length,
                        size_t inner, float *y) {
  run_axis(context, x, outer, length, inner, y, normalize_strip, ISB_SUM_OF_SQUARES);
}

typedef struct dot_job {
  const isb_reduce_kernels *kernels;
  isobit_dtype dtype;
  const void *table, *vector;
  size_t length;
  void *y;
} dot_job;

static void dot_range(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const dot_job *job = argument;
  const size_t length = job->length;
  for (size_t row = begin; row < end; row++) {
    if (job->dtype == ISOBIT_FLOAT32) {
      ((float *)job->y)[row] =
          job->kernels->dot((const float *)job->table + row * length, job->vector, length);
    } else {
      ((int64_t *)job->y)[row] =
          job->kernels->dot_i8((const int8_t *)job->table + row * length, job->vector, length);
    }
  }
}

void isb_dot_rows(const isobit_context *context, isobit_dtype dtype, const void *table, size_t rows,
                  size_t length, const void *vector, void *y) {
  dot_job job = {isb_reduce_kernels_for(context->backend), dtype, table, vector, length, y};
  isb_parallel_for(context, rows, results_per_grain(length), dot_range, &job);
}
