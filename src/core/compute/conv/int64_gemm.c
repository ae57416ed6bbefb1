// An 8-bit GEMM whose sums may not fit an int32. Each row is a GEMV, in K slices that are too short
// to overflow, and the slices are added in int64.
//
// sum((x - zero_point) w) is sum(x w) minus the same sum for a row of zero points.
#include <string.h>

#include "core/base/context.h"
#include "core/compute/conv/conv.h"

typedef struct int64_job {
  const isb_gemm *gemm;
  const isb_gemm_buffers *buffers;
  int64_t *zero_point_sums;  // For each output column.
  uint8_t *packed_rows;      // For each worker.
} int64_job;

static size_t get_sums_size(const isb_gemm *gemm) {
  return size_round_up(size_mul(gemm->n, sizeof(int64_t)), ISB_ALIGNMENT);
}

static size_t get_scratch_size(const isobit_context *context, const isb_gemm *gemm) {
  return size_add(get_sums_size(gemm),
                  size_mul(get_packed_row_size(gemm->weights), context->parallel.threads));
}

// Computes sum(x w) for each column of a panel.
static void multiply_panel(const isb_packed_weights *weights, size_t panel, const uint8_t *lhs,
                           int64_t *sums) {
  const isb_weight_format *format = weights->format;
  const size_t nr = format->nr, kc = ISB_MAX_INT32_K / format->block_size;
  memset(sums, 0, nr * sizeof *sums);
  for (size_t block = 0; block < weights->k_blocks; block += kc) {
    const isb_panel slice =
        get_panel_range(weights, panel, block, size_min(kc, weights->k_blocks - block));
    _Alignas(ISB_ALIGNMENT) int32_t acc[BLOCK_MAX_CHANNELS] = {0};
    format->gemv(lhs + block * format->lhs_block_bytes, &slice, NULL, acc);
    for (size_t lane = 0; lane < nr; lane++) sums[lane] += acc[block_slot(nr / 2, lane)];
  }
}

static void sum_zero_points(const int64_job *job) {
  const isb_packed_weights *weights = job->gemm->weights;
  // A window whose only tap is in the padding packs as zero points.
  const isb_window padding = {1, {0, 1, 1, 1, 1, 0}, {0, 1, 1, 1, 1, 0}};
  isb_images input = isb_get_gemm_input(job->gemm, job->buffers);
  input.window = &padding;
  input.channels = weights->k;
  weights->format->pack_lhs(weights->format, &input, 0, 1, job->packed_rows);
  for (size_t panel = 0; panel < weights->panel_count; panel++) {
    int64_t sums[BLOCK_MAX_CHANNELS];
    multiply_panel(weights, panel, job->packed_rows, sums);
    memcpy(job->zero_point_sums + get_first_column(weights, panel), sums,
           size_min(weights->format->nr, weights->n) * sizeof *sums);
  }
}

// An item is one group of one row.
static void multiply_rows(void *argument, size_t worker, size_t begin, size_t end) {
  const int64_job *job = argument;
  const isb_gemm *gemm = job->gemm;
  const isb_packed_weights *weights = gemm->weights;
  const size_t nr = weights->format->nr, group_n = gemm->n / gemm->group_count;
  uint8_t *lhs = job->packed_rows + worker * get_packed_row_size(weights);
  for (size_t item = begin; item < end; item++) {
    const size_t row = item / gemm->group_count, group = item % gemm->group_count;
    isb_images input = isb_get_gemm_input(gemm, job->buffers);
    input.data += group * input.channels;
    weights->format->pack_lhs(weights->format, &input, row, 1, lhs);
    float *output = (float *)job->buffers->output + row * gemm->output_stride;
    for (size_t column = group * group_n, end_column = column + group_n; column < end_column;) {
      const size_t panel = column / nr, first = get_first_column(weights, panel);
      int64_t sums[BLOCK_MAX_CHANNELS];
      multiply_panel(weights, panel, lhs, sums);
      for (; column < size_min(first + nr, end_column); column++)
        output[column] = (float)(sums[column - first] - job->zero_point_sums[column]);
    }
  }
}

static void run_int64_gemm(const isobit_context *context, const isb_gemm *gemm,
                           const isb_gemm_buffers *buffers) {
  int64_job job = {gemm, buffers, buffers->scratch,
                   (uint8_t *)buffers->scratch + get_sums_size(gemm)};
  sum_zero_points(&job);
  isb_parallel_for(context, gemm->m * gemm->group_count, 1, multiply_rows, &job);
}

const isb_conv_algorithm isb_int64_gemm = {get_scratch_size, run_int64_gemm};
