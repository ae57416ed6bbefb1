// Strassen's method for a large 8-bit GEMM: see kernels/matmul/strassen.c. Each M block is packed,
// and then multiplied by two panels at a time.
#include "core/base/context.h"
#include "core/compute/conv/conv.h"

enum {
  // Below these the transforms cost about what they save.
  MIN_M = 64,
  MIN_K = 192,
  MIN_PANELS = 16,
  MAX_K = 4096,  // A larger k would make mc too small.
  // A constant stride keeps the tile to one pointer. It costs 676 KiB per worker, of which a small
  // k touches only part.
  LHS_SIZE = GEMM_MR * STRASSEN_LHS_STRIDE
};

typedef struct strassen_job {
  const isb_gemm *gemm;
  const isb_gemm_buffers *buffers;
  const isb_matmul_kernels *kernels;
  size_t row_count, mc, panel_pairs;
  size_t rhs_size, worker_size;        // A worker's scratch: LHS, RHS, accumulators.
  size_t packed_end[ISB_MAX_THREADS];  // The end row of the M block that each worker has packed.
} strassen_job;

static strassen_job plan_job(const isb_gemm *gemm) {
  const isb_packed_weights *weights = gemm->weights;
  const size_t m = gemm->m;
  const size_t factors_size = STRASSEN_PRODUCTS * (weights->k_blocks / 2) * sizeof(int32_t);
  const size_t max_mc =
      size_min(STRASSEN_MAX_MC, STRASSEN_LHS_ROW_BYTES / factors_size * 2 * GEMM_MR);
  // The M blocks are of equal size: a short last one would not amortize the RHS transform.
  const size_t half_m = get_strassen_half_m(size_div_up(m, size_div_up(m, max_mc)));
  const size_t rhs_size = size_round_up(factors_size * weights->format->nr, ISB_ALIGNMENT),
               acc_size = STRASSEN_PRODUCTS * half_m * weights->format->nr * sizeof(int32_t);
  return (strassen_job){
      .gemm = gemm,
      .row_count = m,
      .mc = 2 * half_m,
      .panel_pairs = weights->panel_count / 2,
      .rhs_size = rhs_size,
      .worker_size = size_round_up(LHS_SIZE + rhs_size + acc_size, ISB_ALIGNMENT)};
}

static size_t get_scratch_size(const isobit_context *context, const isb_gemm *gemm) {
  return plan_job(gemm).worker_size * context->parallel.threads;
}

// The cache misses overlap here, which they cannot in a loop that does much work per line.
static void prefetch_panel(const isb_packed_weights *weights, const isb_panel *panel) {
  const size_t size = panel->k_blocks * weights->format->rhs_block_bytes;
  for (size_t offset = 0; offset < size; offset += ISB_CACHE_LINE)
    ISB_PREFETCH(panel->data + offset);
}

// Multiplies the packed LHS by panels `panel_index` and `panel_index` + 1.
static void multiply_two_panels(const strassen_job *job, uint8_t *lhs, size_t first_row,
                                size_t count, size_t panel_index) {
  const isb_packed_weights *weights = job->gemm->weights;
  const isb_panel panels[] = {get_panel(weights, panel_index), get_panel(weights, panel_index + 1)};
  void *factors = lhs + LHS_SIZE;
  int32_t *acc = (void *)(lhs + LHS_SIZE + job->rhs_size);
  const size_t half_m = get_strassen_half_m(count);
  for (size_t i = 0; i < 2; i++) prefetch_panel(weights, &panels[i]);
  job->kernels->strassen_pack_rhs(panels, factors);
  job->kernels->strassen(lhs, half_m, weights->k_blocks / 2, factors,
                         get_panel_params(job->gemm, panel_index), acc);
  for (size_t i = 0; i < 2; i++, acc += 2 * half_m * weights->format->nr)
    store_panel(job->gemm, job->buffers, panel_index + i, first_row, count, acc);
}

// An item is one pair of panels of one M block.
static void run_panel_pairs(void *argument, size_t worker, size_t begin, size_t end) {
  strassen_job *job = argument;
  const isb_images images = isb_get_gemm_input(job->gemm, job->buffers);
  uint8_t *lhs = (uint8_t *)job->buffers->scratch + worker * job->worker_size;
  for (size_t item = begin; item < end; item++) {
    const size_t first = item / job->panel_pairs * job->mc,
                 count = size_min(job->mc, job->row_count - first);
    if (job->packed_end[worker] != first + count) {
      job->kernels->strassen_pack_lhs(&images, first, count, lhs);
      job->packed_end[worker] = first + count;
    }
    multiply_two_panels(job, lhs, first, count, item % job->panel_pairs * 2);
  }
}

static void run_strassen(const isobit_context *context, const isb_gemm *gemm,
                         const isb_gemm_buffers *buffers) {
  strassen_job job = plan_job(gemm);
  job.buffers = buffers;
  job.kernels = isb_matmul_kernels_for(context->backend);
  isb_parallel_for(context, size_div_up(job.row_count, job.mc) * job.panel_pairs, 1,
                   run_panel_pairs, &job);
  isb_finish_gemm_rows(gemm, buffers, context->backend, 0, job.row_count);
}

const isb_conv_algorithm isb_strassen = {get_scratch_size, run_strassen};

bool isb_should_use_strassen(const isb_gemm *gemm) {
  const isb_packed_weights *weights = gemm->weights;
  const size_t k = weights->k, two_nr = 2 * weights->format->nr;
  const bool is_matrix = window_is_pointwise(&gemm->window) && gemm->group_count == 1;
  const bool is_large =
      gemm->m >= MIN_M && k >= MIN_K && k <= MAX_K && weights->panel_count >= MIN_PANELS;
  return has_i16dot_format(weights) && is_matrix && is_large && k % two_nr == 0 &&
         weights->n % two_nr == 0;
}
