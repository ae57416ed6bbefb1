// BLOCK_DEQUANTIZE, and BLOCK_GATHER, which dequantizes only the slices that its indices select.
#include "core/operators/blockwise/packing.h"
#include "core/operators/nn/packing.h"
#include "core/operators/shape/gather.h"

static void dequantize_range(const isb_step *step, size_t worker, size_t begin, size_t end) {
  (void)worker;
  const isb_block_data data = isb_get_block_data(step);
  isb_dequantize_blocks(step->state, &data, begin, end - begin,
                        (float *)step->outputs[0]->data + begin);
}

static isobit_status shape_dequantize(isb_step *step) {
  isb_block_layout *layout = isb_step_state(step, sizeof *layout);
  REQUIRE_MEMORY(step->error, layout);
  ISB_TRY(isb_get_step_block_layout(step, layout));
  step->task = dequantize_range;
  step->items = isb_shape_count(&layout->shape);
  step->grain = ISB_ELEMENT_GRAIN;
  return isb_step_set_shape(step, &layout->shape);
}

const isb_operator isb_op_block_dequantize = {
    .inputs = ISB_INPUTS(ISB_BLOCK_INPUTS),
    .parameters = isb_block_parameter_list,
    .output_types = ISB_FLOATS,
    .shape = shape_dequantize,
};

typedef struct gather_state {
  isb_block_layout layout;
  size_t axis;
} gather_state;

// A table that a matmul has packed, as with a tied embedding, is read from there and not kept.
static isobit_status prepare_gather(isb_loader *loader, isb_node *node) {
  if (!isb_has_constant_blocks(loader, node)) return ISOBIT_OK;
  isb_block_layout layout;
  ISB_TRY(isb_get_node_block_layout(node, &layout, loader->error));
  node->prepared = isb_find_block_packing(node, &layout, false);
  if (node->prepared)
    node->consumed = 1U << BLOCK_VALUES | 1U << BLOCK_SCALES | 1U << BLOCK_ZERO_POINTS;
  return ISOBIT_OK;
}

static isobit_status shape_gather(isb_step *step) {
  gather_state *state = isb_step_state(step, sizeof *state);
  REQUIRE_MEMORY(step->error, state);
  ISB_TRY(isb_get_step_block_layout(step, &state->layout));
  const isb_shape *table = &state->layout.shape;
  ISB_TRY(isb_resolve_axis(((const isb_block_parameters *)step->parameters)->gather_axis,
                           table->rank, &state->axis, step->error));
  const isb_shape shape =
      isb_shape_splice(table, state->axis, state->axis + 1, &step->inputs[BLOCK_OPERAND]->shape);
  return isb_step_set_shape(step, &shape);
}

static isobit_status run_gather(const isb_step *step) {
  const gather_state *state = step->state;
  const isb_block_packing *packing = step->prepared;
  const isb_value *indices = step->inputs[BLOCK_OPERAND];
  const isb_block_data data = isb_get_block_data(step);
  const isb_shape *table = &state->layout.shape;
  const size_t outer_count = isb_shape_product(table, 0, state->axis),
               length = table->dims[state->axis],
               slice_length = isb_shape_product(table, state->axis + 1, table->rank);
  float *to = step->outputs[0]->data;
  for (size_t outer = 0; outer < outer_count; outer++) {
    for (size_t i = 0, index; i < indices->count; i++, to += slice_length) {
      ISB_TRY(isb_resolve_index(isb_load_integer(indices->data, indices->dtype, i), state->axis,
                                length, true, &index, step->error));
      const size_t first = (outer * length + index) * slice_length;
      if (packing) {
        isb_read_packed_table(&(isb_packed_table){&packing->weights, !packing->is_row_major, NULL},
                              first, slice_length, to);
      } else {
        isb_dequantize_blocks(&state->layout, &data, first, slice_length, to);
      }
    }
  }
  return ISOBIT_OK;
}

const isb_operator isb_op_block_gather = {
    .inputs = ISB_INPUTS(ISB_BLOCK_INPUTS, {"indices", .types = ISB_INDICES}),
    .parameters = isb_block_parameter_list,
    .output_types = ISB_FLOATS,
    .prepare = prepare_gather,
    .prepares_last = true,
    .shape = shape_gather,
    .run = run_gather,
};
