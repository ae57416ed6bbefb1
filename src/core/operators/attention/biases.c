// Operators that turn MultiHeadAttention's optional inputs into addends. Each depends on a rank
// that is not known at import.
#include <string.h>

#include "core/graph/operator.h"
#include "core/operators/checks.h"

// PADDING_BIAS converts a `key_padding_mask` to [batch][1][1 or query][key] floats: 0 for a key,
// and `filter_value` for padding. A mask of rank 1 starts with each batch entry's number of keys.

enum { MASK, KEY };

typedef struct padding_parameters {
  float filter_value;
} padding_parameters;

static isobit_status run_padding_bias(const isb_step *step) {
  const isb_value *mask = step->inputs[MASK], *output = step->outputs[0];
  const float filter_value = ((const padding_parameters *)step->parameters)->filter_value;
  const size_t key_count = output->shape.dims[3];
  const int32_t *values = mask->data;
  float *y = output->data;
  for (size_t i = 0; i < output->count; i++) {
    const bool is_key =
        mask->shape.rank == 1 ? (int32_t)(i % key_count) < values[i / key_count] : values[i] > 0;
    y[i] = is_key ? 0 : filter_value;
  }
  return ISOBIT_OK;
}

static isobit_status shape_padding_bias(isb_step *step) {
  ISB_TRY(isb_check_input_rank(step, MASK, 1, 3));
  ISB_TRY(isb_check_input_rank(step, KEY, 3, 4));
  const isb_shape *mask = &step->inputs[MASK]->shape, *key = &step->inputs[KEY]->shape;
  const size_t batch_count = key->dims[0], key_count = isb_dim_from_end(key, 2);
  const size_t query_count = mask->rank == 3 ? mask->dims[1] : 1;
  const bool fits = mask->rank == 1
                        ? mask->dims[0] == batch_count || mask->dims[0] == 3 * batch_count + 2
                        : mask->dims[0] == batch_count && isb_dim_from_end(mask, 1) == key_count;
  REQUIRE(step->error, fits,
          "`key_padding_mask` has shape %s, which does not match batch size %zu and %zu keys",
          isb_format_shape(mask).text, batch_count, key_count);
  return isb_step_set_shape(step, &(isb_shape){4, {batch_count, 1, query_count, key_count}});
}

const isb_operator isb_op_padding_bias = {
    .inputs = ISB_INPUTS({"key_padding_mask", .types = ISB_INT32S},
                         {"key", ISB_ANY_FLOAT, .role = ISB_SHAPE_ONLY}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(padding_parameters, filter_value, 0)),
    .output_types = 1 << ISOBIT_FLOAT32,
    .shape = shape_padding_bias,
    .run = run_padding_bias,
};

// PROJECTION_BIAS selects the part of a QKV bias that belongs to the query (0), the key (1) or the
// value (2). A projection of rank 4 is a cache that includes its bias, so it gets -0.

enum { QKV_BIAS, PROJECTION, QUERY };

typedef struct projection_parameters {
  int32_t part;
} projection_parameters;

static size_t get_part_offset(const isb_step *step) {
  return (size_t)((const projection_parameters *)step->parameters)->part *
         isb_dim_from_end(&step->inputs[QUERY]->shape, 1);
}

static isobit_status run_projection_bias(const isb_step *step) {
  const isb_value *output = step->outputs[0];
  const float negative_zero = -0.0F, *bias = step->inputs[QKV_BIAS]->data;
  memcpy(output->data, output->shape.rank == 0 ? &negative_zero : bias + get_part_offset(step),
         output->size);
  return ISOBIT_OK;
}

static isobit_status shape_projection_bias(isb_step *step) {
  const isb_shape *projection = &step->inputs[PROJECTION]->shape;
  if (projection->rank == 4) return isb_step_set_shape(step, &(isb_shape){0});
  const size_t count = isb_dim_from_end(projection, 1),
               end = size_add(get_part_offset(step), count);
  REQUIRE(step->error, end <= step->inputs[QKV_BIAS]->count,
          "`bias` has %zu elements, but needs at least %zu", step->inputs[QKV_BIAS]->count, end);
  return isb_step_set_shape(step, &(isb_shape){1, {count}});
}

const isb_operator isb_op_projection_bias = {
    .inputs = ISB_INPUTS({"bias", .types = ISB_FLOATS}, {"projection", .role = ISB_SHAPE_ONLY},
                         {"query", .role = ISB_SHAPE_ONLY}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(projection_parameters, part, 0)),
    .shape = shape_projection_bias,
    .run = run_projection_bias,
};
