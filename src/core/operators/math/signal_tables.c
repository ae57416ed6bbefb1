// ONNX's window operators and MelWeightMatrix. Values are computed in float64 and rounded once.
#include <string.h>

#include "core/compute/signal/fft.h"
#include "core/compute/signal/mel.h"
#include "core/operators/checks.h"

// w = a0 - a1 cos(t) + a2 cos(2 t).
typedef struct window_parameters {
  float a0, a1, a2;
  int32_t periodic;
} window_parameters;

static isobit_status write_window(const isb_step *step) {
  const window_parameters *p = step->parameters;
  const size_t size = step->outputs[0]->count, period = size - !p->periodic;
  float *y = step->outputs[0]->data;
  for (size_t i = 0; i < size; i++) {
    // A symmetric window of one element is its peak.
    const double turns = period ? (double)i / (double)period : 0.5;
    y[i] = canonical((float)(p->a0 - p->a1 * isb_compute_phasor(turns).cosine +
                             p->a2 * isb_compute_phasor(2 * turns).cosine));
  }
  return ISOBIT_OK;
}

static isobit_status read_integer(const isb_step *step, size_t index, int32_t min, size_t *result) {
  ISB_TRY(isb_check_element_count(step, index, 1));
  const int32_t value = isb_get_operand_int(step->inputs[index], 0);
  REQUIRE(step->error, value >= min, "%s is %d, but must be at least %d",
          isb_input_at(step->node, index)->name, value, min);
  *result = (size_t)value;
  return ISOBIT_OK;
}

// The approximate cost of one window element and of one mel corner, in multiply-adds.
enum { WINDOW_WORK = 64, CORNER_WORK = 4096 };

static isobit_status shape_window(isb_step *step) {
  isb_shape shape = {.rank = 1};
  ISB_TRY(read_integer(step, 0, 0, &shape.dims[0]));
  step->work = (uint64_t)shape.dims[0] * WINDOW_WORK;
  return isb_step_set_shape(step, &shape);
}

const isb_operator isb_op_cosine_window = {
    .inputs = ISB_INPUTS({"size", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = ISB_PARAMETERS(
        ISB_PARAMETER(window_parameters, a0, 0.5F), ISB_PARAMETER(window_parameters, a1, 0.5F),
        ISB_PARAMETER(window_parameters, a2, 0), ISB_PARAMETER(window_parameters, periodic, 1)),
    .output_types = ISB_FLOATS,
    .shape = shape_window,
    .run = write_window,
};

enum { BAND_COUNT, DFT_LENGTH, SAMPLE_RATE, LOWER_EDGE, UPPER_EDGE };

typedef struct mel_matrix {
  size_t band_count, dft_length, sample_rate;
  double edges[2];  // In Hz.
} mel_matrix;

static double to_bin(const mel_matrix *m, double frequency) {
  return (double)(m->dft_length + 1) * frequency / (double)m->sample_rate;
}

// As the standard specifies, corners are rounded down to bins, and the last is one step below the
// upper edge.
static isobit_status write_mel_matrix(const isb_step *step) {
  const mel_matrix *m = step->state;
  const size_t bin_count = step->outputs[0]->shape.dims[0];
  const double min_mel = isb_hertz_to_mel(ISOBIT_MEL_SCALE_HTK, m->edges[0]),
               mel_step = (isb_hertz_to_mel(ISOBIT_MEL_SCALE_HTK, m->edges[1]) - min_mel) /
                          (double)(m->band_count + 2);
  float *y = memset(step->outputs[0]->data, 0, step->outputs[0]->size);
  size_t centre = 0, right = (size_t)to_bin(m, m->edges[0]);
  for (size_t corner = 1; corner < m->band_count + 2; corner++) {
    const size_t left = centre;
    centre = right;
    const double mel = min_mel + (double)corner * mel_step;
    right = size_max(centre, (size_t)to_bin(m, isb_mel_to_hertz(ISOBIT_MEL_SCALE_HTK, mel)));
    for (size_t bin = left; corner >= 2 && bin < size_min(right + 1, bin_count); bin++) {
      y[bin * m->band_count + corner - 2] = bin == centre ? 1
                                            : bin < centre
                                                ? (float)(bin - left) / (float)(centre - left)
                                                : (float)(right - bin) / (float)(right - centre);
    }
  }
  return ISOBIT_OK;
}

static isobit_status shape_mel_matrix(isb_step *step) {
  mel_matrix *m = isb_step_state(step, sizeof *m);
  REQUIRE_MEMORY(step->error, m);
  ISB_TRY(read_integer(step, BAND_COUNT, 0, &m->band_count));
  ISB_TRY(read_integer(step, DFT_LENGTH, 1, &m->dft_length));
  ISB_TRY(read_integer(step, SAMPLE_RATE, 1, &m->sample_rate));
  for (size_t i = 0; i < 2; i++) {
    ISB_TRY(isb_check_element_count(step, LOWER_EDGE + i, 1));
    m->edges[i] = *(const float *)step->inputs[LOWER_EDGE + i]->data;
  }
  const size_t bin_count = m->dft_length / 2 + 1;
  REQUIRE(
      step->error,
      m->edges[0] >= 0 && m->edges[0] <= m->edges[1] && to_bin(m, m->edges[1]) <= (double)bin_count,
      "lower_edge_hertz (%g) and upper_edge_hertz (%g) must ascend from 0 to sample_rate (%zu) / 2",
      m->edges[0], m->edges[1], m->sample_rate);
  step->work = (uint64_t)m->band_count * (bin_count + CORNER_WORK);
  return isb_step_set_shape(step, &(isb_shape){2, {bin_count, m->band_count}});
}

const isb_operator isb_op_mel_weight_matrix = {
    .inputs = ISB_INPUTS({"num_mel_bins", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                         {"dft_length", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                         {"sample_rate", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                         {"lower_edge_hertz", .types = ISB_FLOATS, .role = ISB_SHAPE_OPERAND},
                         {"upper_edge_hertz", .types = ISB_FLOATS, .role = ISB_SHAPE_OPERAND}),
    .output_types = ISB_FLOATS,
    .shape = shape_mel_matrix,
    .run = write_mel_matrix,
};
