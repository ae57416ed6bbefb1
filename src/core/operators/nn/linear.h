// What the operators with weights share: the inputs (input, weights, bias) of one GEMM.
//
// linear.c packs the weights and the epilogue: at load if they are constant, and otherwise into the
// scratch space in each run. linear_modes.c has what depends on how the input is quantized.
#ifndef ISB_CORE_OPERATORS_NN_LINEAR_H_
#define ISB_CORE_OPERATORS_NN_LINEAR_H_

#include "core/compute/conv/conv.h"
#include "core/operators/nn/packing.h"
#include "core/operators/nn/window.h"

enum { LINEAR_INPUT, LINEAR_WEIGHTS, LINEAR_BIAS };
// The further inputs of an integer operator, such as ONNX's MatMulInteger. Its tensors have no
// quantization parameters, and its output is the sums. Epilogue fusion may add the two scales and a
// float32 bias, which then apply to the int32 sums.
enum {
  LINEAR_ZERO_POINT = LINEAR_BIAS + 1,
  LINEAR_WEIGHT_ZERO_POINTS,
  LINEAR_SCALE,
  LINEAR_WEIGHT_SCALES
};

#define ISB_LINEAR_INPUTS                                                             \
  {"input", .types = ISB_FLOATS_OR_8BIT}, {"weights", .types = ISB_FLOATS_OR_8BIT}, { \
    "bias", .types = ISB_ANY_TYPE, .is_optional = true                                \
  }

#define ISB_INTEGER_INPUTS                                                                     \
  {"input", .types = ISB_8BIT}, {"weights", .types = ISB_8BIT}, {"bias", .is_optional = true}, \
      {"zero_point", .types = ISB_INT32S}, {"weight_zero_points", .types = ISB_INT32S},        \
      {"scale", .is_optional = true}, {                                                        \
    "weight_scales", .is_optional = true                                                       \
  }
// An int32 output wraps around. A float32 output is the exact sum, rounded once, for any k.
#define ISB_INTEGER_OUTPUTS (ISB_INT32S | 1 << ISOBIT_FLOAT32)

static inline bool isb_is_integer_linear(const isb_node *node) {
  return node->op->output_types == ISB_INTEGER_OUTPUTS;
}

typedef struct isb_linear_parameters {
  isb_window_parameters window;
  float min, max;
  int32_t rounds_in_f64, scale_product_in_f32;   // As in isb_epilogue_spec.
  int32_t keep_dims, asymmetric_inputs;          // Of a fully connected layer.
  int32_t transposes_input, transposes_weights;  // Of a matmul.
  int32_t depth_multiplier;                      // Of a depthwise convolution. Only a hint.
  int32_t groups;                                // If the weights' shape does not imply them.
} isb_linear_parameters;

#define ISB_LINEAR_PARAMETERS                                                       \
  ISB_WINDOW_PARAMETERS, ISB_PARAMETER(isb_linear_parameters, min, -ISB_UNBOUNDED), \
      ISB_PARAMETER(isb_linear_parameters, max, ISB_UNBOUNDED)
extern const isb_parameter isb_linear_parameter_list[];

// Maps an operator's weights, of a shape that is not empty, to W[n][k].
typedef isobit_status isb_weight_viewer(const isb_node *node, const isb_shape *weights,
                                        isb_weight_view *view, isobit_error *error);

// For weights of shape [n][k].
isb_weight_viewer isb_view_dense;

typedef struct isb_linear_state isb_linear_state;

// How a node's input and its quantization parameters reach the GEMM.
typedef struct isb_linear_mode {
  // The node's inputs that hold these, or 0 if they are attributes of the weight tensor.
  size_t weight_zero_points_input, weight_scales_input;
  // Sets the input type and quantization, the weight scales and the default bias.
  void (*describe_epilogue)(const isb_node *node, isb_epilogue_spec *spec);
  // Optional. May change the state's `gemm` and `algorithm`, and claim scratch space.
  isobit_status (*plan)(isb_step *step, isb_linear_state *state);
  void (*run)(const isb_step *step, const isb_gemm *gemm, isb_gemm_buffers *buffers);
} isb_linear_mode;

const isb_linear_mode *isb_select_linear_mode(const isb_node *node);

// A node's `prepared`, if its weights are packed at load.
typedef struct isb_linear {
  const isb_node *node;
  const isb_linear_mode *mode;
  isb_packing *packing;
  isb_epilogue epilogue;
} isb_linear;

// How a hybrid layer quantizes its float32 input in each run. Other modes ignore it.
typedef struct isb_dynamic_quantization {
  bool is_per_row;  // Otherwise each image has one range.
  bool is_symmetric;
  bool scale_separately;  // As in isb_row_scaling.
  // Set by the mode: the number of GEMM calls, and two offsets in the scratch space.
  size_t image_count, values_offset, parameters_offset;
} isb_dynamic_quantization;

// The first field of the state of a step with weights.
struct isb_linear_state {
  const isb_linear *linear;
  isb_gemm gemm;
  const isb_conv_algorithm *algorithm;  // If the operator leaves it NULL, the shape selects it.
  isb_dynamic_quantization dynamic;
  size_t weights_offset, epilogue_offset, row_offset, algorithm_offset;  // In the scratch space.
};

isobit_status isb_check_linear(isb_node *node, isobit_error *error);
isobit_status isb_prepare_linear(isb_loader *loader, isb_node *node, isb_weight_viewer *viewer);

// A `shape` hook first calls this, which sets `state->linear`.
isobit_status isb_start_linear(isb_step *step, isb_weight_viewer *viewer, isb_linear_state *state);
// It then calls one of these, which set `state->gemm`, claim scratch space and count the work.
isobit_status isb_plan_linear_conv(isb_step *step, isb_linear_state *state,
                                   const isb_window *window, size_t input_channels);
isobit_status isb_plan_linear_matmul(isb_step *step, isb_linear_state *state, size_t m);

// Packs `weights` for the isb_run_linear calls that follow, unless they were packed at load.
void isb_pack_linear(const isb_step *step, const void *weights);
void isb_run_linear(const isb_step *step, const void *input, void *output);

#endif  // ISB_CORE_OPERATORS_NN_LINEAR_H_
