// Running sums: CUMSUM along an axis, ADD_N across its inputs, and RANGE. Integers wrap around.
#include <float.h>
#include <string.h>

#include "core/compute/fixed/scalar.h"
#include "core/kernels/binary/kernels.h"
#include "core/operators/checks.h"

// y = a + b, for `count` elements of the output's type. Clamps floats to [-bound, bound].
static void add_arrays(const isb_step *step, const void *a, const void *b, void *y, size_t count,
                       float bound) {
  const isobit_dtype dtype = step->outputs[0]->dtype;
  if (dtype == ISOBIT_FLOAT32) {
    isb_binary_kernels_for(step->context->backend)
        ->floats(&(isb_float_binary){ISB_ADD, -bound, bound},
                 (isb_operand[]){{a, sizeof(float)}, {b, sizeof(float)}}, y, count);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    const uint64_t sum =
        (uint64_t)isb_load_integer(a, dtype, i) + (uint64_t)isb_load_integer(b, dtype, i);
    isb_store_integer(y, dtype, i, (int64_t)sum);
  }
}

typedef struct cumsum_parameters {
  int32_t exclusive, reverse;
} cumsum_parameters;

// The input is [item][length][inner].
typedef struct cumsum_plan {
  size_t length, inner;
} cumsum_plan;

static void run_cumsum(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const cumsum_parameters *parameters = step->parameters;
  const cumsum_plan *plan = step->state;
  const isobit_dtype dtype = step->outputs[0]->dtype;
  const size_t size = plan->inner * isobit_dtype_size(dtype),
               stride = parameters->reverse ? 0 - size : size;
  const char *x = step->inputs[0]->data;
  char *y = step->outputs[0]->data;
  for (size_t item = begin; item < end; item++) {
    size_t offset = (item * plan->length + (parameters->reverse ? plan->length - 1 : 0)) * size;
    memset(y + offset, 0, size);
    if (!parameters->exclusive)
      add_arrays(step, y + offset, x + offset, y + offset, plan->inner, ISB_UNBOUNDED);
    for (size_t i = 1; i < plan->length; i++, offset += stride) {
      const void *sum = y + offset, *term = x + (parameters->exclusive ? offset : offset + stride);
      void *next = y + (offset + stride);
      if (dtype == ISOBIT_FLOAT32 && plan->inner == 1) {
        *(float *)next = canonical(*(const float *)sum + *(const float *)term);
      } else {
        add_arrays(step, sum, term, next, plan->inner, ISB_UNBOUNDED);
      }
    }
  }
}

static isobit_status shape_cumsum(isb_step *step) {
  const isb_shape *shape = &step->inputs[0]->shape;
  size_t axis;
  ISB_TRY(isb_read_one_axis(step->inputs[1], shape->rank, &axis, step->error));
  cumsum_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  *plan = (cumsum_plan){shape->dims[axis], isb_shape_product(shape, axis + 1, shape->rank)};
  step->task = run_cumsum;
  step->items = isb_shape_product(shape, 0, axis);
  step->grain = ISB_ELEMENT_GRAIN / size_max(plan->length * plan->inner, 1);
  return isb_step_set_shape(step, shape);
}

const isb_operator isb_op_cumsum = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS | ISB_INDICES},
                         {"axis", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(cumsum_parameters, exclusive, 0),
                                 ISB_PARAMETER(cumsum_parameters, reverse, 0)),
    .shape = shape_cumsum,
};

static void add_inputs(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const size_t offset = begin * isobit_dtype_size(step->outputs[0]->dtype);
  const char *sum = (const char *)step->inputs[0]->data + offset;
  char *y = (char *)step->outputs[0]->data + offset;
  for (size_t i = 1; i < step->node->input_count; i++, sum = y)
    add_arrays(step, sum, (const char *)step->inputs[i]->data + offset, y, end - begin, FLT_MAX);
}

static isobit_status shape_add_all(isb_step *step) {
  for (size_t i = 1; i < step->node->input_count; i++)
    ISB_TRY(isb_check_input_shape(step, i, &step->inputs[0]->shape));
  ISB_TRY(isb_step_map(step, add_inputs));
  step->in_place = false;  // A later input would be overwritten before it is read.
  return ISOBIT_OK;
}

const isb_operator isb_op_add_all = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS | ISB_INDICES}, {.name = "other"}),
    .repeats_last_input = true,
    .shape = shape_add_all,
};

enum { START, LIMIT, DELTA };

