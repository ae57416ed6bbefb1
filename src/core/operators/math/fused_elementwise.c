#include "core/operators/math/fused_elementwise.h"

#include <string.h>

#include "core/base/context.h"
#include "core/kernels/chain/kernels.h"
#include "core/kernels/convert/kernels.h"
#include "core/kernels/math/kernels.h"
#include "core/operators/math/broadcast.h"

extern const isb_operator isb_op_add, isb_op_cast, isb_op_clamp, isb_op_dequantize_by, isb_op_div,
    isb_op_function, isb_op_mul, isb_op_prelu, isb_op_quantize_by, isb_op_sub;

// An instruction is one operation on a tile: either one of kernels/chain, which works in registers,
// or a conversion (FUNCTION to DEQUANTIZE), which goes from memory to memory. ONLY_CLAMP is
// a node that needs only the instructions for its bounds.
enum { FUNCTION = ISB_CHAIN_OPERATIONS, WIDEN, NARROW, QUANTIZE, DEQUANTIZE, ONLY_CLAMP, NO_KIND };
// Operand numbers: the fused node's inputs, its output, each member's result, and the instruction's
// constant.
enum {
  OUTPUT = ISB_MAX_OPERANDS,
  FIRST_RESULT,
  CONSTANT = FIRST_RESULT + ISB_MAX_FUSED_INSTRUCTIONS
};
// Beyond its counted instructions, each member may add a load and a store, and the last one also
// canonicalizes NaN.
enum { MAX_PROGRAM_LENGTH = 3 * ISB_MAX_FUSED_INSTRUCTIONS + 1 };
enum { TILE_SIZE = 512 };  // Elements that pass through the whole program together.

typedef struct instruction {
  float constant;  // The scale, for QUANTIZE and DEQUANTIZE.
  int32_t zero_point;
  uint8_t kind, operand;
  // Only conversions have these.
  uint8_t result;           // The destination's operand number.
  uint8_t function;         // An isobit_function.
  uint8_t quantized_dtype;  // An isobit_dtype.
} instruction;

typedef struct fused_program {
  size_t min_rank;  // Scalar constants can raise the output's rank.
  size_t instruction_count;
  instruction instructions[];
} fused_program;

static int get_kind(const isb_node *node) {
  static const isb_operator *const operators[NO_KIND] = {
      [ISB_CHAIN_ADD] = &isb_op_add,         [ISB_CHAIN_SUB] = &isb_op_sub,
      [ISB_CHAIN_MUL] = &isb_op_mul,         [ISB_CHAIN_DIV] = &isb_op_div,
      [ISB_CHAIN_PRELU] = &isb_op_prelu,     [FUNCTION] = &isb_op_function,
      [ISB_CHAIN_FROM_INT32] = &isb_op_cast, [QUANTIZE] = &isb_op_quantize_by,
      [DEQUANTIZE] = &isb_op_dequantize_by,  [ONLY_CLAMP] = &isb_op_clamp};
  if (node->op == &isb_op_cast && node->inputs[0]->dtype == ISOBIT_FLOAT16) return WIDEN;
  if (node->op == &isb_op_cast && node->outputs[0]->dtype == ISOBIT_FLOAT16) return NARROW;
  int kind = 0;
  while (kind < NO_KIND && operators[kind] != node->op) kind++;
  return kind;
}

static bool is_bounded(const isb_node *node, const char *bound) {
  return __builtin_fabs(isb_node_number(node, bound, ISB_UNBOUNDED)) != ISB_UNBOUNDED;
}

