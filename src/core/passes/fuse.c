// Fusions into lookup tables and of padding. Like all fusions, each is valid for any shapes and
// gives the same bits as the nodes that it replaces.
//
// A fused node replaces the last of those nodes. Dead-code elimination removes the others, unless
// they have other consumers.
#include <string.h>

#include "core/operators/math/table.h"
#include "core/operators/nn/conv.h"
#include "core/operators/shape/pad.h"
#include "core/passes/rewrite.h"

enum { TABLE_LENGTH = 256 };

// Fusions read scalars and PAD's amounts, which are at most this large.
enum { MAX_OPERAND_SIZE = 64 };

isobit_status isb_load_small_operands(isb_loader *loader) {
  for (const isb_node *node = loader->first_node; node; node = node->next) {
    for (size_t i = 0; i < node->input_count; i++) {
      isb_constant *constant = node->inputs[i] ? node->inputs[i]->constant : NULL;
      if (constant && constant->size <= MAX_OPERAND_SIZE)
        ISB_TRY(isb_constant_load(loader, constant));
    }
  }
  return ISOBIT_OK;
}

// A tensor as an element-wise function of an 8-bit tensor.
typedef struct lookup_table {
  isb_tensor *source;
  void *values;  // Indexed by the source's byte.
} lookup_table;

typedef struct table_builder {
  isb_loader *loader;
  lookup_table *tables;  // By tensor index.
  uint8_t all_bytes[TABLE_LENGTH + ISB_OVERREAD_BYTES];
} table_builder;

// The one 8-bit tensor that the node's output is an element-wise function of, or NULL.
static isb_tensor *find_source(const table_builder *self, const isb_node *node) {
  isb_tensor *source = NULL;
  for (size_t i = 0; i < node->input_count; i++) {
    isb_tensor *input = node->inputs[i];
    if (!input || input->scale_count > 1) return NULL;
    if (is_constant(input)) {
      if (isb_shape_count(&input->shape) != 1) return NULL;
      continue;
    }
    isb_tensor *origin = self->tables[input->index].source;
    if (!origin) origin = input;
    if (!isb_is_type(origin->dtype, ISB_8BIT) || (source && source != origin)) return NULL;
    source = origin;
  }
  return source;
}

// Evaluates the node itself on all 256 source bytes, so that a table has no arithmetic of its own.
static isobit_status compute_table(table_builder *self, const isb_node *node, void *values) {
  isb_loader *loader = self->loader;
  isb_node copy = *node;
  isb_step step;
  ISB_TRY(isb_init_load_time_step(loader, &copy, &step));
  for (size_t i = 0; i < node->input_count; i++) {
    isb_value *input = step.inputs[i];
    const lookup_table *table = &self->tables[input->tensor->index];
    const bool varies = !is_constant(input->tensor);
    ISB_TRY(
        isb_value_set_shape(input, &(isb_shape){1, {varies ? TABLE_LENGTH : 1}}, loader->error));
    if (varies) input->data = table->source ? table->values : self->all_bytes;
  }
  ISB_TRY(isb_step_shape(&step, &loader->temporary));
  step.outputs[0]->data = values;
  return isb_step_evaluate(&step, &loader->temporary);
}

static isobit_status fuse_into_table(table_builder *self, isb_node *node) {
  isb_loader *loader = self->loader;
  isb_tensor *source = node->op->is_elementwise ? find_source(self, node) : NULL;
  if (!source) return ISOBIT_OK;
  const isb_tensor *output = node->outputs[0];
  void *values = isb_heap_allocate(
      &loader->temporary, 1, TABLE_LENGTH * isobit_dtype_size(output->dtype) + ISB_OVERREAD_BYTES);
  REQUIRE_MEMORY(loader->error, values);
  const isb_heap mark = loader->temporary;
  const isobit_status status = compute_table(self, node, values);
  isb_heap_rewind(&loader->temporary, &mark);
  // A node that fails for some bytes, or for these shapes, must run on the actual input.
  if (status != ISOBIT_OK)
    return status == ISOBIT_ERROR_MEMORY || status == ISOBIT_ERROR_LIMIT ? status : ISOBIT_OK;
  self->tables[output->index] = (lookup_table){source, values};
  if (!isb_is_type(output->dtype, ISB_8BIT)) return ISOBIT_OK;

  isb_node *fused = isb_graph_copy_node(loader->graph, node);
  REQUIRE_MEMORY(loader->error, fused);
  ISB_TRY(isb_node_start(loader->graph, fused, &isb_op_table, 1 + node->input_count));
  fused->inputs[0] = source;
  memcpy(fused->inputs + 1, node->inputs, node->input_count * sizeof(isb_tensor *));
  ISB_TRY(isb_replace_node(loader, node, fused));
  return isb_prepare_table(loader, fused, values);
}

// A chain of element-wise nodes from 8 bits to 8 bits becomes one lookup table.
isobit_status isb_fuse_tables(isb_loader *loader) {
  table_builder self = {.loader = loader,
                        .tables = isb_heap_allocate(&loader->temporary, loader->graph->tensor_count,
                                                    sizeof(lookup_table))};
  REQUIRE_MEMORY(loader->error, self.tables);
  for (size_t i = 0; i < TABLE_LENGTH; i++) self.all_bytes[i] = (uint8_t)i;
  for (isb_node *node = loader->first_node; node; node = node->next)
    ISB_TRY(fuse_into_table(&self, node));
  return ISOBIT_OK;
}

static isobit_status fuse_padding(isb_loader *loader, isb_node *conv) {
  isb_node *pad = conv->inputs[0]->producer;
  isb_border border;
  // A hybrid convolution rounds its last few inputs differently, and padding changes which they
  // are.
  const bool is_hybrid =
      conv->inputs[0]->dtype == ISOBIT_FLOAT32 && conv->inputs[1]->dtype != ISOBIT_FLOAT32;
  if (is_hybrid || !pad || !is_pending(pad) || !isb_pad_is_border(pad, &border)) return ISOBIT_OK;
  isb_node *fused = isb_graph_copy_node(loader->graph, conv);
  REQUIRE_MEMORY(loader->error, fused);
  ISB_TRY(isb_node_copy_parameters(loader->graph, fused));
  isb_conv_add_border(fused, &border);
  fused->inputs[0] = pad->inputs[0];
  pad->validates_shapes = true;
  return isb_replace_node(loader, conv, fused);
}

// A PAD that only adds a spatial border of zeros becomes the padding of the next convolution.
isobit_status isb_fuse_padding(isb_loader *loader) {
  for (isb_node *node = loader->first_node; node; node = node->next) {
    if (node->op == &isb_op_conv || node->op == &isb_op_depthwise_conv)
      ISB_TRY(fuse_padding(loader, node));
  }
  return ISOBIT_OK;
}
