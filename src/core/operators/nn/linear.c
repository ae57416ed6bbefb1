#include "core/operators/nn/linear.h"

const isb_parameter isb_linear_parameter_list[] = {
    ISB_LINEAR_PARAMETERS,
    ISB_PARAMETER(isb_linear_parameters, rounds_in_f64, 0),
    ISB_PARAMETER(isb_linear_parameters, scale_product_in_f32, 0),
    ISB_PARAMETER(isb_linear_parameters, keep_dims, 0),
    ISB_PARAMETER(isb_linear_parameters, asymmetric_inputs, 0),
    ISB_PARAMETER(isb_linear_parameters, transposes_input, 0),
    ISB_PARAMETER(isb_linear_parameters, transposes_weights, 0),
    ISB_PARAMETER(isb_linear_parameters, depth_multiplier, 0),
    ISB_PARAMETER(isb_linear_parameters, groups, 1),
    {0}};

isobit_status isb_view_dense(const isb_node *node, const isb_shape *weights, isb_weight_view *view,
                             isobit_error *error) {
  (void)node;
  REQUIRE(error, weights->rank == 2, "weights have rank %zu, but need 2 dimensions", weights->rank);
  *view = (isb_weight_view){.n = weights->dims[0], .k = weights->dims[1]};
  return ISOBIT_OK;
}

// The bias is added to the accumulators, so it must have their scale. The tolerance is LiteRT's.
static bool has_mismatched_bias_scale(const isb_node *node) {
  const isb_tensor *weights = node->inputs[LINEAR_WEIGHTS], *bias = node->inputs[LINEAR_BIAS];
  if (!bias || bias->scale_count != 1 || weights->scale_count != 1 ||
      !(bias->quantization.scale > 0))
    return false;
  const double difference =
      (double)node->inputs[LINEAR_INPUT]->quantization.scale * weights->quantization.scale -
      bias->quantization.scale;
  return __builtin_fabs(difference) > 0.02 * node->outputs[0]->quantization.scale;
}

isobit_status isb_check_linear(isb_node *node, isobit_error *error) {
  const isb_tensor *input = node->inputs[LINEAR_INPUT], *weights = node->inputs[LINEAR_WEIGHTS],
                   *bias = node->inputs[LINEAR_BIAS];
  const bool is_float = input->dtype == ISOBIT_FLOAT32;
  if (!is_float && weights->dtype != input->dtype)
    REFUSE(error, "%s input with %s weights is not supported", input->type_name,
           weights->type_name);
  REQUIRE(error, !bias || bias->dtype == (is_float ? ISOBIT_FLOAT32 : ISOBIT_INT32),
          "bias is %s, but must be %s for %s input", bias->type_name,
          is_float ? "float32" : "int32", input->type_name);
  if (weights->dtype == ISOBIT_FLOAT32) return ISOBIT_OK;

  REQUIRE(error, weights->scale_count > 0, "the %s weights have no scale", weights->type_name);
  if (!is_float && has_mismatched_bias_scale(node))
    REFUSE(error, "bias scale %g must be the input scale %g times the weight scale %g",
           bias->quantization.scale, input->quantization.scale, weights->quantization.scale);
  return isb_check_scales(weights, error);
}

// `packing` has its tensor. `zero_points` is NULL unless they are an input of the node.
static isobit_status plan_packing(const isb_node *node, isb_weight_viewer *viewer,
                                  const isb_shape *shape, const isb_value *zero_points,
                                  isobit_backend backend, isb_packing *packing,
                                  isobit_error *error) {
  REQUIRE(error, isb_shape_count(shape) > 0, "weights of shape %s are empty",
          isb_format_shape(shape).text);
  if (zero_points) {
    REQUIRE(error, zero_points->count > 0, "weights have 0 zero points, but need at least 1");
    packing->zero_points = zero_points->is_known ? zero_points->data : NULL;
    packing->zero_point_count = zero_points->count;
  }
  ISB_TRY(viewer(node, shape, &packing->view, error));
  // The float depthwise kernel reads only the float32 format.
  if (packing->view.is_depthwise) packing->tensor = node->inputs[LINEAR_WEIGHTS];
  return isb_plan_packing(packing, node->inputs[LINEAR_INPUT]->dtype,
                          node->inputs[LINEAR_WEIGHTS]->dtype, backend, error);
}

