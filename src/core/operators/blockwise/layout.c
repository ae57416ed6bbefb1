#include "core/operators/blockwise/layout.h"

const isb_parameter isb_block_parameter_list[] = {
    ISB_PARAMETER(isb_block_parameters, convention, 0),
    ISB_PARAMETER(isb_block_parameters, bits, 8),
    ISB_PARAMETER(isb_block_parameters, is_signed, 0),
    ISB_PARAMETER(isb_block_parameters, axis, 0),
    ISB_PARAMETER(isb_block_parameters, block_size, 0),
    ISB_PARAMETER(isb_block_parameters, shape, 0),
    ISB_PARAMETER(isb_block_parameters, gather_axis, 0),
    ISB_PARAMETER(isb_block_parameters, transposes_weights, 0),
    ISB_PARAMETER(isb_block_parameters, quantizes_input, 0),
    {0}};

static isb_shape get_element_shape(const isb_block_parameters *parameters,
                                   const isb_shape *values) {
  isb_shape shape = *values;
  if (parameters->convention == ISB_BLOCKS_GATHER) {
    if (shape.rank > 0) shape.dims[shape.rank - 1] *= (size_t)(8 / parameters->bits);
  } else if (parameters->convention == ISB_BLOCKS_MATMUL || parameters->bits == 4) {
    shape = (isb_shape){.rank = parameters->shape.count};
    for (size_t i = 0; i < shape.rank; i++) shape.dims[i] = (size_t)parameters->shape.items[i];
  }
  // Layouts are compared with memcmp.
  for (size_t i = shape.rank; i < ISB_MAX_RANK; i++) shape.dims[i] = 0;
  return shape;
}

static size_t count_bytes(size_t count, size_t bits) { return size_div_up(count, 8 / bits); }

// Checks the shape of the scales, and sets the strides. `zero_point_count` includes any padding.
static isobit_status describe_scales(const isb_block_parameters *parameters,
                                     const isb_shape *scales, isb_block_layout *layout,
                                     size_t *zero_point_count, isobit_error *error) {
  const size_t scale_count = *zero_point_count = isb_shape_count(scales);
  if (parameters->block_size == 0) {
    layout->block_stride = scale_count != 1;
    REQUIRE(error, scale_count == 1 || (scales->rank == 1 && scale_count == layout->length),
            "scales have shape %s, but need 1 element, or one for each index of axis %zu (%zu)",
            isb_format_shape(scales).text, layout->axis, layout->length);
    return ISOBIT_OK;
  }
  const size_t block_count = size_div_up(layout->length, layout->block_size);
  isb_shape expected = layout->shape;
  expected.dims[layout->axis] = block_count;
  const bool is_matmul = parameters->convention == ISB_BLOCKS_MATMUL;
  REQUIRE(
      error,
      is_matmul ? scale_count == isb_shape_count(&expected) : isb_shape_equal(scales, &expected),
      "scales have shape %s, but need %s for block_size %zu on axis %zu",
      isb_format_shape(scales).text, isb_format_shape(&expected).text, layout->block_size,
      layout->axis);
  if (is_matmul) layout->stored_length = size_mul(block_count, layout->block_size);
  layout->inner_stride = 1;
  layout->block_stride = layout->inner;
  layout->outer_stride = layout->zero_point_outer_stride = block_count * layout->inner;
  if (parameters->convention != ISB_BLOCKS_STANDARD && layout->bits == 4 &&
      !layout->has_float_zero_points) {
    REQUIRE(error, layout->axis + 1 == layout->shape.rank,
            "quantize_axis is %zu, but 4-bit values in uint8 need the last axis (%zu)",
            layout->axis, layout->shape.rank - 1);
    layout->zero_point_outer_stride = size_round_up(block_count, 2);
    *zero_point_count =
        size_mul(isb_shape_product(&expected, 0, layout->axis), layout->zero_point_outer_stride);
  }
  return ISOBIT_OK;
}

