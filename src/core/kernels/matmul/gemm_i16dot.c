// 8-bit formats on the int16 dot product (kr = 2), the one exact dot product that all targets have.
#include "core/kernels/matmul/gemm_i16dot.h"

#include "core/kernels/matmul/gemm_integers.h"

enum { RHS_BLOCK_BYTES = 2 * BLOCK };

static void widen_panel(const isb_panel *panel, void *weights) {
  const vi16 low = load_zero_points(panel, 0), high = load_zero_points(panel, 1);
  const int8_t *from = panel->data, *end = from + panel->k_blocks * RHS_BLOCK_BYTES;
  ISB_NO_UNROLL for (int16_t *to = weights; from != end;
                     from += RHS_BLOCK_BYTES, to += RHS_BLOCK_BYTES) {
    vi16_store(to, vi16_sub(vi16_load_i8(from), low));
    vi16_store(to + BLOCK, vi16_sub(vi16_load_i8(from + BLOCK), high));
  }
}

ISB_INLINE sums accumulate_block(sums sum, const uint8_t *row, const int8_t *weights,
                                 const vi16 *zero_points) {
  vi16 low = vi16_load_i8(weights), high = vi16_load_i8(weights + BLOCK);
  if (zero_points) {
    low = vi16_sub(low, zero_points[0]);
    high = vi16_sub(high, zero_points[1]);
  }
  const vpair input = vpair_splat(row);
  return sums_dot(sum, (pairs){input, input}, (pairs){vpair_as_stored(low), vpair_as_stored(high)});
}

// Three K blocks per iteration are the most that V8 loads without spilling.
ISB_INLINE sums multiply_row(sums sum, const uint8_t *row, const isb_panel *panel,
                             const vi16 *zero_points) {
  enum { UNROLL = 3 };
  const int8_t *weights = panel->data;
  size_t left = panel->k_blocks;
  ISB_NO_UNROLL for (; left >= UNROLL; left -= UNROLL) {
    ISB_UNROLL for (size_t i = 0; i < UNROLL; i++) {
      sum = accumulate_block(sum, row + i * sizeof(int32_t), weights + i * RHS_BLOCK_BYTES,
                             zero_points);
    }
    row += UNROLL * sizeof(int32_t);
    weights += (size_t)UNROLL * RHS_BLOCK_BYTES;
  }
  ISB_NO_UNROLL for (; left > 0; left--, row += sizeof(int32_t), weights += RHS_BLOCK_BYTES) {
    sum = accumulate_block(sum, row, weights, zero_points);
  }
  return sum;
}

static void gemv(const void *row, const isb_panel *panel, const int32_t *params, int32_t *acc) {
  const sums start = init_accumulators(params, acc);
  const vi16 zero_points[] = {load_zero_points(panel, 0), load_zero_points(panel, 1)};
  sums_store(acc, panel->header ? multiply_row(start, row, panel, zero_points)
                                : multiply_row(start, row, panel, NULL));
}

const isb_weight_format MATMUL(format_i16dot) = {
    INTEGER_FORMAT_FIELDS(2),
    .expand_rhs = widen_panel,
    .expanded_block_bytes = RHS_BLOCK_BYTES * sizeof(int16_t),
    .gemm_prefetch = gemm_prefetch,
};

const isb_weight_format MATMUL(format_i16dot_asymmetric) = {
    INTEGER_FORMAT_FIELDS(2),       .panel_header_bytes = RHS_BLOCK_BYTES,
    .expand_rhs = widen_panel,      .expanded_block_bytes = RHS_BLOCK_BYTES * sizeof(int16_t),
    .gemm_prefetch = gemm_prefetch,
};
