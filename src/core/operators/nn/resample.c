// RESAMPLE is ONNX's Resize: one pass per resized axis, starting with the last axis.
#include <string.h>

#include "core/base/context.h"
#include "core/compute/fixed/scalar.h"
#include "core/operators/nn/sampling.h"

enum { INPUT, ROI, SCALES, SIZES };

// Resamples the middle axis of [outer][axis][inner].
typedef struct pass {
  isb_sampled_axis axis;
  size_t axis_index;
  size_t outer, inner;
} pass;

typedef struct resample_plan {
  size_t pass_count;
  pass passes[ISB_MAX_RANK];
  size_t offsets[2];  // Of the two intermediate buffers in the scratch memory.
} resample_plan;

typedef struct pass_job {
  const isb_step *step;
  const pass *pass;
  const char *x;
  char *y;
} pass_job;

static float sum_weighted_elements(const isb_weighted_row *terms, size_t count, const float *x) {
  float sum = 0;
  for (size_t i = 0; i < count; i++) sum += x[terms[i].index] * terms[i].weight;
  return canonical(sum);
}

static void run_rows(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const pass_job *job = argument;
  const isb_sampled_axis *axis = &job->pass->axis;
  const isb_resize_kernels *kernels = isb_resize_kernels_for(job->step->context->backend);
  const bool is_nearest = ((const isb_sampling *)job->step->parameters)->filter == ISB_NEAREST;
  const size_t inner = job->pass->inner,
               size = inner * isobit_dtype_size(job->step->inputs[INPUT]->dtype);
  const char *x = job->x + begin / axis->output * axis->input * size;
  for (size_t row = begin, output_index = begin % axis->output; row < end; row++) {
    const isb_weighted_row *terms = axis->terms + output_index * axis->max_terms;
    void *y = job->y + row * size;
    if (is_nearest && size == sizeof(float)) {
      memcpy(y, x + terms->index * sizeof(float), sizeof(float));
    } else if (is_nearest) {
      memcpy(y, x + terms->index * size, size);
    } else if (inner == 1) {
      *(float *)y = sum_weighted_elements(terms, axis->counts[output_index], (const void *)x);
    } else {
      kernels->sum_weighted_rows(terms, axis->counts[output_index], (const void *)x, inner, y);
    }
    if (++output_index < axis->output) continue;
    output_index = 0;
    x += axis->input * size;
  }
}

static void fill_outside(const isb_step *step, const pass *current) {
  const isb_value *output = step->outputs[0];
  const size_t inner =
      isb_shape_product(&output->shape, current->axis_index + 1, output->shape.rank);
  for (size_t row = 0; row * inner < output->count; row++) {
    if (current->axis.counts[row % current->axis.output] == 0) {
      isb_fill((float *)output->data + row * inner, inner,
               &((const isb_sampling *)step->parameters)->extrapolation_value, sizeof(float));
    }
  }
}

static isobit_status run(const isb_step *step) {
  const resample_plan *plan = step->state;
  pass_job job = {step, .x = step->inputs[INPUT]->data};
  for (size_t i = 0; i < plan->pass_count; i++, job.x = job.y) {
    job.pass = &plan->passes[i];
    job.y = i + 1 < plan->pass_count ? (char *)step->scratch + plan->offsets[i % 2]
                                     : step->outputs[0]->data;
    isb_parallel_for(step->context, job.pass->outer * job.pass->axis.output,
                     ISB_ELEMENT_GRAIN / job.pass->inner, run_rows, &job);
  }
  const bool crops = ((const isb_sampling *)step->parameters)->mapping == ISB_CROP_AND_RESIZE;
  for (size_t i = 0; crops && i < plan->pass_count; i++) fill_outside(step, &plan->passes[i]);
  return ISOBIT_OK;
}

// Applies keep_aspect_ratio_policy: all `count` axes get the smallest or the largest scale.
static void keep_aspect_ratio(int32_t aspect_policy, isb_sampled_axis **resized, size_t count) {
  isb_sampled_axis best = *resized[0];
  for (size_t i = 1; i < count; i++) {
    if ((resized[i]->to * best.from < best.to * resized[i]->from) ==
        (aspect_policy == ISB_NOT_LARGER))
      best = *resized[i];
  }
  for (size_t i = 0; i < count; i++) {
    const double size = (double)resized[i]->input * best.to / best.from + 0.5;
    resized[i]->from = best.from;
    resized[i]->to = best.to;
    resized[i]->output = size < INT32_MAX ? (size_t)size : INT32_MAX;
  }
}

// Reads element `entry` of `values`, which is the input `scales` or `sizes`.
static isobit_status read_scale(const isb_step *step, const isb_value *values, size_t entry,
                                isb_sampled_axis *axis) {
  if (values->dtype == ISOBIT_FLOAT32) {
    const float scale = ((const float *)values->data)[entry], size = scale * (float)axis->input;
    REQUIRE(step->error, scale > 0 && size < 0x1p31F,
            "scales[%zu] (%g) must be positive and give a size below 2^31", entry, (double)scale);
    REQUIRE(step->error, scale >= 1 || !((const isb_sampling *)step->parameters)->upsamples_only,
            "scales[%zu] (%g) must be at least 1", entry, (double)scale);
    axis->has_float_scale = true;
    axis->output = scale == 1 ? axis->input : (size_t)size;
    axis->to = scale;
    return ISOBIT_OK;
  }
  const int32_t size = isb_get_operand_int(values, entry);
  REQUIRE(step->error, size == 0 || (size > 0 && axis->input > 0),
          "sizes[%zu] (%d) must not be negative, and must be 0 if the input size (%zu) is 0", entry,
          size, axis->input);
  axis->output = (size_t)size;
  axis->from = (double)size_max(axis->input, 1);
  axis->to = size;
  return ISOBIT_OK;
}

