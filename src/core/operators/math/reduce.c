// MEAN, SUM, REDUCE_MAX, REDUCE_MIN, REDUCE_PRODUCT, ANY, ALL, ARG_MAX and ARG_MIN.
//
// Each reduces the middle axis of [outer][reduced][inner], in order. If the reduced axes are not
// adjacent, the input is first transposed into that form.
#include <float.h>

#include "core/base/context.h"
#include "core/compute/copy.h"
#include "core/compute/fixed/scalar.h"
#include "core/compute/reduction.h"
#include "core/kernels/reduce/kernels.h"
#include "core/operators/checks.h"

typedef enum reduction_kind { MEAN, SUM, MAX, MIN, PRODUCT, ARG_MAX, ARG_MIN } reduction_kind;

static reduction_kind get_kind(const isb_step *step) {
  return (reduction_kind)step->node->op->variant;
}

typedef struct reduce_parameters {
  int32_t keep_dims;
  int32_t skips_nan;              // ARG_MAX and ARG_MIN ignore NaN.
  int32_t uses_vector_reduction;  // Reduce floats in the order of compute/reduction.h, not
                                  // sequentially.
  int32_t reduces_trailing_axes, first_axis;  // If `axes` is empty, reduce axes [first_axis, rank).
  int32_t rejects_empty;                      // Reducing 0 elements is an error.
} reduce_parameters;

typedef struct reduction {
  size_t outer, reduced, inner;
  bool starts_from_first;  // The initial value is x[0] rather than 0, 1 or +-FLT_MAX.
  isb_fixed_output output;
  isb_copy *transpose;  // Into the scratch space, or NULL.
  size_t keys_offset;   // In the scratch space.
} reduction;

static bool is_minimum(reduction_kind kind) { return kind == MIN || kind == ARG_MIN; }

static bool returns_index(reduction_kind kind) { return kind == ARG_MAX || kind == ARG_MIN; }

static bool is_sum(reduction_kind kind) { return kind == SUM || kind == MEAN; }

static void find_extremes_8bit(const isb_step *step, const uint8_t *x) {
  const reduction *plan = step->state;
  const isb_value *output = step->outputs[0];
  const uint8_t flip =
      get_sign_flip(step->inputs[0]->dtype) ^ (is_minimum(get_kind(step)) ? 0xFF : 0);
  const bool index = returns_index(get_kind(step));
  int32_t *keys = (int32_t *)(void *)(step->scratch + plan->keys_offset);
  for (size_t outer = 0; outer < plan->outer; outer++, x += plan->reduced * plan->inner) {
    isb_reduce_kernels_for(step->context->backend)
        ->find_max_keys(x, flip, plan->reduced, plan->inner, keys);
    for (size_t i = 0; i < plan->inner; i++) {
      const int32_t result = index ? ~keys[i] & ((1 << ISB_KEY_INDEX_BITS) - 1)
                                   : (keys[i] >> ISB_KEY_INDEX_BITS) ^ flip;
      isb_store_integer(output->data, output->dtype, outer * plan->inner + i, result);
    }
  }
}

// Returns the index of the row's first minimum or maximum, or SIZE_MAX if the scalar loop must be
// used, as for a short row or one with a NaN.
static size_t find_extreme(const isb_step *step, const float *x) {
  enum { MIN_ROW_LENGTH = 32 };
  const reduction *plan = step->state;
  const reduction_kind kind = get_kind(step);
  if (is_sum(kind) || kind == PRODUCT || plan->inner > 1 || plan->reduced < MIN_ROW_LENGTH)
    return SIZE_MAX;
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(step->context->backend);
  const float extreme =
      kernels->extreme(is_minimum(kind) ? ISB_REDUCE_MIN : ISB_REDUCE_MAX, x, plan->reduced);
  return extreme == extreme ? kernels->find(x, plan->reduced, extreme) : SIZE_MAX;
}

