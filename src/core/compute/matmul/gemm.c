// The loop nest, with the names of BLIS and KleidiAI:
//
//   for each M block of mc rows:          pack_lhs, for all of K; the result stays in cache
//     for each panel of nr columns:
//       for each K slice of kc blocks:    expand_rhs, if the format has one
//         for each tile of GEMM_MR rows:  gemm; or gemv, for a single remaining row
//       epilogue
//
// Threads split either M or N, and never K. gemv.c has the path for m = 1.
#include "core/compute/matmul/gemm.h"

#include <string.h>

#include "core/base/context.h"
#include "core/kernels/move/kernels.h"

enum {
  DEFAULT_MC = 64,
  // Packed weights above this size are reloaded for each M block, so they get mc = MAX_MC.
  MAX_CACHED_WEIGHT_BYTES = 1 << 17,
  MAX_MC = 128,
  MAX_PACKED_LHS_BYTES = 1 << 19,  // A large K reduces mc, so that the LHS stays in the L2 cache.
  MAX_M_FOR_PREFETCH = 32          // Above this, loading large weights is a small part of the time.
};

// How `pack_lhs` produces the K slices of a window.
typedef enum lhs_slicing {
  SLICE_BY_CHANNELS,     // Each is a range of channels. There is one slice, or a 1x1 window.
  SLICE_BY_WINDOW_ROWS,  // Each is `slice_window_rows` rows of the window.
  SLICE_AFTER_PACKING    // A row is packed whole, and then copied into the slices.
} lhs_slicing;

typedef struct gemm_blocking {
  size_t mc;
  size_t kc;  // In K blocks.
  size_t slice_count, slice_window_rows;
  lhs_slicing slicing;
  bool has_large_weights, uses_prefetch, can_fuse_epilogue;
  // A worker's scratch: the packed LHS, a row for SLICE_AFTER_PACKING, and an expanded RHS slice.
  size_t row_offset, rhs_offset, worker_size;
} gemm_blocking;

typedef struct gemm_job {
  const isb_gemm *gemm;
  const isb_gemm_buffers *buffers;
  const isb_packed_weights *weights;
  const isb_weight_format *format;
  isobit_backend backend;
  isb_window window;
  isb_images input;
  gemm_blocking blocking;
  size_t group_n;                        // Output columns per group.
  bool has_packed_lhs[ISB_MAX_THREADS];  // Whether a worker's scratch already holds the whole LHS.
} gemm_job;

// A tile costs less than two GEMVs, so only a remainder of one row is not padded to a tile.
static size_t count_tiles(size_t m) { return (m + GEMM_MR - 2) / GEMM_MR; }

static size_t count_padded_rows(size_t m) { return size_max(m, count_tiles(m) * GEMM_MR); }

// On many CPUs a division takes as long as a small tile, and most quotients here are 0.
static size_t divide(size_t dividend, size_t divisor) {
  return dividend < divisor ? 0 : dividend / divisor;
}

static gemm_blocking choose_k_slices(const isb_gemm *gemm) {
  const isb_weight_format *format = gemm->weights->format;
  const size_t k_blocks = gemm->weights->k_blocks;
  if (size_mul(k_blocks, format->lhs_block_bytes) <= GEMM_MAX_LHS_BYTES)
    return (gemm_blocking){.kc = k_blocks, .slice_count = 1, .slicing = SLICE_BY_CHANNELS};
  gemm_blocking blocking = {.kc = GEMM_MAX_LHS_BYTES / format->lhs_block_bytes};
  const size_t window_row_k = gemm->window.x.taps * gemm->group_channels,
               window_rows = blocking.kc * format->block_size / window_row_k;
  if (gemm->k == gemm->group_channels) {
    blocking.slicing = SLICE_BY_CHANNELS;
  } else if (window_rows == 0 || window_row_k % format->block_size != 0) {
    blocking.slicing = SLICE_AFTER_PACKING;
  } else {
    blocking.slicing = SLICE_BY_WINDOW_ROWS;
    blocking.slice_window_rows = window_rows;
    blocking.kc = window_rows * window_row_k / format->block_size;
  }
  blocking.slice_count = size_div_up(k_blocks, blocking.kc);
  return blocking;
}

