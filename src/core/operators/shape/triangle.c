// TRIANGLE (ONNX Trilu) keeps the upper or lower triangle of each matrix, and zeroes the rest.
#include <string.h>

#include "core/base/fixed_point.h"
#include "core/operators/checks.h"

enum { INPUT, DIAGONAL };

typedef struct triangle_parameters {
  int32_t upper;
} triangle_parameters;

static void mask_rows(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_value *input = step->inputs[INPUT];
  const size_t rows = isb_dim_from_end(&input->shape, 2),
               columns = isb_dim_from_end(&input->shape, 1);
  const size_t size = isobit_dtype_size(input->dtype), row_size = columns * size;
  const bool upper = ((const triangle_parameters *)step->parameters)->upper;
  const int64_t diagonal =
      step->inputs[DIAGONAL] ? isb_get_operand_int(step->inputs[DIAGONAL], 0) : 0;
  for (size_t row = begin; row < end; row++) {
    const size_t boundary = size * (size_t)clamp_integer((int64_t)(row % rows) + diagonal + !upper,
                                                         0, (int64_t)columns);
    char *y = memcpy((char *)step->outputs[0]->data + row * row_size,
                     (const char *)input->data + row * row_size, row_size);
    memset(upper ? y : y + boundary, 0, upper ? boundary : row_size - boundary);
  }
}

static isobit_status shape_triangle(isb_step *step) {
  const isb_shape *shape = &step->inputs[INPUT]->shape;
  ISB_TRY(isb_check_input_rank(step, INPUT, 2, ISB_MAX_RANK));
  ISB_TRY(isb_check_element_count(step, DIAGONAL, 1));
  step->task = mask_rows;
  step->items = isb_shape_product(shape, 0, shape->rank - 1);
  step->grain = ISB_ELEMENT_GRAIN / size_max(isb_dim_from_end(shape, 1), 1);
  return isb_step_set_shape(step, shape);
}

const isb_operator isb_op_triangle = {
    .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                         {"diagonal", .types = ISB_INDICES, .is_optional = true}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(triangle_parameters, upper, 1)),
    .shape = shape_triangle,
};
