// A node and its tensors once they have shapes: a step and its values.
#ifndef ISB_CORE_GRAPH_STEP_H_
#define ISB_CORE_GRAPH_STEP_H_

#include "core/graph/graph.h"
#include "core/kernels/kernels.h"

typedef struct isb_value {
  const isb_tensor *tensor;
  isobit_dtype dtype;
  isobit_quantization quantization;
  isb_shape shape;
  size_t count, size;  // Elements and bytes.
  void *data;  // Aligned for its type, and followed by ISB_OVERREAD_BYTES bytes that may be read.
  // For a KV cache in the caller's memory: the rows that each head has storage for. Otherwise 0.
  size_t capacity;
  bool has_shape;   // Shape inference has reached it.
  bool is_known;    // `data` is available during shape inference.
  bool has_failed;  // A trace could not compute it.
  // For load-time shape inference: it used the declared shape of this value or of an upstream one;
  // and the shape depends on an input with a dynamic dimension.
  bool uses_declared_shape, depends_on_dynamic_dim;
  const struct isb_step *writer;     // For a variable without an initial value: its first writer.
  const struct isb_value *alias_of;  // For a control-flow output: the value whose data it shares.
} isb_value;

typedef struct isb_step isb_step;

// Computes items [begin, end) of a step, perhaps beside other threads.
typedef void isb_step_task(const isb_step *step, size_t worker, size_t begin, size_t end);

struct isb_step {
  const isb_node *node;
  const void *parameters, *prepared;  // The node's.
  isb_value **inputs, **outputs;      // As many as the node has.
  const isobit_context *context;
  isobit_error *error;
  isb_heap *heap;    // Only during shape inference.
  uint8_t *scratch;  // Only while it runs. Aligned to ISB_ALIGNMENT.
  // Only while it runs a padded row of a batch, and otherwise NULL. By the index of output 0: the
  // shape that input 0 has without the padding, or a scalar's if that is unknown.
  const isb_shape *unpadded_shapes;
  struct isb_control *control;  // Only if the node owns subgraphs. See control.h.

  // The operator's `shape` sets these. A step whose outputs are all empty does not run.
  void *state;
  isb_step_task *task;  // Covers `items`, in pieces of at least `grain`, before `run` is called.
  size_t items, grain;
  isobit_status (*run)(const isb_step *step);
  size_t scratch_size;
  bool reads_unpadded_shapes;  // Shape inference must then leave the step to the run.
  uint64_t work;               // Multiply-adds. By default, the elements that it reads or writes.
  bool is_alias;               // The output may simply be an input's memory.
  size_t aliased;              // Which input's.
  bool in_place;               // The output may overwrite an input of the same count and size.
  struct isb_call *selected_call;  // The branch of an operator with `selects_subgraph`.
  bool has_dynamic_outputs;        // A control-flow step's `run` sets the outputs' shapes.
};

// For an operator's `shape`.

// Gives a value its shape, or fails if that is past a limit.
isobit_status isb_value_set_shape(isb_value *value, const isb_shape *shape, isobit_error *error);
// The same for a step's first output.
isobit_status isb_step_set_shape(isb_step *step, const isb_shape *shape);
// Allocates the step's state, zeroed; or gives NULL.
void *isb_step_state(isb_step *step, size_t size);
// Reserves `size` more bytes of the step's scratch space, and returns their offset.
size_t isb_step_claim_scratch(isb_step *step, size_t size);

// The fewest elements of simple work that are worth a thread.
enum { ISB_ELEMENT_GRAIN = 16384 };
// Gives the output the first input's shape, and runs `task` over its elements.
isobit_status isb_step_map(isb_step *step, isb_step_task *task);
// Makes the output an alias of the first input.
void isb_step_alias(isb_step *step);

// Element `index` of a shape operand, saturated so that sums of a few cannot overflow.
int32_t isb_get_operand_int(const isb_value *operand, size_t index);
// Reads such an input as a list of dimensions.
isobit_status isb_read_shape(const isb_value *operand, isb_shape *shape, isobit_error *error);
// Counts a negative axis from the end, and rejects one that is out of range.
isobit_status isb_resolve_axis(int32_t axis, size_t rank, size_t *result, isobit_error *error);
// The same for an axis of the first input, of a node that takes its axes in any order.
isobit_status isb_step_axis(const isb_step *step, int32_t axis, size_t *result);
// The same for an axis that is given as an input.
isobit_status isb_read_one_axis(const isb_value *operand, size_t rank, size_t *result,
                                isobit_error *error);

// For passes and sessions. All need IEEE's default float environment.

// A value for a tensor, with its shape and any data if it is a constant.
isb_value isb_make_value(const isb_tensor *tensor);
// An upper bound on the operations of isb_step_shape, or 0 if they are negligible.
uint64_t isb_estimate_inference_work(const isb_step *step);
// Infers the shapes of a step that has its node, values, context and error.
isobit_status isb_step_shape(isb_step *step, isb_heap *heap);
isobit_status isb_step_run(const isb_step *step);
// Runs an inferred step at once. Its scratch space, and outputs without data, come from `heap`.
isobit_status isb_step_evaluate(isb_step *step, isb_heap *heap);
// Appends the inputs' types and shapes to the step's error.
void isb_step_explain(const isb_step *step);

#endif  // ISB_CORE_GRAPH_STEP_H_
