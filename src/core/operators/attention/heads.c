#include "core/operators/attention/heads.h"

#include "core/operators/checks.h"

isb_heads isb_get_heads(const isb_value *value, size_t head_count) {
  const size_t *dims = value->shape.dims;
  if (value->shape.rank == 3) {
    const size_t size = dims[2] / head_count;
    return (isb_heads){value->data, dims[0],           head_count, dims[1],
                       size,        dims[1] * dims[2], size,       dims[2]};
  }
  const size_t head_stride = (value->capacity > 0 ? value->capacity : dims[2]) * dims[3];
  return (isb_heads){value->data,           dims[0],     dims[1], dims[2], dims[3],
                     dims[1] * head_stride, head_stride, dims[3]};
}

isobit_status isb_get_input_heads(const isb_step *step, size_t index, int32_t head_count,
                                  isb_heads *heads) {
  ISB_TRY(isb_check_input_rank(step, index, 3, 4));
  const isb_shape *shape = &step->inputs[index]->shape;
  const char *name = isb_input_at(step->node, index)->name;
  if (shape->rank == 3) {
    REQUIRE(step->error, head_count > 0 && shape->dims[2] % (size_t)head_count == 0,
            "the number of heads (%d) must be positive and divide the hidden size of `%s` (%zu)",
            (int)head_count, name, shape->dims[2]);
  } else {
    REQUIRE(step->error, head_count == 0 || shape->dims[1] == (size_t)head_count,
            "`%s` has %zu heads, but the node specifies %d", name, shape->dims[1], (int)head_count);
  }
  *heads = isb_get_heads(step->inputs[index], (size_t)head_count);
  return ISOBIT_OK;
}

void isb_select_heads(isb_heads *heads, size_t element_size, int32_t first, int32_t count) {
  if (count == 0) return;
  heads->head_count = (size_t)count;
  if (heads->data)
    heads->data = (char *)heads->data + (size_t)first * heads->head_stride * element_size;
}

size_t isb_get_past_length(const isb_value *seqlens_k, size_t batch, size_t new_count) {
  const int64_t length = (int64_t)isb_get_operand_int(seqlens_k, batch) + 1 - (int64_t)new_count;
  return length > 0 ? (size_t)length : 0;
}
