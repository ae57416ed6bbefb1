// The operands of a matmul. The last two axes of each are a matrix, and the other axes broadcast.
// As in NumPy, a vector is a row on the left and a column on the right.
#ifndef ISB_CORE_OPERATORS_NN_MATRICES_H_
#define ISB_CORE_OPERATORS_NN_MATRICES_H_

#include "core/graph/operator.h"

typedef struct isb_matrices {
  size_t k;      // The size of the reduced axis.
  size_t outer;  // m for the left operand, and n for the right one.
  isb_shape batch;
  size_t rank;
} isb_matrices;

isb_matrices isb_get_matrices(const isb_shape *shape, bool k_is_last);
// Sets the step's output shape and work, and returns the broadcast `batch`. If k is 0, the step
// writes zeros.
isobit_status isb_shape_matrices(isb_step *step, const isb_matrices *left,
                                 const isb_matrices *right, isb_shape *batch);

extern const isb_operator isb_op_batch_matmul, isb_op_strided_matmul;

// The parameters of STRIDED_MATMUL.
typedef struct isb_strided_parameters {
  // How PERMUTE would reorder each operand, or empty. The left one keeps its last axis.
  isb_list orders[2];
  int32_t transposes_weights;  // After the permutation.
} isb_strided_parameters;

#endif  // ISB_CORE_OPERATORS_NN_MATRICES_H_
