// SEQUENCE_LSTM, of floats, of int8, or hybrid. Its hidden state and its cell are variables.
#include "core/operators/nn/lstm.h"

#include <string.h>

#include "core/compute/matmul/dynamic_quantization.h"
#include "core/compute/matmul/gemm.h"
#include "core/operators/nn/packing.h"

enum { MATRICES = 2 * GATES, TANH_ACTIVATION = 4 };

// A gate's packed weights, and an epilogue without a bias.
typedef struct matrix {
  isb_packing *packing;
  isb_epilogue epilogue;
} matrix;

typedef struct lstm_state {
  size_t batch, time_steps, units;
  // Offsets in the scratch space.
  size_t gemm_outputs[MATRICES], quantized, quantizations, gemm_scratch;
} lstm_state;

static isobit_status check(isb_node *node, isobit_error *error) {
  isb_tensor *const *inputs = node->inputs;
  for (size_t i = LSTM_INPUT_WEIGHTS; i < node->input_count; i++) {
    const bool is_needed = i < LSTM_PEEPHOLES || (i >= LSTM_BIASES && i < LSTM_PROJECTION) ||
                           i == LSTM_HIDDEN || i == LSTM_CELL;
    if (is_needed != (inputs[i] != NULL))
      REFUSE(error,
             "input %zu is %s, but coupled gates, peepholes, projection and layer normalization "
             "are not supported",
             i, is_needed ? "missing" : "present");
  }
  const lstm_parameters *parameters = node->parameters;
  if (parameters->activation != TANH_ACTIVATION)
    REFUSE(error, "activation %d is not supported: it must be tanh (%d)",
           (int)parameters->activation, TANH_ACTIVATION);
  const isobit_dtype dtype = inputs[LSTM_INPUT]->dtype,
                     cell_dtype = dtype == ISOBIT_INT8 ? ISOBIT_INT32 : dtype;
  const isobit_dtype weights_dtype =
      dtype == ISOBIT_INT8 ? dtype : inputs[LSTM_INPUT_WEIGHTS]->dtype;
  bool has_valid_types = isb_is_type(weights_dtype, ISB_FLOATS_OR_8BIT) &&
                         inputs[LSTM_HIDDEN]->dtype == dtype &&
                         inputs[LSTM_CELL]->dtype == cell_dtype;
  for (size_t g = 0; g < GATES; g++)
    has_valid_types &= inputs[LSTM_BIASES + g]->dtype == cell_dtype;
  for (size_t i = 0; i < MATRICES; i++) {
    const isb_tensor *weights = inputs[LSTM_INPUT_WEIGHTS + i];
    has_valid_types &= weights->dtype == weights_dtype &&
                       (weights_dtype == ISOBIT_FLOAT32 || weights->scale_count == 1);
    if (has_valid_types && weights_dtype != ISOBIT_FLOAT32)
      ISB_TRY(isb_check_scales(weights, error));
  }
  if (!has_valid_types || !inputs[LSTM_HIDDEN]->constant || !inputs[LSTM_CELL]->constant)
    REFUSE(error,
           "%s input needs weights of one type (the first is %s) with one scale each, %s biases "
           "and cell state, and state variables with initial values",
           inputs[LSTM_INPUT]->type_name, inputs[LSTM_INPUT_WEIGHTS]->type_name,
           dtype == ISOBIT_INT8 ? "int32" : "float32");
  if (dtype != ISOBIT_INT8) return ISOBIT_OK;
  REQUIRE(error, inputs[LSTM_HIDDEN]->scale_count == 1 && isb_cell_exponent(inputs[LSTM_CELL]),
          "the hidden state has %zu scales and the cell scale is %g, but they must be 1 and a "
          "power of two from 2^-15 to 2^-9",
          inputs[LSTM_HIDDEN]->scale_count, inputs[LSTM_CELL]->quantization.scale);
  REQUIRE(error, parameters->hidden_scale > 0,
          "the scale of the fifth intermediate tensor is %g, but must be positive",
          parameters->hidden_scale);
  return isb_check_scales(inputs[LSTM_HIDDEN], error);
}

static isobit_status fill_epilogue(isb_loader *loader, void *argument) {
  (void)loader;
  const matrix *gate = argument;
  isb_pack_epilogue(&gate->epilogue, &gate->packing->weights);
  return ISOBIT_OK;
}

