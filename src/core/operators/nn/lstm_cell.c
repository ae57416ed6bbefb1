#include "core/compute/fixed/gates.h"
#include "core/compute/fixed/scalar.h"
#include "core/kernels/math/kernels.h"
#include "core/operators/nn/lstm.h"

// A gate is the exact activation of (bias + x W) + h R.
void isb_update_float_cell(const isb_step *step, const lstm_timestep *timestep) {
  const isb_math_kernels *math = isb_math_kernels_for(step->context->backend);
  const float clip = ((const lstm_parameters *)step->parameters)->cell_clip;
  const size_t units = timestep->units;
  float *gates[GATES], *cell = timestep->cell, *hidden = timestep->hidden;
  for (size_t g = 0; g < GATES; g++) {
    const float *biases = step->inputs[LSTM_BIASES + g]->data,
                *from_input = timestep->from_input[g];
    float *gate = gates[g] = timestep->from_hidden[g];
    for (size_t i = 0; i < units; i++) gate[i] = (biases[i] + from_input[i]) + gate[i];
    math->unary(g == CANDIDATE ? ISOBIT_FUNCTION_TANH : ISOBIT_FUNCTION_SIGMOID, ISOBIT_MODE_EXACT,
                gate, gate, units);
  }
  for (size_t i = 0; i < units; i++)
    cell[i] = gates[FORGET_GATE][i] * cell[i] + gates[CANDIDATE][i] * gates[INPUT_GATE][i];
  if (clip > 0) math->clamp(cell, cell, units, -clip, clip);
  math->unary(ISOBIT_FUNCTION_TANH, ISOBIT_MODE_EXACT, cell, hidden, units);
  for (size_t i = 0; i < units; i++) hidden[i] = canonical(gates[OUTPUT_GATE][i] * hidden[i]);
}

int isb_cell_exponent(const isb_tensor *cell) {
  for (int exponent = -15; exponent <= -9; exponent++) {
    const float ratio = cell->quantization.scale * (float)(1 << -exponent);
    if (ratio > 0.999F && ratio < 1.001F) return exponent;
  }
  return 0;
}

enum { GATE_INTEGER_BITS = 3 };

static isb_multiplier compute_gate_multiplier(const isb_value *weights, const isb_value *input) {
  return isb_compute_multiplier(weights->quantization.scale * input->quantization.scale *
                                (1 << (15 - GATE_INTEGER_BITS)));
}

static int32_t saturate_int16(int64_t x) { return (int32_t)clamp_integer(x, INT16_MIN, INT16_MAX); }

static const int32_t *compute_gate(const isb_step *step, const lstm_timestep *timestep, size_t g) {
  const isb_multiplier input =
      compute_gate_multiplier(step->inputs[LSTM_INPUT_WEIGHTS + g], step->inputs[LSTM_INPUT]);
  const isb_multiplier recurrent =
      compute_gate_multiplier(step->inputs[LSTM_RECURRENT_WEIGHTS + g], step->inputs[LSTM_HIDDEN]);
  const uint32_t *biases = step->inputs[LSTM_BIASES + g]->data,
                 *from_input = timestep->from_input[g];
  int32_t *gate = timestep->from_hidden[g];
  for (size_t i = 0; i < timestep->units; i++) {
    const int64_t first = saturate_int16(isb_multiply((int32_t)(from_input[i] + biases[i]), input));
    gate[i] = (g == CANDIDATE ? isb_fixed_tanh : isb_fixed_logistic)(
        saturate_int16(first + isb_multiply(gate[i], recurrent)), GATE_INTEGER_BITS);
  }
  return gate;
}

// Gates have 15 fraction bits. The cell is an int16, kept as an int32.
void isb_update_fixed_cell(const isb_step *step, const lstm_timestep *timestep) {
  const isb_value *state = step->inputs[LSTM_CELL];
  const lstm_parameters *parameters = step->parameters;
  const int exponent = isb_cell_exponent(state->tensor);
  const float clip = parameters->cell_clip / state->quantization.scale;
  const int32_t limit = clip >= 1 && clip < INT16_MAX ? (int32_t)clip
                        : clip >= 1                   ? INT16_MAX
                                                      : -INT16_MIN;
  const isb_multiplier to_hidden =
      isb_compute_multiplier((float)(0x1p-30 / parameters->hidden_scale));
  const int32_t *gates[GATES];
  for (size_t g = 0; g < GATES; g++) gates[g] = compute_gate(step, timestep, g);
  int32_t *cell = timestep->cell;
  for (size_t i = 0; i < timestep->units; i++) {
    const int32_t kept = rounding_shift_right(gates[FORGET_GATE][i] * cell[i], 15);
    const int32_t added =
        rounding_shift_right(gates[INPUT_GATE][i] * gates[CANDIDATE][i], 30 + exponent);
    cell[i] = (int32_t)clamp_integer(saturate_int16(kept + added), -limit, limit);
    const int32_t hidden =
        isb_multiply(gates[OUTPUT_GATE][i] * isb_fixed_tanh(cell[i], 15 + exponent), to_hidden);
    ((int8_t *)timestep->hidden)[i] =
        (int8_t)clamp_integer((int64_t)hidden + parameters->hidden_zero_point, INT8_MIN, INT8_MAX);
  }
}
