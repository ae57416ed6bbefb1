// MEASURE_RANGE computes the scale and uint8 zero point of dynamic quantization.
#include "core/base/context.h"
#include "core/graph/operator.h"
#include "core/kernels/convert/kernels.h"
#include "core/kernels/reduce/kernels.h"

enum { SCALE, ZERO_POINT };

typedef struct range_job {
  const isb_reduce_kernels *kernels;
  const isb_value *input;
  isb_shape box;       // The leading part of the input that the range covers.
  size_t run_length;   // Of the box's contiguous runs, in elements.
  float (*ranges)[2];  // For each worker.
} range_job;

// Converts a row-major index within the box to one within the input.
static size_t locate_in_input(const range_job *job, size_t index) {
  size_t offset = 0;
  for (size_t axis = job->box.rank, stride = 1; axis-- > 0;
       stride *= job->input->shape.dims[axis]) {
    offset += index % job->box.dims[axis] * stride;
    index /= job->box.dims[axis];
  }
  return offset;
}

static void widen_range(void *argument, size_t worker, size_t begin, size_t end) {
  const range_job *job = argument;
  for (size_t count; begin < end; begin += count) {
    count = size_min(job->run_length - begin % job->run_length, end - begin);
    job->kernels->widen_range((const float *)job->input->data + locate_in_input(job, begin), count,
                              job->ranges[worker]);
  }
}

static void choose_box(const isb_step *step, range_job *job) {
  const isb_shape *shape = &job->input->shape, *unpadded = shape;
  if (step->unpadded_shapes) unpadded = &step->unpadded_shapes[step->node->outputs[SCALE]->index];
  job->box = *shape;
  size_t last_cropped_axis = 0;
  for (size_t axis = 0; unpadded->rank == shape->rank && axis < shape->rank; axis++) {
    if (unpadded->dims[axis] >= shape->dims[axis]) continue;
    job->box.dims[axis] = unpadded->dims[axis];
    last_cropped_axis = axis;
  }
  job->run_length = isb_shape_product(&job->box, last_cropped_axis, shape->rank);
}

// The range includes zero and every finite value.
static isobit_status measure_range(const isb_step *step) {
  const isobit_context *context = step->context;
  const size_t bound_count = 2 * context->parallel.threads;
  range_job job = {isb_reduce_kernels_for(context->backend), step->inputs[0],
                   .ranges = (void *)step->scratch};
  choose_box(step, &job);
  isb_fill(job.ranges, bound_count, &(float){0}, sizeof(float));
  isb_parallel_for(context, isb_shape_count(&job.box), ISB_ELEMENT_GRAIN, widen_range, &job);
  float range[2] = {0, 0};
  job.kernels->widen_range(job.ranges[0], bound_count, range);
  const float scale = range[1] > range[0] ? (range[1] - range[0]) / UINT8_MAX : 1;
  *(float *)step->outputs[SCALE]->data = scale;
  const isb_quantized_range uint8_range = get_dtype_range(ISOBIT_UINT8);
  isb_convert_kernels_for(context->backend)
      ->quantize(&(isb_quantization_span){&scale, &(int32_t){0}, 0}, &uint8_range, true,
                 &(float){-range[0]}, step->outputs[ZERO_POINT]->data, 1);
  return ISOBIT_OK;
}

static isobit_status infer_range_shapes(isb_step *step) {
  step->reads_unpadded_shapes = true;
  isb_step_claim_scratch(step, step->context->parallel.threads * 2 * sizeof(float));
  ISB_TRY(isb_value_set_shape(step->outputs[ZERO_POINT], &(isb_shape){0}, step->error));
  return isb_step_set_shape(step, &(isb_shape){0});
}

const isb_operator isb_op_measure_range = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}),
    .outputs = ISB_SOME_OUTPUTS,
    .output_types = ISB_FLOATS_OR_8BIT,
    .shape = infer_range_shapes,
    .run = measure_range,
};
