// Winograd's method for a dense 8-bit 3x3 convolution at stride 1, in tiles of 2x2 outputs: see
// kernels/matmul/winograd.c.
#include <string.h>

#include "core/base/context.h"
#include "core/compute/conv/conv.h"

enum {
  BATCH_TILES = 32,
  MIN_CHANNELS = 16,  // Below this the transforms cost more than they save.
  MAX_CHANNELS = INT32_MAX / (4 * 9 * UINT8_MAX * UINT8_MAX),
  MAX_SHARED_BYTES = 1 << 20  // Of transformed weights that all tile batches share.
};

static size_t get_lhs_stride(const isb_gemm *gemm) {
  const size_t size = size_round_up(gemm->input_stride, gemm->weights->format->nr) *
                      WINOGRAD_POINTS * sizeof(int16_t);
  return size <= GEMM_LHS_STRIDE ? GEMM_LHS_STRIDE
                                 : size_round_up(size, ISB_ALIGNMENT) | ISB_ALIGNMENT;
}

static size_t get_transformed_panel_size(const isb_gemm *gemm) {
  return WINOGRAD_POINTS * get_winograd_point_stride(gemm->input_stride, gemm->weights->format->nr);
}

static size_t count_shared_panels(const isb_gemm *gemm) {
  const bool has_many_batches = gemm->m > (size_t)4 * BATCH_TILES;
  return has_many_batches ? size_min(MAX_SHARED_BYTES / get_transformed_panel_size(gemm),
                                     gemm->weights->panel_count)
                          : 0;
}

// The scratch holds a pixel of padding, the shared panels, and then each worker's part.
static size_t get_shared_offset(const isb_gemm *gemm) {
  return size_round_up(gemm->input_stride + ISB_OVERREAD_BYTES, ISB_ALIGNMENT);
}

static size_t get_worker_offset(const isb_gemm *gemm, size_t worker) {
  const size_t worker_size = BATCH_TILES * get_lhs_stride(gemm) + get_transformed_panel_size(gemm);
  return get_shared_offset(gemm) + count_shared_panels(gemm) * get_transformed_panel_size(gemm) +
         worker * worker_size;
}

static size_t get_scratch_size(const isobit_context *context, const isb_gemm *gemm) {
  return get_worker_offset(gemm, context->parallel.threads);
}

typedef struct winograd_job {
  const isb_matmul_kernels *kernels;
  const isb_gemm *gemm;
  const isb_gemm_buffers *buffers;
} winograd_job;

typedef struct tile_batch {
  winograd_job job;
  isb_images images;
  uint8_t *lhs;
  size_t stride, count;
  size_t tile_offsets[BATCH_TILES];
} tile_batch;

static void transform_panel(const winograd_job *job, size_t panel_index, void *to) {
  const isb_packed_weights *weights = job->gemm->weights;
  const isb_panel panel = get_panel(weights, panel_index);
  job->kernels->winograd_pack_rhs(&panel, to);
}

static void *get_shared_panel(const winograd_job *job, size_t panel_index) {
  return (uint8_t *)job->buffers->scratch + get_shared_offset(job->gemm) +
         panel_index * get_transformed_panel_size(job->gemm);
}

static void multiply_batch(tile_batch *tiles) {
  const winograd_job *job = &tiles->job;
  const isb_gemm *gemm = job->gemm;
  const size_t shared_count = count_shared_panels(gemm);
  for (size_t panel_index = 0; panel_index < gemm->weights->panel_count; panel_index++) {
    void *weights = panel_index < shared_count ? get_shared_panel(job, panel_index)
                                               : tiles->lhs + BATCH_TILES * tiles->stride;
    if (panel_index >= shared_count) transform_panel(job, panel_index, weights);
    isb_block_output output = get_panel_output(gemm, job->buffers, panel_index, 0);
    output.count = tiles->count;
    job->kernels->winograd(&tiles->images, tiles->lhs, tiles->stride, tiles->tile_offsets, weights,
                           get_panel_params(gemm, panel_index), &output);
  }
  tiles->count = 0;
}

