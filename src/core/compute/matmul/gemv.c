// The driver's path for m = 1. Each weight is used once, so there is no cache blocking: the row is
// packed for all of K, and the threads split the panels.
#include "core/base/context.h"
#include "core/compute/matmul/gemm.h"

typedef struct gemv_job {
  const isb_gemm *gemm;
  const isb_gemm_buffers *buffers;
  size_t item_count;
} gemv_job;

// An item is two panels, and the last item also takes the remaining ones. So one thread writes both
// the last panel and the one that it overlaps.
static void multiply_panels(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const gemv_job *job = argument;
  const isb_gemm *gemm = job->gemm;
  const isb_packed_weights *weights = gemm->weights;
  const isb_weight_format *format = weights->format;
  const void *lhs = job->buffers->scratch;
  const size_t end_panel = end == job->item_count ? weights->panel_count : 2 * end;
  _Alignas(ISB_ALIGNMENT) int32_t acc[2 * BLOCK_MAX_CHANNELS];
  size_t index = 2 * begin;
  for (; format->gemv_two_panels && index + 2 <= end_panel; index += 2) {
    const isb_panel panels[] = {get_panel(weights, index), get_panel(weights, index + 1)};
    format->gemv_two_panels(lhs, panels, acc);
    store_panel(gemm, job->buffers, index, 0, 1, acc);
    store_panel(gemm, job->buffers, index + 1, 0, 1, acc + format->nr);
  }
  for (; index < end_panel; index++) {
    const isb_panel panel = get_panel(weights, index);
    format->gemv(lhs, &panel, get_panel_params(gemm, index), acc);
    store_panel(gemm, job->buffers, index, 0, 1, acc);
  }
}

void isb_run_gemv(const isobit_context *context, const isb_gemm *gemm,
                  const isb_gemm_buffers *buffers) {
  const isb_weight_format *format = gemm->weights->format;
  const isb_images input = isb_get_gemm_input(gemm, buffers);
  format->pack_lhs(format, &input, 0, 1, buffers->scratch);
  gemv_job job = {gemm, buffers, size_max(gemm->n / (2 * format->nr), 1)};
  isb_parallel_for(context, job.item_count, get_gemm_grain(size_mul(2 * format->nr, gemm->k)),
                   multiply_panels, &job);
  isb_finish_gemm_rows(gemm, buffers, context->backend, 0, 1);
}
