// Comparisons and boolean operators: AND, OR, NOT and SELECT.
#include <string.h>

#include "core/compute/fixed/scalar.h"
#include "core/kernels/binary/kernels.h"
#include "core/kernels/logic/kernels.h"
#include "core/operators/math/broadcast.h"

typedef struct comparison {
  isb_outcomes true_outcomes;
  const int32_t (*keys)[256];  // Per operand: maps each byte to the int32 that is compared.
  isb_elementwise_loop *compare_int32;
} comparison;

// Not every target compares int64 in vectors.
static void compare_int64(const void *parameters, const isb_operand *operands, void *output,
                          size_t count) {
  const isb_outcomes true_outcomes = *(const isb_outcomes *)parameters;
  const int64_t *a = operands[0].data, *b = operands[1].data;
  const size_t a_stride = operands[0].stride / sizeof *a, b_stride = operands[1].stride / sizeof *b;
  _Static_assert(ISB_EQUAL == ISB_LESS << 1 && ISB_GREATER == ISB_LESS << 2 && ISB_LESS == 1,
                 "the shift below relies on these bit values");
  for (size_t i = 0; i < count; i++, a += a_stride, b += b_stride)
    ((uint8_t *)output)[i] = true_outcomes >> ((*a >= *b) + (*a > *b)) & 1;
}

static void compare_bytes(const void *parameters, const isb_operand *operands, void *output,
                          size_t count) {
  enum { CHUNK = 256 };
  const comparison *state = parameters;
  int32_t keys[2][CHUNK];
  for (size_t first = 0; first < count; first += CHUNK) {
    const size_t length = size_min(count - first, CHUNK);
    for (size_t operand_index = 0; operand_index < 2; operand_index++) {
      const size_t stride = operands[operand_index].stride;
      const uint8_t *bytes = (const uint8_t *)operands[operand_index].data + first * stride;
      const int32_t *table = state->keys[operand_index];
      // A broadcast operand (stride 0) is looked up only for the first chunk.
      for (size_t i = stride || first == 0 ? length : 0; i-- > 0;)
        keys[operand_index][i] = table[bytes[i * stride]];
    }
    const isb_operand wide[] = {{keys[0], sizeof(int32_t)}, {keys[1], sizeof(int32_t)}};
    state->compare_int32(&state->true_outcomes, wide, (uint8_t *)output + first, length);
  }
}

// LiteRT compares dequantized values rounded to multiples of 1/256. Values without a scale are
// compared as integers.
static isobit_status prepare_comparison(isb_loader *loader, isb_node *node) {
  const isb_tensor *a = node->inputs[0], *b = node->inputs[1];
  if (!isb_is_type(a->dtype, ISB_8BIT | ISB_BOOLS)) return ISOBIT_OK;
  const bool is_scaled = a->dtype != ISOBIT_BOOL && a->scale_count + b->scale_count > 0;
  int32_t(*keys)[256] = node->prepared = isb_heap_allocate(loader->heap, 2, sizeof *keys);
  REQUIRE_MEMORY(loader->error, keys);
  const isb_quantized_range type_range =
      get_dtype_range(a->dtype == ISOBIT_INT8 ? ISOBIT_INT8 : ISOBIT_UINT8);
  for (size_t operand_index = 0; operand_index < 2; operand_index++) {
    const isb_tensor *input = node->inputs[operand_index];
    for (int32_t value = type_range.min; value <= type_range.max; value++)
      keys[operand_index][(uint8_t)value] = value;
    if (!is_scaled) continue;
    if (input->scale_count != 1)
      REFUSE(loader->error, "%s input %zu has %zu scales, expected one scale and zero point",
             input->type_name, operand_index, input->scale_count);
    ISB_TRY(isb_check_scales(input, loader->error));
    const isb_multiplier scale = isb_compute_multiplier(input->quantization.scale);
    for (int32_t value = type_range.min; value <= type_range.max; value++) {
      keys[operand_index][(uint8_t)value] =
          isb_multiply((value - input->quantization.zero_point) * 256, scale);
    }
  }
  return ISOBIT_OK;
}

static const isb_logic_kernels *get_kernels(const isb_step *step) {
  return isb_logic_kernels_for(step->context->backend);
}

