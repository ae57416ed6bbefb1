// ROTARY_EMBEDDING rotates the leading elements of each head by the angles of its token's position.
#include <string.h>

#include "core/kernels/attention/kernels.h"
#include "core/operators/attention/heads.h"
#include "core/operators/checks.h"

// A token's row of `cos_cache` and `sin_cache` is, by the first rule that applies:
//   - position_ids[0] + its index, if `position_ids` has one element and a rank below 2, or if the
//     input is the whole sequence of `total_sequence_length` tokens;
//   - its element of `position_ids`;
//   - the past length that `seqlens_k` implies + its index;
//   - its index in the batch, in caches of shape [batch][length][pair].
enum { INPUT, COS, SIN, POSITION_IDS, SEQLENS_K, TOTAL_LENGTH };

typedef struct rotary_parameters {
  // With 0, an input of rank 3 has heads of twice the caches' width.
  int32_t input_head_count;
  int32_t
      head_count;  // How many leading heads are rotated, as in a packed QKV tensor. 0 means all.
  int32_t rotary_dim;  // 0 means the head size, and a negative value twice the caches' width.
  int32_t is_interleaved;
  int32_t rounds_to_float16;  // Rounds the rotated elements, for a float16 cache.
} rotary_parameters;

typedef struct rotary_plan {
  size_t input_head_count, head_count, pair_count;
} rotary_plan;

static bool has_start_position(const isb_step *step) {
  const isb_value *position_ids = step->inputs[POSITION_IDS];
  return position_ids->count == 1 && position_ids->shape.rank < 2;
}

static int64_t get_position(const isb_step *step, size_t batch, size_t token) {
  const isb_value *position_ids = step->inputs[POSITION_IDS], *total = step->inputs[TOTAL_LENGTH];
  const size_t length = isb_dim_from_end(&step->inputs[INPUT]->shape, 2);
  if (position_ids) {
    const bool is_prompt = total && (size_t)isb_get_operand_int(total, 0) == length;
    return is_prompt || has_start_position(step)
               ? isb_get_operand_int(position_ids, 0) + (int64_t)token
               : isb_get_operand_int(position_ids, batch * length + token);
  }
  const isb_value *seqlens_k = step->inputs[SEQLENS_K];
  return (int64_t)(seqlens_k ? isb_get_past_length(seqlens_k, batch, length) : batch * length) +
         (int64_t)token;
}

static void rotate_tokens(void *argument, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_step *step = argument;
  const rotary_parameters *parameters = step->parameters;
  const rotary_plan *plan = step->state;
  const isb_heads input = isb_get_heads(step->inputs[INPUT], plan->input_head_count);
  for (size_t i = begin; i < end; i++) {
    const size_t batch = i / input.length, token = i % input.length;
    const size_t angles = (size_t)get_position(step, batch, token) * plan->pair_count;
    const isb_rotation rotation = {(const float *)step->inputs[COS]->data + angles,
                                   (const float *)step->inputs[SIN]->data + angles,
                                   plan->pair_count, parameters->is_interleaved,
                                   parameters->rounds_to_float16};
    for (size_t head = 0; head < input.head_count; head++) {
      const size_t offset = isb_get_row_offset(&input, batch, head, token);
      const size_t rotated_count = head < plan->head_count ? 2 * plan->pair_count : 0;
      const float *x = (const float *)input.data + offset;
      float *y = (float *)step->outputs[0]->data + offset;
      if (rotated_count > 0)
        isb_attention_kernels_for(step->context->backend)->rotate(&rotation, x, y);
      if (rotated_count < input.size)
        memcpy(y + rotated_count, x + rotated_count, (input.size - rotated_count) * sizeof *y);
    }
  }
}