static gemm_blocking choose_blocking(const isb_gemm *gemm) {
  const isb_packed_weights *weights = gemm->weights;
  const isb_weight_format *format = weights->format;
  gemm_blocking b = choose_k_slices(gemm);
  b.has_large_weights =
      size_mul(weights->panel_count, weights->panel_size) > MAX_CACHED_WEIGHT_BYTES;
  b.uses_prefetch = format->gemm_prefetch && b.has_large_weights && gemm->m <= MAX_M_FOR_PREFETCH;
  b.can_fuse_epilogue =
      format->gemm_fused && b.slice_count == 1 && !b.uses_prefetch && gemm->n >= format->nr;
  const size_t max_tiles = MAX_PACKED_LHS_BYTES / GEMM_LHS_STRIDE / GEMM_MR / b.slice_count;
  const size_t max_mc = b.has_large_weights ? MAX_MC : DEFAULT_MC;
  b.mc = size_min(size_max(max_tiles, 4) * GEMM_MR, count_padded_rows(size_min(gemm->m, max_mc)));
  const size_t row_size = size_mul(b.slice_count, GEMM_LHS_STRIDE);
  b.row_offset = size_mul(b.mc, row_size);
  b.rhs_offset = size_add(b.row_offset, b.slicing == SLICE_AFTER_PACKING ? row_size : 0);
  const size_t rhs_size = weights->expanded_offset ? 0 : b.kc * format->expanded_block_bytes;
  b.worker_size = size_add(b.rhs_offset, size_round_up(rhs_size, ISB_ALIGNMENT));
  return b;
}

// Packs a K slice as if it were all of a window with fewer rows, or fewer channels.
static void pack_lhs_slice(const gemm_job *job, isb_images input, size_t slice, size_t first_row,
                           size_t row_count, uint8_t *lhs) {
  const gemm_blocking *b = &job->blocking;
  isb_window window = job->window;
  input.window = &window;
  if (b->slicing == SLICE_BY_WINDOW_ROWS) {
    // The padding wraps around below zero, and back again in window_input.
    window.y.padding -= slice * b->slice_window_rows * window.y.dilation;
    window.y.taps = size_min(b->slice_window_rows, window.y.taps - slice * b->slice_window_rows);
  } else if (b->slice_count > 1) {
    const size_t slice_bytes =
        b->kc * job->format->block_size * isobit_dtype_size(job->gemm->epilogue->spec.input_dtype);
    input.data += slice * slice_bytes;
    input.channels = size_min(slice_bytes, input.channels - slice * slice_bytes);
  }
  job->format->pack_lhs(job->format, &input, first_row, row_count,
                        lhs + slice * b->mc * GEMM_LHS_STRIDE);
}

// K slice s of row r goes to packed row s * mc + r.
static void pack_lhs_block(const gemm_job *job, size_t group, size_t first_row, size_t row_count,
                           uint8_t *lhs) {
  const gemm_blocking *b = &job->blocking;
  const size_t slice_bytes = b->kc * job->format->lhs_block_bytes;
  isb_images input = job->input;
  input.data += group * input.channels;
  // The rows that pad a tile are multiplied too, and subnormal garbage in them would be slow.
  for (size_t row = row_count; row < count_padded_rows(row_count); row++) {
    for (size_t slice = 0; slice < b->slice_count; slice++)
      memset(lhs + (slice * b->mc + row) * GEMM_LHS_STRIDE, 0, slice_bytes);
  }
  if (b->slicing != SLICE_AFTER_PACKING) {
    for (size_t slice = 0; slice < b->slice_count; slice++)
      pack_lhs_slice(job, input, slice, first_row, row_count, lhs);
    return;
  }
  uint8_t *whole_row = lhs + b->row_offset;
  for (size_t row = 0; row < row_count; row++) {
    job->format->pack_lhs(job->format, &input, first_row + row, 1, whole_row);
    isb_move_kernels_for(job->backend)
        ->copy_rows(whole_row, slice_bytes, lhs + row * GEMM_LHS_STRIDE, b->mc * GEMM_LHS_STRIDE,
                    b->slice_count, slice_bytes);
  }
}

static isb_panel get_k_slice(const gemm_job *job, size_t panel, size_t first_block) {
  return get_panel_range(job->weights, panel, first_block,
                         size_min(job->weights->k_blocks - first_block, job->blocking.kc));
}

