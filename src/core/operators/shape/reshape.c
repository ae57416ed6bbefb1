// Operators that only change or read shapes: the reshapes, SHAPE, RANK and BROADCAST_SHAPES.
#include "core/operators/checks.h"

typedef struct reshape_parameters {
  isb_list list;         // The new shape or the axes to squeeze, if they are not an input.
  int32_t copies_zeros;  // A dimension of 0 copies the input's dimension.
  int32_t
      noop_with_empty_axes;  // With no axes, SQUEEZE removes nothing instead of all axes of size 1.
  int32_t axis;
  int32_t keeps_leading_axes;  // FLATTEN keeps the axes before `axis` instead of merging them.
} reshape_parameters;

static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(reshape_parameters, list, 0),
    ISB_PARAMETER(reshape_parameters, copies_zeros, 0),
    ISB_PARAMETER(reshape_parameters, noop_with_empty_axes, 0),
    ISB_PARAMETER(reshape_parameters, axis, 0),
    ISB_PARAMETER(reshape_parameters, keeps_leading_axes, 0),
    {0}};

static isobit_status reshape_to(isb_step *step, const isb_shape *shape) {
  ISB_TRY(isb_step_set_shape(step, shape));
  REQUIRE(step->error, step->outputs[0]->count == step->inputs[0]->count,
          "the new shape %s has %zu elements, but must have the input's %zu",
          isb_format_shape(shape).text, step->outputs[0]->count, step->inputs[0]->count);
  isb_step_alias(step);
  return ISOBIT_OK;
}

static isobit_status shape_reshape(isb_step *step) {
  const isb_value *list = step->inputs[1];
  if (list && list->shape.rank != 1) list = NULL;
  const reshape_parameters *parameters = step->parameters;
  const isb_shape *input = &step->inputs[0]->shape;
  const size_t rank = list ? list->count : parameters->list.count;
  ISB_TRY(isb_check_rank(rank, step->error));
  isb_shape shape = {.rank = rank};
  size_t inferred_axis = rank;
  for (size_t i = 0; i < rank; i++) {
    const int32_t dim = list ? isb_get_operand_int(list, i) : parameters->list.items[i];
    REQUIRE(step->error, dim >= 0 || (dim == -1 && inferred_axis == rank),
            "shape[%zu] is %d, but the only negative dimension allowed is a single -1", i, dim);
    if (dim < 0) inferred_axis = i;
    shape.dims[i] = dim < 0 ? 1 : (size_t)dim;
    if (dim != 0 || !parameters->copies_zeros) continue;
    REQUIRE(step->error, i < input->rank,
            "shape[%zu] is 0 (copy the input dimension), but the input has rank %zu", i,
            input->rank);
    shape.dims[i] = input->dims[i];
  }
  if (inferred_axis < rank) {
    const size_t known_count = isb_shape_product(&shape, 0, rank);
    shape.dims[inferred_axis] = known_count ? step->inputs[0]->count / known_count : 0;
  }
  return reshape_to(step, &shape);
}

static isobit_status shape_squeeze(isb_step *step) {
  const isb_shape *input = &step->inputs[0]->shape;
  const isb_value *list = step->inputs[1];
  const reshape_parameters *parameters = step->parameters;
  const size_t count = list ? list->count : parameters->list.count;
  unsigned axes = count || parameters->noop_with_empty_axes ? 0 : ~0U;
  for (size_t i = 0; i < count; i++) {
    size_t axis;
    ISB_TRY(isb_resolve_axis(list ? isb_get_operand_int(list, i) : parameters->list.items[i],
                             input->rank, &axis, step->error));
    REQUIRE(step->error, input->dims[axis] == 1,
            "axis %zu has size %zu, but only an axis of size 1 can be squeezed", axis,
            input->dims[axis]);
    axes |= 1U << axis;
  }
  isb_shape shape = {0};
  for (size_t i = 0; i < input->rank; i++) {
    if (input->dims[i] != 1 || !(axes >> i & 1)) isb_shape_append(&shape, input->dims[i]);
  }
  return reshape_to(step, &shape);
}

// `axes` are indices into the output shape.
static isobit_status shape_expand_dims(isb_step *step) {
  const isb_value *list = step->inputs[1];
  const size_t *dim = step->inputs[0]->shape.dims;
  isb_shape shape = {.rank = size_add(step->inputs[0]->shape.rank, list->count)};
  ISB_TRY(isb_check_rank(shape.rank, step->error));
  unsigned new_axes = 0;
  for (size_t i = 0; i < list->count; i++) {
    size_t axis;
    ISB_TRY(isb_resolve_axis(isb_get_operand_int(list, i), shape.rank, &axis, step->error));
    ISB_TRY(isb_add_unique_axis(&new_axes, axis, step->error));
  }
  for (size_t i = 0; i < shape.rank; i++) shape.dims[i] = new_axes >> i & 1 ? 1 : *dim++;
  return reshape_to(step, &shape);
}