typedef struct range_parameters {
  // For floats, as in ONNX: y[i] = start + i * delta rather than y[i - 1] + delta, and the element
  // count is computed in float64.
  int32_t multiplies;
  int32_t
      allows_wrong_sign;  // If `delta` has the wrong sign, the output is empty instead of an error.
} range_parameters;

static float get_float_input(const isb_step *step, size_t index) {
  return *(const float *)step->inputs[index]->data;
}

static int64_t get_integer_input(const isb_step *step, size_t index) {
  return isb_load_integer(step->inputs[index]->data, step->inputs[index]->dtype, 0);
}

static isobit_status write_range(const isb_step *step) {
  const isb_value *output = step->outputs[0];
  if (output->dtype == ISOBIT_FLOAT32) {
    float *y = output->data;
    const bool multiplies = ((const range_parameters *)step->parameters)->multiplies;
    const float delta = get_float_input(step, DELTA);
    y[0] = get_float_input(step, START);
    for (size_t i = 1; i < output->count; i++)
      y[i] = multiplies ? y[0] + (float)i * delta : y[i - 1] + delta;
    return ISOBIT_OK;
  }
  const uint64_t start = (uint64_t)get_integer_input(step, START),
                 delta = (uint64_t)get_integer_input(step, DELTA);
  for (size_t i = 0; i < output->count; i++)
    isb_store_integer(output->data, output->dtype, i, (int64_t)(start + i * delta));
  return ISOBIT_OK;
}

// Returns ceil((limit - start) / delta), saturated, or -1 if the quotient is negative or NaN.
static int64_t count_range_elements(const isb_step *step) {
  if (step->outputs[0]->dtype == ISOBIT_FLOAT32) {
    const float start = get_float_input(step, START), limit = get_float_input(step, LIMIT),
                delta = get_float_input(step, DELTA);
    const double quotient = ((const range_parameters *)step->parameters)->multiplies
                                ? ((double)limit - start) / delta
                                : (limit - start) / delta;
    return !(quotient >= 0) ? -1 : quotient < 0x1p32 ? (int64_t)-isb_floor(-quotient) : UINT32_MAX;
  }
  const int64_t start = get_integer_input(step, START), limit = get_integer_input(step, LIMIT),
                delta = get_integer_input(step, DELTA);
  if (delta > 0 ? start > limit : start < limit) return -1;
  const uint64_t sign = delta > 0 ? 1 : UINT64_MAX;
  const uint64_t distance = sign * ((uint64_t)limit - (uint64_t)start),
                 stride = sign * (uint64_t)delta;
  const uint64_t count = distance / stride + (distance % stride != 0);
  return count < UINT32_MAX ? (int64_t)count : UINT32_MAX;
}

static isobit_status fail_range(const isb_step *step) {
  const bool is_float = isb_is_float(step->outputs[0]->dtype);
  double values[DELTA + 1];
  for (size_t i = START; i <= DELTA; i++)
    values[i] = is_float ? (double)get_float_input(step, i) : (double)get_integer_input(step, i);
  return isb_fail(step->error, ISOBIT_ERROR_SHAPE,
                  "delta (%g) must be non-zero and have the sign of limit - start (%g - %g)",
                  values[DELTA], values[LIMIT], values[START]);
}

static isobit_status shape_range(isb_step *step) {
  for (size_t i = START; i <= DELTA; i++) ISB_TRY(isb_check_element_count(step, i, 1));
  const bool has_nonzero_delta = step->outputs[0]->dtype == ISOBIT_FLOAT32
                                     ? get_float_input(step, DELTA) != 0
                                     : get_integer_input(step, DELTA) != 0;
  const int64_t count = has_nonzero_delta ? count_range_elements(step) : -1;
  const range_parameters *parameters = step->parameters;
  if (count < 0 && !(has_nonzero_delta && parameters->allows_wrong_sign)) return fail_range(step);
  return isb_step_set_shape(step, &(isb_shape){1, {count > 0 ? (size_t)count : 0}});
}

const isb_operator isb_op_range = {
    .inputs =
        ISB_INPUTS({"start", .types = ISB_FLOATS | ISB_INDICES, .role = ISB_SHAPE_OPERAND},
                   {"limit", .role = ISB_SHAPE_OPERAND}, {"delta", .role = ISB_SHAPE_OPERAND}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(range_parameters, multiplies, 0),
                                 ISB_PARAMETER(range_parameters, allows_wrong_sign, 0)),
    .shape = shape_range,
    .run = write_range,
};
