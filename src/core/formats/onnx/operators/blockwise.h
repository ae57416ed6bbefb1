// How the translations of standard operators reach the block operators.
#ifndef ISB_CORE_FORMATS_ONNX_OPERATORS_BLOCKWISE_H_
#define ISB_CORE_FORMATS_ONNX_OPERATORS_BLOCKWISE_H_

#include "core/formats/onnx/import.h"

// Translates a DequantizeLinear that has a `block_size` or a 4-bit input.
isb_tensor *isb_emit_block_dequantize(isb_import_context *ctx, int32_t axis, int32_t block_size);
// Each returns NULL unless `weights` or `table` is such a node, whose values can stay quantized.
isb_tensor *isb_try_block_matmul(isb_import_context *ctx, isb_tensor *x, isb_tensor *weights,
                                 bool transposes_weights);
isb_tensor *isb_try_block_gather(isb_import_context *ctx, isb_tensor *table, isb_tensor *indices,
                                 int32_t axis);

void isb_translate_matmul_nbits(isb_import_context *ctx);
void isb_translate_gather_block_quantized(isb_import_context *ctx);

#endif  // ISB_CORE_FORMATS_ONNX_OPERATORS_BLOCKWISE_H_