// Reshapes to [product of dims before `axis`, product of the rest]. `axis` may equal the rank.
static isobit_status shape_flatten(isb_step *step) {
  const isb_shape *input = &step->inputs[0]->shape;
  const reshape_parameters *parameters = step->parameters;
  size_t axis;
  ISB_TRY(isb_resolve_axis(parameters->axis, input->rank + (parameters->axis >= 0), &axis,
                           step->error));
  isb_shape shape = {1, {isb_shape_product(input, 0, axis)}};
  if (parameters->keeps_leading_axes) shape = isb_shape_splice(input, axis, input->rank, NULL);
  isb_shape_append(&shape, isb_shape_product(input, axis, input->rank));
  return reshape_to(step, &shape);
}

// Reshapes a per-channel vector to broadcast along `axis` of the second input. A single element
// becomes a scalar.
static isobit_status shape_along(isb_step *step) {
  const size_t count = step->inputs[0]->count;
  if (count == 1) return reshape_to(step, &(isb_shape){0});
  isb_shape shape = step->inputs[1]->shape;
  size_t axis;
  ISB_TRY(isb_resolve_axis(((const reshape_parameters *)step->parameters)->axis, shape.rank, &axis,
                           step->error));
  REQUIRE(step->error, shape.dims[axis] == count,
          "a per-channel input has %zu elements, expected 1 or the channel count %zu", count,
          shape.dims[axis]);
  for (size_t i = 0; i < shape.rank; i++) shape.dims[i] = i == axis ? count : 1;
  return reshape_to(step, &shape);
}

// `step->state` is the list to write.
static isobit_status write_list(const isb_step *step) {
  const isb_shape *shape = step->state;
  const isb_value *output = step->outputs[0];
  for (size_t i = 0; i < shape->rank; i++) {
    isb_store_integer(output->data, output->dtype, i, (int64_t)shape->dims[i]);
  }
  return ISOBIT_OK;
}

// Makes the step output `list`: as a vector if `rank` is 1, or as a scalar if it is 0.
static isobit_status set_output_list(isb_step *step, const isb_shape *list, size_t rank) {
  isb_shape *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  *state = *list;
  step->run = write_list;
  return isb_step_set_shape(step, &(isb_shape){rank, {list->rank}});
}

static isobit_status shape_get_shape(isb_step *step) {
  return set_output_list(step, &step->inputs[0]->shape, 1);
}

static isobit_status shape_get_rank(isb_step *step) {
  return set_output_list(step, &(isb_shape){1, {step->inputs[0]->shape.rank}}, 0);
}

static isobit_status shape_broadcast_shapes(isb_step *step) {
  isb_shape shape, other;
  ISB_TRY(isb_read_shape(step->inputs[0], &shape, step->error));
  ISB_TRY(isb_read_shape(step->inputs[1], &other, step->error));
  ISB_TRY(isb_check_broadcast(&shape, &other, step->error));
  return set_output_list(step, &shape, 1);
}

const isb_operator isb_op_reshape = {
    .inputs =
        ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                   {"shape", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .parameters = parameter_list,
    .shape = shape_reshape,
};

const isb_operator isb_op_squeeze = {
    .inputs =
        ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                   {"axes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .parameters = parameter_list,
    .shape = shape_squeeze,
};

const isb_operator isb_op_expand_dims = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"axes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .shape = shape_expand_dims,
};

const isb_operator isb_op_flatten = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = parameter_list,
    .shape = shape_flatten,
};

const isb_operator isb_op_along = {
    .inputs = ISB_INPUTS({"vector", .types = ISB_ANY_TYPE},
                         {"like", .types = ISB_ANY_TYPE, .role = ISB_SHAPE_ONLY}),
    .parameters = parameter_list,
    .shape = shape_along,
};

const isb_operator isb_op_shape = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE, .role = ISB_SHAPE_ONLY}),
    .output_types = ISB_INDICES,
    .shape = shape_get_shape,
};

const isb_operator isb_op_rank = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE, .role = ISB_SHAPE_ONLY}),
    .output_types = ISB_INDICES,
    .shape = shape_get_rank,
};

const isb_operator isb_op_broadcast_shapes = {
    .inputs = ISB_INPUTS({"shape", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                         {"other", .role = ISB_SHAPE_OPERAND}),
    .shape = shape_broadcast_shapes,
};
