// Strassen's method in integers: seven products of quadrants make the result, instead of eight.
//
//   | a  b | | e  f |     M and K are each split in half,
//   | c  d | | g  h |     and N is two panels.
//
// With r = c + d - a and s = h - f + e, the products are:
//
//   p0 = b g    p1 = d (g - s)    p2 = (b - r) h    p3 = (c + d) (f - e)
//   p4 = a e    p5 = r s          p6 = (a - c) (h - f)
//
// A factor sums at most four 8-bit values, so it fits an int16, and every step is exact.
#include "core/kernels/fixed/rescale.h"
#include "core/kernels/matmul/gemm_i16dot.h"
#include "core/kernels/matmul/gemm_tile.h"

ISB_INLINE void store_factors(int16_t *to, size_t stride, const vi16 factors[STRASSEN_PRODUCTS]) {
  ISB_UNROLL for (size_t i = 0; i < STRASSEN_PRODUCTS; i++) vi16_store(to + i * stride, factors[i]);
}

void MATMUL(strassen_pack_lhs)(const isb_images *images, size_t first_pixel, size_t count,
                               void *lhs) {
  const size_t k = images->channels, half = k / 2, half_m = get_strassen_half_m(count);
  const uint8_t *input = images->data + first_pixel * k;
  const bool is_unsigned = images->is_unsigned;
  ISB_NO_UNROLL for (size_t row = 0; row < half_m; row++) {
    // The last row is repeated to fill the tiles.
    const uint8_t *upper = input + size_min(row, count - 1) * k,
                  *lower = input + size_min(half_m + row, count - 1) * k;
    int16_t *to =
        (int16_t *)lhs + row % GEMM_MR * (STRASSEN_LHS_STRIDE / sizeof *to) + row / GEMM_MR * half;
    ISB_NO_UNROLL for (size_t i = 0; i < half; i += BLOCK) {
      const vi16 a = load_quantized(upper + i, is_unsigned),
                 b = load_quantized(upper + half + i, is_unsigned),
                 c = load_quantized(lower + i, is_unsigned),
                 d = load_quantized(lower + half + i, is_unsigned);
      const vi16 r = vi16_sub(vi16_add(c, d), a);
      store_factors(to + i, half_m / GEMM_MR * half,
                    (vi16[]){b, d, vi16_sub(b, r), vi16_add(c, d), a, r, vi16_sub(a, c)});
    }
  }
}

void MATMUL(strassen_pack_rhs)(const isb_panel panels[2], void *weights) {
  const size_t half = panels->k_blocks * BLOCK;
  const int8_t *left = panels[0].data, *right = panels[1].data;
  const vi16 left_zero_points[] = {load_zero_points(&panels[0], 0),
                                   load_zero_points(&panels[0], 1)},
             right_zero_points[] = {load_zero_points(&panels[1], 0),
                                    load_zero_points(&panels[1], 1)};
  ISB_NO_UNROLL for (size_t offset = 0; offset < half; offset += (size_t)2 * BLOCK) {
    ISB_UNROLL for (size_t vector = 0; vector < 2; vector++) {
      const size_t i = offset + vector * BLOCK;
      const vi16 e = vi16_sub(vi16_load_i8(left + i), left_zero_points[vector]),
                 f = vi16_sub(vi16_load_i8(right + i), right_zero_points[vector]),
                 g = vi16_sub(vi16_load_i8(left + half + i), left_zero_points[vector]),
                 h = vi16_sub(vi16_load_i8(right + half + i), right_zero_points[vector]);
      const vi16 s = vi16_sub(h, vi16_sub(f, e));
      store_factors((int16_t *)weights + i, half,
                    (vi16[]){g, vi16_sub(g, s), h, vi16_sub(f, e), e, s, vi16_sub(h, f)});
    }
  }
}

// The result's quadrants replace the first four products.
ISB_INLINE void combine_products(int32_t *products, size_t half_m, const int32_t *params) {
  const sums left_bias = header_row(params, ROW_BIAS),
             right_bias = header_row(params, BLOCK_ROWS + ROW_BIAS);
  const size_t stride = half_m * BLOCK;
  ISB_NO_UNROLL for (int32_t *row = products; row != products + stride; row += BLOCK) {
    sums p[STRASSEN_PRODUCTS];
    ISB_UNROLL for (size_t i = 0; i < STRASSEN_PRODUCTS; i++) p[i] = sums_load(row + i * stride);
    const sums shared = sums_add(p[4], p[5]), lower = sums_add(shared, p[6]),
               right = sums_add(p[3], right_bias);
    sums_store(row, sums_add(sums_add(p[0], p[4]), left_bias));
    sums_store(row + stride, sums_add(sums_add(p[1], lower), left_bias));
    sums_store(row + 2 * stride, sums_add(sums_add(p[2], shared), right));
    sums_store(row + 3 * stride, sums_add(lower, right));
  }
}

void MATMUL(strassen)(const void *lhs, size_t half_m, size_t k_blocks, const int32_t *weights,
                      const int32_t *params, int32_t *acc) {
  const uint8_t *from = lhs;
  int32_t *to = acc;
  ISB_NO_UNROLL for (size_t p = 0; p < STRASSEN_PRODUCTS; p++, weights += k_blocks * BLOCK) {
    ISB_NO_UNROLL for (size_t row = 0; row < half_m; row += GEMM_MR) {
      sums tile[GEMM_MR];
      ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++) tile[i] = sums_splat(0);
      multiply_tile(tile, GEMM_MR, from, STRASSEN_LHS_STRIDE, k_blocks, weights);
      ISB_UNROLL for (size_t i = 0; i < GEMM_MR; i++, to += BLOCK) sums_store(to, tile[i]);
      from += k_blocks * sizeof(int32_t);
    }
  }
  combine_products(acc, half_m, params);
}
