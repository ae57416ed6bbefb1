#include "core/operators/checks.h"

isobit_status isb_check_element_count(const isb_step *step, size_t index, size_t expected) {
  const isb_value *input = step->inputs[index];
  REQUIRE(step->error, !input || input->count == expected, "`%s` has %zu element%s, expected %zu",
          isb_input_at(step->node, index)->name, input->count, input->count == 1 ? "" : "s",
          expected);
  return ISOBIT_OK;
}

isobit_status isb_check_input_rank(const isb_step *step, size_t index, size_t min, size_t max) {
  const size_t rank = step->inputs[index]->shape.rank;
  const char *bound = min == max ? "" : rank < min ? "at least " : "at most ";
  REQUIRE(step->error, rank >= min && rank <= max, "`%s` has rank %zu, expected %s%zu",
          isb_input_at(step->node, index)->name, rank, bound, rank < min ? min : max);
  return ISOBIT_OK;
}

isobit_status isb_check_input_shape(const isb_step *step, size_t index, const isb_shape *expected) {
  const isb_shape *shape = &step->inputs[index]->shape;
  REQUIRE(step->error, isb_shape_equal(shape, expected), "`%s` has shape %s, expected %s",
          isb_input_at(step->node, index)->name, isb_format_shape(shape).text,
          isb_format_shape(expected).text);
  return ISOBIT_OK;
}

// Reports dimensions rather than shapes, whose axes the layout pass may have permuted.
isobit_status isb_check_broadcast(isb_shape *shape, const isb_shape *other, isobit_error *error) {
  if (isb_shape_broadcast(shape, other)) return ISOBIT_OK;
  for (size_t offset = 1;; offset++) {
    const size_t a = isb_dim_from_end(shape, offset), b = isb_dim_from_end(other, offset);
    REQUIRE(error, a == b || a == 1 || b == 1,
            "the shapes do not broadcast: dimensions %zu and %zu must be equal or 1", a, b);
  }
}

isobit_status isb_add_unique_axis(unsigned *axes, size_t axis, isobit_error *error) {
  REQUIRE(error, !(*axes >> axis & 1), "axis %zu is listed twice; axes must be unique", axis);
  *axes |= 1U << axis;
  return ISOBIT_OK;
}

isobit_status isb_check_same_quantization(const char *name, const isb_tensor *input,
                                          const isb_tensor *output, isobit_error *error) {
  if (!isb_scales_differ(input, output)) return ISOBIT_OK;
  REFUSE(error, "`%s` has scale %g and zero point %d, which must equal the output's %g and %d",
         name, (double)input->quantization.scale, input->quantization.zero_point,
         (double)output->quantization.scale, output->quantization.zero_point);
}
