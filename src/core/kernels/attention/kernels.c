// Both GEMMs of attention have one lane for each output column, so each sum keeps GEMM order. The
// columns of the scores are keys, which is why keys are transposed. Values are read in place.
#include "core/kernels/attention/kernels.h"

#include "core/kernels/attention/rotary.h"

enum { TRANSPOSED_COLUMNS = 4, MAX_TILE_ROWS = 4, MAX_TILE_VECTORS = 4 };

static void pack_keys(const float *keys, size_t stride, size_t count, size_t head_size,
                      float *panel) {
  ISB_NO_UNROLL for (size_t first = 0; first < count; first += VLANES) {
    const float *rows = keys + first * stride;
    const size_t row_count = size_min(count - first, VLANES);
    const size_t vector_end = row_count == VLANES ? head_size - head_size % TRANSPOSED_COLUMNS : 0;
    float *to = panel + first;
    size_t d = 0;
    ISB_NO_UNROLL for (; d < vector_end; d += TRANSPOSED_COLUMNS) {
      vf32 columns[TRANSPOSED_COLUMNS];
      vf32_load_transposed(rows + d, stride, columns);
      ISB_UNROLL for (size_t c = 0; c < TRANSPOSED_COLUMNS; c++, to += ISB_KEY_BLOCK) {
        vf32_store(to, columns[c]);
      }
    }
    ISB_NO_UNROLL for (; d < head_size; d++, to += ISB_KEY_BLOCK) {
      vf32_store(to, vf32_zero());
      ISB_NO_UNROLL for (size_t row = 0; row < row_count; row++) to[row] = rows[row * stride + d];
    }
  }
}

// Computes `height` rows and `width` vectors of C. The first three parameters are constants,
// which the static analyzer loses track of.
// NOLINTBEGIN(clang-analyzer-core.CallAndMessage,clang-analyzer-core.DivideZero)
ISB_INLINE void multiply_tile(size_t height, size_t width, bool may_prefetch,
                              const isb_block_gemm *gemm, size_t row, size_t column) {
  const size_t a_stride = gemm->a_stride, b_stride = gemm->b_stride, c_stride = gemm->c_stride;
  const float *a = gemm->a + row * a_stride, *const a_end = a + gemm->k, *b = gemm->b + column;
  float *c = gemm->c + row * c_stride + column;
  vf32 sums[MAX_TILE_ROWS * MAX_TILE_VECTORS];
  ISB_UNROLL for (size_t i = 0; i < height * width; i++) sums[i] = vf32_zero();
  if (gemm->accumulates) {
    ISB_UNROLL for (size_t i = 0; i < height * width; i++) {
      sums[i] = vf32_load(c + i / width * c_stride + i % width * VLANES);
    }
  }
  // The tiles of the first rows each prefetch as many floats as they read from B.
  const bool prefetches = row == 0 && gemm->next_block;
  const float *next = prefetches ? gemm->next_block + column * gemm->k : b;
  const size_t next_stride = prefetches ? width * VLANES : 0;
  ISB_NO_UNROLL
  do {
    ISB_UNROLL for (size_t i = 0; i < may_prefetch * width * VLANES;
                    i += ISB_CACHE_LINE / sizeof *next) {
      ISB_PREFETCH(next + i);
    }
    next += next_stride;
    vf32 rhs[MAX_TILE_VECTORS];
    ISB_UNROLL for (size_t j = 0; j < width; j++) rhs[j] = vf32_load(b + j * VLANES);
    ISB_UNROLL for (size_t i = 0; i < height; i++) {
      const vf32 lhs = vf32_splat(a[i * a_stride]);
      ISB_UNROLL for (size_t j = 0; j < width; j++) {
        sums[i * width + j] = vf32_add(sums[i * width + j], vf32_mul(lhs, rhs[j]));
      }
    }
    b += b_stride;
  } while (++a != a_end);
  ISB_UNROLL for (size_t i = 0; i < height * width; i++) {
    vf32_store(c + i / width * c_stride + i % width * VLANES, sums[i]);
  }
}
// NOLINTEND(clang-analyzer-core.CallAndMessage,clang-analyzer-core.DivideZero)