static void reduce_floats(const isb_step *step, const float *x, size_t output_index) {
  const reduction *plan = step->state;
  const isb_value *output = step->outputs[0];
  const reduction_kind kind = get_kind(step);
  const bool smallest = is_minimum(kind);
  const bool skips_nan = ((const reduce_parameters *)step->parameters)->skips_nan;
  float result = is_sum(kind) ? 0.0F : kind == PRODUCT ? 1 : x[0];
  if (kind == MAX || kind == MIN) {
    result = smallest ? FLT_MAX : -FLT_MAX;
  }
  if (plan->starts_from_first) result = x[0];
  size_t index = 0;
  // No other element can displace the first extreme.
  const size_t found = find_extreme(step, x), end = found == SIZE_MAX ? plan->reduced : found + 1;
  for (size_t i = found == SIZE_MAX ? plan->starts_from_first : found; i < end; i++) {
    const float value = x[i * plan->inner];
    if (is_sum(kind)) {
      result += value;
    } else if (kind == PRODUCT) {
      result *= value;
    } else if ((smallest ? value < result : value > result) ||
               (skips_nan && result != result && value == value)) {
      result = value;
      index = i;
    }
  }
  if (returns_index(kind)) {
    isb_store_integer(output->data, output->dtype, output_index, (int64_t)index);
  } else {
    if (kind == MEAN) result /= (float)plan->reduced;
    ((float *)output->data)[output_index] = canonical(result);
  }
}

static void reduce_integers(const isb_step *step, const void *x, size_t first,
                            size_t output_index) {
  const reduction *plan = step->state;
  const isobit_dtype dtype = step->inputs[0]->dtype;
  const reduction_kind kind = get_kind(step);
  int64_t result = isb_load_integer(x, dtype, first), index = 0;
  for (size_t i = 1; i < plan->reduced; i++) {
    const int64_t value = isb_load_integer(x, dtype, first + i * plan->inner);
    if (is_sum(kind)) {
      result = (int64_t)((uint64_t)result + (uint64_t)value);
    } else if (kind == PRODUCT) {
      result = (int64_t)((uint64_t)result * (uint64_t)value);
    } else if (is_minimum(kind) ? value < result : value > result) {
      result = value;
      index = (int64_t)i;
    }
  }
  if (kind == MEAN) result /= (int64_t)plan->reduced;
  const isb_value *output = step->outputs[0];
  isb_store_integer(output->data, output->dtype, output_index,
                    returns_index(kind) ? index : result);
}

// Computes outputs [begin, end) for float32, int32 or int64 inputs.
static void reduce_range(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_step *step = argument;
  const reduction *plan = step->state;
  const isb_reduce_kernels *kernels = isb_reduce_kernels_for(step->context->backend);
  const reduction_kind kind = get_kind(step);
  const void *x = plan->transpose ? step->scratch : step->inputs[0]->data;
  void *y = step->outputs[0]->data;
  const isb_float_fold fold = {is_sum(kind)  ? ISB_FOLD_SUM
                               : kind == MAX ? ISB_FOLD_MAX
                                             : ISB_FOLD_MIN,
                               .rows = 1,
                               .columns = plan->reduced,
                               .column_stride = plan->inner,
                               .divisor = kind == MEAN ? (float)plan->reduced : 1,
                               .min = -ISB_UNBOUNDED,
                               .max = ISB_UNBOUNDED};
  const bool has_kernel = (is_sum(kind) || kind == MAX || kind == MIN) && !plan->starts_from_first;
  for (size_t i = begin, count; i < end; i += count) {
    const size_t first = i / plan->inner * plan->reduced * plan->inner + i % plan->inner;
    count = 1;
    if (!isb_is_float(step->inputs[0]->dtype)) {
      reduce_integers(step, x, first, i);
    } else if (has_kernel && plan->inner > 1) {
      count = size_min(end - i, plan->inner - i % plan->inner);
      kernels->fold_floats(&fold, (const float *)x + first, (float *)y + i, count);
    } else if (has_kernel && is_sum(kind)) {
      count = end - i;
      kernels->sum_rows((const float *)x + first, count, plan->reduced, (float *)y + i);
      kernels->divide_floats((float *)y + i, fold.divisor, (float *)y + i, count);
    } else {
      reduce_floats(step, (const float *)x + first, i);
    }
  }
}

