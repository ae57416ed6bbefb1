// ONNX images are NCHW, or NCW in 1-D. Sliding-window operators take NHWC, so a translation emits a
// transpose before and after. The layout pass removes the pairs that cancel.
#ifndef ISB_CORE_FORMATS_ONNX_OPERATORS_IMAGES_H_
#define ISB_CORE_FORMATS_ONNX_OPERATORS_IMAGES_H_

#include "core/formats/onnx/import.h"

// Returns the number of spatial axes, from the attributes or else the rank of `weights`. Anything
// but 1 or 2 is unsupported.
size_t isb_get_spatial_rank(isb_import_context *ctx, const isb_tensor *weights);
isb_tensor *isb_emit_to_nhwc(isb_import_context *ctx, isb_tensor *nchw, size_t spatial_rank);
isb_tensor *isb_emit_to_nchw(isb_import_context *ctx, isb_tensor *nhwc, size_t spatial_rank);
// Sets the strides, dilations and padding of `output`'s node from the attributes.
isb_tensor *isb_with_window(isb_import_context *ctx, isb_tensor *output, size_t spatial_rank);
// Sets the parameters `y_name` and `x_name` from an attribute with one value per spatial axis.
void isb_with_pair(isb_import_context *ctx, isb_tensor *output, size_t spatial_rank,
                   const char *attribute, const char *y_name, const char *x_name);

#endif  // ISB_CORE_FORMATS_ONNX_OPERATORS_IMAGES_H_
