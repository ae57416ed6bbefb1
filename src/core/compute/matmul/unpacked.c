// The loop nest differs from that of gemm.c, because each panel must be packed again for each M
// block. With K outside N, only one K slice of the LHS is in cache, so mc stays at 128 for any k:
//
//   for each M block of mc rows:
//     for each K slice:  pack_lhs
//       for each panel:  pack_rhs and gemm, accumulating in the output
#include "core/compute/matmul/unpacked.h"

#include <string.h>

#include "core/base/context.h"
#include "core/kernels/move/kernels.h"
#include "core/kernels/unpacked_matmul/kernels.h"

enum { MAX_MC = 128, KC_BLOCKS = 512, MIN_MULTIPLIES_PER_TASK = 1 << 18 };

typedef struct unpacked_job {
  const isb_unpacked_gemm *gemm;
  const isb_unpacked_format *format;
  const isb_move_kernels *move;
  size_t mc, panel_count;
  size_t lhs_size, panel_size, worker_size;  // A worker's scratch: LHS, panel, accumulators.
  char *scratch;
} unpacked_job;

static unpacked_job plan_job(const isobit_context *context, const isb_unpacked_gemm *gemm) {
  const isb_unpacked_matmul_kernels *kernels = isb_unpacked_matmul_kernels_for(context->backend);
  unpacked_job job = {.gemm = gemm,
                      .format = gemm->dtype == ISOBIT_FLOAT32 ? kernels->float32 : kernels->int8,
                      .move = isb_move_kernels_for(context->backend),
                      .mc = size_min(gemm->m, MAX_MC)};
  const size_t block_bytes = job.format->nr * sizeof(int32_t);
  job.panel_count = size_div_up(gemm->n, job.format->nr);
  job.lhs_size = job.mc * GEMM_LHS_STRIDE;
  job.panel_size = KC_BLOCKS * block_bytes;
  job.worker_size =
      size_round_up(job.lhs_size + job.panel_size + job.mc * block_bytes, ISB_ALIGNMENT);
  return job;
}

size_t isb_get_unpacked_gemm_scratch_size(const isobit_context *context,
                                          const isb_unpacked_gemm *gemm) {
  return plan_job(context, gemm).worker_size * context->parallel.threads;
}

static void pack_rhs(const unpacked_job *job, const char *b, size_t k, size_t n, char *panel) {
  const isb_unpacked_gemm *p = job->gemm;
  const size_t block_bytes = job->format->nr * sizeof(float);
  if (p->b_column_stride == 1) {
    job->format->pack_rhs(b, p->b_stride, k, n, panel);
    return;
  }
  if (n < job->format->nr) memset(panel, 0, k * block_bytes);
  if (p->b_stride == 1) {
    job->move->transpose_words(b, p->b_column_stride, panel, job->format->nr, n, k);
    return;
  }
  for (size_t i = 0; i < n; i++) {
    job->move->copy_rows(b + i * p->b_column_stride * sizeof(float), p->b_stride * sizeof(float),
                         panel + i * sizeof(float), block_bytes, k, sizeof(float));
  }
}

// Multiplies the M block at `row` by panels [begin, end). A full panel accumulates in the output,
// and a partial one in `acc`.
static void multiply_m_block(const unpacked_job *job, char *lhs, size_t row, size_t begin,
                             size_t end) {
  const isb_unpacked_gemm *p = job->gemm;
  const isb_unpacked_format *format = job->format;
  const size_t size = isobit_dtype_size(p->dtype), count = size_min(job->mc, p->m - row);
  const size_t acc_stride = format->nr * sizeof(int32_t), y_stride = p->n * sizeof(int32_t);
  char *panel = lhs + job->lhs_size;
  int32_t *acc = (int32_t *)(void *)(panel + job->panel_size);
  for (size_t k_offset = 0, k; k_offset < p->k; k_offset += k) {
    k = size_min(KC_BLOCKS * format->kr, p->k - k_offset);
    const size_t k_blocks = size_div_up(k, format->kr);
    const char *a = (const char *)p->a + (row * p->a_stride + k_offset) * size;
    if (format->pack_lhs) {
      format->pack_lhs(a, p->a_stride, count, k, lhs);
    } else {
      job->move->copy_rows(a, p->a_stride * size, lhs, GEMM_LHS_STRIDE, count, k * size);
    }
    for (size_t panel_index = begin; panel_index < end; panel_index++) {
      const size_t column = panel_index * format->nr, n = size_min(format->nr, p->n - column);
      int32_t *y = (int32_t *)p->y + row * p->n + column;
      pack_rhs(job,
               (const char *)p->b + (k_offset * p->b_stride + column * p->b_column_stride) * size,
               k, n, panel);
      if (n == format->nr) {
        format->gemm(lhs, count, k_blocks, panel, k_offset > 0, y, p->n);
        continue;
      }
      if (k_offset) job->move->copy_rows(y, y_stride, acc, acc_stride, count, n * sizeof *y);
      format->gemm(lhs, count, k_blocks, panel, k_offset > 0, acc, format->nr);
      job->move->copy_rows(acc, acc_stride, y, y_stride, count, n * sizeof *y);
    }
  }
}

// With m = 1 each value of `b` is used once, so packing would cost more than multiplying. Computes
// the full panels of [begin, end) if it can, and returns the first remaining panel.
static size_t try_gemv(const unpacked_job *job, size_t begin, size_t end) {
  const isb_unpacked_gemm *p = job->gemm;
  if (p->m != 1 || p->b_column_stride != 1 || !job->format->gemv) return begin;
  const size_t nr = job->format->nr, whole = size_min(end, p->n / nr),
               offset = begin * nr * sizeof(float);
  job->format->gemv(p->a, (const char *)p->b + offset, p->b_stride, p->k, (whole - begin) * nr,
                    (char *)p->y + offset);
  return whole;
}

// An item is one panel of one M block.
static void run_range(void *argument, size_t worker, size_t begin, size_t end) {
  const unpacked_job *job = argument;
  for (size_t item = begin, count; item < end; item += count) {
    const size_t panel_index = item % job->panel_count;
    count = size_min(job->panel_count - panel_index, end - item);
    const size_t first_remaining = try_gemv(job, panel_index, panel_index + count);
    if (first_remaining == panel_index + count) continue;
    multiply_m_block(job, job->scratch + worker * job->worker_size,
                     item / job->panel_count * job->mc, first_remaining, panel_index + count);
  }
}

void isb_run_unpacked_gemm(const isobit_context *context, const isb_unpacked_gemm *gemm,
                           void *scratch) {
  unpacked_job job = plan_job(context, gemm);
  job.scratch = scratch;
  const size_t cost = size_mul(job.mc * job.format->nr, gemm->k);
  isb_parallel_for(context, size_div_up(gemm->m, job.mc) * job.panel_count,
                   size_div_up(MIN_MULTIPLIES_PER_TASK, cost), run_range, &job);
}
