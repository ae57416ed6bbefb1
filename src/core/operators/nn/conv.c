// CONV, with weights [output][y][x][input of a group], DEPTHWISE_CONV, with [1][y][x][output], and
// FULLY_CONNECTED, with [output][input]. PLANAR_CONV and INTEGER_CONV have [output][input of a
// group][y][x], where y may be left out. The images of all are [batch][y][x][channel].
#include "core/operators/nn/conv.h"

#include <string.h>

#include "core/operators/nn/linear.h"

static isobit_status run(const isb_step *step) {
  isb_pack_linear(step, step->inputs[LINEAR_WEIGHTS]->data);
  isb_run_linear(step, step->inputs[LINEAR_INPUT]->data, step->outputs[0]->data);
  return ISOBIT_OK;
}

enum { INTERLEAVED, DEPTHWISE, PLANAR };

static size_t get_tap_index(const isb_weight_view *view, size_t size, size_t tap) {
  return view->is_depthwise && size == 1
             ? isb_get_depthwise_tap_index(view->taps_y, view->taps_x, tap)
             : tap;
}

static void gather_taps(const isb_weight_view *view, const char *weights, size_t size, size_t index,
                        char *to) {
  for (size_t tap = 0; tap < view->taps_y * view->taps_x; tap++)
    memcpy(to + get_tap_index(view, size, tap) * size, weights + (tap * view->n + index) * size,
           size);
}

static void gather_planes(const isb_weight_view *view, const char *weights, size_t size,
                          size_t index, char *to) {
  const size_t taps = view->taps_y * view->taps_x;
  for (size_t tap = 0; tap < taps; tap++) {
    isb_copy_strided(to + get_tap_index(view, size, tap) * view->group_channels * size,
                     weights + (index * view->group_channels * taps + tap) * size, taps,
                     view->group_channels, size);
  }
}

// The weights' shape as [output][y][x][input of a group].
static isb_shape get_filter_shape(const isb_node *node, const isb_shape *weights) {
  const size_t *dims = weights->dims;
  if (node->op->variant == DEPTHWISE) return (isb_shape){4, {dims[3], dims[1], dims[2], 1}};
  if (node->op->variant == INTERLEAVED) return *weights;
  return (isb_shape){
      4, {dims[0], weights->rank == 4 ? dims[2] : 1, isb_dim_from_end(weights, 1), dims[1]}};
}

static size_t compute_k(const isb_node *node, const isb_shape *filter, bool is_depthwise) {
  const bool has_reordered_taps =
      is_depthwise && node->inputs[LINEAR_WEIGHTS]->dtype != ISOBIT_FLOAT32;
  return has_reordered_taps ? isb_get_depthwise_k(filter->dims[1], filter->dims[2])
                            : isb_shape_product(filter, 1, 4);
}

static isobit_status view_planes(const isb_node *node, const isb_shape *weights,
                                 isb_weight_view *view, isobit_error *error) {
  if (weights->rank > 4)
    REFUSE(error, "weights have rank %zu, but only convolutions of 1 or 2 dimensions are supported",
           weights->rank);
  REQUIRE(error, weights->rank >= 3, "weights have rank %zu, but need 3 or 4 dimensions",
          weights->rank);
  const isb_shape filter = get_filter_shape(node, weights);
  // The depthwise kernels have only 32-bit accumulators.
  const bool is_depthwise = filter.dims[3] == 1 &&
                            filter.dims[1] * filter.dims[2] <= ISB_MAX_INT32_K &&
                            ((const isb_linear_parameters *)node->parameters)->groups > 1;
  *view = (isb_weight_view){.n = filter.dims[0],
                            .k = compute_k(node, &filter, is_depthwise),
                            .taps_y = filter.dims[1],
                            .taps_x = filter.dims[2],
                            .group_channels = filter.dims[3],
                            .is_depthwise = is_depthwise};
  if (view->k != view->group_channels) view->gather_row = gather_planes;
  return ISOBIT_OK;
}

static isobit_status view_filters(const isb_node *node, const isb_shape *weights,
                                  isb_weight_view *view, isobit_error *error) {
  if (node->op->variant == PLANAR) return view_planes(node, weights, view, error);
  REQUIRE(error, weights->rank == 4, "weights have rank %zu, but need 4 dimensions", weights->rank);
  const size_t *dims = weights->dims;
  if (node->op->variant == INTERLEAVED) {
    *view = (isb_weight_view){.n = dims[0], .k = dims[1] * dims[2] * dims[3]};
    return ISOBIT_OK;
  }
  REQUIRE(error, dims[0] == 1, "the weights' first dimension is %zu, but must be 1", dims[0]);
  // With a single input channel every output reads the same patch, as in a dense convolution. If
  // the hint is wrong, that still gives the right result, with a group for each input channel.
  const isb_linear_parameters *parameters = node->parameters;
  const bool is_depthwise = (size_t)parameters->depth_multiplier != dims[3];
  const isb_shape filter = get_filter_shape(node, weights);
  *view = (isb_weight_view){.n = dims[3],
                            .k = compute_k(node, &filter, is_depthwise),
                            .channel_axis = 3,
                            .gather_row = gather_taps,
                            .taps_y = dims[1],
                            .taps_x = dims[2],
                            .is_depthwise = is_depthwise};
  return ISOBIT_OK;
}