size_t isb_count_fused_instructions(const isb_node *node) {
  const int kind = get_kind(node);
  if (kind == NO_KIND) return 0;
  if (kind == WIDEN || kind == NARROW) return !is_constant(node->inputs[0]);
  // The slope must not broadcast the input to a larger shape, which the fused node would not check.
  if (kind == ISB_CHAIN_PRELU && !is_single_constant(node->inputs[1])) return 0;
  if (kind == QUANTIZE || kind == DEQUANTIZE)
    return is_single_constant(node->inputs[1]) && is_single_constant(node->inputs[2]) &&
           __builtin_isfinite(*(const float *)node->inputs[1]->constant->data);
  if (node->outputs[0]->dtype != ISOBIT_FLOAT32) return 0;
  if (kind == ISB_CHAIN_FROM_INT32) return node->inputs[0]->dtype == ISOBIT_INT32;
  // No instruction replaces NaN with a number, or clamps to NaN, min = +inf or max = -inf.
  const double min = isb_node_number(node, "min", 0), max = isb_node_number(node, "max", 0);
  if (isb_node_number(node, "nan_is_zero", 0) != 0 ||
      !(min < ISB_UNBOUNDED && max > -ISB_UNBOUNDED))
    return 0;
  return (size_t)(kind != ONLY_CLAMP) + is_bounded(node, "min") + is_bounded(node, "max");
}

// Execution.

typedef struct tile_job {
  const isb_step *step;
  isb_operand operands[FIRST_RESULT];
  _Alignas(ISB_ALIGNMENT) float results[ISB_MAX_FUSED_INSTRUCTIONS][TILE_SIZE];
} tile_job;

static isb_operand resolve_operand(const tile_job *job, const instruction *reader, size_t operand) {
  if (operand == CONSTANT) return (isb_operand){&reader->constant, 0};
  if (operand < FIRST_RESULT) return job->operands[operand];
  return (isb_operand){job->results[operand - FIRST_RESULT], sizeof(float)};
}

static void convert(const tile_job *job, const instruction *conversion, size_t count) {
  const isobit_backend backend = job->step->context->backend;
  const isb_convert_kernels *kernels = isb_convert_kernels_for(backend);
  const isb_operand operand = resolve_operand(job, conversion, conversion->operand);
  const isb_quantization_span span = {&conversion->constant, &conversion->zero_point, 0};
  const isobit_dtype quantized_dtype = conversion->quantized_dtype;
  const isb_quantized_range type_range = get_dtype_range(quantized_dtype);
  const void *x = operand.data;
  void *y = (void *)resolve_operand(job, conversion, conversion->result).data;
  float repeated[TILE_SIZE];
  if (operand.stride == 0) {
    isb_fill(repeated, count, x,
             conversion->kind == DEQUANTIZE ? 1
             : conversion->kind == WIDEN    ? sizeof(uint16_t)
                                            : sizeof(float));
    x = repeated;
  }
  if (conversion->kind == FUNCTION)
    isb_math_kernels_for(backend)->unary(conversion->function, ISOBIT_MODE_EXACT, x, y, count);
  if (conversion->kind == WIDEN) kernels->widen_float16(x, y, count);
  if (conversion->kind == NARROW) kernels->narrow_to_float16(x, y, count);
  if (conversion->kind == QUANTIZE) kernels->quantize(&span, &type_range, true, x, y, count);
  if (conversion->kind == DEQUANTIZE) kernels->dequantize(&span, quantized_dtype, x, y, count);
}

// Register instructions between two conversions run in one kernel call.
static void run_tile(const tile_job *job, size_t count) {
  const fused_program *program = job->step->prepared;
  const isb_chain_kernels *kernels = isb_chain_kernels_for(job->step->context->backend);
  isb_chain_instruction batch[MAX_PROGRAM_LENGTH], *end = batch;
  for (const instruction *next = program->instructions;
       next != program->instructions + program->instruction_count; next++) {
    if (next->kind < ISB_CHAIN_OPERATIONS) {
      const isb_operand operand = resolve_operand(job, next, next->operand);
      *end++ = (isb_chain_instruction){next->kind + (operand.stride ? ISB_CHAIN_OPERATIONS : 0),
                                       (float *)operand.data};
      continue;
    }
    if (end != batch) kernels->run(batch, end, count);
    end = batch;
    convert(job, next, count);
  }
  if (end != batch) kernels->run(batch, end, count);
}

