// TRANSPOSE_CONV, as an ordinary convolution followed by an interleave.
//
// Along an axis, input i and tap k add to index i * stride + k, counted from the start of the
// padding. So index cell * stride + phase is the sum over t of input (cell - t) times tap
// (phase + t * stride): a convolution of stride 1 over cells, with output channels for each phase.
//
// TRANSPOSE_CONV takes the output's shape, or infers it as MediaPipe does. SPREAD_CONV has explicit
// padding, and may have dilations and groups. Its weights are [output of a group][y][x][input].
#include <string.h>

#include "core/compute/copy.h"
#include "core/kernels/move/kernels.h"
#include "core/operators/nn/linear.h"

enum { OUTPUT_SHAPE = LINEAR_BIAS + 1 };

typedef struct spread_parameters {
  isb_linear_parameters linear;
  int32_t extra_y, extra_x;    // ONNX's output_padding.
  int32_t output_y, output_x;  // If above 0, the output's size, from which the padding follows.
} spread_parameters;

typedef struct transpose_state {
  isb_linear_state cells;
  isb_window forward;                   // Of the convolution that this one is the transpose of.
  isb_window grid;                      // Of the convolution over cells.
  size_t cells_offset, grouped_offset;  // In the scratch space.
  isb_copy *ungroup;                    // From the second to the first, if there are groups.
} transpose_state;

// How many inputs add to the outputs of one cell.
static size_t count_cell_taps(size_t taps, size_t stride, size_t dilation) {
  return size_mul(taps - 1, dilation) / stride + 1;
}

static isb_window_axis make_cell_axis(const isb_window_axis *forward, size_t input) {
  const size_t taps = count_cell_taps(forward->taps, forward->stride, forward->dilation);
  const size_t cells = size_div_up(forward->input + forward->padding, forward->stride);
  return (isb_window_axis){input, cells, taps, 1, 1, taps - 1};
}

// The rows of W are [group][phase][channel]. Indices without a tap keep the zero point.
static void gather_phase(const isb_weight_view *view, const char *weights, size_t size,
                         size_t index, char *to) {
  const size_t phases = view->stride_y * view->stride_x, phase = index / view->channels % phases;
  const size_t run_size = view->group_channels * size, tap_size = run_size * view->groups;
  const char *from = weights + index % view->channels * view->taps_y * view->taps_x * tap_size +
                     index / view->channels / phases * run_size;
  for (size_t row = count_cell_taps(view->taps_y, view->stride_y, view->dilation_y); row-- > 0;) {
    for (size_t cell = count_cell_taps(view->taps_x, view->stride_x, view->dilation_x); cell-- > 0;
         to += run_size) {
      const size_t y = phase / view->stride_x + row * view->stride_y,
                   x = phase % view->stride_x + cell * view->stride_x;
      const size_t tap_y = y / view->dilation_y, tap_x = x / view->dilation_x;
      if (tap_y < view->taps_y && tap_x < view->taps_x &&
          y % view->dilation_y + x % view->dilation_x == 0)
        memcpy(to, from + (tap_y * view->taps_x + tap_x) * tap_size, run_size);
    }
  }
}

