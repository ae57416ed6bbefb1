// RMS_NORMALIZE computes x / sqrt(mean(x · x) + epsilon) over axes [first_axis, rank), with the sum
// in reduction order.
#include "core/graph/operator.h"
#include "core/kernels/reduce/kernels.h"

typedef struct rms_parameters {
  int32_t first_axis;
  float epsilon;
} rms_parameters;

static void normalize_rows(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(step->context->backend);
  const float epsilon = ((const rms_parameters *)step->parameters)->epsilon;
  const size_t length = step->inputs[0]->count / step->items;
  for (size_t row = begin; row < end; row++) {
    const float *x = (const float *)step->inputs[0]->data + row * length;
    const float rms = __builtin_sqrtf(kernels->dot(x, x, length) / (float)length + epsilon);
    kernels->divide_floats(x, rms, (float *)step->outputs[0]->data + row * length, length);
  }
}

static isobit_status shape_rms_normalize(isb_step *step) {
  const isb_shape *shape = &step->inputs[0]->shape;
  size_t axis;
  ISB_TRY(isb_step_axis(step, ((const rms_parameters *)step->parameters)->first_axis, &axis));
  ISB_TRY(isb_step_map(step, normalize_rows));
  step->items = isb_shape_product(shape, 0, axis);
  step->grain = ISB_ELEMENT_GRAIN / size_max(isb_shape_product(shape, axis, shape->rank), 1);
  return ISOBIT_OK;
}

const isb_operator isb_op_rms_normalize = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(rms_parameters, first_axis, -1),
                                 ISB_PARAMETER(rms_parameters, epsilon, 0)),
    .shape = shape_rms_normalize,
};
