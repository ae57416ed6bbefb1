// The interpreter of fused element-wise operators. ISB_CHAIN_BLOCK values stay in registers while a
// list of instructions updates them. Only explicit instructions clamp or canonicalize NaN.
#ifndef ISB_CORE_KERNELS_CHAIN_KERNELS_H_
#define ISB_CORE_KERNELS_CHAIN_KERNELS_H_

#include "core/kernels/kernels.h"

enum { ISB_CHAIN_BLOCK = 32 };

// Each operation updates the register value x, using the instruction's operand b.
typedef enum isb_chain_operation {
  ISB_CHAIN_LOAD,  // b
  ISB_CHAIN_ADD,
  ISB_CHAIN_SUB,
  ISB_CHAIN_MUL,
  ISB_CHAIN_DIV,
  ISB_CHAIN_SUB_FROM,  // b - x
  ISB_CHAIN_DIV_INTO,  // b / x
  ISB_CHAIN_PRELU,     // These three take only a scalar operand, and propagate a NaN in x.
  ISB_CHAIN_CLAMP_MIN,
  ISB_CHAIN_CLAMP_MAX,
  ISB_CHAIN_FROM_INT32,  // These two take no operand.
  ISB_CHAIN_CANONICAL,
  ISB_CHAIN_STORE,  // Writes x to b, which is an array.
  ISB_CHAIN_OPERATIONS
} isb_chain_operation;

typedef struct isb_chain_instruction {
  uint32_t operation;  // Plus ISB_CHAIN_OPERATIONS if the operand is an array, not a scalar.
  float *operand;
} isb_chain_instruction;

typedef struct isb_chain_kernels {
  // There is at least one instruction, and `count` is a positive multiple of ISB_CHAIN_BLOCK.
  void (*run)(const isb_chain_instruction *first, const isb_chain_instruction *end, size_t count);
} isb_chain_kernels;

ISB_KERNEL_FAMILY(chain)

#endif  // ISB_CORE_KERNELS_CHAIN_KERNELS_H_