static bool is_vector_reduction(const isb_step *step) {
  return ((const reduce_parameters *)step->parameters)->uses_vector_reduction &&
         step->inputs[0]->dtype == ISOBIT_FLOAT32;
}

static void run_vector_reduction(const isb_step *step, const float *x) {
  static isb_axis_reduction *const reductions[] = {
      [MEAN] = isb_mean_axis, [SUM] = isb_sum_axis, [MAX] = isb_max_axis, [MIN] = isb_min_axis};
  const reduction *plan = step->state;
  const isb_value *output = step->outputs[0];
  if (get_kind(step) != ARG_MAX) {
    reductions[get_kind(step)](step->context, x, plan->outer, plan->reduced, plan->inner,
                               output->data);
    return;
  }
  int32_t *indices = (int32_t *)(void *)(step->scratch + plan->keys_offset);
  isb_arg_max_axis(step->context, x, plan->outer, plan->reduced, plan->inner, indices);
  for (size_t i = 0; i < output->count; i++)
    isb_store_integer(output->data, output->dtype, i, indices[i]);
}

static isobit_status run(const isb_step *step) {
  const reduction *plan = step->state;
  const isb_value *input = step->inputs[0];
  const void *x = input->data;
  if (plan->transpose) {
    isb_copy_run(step->context, plan->transpose, x, step->scratch);
    x = step->scratch;
  }
  const bool is_8bit = isb_is_type(input->dtype, ISB_8BIT | ISB_BOOLS);
  if (is_vector_reduction(step) && get_kind(step) != PRODUCT && get_kind(step) != ARG_MIN) {
    run_vector_reduction(step, x);
  } else if (is_8bit && is_sum(get_kind(step))) {
    isb_fixed_sum(step->context, input->dtype, input->quantization.zero_point, &plan->output, x,
                  step->outputs[0]->data, plan->outer, plan->reduced, plan->inner);
  } else if (is_8bit && plan->reduced >> ISB_KEY_INDEX_BITS == 0) {
    find_extremes_8bit(step, x);
  } else {
    const size_t grain = size_max(ISB_ELEMENT_GRAIN / plan->reduced, plan->inner > 1 ? 64 : 4);
    isb_parallel_for(step->context, plan->outer * plan->inner, grain, reduce_range, (void *)step);
  }
  return ISOBIT_OK;
}

// Over an empty axis, each result is the reduction's initial value. A float mean is 0 / 0 = NaN.
static isobit_status reduce_empty_axis(const isb_step *step) {
  static const float floats[] = {
      [MEAN] = __builtin_nanf(""), [SUM] = 0, [MAX] = -FLT_MAX, [MIN] = FLT_MAX, [PRODUCT] = 1};
  const isb_value *output = step->outputs[0];
  const reduction_kind kind = get_kind(step);
  const isobit_dtype dtype = output->dtype;
  const size_t size = isobit_dtype_size(dtype);
  // Little-endian, so its low bytes are an element of any integer type.
  int64_t integer = isb_is_type(dtype, ISB_8BIT) ? output->quantization.zero_point : 0;
  if (kind == PRODUCT) integer = 1;
  if (kind == MIN) integer = isb_dtypes[dtype].max;
  if (kind == MAX) integer = isb_dtypes[dtype].min;
  const bool is_infinite = is_vector_reduction(step) && (kind == MAX || kind == MIN);
  const float float_result = is_infinite ? floats[kind] * ISB_UNBOUNDED : floats[kind];
  isb_fill(output->data, output->count,
           dtype == ISOBIT_FLOAT32 ? (const void *)&float_result : &integer, size);
  return ISOBIT_OK;
}

// Maps one of the node's logical axes to its index in the input's memory layout.
static size_t get_physical_axis(const isb_step *step, size_t axis) {
  return step->node->order ? (size_t)step->node->order->items[axis] : axis;
}

