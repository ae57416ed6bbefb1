#include "core/operators/nn/sampling.h"

#include "core/base/fixed_point.h"
#include "core/compute/fixed/scalar.h"

// Returns x / scale. A float32 scale such as 0.2 is inexact, and in float64 1 / 0.2F is just below
// 5. Nearest-neighbour sampling therefore divides in float32, as onnxruntime and PyTorch do.
static double unscale(const isb_sampling *parameters, const isb_sampled_axis *axis, double x) {
  const double quotient = x * axis->from / axis->to;
  return parameters->filter == ISB_NEAREST && axis->has_float_scale ? (float)quotient : quotient;
}

static double get_source_coordinate(const isb_sampling *parameters, const isb_sampled_axis *axis,
                                    size_t output) {
  const double index = (double)output, last_input = (double)axis->input - 1,
               last_output = (double)axis->output - 1;
  const double half_pixel = unscale(parameters, axis, index + 0.5) - 0.5;
  switch (parameters->mapping) {
    case ISB_HALF_PIXEL_SYMMETRIC:
      return half_pixel +
             ((double)axis->input - unscale(parameters, axis, (double)axis->output)) / 2;
    case ISB_PYTORCH_HALF_PIXEL:
      return axis->output > 1 ? half_pixel : 0;
    case ISB_ALIGN_CORNERS:
      return axis->output > 1 ? index * last_input / last_output : 0;
    case ISB_ASYMMETRIC:
      return unscale(parameters, axis, index);
    case ISB_TF_HALF_PIXEL_FOR_NN:
      return unscale(parameters, axis, index + 0.5);
    case ISB_CROP_AND_RESIZE: {
      const double span = ((double)axis->end - axis->start) * last_input;
      return axis->start * last_input + (axis->output > 1 ? index * span / last_output : span / 2);
    }
    default:
      return half_pixel;
  }
}

static double round_coordinate(const isb_sampling *parameters, const isb_sampled_axis *axis,
                               double coordinate) {
  if (parameters->rounding == ISB_HALF_DOWN) return -isb_floor(0.5 - coordinate);
  if (parameters->rounding == ISB_UP ||
      (parameters->rounding == ISB_UP_IF_DOWNSAMPLING && axis->to < axis->from))
    return -isb_floor(-coordinate);
  return isb_floor(parameters->rounding == ISB_HALF_UP ? coordinate + 0.5 : coordinate);
}

// `distance` is not negative.
static double evaluate_filter(const isb_sampling *parameters, double distance) {
  const double a = parameters->cubic_coeff_a, d = distance;
  if (d >= parameters->filter) return 0;
  if (parameters->filter == ISB_LINEAR) return 1 - d;
  return d <= 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : ((d - 5) * d + 8) * d * a - 4 * a;
}

// With antialiasing, downsampling widens the filter by 1 / scale.
static double get_filter_scale(const isb_sampling *parameters, const isb_sampled_axis *axis) {
  return parameters->antialias && axis->to < axis->from ? axis->from / axis->to : 1;
}

static uint32_t clamp_index(const isb_sampled_axis *axis, double index) {
  return (uint32_t)clamp_integer((int64_t)index, 0, (int64_t)axis->input - 1);
}

// Omits terms of weight 0, so that an infinite input there does not produce NaN. The first pass
// sums the weights, and the second writes the terms.
static uint32_t compute_filter_terms(const isb_sampling *parameters, const isb_sampled_axis *axis,
                                     double coordinate, isb_weighted_row *terms) {
  const double filter_scale = get_filter_scale(parameters, axis),
               first = isb_floor(coordinate - parameters->filter * filter_scale) + 1;
  const bool normalizes = parameters->antialias || parameters->excludes_outside;
  double total = 0;
  uint32_t count = 0;
  for (int is_writing = 0; is_writing < 2; is_writing++) {
    for (size_t i = 0; i < axis->max_terms; i++) {
      const double index = first + (double)i,
                   weight = evaluate_filter(parameters,
                                            __builtin_fabs(index - coordinate) / filter_scale);
      if (weight == 0 || (parameters->excludes_outside && index != clamp_index(axis, index)))
        continue;
      if (is_writing) {
        terms[count++] = (isb_weighted_row){clamp_index(axis, index),
                                            (float)(normalizes ? weight / total : weight)};
      } else {
        total += weight;
      }
    }
  }
  return count;
}

isobit_status isb_compute_sampling_terms(isb_step *step, isb_sampled_axis *axis) {
  const isb_sampling *parameters = step->parameters;
  const double width = 2 * parameters->filter * get_filter_scale(parameters, axis);
  REQUIRE(step->error, width < INT32_MAX,
          "scale %g is too small: the antialiasing filter must be narrower than 2^31",
          axis->to / axis->from);
  axis->max_terms = (size_t)width + 1;
  axis->counts = isb_heap_allocate(step->heap, axis->output, sizeof *axis->counts);
  axis->terms =
      isb_heap_allocate(step->heap, size_mul(axis->output, axis->max_terms), sizeof *axis->terms);
  REQUIRE_MEMORY(step->error, axis->counts && axis->terms);
  for (size_t i = 0; i < axis->output; i++) {
    const double coordinate = get_source_coordinate(parameters, axis, i);
    isb_weighted_row *terms = axis->terms + i * axis->max_terms;
    if (parameters->mapping == ISB_CROP_AND_RESIZE &&
        !(coordinate >= 0 && coordinate <= (double)axis->input - 1))
      continue;
    terms->index = clamp_index(axis, round_coordinate(parameters, axis, coordinate));
    axis->counts[i] = parameters->filter == ISB_NEAREST
                          ? 1
                          : compute_filter_terms(parameters, axis, coordinate, terms);
  }
  return ISOBIT_OK;
}