// Returns a K slice of a panel in the form that the gemm microkernels read.
ISB_INLINE const void *prepare_rhs(const gemm_job *job, size_t panel, size_t first_block,
                                   uint8_t *scratch) {
  if (job->weights->expanded_offset) return get_expanded_panel(job->weights, panel, first_block);
  if (!job->format->expand_rhs) return get_panel_block(job->weights, panel, first_block);
  const isb_panel slice = get_k_slice(job, panel, first_block);
  void *rhs = scratch + job->blocking.rhs_offset;
  job->format->expand_rhs(&slice, rhs);
  return rhs;
}

// While the tiles multiply a slice, they prefetch as many bytes after it. In WebAssembly a prefetch
// is a load, so the last panel must not advance past the weights.
static isb_prefetch plan_prefetch(const gemm_job *job, size_t panel, const isb_panel *slice,
                                  size_t tile_count) {
  if (panel + 1 == job->weights->panel_count) return (isb_prefetch){slice->data, 0};
  const size_t block_bytes = job->format->rhs_block_bytes;
  return (isb_prefetch){slice->data + slice->k_blocks * block_bytes, block_bytes / tile_count};
}

// Computes the rows of an M block from `first_row` on, with the accumulators in memory.
static ISB_NOINLINE void multiply_k_slices(const gemm_job *job, size_t panel, uint8_t *scratch,
                                           size_t first_row, isb_block_output output) {
  output.data += first_row * output.pixel_stride;
  output.count -= first_row;
  if (output.scaling.stride) output.scaling.quantizations += first_row;
  const isb_weight_format *format = job->format;
  const int32_t *params = get_panel_params(job->gemm, panel), *initial = params;
  const size_t tile_count = count_tiles(output.count);
  const uint8_t *lhs = scratch + first_row * GEMM_LHS_STRIDE;
  _Alignas(ISB_ALIGNMENT) int32_t acc[MAX_MC * BLOCK_MAX_CHANNELS];
  for (size_t block = 0; block < job->weights->k_blocks; block += job->blocking.kc) {
    const isb_panel slice = get_k_slice(job, panel, block);
    const void *rhs = tile_count > 0 ? prepare_rhs(job, panel, block, scratch) : NULL;
    if (rhs && job->blocking.uses_prefetch) {
      const isb_prefetch prefetch = plan_prefetch(job, panel, &slice, tile_count);
      format->gemm_prefetch(lhs, tile_count, slice.k_blocks, rhs, initial, acc, &prefetch);
    } else if (rhs) {
      format->gemm(format, lhs, tile_count, slice.k_blocks, rhs, initial, acc);
    }
    for (size_t row = tile_count * GEMM_MR; row < output.count; row++)
      format->gemv(lhs + row * GEMM_LHS_STRIDE, &slice, initial, acc + row * format->nr);
    lhs += job->blocking.mc * GEMM_LHS_STRIDE;
    initial = NULL;  // Later slices add to `acc`.
  }
  format->epilogue(acc, params, &output);
}

// Multiplies the packed M block in `scratch` by one panel.
ISB_INLINE void multiply_panel(const gemm_job *job, size_t panel, uint8_t *scratch,
                               const isb_block_output *output) {
  const int32_t *params = get_panel_params(job->gemm, panel);
  size_t fused_rows = 0;
  if (job->blocking.can_fuse_epilogue && output->count >= GEMM_MR &&
      (has_float_accumulators(job->weights) ||
       header_rescaling(params, job->format->nr) <= RESCALE_SIGNED)) {
    job->format->gemm_fused(scratch, job->blocking.kc, prepare_rhs(job, panel, 0, scratch), params,
                            output);
    fused_rows = output->count - output->count % GEMM_MR;
  }
  if (fused_rows < output->count) multiply_k_slices(job, panel, scratch, fused_rows, *output);
}

// Stores only lanes [begin, end) of a panel, whose other lanes belong to another group or thread.
static ISB_NOINLINE void multiply_partial_panel(const gemm_job *job, size_t panel, uint8_t *scratch,
                                                isb_block_output output, size_t begin, size_t end) {
  const size_t nr = job->format->nr, size = job->gemm->epilogue->element_size;
  int32_t results[MAX_MC * BLOCK_MAX_CHANNELS];
  multiply_panel(
      job, panel, scratch,
      &(isb_block_output){(int8_t *)results, nr * size, nr, output.count, output.scaling});
  isb_move_kernels_for(job->backend)
      ->copy_rows((int8_t *)results + begin * size, nr * size, output.data + begin * size,
                  output.pixel_stride, output.count, (end - begin) * size);
}

