// The per-backend symbols of this directory. kernels.h and format.h document them.
#ifndef ISB_CORE_KERNELS_MATMUL_LOOPS_H_
#define ISB_CORE_KERNELS_MATMUL_LOOPS_H_

#include "core/kernels/matmul/kernels.h"

#define MATMUL(name) ISB_PER_BACKEND(isb_matmul_##name)

extern const isb_weight_format MATMUL(format_float32), MATMUL(format_float16),
    MATMUL(format_weight_only_8bit), MATMUL(format_i16dot), MATMUL(format_i16dot_asymmetric),
    MATMUL(format_i8dot);

size_t MATMUL(get_integer_packed_size)(const isb_packed_weights *weights);
void MATMUL(pack_integer_row)(const isb_packed_weights *weights, size_t panel, size_t lane,
                              const isb_weight_row *row);
void MATMUL(unpack_integer_row)(const isb_packed_weights *weights, size_t panel, size_t lane,
                                size_t first, size_t count, void *values);

void MATMUL(winograd_pack_rhs)(const isb_panel *panel, void *weights);
void MATMUL(winograd_pack_lhs)(const isb_images *images, const uint8_t *const *pixels, void *row);
void MATMUL(winograd)(const isb_images *images, const void *lhs, size_t stride,
                      const size_t *tile_offsets, const int32_t *weights, const int32_t *params,
                      const isb_block_output *output);

void MATMUL(strassen_pack_lhs)(const isb_images *images, size_t first_pixel, size_t count,
                               void *lhs);
void MATMUL(strassen_pack_rhs)(const isb_panel panels[2], void *weights);
void MATMUL(strassen)(const void *lhs, size_t half_m, size_t k_blocks, const int32_t *weights,
                      const int32_t *params, int32_t *acc);

#endif  // ISB_CORE_KERNELS_MATMUL_LOOPS_H_
