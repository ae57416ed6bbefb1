#include "core/operators/nn/matrices.h"

#include <string.h>

isb_matrices isb_get_matrices(const isb_shape *shape, bool k_is_last) {
  if (shape->rank < 2) return (isb_matrices){isb_dim_from_end(shape, 1), 1, .rank = shape->rank};
  return (isb_matrices){isb_dim_from_end(shape, k_is_last ? 1 : 2),
                        isb_dim_from_end(shape, k_is_last ? 2 : 1),
                        isb_shape_splice(shape, shape->rank - 2, shape->rank, NULL), shape->rank};
}

static isobit_status write_zeros(const isb_step *step) {
  const isb_value *output = step->outputs[0];
  memset(output->data, isb_is_type(output->dtype, ISB_8BIT) ? output->quantization.zero_point : 0,
         output->size);
  return ISOBIT_OK;
}

isobit_status isb_shape_matrices(isb_step *step, const isb_matrices *left,
                                 const isb_matrices *right, isb_shape *batch) {
  REQUIRE(step->error, left->rank > 0 && right->rank > 0,
          "the operands have ranks %zu and %zu, but each needs at least 1", left->rank,
          right->rank);
  REQUIRE(step->error, left->k == right->k,
          "the inner dimensions of the matrices are %zu and %zu, but must be equal", left->k,
          right->k);
  *batch = left->batch;
  REQUIRE(step->error, isb_shape_broadcast(batch, &right->batch),
          "batch shapes %s and %s do not broadcast", isb_format_shape(&left->batch).text,
          isb_format_shape(&right->batch).text);
  isb_shape shape = *batch;
  if (left->rank > 1) isb_shape_append(&shape, left->outer);
  if (right->rank > 1) isb_shape_append(&shape, right->outer);
  ISB_TRY(isb_step_set_shape(step, &shape));
  step->work = (uint64_t)step->outputs[0]->count * left->k;
  if (left->k == 0) step->run = write_zeros;
  return ISOBIT_OK;
}