// Computes output columns [begin, end) of one M block.
static void multiply_m_block(gemm_job *job, size_t worker, size_t first_row, size_t row_count,
                             size_t begin, size_t end) {
  const isb_gemm *gemm = job->gemm;
  const size_t nr = job->format->nr, group_n = job->group_n, size = gemm->epilogue->element_size;
  uint8_t *scratch = (uint8_t *)job->buffers->scratch + worker * job->blocking.worker_size;
  isb_block_output output = get_panel_output(gemm, job->buffers, 0, first_row);
  output.count = row_count;
  int8_t *const first_output = output.data;
  for (size_t group = divide(begin, group_n); group * group_n < end; group++) {
    if (!job->has_packed_lhs[worker]) pack_lhs_block(job, group, first_row, row_count, scratch);
    job->has_packed_lhs[worker] = gemm->group_count == 1 && row_count == gemm->m;
    const size_t low = size_max(begin, group * group_n),
                 high = size_min(end, (group + 1) * group_n);
    for (size_t panel = divide(low, nr); panel * nr < high; panel++) {
      const size_t first = block_first_channel(nr, output.channels, panel);
      const size_t last = size_min(first + nr, output.channels);
      output.data = first_output + first * size;
      if (first >= low && last <= high) {
        multiply_panel(job, panel, scratch, &output);
      } else {
        multiply_partial_panel(job, panel, scratch, output, size_max(first, low) - first,
                               size_min(last, high) - first);
      }
    }
  }
}

static void run_m_range(void *argument, size_t worker, size_t begin, size_t end) {
  gemm_job *job = argument;
  for (size_t row = begin; row < end; row += job->blocking.mc) {
    const size_t row_count = size_min(job->blocking.mc, end - row);
    multiply_m_block(job, worker, row, row_count, 0, job->gemm->n);
    isb_finish_gemm_rows(job->gemm, job->buffers, job->backend, row, row_count);
  }
}

static void run_n_range(void *argument, size_t worker, size_t begin, size_t end) {
  gemm_job *job = argument;
  const size_t m = job->gemm->m, mc = job->blocking.mc;
  for (size_t row = 0; row < m; row += mc)
    multiply_m_block(job, worker, row, size_min(mc, m - row), begin, end);
}

static bool is_gemv(const isb_gemm *gemm) { return gemm->m == 1 && gemm->group_count == 1; }

size_t isb_get_gemm_scratch_size(const isobit_context *context, const isb_gemm *gemm) {
  if (is_gemv(gemm)) return get_packed_row_size(gemm->weights);
  return size_mul(choose_blocking(gemm).worker_size, context->parallel.threads);
}

void isb_run_gemm(const isobit_context *context, const isb_gemm *gemm,
                  const isb_gemm_buffers *buffers) {
  if (is_gemv(gemm)) {
    isb_run_gemv(context, gemm, buffers);
    return;
  }
  const size_t m = gemm->m, n = gemm->n, nr = gemm->weights->format->nr;
  gemm_job job = {
      .gemm = gemm,
      .buffers = buffers,
      .weights = gemm->weights,
      .format = gemm->weights->format,
      .backend = context->backend,
      // With all pixels in one image row, packing a 1x1 window never stops at an edge.
      .window = window_is_pointwise(&gemm->window) ? make_pointwise_window(m) : gemm->window,
      .input = isb_get_gemm_input(gemm, buffers),
      .blocking = choose_blocking(gemm),
      .group_n = n / gemm->group_count};
  job.input.window = &job.window;
  // Threads split M, unless it is small. With large weights they split N if n > m, since each range
  // of M would load all the weights.
  const size_t threads = context->parallel.threads;
  const bool prefers_n = m < threads * DEFAULT_MC / 2 || (m < n && job.blocking.has_large_weights);
  if (threads > 1 && prefers_n && n / nr >= threads) {
    const size_t grain = size_round_up(get_gemm_grain(size_mul(m, gemm->k)), nr);
    isb_parallel_for(context, n, grain, run_n_range, &job);
    isb_finish_gemm_rows(gemm, buffers, context->backend, 0, m);
  } else {
    const size_t grain = size_round_up(get_gemm_grain(size_mul(n, gemm->k)), GEMM_MR);
    isb_parallel_for(context, m, grain, run_m_range, &job);
  }
}