static isobit_status prepare_matrix(isb_loader *loader, const isb_tensor *input,
                                    const isb_tensor *weights, matrix *gate) {
  if (!is_constant(weights))
    REFUSE(loader->error, "weights \"%.*s\" must be constant", ISB_MAX_QUOTED_LENGTH,
           weights->name ? weights->name : "");
  const isb_shape *shape = &weights->shape;
  REQUIRE(loader->error, shape->rank == 2 && isb_shape_count(shape) > 0,
          "weights have shape %s, but need 2 dimensions above 0", isb_format_shape(shape).text);
  const bool has_floats = input->dtype == ISOBIT_FLOAT32;
  isb_packing requested = {.tensor = weights, .view = {.n = shape->dims[0], .k = shape->dims[1]}};
  ISB_TRY(isb_plan_packing(&requested, input->dtype, weights->dtype, loader->graph->context.backend,
                           loader->error));
  ISB_TRY(isb_share_packing(loader, &requested, &gate->packing));
  const isb_epilogue_spec spec = {
      .input_dtype = requested.weights.dtype,
      .output_dtype = has_floats ? ISOBIT_FLOAT32 : ISOBIT_INT32,
      .input.zero_point = has_floats ? 0 : input->quantization.zero_point,
      .min = -ISB_UNBOUNDED,
      .max = ISB_UNBOUNDED,
      .channels = shape->dims[0],
      .scales = weights->scales,
      .scale_count = 1};
  gate->epilogue = isb_plan_epilogue(&gate->packing->weights, &spec);
  return isb_loader_defer(loader, gate->epilogue.size, &gate->epilogue.memory, fill_epilogue, gate);
}

static isobit_status prepare(isb_loader *loader, isb_node *node) {
  matrix *matrices = node->prepared = isb_heap_allocate(loader->heap, MATRICES, sizeof *matrices);
  REQUIRE_MEMORY(loader->error, matrices);
  for (size_t i = 0; i < MATRICES; i++) {
    ISB_TRY(prepare_matrix(loader, node->inputs[i < GATES ? LSTM_INPUT : LSTM_HIDDEN],
                           node->inputs[LSTM_INPUT_WEIGHTS + i], &matrices[i]));
    node->consumed |= 1U << (LSTM_INPUT_WEIGHTS + i);
  }
  return ISOBIT_OK;
}

static isb_gemm make_gate_gemm(const isb_step *step, size_t index, size_t rows) {
  const matrix *gate = (const matrix *)step->prepared + index;
  return isb_make_matrix_gemm(&gate->packing->weights, &gate->epilogue, rows);
}

// Multiplies rows by the matrices of the four gates, from `first` on.
static void multiply_gates(const isb_step *step, size_t first, const void *input, size_t rows) {
  const lstm_state *state = step->state;
  const isb_gemm gemm = make_gate_gemm(step, first, rows);
  isb_gemm_buffers buffers = {.input = input, .scratch = step->scratch + state->gemm_scratch};
  if (gemm.weights->dtype != step->inputs[LSTM_INPUT]->dtype) {
    const bool is_symmetric = !((const lstm_parameters *)step->parameters)->asymmetric_inputs;
    isobit_quantization *quantizations = (void *)(step->scratch + state->quantizations);
    int8_t *quantized = (int8_t *)step->scratch + state->quantized;
    for (size_t row = 0, k = gemm.k; row < rows; row++) {
      quantizations[row] =
          isb_quantize_dynamically(step->context->backend, is_symmetric,
                                   (const float *)input + row * k, quantized + row * k, k);
    }
    buffers.input = quantized;
    buffers.scaling = (isb_row_scaling){.quantizations = quantizations, .stride = 1};
  }
  for (size_t i = first; i < first + GATES; i++) {
    const isb_gemm gate = make_gate_gemm(step, i, rows);
    buffers.output = step->scratch + state->gemm_outputs[i];
    isb_run_gemm(step->context, &gate, &buffers);
  }
}

static isobit_status run(const isb_step *step) {
  const lstm_state *state = step->state;
  const isb_value *hidden = step->inputs[LSTM_HIDDEN];
  const bool is_time_major = ((const lstm_parameters *)step->parameters)->time_major;
  const size_t cell_size = state->units * sizeof(float),
               hidden_size = state->units * isobit_dtype_size(hidden->dtype);
  multiply_gates(step, 0, step->inputs[LSTM_INPUT]->data, state->batch * state->time_steps);
  for (size_t time = 0; time < state->time_steps; time++) {
    multiply_gates(step, GATES, hidden->data, state->batch);
    for (size_t item = 0; item < state->batch; item++) {
      const size_t row =
          is_time_major ? time * state->batch + item : item * state->time_steps + time;
      lstm_timestep timestep = {.units = state->units,
                                .cell = (char *)step->inputs[LSTM_CELL]->data + item * cell_size,
                                .hidden = (char *)hidden->data + item * hidden_size};
      for (size_t g = 0; g < GATES; g++) {
        timestep.from_input[g] = step->scratch + state->gemm_outputs[g] + row * cell_size;
        timestep.from_hidden[g] = step->scratch + state->gemm_outputs[GATES + g] + item * cell_size;
      }
      (hidden->dtype == ISOBIT_FLOAT32 ? isb_update_float_cell : isb_update_fixed_cell)(step,
                                                                                        &timestep);
      memcpy((char *)step->outputs[0]->data + row * hidden_size, timestep.hidden, hidden_size);
    }
  }
  return ISOBIT_OK;
}