// Plans a transpose that moves the reduced axes to the front, in their logical order.
static isobit_status plan_transpose(isb_step *step, unsigned axes) {
  reduction *plan = step->state;
  const isb_value *input = step->inputs[0];
  size_t strides[ISB_MAX_RANK], transposed_strides[ISB_MAX_RANK];
  isb_shape_strides(&input->shape, isobit_dtype_size(input->dtype), strides);
  isb_shape transposed = {0};
  for (unsigned is_reduced = 2; is_reduced-- > 0;) {
    for (size_t i = 0; i < input->shape.rank; i++) {
      const size_t axis = is_reduced ? get_physical_axis(step, i) : i;
      if ((axes >> axis & 1) != is_reduced) continue;
      transposed_strides[transposed.rank] = strides[axis];
      isb_shape_append(&transposed, input->shape.dims[axis]);
    }
  }
  plan->transpose = isb_heap_allocate(step->heap, 1, sizeof *plan->transpose);
  REQUIRE_MEMORY(step->error, plan->transpose);
  isb_copy_view(plan->transpose, isobit_dtype_size(input->dtype), &transposed, transposed_strides);
  plan->inner *= plan->outer;
  plan->outer = 1;
  isb_step_claim_scratch(step, input->size + ISB_OVERREAD_BYTES);
  return ISOBIT_OK;
}

// Divides `multiplier` by `count`, keeping as many bits as LiteRT does.
static void divide_multiplier(isb_multiplier *multiplier, size_t count) {
  const int bits = 31 - __builtin_clz((uint32_t)count);
  const int shift = bits < 31 + multiplier->exponent ? bits : 31 + multiplier->exponent;
  multiplier->mantissa = (int32_t)(((int64_t)multiplier->mantissa << shift) / (int64_t)count);
  multiplier->exponent -= shift;
}

// Sets a bit for each reduced axis.
static isobit_status read_axes(const isb_step *step, unsigned *axes) {
  const reduce_parameters *parameters = step->parameters;
  const isb_value *list = step->inputs[1];
  const size_t rank = step->inputs[0]->shape.rank;
  REQUIRE(step->error, list->count <= 2 * (size_t)ISB_MAX_RANK,
          "`axes` has %zu elements, and the limit is %d", list->count, 2 * ISB_MAX_RANK);
  size_t axis;
  for (size_t i = 0; i < list->count && rank > 0; i++) {
    ISB_TRY(isb_step_axis(step, isb_get_operand_int(list, i), &axis));
    *axes |= 1U << axis;
  }
  if (list->count > 0 || !parameters->reduces_trailing_axes) return ISOBIT_OK;
  ISB_TRY(isb_resolve_axis(parameters->first_axis, rank + (parameters->first_axis >= 0), &axis,
                           step->error));
  for (; axis < rank; axis++) *axes |= 1U << get_physical_axis(step, axis);
  return ISOBIT_OK;
}

// Whether the memory order of the reduced axes differs from their logical order.
static bool are_reordered(const isb_step *step, unsigned axes) {
  for (size_t i = 0, last = 0; i < step->inputs[0]->shape.rank; i++) {
    if (!(axes >> get_physical_axis(step, i) & 1)) continue;
    if (get_physical_axis(step, i) < last) return true;
    last = get_physical_axis(step, i);
  }
  return false;
}

