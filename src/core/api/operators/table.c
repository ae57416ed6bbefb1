// Quantized unary operators: building a lookup table, and applying it.
#include "core/api/functions/functions.h"
#include "core/api/operators/encoding.h"
#include "core/api/operators/operator.h"
#include "core/base/float_env.h"

enum { TABLE_SIZE = 256 };

// One of the library's functions, unless `custom` is set.
typedef struct table_function {
  const char *name;
  isobit_function function;
  float (*custom)(void *user, float x);
  void *user;
} table_function;

static isobit_status tabulate(const isobit_context *context, const table_function *map,
                              const isobit_encoding *input, const isobit_encoding *output,
                              isobit_table *table, isobit_error *error) {
  isb_bound_operation operation;
  isb_quantized_range range;
  ISB_TRY(
      isb_operation_init(&operation, map->name, context, ISOBIT_FLOAT32, ISOBIT_FLOAT32, error));
  ISB_TRY(isb_check_encoding(map->name, "the input's", input, &range, error));
  ISB_TRY(isb_check_encoding(map->name, "the output's", output, &range, error));
  ISB_TRY(isb_require(map->name, "the table", table, error));
  table->input_dtype = input->dtype;
  table->output_dtype = output->dtype;
  for (size_t i = 0; i < TABLE_SIZE; i++) table->bytes[i] = (uint8_t)i;

  float values[TABLE_SIZE];
  const isb_float_env saved_env = isb_float_env_enter();
  isb_convert_kernels_for(operation.context.backend)
      ->dequantize(&(isb_quantization_span){&input->scale, &input->zero_point, 0}, input->dtype,
                   table->bytes, values, TABLE_SIZE);
  if (map->custom) {
    for (size_t i = 0; i < TABLE_SIZE; i++) values[i] = map->custom(map->user, values[i]);
  } else {
    isb_math_kernels_for(operation.context.backend)
        ->unary(map->function, ISOBIT_MODE_EXACT, values, values, TABLE_SIZE);
  }
  isb_convert_kernels_for(operation.context.backend)
      ->quantize(&(isb_quantization_span){&output->scale, &output->zero_point, 0}, &range, false,
                 values, table->bytes, TABLE_SIZE);
  isb_float_env_leave(saved_env);
  return ISOBIT_OK;
}

isobit_status isobit_tabulate(const isobit_context *context, isobit_function function,
                              const isobit_encoding *input, const isobit_encoding *output,
                              isobit_table *table, isobit_error *error) {
  ISB_TRY(isb_check_function(function, ISOBIT_MODE_EXACT, error));
  const table_function map = {.name = isobit_function_name(function), .function = function};
  return tabulate(context, &map, input, output, table, error);
}

isobit_status isobit_tabulate_custom(const isobit_context *context,
                                     float (*function)(void *user, float x), void *user,
                                     const isobit_encoding *input, const isobit_encoding *output,
                                     isobit_table *table, isobit_error *error) {
  if (!function) return isb_require("tabulate", "the function", NULL, error);
  const table_function map = {.name = "tabulate", .custom = function, .user = user};
  return tabulate(context, &map, input, output, table, error);
}

static void apply(const isb_bound_operation *operation, size_t index, const void *input,
                  void *output, size_t count) {
  (void)index;
  isb_convert_kernels_for(operation->context.backend)
      ->lookup(operation->borrowed[0], input, output, count);
}

static isobit_status prepare(isb_bound_operation *operation, const isobit_context *context,
                             const isobit_table *table, isobit_error *error) {
  const char *name = "lookup";
  ISB_TRY(isb_require(name, "the table", table, error));
  ISB_TRY(isb_check_8bit_dtype(name, "the input's", table->input_dtype, error));
  ISB_TRY(isb_check_8bit_dtype(name, "the output's", table->output_dtype, error));
  ISB_TRY(
      isb_operation_init(operation, name, context, table->input_dtype, table->output_dtype, error));
  operation->apply = apply;
  operation->borrowed[0] = table->bytes;
  operation->borrowed_size = sizeof table->bytes;
  return ISOBIT_OK;
}

isobit_status isobit_lookup(const isobit_context *context, const isobit_table *table,
                            const void *input, void *output, size_t count, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare(&operation, context, table, error));
  return isb_operation_run_dense(&operation, input, output, count, error);
}

isobit_status isobit_create_lookup(const isobit_context *context, const isobit_table *table,
                                   size_t channels, isobit_operator **op, isobit_error *error) {
  isb_bound_operation operation;
  ISB_TRY(prepare(&operation, context, table, error));
  return isb_operator_create(&operation, channels, 1, op, error);
}
