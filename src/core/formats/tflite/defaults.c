// Behaviour of LiteRT's reference kernels that the file does not specify, including every
// difference between the two references.
#include <float.h>

#include "core/formats/tflite/reader.h"

static void set_bounds(isb_node *node, float min, float max) {
  isb_node_set_number(node, "min", min);
  isb_node_set_number(node, "max", max);
}

static void set_rounding(isb_node *node, bool is_fully_connected, bool is_tf_2_19) {
  const isb_tensor *weights = node->inputs[isb_input_named(node->op, "weights")];
  const bool is_per_tensor = weights && weights->scale_count == 1 &&
                             (is_fully_connected || weights->dtype == ISOBIT_UINT8);
  const bool rounds_in_f64 = is_fully_connected && !is_tf_2_19;
  isb_node_set_number(node, "rounds_in_f64", rounds_in_f64);
  isb_node_set_number(node, "scale_product_in_f32", is_per_tensor && !rounds_in_f64);
}

// Unlike other float operators, a hybrid FULLY_CONNECTED does not clamp infinities to +-FLT_MAX.
static void keep_infinity(isb_node *node) {
  const isb_tensor *input = node->inputs[0], *weights = node->inputs[1];
  if (!input || !weights || !isb_is_float(input->dtype) || isb_is_float(weights->dtype)) return;
  if (isb_node_number(node, "min", 0) == -FLT_MAX) isb_node_set_number(node, "min", -ISB_UNBOUNDED);
  if (isb_node_number(node, "max", 0) == FLT_MAX) isb_node_set_number(node, "max", ISB_UNBOUNDED);
}

// Sparse float16 weights were read as float32, so DENSIFY's output is float32 too.
static void propagate_widened_type(const isb_node *node) {
  const isb_tensor *input = node->inputs[0];
  if (!input || !input->constant || node->output_count != 1 ||
      node->outputs[0]->type_name != input->type_name)
    return;
  node->outputs[0]->dtype = input->dtype;
  node->outputs[0]->unsupported_reason = input->unsupported_reason;
}

void isb_reader_apply_defaults(const isb_reader *reader, uint32_t builtin, isb_node *node) {
  const bool is_tf_2_19 = reader->reference == ISOBIT_REFERENCE_TF_2_19;
  switch (builtin) {
    case BUILTIN_CONV_2D:
    case BUILTIN_DEPTHWISE_CONV_2D:
    case BUILTIN_FULLY_CONNECTED:
    case BUILTIN_TRANSPOSE_CONV:
      set_rounding(node, builtin == BUILTIN_FULLY_CONNECTED, is_tf_2_19);
      if (builtin == BUILTIN_FULLY_CONNECTED) keep_infinity(node);
      break;
    case BUILTIN_BATCH_MATMUL:
      isb_node_set_number(node, "scale_product_in_f32", true);
      break;
    case BUILTIN_DENSIFY:
      propagate_widened_type(node);
      break;
    case BUILTIN_RELU:
      set_bounds(node, 0, ISB_UNBOUNDED);
      break;
    case BUILTIN_RELU_N1_TO_1:
      set_bounds(node, -1, 1);
      break;
    case BUILTIN_RELU_0_TO_1:
      set_bounds(node, 0, 1);
      break;
    case BUILTIN_RELU6:
      set_bounds(node, 0, 6);
      isb_node_set_number(node, "nan_is_zero", is_tf_2_19);
      break;
    case BUILTIN_SIGN:
      isb_node_set_number(node, "nan_is_zero", is_tf_2_19);
      break;
    case BUILTIN_CAST:
      isb_node_set_number(
          node, "nan_is_zero",
          is_tf_2_19 && node->output_count > 0 && node->outputs[0]->dtype != ISOBIT_INT32);
      break;
    case BUILTIN_LEAKY_RELU:
      isb_node_set_number(node, "negate_after_rounding", !is_tf_2_19);
      break;
    case BUILTIN_ARG_MAX:
    case BUILTIN_ARG_MIN:
      isb_node_set_number(node, "skips_nan", !is_tf_2_19);
      break;
    default:
      break;
  }
}
