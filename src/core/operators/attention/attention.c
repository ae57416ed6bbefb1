// ATTENTION computes every kind of fused attention. Its output has the layout of `query`, and an
// optional second output has the scores. A run reads all lengths and strides from its values.
#include "core/operators/attention/heads.h"
#include "core/operators/checks.h"

// The queries are the last tokens of each batch entry's keys. If `new_keys` is present, they start
// where its rows do instead. `seqlens_k` is the number of keys minus 1, and `nonpad_kv_seqlen` is
// that number itself.
enum { QUERY, KEY, VALUE, BIAS, SEQLENS_K, NONPAD_LENGTHS, NEW_KEYS, SINKS };
enum { OUTPUT, SCORES };

typedef struct attention_parameters {
  int32_t input_head_count;  // Of `query`.
  int32_t head_count;        // How many of those are queries, in a packed QKV tensor. 0 means all.
  int32_t key_head_count;
  int32_t window_size, lookahead;  // As in isb_attention.
  float scale;                     // NaN means 1 / sqrt(head size).
  float softcap;
  int32_t allows_short_bias;  // The bias may cover only the first keys, which masks the others.
  int32_t score_stage;        // An isb_score_stage.
} attention_parameters;

static isobit_status get_bias(const isb_step *step, isb_attention *attention) {
  const attention_parameters *parameters = step->parameters;
  const isb_value *bias = step->inputs[BIAS];
  const isb_heads *query = &attention->query;
  const isb_shape expected = {
      4, {query->batch_count, query->head_count, query->length, attention->key.length}};
  // With `seqlens_k` the cache may have unused rows, so the bias is checked against each length.
  const size_t key_count = isb_dim_from_end(&bias->shape, 1);
  bool fits = bias->shape.rank <= 4 && (parameters->allows_short_bias || step->inputs[SEQLENS_K]
                                            ? key_count <= attention->key.length
                                            : key_count == attention->key.length);
  size_t strides[3], stride = key_count;
  for (size_t axis = 3; axis-- > 0;) {
    const size_t dim = isb_dim_from_end(&bias->shape, 4 - axis);
    fits &= dim == 1 || dim == expected.dims[axis];
    strides[axis] = dim == 1 ? 0 : stride;
    stride *= dim;
  }
  REQUIRE(step->error, fits, "the mask or bias has shape %s, which does not broadcast to %s",
          isb_format_shape(&bias->shape).text, isb_format_shape(&expected).text);
  attention->bias = (isb_heads){bias->data, .size = key_count, strides[0], strides[1], strides[2]};
  return ISOBIT_OK;
}

// Checks the inputs' shapes, and fills in all but the outputs and the sequences.
static isobit_status describe_inputs(const isb_step *step, isb_attention *attention) {
  const attention_parameters *parameters = step->parameters;
  *attention = (isb_attention){.has_float16_keys = step->inputs[KEY]->dtype == ISOBIT_FLOAT16,
                               .has_float16_values = step->inputs[VALUE]->dtype == ISOBIT_FLOAT16,
                               .window_size = parameters->window_size,
                               .lookahead = parameters->lookahead,
                               .scale = parameters->scale,
                               .softcap = parameters->softcap,
                               .sinks = step->inputs[SINKS] ? step->inputs[SINKS]->data : NULL,
                               .score_stage = (isb_score_stage)parameters->score_stage};
  isb_heads *query = &attention->query, *key = &attention->key, *value = &attention->value;
  ISB_TRY(isb_get_input_heads(step, QUERY, parameters->input_head_count, query));
  isb_select_heads(query, sizeof(float), 0, parameters->head_count);
  ISB_TRY(isb_get_input_heads(step, KEY, parameters->key_head_count, key));
  ISB_TRY(isb_get_input_heads(step, VALUE, parameters->key_head_count, value));
  REQUIRE(step->error, key->head_count > 0 && query->head_count % key->head_count == 0,
          "the number of query heads (%zu) must be a multiple of the number of key heads (%zu)",
          query->head_count, key->head_count);
  REQUIRE(step->error, query->size > 0 && key->size == query->size,
          "the head sizes of `query` (%zu) and `key` (%zu) must be equal and positive", query->size,
          key->size);
  REQUIRE(step->error,
          key->batch_count == query->batch_count && value->batch_count == query->batch_count,
          "the batch sizes of `query` (%zu), `key` (%zu) and `value` (%zu) must be equal",
          query->batch_count, key->batch_count, value->batch_count);
  REQUIRE(step->error, value->head_count == key->head_count && value->length == key->length,
          "`value` has %zu heads of %zu tokens, but `key` has %zu heads of %zu tokens",
          value->head_count, value->length, key->head_count, key->length);
  ISB_TRY(isb_check_element_count(step, SEQLENS_K, query->batch_count));
  ISB_TRY(isb_check_element_count(step, NONPAD_LENGTHS, query->batch_count));
  ISB_TRY(isb_check_element_count(step, SINKS, query->head_count));
  if (attention->scale != attention->scale)
    attention->scale = 1 / __builtin_sqrtf((float)query->size);
  return step->inputs[BIAS] ? get_bias(step, attention) : ISOBIT_OK;
}