// The kernel processes only whole blocks, so the tail is copied into a zero-padded block.
static void run_fused(const void *step, const isb_operand *operands, void *output, size_t count) {
  tile_job job;
  job.step = step;
  const size_t input_count = job.step->node->input_count,
               size = isobit_dtype_size(job.step->outputs[0]->dtype);
  float tails[FIRST_RESULT][ISB_CHAIN_BLOCK];
  for (size_t done = 0, length; done < count; done += length) {
    const bool is_tail = count - done < ISB_CHAIN_BLOCK;
    length = is_tail ? count - done
                     : size_min((count - done) / ISB_CHAIN_BLOCK * ISB_CHAIN_BLOCK, TILE_SIZE);
    if (is_tail) memset(tails, 0, sizeof tails);
    for (size_t i = 0; i < input_count; i++) {
      const size_t stride = operands[i].stride;
      const void *x = (const char *)operands[i].data + done * stride;
      job.operands[i] =
          (isb_operand){is_tail && stride ? memcpy(tails[i], x, length * stride) : x, stride};
    }
    void *y = (char *)output + done * size;
    job.operands[OUTPUT] = (isb_operand){is_tail ? tails[OUTPUT] : y, size};
    run_tile(&job, is_tail ? ISB_CHAIN_BLOCK : length);
    if (is_tail) memcpy(y, tails[OUTPUT], length * size);
  }
}

static isobit_status shape_fused(isb_step *step) {
  ISB_TRY(isb_step_broadcast(step, run_fused, step));
  isb_shape shape = step->outputs[0]->shape;
  isb_shape_broadcast(&shape, &(isb_shape){((const fused_program *)step->prepared)->min_rank,
                                           {1, 1, 1, 1, 1, 1, 1, 1}});
  return isb_step_set_shape(step, &shape);
}

static const isb_operator fused_operator = {
    .inputs = ISB_INPUTS({"input", .types = ISB_NUMBERS}),
    .repeats_last_input = true,
    .shape = shape_fused,
};

// Building the program.

typedef struct program_builder {
  const isb_fusion_group *members;
  instruction instructions[MAX_PROGRAM_LENGTH];
  size_t instruction_count;
  const isb_tensor *in_registers;  // The tensor that the kernel's registers hold, or NULL.
} program_builder;

static float get_scalar(const isb_tensor *tensor) {
  float number;
  memcpy(&number, tensor->constant->data, sizeof number);
  return number;
}

static instruction *add_instruction(program_builder *self, int kind, size_t operand) {
  instruction *added = &self->instructions[self->instruction_count++];
  *added = (instruction){.kind = (uint8_t)kind, .operand = (uint8_t)operand};
  return added;
}

static instruction *add_with_operand(program_builder *self, int kind, const isb_tensor *tensor) {
  const isb_fusion_group *members = self->members;
  instruction *added = add_instruction(self, kind, CONSTANT);
  if (is_single_constant(tensor)) added->constant = get_scalar(tensor);
  for (size_t i = 0; i < members->input_count; i++) {
    if (members->inputs[i] == tensor) added->operand = (uint8_t)i;
  }
  for (size_t i = 0; i < members->node_count; i++) {
    if (members->nodes[i]->outputs[0] == tensor) added->operand = (uint8_t)(FIRST_RESULT + i);
  }
  return added;
}

static void add_bound(program_builder *self, const isb_node *node, const char *bound, int kind) {
  if (is_bounded(node, bound))
    add_instruction(self, kind, CONSTANT)->constant = (float)isb_node_number(node, bound, 0);
}

static bool is_conversion(int kind) { return kind >= FUNCTION && kind <= DEQUANTIZE; }

static void add_conversion(program_builder *self, const isb_node *node, size_t result) {
  instruction *added = add_with_operand(self, get_kind(node), node->inputs[0]);
  added->result = (uint8_t)result;
  added->function = (uint8_t)isb_node_number(node, "function", 0);
  self->in_registers = NULL;
  if (added->kind != QUANTIZE && added->kind != DEQUANTIZE) return;
  added->quantized_dtype =
      (uint8_t)(added->kind == QUANTIZE ? node->outputs : node->inputs)[0]->dtype;
  added->constant = get_scalar(node->inputs[1]);
  added->zero_point = *(const int32_t *)node->inputs[2]->constant->data;
}

