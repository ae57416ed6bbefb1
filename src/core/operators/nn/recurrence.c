// LSTM_STEPS and GRU_STEPS: the recurrence of one direction of an ONNX LSTM or GRU. The input is
// X @ W^T, computed for all timesteps beforehand. docs/onnx.md specifies the arithmetic.
//
// The input is [timestep][batch][gate][cell], the weights R are [gate][cell][cell], and the biases
// are Wb followed by Rb. The outputs are Y, Y_h and Y_c.
#include <string.h>

#include "core/kernels/binary/kernels.h"
#include "core/kernels/math/kernels.h"
#include "core/operators/checks.h"
#include "core/operators/nn/linear.h"

enum { BIASES = LINEAR_BIAS + 1, LENGTHS, INITIAL_STATE, INITIAL_CELLS, PEEPHOLES };
enum { ALL_STATES, LAST_STATE, LAST_CELLS };
// `variant` is the number of gates.
enum { GRU = 3, LSTM = 4 };
enum { INPUT_GATE, OUTPUT_GATE, FORGET_GATE, CELL_GATE };
enum { UPDATE_GATE, RESET_GATE, NEW_GATE };

typedef struct recurrence_parameters {
  isb_linear_parameters linear;
  int32_t reverse;
  int32_t linear_before_reset;  // The reset gate scales h @ R^T + Rb, rather than h.
  float clip;                   // Bounds the inputs of the activations.
} recurrence_parameters;

typedef struct recurrence {
  isb_linear_state linear;
  size_t steps, batch, cells, width;
  size_t gates, recurrent, biases, temporary;  // Scratch offsets. `biases` holds Wb + Rb.
} recurrence;

// The buffers of one batch row at one timestep.
typedef struct row_buffers {
  const isb_step *step;
  size_t cells;
  const float *input, *recurrent;  // x @ W^T and h @ R^T.
  float *gates, *state, *temporary;
} row_buffers;

static float *get_scratch(const isb_step *step, size_t offset) {
  return (float *)(void *)(step->scratch + offset);
}

static const float *get_optional_floats(const isb_step *step, size_t index) {
  return step->inputs[index] ? step->inputs[index]->data : NULL;
}

static void apply_binary(const isb_step *step, isb_binary operation, const float *a, const float *b,
                         float *y, size_t count) {
  isb_binary_kernels_for(step->context->backend)
      ->floats(&(isb_float_binary){operation, -ISB_UNBOUNDED, ISB_UNBOUNDED},
               (isb_operand[]){{a, sizeof(float)}, {b, sizeof(float)}}, y, count);
}

// y += a * b.
static void multiply_add(const row_buffers *buffers, const float *a, const float *b, float *y) {
  apply_binary(buffers->step, ISB_MUL, a, b, buffers->temporary, buffers->cells);
  apply_binary(buffers->step, ISB_ADD, y, buffers->temporary, y, buffers->cells);
}

// gates = input + recurrent + biases, for gates [first, first + count).
static void sum_gates(const row_buffers *buffers, size_t first, size_t count) {
  const size_t start = first * buffers->cells;
  const float *biases =
      get_scratch(buffers->step, ((const recurrence *)buffers->step->state)->biases);
  float *gates = buffers->gates + start;
  apply_binary(buffers->step, ISB_ADD, buffers->input + start, buffers->recurrent + start, gates,
               count * buffers->cells);
  apply_binary(buffers->step, ISB_ADD, gates, biases + start, gates, count * buffers->cells);
}

static const float *activate(const row_buffers *buffers, size_t gate, isobit_function function) {
  const isb_math_kernels *math = isb_math_kernels_for(buffers->step->context->backend);
  const float clip = ((const recurrence_parameters *)buffers->step->parameters)->clip;
  float *values = buffers->gates + gate * buffers->cells;
  if (clip < ISB_UNBOUNDED) math->clamp(values, values, buffers->cells, -clip, clip);
  math->unary(function, ISOBIT_MODE_EXACT, values, values, buffers->cells);
  return values;
}

static const float *compute_lstm_gate(const row_buffers *buffers, size_t gate, const float *cells) {
  const float *peepholes = get_optional_floats(buffers->step, PEEPHOLES);
  if (peepholes)
    multiply_add(buffers, peepholes + gate * buffers->cells, cells,
                 buffers->gates + gate * buffers->cells);
  return activate(buffers, gate, ISOBIT_FUNCTION_SIGMOID);
}

static void advance_lstm(const row_buffers *buffers, float *cells) {
  sum_gates(buffers, 0, LSTM);
  const float *input = compute_lstm_gate(buffers, INPUT_GATE, cells);
  apply_binary(buffers->step, ISB_MUL, compute_lstm_gate(buffers, FORGET_GATE, cells), cells, cells,
               buffers->cells);
  multiply_add(buffers, input, activate(buffers, CELL_GATE, ISOBIT_FUNCTION_TANH), cells);
  const float *output = compute_lstm_gate(buffers, OUTPUT_GATE, cells);
  isb_math_kernels_for(buffers->step->context->backend)
      ->unary(ISOBIT_FUNCTION_TANH, ISOBIT_MODE_EXACT, cells, buffers->state, buffers->cells);
  apply_binary(buffers->step, ISB_MUL, output, buffers->state, buffers->state, buffers->cells);
}