static isobit_status run_rotary(const isb_step *step) {
  const isb_value *input = step->inputs[INPUT];
  const isb_shape *cache = &step->inputs[COS]->shape;
  const size_t length = isb_dim_from_end(&input->shape, 2);
  const size_t token_count = input->shape.dims[0] * length;
  const size_t token_size = input->count / size_max(token_count, 1);
  const size_t row_count = isb_shape_product(cache, 0, cache->rank - 1);
  for (size_t i = 0; i < token_count; i++) {
    const int64_t position = get_position(step, i / length, i % length);
    if (position < 0 || position >= (int64_t)row_count)
      return isb_fail(step->error, ISOBIT_ERROR_DATA,
                      "position %lld is out of range for `cos_cache`, which has %zu positions",
                      (long long)position, row_count);
  }
  isb_parallel_for(step->context, token_count, ISB_ELEMENT_GRAIN / size_max(token_size, 1),
                   rotate_tokens, (void *)step);
  return ISOBIT_OK;
}

static isobit_status check_positions(const isb_step *step, const isb_heads *input,
                                     size_t pair_count) {
  ISB_TRY(isb_check_element_count(step, SEQLENS_K, input->batch_count));
  ISB_TRY(isb_check_element_count(step, TOTAL_LENGTH, 1));
  const isb_shape tokens = {2, {input->batch_count, input->length}};
  if (step->inputs[POSITION_IDS] && !has_start_position(step))
    ISB_TRY(isb_check_input_shape(step, POSITION_IDS, &tokens));
  isb_shape cache = tokens;
  if (step->inputs[POSITION_IDS] || step->inputs[SEQLENS_K])
    cache = (isb_shape){1, {step->inputs[COS]->shape.dims[0]}};
  isb_shape_append(&cache, pair_count);
  ISB_TRY(isb_check_input_shape(step, COS, &cache));
  return isb_check_input_shape(step, SIN, &cache);
}

static isobit_status shape_rotary(isb_step *step) {
  const rotary_parameters *parameters = step->parameters;
  const isb_shape *shape = &step->inputs[INPUT]->shape;
  ISB_TRY(isb_check_input_rank(step, COS, 2, 3));
  const size_t cache_dim = 2 * isb_dim_from_end(&step->inputs[COS]->shape, 1);
  int32_t head_count = shape->rank == 3 ? parameters->input_head_count : 0;
  if (shape->rank == 3 && head_count == 0 && cache_dim > 0)
    head_count = (int32_t)(shape->dims[2] / cache_dim);
  isb_heads input;
  ISB_TRY(isb_get_input_heads(step, INPUT, head_count, &input));
  const size_t rotary_dim = parameters->rotary_dim < 0 ? cache_dim
                            : parameters->rotary_dim   ? (size_t)parameters->rotary_dim
                                                       : input.size;
  REQUIRE(step->error, rotary_dim % 2 == 0 && rotary_dim <= input.size,
          "the rotary dimension (%zu) must be even and at most the head size (%zu)", rotary_dim,
          input.size);
  ISB_TRY(check_positions(step, &input, rotary_dim / 2));
  rotary_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  *plan = (rotary_plan){input.head_count,
                        parameters->head_count ? (size_t)parameters->head_count : input.head_count,
                        rotary_dim / 2};
  return isb_step_set_shape(step, shape);
}

const isb_operator isb_op_rotary_embedding = {
    .inputs = ISB_INPUTS({"input", .types = ISB_FLOATS}, {.name = "cos_cache"},
                         {.name = "sin_cache"}, {"position_ids", ISB_INDICES, .is_optional = true},
                         {"seqlens_k", ISB_INDICES, .is_optional = true},
                         {"total_sequence_length", ISB_INDICES, .is_optional = true}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(rotary_parameters, input_head_count, 0),
                                 ISB_PARAMETER(rotary_parameters, head_count, 0),
                                 ISB_PARAMETER(rotary_parameters, rotary_dim, 0),
                                 ISB_PARAMETER(rotary_parameters, is_interleaved, 0),
                                 ISB_PARAMETER(rotary_parameters, rounds_to_float16, 0)),
    .shape = shape_rotary,
    .run = run_rotary,
};
