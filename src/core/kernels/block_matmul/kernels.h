// The weight formats for block-quantized matrices: unsigned 4-bit or 8-bit weights q, with a scale
// and a zero point for each K block. The input and the accumulators are float32.
#ifndef ISB_CORE_KERNELS_BLOCK_MATMUL_KERNELS_H_
#define ISB_CORE_KERNELS_BLOCK_MATMUL_KERNELS_H_

#include "core/kernels/matmul/kernels.h"

// The largest blocks whose packed LHS fits GEMM_MAX_LHS_BYTES.
enum { ISB_MAX_FLOAT_BLOCK_SIZE = 512, ISB_MAX_QUANTIZED_BLOCK_SIZE = 1024 };

typedef enum isb_zero_point_kind {
  ISB_DEFAULT_ZERO_POINTS,  // All are 2^(bits - 1), and none is stored.
  ISB_INTEGER_ZERO_POINTS,
  ISB_FLOAT_ZERO_POINTS
} isb_zero_point_kind;

typedef struct isb_block_format_spec {
  size_t bits;        // 4 or 8.
  size_t block_size;  // A multiple of 8. With `quantizes_lhs`, a power of two of at least 16.
  isb_zero_point_kind zero_points;
  // Selects MatMulNBits' accuracy_level 4, which excludes ISB_FLOAT_ZERO_POINTS. Otherwise the
  // result is that of a float32 GEMM with the weights (q - zero point) * scale.
  bool quantizes_lhs;
} isb_block_format_spec;

// In an isb_weight_row, `values` are whole blocks, with the low nibble of a byte first. The scales
// and the zero points are float32.
typedef struct isb_block_format {
  isb_weight_format base;
  isb_block_format_spec spec;
  size_t word_count;    // The 32-bit words of one column in a block.
  size_t header_bytes;  // The scales and zero points of a block.
  uint32_t word_flip;   // Each packed word is XORed with this.
} isb_block_format;

typedef struct isb_block_matmul_kernels {
  void (*init_format)(const isb_block_format_spec *spec, isb_block_format *format);
} isb_block_matmul_kernels;

ISB_KERNEL_FAMILY(block_matmul)

#endif  // ISB_CORE_KERNELS_BLOCK_MATMUL_KERNELS_H_