static isobit_status shape_comparison(isb_step *step) {
  comparison *state = isb_heap_allocate(step->heap, 1, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  const isb_logic_kernels *kernels = get_kernels(step);
  *state = (comparison){(isb_outcomes)step->node->op->variant,
                        (const int32_t(*)[256])step->prepared, kernels->compare_int32};
  if (state->keys) return isb_step_broadcast(step, compare_bytes, state);
  const isobit_dtype dtype = step->inputs[0]->dtype;
  return isb_step_broadcast(step,
                            dtype == ISOBIT_FLOAT32 ? kernels->compare_floats
                            : dtype == ISOBIT_INT32 ? kernels->compare_int32
                                                    : compare_int64,
                            &state->true_outcomes);
}

#define COMPARISON(id, outcomes)                                                 \
  const isb_operator isb_op_##id = {                                             \
      .inputs = ISB_INPUTS({"input", .types = ISB_ANY_TYPE}, {.name = "other"}), \
      .output_types = ISB_BOOLS,                                                 \
      .variant = (outcomes),                                                     \
      .is_elementwise = true,                                                    \
      .prepare = prepare_comparison,                                             \
      .shape = shape_comparison}
COMPARISON(equal, ISB_EQUAL);
COMPARISON(not_equal, ISB_LESS | ISB_GREATER | ISB_UNORDERED);
COMPARISON(less, ISB_LESS);
COMPARISON(less_equal, ISB_LESS | ISB_EQUAL);
COMPARISON(greater, ISB_GREATER);
COMPARISON(greater_equal, ISB_GREATER | ISB_EQUAL);

enum { OR, AND };

// OR is max(a, b). AND is the same maximum on inverted values.
static isobit_status shape_logical(isb_step *step) {
  static const uint8_t flips[] = {[OR] = 0, [AND] = 1};
  return isb_step_broadcast(step, isb_binary_kernels_for(step->context->backend)->max_u8,
                            &flips[step->node->op->variant]);
}

static const isb_input two_bools[] = {{"input", .types = ISB_BOOLS}, {.name = "other"}, {0}};
const isb_operator isb_op_or = {.inputs = two_bools, .variant = OR, .shape = shape_logical};
const isb_operator isb_op_and = {.inputs = two_bools, .variant = AND, .shape = shape_logical};

static void negate(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const uint8_t *x = step->inputs[0]->data;
  uint8_t *y = step->outputs[0]->data;
  for (size_t i = begin; i < end; i++) y[i] = x[i] ^ 1;
}

static isobit_status shape_not(isb_step *step) { return isb_step_map(step, negate); }

const isb_operator isb_op_not = {
    .inputs = ISB_INPUTS({"input", .types = ISB_BOOLS}),
    .shape = shape_not,
};

enum { IF_TRUE, IF_FALSE, CONDITION };

// `parameters` is the output isb_value. The output may alias an operand.
static void select_elements(const void *parameters, const isb_operand *operands, void *output,
                            size_t count) {
  const size_t size = isobit_dtype_size(((const isb_value *)parameters)->dtype);
  const uint8_t *conditions = operands[CONDITION].data;
  for (size_t i = 0; i < count; i++) {
    const isb_operand *source =
        &operands[conditions[i * operands[CONDITION].stride] ? IF_TRUE : IF_FALSE];
    const char *chosen = (const char *)source->data + i * source->stride;
    if (size == 1) {
      ((char *)output)[i] = *chosen;
    } else if (size == sizeof(int64_t)) {
      memmove((int64_t *)output + i, chosen, sizeof(int64_t));
    } else {
      memmove((char *)output + i * size, chosen, size);
    }
  }
}

static isobit_status shape_select(isb_step *step) {
  const bool is_32bit = isobit_dtype_size(step->outputs[0]->dtype) == sizeof(uint32_t);
  return isb_step_broadcast(step, is_32bit ? get_kernels(step)->select_words : select_elements,
                            step->outputs[0]);
}

// A rank-1 condition selects along the first axis, where NumPy's broadcasting would use the last.
static isobit_status shape_select_rows(isb_step *step) {
  isb_value **inputs = step->inputs, condition = *inputs[CONDITION];
  const isb_shape *shape = &inputs[IF_TRUE]->shape;
  if (condition.shape.rank == 1) {
    while (condition.shape.rank < shape->rank) isb_shape_append(&condition.shape, 1);
  }
  step->inputs = (isb_value *[]){inputs[IF_TRUE], inputs[IF_FALSE], &condition};
  const isobit_status status = shape_select(step);
  step->inputs = inputs;
  return status;
}

static const isb_input select_inputs[] = {{"if_true", .types = ISB_ANY_TYPE},
                                          {.name = "if_false"},
                                          {"condition", .types = ISB_BOOLS},
                                          {0}};
const isb_operator isb_op_select = {
    .inputs = select_inputs, .is_elementwise = true, .shape = shape_select};
const isb_operator isb_op_select_rows = {.inputs = select_inputs, .shape = shape_select_rows};
