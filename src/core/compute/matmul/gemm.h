// The GEMM driver: output[m][n] = epilogue(sum over k of LHS[m][k] * W[n][k]), for any weight
// format. Fully connected layers, matmuls and convolutions all run on it.
#ifndef ISB_CORE_COMPUTE_MATMUL_GEMM_H_
#define ISB_CORE_COMPUTE_MATMUL_GEMM_H_

#include "core/base/context.h"
#include "core/compute/matmul/epilogue.h"

typedef struct isb_gemm {
  size_t m, n, k;  // None is 0. `n` and `k` are those of the weights.
  // In elements, between input rows (the pixels of an image) and between output rows.
  size_t input_stride, output_stride;
  const isb_packed_weights *weights;
  const isb_epilogue *epilogue;
  // LHS row i is the window of output pixel i, as [y][x][channel]. A matrix has a 1x1 window.
  isb_window window;
  // Convolution groups. Group g multiplies the g-th `group_channels` input channels by the g-th
  // n / group_count rows of W.
  size_t group_count, group_channels;
} isb_gemm;

// The buffers of one call. They do not overlap.
typedef struct isb_gemm_buffers {
  const void *input;  // May be read for ISB_OVERREAD_BYTES bytes past its end.
  void *output;
  void *scratch;  // Aligned to ISB_ALIGNMENT.
  isb_row_scaling scaling;
} isb_gemm_buffers;

// Each describes a GEMM on contiguous tensors. The caller may then increase the strides.
isb_gemm isb_make_matrix_gemm(const isb_packed_weights *weights, const isb_epilogue *epilogue,
                              size_t m);
isb_gemm isb_make_conv_gemm(const isb_packed_weights *weights, const isb_epilogue *epilogue,
                            const isb_window *window, size_t input_channels);

// Returns the scratch bytes for all of the context's threads. Saturates at SIZE_MAX.
size_t isb_get_gemm_scratch_size(const isobit_context *context, const isb_gemm *gemm);
void isb_run_gemm(const isobit_context *context, const isb_gemm *gemm,
                  const isb_gemm_buffers *buffers);

// The rest is shared by the parts of the driver, and by the algorithms of compute/conv.

// The path that isb_run_gemm takes for m = 1 and one group.
void isb_run_gemv(const isobit_context *context, const isb_gemm *gemm,
                  const isb_gemm_buffers *buffers);

// Describes the input channels of the first group, for `pack_lhs`.
isb_images isb_get_gemm_input(const isb_gemm *gemm, const isb_gemm_buffers *buffers);

// The scratch bytes of one LHS row that is packed for all of K.
static inline size_t get_packed_row_size(const isb_packed_weights *weights) {
  const size_t size = size_mul(weights->k_blocks, weights->format->lhs_block_bytes);
  return size_round_up(size_add(size, GEMM_LHS_PADDING), ISB_ALIGNMENT);
}

static inline const int32_t *get_panel_params(const isb_gemm *gemm, size_t panel) {
  return get_epilogue_params(gemm->epilogue, gemm->weights->format->nr, panel);
}

// Describes the output of a panel from `row` on. The caller sets its `count`.
static inline isb_block_output get_panel_output(const isb_gemm *gemm,
                                                const isb_gemm_buffers *buffers, size_t panel,
                                                size_t row) {
  const size_t size = gemm->epilogue->element_size;
  const size_t first = row * gemm->output_stride + get_first_column(gemm->weights, panel);
  isb_block_output output = {(int8_t *)buffers->output + first * size, gemm->output_stride * size,
                             gemm->n, 0, buffers->scaling};
  if (output.scaling.stride) output.scaling.quantizations += row;
  return output;
}

// Applies the epilogue to `row_count` rows of a panel's accumulators, and stores them.
static inline void store_panel(const isb_gemm *gemm, const isb_gemm_buffers *buffers, size_t panel,
                               size_t row, size_t row_count, const int32_t *acc) {
  isb_block_output output = get_panel_output(gemm, buffers, panel, row);
  output.count = row_count;
  gemm->weights->format->epilogue(acc, get_panel_params(gemm, panel), &output);
}

// The kernels store 8-bit results as saturated int8. Once all panels of the rows are stored, this
// applies the remaining clamp and the conversion to uint8.
void isb_finish_gemm_rows(const isb_gemm *gemm, const isb_gemm_buffers *buffers,
                          isobit_backend backend, size_t row, size_t row_count);

// The minimum number of items, of `cost` multiplications each, that is worth a thread.
static inline size_t get_gemm_grain(size_t cost) { return size_div_up(1 << 16, size_max(cost, 1)); }

#endif  // ISB_CORE_COMPUTE_MATMUL_GEMM_H_
