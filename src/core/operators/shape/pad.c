// PAD, which fills with zero (the zero point, if quantized) or with `value`; MIRROR_PAD; PAD_AXES
// (ONNX), which supports every mode and cropping; and ZEROS_LIKE.
#include "core/operators/shape/pad.h"

#include <string.h>

#include "core/compute/copy.h"
#include "core/kernels/move/kernels.h"
#include "core/operators/checks.h"

enum { INPUT, PADS, VALUE, AXES };

typedef struct pad_parameters {
  int32_t mode;          // An isb_pad_mode.
  int32_t repeats_edge;  // Mirror mode is symmetric rather than reflect.
} pad_parameters;

// `copy` moves the input, after cropping, into the output's interior.
typedef struct pad_plan {
  isb_copy copy;
  size_t before[ISB_MAX_RANK], kept[ISB_MAX_RANK];
} pad_plan;

// {before, after} for each axis.
typedef int32_t padding_table[ISB_MAX_RANK][2];

// Little-endian, so the result's low bytes are an element of any type.
static int64_t get_quantized_zero(const isb_tensor *tensor) {
  return isb_is_type(tensor->dtype, ISB_8BIT) ? tensor->quantization.zero_point : 0;
}

static isobit_status check(isb_node *node, isobit_error *error) {
  const isb_tensor *value = node->inputs[VALUE];
  return value ? isb_check_same_quantization("value", value, node->outputs[0], error) : ISOBIT_OK;
}

// Maps an `index` outside [0, count) to the index that the padding mode copies from.
static size_t get_source_index(const pad_parameters *parameters, int64_t index, int64_t count) {
  if (parameters->mode == ISB_PAD_EDGE || count == 1) return index < 0 ? 0 : (size_t)count - 1;
  const int64_t edge = parameters->repeats_edge != 0;
  const int64_t period = parameters->mode == ISB_PAD_WRAP ? count : 2 * (count - 1 + edge);
  index = (index % period + period) % period;
  return (size_t)(index < count ? index : period - edge - index);
}

// Fills the borders by copying slices of the output, one axis at a time from the innermost. Slices
// in the borders of outer axes are still uninitialized, and are overwritten later.
static void fill_borders(const isb_step *step) {
  const pad_plan *plan = step->state;
  const isb_value *output = step->outputs[0];
  size_t strides[ISB_MAX_RANK];
  isb_shape_strides(&output->shape, isobit_dtype_size(output->dtype), strides);
  for (size_t axis = output->shape.rank; axis-- > 0;) {
    const size_t slice = strides[axis], dim = output->shape.dims[axis], first = plan->before[axis];
    for (size_t i = 0; i < dim; i++) {
      if (i - first < plan->kept[axis]) continue;
      const size_t from = first + get_source_index(step->parameters, (int64_t)i - (int64_t)first,
                                                   (int64_t)plan->kept[axis]);
      isb_move_kernels_for(step->context->backend)
          ->copy_rows((char *)output->data + from * slice, dim * slice,
                      (char *)output->data + i * slice, dim * slice, output->size / (dim * slice),
                      slice);
    }
  }
}

static isobit_status run(const isb_step *step) {
  const isb_value *output = step->outputs[0];
  const bool is_constant_mode =
      ((const pad_parameters *)step->parameters)->mode == ISB_PAD_CONSTANT;
  const int64_t zero = get_quantized_zero(output->tensor);
  if (is_constant_mode) {
    isb_fill(output->data, output->count, step->inputs[VALUE] ? step->inputs[VALUE]->data : &zero,
             isobit_dtype_size(output->dtype));
  }
  isb_copy_run(step->context, step->state, step->inputs[INPUT]->data, output->data);
  if (!is_constant_mode) fill_borders(step);
  return ISOBIT_OK;
}

// Negative padding crops.
static isobit_status plan_padding(isb_step *step, padding_table padding) {
  const bool is_constant_mode =
      ((const pad_parameters *)step->parameters)->mode == ISB_PAD_CONSTANT;
  if (is_constant_mode) ISB_TRY(isb_check_element_count(step, VALUE, 1));
  pad_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  isb_shape shape = step->inputs[INPUT]->shape;
  size_t from_stride = isobit_dtype_size(step->inputs[INPUT]->dtype), to_stride = from_stride;
  isb_copy_start(&plan->copy, from_stride);
  for (size_t axis = shape.rank; axis-- > 0;) {
    const int64_t before = padding[axis][0], after = padding[axis][1],
                  dim = (int64_t)shape.dims[axis];
    const int64_t kept = dim + (before < 0 ? before : 0) + (after < 0 ? after : 0),
                  padded = dim + before + after;
    REQUIRE(step->error, padded >= 0 && (is_constant_mode || kept > 0 || padded == 0),
            "pads [%d,%d] on an axis of size %zu %s", (int)before, (int)after, shape.dims[axis],
            padded < 0 ? "crop more than that size"
                       : "leave no element to copy, which only constant mode allows");
    plan->kept[axis] = kept > 0 ? (size_t)kept : 0;
    plan->before[axis] = before > 0 ? (size_t)before : 0;
    plan->copy.from += before < 0 ? (size_t)-before * from_stride : 0;
    plan->copy.to += plan->before[axis] * to_stride;
    isb_copy_add(&plan->copy, plan->kept[axis], from_stride, to_stride);
    from_stride *= shape.dims[axis];
    shape.dims[axis] = padded < UINT32_MAX ? (size_t)padded : UINT32_MAX;
    to_stride *= shape.dims[axis];
  }
  isb_copy_finish(&plan->copy);
  return isb_step_set_shape(step, &shape);
}

