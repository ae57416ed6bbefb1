// Operators on the FFT, whose arithmetic docs/audio.md defines:
//
//   DFT     ONNX's, along one axis of [...][1 or 2], where the last axis holds the complex parts
//   RFFT2D  TFLite's: float32 [...][height][width] -> complex64 [...][fft_height][fft_width / 2 +
//   1] COMPLEX_ABS, COMPLEX_REAL, COMPLEX_IMAGINARY  complex64 -> float32
#include <string.h>

#include "core/compute/signal/dft.h"
#include "core/graph/complex.h"
#include "core/operators/checks.h"

enum { INPUT, LENGTH, AXIS };

static isobit_status plan_transform(isb_step *step, const char *name, int32_t length,
                                    isb_dft *dft) {
  REQUIRE(step->error, length >= 1 && length <= ISB_MAX_FFT_LENGTH,
          "%s is %d, but must be from 1 to %d", name, length, ISB_MAX_FFT_LENGTH);
  dft->fft = isb_plan_fft(step->context->backend, (size_t)length);
  return ISOBIT_OK;
}

// Transforms run one after another, so they share the scratch memory.
static void reserve_transform(isb_step *step, const isb_dft *dft) {
  const size_t size = isb_get_dft_scratch_size(step->context, dft), length = dft->fft.padded_length;
  if (size > step->scratch_size) isb_step_claim_scratch(step, size - step->scratch_size);
  step->work += (uint64_t)dft->outer_count * dft->inner_count * length *
                (uint64_t)(32 - __builtin_clz((unsigned)length));
}

typedef struct dft_parameters {
  int32_t inverse, onesided;
} dft_parameters;

static isb_signal_layout make_dense_layout(size_t length, size_t inner_count, size_t part_count) {
  const size_t stride = inner_count * part_count;
  return (isb_signal_layout){length, stride, length * stride, part_count, part_count == 2};
}

static isobit_status shape_dft(isb_step *step) {
  const dft_parameters *parameters = step->parameters;
  isb_shape shape = step->inputs[INPUT]->shape;
  ISB_TRY(isb_check_input_rank(step, INPUT, 2, ISB_MAX_RANK));
  ISB_TRY(isb_check_element_count(step, LENGTH, 1));
  const size_t last = shape.rank - 1, part_count = shape.dims[last];
  REQUIRE(step->error, part_count == 1 || part_count == 2,
          "the input's last dimension is %zu, but must be 1 (real) or 2 (complex)", part_count);
  size_t axis;
  ISB_TRY(isb_read_one_axis(step->inputs[AXIS], shape.rank, &axis, step->error));
  REQUIRE(step->error, axis != last, "axis is %zu, but the last axis holds the complex parts",
          axis);

  isb_dft *dft = isb_step_state(step, sizeof *dft);
  REQUIRE_MEMORY(step->error, dft);
  dft->is_inverse = parameters->inverse;
  dft->is_hermitian = parameters->inverse && parameters->onesided;
  const int32_t input_length = (int32_t)size_min(shape.dims[axis], INT32_MAX / 2);
  ISB_TRY(plan_transform(step, "dft_length",
                         step->inputs[LENGTH] ? isb_get_operand_int(step->inputs[LENGTH], 0)
                         : dft->is_hermitian  ? 2 * (input_length - 1)
                                              : input_length,
                         dft));
  dft->outer_count = isb_shape_product(&shape, 0, axis);
  dft->inner_count = isb_shape_product(&shape, axis + 1, last);
  dft->input = make_dense_layout(shape.dims[axis], dft->inner_count, part_count);
  const size_t length = dft->fft.length;
  shape.dims[axis] = parameters->onesided && !parameters->inverse ? length / 2 + 1 : length;
  shape.dims[last] = dft->is_hermitian ? 1 : 2;
  ISB_TRY(isb_step_set_shape(step, &shape));
  dft->output = make_dense_layout(shape.dims[axis], dft->inner_count, shape.dims[last]);
  if (step->outputs[0]->count > 0) reserve_transform(step, dft);
  return ISOBIT_OK;
}

static isobit_status run_dft(const isb_step *step) {
  isb_run_dft(step->context, step->state, step->inputs[INPUT]->data, step->outputs[0]->data,
              step->scratch);
  return ISOBIT_OK;
}