static isobit_status view_phases(const isb_node *node, const isb_shape *weights,
                                 isb_weight_view *view, isobit_error *error) {
  const isb_window_parameters *parameters = node->parameters;
  const int32_t groups = ((const isb_linear_parameters *)node->parameters)->groups;
  const size_t *dims = weights->dims;
  REQUIRE(error, weights->rank == 4, "weights have rank %zu, but need 4 dimensions", weights->rank);
  REQUIRE(error,
          parameters->stride_y > 0 && parameters->stride_x > 0 && parameters->dilation_y > 0 &&
              parameters->dilation_x > 0,
          "strides [%d,%d] and dilations [%d,%d] must be at least 1", (int)parameters->stride_y,
          (int)parameters->stride_x, (int)parameters->dilation_y, (int)parameters->dilation_x);
  REQUIRE(error, groups > 0 && dims[3] % (size_t)groups == 0,
          "group (%d) must be positive and divide the %zu input channels", (int)groups, dims[3]);
  *view = (isb_weight_view){.channels = dims[0],
                            .gather_row = gather_phase,
                            .taps_y = dims[1],
                            .taps_x = dims[2],
                            .stride_y = (size_t)parameters->stride_y,
                            .stride_x = (size_t)parameters->stride_x,
                            .dilation_y = (size_t)parameters->dilation_y,
                            .dilation_x = (size_t)parameters->dilation_x,
                            .group_channels = dims[3] / (size_t)groups,
                            .groups = (size_t)groups};
  view->n = size_mul(dims[0] * view->groups, size_mul(view->stride_y, view->stride_x));
  view->k = size_mul(size_mul(count_cell_taps(dims[1], view->stride_y, view->dilation_y),
                              count_cell_taps(dims[2], view->stride_x, view->dilation_x)),
                     view->group_channels);
  return ISOBIT_OK;
}

static isobit_status prepare(isb_loader *loader, isb_node *node) {
  return isb_prepare_linear(loader, node, view_phases);
}

// An output row takes one run of pixels from each cell in a row of cells, minus the padding.
static isobit_status run(const isb_step *step) {
  const transpose_state *state = step->state;
  const isb_window *grid = &state->grid;
  const isb_window_axis *y = &state->forward.y, *x = &state->forward.x;
  const isb_value *output = step->outputs[0];
  uint8_t *cells = step->scratch + state->cells_offset, *to = output->data;
  isb_pack_linear(step, step->inputs[LINEAR_WEIGHTS]->data);
  isb_run_linear(step, step->inputs[LINEAR_INPUT]->data, step->scratch + state->grouped_offset);
  if (state->ungroup)
    isb_copy_run(step->context, state->ungroup, step->scratch + state->grouped_offset, cells);

  const size_t pixel_size = output->shape.dims[3] * isobit_dtype_size(output->dtype),
               row_size = x->input * pixel_size;
  const size_t run_size = x->stride * pixel_size, cell = y->stride * run_size,
               skipped = x->padding % x->stride * pixel_size;
  const size_t head = size_min(run_size - skipped, row_size), whole = (row_size - head) / run_size,
               tail = (row_size - head) % run_size;
  for (size_t image = 0; image < grid->batch; image++) {
    for (size_t row = y->padding; row < y->padding + y->input; row++, to += row_size) {
      const size_t first = (image * grid->y.output + row / y->stride) * grid->x.output;
      const uint8_t *from =
          cells + (first + x->padding / x->stride) * cell + row % y->stride * run_size;
      memcpy(to, from + skipped, head);
      if (whole)
        isb_move_kernels_for(step->context->backend)
            ->copy_rows(from + cell, cell, to + head, run_size, whole, run_size);
      if (tail) memcpy(to + row_size - tail, from + (whole + 1) * cell, tail);
    }
  }
  return ISOBIT_OK;
}

// The full size, minus the padding that MediaPipe's operator removes.
static size_t compute_output_size(size_t input, size_t taps, size_t stride, bool is_valid) {
  const size_t extent = size_add(size_mul(input - 1, stride), taps);
  return is_valid ? extent : extent - (taps - size_min(taps, (input - 1) % stride + 1));
}

static isb_shape infer_output_shape(const isb_step *step) {
  const isb_window_parameters *parameters = step->parameters;
  const size_t *input = step->inputs[LINEAR_INPUT]->shape.dims,
               *weights = step->inputs[LINEAR_WEIGHTS]->shape.dims;
  return (isb_shape){4,
                     {input[0],
                      compute_output_size(input[1], weights[1], (size_t)parameters->stride_y,
                                          parameters->valid_padding),
                      compute_output_size(input[2], weights[2], (size_t)parameters->stride_x,
                                          parameters->valid_padding),
                      weights[0]}};
}

