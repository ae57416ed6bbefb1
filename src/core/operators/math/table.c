#include "core/operators/math/table.h"

#include <string.h>

#include "core/base/fixed_point.h"
#include "core/kernels/convert/kernels.h"

typedef struct byte_map {
  enum { LOOKUP, XOR, CLAMP, IDENTITY } form;
  isb_quantized_range range;
  uint8_t table[256];
} byte_map;

static void map_bytes(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_convert_kernels *kernels = isb_convert_kernels_for(step->context->backend);
  const byte_map *map = step->prepared;
  const uint8_t *x = (const uint8_t *)step->inputs[0]->data + begin;
  uint8_t *y = (uint8_t *)step->outputs[0]->data + begin;
  if (map->form == XOR) {
    kernels->xor_bytes(map->table[0], x, y, end - begin);
  } else if (map->form == CLAMP) {
    kernels->clamp_quantized(&map->range, x, y, end - begin);
  } else {
    kernels->lookup(map->table, x, y, end - begin);
  }
}

isobit_status isb_prepare_table(isb_loader *loader, isb_node *node, const uint8_t table[256]) {
  const isb_quantized_range type_range = get_dtype_range(node->outputs[0]->dtype);
  const int32_t min = (int32_t)isb_load_integer(table, type_range.dtype, (uint8_t)type_range.min);
  const int32_t max = (int32_t)isb_load_integer(table, type_range.dtype, (uint8_t)type_range.max);
  bool is_xor = true, is_clamp = min <= max;
  for (int32_t value = type_range.min; value <= type_range.max; value++) {
    is_xor &= table[(uint8_t)value] == ((uint8_t)value ^ table[0]);
    is_clamp &= table[(uint8_t)value] == (uint8_t)clamp_integer(value, min, max);
  }
  byte_map *map = node->prepared = isb_heap_allocate(loader->heap, 1, sizeof *map);
  REQUIRE_MEMORY(loader->error, map);
  map->form = is_xor && is_clamp ? IDENTITY : is_xor ? XOR : is_clamp ? CLAMP : LOOKUP;
  map->range = (isb_quantized_range){type_range.dtype, min, max};
  memcpy(map->table, table, sizeof map->table);
  return ISOBIT_OK;
}

isobit_status isb_shape_table(isb_step *step) {
  if (((const byte_map *)step->prepared)->form != IDENTITY) return isb_step_map(step, map_bytes);
  isb_step_alias(step);
  return isb_step_set_shape(step, &step->inputs[0]->shape);
}

// The fused nodes' constants have one element, so they can raise the rank but not the element
// count.
static isobit_status shape_fused_table(isb_step *step) {
  ISB_TRY(isb_shape_table(step));
  isb_shape shape = step->inputs[0]->shape;
  for (size_t i = 1; i < step->node->input_count; i++)
    isb_shape_broadcast(&shape, &step->inputs[i]->shape);
  return isb_step_set_shape(step, &shape);
}

const isb_operator isb_op_table = {
    .inputs = ISB_INPUTS({"input", .types = ISB_8BIT},
                         {"like", .types = ISB_ANY_TYPE, .role = ISB_SHAPE_ONLY}),
    .output_types = ISB_8BIT,
    .repeats_last_input = true,
    .shape = shape_fused_table,
};
