// Convolution with a window that is mostly padding, as in a transposed convolution of a small image
// with a large kernel. Each output pixel runs a GEMV on only the taps that are inside the input,
// one window row at a time, so the time is proportional to input pixels times taps.
//
// Float accumulators start at +0, and a padding tap would add a zero, which changes no bit. For
// int32 a padding tap adds zero_point * w. So those accumulators start at the result for a window
// of only padding, and each run of taps then subtracts its share of that.
#include <string.h>

#include "core/base/context.h"
#include "core/compute/conv/conv.h"
#include "core/kernels/move/kernels.h"

// The GEMM driver is faster unless it would spend this many times more multiplications.
enum { MIN_WORK_RATIO = 32 };

// The scratch starts with a packed row of padding and the initial accumulators. Each worker then
// has its accumulators, a run of taps, and that run packed.
typedef struct clipped_job {
  const isb_gemm *gemm;
  const isb_gemm_buffers *buffers;
  const isb_move_kernels *move;
  isb_images input;
  size_t acc_size, run_size, row_size;
  size_t shared_size, worker_size;
} clipped_job;

static clipped_job plan_job(const isb_gemm *gemm) {
  const isb_packed_weights *weights = gemm->weights;
  const size_t nr = weights->format->nr, element_size = has_float_accumulators(weights) ? 4 : 1;
  const size_t run_k = gemm->window.x.taps * gemm->group_channels + 2 * weights->format->block_size;
  clipped_job job = {
      .gemm = gemm,
      .acc_size =
          size_round_up(size_mul(weights->panel_count, nr * sizeof(int32_t)), ISB_ALIGNMENT),
      .run_size =
          size_round_up(size_add(size_mul(run_k, element_size), ISB_OVERREAD_BYTES), ISB_ALIGNMENT),
      .row_size = get_packed_row_size(weights)};
  job.shared_size = size_add(job.row_size, job.acc_size);
  job.worker_size = size_add(job.shared_size, job.run_size);
  return job;
}

static size_t get_scratch_size(const isobit_context *context, const isb_gemm *gemm) {
  const clipped_job job = plan_job(gemm);
  return size_add(job.shared_size, size_mul(job.worker_size, context->parallel.threads));
}

// Packs `size` bytes at `values` as one LHS row, or as many bytes of padding if it is NULL.
static void pack_values(const clipped_job *job, const uint8_t *values, size_t size, void *lhs) {
  const size_t pixels = values ? 1 : 0;
  const isb_window window = {1, {pixels, 1, 1, 1, 1, 0}, {pixels, 1, 1, 1, 1, 0}};
  isb_images input = job->input;
  input.window = &window;
  input.pixel_stride = input.channels = size;
  if (values) input.data = values;
  job->gemm->weights->format->pack_lhs(job->gemm->weights->format, &input, 0, 1, lhs);
}

static void init_accumulators(const clipped_job *job) {
  const isb_packed_weights *weights = job->gemm->weights;
  uint8_t *padding = job->buffers->scratch;
  int32_t *acc = memset(padding + job->row_size, 0, job->acc_size);
  if (has_float_accumulators(weights)) return;
  pack_values(job, NULL, weights->k_blocks * weights->format->block_size, padding);
  for (size_t i = 0; i < weights->panel_count; i++, acc += weights->format->nr) {
    const isb_panel panel = get_panel(weights, i);
    weights->format->gemv(padding, &panel, get_panel_params(job->gemm, i), acc);
  }
}

typedef struct index_range {
  size_t begin, end;
} index_range;

// The taps of an output index that are inside the input. The range may be empty.
static index_range clip_taps(const isb_window_axis *axis, size_t output) {
  const size_t limit = axis->input + axis->padding;
  return (index_range){axis->padding - size_min(axis->padding, output),
                       size_min(axis->taps, limit - size_min(limit, output))};
}

// Accumulates `tap_count` adjacent taps, from `first_tap` on, whose first input is at `pixels`.
static void accumulate_run(const clipped_job *job, const uint8_t *pixels, size_t first_tap,
                           size_t tap_count, index_range panels, uint8_t *scratch) {
  const isb_packed_weights *weights = job->gemm->weights;
  const isb_weight_format *format = weights->format;
  const size_t channels = job->gemm->group_channels, size = job->input.channels / channels;
  // The run is extended to whole K blocks with padding values.
  const size_t first_block = first_tap * channels / format->block_size,
               lead = first_tap * channels % format->block_size,
               k_blocks = size_div_up(lead + tap_count * channels, format->block_size),
               run_bytes = k_blocks * format->block_size * size;
  uint8_t *run = memset(scratch + job->acc_size, job->input.zero_point, run_bytes);
  uint8_t *lhs = run + job->run_size;
  job->move->copy_rows(pixels, job->input.pixel_stride, run + lead * size, job->input.channels,
                       tap_count, job->input.channels);
  pack_values(job, run, run_bytes, lhs);
  for (size_t i = panels.begin; i < panels.end; i++) {
    const isb_panel slice = get_panel_range(weights, i, first_block, k_blocks);
    int32_t *acc = (int32_t *)(void *)scratch + i * format->nr;
    format->gemv(lhs, &slice, NULL, acc);
    if (has_float_accumulators(weights)) continue;
    _Alignas(ISB_ALIGNMENT) int32_t padding_acc[BLOCK_MAX_CHANNELS] = {0};
    format->gemv(job->buffers->scratch, &slice, NULL, padding_acc);
    for (size_t lane = 0; lane < format->nr; lane++)
      acc[lane] = (int32_t)((uint32_t)acc[lane] - (uint32_t)padding_acc[lane]);
  }
}

