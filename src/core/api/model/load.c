// Loading: read the file and run the passes, compute the memory requirement, and only then pack.
#include <string.h>

#include "core/api/model/model.h"
#include "core/base/context.h"
#include "core/base/float_env.h"
#include "core/base/text.h"
#include "core/formats/formats.h"
#include "core/passes/passes.h"

enum { DEFAULT_MEMORY_LIMIT = 1 << 30 };

const char *isobit_reference_name(isobit_reference reference) {
  if (reference == ISOBIT_REFERENCE_LITERT_2_3) return "litert2.3";
  return reference == ISOBIT_REFERENCE_TF_2_19 ? "tf2.19" : NULL;
}

static isobit_status build_graph(isb_loader *loader, const isobit_model_options *options) {
  ISB_TRY(isb_read_model(loader, options));
  if (options->output_count > 0)
    ISB_TRY(isb_choose_outputs(loader, options->outputs, options->output_count));
  ISB_TRY(isb_run_passes(loader));
  return isb_file_check(&loader->file, loader->error);
}

// Sets `*has_placeholder` if the default size of some dynamic dimension may be unusable.
static isobit_status choose_default_shapes(isobit_model *model, size_t batch, bool *has_placeholder,
                                           isobit_error *error) {
  isb_graph *graph = &model->graph;
  model->default_shapes = isb_heap_allocate(&graph->heap, graph->input_count, sizeof(isb_shape));
  REQUIRE_MEMORY(error, model->default_shapes);
  bool batch_fits = batch == 1;

  for (size_t i = 0; i < graph->input_count; i++) {
    const isb_tensor *input = graph->inputs[i].tensor;
    isb_shape *shape = &model->default_shapes[i];
    *shape = input->shape;
    ISB_TRY(isb_check_rank(shape->rank, error));
    *has_placeholder |= input->has_dynamic_rank;
    for (size_t axis = 0; input->dynamic_dim_names && axis < shape->rank; axis++) {
      if (!input->dynamic_dim_names[axis]) continue;
      if (axis == 0) shape->dims[0] = batch;
      *has_placeholder |=
          axis > 0 || (batch == 1 && (shape->rank == 1 || graph->has_no_stored_sizes));
    }
    batch_fits |= shape->rank > 0 && shape->dims[0] == batch;
  }
  if (batch_fits) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_SHAPE,
                  "cannot use a batch of %zu: the model's batch size is fixed; convert it with "
                  "an open first dimension, or run it once for each batch of its own size",
                  batch);
}

// A shape mismatch for the file's own input shapes means that the file is malformed.
static isobit_status explain_shape_mismatch(size_t batch, isobit_error *error) {
  if (batch == 1) return error->status = ISOBIT_ERROR_FORMAT;
  isb_text text = {error->message, sizeof error->message, strlen(error->message)};
  isb_text_append(&text, "; the model may not allow a batch of %zu", batch);
  return ISOBIT_ERROR_SHAPE;
}

// Describes the model for its default shapes, and plans both a run and a trace of them, so that
// neither allocates.
static isobit_status plan_defaults(isobit_model *model, const isobit_model_options *options) {
  isb_graph *graph = &model->graph;
  isb_session *session = &model->session.core;
  const size_t batch = size_max(options->batch, 1);
  bool has_placeholder = false, shapes_are_valid;
  ISB_TRY(choose_default_shapes(model, batch, &has_placeholder, &session->error));
  const isobit_status status = isb_session_infer_load_shapes(session, graph, model->default_shapes,
                                                             has_placeholder, &shapes_are_valid);
  if (status != ISOBIT_OK)
    return status == ISOBIT_ERROR_SHAPE ? explain_shape_mismatch(batch, &session->error) : status;
  if (!options->allow_unsupported) ISB_TRY(isb_check_supported(graph, &session->error));
  ISB_TRY(isb_describe(model, &session->plans[ISB_UNFUSED], options->reference));
  if (!shapes_are_valid || !model->info.supported) return ISOBIT_OK;
  ISB_TRY(isb_session_plan(session, ISB_UNFUSED, model->default_shapes));
  model->has_default_outputs = has_static_shapes(session->plans[ISB_UNFUSED].main);
  return isb_session_plan(session, ISB_FUSED, model->default_shapes);
}

// The lowest memory limit under which loading has enough temporary memory: see isb_graph_open and
// isb_loader_open for the ceilings.
static size_t compute_min_load_limit(const isobit_model *model, const isb_loader *loader) {
  const size_t peak =
      size_max(model->session.core.budget.peak, loader->temporary_budget.peak / 2 + 1);
  return peak > ISB_MIN_LOAD_CEILING ? peak : 0;
}

