// Sessions, whose inputs and outputs carry their shapes.
#include <string.h>

#include "core/api/model/model.h"
#include "core/api/region.h"
#include "core/base/context.h"
#include "core/base/crc32.h"
#include "core/base/text.h"
#include "core/passes/passes.h"
#include "core/session/memory.h"

isobit_status isb_start_session(isobit_session *session, const isobit_model *model) {
  const isb_graph *graph = &model->graph;
  session->model = model;
  session->heap.budget = session->batch_heap.budget = &session->core.budget;
  session->input_shapes = isb_heap_allocate(&session->heap, graph->input_count, sizeof(isb_shape));
  session->inputs = isb_heap_allocate(&session->heap, graph->input_count, sizeof(void *));
  session->outputs = isb_heap_allocate(&session->heap, graph->output_count, sizeof(isobit_value));
  REQUIRE_MEMORY(&session->core.error,
                 session->input_shapes && session->inputs && session->outputs);
  return ISOBIT_OK;
}

void isb_end_session(isobit_session *session) {
  isb_heap_clear(&session->batch_heap);
  isb_heap_clear(&session->heap);
  isb_session_close(&session->core);
}

static isobit_status copy_error(const isobit_session *session, isobit_status status,
                                isobit_error *error) {
  if (status != ISOBIT_OK && error) *error = session->core.error;
  return status;
}

isobit_status isb_check_runnable(const isobit_model *model, isobit_error *error) {
  return model ? isb_check_supported(&model->graph, error)
               : isb_fail(error, ISOBIT_ERROR_NULL, "`model` is NULL");
}

isobit_session *isobit_model_session(isobit_model *model) { return model ? &model->session : NULL; }

isobit_status isobit_session_create(const isobit_model *model, isobit_session **session,
                                    isobit_error *error) {
  ISB_TRY(isb_check_runnable(model, error));
  if (!session) return isb_fail(error, ISOBIT_ERROR_NULL, "`session` is NULL");
  isobit_session *created = isb_allocate(&model->graph.context, sizeof *created, error);
  if (!created) return ISOBIT_ERROR_MEMORY;
  isb_session_open(&created->core, &model->graph, &model->graph.budget);
  isobit_status status = isb_start_session(created, model);
  if (status == ISOBIT_OK) status = isb_session_reserve(&created->core);
  if (copy_error(created, status, error) == ISOBIT_OK) {
    *session = created;
  } else {
    isobit_session_destroy(created);
  }
  return status;
}

void isobit_session_destroy(isobit_session *session) {
  if (!session || session == &session->model->session) return;
  isb_end_session(session);
  isb_release(&session->model->graph.context, session);
}

isobit_status isb_check_list(const char *noun, const void *list, size_t count, size_t expected,
                             isobit_error *error) {
  if (count != expected) {
    return isb_fail(error, ISOBIT_ERROR_SHAPE, "the model has %zu %s%s, but was given %zu",
                    expected, noun, expected == 1 ? "" : "s", count);
  }
  if (list || count == 0) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_NULL, "`%ss` is NULL", noun);
}

isobit_status isb_check_buffer(const char *noun, size_t index, const isobit_tensor_info *info,
                               isobit_input buffer, isobit_error *error) {
  if (buffer.dtype != info->dtype) {
    return isb_fail(error, ISOBIT_ERROR_TYPE, "%s %zu (%s) must be %s, not %s", noun, index,
                    isb_get_io_name(info), info->type_name, isb_describe_dtype(buffer.dtype));
  }
  if (buffer.data || buffer.count == 0) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_NULL, "%s %zu (%s) is NULL", noun, index,
                  isb_get_io_name(info));
}