static isobit_status read_axes(const isb_step *step, isb_sampled_axis *axes) {
  const isb_sampling *parameters = step->parameters;
  const isb_shape *input = &step->inputs[INPUT]->shape;
  const isb_value *sizes = step->inputs[SIZES], *roi = step->inputs[ROI];
  const isb_value *target = sizes && sizes->count ? sizes : step->inputs[SCALES];
  const size_t count = parameters->axes.count ? parameters->axes.count : input->rank;
  REQUIRE(step->error, target && target->count == count,
          "scales or sizes has %zu elements, but must have one per axis (%zu)",
          target ? target->count : 0, count);
  REQUIRE(
      step->error, parameters->mapping != ISB_CROP_AND_RESIZE || (roi && roi->count == 2 * count),
      "roi has %zu elements, but must have two per axis (%zu)", roi ? roi->count : 0, 2 * count);
  for (size_t i = 0; i < input->rank; i++)
    axes[i] = (isb_sampled_axis){input->dims[i], input->dims[i], .from = 1, .to = 1, .end = 1};
  isb_sampled_axis *resized[ISB_MAX_RANK];
  for (size_t i = 0, axis_index; i < count; i++) {
    ISB_TRY(isb_step_axis(step, parameters->axes.count ? parameters->axes.items[i] : (int32_t)i,
                          &axis_index));
    resized[i] = &axes[axis_index];
    ISB_TRY(read_scale(step, target, i, resized[i]));
    if (parameters->mapping != ISB_CROP_AND_RESIZE) continue;
    resized[i]->start = ((const float *)roi->data)[i];
    resized[i]->end = ((const float *)roi->data)[count + i];
  }
  if (target == sizes && parameters->aspect_policy != ISB_STRETCH)
    keep_aspect_ratio(parameters->aspect_policy, resized, count);
  return ISOBIT_OK;
}

static isobit_status shape_resample(isb_step *step) {
  const isb_value *input = step->inputs[INPUT];
  isb_sampled_axis axes[ISB_MAX_RANK];
  ISB_TRY(read_axes(step, axes));
  isb_shape shape = input->shape, intermediate = shape;
  for (size_t i = 0; i < shape.rank; i++) shape.dims[i] = axes[i].output;
  ISB_TRY(isb_step_set_shape(step, &shape));
  resample_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  REQUIRE(step->error, input->count > 0 || step->outputs[0]->count == 0,
          "the input is empty, so the output (%s) must be empty too",
          isb_format_shape(&shape).text);
  size_t sizes[2] = {0, 0};
  for (size_t i = shape.rank, axis_index; step->outputs[0]->count > 0 && i-- > 0;) {
    ISB_TRY(isb_step_axis(step, (int32_t)i, &axis_index));
    const isb_sampled_axis *axis = &axes[axis_index];
    if (axis->from == axis->to && axis->start == 0 && axis->end == 1) continue;
    ISB_TRY(isb_check_shape(&intermediate, sizeof(int64_t), step->error));
    if (plan->pass_count > 0) {
      size_t *size = &sizes[(plan->pass_count - 1) % 2];
      *size = size_max(*size, isb_shape_count(&intermediate) * isobit_dtype_size(input->dtype) +
                                  ISB_OVERREAD_BYTES);
    }
    pass *next = &plan->passes[plan->pass_count++];
    *next = (pass){*axis, axis_index, isb_shape_product(&intermediate, 0, axis_index),
                   isb_shape_product(&intermediate, axis_index + 1, shape.rank)};
    ISB_TRY(isb_compute_sampling_terms(step, &next->axis));
    intermediate.dims[axis_index] = axis->output;
    step->work += (uint64_t)isb_shape_count(&intermediate) * next->axis.max_terms;
  }
  for (size_t i = 0; i < 2; i++) plan->offsets[i] = isb_step_claim_scratch(step, sizes[i]);
  if (plan->pass_count == 0) isb_step_alias(step);
  return ISOBIT_OK;
}

static isobit_status check(isb_node *node, isobit_error *error) {
  const isb_sampling *parameters = node->parameters;
  if (node->inputs[INPUT]->dtype != ISOBIT_FLOAT32 &&
      (parameters->filter != ISB_NEAREST || parameters->mapping == ISB_CROP_AND_RESIZE))
    REFUSE(error, "%s input needs mode `nearest`, without cropping",
           node->inputs[INPUT]->type_name);
  return ISOBIT_OK;
}

const isb_operator isb_op_resample = {
    .inputs =
        ISB_INPUTS({"input", .types = ISB_ANY_TYPE},
                   {"roi", .types = ISB_FLOATS, .role = ISB_SHAPE_OPERAND, .is_optional = true},
                   {"scales", .types = ISB_FLOATS, .role = ISB_SHAPE_OPERAND, .is_optional = true},
                   {"sizes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true}),
    .parameters = ISB_PARAMETERS(
        ISB_PARAMETER(isb_sampling, filter, 0), ISB_PARAMETER(isb_sampling, mapping, 0),
        ISB_PARAMETER(isb_sampling, rounding, 0), ISB_PARAMETER(isb_sampling, aspect_policy, 0),
        ISB_PARAMETER(isb_sampling, antialias, 0), ISB_PARAMETER(isb_sampling, excludes_outside, 0),
        ISB_PARAMETER(isb_sampling, cubic_coeff_a, 0),
        ISB_PARAMETER(isb_sampling, extrapolation_value, 0),
        ISB_PARAMETER(isb_sampling, upsamples_only, 0), ISB_PARAMETER(isb_sampling, axes, 0)),
    .check = check,
    .shape = shape_resample,
    .run = run,
};