// Along either axis, an odd last output is covered by a tile that overlaps the one before it.
static void add_tile_row(tile_batch *tiles, size_t image, size_t top) {
  const winograd_job *job = &tiles->job;
  const isb_window_axis y = job->gemm->window.y, x = job->gemm->window.x;
  const size_t channels = job->gemm->input_stride;
  const size_t pixel_stride = get_panel_output(job->gemm, job->buffers, 0, 0).pixel_stride;
  const uint8_t *input = job->buffers->input, *padding = job->buffers->scratch;
  for (size_t column = 0; column < x.output; column += 2) {
    const size_t left = size_min(column, x.output - 2);
    const uint8_t *pixels[WINOGRAD_POINTS];
    for (size_t i = 0; i < 4; i++) {
      const size_t in_y = top + i - y.padding;
      ISB_UNROLL for (size_t j = 0; j < 4; j++) {
        const size_t in_x = left + j - x.padding;
        pixels[4 * i + j] = in_y < y.input && in_x < x.input
                                ? input + ((image * y.input + in_y) * x.input + in_x) * channels
                                : padding;
      }
    }
    job->kernels->winograd_pack_lhs(&tiles->images, pixels,
                                    tiles->lhs + tiles->count * tiles->stride);
    tiles->tile_offsets[tiles->count++] =
        ((image * y.output + top) * x.output + left) * pixel_stride;
    if (tiles->count == BATCH_TILES) multiply_batch(tiles);
  }
}

// An item is two output rows. An overlapping last pair belongs to the item before it, so that no
// two threads write the same byte.
static void run_row_pairs(void *argument, size_t worker, size_t begin, size_t end) {
  const winograd_job *job = argument;
  const isb_gemm *gemm = job->gemm;
  const size_t height = gemm->window.y.output;
  tile_batch tiles = {.job = *job,
                      .images = isb_get_gemm_input(gemm, job->buffers),
                      .lhs = (uint8_t *)job->buffers->scratch + get_worker_offset(gemm, worker),
                      .stride = get_lhs_stride(gemm)};
  for (size_t item = begin; item < end; item++) {
    const size_t top = item % (height / 2) * 2;
    add_tile_row(&tiles, item / (height / 2), top);
    if (top + 3 == height) add_tile_row(&tiles, item / (height / 2), top + 1);
  }
  if (tiles.count > 0) multiply_batch(&tiles);
}

static void run_winograd(const isobit_context *context, const isb_gemm *gemm,
                         const isb_gemm_buffers *buffers) {
  const isb_window *window = &gemm->window;

  winograd_job job = {isb_matmul_kernels_for(context->backend), gemm, buffers};
  memset(buffers->scratch, isb_get_gemm_input(gemm, buffers).zero_point, gemm->input_stride);
  for (size_t panel_index = 0; panel_index < count_shared_panels(gemm); panel_index++)
    transform_panel(&job, panel_index, get_shared_panel(&job, panel_index));
  // Ranges smaller than a batch would each pay for transforming the weights.
  const size_t grain = size_max(get_gemm_grain(size_mul(window->x.output * gemm->n, gemm->k)),
                                BATCH_TILES / window->x.output);
  isb_parallel_for(context, window->batch * (window->y.output / 2), grain, run_row_pairs, &job);
  isb_finish_gemm_rows(gemm, buffers, context->backend, 0, window_pixels(window));
}

const isb_conv_algorithm isb_winograd = {get_scratch_size, run_winograd};

static bool is_winograd_axis(const isb_window_axis *axis) {
  return axis->taps == 3 && axis->stride == 1 && axis->dilation == 1 && axis->output >= 4;
}

bool isb_should_use_winograd(const isb_gemm *gemm) {
  const isb_packed_weights *weights = gemm->weights;
  const size_t channels = gemm->input_stride;
  return has_i16dot_format(weights) && is_winograd_axis(&gemm->window.y) &&
         is_winograd_axis(&gemm->window.x) && gemm->group_count == 1 && channels % 2 == 0 &&
         channels >= MIN_CHANNELS && channels <= MAX_CHANNELS &&
         weights->n >= size_max(MIN_CHANNELS, weights->format->nr);
}
