// Packs weight tensors, and shares each packed constant between the nodes that use it: GEMMs with
// the same view of it, and Gather.
#ifndef ISB_CORE_OPERATORS_NN_PACKING_H_
#define ISB_CORE_OPERATORS_NN_PACKING_H_

#include "core/compute/matmul/weights.h"
#include "core/graph/operator.h"

typedef struct isb_weight_view isb_weight_view;

// Copies row `index` of W from a tensor with elements of `size` bytes. `row` starts filled with the
// zero point.
typedef void isb_row_gatherer(const isb_weight_view *view, const char *tensor, size_t size,
                              size_t index, char *row);

// How a tensor maps to the matrix W[n][k]. Views are compared with memcmp, so all fields have the
// size of a pointer.
struct isb_weight_view {
  size_t n, k;
  size_t channels, channel_axis;  // Row i has the scale and zero point of channel i % channels.
  isb_row_gatherer *gather_row;   // NULL if the tensor is W in row-major order.
  // For `gather_row`. `group_channels` counts the input channels of one group.
  size_t taps_y, taps_x, stride_y, stride_x, dilation_y, dilation_x, group_channels, groups;
  size_t is_depthwise;
};

// For a tensor of shape [k][n].
isb_row_gatherer isb_gather_transposed_row;
// Copies `count` elements of `size` bytes, which are `stride` elements apart in `from`.
void isb_copy_strided(char *to, const char *from, size_t stride, size_t count, size_t size);

// One packed form of a weight tensor.
typedef struct isb_packing {
  const isb_tensor *tensor;
  isb_weight_view view;
  const int32_t *zero_points;  // NULL while they are unknown.
  size_t zero_point_count;     // 1, or one for each channel.
  isb_packed_weights weights;
  struct isb_packing *next;  // The next form of the same constant.
} isb_packing;

// Selects the weight format of a packing that has its `tensor` and `view`, and plans its layout.
// If `view.channels` or `zero_point_count` is 0, it comes from the tensor. `input_dtype` is the
// type of the node's input, and `weights_dtype` that of its weights, of which `tensor` may be the
// quantized source.
isobit_status isb_plan_packing(isb_packing *packing, isobit_dtype input_dtype,
                               isobit_dtype weights_dtype, isobit_backend backend,
                               isobit_error *error);
// Finds a packing of the same constant that equals `requested`, or adds one, which the loader fills
// once the model is known to fit.
isobit_status isb_share_packing(isb_loader *loader, const isb_packing *requested,
                                isb_packing **shared);

static inline size_t get_source_row_size(const isb_packing *packing) {
  return packing->view.k * isobit_dtype_size(packing->tensor->dtype);
}
// Packs a tensor that is in memory. `row_buffer` has get_source_row_size bytes.
void isb_pack_tensor(const isb_packing *packing, const char *values, char *row_buffer);

// Reads a constant from packed weights, so that a tied embedding is stored once.
typedef struct isb_packed_table {
  const isb_packed_weights *weights;
  bool is_transposed;  // Whether the constant is [k][n], and not [n][k].
  // If the constant is the float32 form of packed 8-bit or float16 values, their parameters.
  const isobit_quantization *quantization;
} isb_packed_table;

// Returns whether a node that has already been prepared packs this constant.
bool isb_find_packed_table(const isb_tensor *tensor, isb_packed_table *table);
// Reads elements [first, first + count) of the constant, in its row-major order.
void isb_read_packed_table(const isb_packed_table *table, size_t first, size_t count, void *values);

#endif  // ISB_CORE_OPERATORS_NN_PACKING_H_
