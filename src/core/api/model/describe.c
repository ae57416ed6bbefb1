// A model's descriptions.
#include <string.h>

#include "core/api/model/model.h"
#include "core/base/text.h"

static isobit_status describe_tensor(isb_graph *graph, const isb_value *value,
                                     isobit_tensor_info *info) {
  const isb_tensor *tensor = value->tensor;
  // A tensor that nothing computes has only its declared shape.
  const bool is_stored = !tensor->producer && value->shape.rank == 0 &&
                         isb_check_shape(&tensor->shape, 1, NULL) == ISOBIT_OK;
  const isb_shape *shape = is_stored ? &tensor->shape : &value->shape;
  size_t *dims = isb_heap_allocate(&graph->heap, shape->rank, sizeof *dims);
  REQUIRE_MEMORY(graph->budget.error, dims);
  *info = (isobit_tensor_info){.index = tensor->index,
                               .name = tensor->name,
                               .signature_name = "",
                               .type_name = tensor->type_name,
                               .dtype = tensor->dtype,
                               .rank = shape->rank,
                               .shape = memcpy(dims, shape->dims, shape->rank * sizeof *dims),
                               .count = isb_shape_count(shape),
                               .scale_count = tensor->scale_count,
                               .quantization = tensor->quantization,
                               .constant = is_constant(tensor) || value->is_known,
                               .has_open_rank = tensor->has_dynamic_rank};
  return ISOBIT_OK;
}

// If an output's declared shape is wrong, its declared dynamic dimensions are ignored too.
static const char *const *get_dynamic_dim_names(const isb_value *value, bool is_output,
                                                bool has_dynamic_inputs) {
  static const char *const none[ISB_MAX_RANK], *const all[ISB_MAX_RANK] = {"", "", "", "",
                                                                           "", "", "", ""};
  const isb_tensor *tensor = value->tensor;
  if (!is_output) return tensor->dynamic_dim_names ? tensor->dynamic_dim_names : none;
  if (!has_dynamic_inputs && !value->uses_declared_shape) return none;
  bool matches = tensor->shape.rank == value->shape.rank;
  for (size_t i = 0; matches && i < value->shape.rank; i++) {
    matches = (tensor->dynamic_dim_names && tensor->dynamic_dim_names[i]) ||
              tensor->shape.dims[i] == value->shape.dims[i];
  }
  return !matches ? all : tensor->dynamic_dim_names ? tensor->dynamic_dim_names : none;
}

static void describe_inputs_and_outputs(isobit_model *model, const isb_plan *plan) {
  const isb_graph *graph = &model->graph;
  bool has_dynamic_inputs = false;
  for (size_t i = 0; i < graph->input_count + graph->output_count; i++) {
    const bool is_output = i >= graph->input_count;
    const isb_graph_io *io =
        is_output ? &graph->outputs[i - graph->input_count] : &graph->inputs[i];
    has_dynamic_inputs |= !is_output && has_dynamic_shape(io->tensor);
    isobit_tensor_info *tensor = &model->tensors[io->tensor->index];
    tensor->signature_name = io->name ? io->name : "";
    tensor->open_names =
        get_dynamic_dim_names(plan_value(plan, io->tensor), is_output, has_dynamic_inputs);
    model->inputs[i] = *tensor;
  }
}

static isobit_status allocate_layers(isb_graph *graph, isb_subgraph *subgraph) {
  if (subgraph->layers) return ISOBIT_OK;
  subgraph->layers =
      isb_heap_allocate(&graph->heap, subgraph->layer_count, sizeof *subgraph->layers);
  REQUIRE_MEMORY(graph->budget.error, subgraph->layers);
  return subgraph->parent ? allocate_layers(graph, subgraph->parent) : ISOBIT_OK;
}

static size_t find_main_graph_index(const isb_node *node) {
  size_t index = node->index;
  for (const isb_subgraph *subgraph = node->subgraph; subgraph->parent; subgraph = subgraph->parent)
    index = subgraph->owner_index;
  return index;
}

// A main-graph layer has the reason of the first unsupported node in it, nested nodes included.
static isobit_status describe_unsupported_node(isb_graph *graph, const isb_node *node) {
  enum { MAX_LENGTH = 3 * ISB_MAX_QUOTED_LENGTH };
  isobit_layer_info *layer = &graph->main.layers[find_main_graph_index(node)];
  if (layer->refusal) return ISOBIT_OK;
  layer->refusal = node->unsupported_reason;
  if (!node->subgraph->parent) return ISOBIT_OK;
  char *message = isb_heap_allocate(&graph->heap, MAX_LENGTH, 1);
  REQUIRE_MEMORY(graph->budget.error, message);
  isb_text text = isb_make_text(message, MAX_LENGTH);
  isb_node_print(&text, node, false);
  isb_text_append(&text, ": %s", node->unsupported_reason);
  layer->refusal = message;
  return ISOBIT_OK;
}