static isobit_status plan_epilogue(isb_linear *linear, const isb_shape *bias, isobit_error *error) {
  const isb_node *node = linear->node;
  const isb_linear_parameters *parameters = node->parameters;
  const size_t channels = linear->packing->view.channels;
  REQUIRE(error, !bias || isb_shape_count(bias) == channels,
          "bias has %zu elements, but needs one for each output channel (%zu)",
          isb_shape_count(bias), channels);
  isb_epilogue_spec spec = {.output_dtype = node->outputs[0]->dtype,
                            .output = node->outputs[0]->quantization,
                            .min = parameters->min,
                            .max = parameters->max,
                            .channels = channels,
                            .rounds_in_f64 = parameters->rounds_in_f64,
                            .scale_product_in_f32 = parameters->scale_product_in_f32};
  linear->mode->describe_epilogue(node, &spec);
  linear->epilogue = isb_plan_epilogue(&linear->packing->weights, &spec);
  return ISOBIT_OK;
}

// Packing at load.

static const void *read_constant(isb_loader *loader, const isb_tensor *tensor) {
  void *values = isb_heap_allocate(&loader->temporary, 1, tensor->constant->size);
  if (values) isb_constant_read(loader, tensor->constant, 0, values, tensor->constant->size);
  return values;
}

static isobit_status fill_epilogue(isb_loader *loader, void *argument) {
  const isb_linear *linear = argument;
  const size_t scales_input = linear->mode->weight_scales_input;
  const isb_tensor *bias = linear->node->inputs[LINEAR_BIAS],
                   *scales = scales_input ? linear->node->inputs[scales_input] : NULL;
  isb_epilogue epilogue = linear->epilogue;
  if (bias) {
    epilogue.spec.biases = read_constant(loader, bias);
    REQUIRE_MEMORY(loader->error, epilogue.spec.biases);
  }
  if (scales) {
    epilogue.spec.scales = read_constant(loader, scales);
    REQUIRE_MEMORY(loader->error, epilogue.spec.scales);
    epilogue.spec.scale_count = isb_shape_count(&scales->shape);
  }
  isb_pack_epilogue(&epilogue, &linear->packing->weights);
  return ISOBIT_OK;
}

static isobit_status prepare_epilogue(isb_loader *loader, isb_node *node, isb_packing *packing) {
  const isb_tensor *bias = node->inputs[LINEAR_BIAS];
  const isb_linear_mode *mode = isb_select_linear_mode(node);
  isb_linear *linear = node->prepared = isb_heap_allocate(loader->heap, 1, sizeof *linear);
  REQUIRE_MEMORY(loader->error, linear);
  *linear = (isb_linear){.node = node, .mode = mode, .packing = packing};
  ISB_TRY(plan_epilogue(linear, bias ? &bias->shape : NULL, loader->error));
  node->consumed = 1U << LINEAR_WEIGHTS | 1U << LINEAR_BIAS;
  if (mode->weight_zero_points_input) node->consumed |= 1U << mode->weight_zero_points_input;
  if (mode->weight_scales_input) node->consumed |= 1U << mode->weight_scales_input;
  return isb_loader_defer(loader, linear->epilogue.size, &linear->epilogue.memory, fill_epilogue,
                          linear);
}

isobit_status isb_prepare_linear(isb_loader *loader, isb_node *node, isb_weight_viewer *viewer) {
  const size_t zero_points_input = isb_select_linear_mode(node)->weight_zero_points_input;
  const isb_tensor *weights = node->inputs[LINEAR_WEIGHTS], *bias = node->inputs[LINEAR_BIAS],
                   *zero_points = zero_points_input ? node->inputs[zero_points_input] : NULL;
  if (loader->is_load_time_evaluation || !is_constant(weights) || (bias && !is_constant(bias)) ||
      (zero_points && !is_constant(zero_points)))
    return ISOBIT_OK;
  isb_value zero_point_values;
  if (zero_points) {
    ISB_TRY(isb_constant_load(loader, zero_points->constant));
    zero_point_values = isb_make_value(zero_points);
    zero_point_values.is_known = true;
  }
  // float32 weights that the file stores as float16 or 8-bit values are packed in that form.
  isb_packing requested = {.tensor = weights->constant->quantized ? weights->constant->quantized
                                                                  : weights};
  ISB_TRY(plan_packing(node, viewer, &weights->shape, zero_points ? &zero_point_values : NULL,
                       loader->graph->context.backend, &requested, loader->error));
  isb_packing *packing;
  ISB_TRY(isb_share_packing(loader, &requested, &packing));
  return prepare_epilogue(loader, node, packing);
}

// Packing in each run.