static isobit_status shape_reduce(isb_step *step) {
  const isb_value *input = step->inputs[0];
  unsigned axes = 0;
  ISB_TRY(read_axes(step, &axes));
  reduction *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  plan->outer = plan->reduced = plan->inner = 1;
  isb_shape shape = {0};
  bool needs_transpose = are_reordered(step, axes);
  for (size_t axis = 0; axis < input->shape.rank; axis++) {
    const size_t dim = input->shape.dims[axis];
    const bool reduced = axes >> axis & 1;
    needs_transpose |= reduced && dim > 1 && plan->inner > 1;
    if (reduced) {
      plan->reduced *= dim;
    } else if (plan->reduced > 1) {
      plan->inner *= dim;
    } else {
      plan->outer *= dim;
    }
    if (!reduced || ((const reduce_parameters *)step->parameters)->keep_dims)
      isb_shape_append(&shape, reduced ? 1 : dim);
  }
  if (plan->reduced == 0) {
    REQUIRE(step->error, !returns_index(get_kind(step)),
            "the reduced axis has size 0, but an index needs at least 1 element");
    REQUIRE(step->error, !((const reduce_parameters *)step->parameters)->rejects_empty,
            "a spatial dimension is 0, but pooling needs at least 1 element");
    step->run = reduce_empty_axis;
    return isb_step_set_shape(step, &shape);
  }
  // LiteRT starts from the first element when it reduces every axis.
  plan->starts_from_first =
      get_kind(step) != MEAN && input->shape.rank > 0 && axes == (1U << input->shape.rank) - 1;
  if (needs_transpose) ISB_TRY(plan_transpose(step, axes));

  if (isb_is_type(input->dtype, ISB_8BIT) && is_sum(get_kind(step))) {
    plan->output = isb_fixed_output_for(
        input->dtype, step->outputs[0]->quantization, -ISB_UNBOUNDED, ISB_UNBOUNDED,
        (double)input->quantization.scale / step->outputs[0]->quantization.scale);
    if (get_kind(step) == MEAN) divide_multiplier(&plan->output.multiplier, plan->reduced);
  } else if (isb_is_type(input->dtype, ISB_8BIT | ISB_BOOLS)) {
    plan->keys_offset = isb_step_claim_scratch(step, size_mul(plan->inner, sizeof(int32_t)));
  } else if (is_vector_reduction(step) && get_kind(step) == ARG_MAX) {
    plan->keys_offset =
        isb_step_claim_scratch(step, size_mul(plan->outer * plan->inner, sizeof(int32_t)));
  }

  return isb_step_set_shape(step, &shape);
}

static isobit_status shape_arg_extreme(isb_step *step) {
  ISB_TRY(isb_check_element_count(step, 1, 1));
  return shape_reduce(step);
}

static isobit_status check_extreme(isb_node *node, isobit_error *error) {
  return isb_check_same_quantization("input", node->inputs[0], node->outputs[0], error);
}

static const isb_parameter parameter_list[] = {
    ISB_PARAMETER(reduce_parameters, keep_dims, 0),
    ISB_PARAMETER(reduce_parameters, skips_nan, 0),
    ISB_PARAMETER(reduce_parameters, uses_vector_reduction, 0),
    ISB_PARAMETER(reduce_parameters, reduces_trailing_axes, 0),
    ISB_PARAMETER(reduce_parameters, first_axis, 0),
    ISB_PARAMETER(reduce_parameters, rejects_empty, 0),
    {0}};

#define REDUCTION(kind, input_types)                                               \
  .inputs = ISB_INPUTS({"input", .types = (input_types)},                          \
                       {"axes", .types = ISB_INDICES, .role = ISB_SHAPE_OPERAND}), \
  .parameters = parameter_list, .variant = (kind), .run = run

const isb_operator isb_op_mean = {REDUCTION(MEAN, ISB_NUMBERS), .needs_scales = true,
                                  .shape = shape_reduce};
const isb_operator isb_op_sum = {REDUCTION(SUM, ISB_NUMBERS), .needs_scales = true,
                                 .shape = shape_reduce};
const isb_operator isb_op_reduce_max = {REDUCTION(MAX, ISB_NUMBERS), .check = check_extreme,
                                        .shape = shape_reduce};
const isb_operator isb_op_reduce_min = {REDUCTION(MIN, ISB_NUMBERS), .check = check_extreme,
                                        .shape = shape_reduce};
const isb_operator isb_op_reduce_product = {REDUCTION(PRODUCT, ISB_FLOATS | ISB_INDICES),
                                            .shape = shape_reduce};
const isb_operator isb_op_any = {REDUCTION(MAX, ISB_BOOLS), .shape = shape_reduce};
const isb_operator isb_op_all = {REDUCTION(MIN, ISB_BOOLS), .shape = shape_reduce};
const isb_operator isb_op_arg_max = {REDUCTION(ARG_MAX, ISB_NUMBERS), .output_types = ISB_INDICES,
                                     .shape = shape_arg_extreme};
const isb_operator isb_op_arg_min = {REDUCTION(ARG_MIN, ISB_NUMBERS), .output_types = ISB_INDICES,
                                     .shape = shape_arg_extreme};
