#include "core/operators/nn/channel_vector.h"

typedef struct channel_parameters {
  int32_t axis;
} channel_parameters;

isobit_status isb_check_channel_vector(const isb_shape *vector, const isb_shape *weights,
                                       int32_t axis, isobit_error *error) {
  const size_t count = isb_shape_count(vector);
  // A vector of weights is a single column.
  const size_t channels = weights->rank < 2 ? 1
                          : axis == 0       ? weights->dims[0]
                                            : isb_dim_from_end(weights, (size_t)-axis);
  if (count == 1 || (count == channels && (axis != -1 || isb_dim_from_end(vector, 1) == count)))
    return ISOBIT_OK;
  REFUSE(error,
         "a scale, zero point or bias has shape %s, but weights of shape %s need one value, or one "
         "per output channel ([%zu])",
         isb_format_shape(vector).text, isb_format_shape(weights).text, channels);
}

static isobit_status shape_channel_vector(isb_step *step) {
  const isb_shape *vector = &step->inputs[0]->shape;
  ISB_TRY(isb_check_channel_vector(vector, &step->inputs[1]->shape,
                                   ((const channel_parameters *)step->parameters)->axis,
                                   step->error));
  isb_step_alias(step);
  return isb_step_set_shape(step, vector);
}

const isb_operator isb_op_channel_vector = {
    .inputs = ISB_INPUTS({"vector", .types = ISB_ANY_TYPE},
                         {"weights", .types = ISB_ANY_TYPE, .role = ISB_SHAPE_ONLY}),
    .parameters = ISB_PARAMETERS(ISB_PARAMETER(channel_parameters, axis, -1)),
    .shape = shape_channel_vector,
};