static isobit_status fail_input_shape(size_t index, const isobit_tensor_info *info,
                                      const isb_shape *actual, isobit_error *error) {
  if (!error) return ISOBIT_ERROR_SHAPE;
  isb_text text = isb_make_text(error->message, sizeof error->message);
  isb_text_append(&text, "input %zu (%s) must have the shape [", index, isb_get_io_name(info));
  for (size_t i = 0; i < info->rank; i++) {
    const char *name = info->open_names[i];
    isb_text_append(&text, "%s%s", i ? "," : "", !name ? "" : *name ? name : "any");
    if (!name) isb_text_append(&text, "%zu", info->shape[i]);
  }
  isb_text_append(&text, "], not ");
  isb_shape_print(&text, actual);
  return error->status = ISOBIT_ERROR_SHAPE;
}

isobit_status isb_set_input(isobit_session *session, size_t index, const isobit_value *actual,
                            isobit_error *error) {
  const isobit_tensor_info *info = &session->model->inputs[index];
  if (actual->rank > 0 && !actual->shape)
    return isb_fail(error, ISOBIT_ERROR_NULL, "the shape of input %zu is NULL", index);
  isb_shape *shape = &session->input_shapes[index];
  shape->rank = actual->rank;
  bool matches = actual->rank == info->rank;
  for (size_t i = 0; i < size_min(actual->rank, ISB_MAX_RANK); i++) {
    shape->dims[i] = actual->shape[i];
    matches = matches && (info->open_names[i] || actual->shape[i] == info->shape[i]);
  }
  if (!matches && !info->has_open_rank) return fail_input_shape(index, info, shape, error);
  ISB_TRY(isb_check_shape(shape, isobit_dtype_size(info->dtype), error));
  session->inputs[index] = actual->data;
  return isb_check_buffer("input", index, info,
                          (isobit_input){actual->dtype, actual->data, isb_shape_count(shape)},
                          error);
}

// Returns an input's size if it aliases an output of the previous run, and otherwise 0.
static size_t get_staging_size(const isobit_session *session, size_t index) {
  const isobit_model *model = session->model;
  for (size_t i = 0; session->has_outputs && i < model->info.output_count; i++) {
    const isobit_value *output = &session->outputs[i];
    if ((uintptr_t)session->inputs[index] - (uintptr_t)output->data >=
        isb_count_elements(output) * isobit_dtype_size(output->dtype))
      continue;
    return isb_shape_count(&session->input_shapes[index]) *
           isobit_dtype_size(model->inputs[index].dtype);
  }
  return 0;
}

static isobit_status stage_inputs(isobit_session *session) {
  const size_t count = session->model->info.input_count;
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total = size_add(total, get_staging_size(session, i));
  if (total == 0) return ISOBIT_OK;
  ISB_TRY(isb_buffer_grow(&session->core.budget, &session->core.staging, total, false));
  for (size_t i = 0, offset = 0; i < count; i++) {
    const size_t size = get_staging_size(session, i);
    if (size > 0)
      session->inputs[i] = memcpy(session->core.staging.data + offset, session->inputs[i], size);
    offset += size;
  }
  return ISOBIT_OK;
}

typedef struct callback_adapter {
  const isobit_model *model;
  const isb_callbacks *callbacks;
} callback_adapter;

static void report_step(void *user, const isb_node *node, bool finished) {
  const callback_adapter *adapter = user;
  adapter->callbacks->on_step(adapter->callbacks->user, &node->subgraph->layers[node->index],
                              finished);
}

static void report_value(void *user, const isb_node *node, const isb_value *value,
                         size_t iteration) {
  const callback_adapter *adapter = user;
  const isb_tensor *tensor = value->tensor;
  const isobit_tensor_info nested_info = {.index = tensor->source_index,
                                          .name = tensor->name,
                                          .signature_name = "",
                                          .type_name = tensor->type_name,
                                          .dtype = tensor->dtype,
                                          .rank = value->shape.rank,
                                          .shape = value->shape.dims,
                                          .count = value->count,
                                          .scale_count = tensor->scale_count,
                                          .quantization = tensor->quantization,
                                          .constant = is_constant(tensor)};
  const isobit_trace_entry entry = {
      .layer = &node->subgraph->layers[node->index],
      .tensor = node->subgraph->parent ? &nested_info : &adapter->model->tensors[tensor->index],
      .data = value->data,
      .size = value->size,
      .crc32 = isb_crc32(0, value->data, value->size),
      .rank = value->shape.rank,
      .shape = value->shape.dims,
      .iteration = iteration};
  adapter->callbacks->on_tensor(adapter->callbacks->user, &entry);
}

