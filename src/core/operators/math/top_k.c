// TOP_K: the k largest values along the last axis, and their indices. Ties are ordered by index,
// and NaN sorts last.
#include <string.h>

#include "core/compute/rank.h"
#include "core/operators/checks.h"

enum { VALUES, INDICES };

static isobit_status run(const isb_step *step) {
  const isb_value *input = step->inputs[0], *values = step->outputs[VALUES],
                  *indices = step->outputs[INDICES];
  const size_t last = input->shape.rank - 1, row_length = input->shape.dims[last];
  const size_t k = values->shape.dims[last], size = isobit_dtype_size(input->dtype);
  size_t *order = (size_t *)(void *)step->scratch;
  const char *row = input->data;
  for (size_t offset = 0; offset < values->count; offset += k, row += row_length * size) {
    isb_top_k(input->dtype, row, row_length, order, k);
    for (size_t i = 0; i < k; i++) {
      memcpy((char *)values->data + (offset + i) * size, row + order[i] * size, size);
      isb_store_integer(indices->data, indices->dtype, offset + i, (int64_t)order[i]);
    }
  }
  return ISOBIT_OK;
}

static isobit_status check(isb_node *node, isobit_error *error) {
  REQUIRE(error, node->output_count == 2, "it has %zu outputs, expected 2", node->output_count);
  if (node->outputs[VALUES]->dtype != node->inputs[0]->dtype ||
      !isb_is_type(node->outputs[INDICES]->dtype, ISB_INDICES))
    REFUSE(error, "its outputs are %s and %s, expected %s values and int32 or int64 indices",
           node->outputs[VALUES]->type_name, node->outputs[INDICES]->type_name,
           node->inputs[0]->type_name);
  return ISOBIT_OK;
}

static isobit_status shape_top_k(isb_step *step) {
  isb_shape shape = step->inputs[0]->shape;
  ISB_TRY(isb_check_input_rank(step, 0, 1, ISB_MAX_RANK));
  ISB_TRY(isb_check_element_count(step, 1, 1));
  const int32_t k = isb_get_operand_int(step->inputs[1], 0);
  REQUIRE(step->error, k >= 0 && (size_t)k <= shape.dims[shape.rank - 1],
          "k is %d, but must be between 0 and the axis size %zu", k, shape.dims[shape.rank - 1]);
  shape.dims[shape.rank - 1] = (size_t)k;
  isb_step_claim_scratch(step, size_mul((size_t)k, sizeof(size_t)));
  ISB_TRY(isb_value_set_shape(step->outputs[INDICES], &shape, step->error));
  return isb_step_set_shape(step, &shape);
}

const isb_operator isb_op_top_k = {
    .inputs = ISB_INPUTS({"input", .types = ISB_NUMBERS},
                         {"k", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .outputs = ISB_SOME_OUTPUTS,
    .output_types = ISB_NUMBERS,
    .check = check,
    .shape = shape_top_k,
    .run = run,
};
