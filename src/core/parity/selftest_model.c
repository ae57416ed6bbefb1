// Known answers for the layers of a small model, which also tries the reader and the planner.
#include <string.h>

#include "core/base/context.h"
#include "core/base/error.h"
#include "core/parity/seeded.h"
#include "core/parity/selftest.h"

// Defines MODEL_SIZE, INPUT_COUNT, OUTPUT_COUNT, model_skeleton, model_pieces, layer_answers and
// output_answer. Weights would not compress, so the file is stored without them: each piece is some
// bytes of the skeleton and then some seeded ones.
#include "core/parity/model_answers.inc"

typedef struct buffers {
  uint8_t file[MODEL_SIZE];
  int8_t input[INPUT_COUNT];
  float output[OUTPUT_COUNT];
} buffers;

static void make_buffers(buffers *data) {
  uint32_t state = 0;
  const uint8_t *from = model_skeleton;
  uint8_t *to = data->file;
  for (size_t i = 0; i < ISB_COUNT_OF(model_pieces); i++) {
    memcpy(to, from, model_pieces[i].stored);
    from += model_pieces[i].stored;
    to += model_pieces[i].stored;
    isb_seeded_fill(&state, ISOBIT_INT8, to, model_pieces[i].seeded);
    to += model_pieces[i].seeded;
  }
  isb_seeded_fill(&state, ISOBIT_INT8, data->input, INPUT_COUNT);
}

// A layer is checked by its first output. One that only moves data, or makes weights, has no name.
static void check_layer(void *tester, const isobit_trace_entry *entry) {
  const size_t index = entry->layer->index;
  if (!layer_answers[index].name || entry->tensor->index != (size_t)entry->layer->outputs[0])
    return;
  isb_tester_report(tester, (isobit_check){"layer", layer_answers[index].name,
                                           layer_answers[index].digest, entry->crc32});
}

static isobit_status check_model(isb_tester *tester, isobit_model *model, buffers *data) {
  const isobit_input input = {ISOBIT_INT8, data->input, INPUT_COUNT};
  const isobit_output output = {ISOBIT_FLOAT32, data->output, OUTPUT_COUNT};
  if (!tester->options.quick) {
    const isobit_tensor_info *info = isobit_model_input(model, 0);
    const isobit_value value = {input.dtype, input.data, info->rank, info->shape};
    isobit_session *session = isobit_model_session(model);
    ISB_TRY(isobit_session_trace(session, &value, 1, check_layer, tester, tester->error));
    isobit_session_reset(session);
  }
  ISB_TRY(isobit_model_run(model, &input, 1, &output, 1, tester->error));
  isb_tester_report(tester, (isobit_check){"layer", "run", output_answer,
                                           isobit_digest(0, data->output, sizeof data->output)});
  return ISOBIT_OK;
}

isobit_status isobit_selftest(const isobit_context *context, const isobit_selftest_options *options,
                              uint32_t *fingerprint, isobit_error *error) {
  isb_tester tester;
  ISB_TRY(isb_tester_begin(&tester, context, options, error));
  buffers *data = isb_allocate(&tester.context, sizeof *data, error);
  if (!data) return ISOBIT_ERROR_MEMORY;
  make_buffers(data);
  isobit_model *model = NULL;
  isobit_status status = isobit_model_load(context, data->file, MODEL_SIZE, NULL, &model, error);
  if (status == ISOBIT_OK) status = check_model(&tester, model, data);
  isobit_model_destroy(model);
  isb_release(&tester.context, data);
  return status == ISOBIT_OK ? isb_tester_end(&tester, fingerprint) : status;
}
