// The algorithms that compute an isb_gemm: the im2col GEMM driver, and alternatives for particular
// shapes. All read the same packed weights. The alternatives require contiguous tensors.
#ifndef ISB_CORE_COMPUTE_CONV_CONV_H_
#define ISB_CORE_COMPUTE_CONV_CONV_H_

#include "core/compute/matmul/gemm.h"

typedef struct isb_conv_algorithm {
  // Returns the bytes for all of the context's threads. Saturates at SIZE_MAX.
  size_t (*get_scratch_size)(const isobit_context *context, const isb_gemm *gemm);
  void (*run)(const isobit_context *context, const isb_gemm *gemm, const isb_gemm_buffers *buffers);
} isb_conv_algorithm;

// Returns the fastest of the next three.
const isb_conv_algorithm *isb_select_conv_algorithm(const isb_gemm *gemm);

extern const isb_conv_algorithm isb_im2col, isb_winograd, isb_strassen;
bool isb_should_use_winograd(const isb_gemm *gemm);
bool isb_should_use_strassen(const isb_gemm *gemm);

// Skips the taps that are in the padding, for a window that is much larger than the input.
// Requires strides and dilations of 1.
extern const isb_conv_algorithm isb_clipped_conv;
bool isb_should_clip_window(const isb_window *window);
// The maximum number of taps of one window that are inside the input.
size_t isb_count_inside_taps(const isb_window *window);

// Up to this k, a sum of products of 8-bit values minus their zero points fits an int32.
enum { ISB_MAX_INT32_K = INT32_MAX / (UINT8_MAX * UINT8_MAX) };
// For a larger k: accumulates in int64, and stores float(sum) without an epilogue.
extern const isb_conv_algorithm isb_int64_gemm;

// Output channel c reads input channel c / (n / input channels). A row of W holds the channel's
// taps: in order for float32, and at isb_get_depthwise_tap_index for 8-bit weights.
extern const isb_conv_algorithm isb_depthwise;

// The k of 8-bit depthwise weights, and the index of a tap within it. Other indices hold the zero
// point.
size_t isb_get_depthwise_k(size_t taps_y, size_t taps_x);
size_t isb_get_depthwise_tap_index(size_t taps_y, size_t taps_x, size_t tap);

#endif  // ISB_CORE_COMPUTE_CONV_CONV_H_