// `shapes` are those of the first three inputs, with NULL for omitted zero points.
static isobit_status describe_layout(const isb_node *node, const isb_shape *const *shapes,
                                     isb_block_layout *layout, isobit_error *error) {
  const isb_block_parameters *parameters = node->parameters;
  const isb_tensor *zero_points = node->inputs[BLOCK_ZERO_POINTS];
  const size_t bits = (size_t)parameters->bits, midpoint = (size_t)1 << (bits - 1);
  const bool is_centered = parameters->is_signed || parameters->convention != ISB_BLOCKS_STANDARD;
  *layout = (isb_block_layout){
      .shape = get_element_shape(parameters, shapes[BLOCK_VALUES]),
      .bits = bits,
      .block_size = size_max((size_t)parameters->block_size, 1),
      .sign_flip = parameters->is_signed ? midpoint : 0,
      .default_zero_point = is_centered ? midpoint : 0,
      .has_float_zero_points = zero_points && zero_points->dtype == ISOBIT_FLOAT32};
  const isb_shape *shape = &layout->shape;
  ISB_TRY(isb_check_shape(shape, 1, error));
  if (parameters->block_size > 0 || isb_shape_count(shapes[BLOCK_SCALES]) != 1)
    ISB_TRY(isb_resolve_axis(parameters->axis, shape->rank, &layout->axis, error));
  layout->length = layout->stored_length = shape->rank > 0 ? shape->dims[layout->axis] : 1;
  layout->inner = isb_shape_product(shape, layout->axis + 1, shape->rank);
  size_t zero_point_count;
  ISB_TRY(describe_scales(parameters, shapes[BLOCK_SCALES], layout, &zero_point_count, error));

  const size_t outer = isb_shape_product(shape, 0, layout->axis),
               size = count_bytes(size_mul(outer * layout->inner, layout->stored_length), bits);
  REQUIRE(error, isb_shape_count(shapes[BLOCK_VALUES]) == size,
          "the weights have %zu bytes, but need %zu for shape %s with %zu bits and block_size %zu",
          isb_shape_count(shapes[BLOCK_VALUES]), size, isb_format_shape(shape).text, bits,
          layout->block_size);
  if (!layout->has_float_zero_points) zero_point_count = count_bytes(zero_point_count, bits);
  REQUIRE(error, !zero_points || isb_shape_count(shapes[BLOCK_ZERO_POINTS]) == zero_point_count,
          "zero points have %zu %s elements, but need %zu",
          isb_shape_count(shapes[BLOCK_ZERO_POINTS]), zero_points->type_name, zero_point_count);
  return ISOBIT_OK;
}

isobit_status isb_get_step_block_layout(const isb_step *step, isb_block_layout *layout) {
  const isb_shape *shapes[BLOCK_OPERAND];
  for (size_t i = 0; i < BLOCK_OPERAND; i++)
    shapes[i] = step->inputs[i] ? &step->inputs[i]->shape : NULL;
  return describe_layout(step->node, shapes, layout, step->error);
}

isobit_status isb_get_node_block_layout(const isb_node *node, isb_block_layout *layout,
                                        isobit_error *error) {
  const isb_shape *shapes[BLOCK_OPERAND];
  for (size_t i = 0; i < BLOCK_OPERAND; i++)
    shapes[i] = node->inputs[i] ? &node->inputs[i]->shape : NULL;
  return describe_layout(node, shapes, layout, error);
}

isb_block_data isb_get_block_data(const isb_step *step) {
  const isb_value *zero_points = step->inputs[BLOCK_ZERO_POINTS];
  return (isb_block_data){step->inputs[BLOCK_VALUES]->data, step->inputs[BLOCK_SCALES]->data,
                          zero_points ? zero_points->data : NULL};
}

void isb_read_block_quantization(const isb_block_layout *layout, const isb_block_data *data,
                                 size_t outer, size_t index, size_t inner, float *scale,
                                 float *zero_point) {
  size_t offset = index / layout->block_size * layout->block_stride + inner * layout->inner_stride;
  *scale = data->scales[outer * layout->outer_stride + offset];
  offset += outer * layout->zero_point_outer_stride;
  if (!data->zero_points) {
    *zero_point = (float)layout->default_zero_point;
  } else if (layout->has_float_zero_points) {
    *zero_point = ((const float *)data->zero_points)[offset];
  } else {
    *zero_point = (float)load_block_value(layout, data->zero_points, offset);
  }
}

void isb_dequantize_blocks(const isb_block_layout *layout, const isb_block_data *data, size_t first,
                           size_t count, float *output) {
  size_t inner = first % layout->inner, index = first / layout->inner % layout->length,
         outer = first / layout->inner / layout->length;
  for (size_t i = 0; i < count; i++) {
    float scale, zero_point;
    isb_read_block_quantization(layout, data, outer, index, inner, &scale, &zero_point);
    const uint32_t q = load_block_value(
        layout, data->values, (outer * layout->stored_length + index) * layout->inner + inner);
    output[i] = canonical(((float)q - zero_point) * scale);
    if (++inner < layout->inner) continue;
    inner = 0;
    if (++index < layout->length) continue;
    index = 0;
    outer++;
  }
}
