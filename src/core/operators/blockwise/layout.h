// Block-quantized tensors as ONNX files store them. An element is (q - zero point) * scale, where
// q has 4 or 8 bits, and `block_size` consecutive elements along one axis share the other two.
#ifndef ISB_CORE_OPERATORS_BLOCKWISE_LAYOUT_H_
#define ISB_CORE_OPERATORS_BLOCKWISE_LAYOUT_H_

#include "core/graph/operator.h"

// The inputs of all block operators. The operand is the indices of a gather, or the LHS of a
// matmul. 4-bit values and zero points are uint8 tensors, with the low nibble first.
enum { BLOCK_VALUES, BLOCK_SCALES, BLOCK_ZERO_POINTS, BLOCK_OPERAND, BLOCK_BIAS };

#define ISB_BLOCK_INPUTS                                            \
  {"values", .types = ISB_8BIT}, {"scales", .types = ISB_FLOATS}, { \
    "zero_points", .types = ISB_FLOATS_OR_8BIT, .is_optional = true \
  }

typedef enum isb_block_convention {
  // The standard's: no padding, and a default zero point of 0. With 4 bits, `shape` is the shape.
  ISB_BLOCKS_STANDARD,
  // In these two the default zero point is 2^(bits - 1), and each row of 4-bit zero points is
  // padded to whole bytes.
  ISB_BLOCKS_GATHER,  // The last axis of the values counts bytes.
  ISB_BLOCKS_MATMUL   // `shape` is [n, k], and each row of values is padded to whole blocks.
} isb_block_convention;

typedef struct isb_block_parameters {
  int32_t convention, bits, is_signed, axis;
  int32_t block_size;  // 0 means one scale, or one for each index of `axis`.
  int32_t gather_axis;
  int32_t transposes_weights;  // Whether a matmul's weights are [n, k], and not [k, n].
  int32_t quantizes_input;     // As `quantizes_lhs` in isb_block_format_spec.
  isb_list shape;
} isb_block_parameters;

extern const isb_parameter isb_block_parameter_list[];
extern const isb_operator isb_op_block_dequantize, isb_op_block_gather, isb_op_block_matmul;

// The tensor as [outer][length][inner], with the blocks along `length`. Layouts are compared with
// memcmp, so all fields have the size of a pointer.
typedef struct isb_block_layout {
  isb_shape shape;
  size_t axis, length, inner;
  size_t stored_length;  // `length` with its padding.
  size_t bits, block_size;
  // In scales. Zero points have the same strides, except for the outer one.
  size_t outer_stride, block_stride, inner_stride, zero_point_outer_stride;
  // Signed values and zero points are XORed with `sign_flip`, which makes them unsigned.
  size_t sign_flip, default_zero_point, has_float_zero_points;
} isb_block_layout;

// The data of the first three inputs. `zero_points` may be NULL.
typedef struct isb_block_data {
  const uint8_t *values;
  const float *scales;
  const void *zero_points;
} isb_block_data;

// Each checks the shapes of the first three inputs, and describes them. The second requires that
// they are constants.
isobit_status isb_get_step_block_layout(const isb_step *step, isb_block_layout *layout);
isobit_status isb_get_node_block_layout(const isb_node *node, isb_block_layout *layout,
                                        isobit_error *error);
isb_block_data isb_get_block_data(const isb_step *step);

// Element `index` of an array of values or of integer zero points, as an unsigned number.
static inline uint32_t load_block_value(const isb_block_layout *layout, const uint8_t *bytes,
                                        size_t index) {
  const uint32_t value = layout->bits == 8 ? bytes[index] : bytes[index / 2] >> index % 2 * 4 & 15;
  return value ^ (uint32_t)layout->sign_flip;
}

// Reads the scale and the unsigned zero point of element [outer][index][inner].
void isb_read_block_quantization(const isb_block_layout *layout, const isb_block_data *data,
                                 size_t outer, size_t index, size_t inner, float *scale,
                                 float *zero_point);
// Dequantizes elements [first, first + count), in row-major order.
void isb_dequantize_blocks(const isb_block_layout *layout, const isb_block_data *data, size_t first,
                           size_t count, float *output);

#endif  // ISB_CORE_OPERATORS_BLOCKWISE_LAYOUT_H_
