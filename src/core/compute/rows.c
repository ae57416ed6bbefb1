#include "core/compute/rows.h"

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/kernels/move/kernels.h"

// Rows of up to NARROW elements are gathered into tiles, so that vectors are full.
enum { NARROW = 128, TILE = 1024 };

typedef struct rows_job {
  const isb_move_kernels *kernels;
  const isb_row_map *map;
  isb_rows rows;
} rows_job;

// Runs `count` rows of `length` elements, which fit a tile.
static void run_gathered(const rows_job *job, size_t index, const char *input, char *output,
                         size_t count, size_t length) {
  const isb_row_map *map = job->map;
  const size_t input_row = length * map->input_size, output_row = length * map->output_size;
  float gathered[TILE], results[TILE];
  job->kernels->copy_rows(input, job->rows.input_stride, gathered, input_row, count, input_row);
  map->apply(map->parameters, index, gathered, results, count * length);
  job->kernels->copy_rows(results, output_row, output, job->rows.output_stride, count, output_row);
}

static void run_range(void *argument, size_t worker, size_t index, size_t end) {
  (void)worker;
  const rows_job *job = argument;
  const isb_row_map *map = job->map;
  const isb_rows *rows = &job->rows;
  while (index < end) {
    const size_t row = index / rows->channels, column = index % rows->channels;
    const char *input =
        (const char *)rows->input + row * rows->input_stride + column * map->input_size;
    char *output = (char *)rows->output + row * rows->output_stride + column * map->output_size;
    const size_t length = size_min(rows->channels - column, end - index);
    size_t count = length == rows->channels ? (end - index) / length : 1;
    if (!map->apply) {
      job->kernels->copy_rows(input, rows->input_stride, output, rows->output_stride, count,
                              length * map->input_size);
    } else if (count > 1 && length <= NARROW) {
      count = size_min(count, TILE / length);
      run_gathered(job, index, input, output, count, length);
    } else {
      count = 1;
      map->apply(map->parameters, index, input, output, length);
    }
    index += count * length;
  }
}

void isb_map_rows(const isobit_context *context, const isb_row_map *map, const isb_rows *rows) {
  rows_job job = {isb_move_kernels_for(context->backend), map, *rows};
  const size_t count = rows->batch * rows->channels;
  if (rows->input_stride == rows->channels * map->input_size &&
      rows->output_stride == rows->channels * map->output_size) {
    job.rows.channels = count;
  }
  isb_parallel_for(context, count, map->grain, run_range, &job);
}

isobit_status isb_compute_split(const char *name, size_t axis_size, const ptrdiff_t *sizes,
                                size_t count, isb_split_sizes *division, isobit_error *error) {
  *division = (isb_split_sizes){sizes, count ? axis_size / count : 0};
  if (count == 0 || (!sizes && axis_size % count != 0)) {
    return isb_fail(error, ISOBIT_ERROR_SIZES,
                    "%s: an axis of size %zu cannot have %zu equal parts", name, axis_size, count);
  }
  if (!sizes) return ISOBIT_OK;
  size_t sum = 0;
  bool has_inferred = false;
  for (size_t i = 0; i < count; i++) {
    if (sizes[i] >= 0) {
      sum = size_add(sum, (size_t)sizes[i]);
    } else if (sizes[i] == -1 && !has_inferred) {
      has_inferred = true;
    } else {
      return isb_fail(error, ISOBIT_ERROR_SIZES,
                      "%s: size %zu is %lld; only one may be negative, and that one -1", name, i,
                      (long long)sizes[i]);
    }
  }
  division->rest = axis_size - sum;
  if (has_inferred ? sum <= axis_size : sum == axis_size) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_SIZES,
                  "%s: the sizes add up to %zu, but the axis has size %zu", name, sum, axis_size);
}