// Computes the update and reset gates, and stores r * h in `reset`.
static void compute_gru_gates(const row_buffers *buffers, float *reset) {
  sum_gates(buffers, UPDATE_GATE, 2);
  activate(buffers, UPDATE_GATE, ISOBIT_FUNCTION_SIGMOID);
  apply_binary(buffers->step, ISB_MUL, activate(buffers, RESET_GATE, ISOBIT_FUNCTION_SIGMOID),
               buffers->state, reset, buffers->cells);
}

static void advance_gru(const row_buffers *buffers) {
  const size_t cells = buffers->cells, start = NEW_GATE * cells;
  const float *biases = get_optional_floats(buffers->step, BIASES), *update = buffers->gates;
  float *candidate = buffers->gates + start, *reset = buffers->gates + RESET_GATE * cells;
  if (((const recurrence_parameters *)buffers->step->parameters)->linear_before_reset) {
    if (biases)
      apply_binary(buffers->step, ISB_ADD, buffers->input + start, biases + start, candidate,
                   cells);
    if (biases)
      apply_binary(buffers->step, ISB_ADD, buffers->recurrent + start, biases + GRU * cells + start,
                   buffers->temporary, cells);
    if (!biases) memcpy(candidate, buffers->input + start, cells * sizeof(float));
    multiply_add(buffers, reset, biases ? buffers->temporary : buffers->recurrent + start,
                 candidate);
  } else {
    sum_gates(buffers, NEW_GATE, 1);
  }
  float *complement = reset;
  isb_fill(complement, cells, &(float){1}, sizeof(float));
  apply_binary(buffers->step, ISB_SUB, complement, update, complement, cells);
  apply_binary(buffers->step, ISB_MUL, update, buffers->state, buffers->state, cells);
  multiply_add(buffers, complement, activate(buffers, NEW_GATE, ISOBIT_FUNCTION_TANH),
               buffers->state);
}

static size_t get_sequence_length(const isb_step *step, size_t index) {
  return step->inputs[LENGTHS] ? (size_t)isb_get_operand_int(step->inputs[LENGTHS], index)
                               : ((const recurrence *)step->state)->steps;
}

// Returns false if the sequence of batch row `index` ends before `iteration`. Otherwise sets its
// buffers, and its row in the input.
static bool find_row(const isb_step *step, size_t iteration, size_t index, row_buffers *buffers,
                     size_t *input_row) {
  const recurrence *plan = step->state;
  const size_t length = get_sequence_length(step, index);
  if (iteration >= length) return false;
  const bool reverse = ((const recurrence_parameters *)step->parameters)->reverse;
  *input_row = (reverse ? length - 1 - iteration : iteration) * plan->batch + index;
  *buffers =
      (row_buffers){step,
                    plan->cells,
                    (const float *)step->inputs[LINEAR_INPUT]->data + *input_row * plan->width,
                    get_scratch(step, plan->recurrent) + index * plan->width,
                    get_scratch(step, plan->gates) + index * plan->width,
                    (float *)step->outputs[LAST_STATE]->data + index * plan->cells,
                    get_scratch(step, plan->temporary)};
  return true;
}

// A GRU has no cell state, so it uses that output as the buffer for r * h.
static void run_iteration(const isb_step *step, size_t iteration) {
  const recurrence *plan = step->state;
  float *cells = step->outputs[LAST_CELLS]->data, *recurrent = get_scratch(step, plan->recurrent);
  const bool is_gru = step->node->op->variant == GRU;
  row_buffers buffers;
  size_t input_row;
  isb_run_linear(step, step->outputs[LAST_STATE]->data, recurrent);
  for (size_t i = 0; is_gru && i < plan->batch; i++) {
    if (find_row(step, iteration, i, &buffers, &input_row))
      compute_gru_gates(&buffers, cells + i * plan->cells);
  }
  if (is_gru && !((const recurrence_parameters *)step->parameters)->linear_before_reset)
    isb_run_linear(step, cells, recurrent);
  for (size_t i = 0; i < plan->batch; i++) {
    if (!find_row(step, iteration, i, &buffers, &input_row)) continue;
    if (is_gru) {
      advance_gru(&buffers);
    } else {
      advance_lstm(&buffers, cells + i * plan->cells);
    }
    memcpy((float *)step->outputs[ALL_STATES]->data + input_row * plan->cells, buffers.state,
           plan->cells * sizeof(float));
  }
}

// As in onnxruntime, a sequence of length 0 ends in a state of 0, whatever `initial` holds.
static void initialize_state(const isb_step *step, const isb_value *initial,
                             const isb_value *state) {
  const recurrence *plan = step->state;
  const size_t row_size = plan->cells * sizeof(float);
  memset(state->data, 0, state->size);
  for (size_t i = 0; initial && i < plan->batch; i++) {
    if (get_sequence_length(step, i) > 0)
      memcpy((char *)state->data + i * row_size, (const char *)initial->data + i * row_size,
             row_size);
  }
}