static isobit_status plan_ungrouping(isb_step *step, transpose_state *state, size_t size) {
  const isb_weight_view *view = &state->cells.linear->packing->view;
  const size_t run_size = view->channels * sizeof(float), phases = view->stride_y * view->stride_x;
  const isb_shape shape = {3, {window_pixels(&state->grid), phases, view->groups}};
  state->ungroup = isb_heap_allocate(step->heap, 1, sizeof *state->ungroup);
  REQUIRE_MEMORY(step->error, state->ungroup);
  isb_copy_view(state->ungroup, run_size, &shape,
                (size_t[]){view->n * sizeof(float), run_size, phases * run_size});
  state->grouped_offset = isb_step_claim_scratch(step, size);
  return ISOBIT_OK;
}

// Plans the GEMM, once the output shape and the forward window are known.
static isobit_status plan_cells(isb_step *step, transpose_state *state) {
  const size_t *input = step->inputs[LINEAR_INPUT]->shape.dims;
  const isb_weight_view *view = &state->cells.linear->packing->view;
  state->grid = (isb_window){input[0], make_cell_axis(&state->forward.y, input[1]),
                             make_cell_axis(&state->forward.x, input[2])};
  const size_t count = size_mul(window_pixels(&state->grid), view->n);
  const size_t size = size_mul(count, isobit_dtype_size(step->outputs[0]->dtype));
  REQUIRE(step->error, size <= ISB_MAX_TENSOR_BYTES / 2,
          "strides %zu and %zu need an intermediate of %zu bytes, which exceeds the maximum %zu",
          view->stride_y, view->stride_x, size, (size_t)ISB_MAX_TENSOR_BYTES / 2);
  state->grouped_offset = state->cells_offset = isb_step_claim_scratch(step, size);
  if (view->groups > 1) ISB_TRY(plan_ungrouping(step, state, size));
  if (!isb_should_clip_window(&state->grid))
    return isb_plan_linear_conv(step, &state->cells, &state->grid, input[3]);
  state->cells.algorithm = &isb_clipped_conv;
  ISB_TRY(isb_plan_linear_conv(step, &state->cells, &state->grid, input[3]));
  step->work = (uint64_t)count * isb_count_inside_taps(&state->grid) * view->group_channels;
  return ISOBIT_OK;
}

static isobit_status shape_transpose_conv(isb_step *step) {
  const isb_shape *input = &step->inputs[LINEAR_INPUT]->shape,
                  *weights = &step->inputs[LINEAR_WEIGHTS]->shape;
  transpose_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  ISB_TRY(isb_start_linear(step, view_phases, &state->cells));
  isb_shape shape = infer_output_shape(step);
  if (step->inputs[OUTPUT_SHAPE])
    ISB_TRY(isb_read_shape(step->inputs[OUTPUT_SHAPE], &shape, step->error));
  REQUIRE(step->error,
          input->rank == 4 && shape.rank == 4 && shape.dims[0] == input->dims[0] &&
              shape.dims[3] == weights->dims[0] && input->dims[3] == weights->dims[3],
          "input %s, weights %s and output shape %s must have rank 4, and agree in batch size and "
          "channels",
          isb_format_shape(input).text, isb_format_shape(weights).text,
          isb_format_shape(&shape).text);
  REQUIRE(step->error, input->dims[1] > 0 && input->dims[2] > 0,
          "the input is %zu x %zu pixels, but must be at least 1 x 1", input->dims[1],
          input->dims[2]);
  ISB_TRY(isb_step_set_shape(step, &shape));
  ISB_TRY(isb_slide_window(step, &shape, weights->dims[1], weights->dims[2], &state->forward));
  return plan_cells(step, state);
}

