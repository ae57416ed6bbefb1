// CONCATENATE and STACK, and their inverses SPLIT and UNSTACK.
//
// The whole tensor is viewed as a matrix whose rows span the axis and all later ones. Each part
// holds a range of columns.
//
// The whole is some rows, and each part holds one piece of every row.
#include <float.h>

#include "core/compute/rows.h"
#include "core/kernels/convert/kernels.h"
#include "core/operators/checks.h"

enum { ALONG_AN_AXIS, ALONG_A_NEW_AXIS };
enum { WHOLE, AXIS, SIZES };

typedef struct concat_parameters {
  int32_t axis;
  float min;          // Of a fused activation, which is unsupported.
  int32_t rounds_up;  // Without `sizes`, the part size is rounded up and the last part is smaller.
} concat_parameters;

typedef struct rescaling {
  const isb_convert_kernels *kernels;
  isb_requantization requantization;
} rescaling;

static isb_requantization make_requantization(const isb_tensor *part, const isb_tensor *whole) {
  const float scale = part->quantization.scale * (1 / whole->quantization.scale);
  return (isb_requantization){part->dtype, scale, (float)-part->quantization.zero_point * scale,
                              whole->quantization.zero_point, get_dtype_range(whole->dtype)};
}

static void rescale(const void *parameters, size_t index, const void *input, void *output,
                    size_t count) {
  (void)index;
  const rescaling *state = parameters;
  state->kernels->requantize(&state->requantization, input, output, count);
}

static void move_parts(const isb_step *step, const isb_value *whole, isb_value *const *parts,
                       size_t count, bool is_concat) {
  const size_t rows = *(const size_t *)step->state, size = isobit_dtype_size(whole->dtype),
               stride = whole->size / rows;
  char *slice = whole->data;
  for (size_t i = 0; i < count; i++) {
    const isb_value *part = parts[i];
    const size_t part_row_size = part->size / rows;
    isb_row_map map = {NULL, NULL, size, size, ISB_COPY_GRAIN};
    rescaling rescaled;
    if (is_concat && isb_scales_differ(part->tensor, whole->tensor)) {
      rescaled = (rescaling){isb_convert_kernels_for(step->context->backend),
                             make_requantization(part->tensor, whole->tensor)};
      map.apply = rescale;
      map.parameters = &rescaled;
    }
    const isb_rows into_whole = {rows,  part_row_size / size, part->data, part_row_size, slice,
                                 stride};
    const isb_rows into_part = {rows,   part_row_size / size, slice,
                                stride, part->data,           part_row_size};
    isb_map_rows(step->context, &map, is_concat ? &into_whole : &into_part);
    slice += part_row_size;
  }
}

static isobit_status run_concat(const isb_step *step) {
  move_parts(step, step->outputs[0], step->inputs, step->node->input_count, true);
  return ISOBIT_OK;
}

static isobit_status run_split(const isb_step *step) {
  move_parts(step, step->inputs[WHOLE], step->outputs, step->node->output_count, false);
  return ISOBIT_OK;
}

static isobit_status store_row_count(isb_step *step, size_t axis) {
  size_t *rows = isb_step_state(step, sizeof *rows);
  REQUIRE_MEMORY(step->error, rows);
  *rows = isb_shape_product(&step->inputs[0]->shape, 0, axis);
  return ISOBIT_OK;
}

static isobit_status check_concat(isb_node *node, isobit_error *error) {
  const concat_parameters *parameters = node->parameters;
  if (parameters->min > -FLT_MAX)
    REFUSE(error, "a fused activation is not supported (its minimum is %g)",
           (double)parameters->min);
  for (size_t i = 0; i < node->input_count; i++) {
    const isb_tensor *part = node->inputs[i], *whole = node->outputs[0];
    if (part->dtype != whole->dtype)
      REFUSE(error, "input %zu is %s, but must have the output's type %s", i, part->type_name,
             whole->type_name);
    REQUIRE(error,
            !isb_scales_differ(part, whole) || make_requantization(part, whole).scale <= 0x1p60F,
            "input %zu has scale %g, which must be at most 2^60 times the output's %g", i,
            (double)part->quantization.scale, (double)whole->quantization.scale);
  }
  return ISOBIT_OK;
}

