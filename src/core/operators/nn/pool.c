// AVERAGE_POOL and MAX_POOL. Quantized values are pooled without requantization.
#include "core/compute/fixed/scalar.h"
#include "core/kernels/reduce/kernels.h"
#include "core/operators/nn/window.h"

enum { MAXIMUM, AVERAGE };

typedef struct pool_parameters {
  isb_window_parameters window;
  int32_t filter_y, filter_x;
  float min, max;
  int32_t counts_padding;   // The average's divisor includes padding.
  int32_t keeps_infinity;   // If 0, a float maximum is at least -FLT_MAX, as in TFLite.
  int32_t counts_overhang;  // The average's divisor is always the kernel's size.
} pool_parameters;

static isobit_status pool_quantized(const isb_step *step) {
  isb_fixed_pool(step->context, step->state, step->inputs[0]->data, step->outputs[0]->data);
  return ISOBIT_OK;
}

// Counts the taps of window `output` that lie in [low, high), and sets `first` to the first's
// index.
static size_t count_taps(const isb_window_axis *axis, size_t output, ptrdiff_t low, size_t high,
                         size_t *first) {
  const size_t start = output * axis->stride, from = axis->padding + (size_t)low,
               to = size_add(axis->padding, high);
  const size_t skipped = size_div_up(size_max(from, start) - start, axis->dilation),
               reached =
                   size_min(size_div_up(size_max(to, start) - start, axis->dilation), axis->taps);
  *first = reached > skipped ? window_input(axis, output, skipped) : 0;
  return reached > skipped ? reached - skipped : 0;
}

// With ceil_mode a window may extend past the padding. Those taps are not counted.
static size_t count_padded_taps(const isb_window_parameters *parameters,
                                const isb_window_axis *axis, size_t output, int32_t after) {
  size_t first;
  if (!parameters->valid_padding) return axis->taps;
  return count_taps(axis, output, -(ptrdiff_t)axis->padding, axis->input + (size_t)after, &first);
}

static void pool_floats(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_pool_spec *spec = step->state;
  const isb_window_axis *y = &spec->window.y, *x = &spec->window.x;
  const pool_parameters *parameters = step->parameters;
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(step->context->backend);
  const size_t channels = spec->channels;
  isb_float_fold fold = {spec->average ? ISB_FOLD_SUM : ISB_FOLD_MAX,
                         .row_stride = y->dilation * x->input * channels,
                         .column_stride = x->dilation * channels,
                         .min = parameters->min,
                         .max = parameters->max,
                         .keeps_infinity = parameters->keeps_infinity};
  for (size_t pixel = begin; pixel < end; pixel++) {
    const size_t row = pixel / x->output % y->output, column = pixel % x->output;
    size_t top, left;
    fold.rows = count_taps(y, row, 0, y->input, &top);
    fold.columns = count_taps(x, column, 0, x->input, &left);
    fold.divisor =
        parameters->counts_overhang ? (float)y->taps * (float)x->taps
        : parameters->counts_padding
            ? (float)count_padded_taps(&parameters->window, y, row, parameters->window.pad_bottom) *
                  (float)count_padded_taps(&parameters->window, x, column,
                                           parameters->window.pad_right)
            : (float)size_max(fold.rows * fold.columns, 1);  // Only padding: 0, not 0 / 0.
    const size_t first = (pixel / x->output / y->output * y->input + top) * x->input + left;
    kernels->fold_floats(&fold, (const float *)step->inputs[0]->data + first * channels,
                         (float *)step->outputs[0]->data + pixel * channels, channels);
  }
}

// Returns true if the kernel is not dilated and every window overlaps the input.
static bool is_dense_and_overlapping(const isb_window_axis *axis) {
  return axis->dilation == 1 && axis->padding < axis->taps && axis->input > 0 &&
         (axis->output - 1) * axis->stride < axis->input + axis->padding;
}

static isobit_status shape_pool(isb_step *step) {
  const isb_value *input = step->inputs[0];
  isb_pool_spec *spec = isb_step_state(step, sizeof *spec);
  REQUIRE_MEMORY(step->error, spec);
  const isb_window *window = &spec->window;
  const pool_parameters *parameters = step->parameters;
  ISB_TRY(isb_slide_window(step, &input->shape, (size_t)parameters->filter_y,
                           (size_t)parameters->filter_x, &spec->window));
  const isb_fixed_output output = isb_fixed_output_for(input->dtype, step->outputs[0]->quantization,
                                                       parameters->min, parameters->max, 1);
  spec->channels = input->shape.dims[3];
  spec->dtype = input->dtype;
  spec->average = step->node->op->variant == AVERAGE;
  spec->min = output.min;
  spec->max = output.max;
  const isb_shape shape = window_output(window, spec->channels);
  ISB_TRY(isb_step_set_shape(step, &shape));
  const size_t taps =
      size_min(window->y.taps, window->y.input) * size_min(window->x.taps, window->x.input);
  step->work = (uint64_t)step->outputs[0]->count * taps;
  if (input->dtype != ISOBIT_FLOAT32) {
    REQUIRE(step->error,
            step->outputs[0]->count == 0 ||
                (is_dense_and_overlapping(&window->y) && is_dense_and_overlapping(&window->x)),
            "8-bit pooling needs dilation 1 and padding below the kernel size %zu x %zu",
            window->y.taps, window->x.taps);
    step->run = pool_quantized;
    return ISOBIT_OK;
  }
  step->task = pool_floats;
  step->items = isb_shape_product(&shape, 0, 3);
  step->grain = ISB_ELEMENT_GRAIN / size_max(taps * spec->channels, 1);
  return ISOBIT_OK;
}

static const isb_parameter parameter_list[] = {ISB_WINDOW_PARAMETERS,
                                               ISB_PARAMETER(pool_parameters, filter_y, 0),
                                               ISB_PARAMETER(pool_parameters, filter_x, 0),
                                               ISB_PARAMETER(pool_parameters, min, -ISB_UNBOUNDED),
                                               ISB_PARAMETER(pool_parameters, max, ISB_UNBOUNDED),
                                               ISB_PARAMETER(pool_parameters, counts_padding, 0),
                                               ISB_PARAMETER(pool_parameters, keeps_infinity, 0),
                                               ISB_PARAMETER(pool_parameters, counts_overhang, 0),
                                               {0}};

const isb_operator isb_op_average_pool = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT}),
    .parameters = parameter_list,
    .variant = AVERAGE,
    .shape = shape_pool,
};

const isb_operator isb_op_max_pool = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS_OR_8BIT}),
    .parameters = parameter_list,
    .variant = MAXIMUM,
    .shape = shape_pool,
};