// `pads` holds a {before, after} pair for each axis.
static isobit_status shape_pad(isb_step *step) {
  const isb_shape *shape = &step->inputs[INPUT]->shape;
  const pad_parameters *parameters = step->parameters;
  ISB_TRY(isb_check_element_count(step, PADS, 2 * shape->rank));
  padding_table padding = {0};
  for (size_t i = 0; i < 2 * shape->rank; i++) {
    const int32_t pad = padding[i / 2][i % 2] = isb_get_operand_int(step->inputs[PADS], i);
    REQUIRE(step->error, pad >= 0, "padding %d on axis %zu must not be negative", pad, i / 2);
    const size_t max_pad =
        size_max(shape->dims[i / 2], !parameters->repeats_edge) - !parameters->repeats_edge;
    REQUIRE(step->error, parameters->mode != ISB_PAD_MIRROR || (size_t)pad <= max_pad,
            "%s padding %d on axis %zu exceeds the maximum %zu",
            parameters->repeats_edge ? "symmetric" : "reflect", pad, i / 2, max_pad);
  }
  return plan_padding(step, padding);
}

// `pads` holds all the `before` values and then all the `after` values, for `axes` or by default
// for every axis.
static isobit_status shape_pad_axes(isb_step *step) {
  const isb_value *axes = step->inputs[AXES], *pads = step->inputs[PADS];
  const size_t count = axes ? axes->count : step->inputs[INPUT]->shape.rank;
  ISB_TRY(isb_check_element_count(step, PADS, size_mul(2, count)));
  padding_table padding = {0};
  for (size_t i = 0, axis; i < count; i++) {
    ISB_TRY(isb_step_axis(step, axes ? isb_get_operand_int(axes, i) : (int32_t)i, &axis));
    padding[axis][0] = isb_get_operand_int(pads, i);
    padding[axis][1] = isb_get_operand_int(pads, count + i);
  }
  return plan_padding(step, padding);
}

static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(pad_parameters, mode, ISB_PAD_CONSTANT),
    ISB_PARAMETER(pad_parameters, repeats_edge, 0),
    {0}};

const isb_operator isb_op_pad = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"pads", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                         {"value", .is_optional = true}),
    .parameters = parameter_list,
    .check = check,
    .shape = shape_pad,
    .run = run,
};

const isb_operator isb_op_mirror_pad = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"pads", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(pad_parameters, mode, ISB_PAD_MIRROR),
                                 ISB_PARAMETER(pad_parameters, repeats_edge, 0)),
    .shape = shape_pad,
    .run = run,
};

const isb_operator isb_op_pad_axes = {
    .inputs = ISB_INPUTS(
        {"input", .types = ISB_ANY_TYPE}, {"pads", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
        {"value", .is_optional = true},
        {"axes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .parameters = parameter_list,
    .shape = shape_pad_axes,
    .run = run,
};

static isobit_status write_zeros(const isb_step *step) {
  const isb_value *output = step->outputs[0];
  const int64_t zero = get_quantized_zero(output->tensor);
  isb_fill(output->data, output->count, &zero, isobit_dtype_size(output->dtype));
  return ISOBIT_OK;
}

static isobit_status shape_zeros(isb_step *step) {
  return isb_step_set_shape(step, &step->inputs[INPUT]->shape);
}

const isb_operator isb_op_zeros_like = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE, .role = ISB_SHAPE_ONLY}),
    .shape = shape_zeros,
    .run = write_zeros,
};

bool isb_pad_is_border(const isb_node *node, isb_border *border) {
  if (node->op != &isb_op_pad) return false;
  const isb_tensor *output = node->outputs[0];
  const isb_value padding = isb_make_value(node->inputs[PADS]);
  // The convolution will take its quantization from the input.
  const isobit_quantization from = node->inputs[INPUT]->quantization, to = output->quantization;
  if (from.scale != to.scale || from.zero_point != to.zero_point) return false;
  if (!padding.is_known || padding.count != 8) return false;
  if (node->inputs[VALUE]) {
    const isb_value value = isb_make_value(node->inputs[VALUE]);
    const int64_t zero = get_quantized_zero(output);
    if (!value.is_known || value.count != 1 || memcmp(value.data, &zero, value.size) != 0)
      return false;
  }
  int32_t sizes[8];
  for (size_t i = 0; i < 8; i++) sizes[i] = isb_get_operand_int(&padding, i);
  *border = (isb_border){sizes[2], sizes[3], sizes[4], sizes[5]};
  return !sizes[0] && !sizes[1] && !sizes[6] && !sizes[7];
}
