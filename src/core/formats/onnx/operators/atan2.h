// ONNX has no Atan2, so PyTorch exports atan2(y, x) as
//
//   a = Atan(y / x)
//   Where(x < 0, Where(y > 0, a + pi, a - pi), a)
//
// For y = +0 and x < 0 that is -pi, where atan2 is +pi. The case is common in audio models: the
// imaginary part of an STFT is exactly +0 at DC and Nyquist. docs/onnx.md lists this deviation.
#ifndef ISB_CORE_FORMATS_ONNX_OPERATORS_ATAN2_H_
#define ISB_CORE_FORMATS_ONNX_OPERATORS_ATAN2_H_

#include "core/formats/onnx/import.h"

// Takes the inputs of a Where. If it is the pattern's outer one, returns a replacement for
// `if_true` that tests the sign bit of y. Otherwise returns `if_true`.
isb_tensor *isb_correct_atan2(isb_import_context *ctx, const isb_tensor *condition,
                              isb_tensor *if_true, const isb_tensor *if_false);

#endif  // ISB_CORE_FORMATS_ONNX_OPERATORS_ATAN2_H_
