// STRIDED_MATMUL replaces a float32 matmul whose RHS is not constant, as in attention. It reads its
// operands in place through strides, so the transposes before it need not run.
#include "core/base/context.h"
#include "core/compute/matmul/unpacked.h"
#include "core/compute/walk.h"
#include "core/operators/nn/matrices.h"

enum { LEFT, RIGHT };

typedef struct strided_plan {
  isb_unpacked_gemm gemm;
  isb_walk batch;                // Its innermost axis has a count of 1, so a row is a matrix.
  isobit_context single_thread;  // For a worker that multiplies whole matrices.
  size_t worker_size;
} strided_plan;

static void multiply_matrices(const isb_step *step, const isobit_context *context, void *scratch,
                              size_t begin, size_t end) {
  const strided_plan *plan = step->state;
  isb_unpacked_gemm gemm = plan->gemm;
  for (size_t i = begin; i < end; i++) {
    size_t offsets[ISB_MAX_OPERANDS];
    isb_walk_locate(&plan->batch, i, offsets);
    gemm.a = (const char *)step->inputs[LEFT]->data + offsets[LEFT] * sizeof(float);
    gemm.b = (const char *)step->inputs[RIGHT]->data + offsets[RIGHT] * sizeof(float);
    gemm.y = (float *)step->outputs[0]->data + i * gemm.m * gemm.n;
    isb_run_unpacked_gemm(context, &gemm, scratch);
  }
}

static void multiply_per_thread(const isb_step *step, size_t worker, size_t begin, size_t end) {
  const strided_plan *plan = step->state;
  multiply_matrices(step, &plan->single_thread, step->scratch + worker * plan->worker_size, begin,
                    end);
}

static isobit_status multiply_with_all_threads(const isb_step *step) {
  multiply_matrices(step, step->context, step->scratch, 0, step->items);
  return ISOBIT_OK;
}

// An operand after its permutation. The strides are in elements, from the last axis to the first.
typedef struct operand_view {
  isb_shape shape;
  size_t strides[ISB_MAX_RANK];
} operand_view;

// A PERMUTE before this step has checked the order against the shape.
static operand_view get_operand_view(const isb_step *step, size_t side) {
  const isb_list *order = &((const isb_strided_parameters *)step->parameters)->orders[side];
  const isb_shape *stored = &step->inputs[side]->shape;
  size_t strides[ISB_MAX_RANK];
  isb_shape_strides(stored, 1, strides);
  operand_view view = {.shape.rank = stored->rank};
  for (size_t i = 0; i < stored->rank; i++) {
    const size_t axis = order->count == stored->rank ? (size_t)order->items[i] : i;
    view.shape.dims[i] = stored->dims[axis];
    view.strides[stored->rank - 1 - i] = stored->dims[axis] == 1 ? 0 : strides[axis];
  }
  return view;
}

static isobit_status shape_strided(isb_step *step) {
  const operand_view views[] = {get_operand_view(step, LEFT), get_operand_view(step, RIGHT)};
  const bool k_is_last = ((const isb_strided_parameters *)step->parameters)->transposes_weights ||
                         views[RIGHT].shape.rank < 2;
  const isb_matrices left = isb_get_matrices(&views[LEFT].shape, true),
                     right = isb_get_matrices(&views[RIGHT].shape, k_is_last);
  isb_shape batch;
  ISB_TRY(isb_shape_matrices(step, &left, &right, &batch));
  if (step->work == 0) return ISOBIT_OK;
  strided_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  plan->gemm = (isb_unpacked_gemm){ISOBIT_FLOAT32,
                                   left.outer,
                                   left.k,
                                   right.outer,
                                   .a_stride = views[LEFT].strides[1],
                                   .b_stride = views[RIGHT].strides[!k_is_last],
                                   .b_column_stride = views[RIGHT].strides[k_is_last]};
  plan->batch = (isb_walk){1, {{.count = 1}}};
  for (size_t back = 1; back <= batch.rank; back++) {
    plan->batch.axes[plan->batch.rank++] =
        (struct isb_walk_axis){isb_dim_from_end(&batch, back),
                               {views[LEFT].strides[back + 1], views[RIGHT].strides[back + 1]}};
  }
  isb_walk_finish(&plan->batch);
  plan->single_thread = *step->context;
  plan->single_thread.parallel.threads = 1;
  plan->worker_size = isb_get_unpacked_gemm_scratch_size(&plan->single_thread, &plan->gemm);
  isb_step_claim_scratch(step, isb_get_unpacked_gemm_scratch_size(step->context, &plan->gemm));
  step->items = isb_shape_count(&batch);
  step->grain = (size_t)((uint64_t)ISB_ELEMENT_GRAIN * step->items / step->work);
  if (step->items < step->context->parallel.threads) {
    step->run = multiply_with_all_threads;
  } else {
    step->task = multiply_per_thread;
  }
  return ISOBIT_OK;
}

const isb_operator isb_op_strided_matmul = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}, {.name = "weights"}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(isb_strided_parameters, transposes_weights, 0)),
    .shape = shape_strided,
};