isobit_status isb_run_prepared_inputs(isobit_session *session, const isb_callbacks *callbacks,
                                      isobit_error *error) {
  const isobit_status staging_status = stage_inputs(session);
  session->has_outputs = false;
  ISB_TRY(copy_error(session, staging_status, error));
  const isb_observer observer = {callbacks->on_step ? report_step : NULL,
                                 callbacks->on_tensor ? report_value : NULL,
                                 &(callback_adapter){session->model, callbacks}};
  isb_heap_clear(&session->batch_heap);
  ISB_TRY(
      copy_error(session,
                 isb_run_batch(&session->core, session->model->batch_layout, &session->batch_heap,
                               session->input_shapes, session->inputs, &observer, session->outputs),
                 error));
  session->has_outputs = true;
  session->is_committed = false;
  return ISOBIT_OK;
}

static isobit_status set_inputs(isobit_session *session, const isobit_value *inputs, size_t count,
                                isobit_error *error) {
  ISB_TRY(isb_check_runnable(session->model, error));
  ISB_TRY(isb_check_list("input", inputs, count, session->model->info.input_count, error));
  for (size_t i = 0; i < count; i++) ISB_TRY(isb_set_input(session, i, &inputs[i], error));
  return ISOBIT_OK;
}

static isobit_status run_values(isobit_session *session, const isobit_value *inputs, size_t count,
                                const isb_callbacks *callbacks, isobit_error *error) {
  if (!session) return isb_fail(error, ISOBIT_ERROR_NULL, "`session` is NULL");
  const isobit_status status = set_inputs(session, inputs, count, error);
  if (status == ISOBIT_OK) return isb_run_prepared_inputs(session, callbacks, error);
  session->has_outputs = false;
  return status;
}

isobit_status isobit_session_run(isobit_session *session, const isobit_value *inputs,
                                 size_t input_count, isobit_error *error) {
  return run_values(session, inputs, input_count, &(isb_callbacks){0}, error);
}

isobit_status isobit_session_trace(isobit_session *session, const isobit_value *inputs,
                                   size_t input_count, isobit_trace_callback callback, void *user,
                                   isobit_error *error) {
  if (!callback) return isb_fail(error, ISOBIT_ERROR_NULL, "`callback` is NULL");
  return run_values(session, inputs, input_count, &(isb_callbacks){callback, NULL, user}, error);
}

isobit_status isobit_session_profile(isobit_session *session, const isobit_value *inputs,
                                     size_t input_count, isobit_step_callback callback, void *user,
                                     isobit_error *error) {
  if (!callback) return isb_fail(error, ISOBIT_ERROR_NULL, "`callback` is NULL");
  return run_values(session, inputs, input_count, &(isb_callbacks){NULL, callback, user}, error);
}

const isobit_value *isobit_session_output(const isobit_session *session, size_t index) {
  return session && session->has_outputs && index < session->model->info.output_count
             ? &session->outputs[index]
             : NULL;
}

void isobit_session_commit(isobit_session *session) {
  if (session) session->is_committed = true;
}

void isobit_session_rollback(isobit_session *session) {
  if (session && session->has_outputs && !session->is_committed) isb_session_undo(&session->core);
  isobit_session_commit(session);
}

void isobit_session_trim(isobit_session *session) {
  if (!session) return;
  session->has_outputs = false;
  isb_heap_clear(&session->batch_heap);
  isb_session_free_working_memory(&session->core, ISB_VARIANT_COUNT);
  isb_buffer_release(&session->core.budget, &session->core.staging);
}

void isobit_session_reset(isobit_session *session) {
  isobit_session_commit(session);
  if (session) isb_session_reset(&session->core);
}
