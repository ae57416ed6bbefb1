#include "core/graph/control.h"

#include <string.h>

#include "core/base/error.h"

enum { MAX_ITERATIONS = 100000 };

isobit_status isb_step_store_output(const isb_step *step, size_t index, const isb_value *source) {
  isb_value *output = step->outputs[index];
  isb_buffer *buffer = &step->control->buffers[2 * index];
  if (buffer->data == output->data) buffer++;
  ISB_TRY(isb_buffer_grow(step->control->budget, buffer, source->size + ISB_OVERREAD_BYTES, false));
  if (source->size > 0) memcpy(buffer->data, source->data, source->size);
  output->data = buffer->data;
  return isb_value_set_shape(output, &source->shape, step->error);
}

isobit_status isb_step_count_iteration(const isb_step *step) {
  if (++*step->control->iteration_count <= MAX_ITERATIONS) return ISOBIT_OK;
  return isb_fail(step->error, ISOBIT_ERROR_LIMIT,
                  "the run exceeds the limit of %d loop iterations", MAX_ITERATIONS);
}