static const isb_value *get_weight_zero_points(const isb_step *step, const isb_linear_mode *mode) {
  return mode->weight_zero_points_input ? step->inputs[mode->weight_zero_points_input] : NULL;
}

static isobit_status plan_runtime_packing(isb_step *step, isb_weight_viewer *viewer,
                                          isb_linear_state *state) {
  const isb_value *weights = step->inputs[LINEAR_WEIGHTS], *bias = step->inputs[LINEAR_BIAS];
  isb_linear *linear = isb_heap_allocate(step->heap, 1, sizeof *linear);
  isb_packing *packing = isb_heap_allocate(step->heap, 1, sizeof *packing);
  REQUIRE_MEMORY(step->error, linear && packing);
  *linear = (isb_linear){step->node, isb_select_linear_mode(step->node), .packing = packing};
  *packing = (isb_packing){.tensor = weights->tensor};
  state->linear = linear;
  ISB_TRY(plan_packing(step->node, viewer, &weights->shape,
                       get_weight_zero_points(step, linear->mode), step->context->backend, packing,
                       step->error));
  ISB_TRY(plan_epilogue(linear, bias ? &bias->shape : NULL, step->error));
  state->weights_offset = isb_step_claim_scratch(step, packing->weights.size);
  state->epilogue_offset = isb_step_claim_scratch(step, linear->epilogue.size);
  state->row_offset = isb_step_claim_scratch(step, get_source_row_size(packing));
  return ISOBIT_OK;
}

// Copies the planned packing and epilogue, and points the copies at the step's scratch space.
static void bind_to_scratch(const isb_step *step, isb_packing *packing, isb_epilogue *epilogue) {
  const isb_linear_state *state = step->state;
  *packing = *state->linear->packing;
  *epilogue = state->linear->epilogue;
  packing->weights.memory = step->scratch + state->weights_offset;
  epilogue->memory = step->scratch + state->epilogue_offset;
}

void isb_pack_linear(const isb_step *step, const void *weights) {
  if (step->prepared) return;
  const isb_linear_state *state = step->state;
  const isb_value *bias = step->inputs[LINEAR_BIAS],
                  *zero_points = get_weight_zero_points(step, state->linear->mode);
  isb_packing packing;
  isb_epilogue epilogue;
  bind_to_scratch(step, &packing, &epilogue);
  if (bias) epilogue.spec.biases = bias->data;
  if (zero_points) packing.zero_points = zero_points->data;
  isb_pack_tensor(&packing, weights, (char *)step->scratch + state->row_offset);
  isb_pack_epilogue(&epilogue, &packing.weights);
}

// Shape inference and running.

isobit_status isb_start_linear(isb_step *step, isb_weight_viewer *viewer, isb_linear_state *state) {
  state->linear = step->prepared;
  return state->linear ? ISOBIT_OK : plan_runtime_packing(step, viewer, state);
}

isobit_status isb_plan_linear_conv(isb_step *step, isb_linear_state *state,
                                   const isb_window *window, size_t input_channels) {
  const isb_linear *linear = state->linear;
  isb_gemm *gemm = &state->gemm;
  *gemm = isb_make_conv_gemm(&linear->packing->weights, &linear->epilogue, window, input_channels);
  step->work = (uint64_t)size_mul(gemm->m, gemm->n) *
               (window->y.taps * window->x.taps * gemm->group_channels);
  if (linear->mode->plan) ISB_TRY(linear->mode->plan(step, state));
  if (!state->algorithm) state->algorithm = isb_select_conv_algorithm(gemm);
  state->algorithm_offset =
      isb_step_claim_scratch(step, state->algorithm->get_scratch_size(step->context, gemm));
  return ISOBIT_OK;
}

isobit_status isb_plan_linear_matmul(isb_step *step, isb_linear_state *state, size_t m) {
  const isb_window window = make_pointwise_window(m);
  return isb_plan_linear_conv(step, state, &window, state->linear->packing->view.k);
}

void isb_run_linear(const isb_step *step, const void *input, void *output) {
  const isb_linear_state *state = step->state;
  isb_gemm_buffers buffers = {
      .input = input, .output = output, .scratch = step->scratch + state->algorithm_offset};
  if (step->prepared) {
    state->linear->mode->run(step, &state->gemm, &buffers);
    return;
  }
  isb_packing packing;
  isb_epilogue epilogue;
  bind_to_scratch(step, &packing, &epilogue);
  isb_gemm gemm = state->gemm;
  gemm.weights = &packing.weights;
  gemm.epilogue = &epilogue;
  state->linear->mode->run(step, &gemm, &buffers);
}