// Completes a forward axis that has its taps, stride and dilation, and whose output is our input.
static isobit_status resolve_axis_padding(const isb_step *step, isb_window_axis *axis,
                                          int32_t before, int32_t after, int32_t extra,
                                          int32_t requested_size) {
  const isb_window_parameters *parameters = step->parameters;
  const int64_t whole = (int64_t)(axis->output - 1) * (int64_t)axis->stride +
                        (int64_t)(axis->taps - 1) * (int64_t)axis->dilation + 1 + extra;
  int64_t size = whole - before - after, padding = before;
  if (requested_size > 0 || !parameters->valid_padding) {
    size = requested_size > 0 ? requested_size : (int64_t)axis->output * (int64_t)axis->stride;
    const bool pads_first = parameters->valid_padding || parameters->pads_first;
    padding = whole > size ? (whole - size + pads_first) / 2 : 0;
  }
  REQUIRE(step->error,
          size > 0 && before >= 0 && after >= 0 && extra >= 0 && whole + size <= INT32_MAX,
          "pads %d and %d and output_padding %d must not be negative, and the output size %lld "
          "must be positive and, with the unpadded size %lld, sum to less than 2^31",
          (int)before, (int)after, (int)extra, (long long)size, (long long)whole);
  axis->input = (size_t)size;
  axis->padding = (size_t)padding;
  return ISOBIT_OK;
}

static isobit_status shape_spread_conv(isb_step *step) {
  const spread_parameters *parameters = step->parameters;
  const isb_window_parameters *pads = &parameters->linear.window;
  const isb_shape *input = &step->inputs[LINEAR_INPUT]->shape;
  transpose_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  ISB_TRY(isb_start_linear(step, view_phases, &state->cells));
  const isb_weight_view *view = &state->cells.linear->packing->view;
  REQUIRE(step->error, input->rank == 4 && input->dims[3] == view->group_channels * view->groups,
          "the input (NHWC shape %s) must have rank 4 and the weights' %zu channels",
          isb_format_shape(input).text, view->group_channels * view->groups);
  REQUIRE(step->error, input->dims[1] > 0 && input->dims[2] > 0,
          "the input is %zu x %zu pixels, but must be at least 1 x 1", input->dims[1],
          input->dims[2]);
  isb_window *forward = &state->forward;
  *forward = (isb_window){input->dims[0],
                          {0, input->dims[1], view->taps_y, view->stride_y, view->dilation_y, 0},
                          {0, input->dims[2], view->taps_x, view->stride_x, view->dilation_x, 0}};
  ISB_TRY(resolve_axis_padding(step, &forward->y, pads->pad_top, pads->pad_bottom,
                               parameters->extra_y, parameters->output_y));
  ISB_TRY(resolve_axis_padding(step, &forward->x, pads->pad_left, pads->pad_right,
                               parameters->extra_x, parameters->output_x));
  ISB_TRY(isb_step_set_shape(step, &(isb_shape){4,
                                                {input->dims[0], forward->y.input, forward->x.input,
                                                 view->channels * view->groups}}));
  return plan_cells(step, state);
}

const isb_operator isb_op_transpose_conv = {
    .inputs = ISB_INPUTS(ISB_LINEAR_INPUTS, {"output_shape", .types = ISB_INDICES,
                                             .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .parameters = isb_linear_parameter_list,
    .needs_scales = true,
    .check = isb_check_linear,
    .prepare = prepare,
    .shape = shape_transpose_conv,
    .run = run,
};

const isb_operator isb_op_spread_conv = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}, {.name = "weights"},
                         {"bias", .is_optional = true}),
    .parameters = ISB_PARAMETERS(
        ISB_LINEAR_PARAMETERS, ISB_PARAMETER(isb_linear_parameters, groups, 1),
        ISB_PARAMETER(spread_parameters, extra_y, 0), ISB_PARAMETER(spread_parameters, extra_x, 0),
        ISB_PARAMETER(spread_parameters, output_y, 0),
        ISB_PARAMETER(spread_parameters, output_x, 0)),
    .prepare = prepare,
    .shape = shape_spread_conv,
    .run = run,
};