// One function per tile height, so that each gets its own register allocation. Short tiles are
// wider, to have enough independent sums to hide the latency of an addition.
#define DEFINE_MULTIPLY_ROWS(name, height, width, may_prefetch)                              \
  static ISB_NOINLINE void name(const isb_block_gemm *gemm, size_t row) {                    \
    const size_t tile_columns = (size_t)(width)*VLANES;                                      \
    size_t column = 0;                                                                       \
    ISB_NO_UNROLL for (; column + tile_columns < gemm->n + VLANES; column += tile_columns) { \
      multiply_tile(height, width, may_prefetch, gemm, row, column);                         \
    }                                                                                        \
    ISB_NO_UNROLL for (; column < gemm->n; column += VLANES) {                               \
      multiply_tile(height, 1, may_prefetch, gemm, row, column);                             \
    }                                                                                        \
  }
enum { SHORT_TILE_VECTORS = MAX_TILE_VECTORS * VLANES <= ISB_KEY_BLOCK ? MAX_TILE_VECTORS : 2 };
DEFINE_MULTIPLY_ROWS(multiply_1_row, 1, SHORT_TILE_VECTORS, true)
DEFINE_MULTIPLY_ROWS(multiply_2_rows, 2, SHORT_TILE_VECTORS, true)
DEFINE_MULTIPLY_ROWS(multiply_3_rows, 3, 2, true)
DEFINE_MULTIPLY_ROWS(multiply_4_rows, 4, 2, false)
DEFINE_MULTIPLY_ROWS(multiply_4_rows_and_prefetch, 4, 2, true)

static void multiply(const isb_block_gemm *gemm) {
  size_t row = 0;
  for (; row + MAX_TILE_ROWS <= gemm->m; row += MAX_TILE_ROWS)
    (row == 0 && gemm->next_block ? multiply_4_rows_and_prefetch : multiply_4_rows)(gemm, row);
  if (gemm->m - row == 3) multiply_3_rows(gemm, row);
  if (gemm->m - row == 2) multiply_2_rows(gemm, row);
  if (gemm->m - row == 1) multiply_1_row(gemm, row);
}

static void scale(float *scores, float factor, size_t count) {
  size_t i = 0;
  ISB_NO_UNROLL for (; i + VLANES <= count; i += VLANES) {
    vf32_store(scores + i, vf32_mul(vf32_load(scores + i), vf32_splat(factor)));
  }
  ISB_NO_UNROLL for (; i < count; i++) scores[i] *= factor;
}

static void add_bias(float *scores, const float *bias, size_t count) {
  const float masked = -__builtin_inff();
  size_t i = 0;
  ISB_NO_UNROLL for (; i + VLANES <= count; i += VLANES) {
    const vf32 term = vf32_load(bias + i);
    const vf32 score = vf32_keep(vf32_ne(term, vf32_splat(masked)), vf32_load(scores + i));
    vf32_store(scores + i, vf32_add(score, term));
  }
  ISB_NO_UNROLL for (; i < count; i++) scores[i] = bias[i] == masked ? masked : scores[i] + bias[i];
}

static bool copy_canonical(const float *x, float *y, size_t count) {
  vmask is_nan = vf32_is_nan(vf32_zero());
  size_t i = 0;
  ISB_NO_UNROLL for (; i + VLANES <= count; i += VLANES) {
    const vf32 value = vf32_load(x + i);
    is_nan = vmask_or(is_nan, vf32_is_nan(value));
    vf32_store(y + i, vf32_canonical(value));
  }
  bool has_nan = vmask_any(is_nan);
  ISB_NO_UNROLL for (; i < count; i++) {
    has_nan |= x[i] != x[i];
    y[i] = canonical(x[i]);
  }
  return has_nan;
}

const isb_attention_kernels ISB_KERNEL_TABLE(attention) = {
    VLANES, pack_keys, multiply, scale, add_bias, copy_canonical, rotate};