static isobit_status run(const isb_step *step) {
  const recurrence *plan = step->state;
  for (size_t i = 0; step->inputs[LENGTHS] && i < plan->batch; i++) {
    const int32_t length = isb_get_operand_int(step->inputs[LENGTHS], i);
    if ((size_t)length > plan->steps) {
      return isb_fail(step->error, ISOBIT_ERROR_DATA,
                      "a sequence's length is %d, and the input has %zu steps", length,
                      plan->steps);
    }
  }
  memset(step->outputs[ALL_STATES]->data, 0, step->outputs[ALL_STATES]->size);
  initialize_state(step, step->inputs[INITIAL_STATE], step->outputs[LAST_STATE]);
  initialize_state(step, step->inputs[INITIAL_CELLS], step->outputs[LAST_CELLS]);
  const float *biases = get_optional_floats(step, BIASES);
  float *added = memset(get_scratch(step, plan->biases), 0, plan->width * sizeof(float));
  if (biases) apply_binary(step, ISB_ADD, biases, biases + plan->width, added, plan->width);
  isb_pack_linear(step, step->inputs[LINEAR_WEIGHTS]->data);
  for (size_t iteration = 0; iteration < plan->steps; iteration++) run_iteration(step, iteration);
  return ISOBIT_OK;
}

static isobit_status shape_recurrence(isb_step *step) {
  isb_value *const *inputs = step->inputs;
  recurrence *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  ISB_TRY(isb_start_linear(step, isb_view_dense, &plan->linear));
  const size_t steps = plan->steps = inputs[LINEAR_INPUT]->shape.dims[0],
               batch = plan->batch = inputs[LINEAR_INPUT]->shape.dims[1],
               cells = plan->cells = inputs[LINEAR_WEIGHTS]->shape.dims[1],
               width = plan->width = inputs[LINEAR_WEIGHTS]->shape.dims[0];
  const isb_shape state = {2, {batch, cells}};
  const size_t gate_count = (size_t)step->node->op->variant;
  REQUIRE(step->error, width == size_mul(gate_count, cells),
          "R has %zu rows, but needs %zu gates * hidden size %zu", width, gate_count, cells);
  const isb_shape expected[] = {[LINEAR_INPUT] = {3, {steps, batch, width}},
                                [BIASES] = {1, {2 * width}},
                                [LENGTHS] = {1, {batch}},
                                [INITIAL_STATE] = state,
                                [INITIAL_CELLS] = state,
                                [PEEPHOLES] = {1, {CELL_GATE * cells}}};
  for (size_t i = 0; i < ISB_COUNT_OF(expected); i++) {
    if (inputs[i] && expected[i].rank) ISB_TRY(isb_check_input_shape(step, i, &expected[i]));
  }
  ISB_TRY(isb_step_set_shape(step, &(isb_shape){3, {steps, batch, cells}}));
  ISB_TRY(isb_value_set_shape(step->outputs[LAST_STATE], &state, step->error));
  ISB_TRY(isb_value_set_shape(step->outputs[LAST_CELLS], &state, step->error));
  plan->gates = isb_step_claim_scratch(step, size_mul(batch, width * sizeof(float)));
  plan->recurrent = isb_step_claim_scratch(step, size_mul(batch, width * sizeof(float)));
  plan->biases = isb_step_claim_scratch(step, width * sizeof(float));
  plan->temporary = isb_step_claim_scratch(step, cells * sizeof(float));
  ISB_TRY(isb_plan_linear_matmul(step, &plan->linear, batch));
  step->work *= steps;
  return ISOBIT_OK;
}

static isobit_status prepare(isb_loader *loader, isb_node *node) {
  return isb_prepare_linear(loader, node, isb_view_dense);
}

static const isb_input inputs[] = {{"input", .types = ISB_FLOATS},
                                   {.name = "weights"},
                                   {"bias", .is_optional = true},
                                   {"biases", .is_optional = true},
                                   {"sequence_lens", .types = ISB_INDICES, .is_optional = true},
                                   {"initial_h", .is_optional = true},
                                   {"initial_c", .is_optional = true},
                                   {"peepholes", .is_optional = true},
                                   {0}};
static const isb_parameter parameter_list[] = {
    ISB_LINEAR_PARAMETERS,
    ISB_PARAMETER(recurrence_parameters, reverse, 0),
    ISB_PARAMETER(recurrence_parameters, linear_before_reset, 0),
    ISB_PARAMETER(recurrence_parameters, clip, ISB_UNBOUNDED),
    {0}};

#define RECURRENCE(gates)                                                         \
  {                                                                               \
    .inputs = inputs, .parameters = parameter_list, .outputs = ISB_SOME_OUTPUTS,  \
    .variant = (gates), .prepare = prepare, .shape = shape_recurrence, .run = run \
  }
const isb_operator isb_op_lstm_steps = RECURRENCE(LSTM), isb_op_gru_steps = RECURRENCE(GRU);