const isb_operator isb_op_dft = {
    .inputs = ISB_INPUTS(
        {"input", .types = ISB_FLOATS},
        {"dft_length", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND, .is_optional = true},
        {"axis", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(dft_parameters, inverse, 0),
                                 ISB_PARAMETER(dft_parameters, onesided, 0)),
    .shape = shape_dft,
    .run = run_dft,
};

typedef struct rfft2d_plan {
  isb_dft rows, columns;
} rfft2d_plan;

static isobit_status shape_rfft2d(isb_step *step) {
  isb_shape shape = step->inputs[INPUT]->shape;
  ISB_TRY(isb_check_input_rank(step, INPUT, 2, ISB_MAX_RANK));
  ISB_TRY(isb_check_element_count(step, LENGTH, 2));
  rfft2d_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  isb_dft *rows = &plan->rows, *columns = &plan->columns;
  ISB_TRY(
      plan_transform(step, "fft_length[0]", isb_get_operand_int(step->inputs[LENGTH], 0), columns));
  ISB_TRY(
      plan_transform(step, "fft_length[1]", isb_get_operand_int(step->inputs[LENGTH], 1), rows));
  size_t *dims = &shape.dims[shape.rank - 2];
  const size_t height = dims[0], width = dims[1], bin_count = rows->fft.length / 2 + 1;
  dims[0] = columns->fft.length;
  dims[1] = bin_count;
  ISB_TRY(isb_step_set_shape(step, &shape));
  if (step->outputs[0]->count == 0) return ISOBIT_OK;

  rows->outer_count = columns->outer_count = isb_shape_product(&shape, 0, shape.rank - 2);
  columns->inner_count = bin_count;
  columns->input = columns->output = make_dense_layout(dims[0], bin_count, 2);
  rows->inner_count = columns->input.length = size_min(height, dims[0]);
  rows->input = (isb_signal_layout){width, 1, height * width, width, false};
  rows->output =
      (isb_signal_layout){bin_count, 2, columns->input.outer_stride, 2 * bin_count, true};
  reserve_transform(step, rows);
  reserve_transform(step, columns);
  return ISOBIT_OK;
}

static isobit_status run_rfft2d(const isb_step *step) {
  const rfft2d_plan *plan = step->state;
  float *y = step->outputs[0]->data;
  isb_run_dft(step->context, &plan->rows, step->inputs[INPUT]->data, y, step->scratch);
  // A column transform of one row with length 1 is the identity.
  if (plan->columns.fft.length > 1 || plan->rows.inner_count == 0)
    isb_run_dft(step->context, &plan->columns, y, y, step->scratch);
  return ISOBIT_OK;
}

static isobit_status require_complex(const isb_tensor *tensor, const char *name,
                                     isobit_error *error) {
  if (isb_is_complex(tensor)) return ISOBIT_OK;
  REFUSE(error, "the %s is %s, but must be complex64", name, tensor->type_name);
}

static isobit_status check_rfft2d(isb_node *node, isobit_error *error) {
  return require_complex(node->outputs[0], "output", error);
}

const isb_operator isb_op_rfft2d = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS},
                         {"fft_length", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .output_types = ISB_ANY_TYPE,
    .check = check_rfft2d,
    .shape = shape_rfft2d,
    .run = run_rfft2d,
};

enum { REAL_PART, IMAGINARY_PART, MAGNITUDE };

static void convert_complex(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const float *x = step->inputs[0]->data;
  float *y = step->outputs[0]->data;
  const size_t variant = (size_t)step->node->op->variant;
  if (variant == MAGNITUDE) {
    isb_signal_kernels_for(step->context->backend)
        ->compute_magnitudes(x + 2 * begin, y + begin, end - begin);
  } else {
    for (size_t i = begin; i < end; i++) memcpy(&y[i], &x[2 * i + variant], sizeof(float));
  }
}

static isobit_status check_complex_input(isb_node *node, isobit_error *error) {
  return require_complex(node->inputs[0], "input", error);
}

static isobit_status shape_complex(isb_step *step) { return isb_step_map(step, convert_complex); }

static const isb_input complex_inputs[] = {{"input", .types = ISB_ANY_TYPE}, {0}};

#define COMPLEX_OPERATOR(part)                                               \
  {                                                                          \
    .inputs = complex_inputs, .output_types = ISB_FLOATS, .variant = (part), \
    .check = check_complex_input, .shape = shape_complex                     \
  }

const isb_operator isb_op_complex_real = COMPLEX_OPERATOR(REAL_PART),
                   isb_op_complex_imaginary = COMPLEX_OPERATOR(IMAGINARY_PART),
                   isb_op_complex_abs = COMPLEX_OPERATOR(MAGNITUDE);
