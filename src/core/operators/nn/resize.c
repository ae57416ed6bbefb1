// RESIZE_BILINEAR and RESIZE_NEAREST. Quantized values are resized without requantization.
#include <string.h>
#include "core/compute/fixed/scalar.h"
#include "core/graph/operator.h"
#include "core/kernels/convert/kernels.h"
#include "core/kernels/resize/kernels.h"

typedef struct resize_parameters {
  int32_t align_corners, half_pixel_centers;
} resize_parameters;

typedef struct resize_plan {
  const isb_resize_tap *row_taps;
  isb_resize_row row;
  size_t input_height, output_height;
  size_t input_row, output_row;  // Elements in a row.
  size_t buffer_size;            // Bytes in each of a worker's three scratch rows.
} resize_plan;

// The scale is `input` / `output`. With align_corners, both are 1 less than the sizes.
typedef struct resize_axis {
  size_t input, output, last;
  bool half_pixel, align_corners;
} resize_axis;

typedef isb_resize_tap (*tap_finder)(const resize_axis *axis, size_t index);

// A rounded scale can index past the last pixel, so both ends are clamped.
static uint32_t clamp_index(const resize_axis *axis, int64_t pixel) {
  return (uint32_t)clamp_integer(pixel, 0, (int64_t)axis->last);
}

static isb_resize_tap find_fixed_point_tap(const resize_axis *axis, size_t index) {
  enum { ONE = 1 << ISB_RESIZE_BITS };
  const int64_t scale = (int64_t)(((uint64_t)axis->input * ONE + axis->output / 2) / axis->output);
  const int64_t coordinate = (int64_t)index * scale + (axis->half_pixel ? scale / 2 - ONE / 2 : 0);
  return (isb_resize_tap){clamp_index(axis, coordinate / ONE),
                          clamp_index(axis, (coordinate + ONE - 1) / ONE),
                          .weight = (int32_t)(coordinate % ONE)};
}

static float scale_coordinate(const resize_axis *axis, size_t index) {
  const float scale = (float)axis->input / (float)axis->output;
  return ((float)index + (axis->half_pixel ? 0.5F : 0)) * scale;
}

static isb_resize_tap find_float_tap(const resize_axis *axis, size_t index) {
  const float coordinate = scale_coordinate(axis, index) - (axis->half_pixel ? 0.5F : 0);
  const uint32_t lower = clamp_index(axis, (int64_t)isb_floor(coordinate));
  return (isb_resize_tap){lower, clamp_index(axis, -(int64_t)isb_floor(-coordinate)),
                          .fraction = coordinate - (float)lower};
}

static isb_resize_tap find_nearest_tap(const resize_axis *axis, size_t index) {
  const float coordinate = scale_coordinate(axis, index);
  return (isb_resize_tap){.lower = clamp_index(axis, axis->align_corners ? isb_round(coordinate)
                                                                         : (int64_t)coordinate)};
}

static const isb_resize_tap *find_taps(const isb_step *step, size_t dimension, tap_finder find) {
  const size_t input = step->inputs[0]->shape.dims[dimension];
  const size_t output = step->outputs[0]->shape.dims[dimension];
  const resize_parameters *parameters = step->parameters;
  const bool align_corners = parameters->align_corners;
  const size_t corner = align_corners && output > 1;
  const resize_axis axis = {input - corner, output - corner, input - 1,
                            parameters->half_pixel_centers, align_corners};
  isb_resize_tap *taps = isb_heap_allocate(step->heap, output, sizeof *taps);
  for (size_t i = 0; taps && i < output; i++) taps[i] = find(&axis, i);
  return taps;
}

// The tap of output row `row`, with rows counted through the whole batch.
static isb_resize_tap get_row_tap(const resize_plan *plan, size_t row) {
  isb_resize_tap tap = plan->row_taps[row % plan->output_height];
  const uint32_t first = (uint32_t)(row / plan->output_height * plan->input_height);
  tap.lower += first;
  tap.upper += first;
  return tap;
}

static void *get_buffer(const isb_step *step, size_t worker, size_t index) {
  const resize_plan *plan = step->state;
  return step->scratch + (3 * worker + index) * plan->buffer_size;
}

// Neighbouring input rows differ in parity, so two buffers cache the horizontally interpolated
// rows.
static void bilinear_int8(const isb_step *step, size_t worker, size_t begin, size_t end) {
  const resize_plan *plan = step->state;
  const isb_resize_kernels *kernels = isb_resize_kernels_for(step->context->backend);
  const uint8_t *input = step->inputs[0]->data;
  size_t cached_rows[2] = {SIZE_MAX, SIZE_MAX};
  for (size_t row = begin; row < end; row++) {
    const isb_resize_tap tap = get_row_tap(plan, row);
    for (size_t source = tap.lower; source <= tap.upper; source++) {
      if (cached_rows[source % 2] == source) continue;
      cached_rows[source % 2] = source;
      kernels->interpolate_horizontal_i8(&plan->row, input + source * plan->input_row,
                                         plan->input_row, get_buffer(step, worker, 2),
                                         get_buffer(step, worker, source % 2));
    }
    kernels->interpolate_vertical_i8(
        get_buffer(step, worker, tap.lower % 2), get_buffer(step, worker, tap.upper % 2),
        tap.weight, (uint8_t *)step->outputs[0]->data + row * plan->output_row, plan->output_row);
  }
}

