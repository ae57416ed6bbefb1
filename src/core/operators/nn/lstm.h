// What the parts of SEQUENCE_LSTM share: lstm.c iterates over time, and lstm_cell.c updates the
// state.
#ifndef ISB_CORE_OPERATORS_NN_LSTM_H_
#define ISB_CORE_OPERATORS_NN_LSTM_H_

#include "core/graph/operator.h"

enum { INPUT_GATE, FORGET_GATE, CANDIDATE, OUTPUT_GATE, GATES };

// Each run of GATES inputs is in the order above.
enum {
  LSTM_INPUT,
  LSTM_INPUT_WEIGHTS,
  LSTM_RECURRENT_WEIGHTS = LSTM_INPUT_WEIGHTS + GATES,
  LSTM_PEEPHOLES = LSTM_RECURRENT_WEIGHTS + GATES,
  LSTM_BIASES = LSTM_PEEPHOLES + GATES - 1,
  LSTM_PROJECTION = LSTM_BIASES + GATES,
  LSTM_HIDDEN = LSTM_PROJECTION + 2,
  LSTM_CELL,
  LSTM_NORMALIZATION
};

typedef struct lstm_parameters {
  int32_t activation;
  float cell_clip;  // 0 for none.
  int32_t time_major, asymmetric_inputs;
  // The quantization of the hidden values that an 8-bit layer computes.
  float hidden_scale;
  int32_t hidden_zero_point;
} lstm_parameters;

// One batch item at one time step. The GEMM results are float32, or int32 in an 8-bit layer.
typedef struct lstm_timestep {
  size_t units;
  const void *from_input[GATES];
  void *from_hidden[GATES];  // These may be overwritten.
  void *cell, *hidden;
} lstm_timestep;

void isb_update_float_cell(const isb_step *step, const lstm_timestep *timestep);
void isb_update_fixed_cell(const isb_step *step, const lstm_timestep *timestep);

// Returns e for a cell scale of 2^e with -15 <= e <= -9, as the reference requires, or else 0.
int isb_cell_exponent(const isb_tensor *cell);

#endif  // ISB_CORE_OPERATORS_NN_LSTM_H_