// If the second operand is already in the registers, swaps the operands and reverses SUB and DIV.
static void add_arithmetic(program_builder *self, const isb_node *node) {
  int kind = get_kind(node);
  const bool is_binary = kind < ISB_CHAIN_FROM_INT32;
  const isb_tensor *first = node->inputs[0], *second = is_binary ? node->inputs[1] : NULL;
  const bool is_swapped = is_binary && second == self->in_registers;
  if (!is_swapped && first != self->in_registers) add_with_operand(self, ISB_CHAIN_LOAD, first);
  if (is_swapped && kind == ISB_CHAIN_SUB) kind = ISB_CHAIN_SUB_FROM;
  if (is_swapped && kind == ISB_CHAIN_DIV) kind = ISB_CHAIN_DIV_INTO;
  if (is_binary) add_with_operand(self, kind, is_swapped ? first : second);
  if (kind == ISB_CHAIN_FROM_INT32) add_instruction(self, kind, CONSTANT);
  add_bound(self, node, "min", ISB_CHAIN_CLAMP_MIN);
  add_bound(self, node, "max", ISB_CHAIN_CLAMP_MAX);
  self->in_registers = node->outputs[0];
}

// Whether member `index` must store its result: true unless its only use is a single read from the
// registers by the next member.
static bool must_store(const isb_fusion_group *members, size_t index) {
  size_t reads = 0;
  for (size_t i = index + 1; i < members->node_count; i++) {
    const isb_node *reader = members->nodes[i];
    const bool reads_registers = i == index + 1 && !is_conversion(get_kind(reader));
    for (size_t k = 0; k < reader->input_count; k++) {
      if (reader->inputs[k] != members->nodes[index]->outputs[0]) continue;
      if (!reads_registers || ++reads > 1) return true;
    }
  }
  return false;
}

static void add_member(program_builder *self, size_t index) {
  const isb_node *node = self->members->nodes[index];
  const bool is_last = index + 1 == self->members->node_count;
  const size_t result = is_last ? OUTPUT : FIRST_RESULT + index;
  if (is_conversion(get_kind(node))) {
    add_conversion(self, node, result);
    return;
  }
  add_arithmetic(self, node);
  if (is_last) add_instruction(self, ISB_CHAIN_CANONICAL, CONSTANT);
  if (is_last || must_store(self->members, index)) add_instruction(self, ISB_CHAIN_STORE, result);
}

static size_t compute_min_rank(const isb_fusion_group *members) {
  size_t rank = 0;
  for (size_t i = 0; i < members->node_count; i++) {
    for (size_t k = 0; k < members->nodes[i]->input_count; k++) {
      const isb_tensor *input = members->nodes[i]->inputs[k];
      if (is_single_constant(input)) rank = size_max(rank, input->shape.rank);
    }
  }
  return rank;
}

isobit_status isb_fuse_elementwise(isb_graph *graph, const isb_fusion_group *members,
                                   const isb_node **fused) {
  program_builder self = {.members = members};
  for (size_t i = 0; i < members->node_count; i++) add_member(&self, i);
  const size_t size = self.instruction_count * sizeof(instruction);
  fused_program *program = isb_heap_allocate(&graph->heap, 1, sizeof(fused_program) + size);
  isb_node *node = isb_graph_copy_node(graph, members->nodes[members->node_count - 1]);
  REQUIRE_MEMORY(graph->budget.error, program && node);
  program->min_rank = compute_min_rank(members);
  program->instruction_count = self.instruction_count;
  memcpy(program->instructions, self.instructions, size);
  ISB_TRY(isb_node_start(graph, node, &fused_operator, members->input_count));
  memcpy(node->inputs, members->inputs, members->input_count * sizeof(isb_tensor *));
  node->prepared = program;
  *fused = node;
  return ISOBIT_OK;
}
