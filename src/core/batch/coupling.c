#include "core/batch/coupling.h"

#include "core/operators/blockwise/layout.h"

extern const isb_operator isb_op_all, isb_op_along, isb_op_any, isb_op_arg_max, isb_op_batch_matmul,
    isb_op_broadcast, isb_op_concatenate, isb_op_cumsum, isb_op_exact_softmax, isb_op_gather,
    isb_op_gather_elements, isb_op_gather_nd, isb_op_gru_steps, isb_op_integer_matmul,
    isb_op_integer_power, isb_op_lstm_steps, isb_op_mean, isb_op_measure_range, isb_op_one_hot,
    isb_op_pad_axes, isb_op_permute, isb_op_reduce_max, isb_op_reduce_min, isb_op_reduce_product,
    isb_op_reverse, isb_op_rms_normalize, isb_op_scatter_elements, isb_op_scatter_nd,
    isb_op_slice_axes, isb_op_split, isb_op_stack, isb_op_sum, isb_op_swap_with_last, isb_op_tile,
    isb_op_top_k, isb_op_triangle;

// These change the size of any axis that they work along.
static bool shows_axes_in_shape(const isb_operator *op) {
  static const isb_operator *const operators[] = {&isb_op_all,
                                                  &isb_op_along,
                                                  &isb_op_any,
                                                  &isb_op_arg_max,
                                                  &isb_op_batch_matmul,
                                                  &isb_op_broadcast,
                                                  &isb_op_concatenate,
                                                  &isb_op_integer_matmul,
                                                  &isb_op_mean,
                                                  &isb_op_measure_range,
                                                  &isb_op_one_hot,
                                                  &isb_op_permute,
                                                  &isb_op_reduce_max,
                                                  &isb_op_reduce_min,
                                                  &isb_op_reduce_product,
                                                  &isb_op_split,
                                                  &isb_op_stack,
                                                  &isb_op_sum,
                                                  &isb_op_swap_with_last,
                                                  &isb_op_tile};
  for (size_t i = 0; i < ISB_COUNT_OF(operators); i++) {
    if (op == operators[i]) return true;
  }
  return op->is_elementwise || op == &isb_op_integer_power;
}

bool isb_is_indexing(const isb_operator *op) {
  return op == &isb_op_gather || op == &isb_op_gather_elements || op == &isb_op_gather_nd ||
         op == &isb_op_scatter_elements || op == &isb_op_scatter_nd;
}

// Inference has checked that `axis` is in range.
static size_t wrap_axis(int32_t axis, size_t rank) { return (size_t)axis + (axis < 0 ? rank : 0); }

static size_t get_axis_parameter(const isb_step *step, const char *name) {
  return wrap_axis((int32_t)isb_node_number(step->node, name, 0), step->inputs[0]->shape.rank);
}

// Returns the index of `axis` in an operand that lists axes, or SIZE_MAX. NULL lists every axis.
static size_t find_listed_axis(const isb_value *axes, size_t axis, size_t rank) {
  for (size_t i = 0; axes && i < axes->count; i++) {
    if (wrap_axis(isb_get_operand_int(axes, i), rank) == axis) return i;
  }
  return axes ? SIZE_MAX : axis;
}

// Whether entry `index` of an optional operand exists and is negative.
static bool is_negative_at(const isb_value *operand, size_t index) {
  return operand && index < operand->count && isb_get_operand_int(operand, index) < 0;
}

static bool is_indexed_axis(const isb_step *step, size_t axis) {
  const isb_operator *op = step->node->op;
  if (op != &isb_op_gather_nd && op != &isb_op_scatter_nd)
    return axis == get_axis_parameter(step, "axis");
  const size_t first_axis = get_axis_parameter(step, "batch_dims");
  return axis >= first_axis && axis < first_axis + isb_dim_from_end(&step->inputs[1]->shape, 1);
}

bool isb_couples_axis(const isb_step *step, size_t index, size_t axis) {
  enum { SLICE_STRIDES = 3, SLICE_AXES = 4, PAD_AMOUNTS = 1, PAD_AXES = 3 };
  const isb_operator *op = step->node->op;
  isb_value *const *inputs = step->inputs;
  const size_t rank = inputs[index]->shape.rank;
  if (shows_axes_in_shape(op)) return false;
  if (isb_is_indexing(op)) return index == 0 && is_indexed_axis(step, axis);
  if (op == &isb_op_block_gather) return index != BLOCK_OPERAND;
  if (op == &isb_op_block_matmul) return index != BLOCK_OPERAND || axis + 1 == rank;
  if (op == &isb_op_exact_softmax || op == &isb_op_rms_normalize)
    return axis >= get_axis_parameter(step, "first_axis");
  if (op == &isb_op_top_k) return axis + 1 == rank;
  if (op == &isb_op_triangle) return axis + 2 >= rank;
  if (op == &isb_op_cumsum || op == &isb_op_reverse)
    return find_listed_axis(inputs[1], axis, rank) != SIZE_MAX;
  if (op == &isb_op_slice_axes)
    return is_negative_at(inputs[SLICE_STRIDES], find_listed_axis(inputs[SLICE_AXES], axis, rank));
  if (op == &isb_op_pad_axes) {
    // Padding that keeps the size is a shift, and has an amount at both ends.
    const size_t entry = find_listed_axis(inputs[PAD_AXES], axis, rank);
    return entry != SIZE_MAX && isb_get_operand_int(inputs[PAD_AMOUNTS], entry) != 0;
  }
  // The input of a recurrence is [time, batch, gates].
  if ((op == &isb_op_lstm_steps || op == &isb_op_gru_steps) && index == 0) return axis != 1;
  // Convolution, pooling, attention and the rest take the batch as axis 0.
  return axis != 0 || isb_node_number(step->node, "axis", 1) == 0;
}
