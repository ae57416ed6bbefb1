// BLOCK_MATMUL: a float32 input [..., k] times a block-quantized matrix, plus a constant bias.
// Constant weights are packed at load, and others into the scratch space in each run.
#include "core/compute/matmul/gemm.h"
#include "core/operators/blockwise/packing.h"

typedef struct block_matmul {
  isb_block_packing *packing;
  isb_constant *bias;  // Or NULL.
  isb_epilogue epilogue;
} block_matmul;

typedef struct matmul_state {
  const block_matmul *matmul;
  isb_gemm gemm;
  size_t weights_offset, epilogue_offset, row_offset, gemm_offset;  // In the scratch space.
} matmul_state;

static void plan_epilogue(block_matmul *matmul) {
  const isb_packed_weights *weights = &matmul->packing->weights;
  matmul->epilogue = isb_plan_epilogue(
      weights, &(isb_epilogue_spec){ISOBIT_FLOAT32, ISOBIT_FLOAT32, .min = -ISB_UNBOUNDED,
                                    .max = ISB_UNBOUNDED, .channels = weights->n});
}

static isobit_status fill_epilogue(isb_loader *loader, void *argument) {
  const block_matmul *matmul = argument;
  isb_epilogue epilogue = matmul->epilogue;
  if (matmul->bias) {
    ISB_TRY(isb_constant_load(loader, matmul->bias));
    epilogue.spec.biases = matmul->bias->data;
  }
  isb_pack_epilogue(&epilogue, &matmul->packing->weights);
  return ISOBIT_OK;
}

static isobit_status prepare(isb_loader *loader, isb_node *node) {
  if (!isb_has_constant_blocks(loader, node)) return ISOBIT_OK;
  block_matmul *matmul = isb_heap_allocate(loader->heap, 1, sizeof *matmul);
  REQUIRE_MEMORY(loader->error, matmul);
  ISB_TRY(isb_share_block_packing(loader, node, &matmul->packing));
  if (node->inputs[BLOCK_BIAS]) matmul->bias = node->inputs[BLOCK_BIAS]->constant;
  plan_epilogue(matmul);
  node->prepared = matmul;
  node->consumed =
      1U << BLOCK_VALUES | 1U << BLOCK_SCALES | 1U << BLOCK_ZERO_POINTS | 1U << BLOCK_BIAS;
  return isb_loader_defer(loader, matmul->epilogue.size, &matmul->epilogue.memory, fill_epilogue,
                          matmul);
}

static isobit_status plan_runtime_packing(isb_step *step, matmul_state *state) {
  block_matmul *matmul = isb_heap_allocate(step->heap, 1, sizeof *matmul);
  isb_block_packing *packing = isb_heap_allocate(step->heap, 1, sizeof *packing);
  REQUIRE_MEMORY(step->error, matmul && packing);
  ISB_TRY(isb_get_step_block_layout(step, &packing->layout));
  isb_plan_block_packing(step->node, step->context->backend, packing);
  matmul->packing = packing;
  plan_epilogue(matmul);
  state->matmul = matmul;
  state->weights_offset = isb_step_claim_scratch(step, packing->weights.size);
  state->epilogue_offset = isb_step_claim_scratch(step, matmul->epilogue.size);
  state->row_offset = isb_step_claim_scratch(step, isb_get_block_row_buffer_size(packing));
  return ISOBIT_OK;
}

static isobit_status shape_matmul(isb_step *step) {
  matmul_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  state->matmul = step->prepared;
  if (!step->prepared) ISB_TRY(plan_runtime_packing(step, state));
  const isb_packed_weights *weights = &state->matmul->packing->weights;
  const isb_value *input = step->inputs[BLOCK_OPERAND];
  isb_shape shape = input->shape;
  REQUIRE(step->error, shape.rank > 0 && shape.dims[shape.rank - 1] == weights->k,
          "the input has shape %s, but its last dimension must be K (%zu)",
          isb_format_shape(&shape).text, weights->k);
  shape.dims[shape.rank - 1] = weights->n;
  ISB_TRY(isb_step_set_shape(step, &shape));
  if (input->count == 0) return ISOBIT_OK;
  state->gemm = isb_make_matrix_gemm(weights, &state->matmul->epilogue, input->count / weights->k);
  state->gemm_offset =
      isb_step_claim_scratch(step, isb_get_gemm_scratch_size(step->context, &state->gemm));
  step->work = (uint64_t)input->count * weights->n;
  return ISOBIT_OK;
}

static isobit_status run(const isb_step *step) {
  const matmul_state *state = step->state;
  isb_gemm gemm = state->gemm;
  isb_packed_weights weights = *gemm.weights;
  isb_epilogue epilogue = *gemm.epilogue;
  if (!step->prepared) {
    const isb_block_data data = isb_get_block_data(step);
    weights.memory = step->scratch + state->weights_offset;
    epilogue.memory = step->scratch + state->epilogue_offset;
    if (step->inputs[BLOCK_BIAS]) epilogue.spec.biases = step->inputs[BLOCK_BIAS]->data;
    isb_pack_blocks(state->matmul->packing, &weights, &data, step->scratch + state->row_offset);
    isb_pack_epilogue(&epilogue, &weights);
    gemm.weights = &weights;
    gemm.epilogue = &epilogue;
  }
  isb_run_gemm(step->context, &gemm,
               &(isb_gemm_buffers){.input = step->inputs[BLOCK_OPERAND]->data,
                                   .output = step->outputs[0]->data,
                                   .scratch = step->scratch + state->gemm_offset});
  return ISOBIT_OK;
}

// The reader checks that the matrix is not empty, and that the bias has n elements.
const isb_operator isb_op_block_matmul = {
    .inputs = ISB_INPUTS(ISB_BLOCK_INPUTS, {"input", .types = ISB_FLOATS},
                         {"bias", .types = ISB_FLOATS, .is_optional = true}),
    .parameters = isb_block_parameter_list,
    .output_types = ISB_FLOATS,
    .prepare = prepare,
    .shape = shape_matmul,
    .run = run,
};
