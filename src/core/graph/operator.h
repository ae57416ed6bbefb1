// An operator is one constant descriptor, with named inputs and parameters and a hook for each
// phase that it takes part in. docs/architecture.md shows how to add one.
#ifndef ISB_CORE_GRAPH_OPERATOR_H_
#define ISB_CORE_GRAPH_OPERATOR_H_

#include "core/base/error.h"
#include "core/graph/loader.h"
#include "core/graph/step.h"

// What a node needs of an input.
typedef enum isb_role {
  ISB_DATA,           // Its data, when the node runs.
  ISB_SHAPE_OPERAND,  // Its data, during shape inference, which waits for the run to compute it.
  ISB_SHAPE_ONLY,     // Only its shape.
  ISB_STATE           // A variable, which the node may change.
} isb_role;

typedef struct isb_input {
  const char *name;
  isb_types types;  // 0 means the first input's type.
  isb_role role;
  bool is_optional;
} isb_input;

// A field of an operator's struct of parameters, which readers set by name.
typedef struct isb_parameter {
  const char *name;
  size_t offset;
  enum { ISB_INTEGER, ISB_FLOAT, ISB_LIST } kind;  // int32_t, float or isb_list.
  float initial;                                   // A number's default.
} isb_parameter;

#define ISB_PARAMETER(type, field, initial)  \
  {                                          \
#field, offsetof(type, field),           \
        _Generic(((type *)0)->field, int32_t \
                 : ISB_INTEGER, float        \
                 : ISB_FLOAT, isb_list       \
                 : ISB_LIST),                \
        initial                              \
  }

// The initial bounds of an operator that can clamp its results.
#define ISB_UNBOUNDED __builtin_inff()

// These make the lists in a descriptor, each of which ends with a zeroed entry.
#define ISB_INPUTS(...) \
  (const isb_input[]) { \
    __VA_ARGS__, { 0 }  \
  }
#define ISB_PARAMETERS(...) \
  (const isb_parameter[]) { \
    __VA_ARGS__, { 0 }      \
  }

struct isb_operator {
  const isb_input *inputs;
  const isb_parameter *parameters;  // May be NULL.
  enum { ISB_ONE_OUTPUT, ISB_SOME_OUTPUTS, ISB_NO_OUTPUT, ISB_ANY_OUTPUTS } outputs;
  isb_types output_types;  // 0 means the first input's type.
  int variant;             // Tells apart operators that share their hooks.
  bool repeats_last_input;
  bool needs_scales;      // Its 8-bit operands and outputs must each have one scale.
  bool is_elementwise;    // Each output element depends on the matching input elements alone.
  bool selects_subgraph;  // Its output i is output i of the subgraph that `shape` selects.
  bool prepares_last;     // Its `prepare` runs after those of all operators without this flag.

  // Only `shape` is required. Each hook may rely on those before it, and on the fields above having
  // been checked. A hook reports an invalid node with REQUIRE, and an unsupported one with REFUSE.

  // At load: checks what the fields above cannot express about types and parameters.
  isobit_status (*check)(isb_node *node, isobit_error *error);
  // At load, after fusion: builds what depends on no shape, such as a table or packed weights.
  isobit_status (*prepare)(isb_loader *loader, isb_node *node);
  // For a `shape` that is expensive: an upper bound on its operations. The inputs may have any
  // shapes, and have data only if `is_known`.
  uint64_t (*estimate_inference_work)(const isb_step *step);
  // When shapes change: infers the outputs' shapes, and chooses how the step runs.
  isobit_status (*shape)(isb_step *step);
  // The default for the step's `run`. Only a control-flow operator's may allocate.
  isobit_status (*run)(const isb_step *step);
};

// Each returns from the calling function with a formatted message (see base/text.h) that names the
// parameter, its value and the constraint. The caller adds the node and its input shapes.
// REQUIRE reports an invalid node, and REFUSE a valid node that is unsupported.
#define REQUIRE(error, condition, ...)                  \
  do {                                                  \
    if (!(condition)) {                                 \
      isb_fail(error, ISOBIT_ERROR_SHAPE, __VA_ARGS__); \
      return ISOBIT_ERROR_SHAPE;                        \
    }                                                   \
  } while (0)
#define REFUSE(error, ...) return isb_fail(error, ISOBIT_ERROR_UNSUPPORTED, __VA_ARGS__)

// Rejects a tensor of weights if a scale is negative, huge or NaN.
isobit_status isb_check_scales(const isb_tensor *tensor, isobit_error *error);

// The number of inputs in an operator's descriptor, and the entry that applies to a node's input.
size_t isb_input_count(const isb_operator *op);
const isb_input *isb_input_at(const isb_node *node, size_t index);
// Whether the node reads that input's data, during shape inference or when it runs.
bool isb_reads_input(const isb_node *node, size_t index);
bool isb_is_stateful(const isb_node *node);

// For readers and passes.

// Sets a node's operator and default parameters, and allocates at least `input_count` inputs.
isobit_status isb_node_start(isb_graph *graph, isb_node *node, const isb_operator *op,
                             size_t input_count);
// Gives a node a private copy of its parameters.
isobit_status isb_node_copy_parameters(isb_graph *graph, isb_node *node);
// The index of the input with that name, or SIZE_MAX.
size_t isb_input_named(const isb_operator *op, const char *name);
// Each returns whether the operator has such a parameter.
bool isb_node_set_number(isb_node *node, const char *name, double value);
bool isb_node_set_list(isb_node *node, const char *name, const isb_list *list);
// A parameter's value, or `absent` if the operator has no number of that name.
double isb_node_number(const isb_node *node, const char *name, double absent);

#endif  // ISB_CORE_GRAPH_OPERATOR_H_