static isobit_status shape_lstm(isb_step *step) {
  const isb_value *input = step->inputs[LSTM_INPUT], *hidden = step->inputs[LSTM_HIDDEN];
  const bool is_time_major = ((const lstm_parameters *)step->parameters)->time_major;
  REQUIRE(step->error, input->shape.rank == 3, "the input has rank %zu, but needs 3 dimensions",
          input->shape.rank);
  lstm_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  const size_t *dims = input->shape.dims, units = step->inputs[LSTM_INPUT_WEIGHTS]->shape.dims[0];
  *state = (lstm_state){.batch = dims[is_time_major ? 1 : 0],
                        .time_steps = dims[is_time_major ? 0 : 1],
                        .units = units};
  ISB_TRY(isb_step_set_shape(step, &(isb_shape){3, {dims[0], dims[1], units}}));
  REQUIRE(
      step->error,
      hidden->count == state->batch * units && step->inputs[LSTM_CELL]->count == hidden->count,
      "the hidden and cell states have %zu and %zu elements, but need batch %zu times %zu units",
      hidden->count, step->inputs[LSTM_CELL]->count, state->batch, units);
  size_t gemm_scratch_size = 0;
  for (size_t i = 0; i < MATRICES; i++) {
    const size_t rows = i < GATES ? dims[0] * dims[1] : state->batch;
    const isb_gemm gemm = make_gate_gemm(step, i, rows);
    REQUIRE(step->error,
            gemm.n == units && gemm.k == (i < GATES ? dims[2] : units) &&
                step->inputs[LSTM_BIASES + i % GATES]->count == units,
            "weight matrix %zu is [%zu,%zu] with %zu biases, but must be [%zu,%zu] with %zu", i,
            gemm.n, gemm.k, step->inputs[LSTM_BIASES + i % GATES]->count, units,
            i < GATES ? dims[2] : units, units);
    state->gemm_outputs[i] = isb_step_claim_scratch(step, size_mul(rows * units, sizeof(float)));
    gemm_scratch_size =
        size_max(gemm_scratch_size, isb_get_gemm_scratch_size(step->context, &gemm));
  }
  state->quantized =
      isb_step_claim_scratch(step, size_max(input->count, hidden->count) + ISB_OVERREAD_BYTES);
  state->quantizations =
      isb_step_claim_scratch(step, size_mul(dims[0] * dims[1], sizeof(isobit_quantization)));
  state->gemm_scratch = isb_step_claim_scratch(step, gemm_scratch_size);
  step->work = (uint64_t)step->outputs[0]->count * GATES * (dims[2] + units);
  return ISOBIT_OK;
}

#define OPTIONAL(name) \
  { name, .types = ISB_ANY_TYPE, .is_optional = true }

const isb_operator isb_op_sequence_lstm = {
    .inputs = ISB_INPUTS(
        {"input", .types = ISB_FLOATS | 1 << ISOBIT_INT8}, OPTIONAL("input_to_input"),
        OPTIONAL("input_to_forget"), OPTIONAL("input_to_cell"), OPTIONAL("input_to_output"),
        OPTIONAL("recurrent_to_input"), OPTIONAL("recurrent_to_forget"),
        OPTIONAL("recurrent_to_cell"), OPTIONAL("recurrent_to_output"), OPTIONAL("cell_to_input"),
        OPTIONAL("cell_to_forget"), OPTIONAL("cell_to_output"), OPTIONAL("input_bias"),
        OPTIONAL("forget_bias"), OPTIONAL("cell_bias"), OPTIONAL("output_bias"),
        OPTIONAL("projection"), OPTIONAL("projection_bias"),
        {"hidden", .types = ISB_ANY_TYPE, .role = ISB_STATE},
        {"cell", .types = ISB_ANY_TYPE, .role = ISB_STATE}, OPTIONAL("normalization")),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(lstm_parameters, activation, TANH_ACTIVATION),
                                 ISB_PARAMETER(lstm_parameters, cell_clip, 0),
                                 ISB_PARAMETER(lstm_parameters, time_major, 0),
                                 ISB_PARAMETER(lstm_parameters, asymmetric_inputs, 0),
                                 ISB_PARAMETER(lstm_parameters, hidden_scale, 0),
                                 ISB_PARAMETER(lstm_parameters, hidden_zero_point, 0)),
    .repeats_last_input = true,
    .needs_scales = true,
    .check = check,
    .prepare = prepare,
    .shape = shape_lstm,
    .run = run,
};
