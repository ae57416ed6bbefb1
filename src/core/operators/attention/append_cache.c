// APPEND_CACHE outputs the `present` of a KV cache, [batch][head][length][size]: the rows of `past`
// followed by the new ones. With `seqlens_k`, each batch entry has its own past length, the output
// is as long as `total_sequence_length` or as `past`, and unused rows are zero.
//
// If `past` has a capacity, the output is a longer view of it, and only the new rows are written.
#include <string.h>

#include "core/operators/attention/heads.h"
#include "core/operators/checks.h"

enum { NEW_ROWS, PAST, SEQLENS_K, TOTAL_LENGTH };

typedef struct append_parameters {
  int32_t input_head_count;
  int32_t first_head, head_count;  // Select the keys or values of a packed QKV tensor.
} append_parameters;

static isobit_status get_new_rows(const isb_step *step, isb_heads *rows) {
  const append_parameters *parameters = step->parameters;
  ISB_TRY(isb_get_input_heads(step, NEW_ROWS, parameters->input_head_count, rows));
  isb_select_heads(rows, isobit_dtype_size(step->inputs[NEW_ROWS]->dtype), parameters->first_head,
                   parameters->head_count);
  return ISOBIT_OK;
}

static size_t get_past_capacity(const isb_step *step) {
  return step->inputs[PAST] ? step->inputs[PAST]->shape.dims[2] : 0;
}

static isobit_status read_past_length(const isb_step *step, size_t batch, size_t new_count,
                                      size_t *past_length) {
  const isb_value *seqlens_k = step->inputs[SEQLENS_K];
  const size_t past_capacity = get_past_capacity(step), capacity = step->outputs[0]->shape.dims[2];
  *past_length = seqlens_k ? isb_get_past_length(seqlens_k, batch, new_count) : past_capacity;
  if (*past_length <= past_capacity && *past_length + new_count <= capacity) return ISOBIT_OK;
  return isb_fail(step->error, ISOBIT_ERROR_DATA,
                  "seqlens_k[%zu] is %d, but must be below %zu, the length of the cache", batch,
                  (int)isb_get_operand_int(seqlens_k, batch),
                  size_min(capacity, past_capacity + new_count));
}

static isobit_status run_append(const isb_step *step) {
  isb_heads rows;
  ISB_TRY(get_new_rows(step, &rows));
  const bool is_in_place = step->outputs[0]->capacity > 0;
  if (is_in_place) step->outputs[0]->data = step->inputs[PAST]->data;
  const isb_heads present = isb_get_heads(step->outputs[0], 0);
  const isb_heads past = step->inputs[PAST] ? isb_get_heads(step->inputs[PAST], 0) : present;
  const size_t element_size = isobit_dtype_size(step->outputs[0]->dtype);
  const size_t row_size = rows.size * element_size;
  for (size_t batch = 0; batch < rows.batch_count; batch++) {
    size_t past_length;
    ISB_TRY(read_past_length(step, batch, rows.length, &past_length));
    for (size_t head = 0; head < rows.head_count; head++) {
      char *to = (char *)present.data + isb_get_row_offset(&present, batch, head, 0) * element_size;
      if (past_length > 0 && !is_in_place) {
        memcpy(to, (char *)past.data + isb_get_row_offset(&past, batch, head, 0) * element_size,
               past_length * row_size);
      }
      to += past_length * row_size;
      for (size_t row = 0; row < rows.length; row++, to += row_size) {
        memcpy(to, (char *)rows.data + isb_get_row_offset(&rows, batch, head, row) * element_size,
               row_size);
      }
      if (!is_in_place) memset(to, 0, (present.length - past_length - rows.length) * row_size);
    }
  }
  return ISOBIT_OK;
}

static isobit_status shape_append(isb_step *step) {
  isb_heads rows;
  ISB_TRY(get_new_rows(step, &rows));
  isb_shape shape = {4, {rows.batch_count, rows.head_count, 0, rows.size}};
  if (step->inputs[PAST]) {
    ISB_TRY(isb_check_input_rank(step, PAST, 4, 4));
    shape.dims[2] = get_past_capacity(step);
    // A caller cannot know a dynamic head size before the first run, so it may be 0 in an empty
    // past.
    isb_shape past_shape = shape;
    if (shape.dims[2] == 0 && step->inputs[PAST]->shape.dims[3] == 0) past_shape.dims[3] = 0;
    ISB_TRY(isb_check_input_shape(step, PAST, &past_shape));
    step->outputs[0]->capacity = step->inputs[PAST]->capacity;
  }
  ISB_TRY(isb_check_element_count(step, SEQLENS_K, rows.batch_count));
  ISB_TRY(isb_check_element_count(step, TOTAL_LENGTH, 1));
  if (step->inputs[TOTAL_LENGTH]) {
    const int32_t total_length = isb_get_operand_int(step->inputs[TOTAL_LENGTH], 0);
    REQUIRE(step->error, total_length >= 0 && (size_t)total_length >= rows.length,
            "total_sequence_length is %d, but must be at least the %zu new tokens",
            (int)total_length, rows.length);
    shape.dims[2] = size_max(shape.dims[2], (size_t)total_length);
  } else {
    shape.dims[2] += rows.length;
  }
  const size_t capacity = step->outputs[0]->capacity;
  REQUIRE(step->error, capacity == 0 || shape.dims[2] <= capacity,
          "the cache needs %zu rows, but its capacity is %zu", shape.dims[2], capacity);
  return isb_step_set_shape(step, &shape);
}

const isb_operator isb_op_append_cache = {
    .inputs = ISB_INPUTS({"key or value", .types = ISB_ANY_FLOAT}, {"past", .is_optional = true},
                         {"seqlens_k", ISB_INDICES, .is_optional = true},
                         {"total_sequence_length", ISB_INDICES, ISB_SHAPE_OPERAND, true}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(append_parameters, input_head_count, 0),
                                 ISB_PARAMETER(append_parameters, first_head, 0),
                                 ISB_PARAMETER(append_parameters, head_count, 0)),
    .shape = shape_append,
    .run = run_append,
};