static isobit_status shape_concat(isb_step *step) {
  const concat_parameters *parameters = step->parameters;
  const isb_shape *first = &step->inputs[0]->shape;
  const bool is_stack = step->node->op->variant == ALONG_A_NEW_AXIS;
  size_t axis, length = 0;
  ISB_TRY(is_stack ? isb_resolve_axis(parameters->axis, first->rank + 1, &axis, step->error)
                   : isb_step_axis(step, parameters->axis, &axis));
  for (size_t i = 0; i < step->node->input_count; i++) {
    const isb_shape *part = &step->inputs[i]->shape;
    ISB_TRY(isb_check_input_rank(step, i, first->rank, first->rank));
    length = size_add(length, is_stack ? 1 : part->dims[axis]);
    for (size_t k = 0; k < first->rank; k++) {
      REQUIRE(step->error, part->dims[k] == first->dims[k] || (k == axis && !is_stack),
              "input %zu has a dimension of %zu where input 0 has %zu; all but the concatenation "
              "axis must match",
              i, part->dims[k], first->dims[k]);
    }
  }
  ISB_TRY(store_row_count(step, axis));
  const isb_shape shape =
      isb_shape_splice(first, axis, axis + !is_stack, &(isb_shape){1, {length}});
  return isb_step_set_shape(step, &shape);
}

static isobit_status shape_parts(isb_step *step, size_t axis, const ptrdiff_t *sizes) {
  const isb_shape *whole = &step->inputs[WHOLE]->shape;
  const bool is_unstack = step->node->op->variant == ALONG_A_NEW_AXIS;
  isb_split_sizes division;
  if (isb_compute_split("its outputs", whole->dims[axis], sizes, step->node->output_count,
                        &division, step->error) != ISOBIT_OK)
    return ISOBIT_ERROR_SHAPE;
  REQUIRE(step->error, !is_unstack || division.rest == 1,
          "it has %zu outputs, expected %zu: one for each index along the axis",
          step->node->output_count, whole->dims[axis]);
  for (size_t i = 0; i < step->node->output_count; i++) {
    const isb_shape shape = isb_shape_splice(
        whole, axis, axis + 1, &(isb_shape){!is_unstack, {isb_get_part_size(&division, i)}});
    ISB_TRY(isb_value_set_shape(step->outputs[i], &shape, step->error));
  }
  return store_row_count(step, axis);
}

static isobit_status shape_split(isb_step *step) {
  const isb_value *sizes_input = step->inputs[SIZES];
  const size_t count = step->node->output_count;
  size_t axis;
  ISB_TRY(isb_check_element_count(step, AXIS, 1));
  ISB_TRY(isb_step_axis(step, isb_get_operand_int(step->inputs[AXIS], 0), &axis));
  if (!sizes_input && !((const concat_parameters *)step->parameters)->rounds_up)
    return shape_parts(step, axis, NULL);
  ISB_TRY(isb_check_element_count(step, SIZES, count));
  ptrdiff_t *sizes = isb_heap_allocate(step->heap, count, sizeof *sizes);
  REQUIRE_MEMORY(step->error, sizes);
  const ptrdiff_t part_size = (ptrdiff_t)size_div_up(step->inputs[WHOLE]->shape.dims[axis], count);
  for (size_t i = 0; i < count; i++)
    sizes[i] = sizes_input ? isb_get_operand_int(sizes_input, i) : i + 1 < count ? part_size : -1;
  return shape_parts(step, axis, sizes);
}

static isobit_status check_unstack(isb_node *node, isobit_error *error) {
  for (size_t i = 0; i < node->output_count; i++) {
    ISB_TRY(isb_check_same_quantization("input", node->inputs[WHOLE], node->outputs[i], error));
  }
  return ISOBIT_OK;
}

static isobit_status shape_unstack(isb_step *step) {
  const concat_parameters *parameters = step->parameters;
  size_t axis;
  ISB_TRY(isb_resolve_axis(parameters->axis, step->inputs[WHOLE]->shape.rank, &axis, step->error));
  return shape_parts(step, axis, NULL);
}

static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(concat_parameters, axis, 0),
    ISB_PARAMETER(concat_parameters, min, -ISB_UNBOUNDED),
    ISB_PARAMETER(concat_parameters, rounds_up, 0),
    {0}};

const isb_operator isb_op_concatenate = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = parameter_list,
    .variant = ALONG_AN_AXIS,
    .repeats_last_input = true,
    .check = check_concat,
    .shape = shape_concat,
    .run = run_concat,
};

const isb_operator isb_op_stack = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = parameter_list,
    .variant = ALONG_A_NEW_AXIS,
    .repeats_last_input = true,
    .check = check_concat,
    .shape = shape_concat,
    .run = run_concat,
};

const isb_operator isb_op_split = {
    .inputs = ISB_INPUTS(
        {"input", .types = ISB_ANY_TYPE}, {"axis", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
        {"sizes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .parameters = parameter_list,
    .outputs = ISB_SOME_OUTPUTS,
    .variant = ALONG_AN_AXIS,
    .shape = shape_split,
    .run = run_split,
};

const isb_operator isb_op_unstack = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}),
    .parameters = parameter_list,
    .outputs = ISB_SOME_OUTPUTS,
    .variant = ALONG_A_NEW_AXIS,
    .check = check_unstack,
    .shape = shape_unstack,
    .run = run_split,
};
