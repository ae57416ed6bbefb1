// BATCH_MATMUL and INTEGER_MATMUL: batched matrix multiplication.
#include "core/compute/broadcast.h"
#include "core/compute/copy.h"
#include "core/operators/nn/linear.h"
#include "core/operators/nn/matrices.h"

typedef struct batch_state {
  isb_linear_state linear;
  isb_broadcast batch;  // Only its walk is used, whose elements are matrices.
  size_t matrix_count;
  isb_copy transpose;  // Of the input, into the scratch space.
  size_t transposed_offset;
} batch_state;

static isobit_status view_matrix(const isb_node *node, const isb_shape *weights,
                                 isb_weight_view *view, isobit_error *error) {
  (void)error;
  const bool is_transposed = ((const isb_linear_parameters *)node->parameters)->transposes_weights;
  const isb_matrices right = isb_get_matrices(weights, is_transposed);
  *view = (isb_weight_view){
      .n = right.outer,
      .k = right.k,
      .channel_axis = right.rank < 2 ? 0 : weights->rank - (is_transposed ? 2 : 1),
      .channels = right.outer,
      .gather_row = is_transposed ? NULL : isb_gather_transposed_row};
  return ISOBIT_OK;
}

// Only a single matrix of weights is packed at load.
static isobit_status prepare(isb_loader *loader, isb_node *node) {
  const isb_tensor *weights = node->inputs[LINEAR_WEIGHTS];
  const isb_matrices right = isb_get_matrices(&weights->shape, false);
  if (!is_constant(weights) || weights->constant->size == 0 || isb_shape_count(&right.batch) != 1)
    return ISOBIT_OK;
  return isb_prepare_linear(loader, node, view_matrix);
}

static isobit_status run(const isb_step *step) {
  const batch_state *state = step->state;
  const isb_value *output = step->outputs[0];
  const uint8_t *input = step->inputs[LINEAR_INPUT]->data,
                *weights = step->inputs[LINEAR_WEIGHTS]->data;
  if (((const isb_linear_parameters *)step->parameters)->transposes_input) {
    isb_copy_run(step->context, &state->transpose, input, step->scratch + state->transposed_offset);
    input = step->scratch + state->transposed_offset;
  }
  const struct isb_walk_axis *inner = &state->batch.walk.axes[0];
  for (size_t i = 0, packed = SIZE_MAX; i < state->matrix_count; i++) {
    size_t offsets[ISB_MAX_OPERANDS];
    isb_walk_locate(&state->batch.walk, i / inner->count, offsets);
    for (size_t operand = 0; operand < 2; operand++)
      offsets[operand] += i % inner->count * inner->strides[operand];
    if (!step->prepared && offsets[LINEAR_WEIGHTS] != packed)
      isb_pack_linear(step, weights + offsets[LINEAR_WEIGHTS]);
    packed = offsets[LINEAR_WEIGHTS];
    isb_run_linear(step, input + offsets[LINEAR_INPUT],
                   (char *)output->data + i * (output->size / state->matrix_count));
  }
  return ISOBIT_OK;
}

static void plan_transpose(isb_step *step, batch_state *state, const isb_matrices *left) {
  const size_t size = isobit_dtype_size(step->inputs[LINEAR_INPUT]->dtype);
  const isb_shape shape = {3, {isb_shape_count(&left->batch), left->outer, left->k}};
  isb_copy_view(&state->transpose, size, &shape,
                (size_t[]){left->outer * left->k * size, size, left->outer * size});
  state->transposed_offset =
      isb_step_claim_scratch(step, step->inputs[LINEAR_INPUT]->size + ISB_OVERREAD_BYTES);
}

static isobit_status shape_batch_matmul(isb_step *step) {
  const isb_linear_parameters *parameters = step->parameters;
  const isb_value *input = step->inputs[LINEAR_INPUT], *weights = step->inputs[LINEAR_WEIGHTS];
  const isb_matrices left = isb_get_matrices(&input->shape, !parameters->transposes_input),
                     right = isb_get_matrices(&weights->shape, parameters->transposes_weights);
  const size_t m = left.outer, k = left.k, n = right.outer;
  isb_shape batch;
  ISB_TRY(isb_shape_matrices(step, &left, &right, &batch));
  const uint64_t work = step->work;
  if (work == 0) return ISOBIT_OK;

  batch_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  ISB_TRY(isb_start_linear(step, view_matrix, &state->linear));

  state->batch = (isb_broadcast){.operand_count = 2,
                                 .sizes = {m * k * isobit_dtype_size(input->dtype),
                                           n * k * isobit_dtype_size(weights->dtype)}};
  isb_broadcast_plan(&state->batch, (const isb_shape *[]){&left.batch, &right.batch}, &batch);
  // With one weight matrix, the whole batch is one GEMM.
  const bool has_one_matrix = isb_shape_count(&right.batch) == 1;
  state->matrix_count = has_one_matrix ? 1 : isb_shape_count(&batch);
  state->linear.dynamic.is_per_row = true;
  state->linear.dynamic.is_symmetric = !parameters->asymmetric_inputs;
  if (parameters->transposes_input) plan_transpose(step, state, &left);
  ISB_TRY(isb_plan_linear_matmul(step, &state->linear,
                                 has_one_matrix ? m * isb_shape_count(&batch) : m));
  step->work = work;
  return ISOBIT_OK;
}

const isb_operator isb_op_batch_matmul = {
    .inputs = ISB_INPUTS(ISB_LINEAR_INPUTS),
    .parameters = isb_linear_parameter_list,
    .needs_scales = true,
    .check = isb_check_linear,
    .prepare = prepare,
    .shape = shape_batch_matmul,
    .run = run,
};

const isb_operator isb_op_integer_matmul = {
    .inputs = ISB_INPUTS(ISB_INTEGER_INPUTS),
    .parameters = isb_linear_parameter_list,
    .output_types = ISB_INTEGER_OUTPUTS,
    .prepare = prepare,
    .shape = shape_batch_matmul,
    .run = run,
};
