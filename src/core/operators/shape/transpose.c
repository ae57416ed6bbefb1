// Axis permutations. TRANSPOSE takes the permutation as an input and PERMUTE as a parameter.
// SWAP_WITH_LAST exchanges one axis with the last.
#include "core/operators/shape/transpose.h"

#include "core/operators/checks.h"
#include "core/operators/shape/view.h"

static isobit_status plan_transpose(isb_step *step, const isb_shape *input, const isb_list *order) {
  isb_shape shape = {.rank = input->rank};
  REQUIRE(step->error, order->count == shape.rank,
          "the permutation has %zu axes, expected the input's rank %zu", order->count, shape.rank);
  size_t input_strides[ISB_MAX_RANK], strides[ISB_MAX_RANK];
  isb_shape_strides(input, isobit_dtype_size(step->inputs[0]->dtype), input_strides);
  unsigned seen = 0;
  for (size_t i = 0; i < shape.rank; i++) {
    size_t axis;
    ISB_TRY(isb_resolve_axis(order->items[i], shape.rank, &axis, step->error));
    ISB_TRY(isb_add_unique_axis(&seen, axis, step->error));
    shape.dims[i] = input->dims[axis];
    strides[i] = input_strides[axis];
  }
  return isb_step_view(step, &shape, strides, 0);
}

static isobit_status shape_transpose(isb_step *step) {
  isb_list order = {.count = step->inputs[1]->count};
  for (size_t i = 0; i < size_min(order.count, ISB_MAX_RANK); i++)
    order.items[i] = isb_get_operand_int(step->inputs[1], i);
  return plan_transpose(step, &step->inputs[0]->shape, &order);
}

static isobit_status shape_permute(isb_step *step) {
  const isb_permutation *parameters = step->parameters;
  isb_shape input = step->inputs[0]->shape;
  isb_list order = parameters->order;
  while (parameters->broadcasts && input.rank < order.count)
    input = isb_shape_splice(&input, 0, 0, &(isb_shape){1, {1}});
  for (; parameters->order.count == 0 && order.count < input.rank; order.count++)
    order.items[order.count] = (int32_t)(input.rank - 1 - order.count);
  if (order.items[0] < 0 && order.count < input.rank) {
    const size_t leading_count = input.rank - order.count;
    for (size_t i = 0; i < input.rank; i++)
      order.items[i] = i < leading_count ? (int32_t)i : parameters->order.items[i - leading_count];
    order.count = input.rank;
  }
  if (order.count == input.rank) return plan_transpose(step, &input, &order);
  return isb_fail(step->error, ISOBIT_ERROR_SHAPE, "its input needs %zu dimensions, but has %zu",
                  order.count, input.rank);
}

typedef struct swap_parameters {
  int32_t axis;
} swap_parameters;

static isobit_status shape_swap(isb_step *step) {
  const isb_shape *input = &step->inputs[0]->shape;
  size_t axis;
  ISB_TRY(isb_step_axis(step, ((const swap_parameters *)step->parameters)->axis, &axis));
  isb_list order = {input->rank, {0, 1, 2, 3, 4, 5, 6, 7}};
  order.items[input->rank - 1] = (int32_t)axis;
  order.items[axis] = (int32_t)input->rank - 1;
  return plan_transpose(step, input, &order);
}

const isb_operator isb_op_transpose = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"order", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .shape = shape_transpose,
};

const isb_operator isb_op_permute = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(isb_permutation, order, 0),
                                 ISB_PARAMETER(isb_permutation, restores_layout, 0),
                                 ISB_PARAMETER(isb_permutation, broadcasts, 0)),
    .shape = shape_permute,
};

const isb_operator isb_op_swap_with_last = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(swap_parameters, axis, -1)),
    .shape = shape_swap,
};