static isobit_status prepare_conv(isb_loader *loader, isb_node *node) {
  return isb_prepare_linear(loader, node, view_filters);
}

static bool has_equal_scales(const isb_tensor *weights) {
  for (size_t i = 1; i < weights->scale_count; i++) {
    if (weights->scales[i] != weights->scales[0]) return false;
  }
  return true;
}

static isobit_status shape_conv(isb_step *step) {
  const isb_shape *input = &step->inputs[LINEAR_INPUT]->shape;
  const isb_shape filter = get_filter_shape(step->node, &step->inputs[LINEAR_WEIGHTS]->shape);
  isb_linear_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  ISB_TRY(isb_start_linear(step, view_filters, state));
  isb_window window;
  ISB_TRY(isb_slide_window(step, input, filter.dims[1], filter.dims[2], &window));
  const isb_weight_view *view = &state->linear->packing->view;
  const size_t input_channels = input->dims[3], group_channels = filter.dims[3],
               groups = input_channels / group_channels;
  REQUIRE(step->error, groups > 0 && groups * group_channels == input_channels,
          "the input's %zu channels must be a positive multiple of the weights' %zu input channels",
          input_channels, group_channels);
  REQUIRE(step->error, view->n % groups == 0,
          "the weights' %zu output channels must be a multiple of the %zu groups", view->n, groups);
  const int32_t declared_groups = ((const isb_linear_parameters *)step->parameters)->groups;
  REQUIRE(step->error, step->node->op->variant != PLANAR || groups == (size_t)declared_groups,
          "the input's %zu channels must equal group (%d) times the weights' %zu input channels",
          input_channels, (int)declared_groups, group_channels);
  if (step->node->op->variant == INTERLEAVED) {
    state->dynamic.is_symmetric =
        groups == 1 && has_equal_scales(step->inputs[LINEAR_WEIGHTS]->tensor);
    state->dynamic.scale_separately = !state->dynamic.is_symmetric;
  }
  const isb_shape shape = window_output(&window, view->n);
  ISB_TRY(isb_step_set_shape(step, &shape));
  if (view->is_depthwise) state->algorithm = &isb_depthwise;
  return isb_plan_linear_conv(step, state, &window, input_channels);
}

void isb_conv_add_border(isb_node *node, const isb_border *border) {
  isb_window_parameters *window = node->parameters;
  window->pad_top = border->top;
  window->pad_bottom = border->bottom;
  window->pad_left = border->left;
  window->pad_right = border->right;
}

static isobit_status prepare_dense(isb_loader *loader, isb_node *node) {
  return isb_prepare_linear(loader, node, isb_view_dense);
}

static isobit_status shape_dense(isb_step *step) {
  const isb_linear_parameters *parameters = step->parameters;
  const isb_value *input = step->inputs[LINEAR_INPUT];
  isb_linear_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  ISB_TRY(isb_start_linear(step, isb_view_dense, state));
  const size_t k = state->linear->packing->view.k, m = input->count / k;
  isb_shape shape = parameters->keep_dims ? input->shape : (isb_shape){2, {m, k}};
  REQUIRE(step->error, m * k == input->count && shape.rank > 0 && shape.dims[shape.rank - 1] == k,
          "input of shape %s does not consist of rows of the weights' %zu input features",
          isb_format_shape(&input->shape).text, k);
  shape.dims[shape.rank - 1] = state->linear->packing->view.n;
  ISB_TRY(isb_step_set_shape(step, &shape));
  state->dynamic.is_per_row = true;
  state->dynamic.is_symmetric = !parameters->asymmetric_inputs;
  return isb_plan_linear_matmul(step, state, m);
}

const isb_operator isb_op_conv = {
    .inputs = ISB_INPUTS(ISB_LINEAR_INPUTS),
    .parameters = isb_linear_parameter_list,
    .needs_scales = true,
    .check = isb_check_linear,
    .prepare = prepare_conv,
    .shape = shape_conv,
    .run = run,
};

const isb_operator isb_op_planar_conv = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}, {.name = "weights"},
                         {"bias", .is_optional = true}),
    .parameters = isb_linear_parameter_list,
    .variant = PLANAR,
    .prepare = prepare_conv,
    .shape = shape_conv,
    .run = run,
};

const isb_operator isb_op_integer_conv = {
    .inputs = ISB_INPUTS(ISB_INTEGER_INPUTS),
    .parameters = isb_linear_parameter_list,
    .output_types = ISB_INTEGER_OUTPUTS,
    .variant = PLANAR,
    .prepare = prepare_conv,
    .shape = shape_conv,
    .run = run,
};

const isb_operator isb_op_depthwise_conv = {
    .inputs = ISB_INPUTS(ISB_LINEAR_INPUTS),
    .parameters = isb_linear_parameter_list,
    .variant = DEPTHWISE,
    .needs_scales = true,
    .check = isb_check_linear,
    .prepare = prepare_conv,
    .shape = shape_conv,
    .run = run,
};

const isb_operator isb_op_fully_connected = {
    .inputs = ISB_INPUTS(ISB_LINEAR_INPUTS),
    .parameters = isb_linear_parameter_list,
    .needs_scales = true,
    .check = isb_check_linear,
    .prepare = prepare_dense,
    .shape = shape_dense,
    .run = run,
};