static isobit_status describe_node(isb_graph *graph, const isb_node *node) {
  isb_subgraph *subgraph = node->subgraph;
  ISB_TRY(allocate_layers(graph, subgraph));
  isobit_layer_info *layer = &subgraph->layers[node->index];
  if (!layer->path) {
    const size_t size = strlen(subgraph->path_prefix) + sizeof "100000";
    char *path = isb_heap_allocate(&graph->heap, size, 1);
    REQUIRE_MEMORY(graph->budget.error, path);
    isb_text text = isb_make_text(path, size);
    isb_text_append(&text, "%s%zu", subgraph->path_prefix, node->index);
    layer->path = path;
  }
  *layer = (isobit_layer_info){
      .index = find_main_graph_index(node),
      .name = node->name,
      .refusal = layer->refusal,
      .input_count = node->source_input_count,
      .output_count = node->source_output_count,
      .inputs = node->source_inputs,
      .outputs = node->source_outputs,
      .path = layer->path,
      .parent = subgraph->parent ? &subgraph->parent->layers[subgraph->owner_index] : NULL};
  return node->unsupported_reason ? describe_unsupported_node(graph, node) : ISOBIT_OK;
}

static isobit_status describe_layers(isb_graph *graph) {
  for (size_t i = 0; i < graph->node_count; i++) {
    const isb_node *node = graph->nodes[i];
    node->subgraph->layer_count = size_max(node->subgraph->layer_count, node->index + 1);
  }
  ISB_TRY(allocate_layers(graph, &graph->main));
  for (size_t i = 0; i < graph->node_count; i++) {
    if (!graph->nodes[i]->subgraph->is_setup) ISB_TRY(describe_node(graph, graph->nodes[i]));
  }
  return ISOBIT_OK;
}

isobit_status isb_describe(isobit_model *model, const isb_plan *plan, isobit_reference reference) {
  isb_graph *graph = &model->graph;
  const size_t tensor_count = graph->main_tensor_count;
  model->tensors =
      isb_heap_allocate(&graph->heap, tensor_count + graph->input_count + graph->output_count,
                        sizeof *model->tensors);
  REQUIRE_MEMORY(graph->budget.error, model->tensors);
  model->inputs = model->tensors + tensor_count;
  model->outputs = model->inputs + graph->input_count;
  for (size_t i = 0; i < tensor_count; i++)
    ISB_TRY(describe_tensor(graph, &plan->values[i], &model->tensors[i]));
  describe_inputs_and_outputs(model, plan);
  ISB_TRY(describe_layers(graph));
  model->layers = graph->main.layers;
  model->info = (isobit_model_info){.input_count = graph->input_count,
                                    .output_count = graph->output_count,
                                    .tensor_count = tensor_count,
                                    .layer_count = graph->main.layer_count,
                                    .reference = reference,
                                    .backend = graph->context.backend,
                                    .stateful = graph->variable_count > 0,
                                    .supported = graph->unsupported_count == 0,
                                    .operations = plan->main->frame->work,
                                    .format = graph->format,
                                    .signature = graph->signature,
                                    .signatures = graph->signatures,
                                    .signature_count = graph->signature_count};
  return isb_describe_metadata(model);
}

const isobit_model_info *isobit_model_describe(const isobit_model *model) {
  return model ? &model->info : NULL;
}

const isobit_tensor_info *isobit_model_input(const isobit_model *model, size_t position) {
  return model && position < model->info.input_count ? &model->inputs[position] : NULL;
}

const isobit_tensor_info *isobit_model_output(const isobit_model *model, size_t position) {
  return model && position < model->info.output_count ? &model->outputs[position] : NULL;
}

const isobit_tensor_info *isobit_model_tensor(const isobit_model *model, size_t index) {
  return model && index < model->info.tensor_count ? &model->tensors[index] : NULL;
}

const isobit_layer_info *isobit_model_layer(const isobit_model *model, size_t index) {
  return model && index < model->info.layer_count ? &model->layers[index] : NULL;
}

static isobit_status find_graph_io(const isobit_model *model, bool output, const char *name,
                                   size_t *position, isobit_error *error) {
  if (!model || !name || !position) {
    return isb_fail(error, ISOBIT_ERROR_NULL, "`model`, `name` or `position` is NULL");
  }
  const isobit_tensor_info *infos = output ? model->outputs : model->inputs;
  const size_t count = output ? model->info.output_count : model->info.input_count;
  for (size_t i = 0; *name && i < 2 * count; i++) {
    if (strcmp(name, i < count ? infos[i].signature_name : infos[i - count].name) != 0) continue;
    *position = i < count ? i : i - count;
    return ISOBIT_OK;
  }
  if (!error) return ISOBIT_ERROR_ARGUMENT;
  isb_text text = isb_make_text(error->message, sizeof error->message);
  isb_text_append(&text, "the model has no %s named \"%s\"", output ? "output" : "input", name);
  for (size_t i = 0; i < count; i++) {
    isb_text_append(&text, "%s\"%s\"", i ? ", " : "; it has ", isb_get_io_name(&infos[i]));
  }
  return error->status = ISOBIT_ERROR_ARGUMENT;
}

isobit_status isobit_model_find_input(const isobit_model *model, const char *name, size_t *position,
                                      isobit_error *error) {
  return find_graph_io(model, false, name, position, error);
}

isobit_status isobit_model_find_output(const isobit_model *model, const char *name,
                                       size_t *position, isobit_error *error) {
  return find_graph_io(model, true, name, position, error);
}
