#include "core/kernels/chain/kernels.h"

#include "simd.h"

enum {
  REGISTER_COUNT = VLANES < 4 ? 8 : ISB_CHAIN_BLOCK / VLANES,
  ARRAY_OPERAND = ISB_CHAIN_OPERATIONS
};

#define UPDATE(operation, operand, expression)               \
  case operation:                                            \
    ISB_UNROLL for (size_t i = 0; i < REGISTER_COUNT; i++) { \
      const vf32 x = registers[i], b = operand;              \
      (void)x, (void)b;                                      \
      registers[i] = expression;                             \
    }                                                        \
    break;
#define UNARY(operation, expression) UPDATE(operation, x, expression)
#define WITH_SCALAR(operation, expression) \
  UPDATE(operation, vf32_splat(*instruction->operand), expression)
#define WITH_SCALAR_OR_ARRAY(operation, expression)                                          \
  WITH_SCALAR(operation, expression)                                                         \
  UPDATE(ARRAY_OPERAND + (operation), vf32_load(instruction->operand + offset + i * VLANES), \
         expression)

static void run(const isb_chain_instruction *first, const isb_chain_instruction *end,
                size_t count) {
  vf32 registers[REGISTER_COUNT];
  ISB_UNROLL for (size_t i = 0; i < REGISTER_COUNT; i++) registers[i] = vf32_zero();
  ISB_NO_UNROLL for (size_t offset = 0; offset != count;
                     offset += (size_t)REGISTER_COUNT * VLANES) {
    const isb_chain_instruction *instruction = first;
    ISB_NO_UNROLL
    do {
      switch (instruction->operation) {
        WITH_SCALAR_OR_ARRAY(ISB_CHAIN_LOAD, b)
        WITH_SCALAR_OR_ARRAY(ISB_CHAIN_ADD, vf32_add(x, b))
        WITH_SCALAR_OR_ARRAY(ISB_CHAIN_SUB, vf32_sub(x, b))
        WITH_SCALAR_OR_ARRAY(ISB_CHAIN_MUL, vf32_mul(x, b))
        WITH_SCALAR_OR_ARRAY(ISB_CHAIN_DIV, vf32_div(x, b))
        WITH_SCALAR_OR_ARRAY(ISB_CHAIN_SUB_FROM, vf32_sub(b, x))
        WITH_SCALAR_OR_ARRAY(ISB_CHAIN_DIV_INTO, vf32_div(b, x))
        WITH_SCALAR(ISB_CHAIN_PRELU, vf32_select(vf32_ge(x, vf32_zero()), x, vf32_mul(x, b)))
        WITH_SCALAR(ISB_CHAIN_CLAMP_MIN, vf32_max(b, x))
        WITH_SCALAR(ISB_CHAIN_CLAMP_MAX, vf32_min(b, x))
        UNARY(ISB_CHAIN_FROM_INT32, vf32_from_i32(vf32_bits(x)))
        case ISB_CHAIN_CANONICAL: {
          // NaNs are rare, so test only the sum of the registers, which any NaN makes NaN.
          vf32 total = registers[0];
          ISB_UNROLL for (size_t i = 1; i < REGISTER_COUNT; i++) total =
              vf32_add(total, registers[i]);
          if (!ISB_UNLIKELY(vmask_any(vf32_is_nan(total)))) break;
          ISB_UNROLL for (size_t i = 0; i < REGISTER_COUNT; i++) registers[i] =
              vf32_canonical(registers[i]);
          break;
        }
        default: {  // ISB_CHAIN_STORE
          float *output = instruction->operand + offset;
          ISB_UNROLL for (size_t i = 0; i < REGISTER_COUNT; i++)
              vf32_store(output + i * VLANES, registers[i]);
        }
      }
    } while (++instruction != end);
  }
}

const isb_chain_kernels ISB_KERNEL_TABLE(chain) = {run};
