// GATHER, GATHER_ND and EMBED, whose indices may arrive as data.
#include "core/operators/shape/gather.h"

#include <string.h>

#include "core/kernels/convert/kernels.h"
#include "core/operators/nn/packing.h"

enum { INPUT, INDICES };

typedef struct gather_parameters {
  int32_t axis, batch_dims;
  int32_t counts_from_end;  // Otherwise a negative index is out of range.
} gather_parameters;

static const isb_parameter parameter_list[] = {ISB_PARAMETER(gather_parameters, axis, 0),
                                               ISB_PARAMETER(gather_parameters, batch_dims, 0),
                                               ISB_PARAMETER(gather_parameters, counts_from_end, 0),
                                               {0}};

// The input is [batch][outer][indexed axes][slice], and the indices are
// [batch][lookup][index_depth].
typedef struct gather_plan {
  size_t batches, outer, lookups;
  size_t axis, index_depth;
  size_t slice_size;  // In bytes.
} gather_plan;

isobit_status isb_resolve_index(int64_t index, size_t axis, size_t size, bool counts_from_end,
                                size_t *result, isobit_error *error) {
  const int64_t dim = (int64_t)size;
  *result = (size_t)(index < 0 ? index + dim : index);
  if (index >= (counts_from_end ? -dim : 0) && index < dim) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_DATA, "index %lld is out of range for axis %zu, of size %zu",
                  (long long)index, axis, size);
}

isobit_status isb_read_index(const isb_step *step, size_t element, size_t axis,
                             bool counts_from_end, size_t *result) {
  const isb_value *indices = step->inputs[INDICES];
  return isb_resolve_index(isb_load_integer(indices->data, indices->dtype, element), axis,
                           step->inputs[INPUT]->shape.dims[axis], counts_from_end, result,
                           step->error);
}

static isobit_status locate_slice(const isb_step *step, size_t block, size_t lookup,
                                  size_t *slice) {
  const gather_plan *plan = step->state;
  const gather_parameters *parameters = step->parameters;
  *slice = block;
  for (size_t i = 0, index; i < plan->index_depth; i++) {
    ISB_TRY(isb_read_index(step, lookup * plan->index_depth + i, plan->axis + i,
                           parameters->counts_from_end, &index));
    *slice = *slice * step->inputs[INPUT]->shape.dims[plan->axis + i] + index;
  }
  return ISOBIT_OK;
}

// A table that a GEMM has packed, as with a tied embedding, is read from there and not kept.
static isobit_status prepare(isb_loader *loader, isb_node *node) {
  const isb_tensor *input = node->inputs[INPUT];
  isb_packed_table table;
  if (loader->is_load_time_evaluation || !isb_find_packed_table(input, &table) ||
      input->constant->size <= ISB_SMALL_CONSTANT)
    return ISOBIT_OK;
  node->prepared = isb_heap_allocate(loader->heap, 1, sizeof table);
  REQUIRE_MEMORY(loader->error, node->prepared);
  *(isb_packed_table *)node->prepared = table;
  node->consumed = 1U << INPUT;
  return ISOBIT_OK;
}

static void read_slice(const isb_step *step, size_t slice, void *to) {
  const gather_plan *plan = step->state;
  if (step->prepared) {
    const size_t count = plan->slice_size / isobit_dtype_size(step->inputs[INPUT]->dtype);
    isb_read_packed_table(step->prepared, slice * count, count, to);
  } else {
    memcpy(to, (const char *)step->inputs[INPUT]->data + slice * plan->slice_size,
           plan->slice_size);
  }
}

static isobit_status run(const isb_step *step) {
  const gather_plan *plan = step->state;
  char *to = step->outputs[0]->data;
  for (size_t block = 0; block < plan->batches * plan->outer; block++) {
    const size_t first = block / plan->outer * plan->lookups;
    for (size_t lookup = first; lookup < first + plan->lookups; lookup++, to += plan->slice_size) {
      size_t slice;
      ISB_TRY(locate_slice(step, block, lookup, &slice));
      read_slice(step, slice, to);
    }
  }
  return ISOBIT_OK;
}

// `lookups` is the shape that replaces the `index_depth` indexed axes.
static isobit_status plan_gather(isb_step *step, size_t batch_dims, size_t axis, size_t index_depth,
                                 const isb_shape *lookups) {
  const isb_shape *input = &step->inputs[INPUT]->shape;
  gather_plan *plan = isb_step_state(step, sizeof *plan);
  REQUIRE_MEMORY(step->error, plan);
  *plan = (gather_plan){.batches = isb_shape_product(input, 0, batch_dims),
                        .outer = isb_shape_product(input, batch_dims, axis),
                        .lookups = isb_shape_product(lookups, 0, lookups->rank),
                        .axis = axis,
                        .index_depth = index_depth,
                        .slice_size = isb_shape_product(input, axis + index_depth, input->rank) *
                                      isobit_dtype_size(step->inputs[INPUT]->dtype)};

  const isb_shape shape = isb_shape_splice(input, axis, axis + index_depth, lookups);
  return isb_step_set_shape(step, &shape);
}

