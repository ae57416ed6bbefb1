// The three ways in which an input reaches the GEMM.
#include "core/base/context.h"
#include "core/compute/matmul/dynamic_quantization.h"
#include "core/operators/nn/linear.h"

// Static: the input is float32 like the weights, or 8-bit with parameters that are known at load.

static void describe_static(const isb_node *node, isb_epilogue_spec *spec) {
  const isb_tensor *input = node->inputs[LINEAR_INPUT], *weights = node->inputs[LINEAR_WEIGHTS];
  spec->input_dtype = input->dtype;
  if (input->dtype != ISOBIT_FLOAT32) spec->input = input->quantization;
  spec->scales = weights->scales;
  spec->scale_count = weights->scale_count;
}

static void run_static(const isb_step *step, const isb_gemm *gemm, isb_gemm_buffers *buffers) {
  const isb_linear_state *state = step->state;
  state->algorithm->run(step->context, gemm, buffers);
}

// Hybrid: the weights are 8-bit, and each run quantizes the float32 input to int8.

static void describe_hybrid(const isb_node *node, isb_epilogue_spec *spec) {
  describe_static(node, spec);
  spec->input_dtype = ISOBIT_INT8;
}

static size_t count_ranges(const isb_linear_state *state) {
  return state->dynamic.is_per_row ? state->gemm.m : state->dynamic.image_count;
}

// The padding of an image is its own zero point, so each image is a separate GEMM.
static isobit_status plan_hybrid(isb_step *step, isb_linear_state *state) {
  isb_gemm *gemm = &state->gemm;
  isb_dynamic_quantization *dynamic = &state->dynamic;
  dynamic->image_count = gemm->window.batch;
  gemm->window.batch = 1;
  gemm->m = window_pixels(&gemm->window);
  dynamic->values_offset =
      isb_step_claim_scratch(step, step->inputs[LINEAR_INPUT]->count + ISB_OVERREAD_BYTES);
  dynamic->parameters_offset =
      isb_step_claim_scratch(step, size_mul(count_ranges(state), sizeof(isobit_quantization)));
  return ISOBIT_OK;
}

typedef struct quantize_job {
  isobit_backend backend;
  bool is_symmetric;
  const float *input;
  int8_t *quantized;
  isobit_quantization *parameters;
  size_t length;  // Of the values that share a range.
} quantize_job;

static void quantize_ranges(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const quantize_job *job = argument;
  for (size_t i = begin; i < end; i++) {
    job->parameters[i] =
        isb_quantize_dynamically(job->backend, job->is_symmetric, job->input + i * job->length,
                                 job->quantized + i * job->length, job->length);
  }
}

static void run_hybrid(const isb_step *step, const isb_gemm *gemm, isb_gemm_buffers *buffers) {
  const isb_linear_state *state = step->state;
  const isb_dynamic_quantization *dynamic = &state->dynamic;
  const size_t image_size = gemm->window.y.input * gemm->window.x.input * gemm->input_stride;
  quantize_job job = {step->context->backend,
                      dynamic->is_symmetric,
                      buffers->input,
                      (int8_t *)step->scratch + dynamic->values_offset,
                      (void *)(step->scratch + dynamic->parameters_offset),
                      dynamic->is_per_row ? gemm->k : image_size};
  isb_parallel_for(step->context, count_ranges(state), ISB_ELEMENT_GRAIN / size_max(job.length, 1),
                   quantize_ranges, &job);
  for (size_t i = 0; i < dynamic->image_count; i++) {
    buffers->input = job.quantized + i * image_size;
    buffers->scaling =
        (isb_row_scaling){job.parameters + i, dynamic->is_per_row, dynamic->scale_separately};
    run_static(step, gemm, buffers);
    buffers->output = (float *)buffers->output + gemm->m * gemm->output_stride;
  }
}

// Integer: both are 8-bit, and the zero points and scales are inputs of the node.

static void describe_integer(const isb_node *node, isb_epilogue_spec *spec) {
  static const float unit_scale = 1;
  spec->input_dtype = node->inputs[LINEAR_INPUT]->dtype;
  spec->scales = &unit_scale;
  spec->scale_count = 1;
  spec->default_bias = -0.0F;
}

static isobit_status plan_integer(isb_step *step, isb_linear_state *state) {
  const size_t zero_point_count = step->inputs[LINEAR_ZERO_POINT]->count;
  if (zero_point_count != 1)
    REFUSE(step->error, "the input has %zu zero points, but needs one zero point",
           zero_point_count);
  const bool is_exact =
      step->outputs[0]->dtype == ISOBIT_FLOAT32 && !step->inputs[LINEAR_WEIGHT_SCALES];
  if (is_exact && state->gemm.k > ISB_MAX_INT32_K) state->algorithm = &isb_int64_gemm;
  return ISOBIT_OK;
}

static void run_integer(const isb_step *step, const isb_gemm *gemm, isb_gemm_buffers *buffers) {
  const isb_value *scale = step->inputs[LINEAR_SCALE];
  const isobit_quantization quantization = {
      scale ? *(const float *)scale->data : 1,
      *(const int32_t *)step->inputs[LINEAR_ZERO_POINT]->data};
  isb_gemm_buffers scaled = *buffers;
  scaled.scaling.quantizations = &quantization;
  run_static(step, gemm, &scaled);
}

static const isb_linear_mode static_mode = {.describe_epilogue = describe_static,
                                            .run = run_static};

static const isb_linear_mode hybrid_mode = {
    .describe_epilogue = describe_hybrid, .plan = plan_hybrid, .run = run_hybrid};

static const isb_linear_mode integer_mode = {.weight_zero_points_input = LINEAR_WEIGHT_ZERO_POINTS,
                                             .weight_scales_input = LINEAR_WEIGHT_SCALES,
                                             .describe_epilogue = describe_integer,
                                             .plan = plan_integer,
                                             .run = run_integer};

const isb_linear_mode *isb_select_linear_mode(const isb_node *node) {
  if (isb_is_integer_linear(node)) return &integer_mode;
  const bool is_hybrid = node->inputs[LINEAR_INPUT]->dtype == ISOBIT_FLOAT32 &&
                         node->inputs[LINEAR_WEIGHTS]->dtype != ISOBIT_FLOAT32;
  return is_hybrid ? &hybrid_mode : &static_mode;
}