static isobit_status allocate_within_limit(isobit_model *model, isb_loader *loader) {
  isb_graph *graph = &model->graph;
  isb_session *session = &model->session.core;
  graph->budget.used += sizeof *model;
  model->info.total_memory = graph->budget.used + session->budget.used;
  if (!model->info.supported) return ISOBIT_OK;
  model->info.working_memory = isb_session_get_missing_size(session);
  const size_t pending_size =
      size_add(size_add(isb_loader_pending(loader), model->info.working_memory),
               isb_session_get_output_excess(session));
  model->info.total_memory = size_add(model->info.total_memory, pending_size);
  graph->budget.ceiling = session->budget.ceiling = graph->budget.limit;
  graph->budget.is_partial = session->budget.is_partial = false;
  ISB_TRY(isb_budget_check(&graph->budget, size_add(session->budget.used, pending_size)));
  ISB_TRY(isb_loader_finish(loader));
  model->info.total_memory =
      size_max(model->info.total_memory, compute_min_load_limit(model, loader));
  session->budget.used += graph->budget.used;
  isb_loader_close(loader);
  return isb_session_reserve(session);
}

static ISB_NOINLINE isobit_status build_model(isobit_model *model, isb_loader *loader,
                                              const isobit_model_options *options) {
  ISB_TRY(build_graph(loader, options));
  ISB_TRY(isb_start_session(&model->session, model));
  ISB_TRY(plan_defaults(model, options));
  if (model->info.supported)
    ISB_TRY(isb_find_batch_layout(&model->graph, options->batch_invariance, &model->batch_layout));
  model->info.batch_invariant = model->batch_layout != NULL;
  return allocate_within_limit(model, loader);
}

static isobit_status read_model_options(const isobit_model_options *requested,
                                        isobit_model_options *options, isobit_error *error) {
  ISB_TRY(isb_read_options(requested, options, sizeof *options, "isobit_model_options", error));
  if (!isobit_reference_name(options->reference)) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "unknown reference %d; use litert2.3 or tf2.19",
                    (int)options->reference);
  }
  if ((unsigned)options->batch_invariance > ISOBIT_BATCH_INVARIANCE_OFF) {
    return isb_fail(error, ISOBIT_ERROR_ARGUMENT, "batch_invariance is %d, but must be 0, 1 or 2",
                    (int)options->batch_invariance);
  }
  if (options->output_count > 0 && !options->outputs)
    return isb_fail(error, ISOBIT_ERROR_NULL, "`outputs` is NULL");
  if (options->memory_limit == 0) options->memory_limit = DEFAULT_MEMORY_LIMIT;
  return ISOBIT_OK;
}

isobit_status isobit_model_read(const isobit_context *context, const isobit_source *source,
                                const isobit_model_options *options, isobit_model **model,
                                isobit_error *error) {
  if (!model || !source || !source->read)
    return isb_fail(error, ISOBIT_ERROR_NULL, "`%s` is NULL", model ? "source" : "model");
  isobit_context resolved;
  isobit_model_options resolved_options;
  ISB_TRY(isb_context_resolve(context, &resolved, error));
  ISB_TRY(read_model_options(options, &resolved_options, error));
  isobit_model *loaded = isb_allocate(&resolved, sizeof *loaded, error);
  if (!loaded) return ISOBIT_ERROR_MEMORY;
  isb_session *session = &loaded->session.core;
  isb_graph_open(&loaded->graph, &resolved, resolved_options.memory_limit, &session->error);
  isb_session_open(session, &loaded->graph, &loaded->graph.budget);
  isb_loader loader;
  isb_loader_open(&loader, &loaded->graph, source);
  const isb_float_env caller_env = isb_float_env_enter();
  const isobit_status status = build_model(loaded, &loader, &resolved_options);
  isb_float_env_leave(caller_env);
  isb_loader_close(&loader);
  if (status == ISOBIT_OK) {
    *model = loaded;
    return status;
  }
  // Zeros stand in for what could not be read, and may have caused any error.
  const isobit_status cause =
      loader.file.unreadable ? isb_file_check(&loader.file, &session->error) : status;
  if (error) *error = session->error;
  isobit_model_destroy(loaded);
  return cause;
}

isobit_status isobit_model_load(const isobit_context *context, const void *file, size_t file_size,
                                const isobit_model_options *options, isobit_model **model,
                                isobit_error *error) {
  if (model && !file && file_size > 0) return isb_fail(error, ISOBIT_ERROR_NULL, "`file` is NULL");
  const isobit_source source = isb_make_memory_source(file, file_size);
  return isobit_model_read(context, &source, options, model, error);
}

void isobit_model_destroy(isobit_model *model) {
  if (!model) return;
  const isobit_context context = model->graph.context;
  isb_end_session(&model->session);
  isb_graph_close(&model->graph);
  isb_release(&context, model);
}