static isobit_status shape_gather(isb_step *step) {
  const isb_shape *input = &step->inputs[INPUT]->shape, *indices = &step->inputs[INDICES]->shape;
  const gather_parameters *parameters = step->parameters;
  size_t axis;
  ISB_TRY(isb_resolve_axis(parameters->axis, input->rank, &axis, step->error));
  const int32_t requested = parameters->batch_dims;
  const size_t batch_dims = (size_t)requested + (requested < 0 ? indices->rank : 0);
  REQUIRE(step->error,
          batch_dims <= size_min(axis, indices->rank) &&
              memcmp(input->dims, indices->dims, batch_dims * sizeof(size_t)) == 0,
          "batch_dims (%d) must be at most axis (%zu), and input %s and indices %s must match in "
          "that many dimensions",
          (int)requested, axis, isb_format_shape(input).text, isb_format_shape(indices).text);
  const isb_shape lookups = isb_shape_splice(indices, 0, batch_dims, NULL);
  return plan_gather(step, batch_dims, axis, 1, &lookups);
}

static isobit_status shape_gather_nd(isb_step *step) {
  const isb_shape *input = &step->inputs[INPUT]->shape, *indices = &step->inputs[INDICES]->shape;
  const size_t batch_dims = (size_t)((const gather_parameters *)step->parameters)->batch_dims,
               index_depth = isb_dim_from_end(indices, 1);
  REQUIRE(step->error,
          batch_dims < indices->rank && size_add(batch_dims, index_depth) <= input->rank &&
              memcmp(input->dims, indices->dims, batch_dims * sizeof(size_t)) == 0,
          "indices %s must match input %s in batch_dims (%d) dimensions, and their last dimension "
          "must not exceed the remaining rank",
          isb_format_shape(indices).text, isb_format_shape(input).text, (int)batch_dims);
  isb_shape lookups = isb_shape_splice(indices, 0, batch_dims, NULL);
  lookups.rank--;
  return plan_gather(step, batch_dims, batch_dims, index_depth, &lookups);
}

// Gathers 8-bit rows, and dequantizes them.
static isobit_status run_dequantizing(const isb_step *step) {
  const gather_plan *plan = step->state;
  const isb_value *table = step->inputs[INPUT];
  float *to = step->outputs[0]->data;
  for (size_t lookup = 0; lookup < plan->lookups; lookup++, to += plan->slice_size) {
    size_t row;
    ISB_TRY(locate_slice(step, 0, lookup, &row));
    read_slice(step, row, step->scratch);
    const isobit_quantization scaling = isb_channel_quantization(table->tensor, row);
    isb_convert_kernels_for(step->context->backend)
        ->dequantize(&(isb_quantization_span){&scaling.scale, &scaling.zero_point, 0}, ISOBIT_INT8,
                     step->scratch, to, plan->slice_size);
  }
  return ISOBIT_OK;
}

// Old converters marked a table as uint8 although it holds int8, and the reference reads it so.
static isobit_status check_embed(isb_node *node, isobit_error *error) {
  const isb_tensor *table = node->inputs[INPUT], *output = node->outputs[0];
  if (table->dtype == output->dtype && table->scale_count <= 1) return ISOBIT_OK;
  if (!isb_is_type(table->dtype, ISB_8BIT) || output->dtype != ISOBIT_FLOAT32 ||
      table->scale_count == 0 || table->quantization.zero_point != 0 || table->zero_points)
    REFUSE(error,
           "the output is %s and the table %s with zero point %d, but the output must be like its "
           "table, or float32 from an 8-bit table with scales and zero point 0",
           output->type_name, table->type_name, (int)table->quantization.zero_point);
  return isb_check_scales(table, error);
}

static isobit_status shape_embed(isb_step *step) {
  const isb_value *table = step->inputs[INPUT];
  REQUIRE(step->error, table->shape.rank > 0, "the table has rank 0, but needs at least 1 axis");
  const size_t scales = table->tensor->scale_count;
  REQUIRE(step->error,
          scales <= 1 || (table->tensor->scale_axis == 0 && scales == table->shape.dims[0]),
          "the table has %zu scales on axis %zu, but needs 1, or one for each row (%zu on axis 0)",
          scales, table->tensor->scale_axis, table->shape.dims[0]);
  step->run = table->dtype == step->outputs[0]->dtype ? run : run_dequantizing;
  isb_step_claim_scratch(step,
                         isb_shape_product(&table->shape, 1, table->shape.rank));  // One 8-bit row.
  return plan_gather(step, 0, 0, 1, &step->inputs[INDICES]->shape);
}

const isb_operator isb_op_embed = {
    .inputs = ISB_INPUTS({"table", .types = ISB_ANY_TYPE}, {"indices", .types = ISB_INDICES}),
    .output_types = ISB_ANY_TYPE,
    .parameters = parameter_list,
    .check = check_embed,
    .prepare = prepare,
    .prepares_last = true,
    .shape = shape_embed,
};

static const isb_input inputs[] = {
    {"input", .types = ISB_ANY_TYPE}, {"indices", .types = ISB_INDICES}, {0}};

const isb_operator isb_op_gather = {
    .inputs = inputs,
    .parameters = parameter_list,
    .prepare = prepare,
    .prepares_last = true,
    .shape = shape_gather,
    .run = run,
};

const isb_operator isb_op_gather_nd = {
    .inputs = inputs,
    .parameters = parameter_list,
    .prepare = prepare,
    .prepares_last = true,
    .shape = shape_gather_nd,
    .run = run,
};