static const float *scale_row(const isb_step *step, size_t row, float weight, float *result) {
  const isb_value *input = step->inputs[0];
  const size_t count = ((const resize_plan *)step->state)->input_row;
  if (input->dtype == ISOBIT_FLOAT32) {
    isb_resize_kernels_for(step->context->backend)
        ->scale_row_f32((const float *)input->data + row * count, count, weight, result);
  } else {
    const isb_quantization_span scaling = {&weight, &(int32_t){0}, 0};
    isb_convert_kernels_for(step->context->backend)
        ->dequantize(&scaling, input->dtype, (const uint8_t *)input->data + row * count, result,
                     count);
  }
  return result;
}

// uint8 is interpolated in f32 too, and rounded by adding a half.
static void bilinear_float(const isb_step *step, size_t worker, size_t begin, size_t end) {
  const resize_plan *plan = step->state;
  const isb_resize_kernels *kernels = isb_resize_kernels_for(step->context->backend);
  const isb_value *output = step->outputs[0];
  const bool is_quantized = output->dtype != ISOBIT_FLOAT32;
  const size_t row_size = output->size / step->items;
  for (size_t row = begin; row < end; row++) {
    const isb_resize_tap tap = get_row_tap(plan, row);
    char *to = (char *)output->data + row * row_size;
    // Write floats directly if later rows of this task will overwrite the kernel's overrun.
    const bool is_direct = !is_quantized && (end - row - 1) * row_size >= ISB_WIDEST_VECTOR;
    float *result = is_direct ? (void *)to : get_buffer(step, worker, 2);
    kernels->interpolate_horizontal_f32(
        &plan->row, scale_row(step, tap.lower, 1 - tap.fraction, get_buffer(step, worker, 0)),
        scale_row(step, tap.upper, tap.fraction, get_buffer(step, worker, 1)),
        is_quantized ? 0.5F : 0, result);
    if (is_quantized) {
      isb_convert_kernels_for(step->context->backend)
          ->integers_from_floats(output->dtype, 0, result, to, plan->output_row);
    } else if (!is_direct) {
      memcpy(to, result, row_size);
    }
  }
}

static void resize_nearest(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const resize_plan *plan = step->state;
  const size_t width = isobit_dtype_size(step->outputs[0]->dtype);
  const size_t pixel = plan->row.channels * width, row_size = plan->output_row * width;
  for (size_t row = begin; row < end; row++) {
    const size_t source = get_row_tap(plan, row).lower;
    char *to = (char *)step->outputs[0]->data + row * row_size;
    if (row > begin && source == get_row_tap(plan, row - 1).lower) {
      memcpy(to, to - row_size, row_size);
    } else {
      const char *from = step->inputs[0]->data;
      isb_resize_kernels_for(step->context->backend)
          ->gather_pixels(&plan->row, from + source * plan->input_row * width, (uint32_t)pixel, to);
    }
  }
}

static isobit_status plan_resize(isb_step *step, tap_finder find) {
  const isb_value *input = step->inputs[0];
  const size_t *dims = input->shape.dims;
  isb_shape size;
  ISB_TRY(isb_read_shape(step->inputs[1], &size, step->error));
  REQUIRE(step->error, input->shape.rank == 4 && size.rank == 2,
          "the input has rank %zu and `size` has %zu elements, but they must be 4 and 2",
          input->shape.rank, size.rank);
  REQUIRE(step->error, dims[1] > 0 && dims[2] > 0,
          "the images have no pixels: height (%zu) and width (%zu) must be at least 1", dims[1],
          dims[2]);
  const size_t height = size.dims[0], width = size.dims[1];
  ISB_TRY(isb_step_set_shape(step, &(isb_shape){4, {dims[0], height, width, dims[3]}}));

  resize_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  *plan = (resize_plan){.row_taps = find_taps(step, 1, find),
                        .row = {find_taps(step, 2, find), width, dims[3]},
                        .input_height = dims[1],
                        .output_height = height,
                        .input_row = dims[2] * dims[3],
                        .output_row = width * dims[3]};
  REQUIRE_MEMORY(step->error, plan->row_taps && plan->row.taps);
  step->items = dims[0] * height;
  step->grain = ISB_ELEMENT_GRAIN / size_max(plan->output_row, 1);
  return ISOBIT_OK;
}

static isobit_status shape_resize_bilinear(isb_step *step) {
  const bool fixed = step->inputs[0]->dtype == ISOBIT_INT8;
  ISB_TRY(plan_resize(step, fixed ? find_fixed_point_tap : find_float_tap));
  resize_plan *plan = step->state;
  const size_t longest = size_max(plan->input_row, plan->output_row);
  plan->buffer_size =
      size_mul(size_round_up(longest, ISB_OVERREAD_BYTES) + ISB_OVERREAD_BYTES, sizeof(float));
  step->scratch_size = size_mul(plan->buffer_size, 3 * step->context->parallel.threads);
  step->work = (uint64_t)step->items * longest * 4;
  step->task = fixed ? bilinear_int8 : bilinear_float;
  return ISOBIT_OK;
}

static isobit_status shape_resize_nearest(isb_step *step) {
  step->task = resize_nearest;
  return plan_resize(step, find_nearest_tap);
}

static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(resize_parameters, align_corners, 0),
    ISB_PARAMETER(resize_parameters, half_pixel_centers, 0),
    {0}};

const isb_operator isb_op_resize_bilinear = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT},
                         {"size", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = parameter_list,
    .shape = shape_resize_bilinear,
};

const isb_operator isb_op_resize_nearest = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"size", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = parameter_list,
    .shape = shape_resize_nearest,
};
