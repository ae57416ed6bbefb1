// isobit_model_run: runs a model's own session on flat buffers of the default shapes.
#include <string.h>

#include "core/api/model/model.h"

static isobit_status check_count(const char *noun, size_t index, const isobit_tensor_info *info,
                                 size_t count, size_t expected, isobit_error *error) {
  if (count == expected) return ISOBIT_OK;
  return isb_fail(error, ISOBIT_ERROR_SHAPE, "%s %zu (%s) must have %zu elements, not %zu", noun,
                  index, isb_get_io_name(info), expected, count);
}

static isobit_status bind_inputs(isobit_model *model, const isobit_input *inputs, size_t count,
                                 isobit_error *error) {
  ISB_TRY(isb_check_list("input", inputs, count, model->info.input_count, error));
  for (size_t i = 0; i < count; i++) {
    const isobit_tensor_info *info = &model->inputs[i];
    ISB_TRY(isb_check_buffer("input", i, info, inputs[i], error));
    ISB_TRY(check_count("input", i, info, inputs[i].count, info->count, error));
    model->session.input_shapes[i] = model->default_shapes[i];
    model->session.inputs[i] = inputs[i].data;
  }
  return ISOBIT_OK;
}

static isobit_status check_outputs(const isobit_model *model, const isobit_output *outputs,
                                   size_t count, isobit_error *error) {
  ISB_TRY(isb_check_list("output", outputs, count, model->info.output_count, error));
  for (size_t i = 0; i < count; i++) {
    const isobit_input buffer = {outputs[i].dtype, outputs[i].data, outputs[i].count};
    ISB_TRY(isb_check_buffer("output", i, &model->outputs[i], buffer, error));
    if (model->has_default_outputs)
      ISB_TRY(check_count("output", i, &model->outputs[i], buffer.count, model->outputs[i].count,
                          error));
  }
  return ISOBIT_OK;
}

// The size of an output with a data-dependent shape is known only after the run, so a mismatch here
// rolls the state back.
static isobit_status copy_outputs(isobit_model *model, const isobit_output *outputs, size_t count,
                                  isobit_error *error) {
  const isobit_value *results = model->session.outputs;
  for (size_t i = 0; i < count; i++) {
    const isobit_status status = check_count("output", i, &model->outputs[i], outputs[i].count,
                                             isb_count_elements(&results[i]), error);
    if (status == ISOBIT_OK) continue;
    isobit_session_rollback(&model->session);
    return status;
  }
  for (size_t i = 0; i < count; i++) {
    if (outputs[i].count > 0)
      memmove(outputs[i].data, results[i].data,
              outputs[i].count * isobit_dtype_size(outputs[i].dtype));
  }
  return ISOBIT_OK;
}

isobit_status isobit_model_run(isobit_model *model, const isobit_input *inputs, size_t input_count,
                               const isobit_output *outputs, size_t output_count,
                               isobit_error *error) {
  ISB_TRY(isb_check_runnable(model, error));
  ISB_TRY(bind_inputs(model, inputs, input_count, error));
  ISB_TRY(check_outputs(model, outputs, output_count, error));
  ISB_TRY(isb_run_prepared_inputs(&model->session, &(isb_callbacks){0}, error));
  return copy_outputs(model, outputs, output_count, error);
}
