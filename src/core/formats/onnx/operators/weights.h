// Finds a constant weight matrix behind Transpose and DequantizeLinear nodes. A language model's
// output layer often has that form and is its largest constant, so it is packed once, directly from
// the file.
#ifndef ISB_CORE_FORMATS_ONNX_OPERATORS_WEIGHTS_H_
#define ISB_CORE_FORMATS_ONNX_OPERATORS_WEIGHTS_H_

#include "core/formats/onnx/import.h"

// If `tensor` is the Transpose of a matrix, flips `*is_transposed` and returns that matrix.
// Otherwise returns `tensor`.
isb_tensor *isb_skip_transpose(isb_tensor *tensor, bool *is_transposed);
// Returns a constant with the values of `weights`, and flips `*is_transposed` if it is their
// transpose. Returns `weights` if there is no such constant.
isb_tensor *isb_find_weights(isb_import_context *ctx, isb_tensor *weights, bool *is_transposed);

#endif  // ISB_CORE_FORMATS_ONNX_OPERATORS_WEIGHTS_H_