// Applies the epilogue to a panel, and stores its columns that are within `columns`.
static void store_columns(const clipped_job *job, size_t row, size_t panel, index_range columns,
                          const int32_t *acc) {
  const isb_gemm *gemm = job->gemm;
  const size_t nr = gemm->weights->format->nr, size = gemm->epilogue->element_size;
  const size_t first = get_first_column(gemm->weights, panel),
               begin = size_max(columns.begin, first) - first,
               end = size_min(columns.end - first, nr);
  const isb_block_output output = get_panel_output(gemm, job->buffers, panel, row);
  int32_t results[BLOCK_MAX_CHANNELS];
  gemm->weights->format->epilogue(
      acc + panel * nr, get_panel_params(gemm, panel),
      &(isb_block_output){(int8_t *)results, nr * size, nr, 1, output.scaling});
  memcpy(output.data + begin * size, (int8_t *)results + begin * size, (end - begin) * size);
}

static void convolve_group(const clipped_job *job, size_t row, size_t group, uint8_t *scratch) {
  const isb_gemm *gemm = job->gemm;
  const isb_window_axis *y = &gemm->window.y, *x = &gemm->window.x;
  const size_t nr = gemm->weights->format->nr, group_n = gemm->n / gemm->group_count;
  const index_range columns = {group * group_n, (group + 1) * group_n},
                    panels = {columns.begin / nr, size_div_up(columns.end, nr)};
  const size_t offset = panels.begin * nr * sizeof(int32_t);
  memcpy(scratch + offset, (const uint8_t *)job->buffers->scratch + job->row_size + offset,
         (panels.end - panels.begin) * nr * sizeof(int32_t));
  const size_t image = row / x->output / y->output, out_y = row / x->output % y->output,
               out_x = row % x->output;
  const index_range taps_y = clip_taps(y, out_y), taps_x = clip_taps(x, out_x);
  for (size_t tap = taps_y.begin; tap < taps_y.end && taps_x.begin < taps_x.end; tap++) {
    const size_t pixel = (image * y->input + window_input(y, out_y, tap)) * x->input +
                         window_input(x, out_x, taps_x.begin);
    accumulate_run(job,
                   job->input.data + pixel * job->input.pixel_stride + group * job->input.channels,
                   tap * x->taps + taps_x.begin, taps_x.end - taps_x.begin, panels, scratch);
  }
  for (size_t panel = panels.begin; panel < panels.end; panel++)
    store_columns(job, row, panel, columns, (const int32_t *)(void *)scratch);
}

static void convolve_rows(void *argument, size_t worker, size_t begin, size_t end) {
  const clipped_job *job = argument;
  uint8_t *scratch =
      (uint8_t *)job->buffers->scratch + job->shared_size + worker * job->worker_size;
  for (size_t row = begin; row < end; row++) {
    for (size_t group = 0; group < job->gemm->group_count; group++)
      convolve_group(job, row, group, scratch);
  }
}

size_t isb_count_inside_taps(const isb_window *window) {
  return size_min(window->y.taps, window->y.input) * size_min(window->x.taps, window->x.input);
}

static void run_clipped(const isobit_context *context, const isb_gemm *gemm,
                        const isb_gemm_buffers *buffers) {
  clipped_job job = plan_job(gemm);
  job.buffers = buffers;
  job.move = isb_move_kernels_for(context->backend);
  job.input = isb_get_gemm_input(gemm, buffers);
  init_accumulators(&job);
  const size_t cost =
      size_mul(isb_count_inside_taps(&gemm->window) * gemm->group_channels, gemm->n);
  isb_parallel_for(context, gemm->m, get_gemm_grain(cost), convolve_rows, &job);
  isb_finish_gemm_rows(gemm, buffers, context->backend, 0, gemm->m);
}

const isb_conv_algorithm isb_clipped_conv = {get_scratch_size, run_clipped};

bool isb_should_clip_window(const isb_window *window) {
  return isb_count_inside_taps(window) <= window->y.taps * window->x.taps / MIN_WORK_RATIO;
}
