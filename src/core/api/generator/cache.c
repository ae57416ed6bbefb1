// The KV cache. The first step has empty pasts, and its presents give the cache its shapes.
//
// After that, attention appends to a cache in place: its past and its present are views of one
// buffer with a capacity. Any other cache is passed to the run densely, and copied back afterwards.
#include <string.h>

#include "core/api/generator/decoder.h"
#include "core/session/memory.h"

enum { CAPACITY_GRANULARITY = 64 };

static size_t get_block_count(const isb_decoder_input *cache) {
  return isb_shape_product(&cache->shape, 0, cache->sequence_axis);
}

static size_t get_row_size(const isb_decoder *decoder, size_t index) {
  const isb_decoder_input *cache = &decoder->inputs[index];
  return size_mul(isb_shape_product(&cache->shape, cache->sequence_axis + 1, cache->shape.rank),
                  isobit_dtype_size(decoder->session->model->inputs[index].dtype));
}

// The capacity grows by a quarter, one buffer at a time, so that the peak stays near the final
// size.
static isobit_status reserve_capacity(isb_decoder *decoder, size_t length) {
  if (length <= decoder->capacity) return ISOBIT_OK;
  const size_t capacity =
      size_min(size_round_up(size_max(length, decoder->capacity + decoder->capacity / 4),
                             CAPACITY_GRANULARITY),
               decoder->max_length);
  for (size_t i = 0; i < decoder->session->model->info.input_count; i++) {
    isb_decoder_input *cache = &decoder->inputs[i];
    if (cache->role != ISB_ROLE_PAST) continue;
    const size_t size =
        size_mul(size_mul(get_block_count(cache), capacity), get_row_size(decoder, i));
    ISB_TRY(isb_buffer_grow(&decoder->session->core.budget, &cache->buffer,
                            size_add(size, ISB_OVERREAD_BYTES), true));
  }
  decoder->capacity = capacity;
  return ISOBIT_OK;
}

// Moves the valid rows within the buffer, in an order that overwrites none before it has moved.
static void set_stride(isb_decoder *decoder, size_t index, size_t stride) {
  isb_decoder_input *cache = &decoder->inputs[index];
  const size_t block_count = get_block_count(cache), row_size = get_row_size(decoder, index);
  for (size_t i = 1; stride != cache->stride && i < block_count; i++) {
    const size_t block = stride < cache->stride ? i : block_count - i;
    memmove(cache->buffer.data + block * stride * row_size,
            cache->buffer.data + block * cache->stride * row_size, decoder->length * row_size);
  }
  cache->stride = stride;
}

// The batch has one row. Any other dynamic dimension is 0, as its size is unknown.
static isb_shape get_empty_shape(const isobit_tensor_info *info, size_t sequence_axis) {
  isb_shape shape = {0};
  for (size_t axis = 0; axis < info->rank; axis++) {
    const char *name = info->open_names[axis];
    const bool is_batch = name && axis != sequence_axis && (axis == 0 || strstr(name, "batch"));
    isb_shape_append(&shape, name ? is_batch : info->shape[axis]);
  }
  return shape;
}

static isobit_status bind_past(isb_decoder *decoder, isb_plan *plan, size_t index) {
  const isobit_tensor_info *info = &decoder->session->model->inputs[index];
  const isb_decoder_input *past = &decoder->inputs[index];
  const bool is_in_place = past->is_in_place && decoder->length > 0;
  isb_shape shape = past->shape;
  if (decoder->length == 0) {
    shape = get_empty_shape(info, past->sequence_axis);
  } else if (past->role == ISB_ROLE_PAST) {
    set_stride(decoder, index, is_in_place ? decoder->capacity : decoder->length);
    shape.dims[past->sequence_axis] = decoder->allows_padding ? decoder->capacity : decoder->length;
  }
  isb_plan_set_capacity(plan, index, is_in_place ? decoder->capacity : 0);
  const isobit_value value = {info->dtype, past->buffer.data, shape.rank, shape.dims};
  return isb_set_input(decoder->session, index, &value, get_decoder_error(decoder));
}

isobit_status isb_bind_pasts(isb_decoder *decoder, size_t length) {
  isb_plan *plan = isb_session_get_plan(&decoder->session->core, ISB_FUSED);
  REQUIRE_MEMORY(get_decoder_error(decoder), plan);
  if (decoder->length > 0) ISB_TRY(reserve_capacity(decoder, length));
  for (size_t i = 0; i < plan->graph->input_count; i++) {
    if (decoder->inputs[i].role >= ISB_ROLE_PAST) ISB_TRY(bind_past(decoder, plan, i));
  }
  return ISOBIT_OK;
}

static const isb_value *get_present(const isb_plan *plan, const isb_decoder_input *past) {
  return plan_value(plan, plan->graph->outputs[past->present_index].tensor);
}

static bool needs_copy(const isb_decoder *decoder, const isb_decoder_input *input) {
  return decoder->length == 0 ? input->role >= ISB_ROLE_PAST
                              : input->role == ISB_ROLE_PAST && !input->is_in_place;
}

static isobit_status prepare_copy(isb_decoder *decoder, const isb_plan *plan,
                                  isb_decoder_input *past, size_t length) {
  const isb_value *present = get_present(plan, past);
  if (decoder->length == 0) past->shape = present->shape;
  if (past->role == ISB_ROLE_ENCODER_PAST)
    return isb_buffer_grow(&decoder->session->core.budget, &past->buffer, present->size, false);
  isb_shape expected = past->shape;
  expected.dims[past->sequence_axis] = length;
  REQUIRE(get_decoder_error(decoder),
          past->sequence_axis < expected.rank && isb_shape_equal(&present->shape, &expected),
          "output %zu (%s) has shape %s, but axis %zu must have all %zu tokens of the context",
          past->present_index, present->tensor->name, isb_format_shape(&present->shape).text,
          past->sequence_axis, length);
  return ISOBIT_OK;
}

isobit_status isb_store_presents(isb_decoder *decoder, const isb_plan *plan, size_t length) {
  const size_t input_count = plan->graph->input_count;
  if (decoder->length == 0) decoder->capacity = 0;
  for (size_t i = 0; i < input_count; i++) {
    if (needs_copy(decoder, &decoder->inputs[i]))
      ISB_TRY(prepare_copy(decoder, plan, &decoder->inputs[i], length));
  }
  ISB_TRY(reserve_capacity(decoder, length));
  for (size_t i = 0; i < input_count; i++) {
    isb_decoder_input *past = &decoder->inputs[i];
    if (!needs_copy(decoder, past)) continue;
    const isb_value *present = get_present(plan, past);
    if (present->size > 0) memcpy(past->buffer.data, present->data, present->size);
    past->stride = length;
  }
  return ISOBIT_OK;
}