static isobit_status read_sequence(const isb_step *step, const isb_attention *attention,
                                   size_t batch, isb_key_sequence *sequence) {
  const isb_value *seqlens_k = step->inputs[SEQLENS_K], *new_keys = step->inputs[NEW_KEYS];
  const size_t index = seqlens_k ? SEQLENS_K : NONPAD_LENGTHS;
  sequence->length = (int64_t)attention->key.length;
  if (step->inputs[index]) {
    const int32_t value = isb_get_operand_int(step->inputs[index], batch);
    const size_t max_length =
        seqlens_k && step->inputs[BIAS] ? attention->bias.size : attention->key.length;
    sequence->length = (int64_t)value + (seqlens_k != NULL);
    if (value < 0 || sequence->length > (int64_t)max_length)
      return isb_fail(step->error, ISOBIT_ERROR_DATA, "%s[%zu] is %d, but must be from 0 to %lld",
                      isb_input_at(step->node, index)->name, batch, (int)value,
                      (long long)max_length - (seqlens_k != NULL));
  }
  const size_t new_count =
      new_keys ? isb_dim_from_end(&new_keys->shape, 2) : attention->query.length;
  sequence->query_offset = seqlens_k ? (int64_t)isb_get_past_length(seqlens_k, batch, new_count)
                                     : sequence->length - (int64_t)new_count;
  return ISOBIT_OK;
}

static size_t get_sequences_size(const isb_attention *attention) {
  return size_round_up(size_mul(attention->query.batch_count, sizeof(isb_key_sequence)),
                       ISB_ALIGNMENT);
}

static isobit_status run_attention(const isb_step *step) {
  isb_attention attention;
  ISB_TRY(describe_inputs(step, &attention));
  attention.output = isb_get_heads(step->outputs[OUTPUT], attention.query.head_count);
  if (step->node->output_count > SCORES) attention.scores = isb_get_heads(step->outputs[SCORES], 0);
  isb_key_sequence *sequences = (void *)step->scratch;
  for (size_t batch = 0; batch < attention.query.batch_count; batch++)
    ISB_TRY(read_sequence(step, &attention, batch, &sequences[batch]));
  attention.sequences = sequences;
  isb_run_attention(step->context, &attention, step->scratch + get_sequences_size(&attention));
  return ISOBIT_OK;
}

static isobit_status shape_attention(isb_step *step) {
  isb_attention attention;
  ISB_TRY(describe_inputs(step, &attention));
  const isb_heads *query = &attention.query;
  isb_shape shape = {4,
                     {query->batch_count, query->head_count, query->length, attention.key.length}};
  if (step->node->output_count > SCORES)
    ISB_TRY(isb_value_set_shape(step->outputs[SCORES], &shape, step->error));
  step->work = (uint64_t)isb_shape_product(&shape, 0, 3) * attention.key.length *
               (query->size + attention.value.size);
  shape.dims[3] = attention.value.size;
  if (step->inputs[QUERY]->shape.rank == 3) {
    shape = (isb_shape){
        3, {query->batch_count, query->length, size_mul(query->head_count, attention.value.size)}};
  }
  isb_step_claim_scratch(step, get_sequences_size(&attention));
  isb_step_claim_scratch(step, isb_get_attention_scratch_size(step->context, &attention));
  return isb_step_set_shape(step, &shape);
}

const isb_operator isb_op_attention = {
    .inputs = ISB_INPUTS({"query", .types = ISB_FLOATS}, {"key", .types = ISB_ANY_FLOAT},
                         {"value", .types = ISB_ANY_FLOAT}, {"bias", .is_optional = true},
                         {"seqlens_k", ISB_INDICES, .is_optional = true},
                         {"nonpad_kv_seqlen", ISB_INDICES, .is_optional = true},
                         {"new_keys", ISB_FLOATS, ISB_SHAPE_ONLY, true},
                         {"head_sink", .is_optional = true}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(attention_parameters, input_head_count, 0),
                                 ISB_PARAMETER(attention_parameters, head_count, 0),
                                 ISB_PARAMETER(attention_parameters, key_head_count, 0),
                                 ISB_PARAMETER(attention_parameters, window_size, -1),
                                 ISB_PARAMETER(attention_parameters, lookahead, -1),
                                 ISB_PARAMETER(attention_parameters, scale, __builtin_nanf("")),
                                 ISB_PARAMETER(attention_parameters, softcap, 0),
                                 ISB_PARAMETER(attention_parameters, allows_short_bias, 0),
                                 ISB_PARAMETER(attention_parameters, score_stage, 0)),
    .outputs = ISB_SOME_OUTPUTS,
    .shape = shape_attention,
    .run = run_attention,
};
